import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { getCaseEnvironment } from '../data/case.ts';
import type { OperationContext } from '../data/context.ts';
import { computeCostUsd } from '../data/cost.ts';
import { isScheduled, type Run, type Trial } from '../data/run.ts';
import type { Budget } from '../plan/budget.ts';
import type { PlannedTrial } from '../plan/plan.ts';
import type { ReusableTrials } from '../plan/reuse.ts';
import { findExtendedCases } from '../score/extended-cases.ts';
import type { RunWriter } from '../store/write.ts';
import type { TrialContext } from './context.ts';
import { extractDocuments } from './documents.ts';
import { gradeCommands } from './grade.ts';
import { createProgressTracker } from './progress.ts';
import { recordTrial } from './recorder.ts';
import type { RunnerPool } from './runners/open.ts';
import type { Runner } from './runners/runner.ts';
import { createWorkspace } from './workspace.ts';

export interface SchedulerOptions {
  /** Several runs may share one. */
  budget: Budget;
  /** Run two trials of each case first, and the remaining ones only where outcomes vary. */
  adaptive?: boolean;
}

interface Schedule {
  plan: PlannedTrial[];
  reusable: ReusableTrials;
  pool: RunnerPool;
  writer: RunWriter;
  /** Called after each round, to add the verdicts that decide the next one. */
  gradeTrials(run: Run): Promise<void>;
}

const CASES_PER_SLOT = 4;

/** Runs or reuses each scheduled trial, and stores it as it ends. An adaptive run has a second round. */
export async function scheduleTrials(
  schedule: Schedule,
  budget: Budget,
  context: OperationContext,
): Promise<Run> {
  const { plan, writer, gradeTrials } = schedule;
  const run: Run = { ...writer.header, trials: [] };

  async function runAndGrade(round: PlannedTrial[]): Promise<void> {
    run.trials = [...run.trials, ...(await runRound(round, schedule, budget, context))];
    await gradeTrials(run);
  }

  const firstRound = new Set(plan.filter(({ trialId }) => isScheduled(run, trialId)));
  await runAndGrade([...firstRound]);
  if (!run.adaptive || context.signal?.aborted) return run;
  run.extendedCases = findExtendedCases(run);
  writer.updateHeader({ extendedCases: run.extendedCases });
  const secondRound = plan.filter((trial) => !firstRound.has(trial) && isScheduled(run, trial.trialId));
  if (secondRound.length > 0) await runAndGrade(secondRound);
  return run;
}

/** Hosted models run concurrently. Local ones run in sequence, so that each has the machine and loads once. */
async function runRound(
  round: PlannedTrial[],
  schedule: Schedule,
  budget: Budget,
  context: OperationContext,
): Promise<Trial[]> {
  const { reusable, pool, writer } = schedule;
  const { runners, trialContext } = pool;
  if (!trialContext) {
    const storedTrials = round.flatMap((planned) => reusable.get(planned) ?? []);
    for (const trial of storedTrials) writer.appendTrial(trial);
    return storedTrials;
  }
  const crash = new AbortController();
  const signal = AbortSignal.any([crash.signal, ...(context.signal ? [context.signal] : [])]);
  setMaxListeners(0, signal);
  const roundContext = { ...trialContext, signal };
  const trials = new Map<PlannedTrial, Trial>();
  const reportTrial = createProgressTracker(round, reusable, context.emitEvent);

  async function runWithinBudget(planned: PlannedTrial): Promise<void> {
    const { trialId, testCase, model, estimate } = planned;
    const execute = async (): Promise<Trial> => {
      signal.throwIfAborted();
      return executeTrial(planned, schedule, roundContext, context);
    };
    const getCostUsd = ({ usage }: Pick<Trial, 'usage'>): number => computeCostUsd(usage, model.price) ?? 0;
    try {
      const trial = await (reusable.has(planned)
        ? execute()
        : budget.runIfAffordable(
            `${trialId.model} ${trialId.skill} ${testCase.kind}`,
            getCostUsd({ usage: estimate }),
            execute,
            getCostUsd,
          ));
      if (trial) trials.set(planned, trial);
      reportTrial(planned, trial);
    } catch (error) {
      if (!signal.aborted) crash.abort(error);
    }
  }

  async function runModel([runner, modelTrials]: [Runner, PlannedTrial[]]): Promise<void> {
    const limit = pLimit(runner.concurrency);
    const [first, ...rest] = modelTrials.filter((planned) => !reusable.has(planned));
    // One trial runs first, so that the budget knows a real cost before many start.
    await limit.map(
      [...modelTrials.filter((planned) => reusable.has(planned)), ...(first ? [first] : [])],
      runWithinBudget,
    );
    await limit.map(groupIntoSequences(rest, runner), async (sequence) => {
      for (const planned of sequence) await runWithinBudget(planned);
    });
  }

  const groups = Map.groupBy(round, ({ trialId }) => runners.get(trialId.model) as Runner);
  const { local = [], hosted = [] } = Object.groupBy(groups, ([{ record }]) =>
    record.local ? 'local' : 'hosted',
  );
  await Promise.all([pLimit(1).map(local, runModel), ...hosted.map(runModel)]);
  crash.signal.throwIfAborted();
  return round.flatMap((planned) => trials.get(planned) ?? []);
}

/**
 * Orders one model's trials. Those in one sequence run serially. A local server answers consecutive repeats from its
 * cache. A hosted cache serves a repeat only after the previous one has ended, so a few cases are interleaved: enough
 * to fill every slot, and not so many that their cache entries expire.
 */
function groupIntoSequences(trials: PlannedTrial[], { record, concurrency }: Runner): PlannedTrial[][] {
  const cases = [...Map.groupBy(trials, ({ testCase }) => testCase).values()];
  if (record.local) return cases;
  const batches = Map.groupBy(cases, (_, index) => Math.floor(index / (CASES_PER_SLOT * concurrency)));
  return [...batches.values()]
    .flatMap((batch) => batch.flat().sort((a, b) => a.trialId.repeat - b.trialId.repeat))
    .map((trial) => [trial]);
}

async function executeTrial(
  planned: PlannedTrial,
  { reusable, pool, writer }: Schedule,
  trialContext: TrialContext,
  { emitEvent }: OperationContext,
): Promise<Trial> {
  const { key, trialId, testCase, toolkit, skill } = planned;
  using workspace = createWorkspace(getCaseEnvironment(testCase), toolkit.skills, skill, trialContext);
  const storedTrial = reusable.get(planned);
  const trial = storedTrial ?? {
    key,
    ...trialId,
    at: new Date().toISOString(),
    ...(await recordTrial(
      planned,
      pool.runners.get(trialId.model) as Runner,
      workspace,
      trialContext,
      emitEvent,
    )),
    graded: {},
  };
  try {
    if (testCase.kind === 'follow' && !trial.unmeasured) {
      await extractDocuments(trial, testCase);
      await gradeCommands(trial, testCase, workspace, !storedTrial, trialContext);
    }
  } finally {
    writer.appendTrial(trial);
  }
  return trial;
}
