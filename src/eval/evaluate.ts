import { runCustomChecks } from './checks/custom.ts';
import type { Suite } from './data/case.ts';
import type { OperationContext } from './data/context.ts';
import type { Run } from './data/run.ts';
import { findStoredSelfTests } from './judge/calibration.ts';
import { judgeRun } from './judge/grade.ts';
import { isFullyStored, loadStoredJudge } from './judge/offline.ts';
import { readReviews } from './judge/review-file.ts';
import { applyReviews, attachReviews } from './judge/reviews.ts';
import { createRunDraft } from './plan/draft.ts';
import { planTrials } from './plan/plan.ts';
import { checkJudgeIsSet } from './plan/preflight.ts';
import { listSentPrompts } from './plan/prompts.ts';
import { resolveSuites, type StorageOptions } from './plan/resolve.ts';
import { findReusableTrials } from './plan/reuse.ts';
import type { Selection } from './plan/select.ts';
import { assertLabelAvailable, writeLabels } from './store/labels.ts';
import { writePrompts } from './store/prompts.ts';
import { createInMemoryRun, createRun } from './store/write.ts';
import { createBailContext } from './trial/bail.ts';
import { openRunners, type RunnerOptions } from './trial/runners/open.ts';
import { loadStoredRunners } from './trial/runners/stored.ts';
import { type SchedulerOptions, scheduleTrials } from './trial/scheduler.ts';

export interface EvaluationOptions {
  selection: Selection;
  runner: RunnerOptions;
  scheduler: SchedulerOptions & { bail?: boolean };
  storage: StorageOptions;
}

export interface Evaluation {
  run: Run;
  /** The run's directory. Empty if `store: 'if-new'` found nothing to store. */
  folder: string;
  /** US dollars spent by this call, on models whose price is known. */
  spent: number;
  /** Why some trials or verdicts are missing, if the run ended early. */
  stopped?: 'interrupted' | 'max-cost' | 'bail';
}

/**
 * Runs `suites` and stores the run. Invalid input is rejected before the first paid call. If `context.signal` is
 * aborted, the finished trials are stored and returned.
 */
export async function evaluateSuites(
  suites: Suite[],
  { selection, runner, scheduler, storage }: EvaluationOptions,
  context: OperationContext,
): Promise<Evaluation> {
  const { budget, adaptive } = scheduler;
  const { offline, label } = storage;
  const spentBefore = budget.getSpentUsd();
  const resolved = resolveSuites(suites, selection, storage, context);
  const reviews = readReviews(context.host);
  if (label !== undefined) assertLabelAvailable(label, resolved.reportsDirectory);
  if (!offline) checkJudgeIsSet(resolved, runner.judge, 'error', context.emitWarning);
  await using pool = offline
    ? await loadStoredRunners(resolved, selection, runner, context)
    : await openRunners(resolved, runner, budget, context);
  const draft = { ...createRunDraft(resolved, selection, pool.setup), adaptive, offline };
  const plan = planTrials(resolved, draft);
  const reusable = await findReusableTrials(plan, resolved, context.emitWarning, { expire: !offline });
  // `bail` scores a reused trial before the run is graded.
  attachReviews(reusable.values(), reviews);
  if (offline && runner.judge) draft.judge = loadStoredJudge(runner.judge, draft, reusable, resolved);
  draft.judge &&= { ...draft.judge, selfTests: findStoredSelfTests(draft.judge, resolved.storedRuns) };

  const isStored = storage.store !== 'if-new' || !(offline || isFullyStored(draft, plan, reusable));
  const keys = plan.map(({ key }) => key);
  const writer = isStored ? createRun(resolved.reportsDirectory, draft, keys) : createInMemoryRun(draft);
  if (isStored) {
    const customIds = runner.models.map(
      (model) => typeof model === 'object' && 'record' in model && model.record.id,
    );
    const builtinTrials = plan.filter(({ model }) => !model.agent?.version && !customIds.includes(model.id));
    writePrompts(writer.directory, await listSentPrompts(builtinTrials, draft.plain));
  }
  context.onRunCreated?.(writer.header);
  const runContext =
    scheduler.bail && !selection.commit ? createBailContext(writer.header, context) : context;
  const gradeTrials = async (run: Run): Promise<void> => {
    for (const trial of await runCustomChecks(run, selection.checks)) writer.appendTrial(trial);
    if (pool.judge) await judgeRun(run, pool.judge, budget, writer, runContext);
    applyReviews(run, reviews);
  };
  const run = await scheduleTrials({ plan, reusable, pool, writer, gradeTrials }, budget, runContext);
  const abortReason = context.signal?.aborted
    ? 'interrupted'
    : runContext.signal?.aborted
      ? 'bail'
      : undefined;
  const stopped = abortReason ?? (budget.isExhausted() ? 'max-cost' : undefined);
  // The run of a git ref is only the baseline of the labelled one.
  if (label && isStored && !selection.commit) {
    if (stopped) context.emitWarning(`The run stopped early, so it is not labelled "${label}".`);
    else writeLabels(writer.directory, [label]);
  }
  return { run, folder: writer.directory, spent: budget.getSpentUsd() - spentBefore, stopped };
}
