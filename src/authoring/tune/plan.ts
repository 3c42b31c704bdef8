import type { Case, Suite } from '../../eval/data/case.ts';
import type { OperationContext } from '../../eval/data/context.ts';
import { hasAgentProgram } from '../../eval/data/runner-id.ts';
import { estimateRun, type PlanRow } from '../../eval/plan/dry-run.ts';
import { resolveSuites } from '../../eval/plan/resolve.ts';
import { sum } from '../../eval/stats/rate.ts';
import { yieldIfSliceExpired } from '../../runtime/event-loop.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { PARTS } from './search.ts';
import { prepareTuning, type TuningOptions } from './setup.ts';

/** Upper bounds: they assume that every round runs, and that every candidate gets trials. */
export interface TuningPlan {
  plan: PlanRow[];
  rounds: number;
  candidates: number;
  /** Not included in `plan`. */
  writerCalls: number;
}

/** Estimates a tuning without opening a model. */
export async function estimateTuning(
  skill: Skill,
  allSuites: Suite[],
  options: TuningOptions,
  context: OperationContext,
): Promise<TuningPlan> {
  const { runner, writer } = options;
  await yieldIfSliceExpired();
  const setup = prepareTuning(skill, allSuites, options, context);
  const { resolved, suites, training, heldOut, trainingCases, userCandidates, rounds } = setup;
  const agentModule = hasAgentProgram(runner)
    ? await import('../../eval/trial/runners/agent/prefix.ts')
    : undefined;
  const measurePrefix = await agentModule?.createPrefixMeasurer(resolved, runner.sandbox ?? 'auto', context);
  const estimateSuites = async (selected: Suite[], candidateKind?: Case['kind']): Promise<PlanRow[]> => {
    await yieldIfSliceExpired();
    const selection = {
      ...options.selection,
      thresholds: {},
      ...(candidateKind && { only: candidateKind, controls: false }),
    };
    const records = resolveSuites(
      selected,
      selection,
      { ...options.storage, fresh: true },
      { host: context.host },
    );
    return estimateRun(records, selection, { ...runner, measurePrefix }, context);
  };

  const runs = [
    { rows: await estimateSuites(training), runCount: 1 },
    { rows: await estimateSuites(heldOut), runCount: 2 },
  ];
  let [candidates, writerCalls] = [0, 0];
  for (const { part, kind, maxCounts } of PARTS) {
    if (!trainingCases.some((testCase) => testCase.kind === kind)) continue;
    const draftCount = writer ? rounds * maxCounts.writer : 0;
    const userCount = userCandidates.filter((candidate) => candidate.part === part).length;
    const runCount = rounds * maxCounts.rules + draftCount + userCount;
    runs.push({ rows: await estimateSuites(training, kind), runCount });
    candidates += runCount;
    writerCalls += draftCount;
  }
  const plan = (await estimateSuites(suites)).map((row, index) => {
    const getTotal = (key: 'trials' | 'calls' | 'tokens' | 'cost'): number =>
      sum(runs.map(({ rows, runCount }) => runCount * (rows[index]?.[key] ?? 0)));
    const totals = { trials: getTotal('trials'), calls: getTotal('calls'), tokens: getTotal('tokens') };
    return { ...row, ...totals, cost: row.cost === null ? null : getTotal('cost') };
  });
  return { plan, rounds, candidates, writerCalls };
}
