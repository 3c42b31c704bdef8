import { InputError } from '../../runtime/errors.ts';
import { PASS } from '../checks/verdict.ts';
import { getCaseTitle, METRICS, type Metric } from '../data/case.ts';
import type { Run, RunHeader } from '../data/run.ts';
import { getRunnerIdentity, type RunnerPair } from '../data/runner-id.ts';
import { filterCasesByMetric, type SkillModelScore, scoreRun } from '../score/score.ts';
import { getPairRates, type Pair, pairAllTrials } from '../stats/pair.ts';
import {
  adjustPValues,
  computeDifference,
  type Difference,
  estimateRequiredCases,
  getDirection,
  getRateDifference,
} from '../stats/paired.ts';
import { mean } from '../stats/rate.ts';
import { alignRuns } from './align.ts';
import { type Changes, computeChanges } from './changes.ts';
import { explainUnpaired, listOneSided, type Omission } from './omissions.ts';
import { findTakeovers, type Takeover } from './takeovers.ts';

/** A run, or some models of it. */
export interface ComparisonSide {
  run: Run;
  model?: string;
  /** Instead of `model`. Each is compared with the other side's `model`, or else with itself. */
  models?: string[];
}

/** A case whose rate changed. `before` and `after` count the trials that triggered, or that followed. */
export interface ChangedCase extends Pair {
  caseId: string;
  case: string;
  file: string;
  line: number;
  improved: boolean;
  /** The failure reason on the side with the worse result. */
  reason?: string;
}

export interface Comparison extends Difference, RunnerPair {
  skill: string;
  metric: Metric;
  before: number;
  after: number;
  /** Holm-adjusted over all comparisons of this metric. `verdict` is based on it. */
  adjustedP: number;
  verdict: 'better' | 'worse' | 'inconclusive';
  /** If inconclusive: the estimated case count needed to detect a difference of this size. */
  casesToSettle?: number;
  /** The number of cases that are present, or measured, on only one side. */
  unpaired: number;
  /** Present if `tune` trained the later skill on some of the paired cases. `better` must also hold for the rest. */
  tuned?: { cases: number; heldOut?: Difference };
  flipped: ChangedCase[];
}

export interface Compared {
  before: string;
  after: string;
  comparisons: Comparison[];
  takeovers: Takeover[];
  notCompared: Omission[];
  changes: Changes;
}

/** A comparison before its verdict, with the pairs that `tune` did not train on. */
interface Draft {
  comparison: Comparison;
  heldOutPairs: Pair[];
}

const POSSIBLE_REGRESSION =
  'cases fail in the later run on checks that have no verdict in the earlier one, so a regression cannot be ruled out';

/** Pairs the sides case by case, using the checks from `alignRuns`. */
export function compareRuns(before: ComparisonSide, after: ComparisonSide): Compared {
  const [earlierModels, laterModels] = [
    before.models ?? listModels(before),
    after.models ?? listModels(after),
  ];
  const { model: referenceModel } = before;
  const models =
    referenceModel && after.models
      ? new Map(laterModels.map((id) => [id, referenceModel]))
      : pairModels(earlierModels, laterModels);
  const alignment = alignRuns(before.run, after.run);
  const [earlierScores, laterScores] = [indexScores(alignment.before), indexScores(alignment.after)];
  const hasOmittedChecks = alignment.changedChecks.values().some((change) => change === 'partial');
  const unalignedScores = hasOmittedChecks ? indexScores(after.run) : laterScores;
  const pairedModels = laterModels.map((id) => models.get(id) ?? id);
  const notCompared = [
    ...listOneSided('skill', Object.keys(alignment.before.skills), Object.keys(after.run.skills)),
    ...listOneSided('model', earlierModels, pairedModels),
  ];
  const tunedOn = new Map(Object.entries(after.run.tunedOn ?? {}));
  const drafts: Draft[] = [];
  const scorePairs: [SkillModelScore, SkillModelScore][] = [];
  for (const [key, later] of laterScores) {
    const earlier = earlierScores.get(`${later.skill}\n${models.get(later.model)}`);
    if (!earlier) continue;
    if (earlier.model === later.model) scorePairs.push([earlier, later]);
    const tunedIds = new Set(tunedOn.get(later.skill));
    for (const metric of METRICS) {
      const draft = compareScores(earlier, later, metric, tunedIds);
      if (draft) drafts.push(draft);
      const omission = draft
        ? mayHideRegression(earlier, unalignedScores.get(key) as SkillModelScore, draft.comparison) && {
            reason: POSSIBLE_REGRESSION,
            blocking: true,
          }
        : explainUnpaired(metric, earlier.cases, later.cases);
      if (omission) notCompared.push({ ...getSubject(earlier, later, metric), ...omission });
    }
  }
  for (const metric of METRICS)
    assignVerdicts(drafts.filter(({ comparison }) => comparison.metric === metric));
  const nameRunners = <Row extends Partial<RunnerPair>>(row: Row): Row =>
    addAgentFields(row, before.run, after.run);
  return {
    before: before.run.id,
    after: after.run.id,
    comparisons: drafts.map(({ comparison }) => nameRunners(comparison)),
    takeovers: findTakeovers(before.run, after.run, scorePairs),
    notCompared: notCompared.map(nameRunners),
    changes: computeChanges(alignment, models),
  };
}

/** Replaces the runner ids in `row` with their models and agents. */
function addAgentFields<Row extends Partial<RunnerPair>>(row: Row, before: RunHeader, after: RunHeader): Row {
  const findIdentity = (id: string | undefined, records: RunHeader['models']) => {
    const record = records.find((candidate) => candidate.id === id);
    return record?.agent && getRunnerIdentity(record);
  };
  const earlier = findIdentity(row.againstModel, before.models);
  return {
    ...row,
    ...findIdentity(row.model, [...after.models, ...before.models]),
    ...(earlier && {
      againstModel: earlier.model,
      againstAgent: earlier.agent,
      againstMinimal: earlier.minimal,
    }),
  };
}

function listModels({ run, model }: { run: RunHeader; model?: string }): string[] {
  const ids = run.models.map(({ id }) => id);
  if (model && !ids.includes(model))
    throw new InputError('no-model', `${run.id} has no model ${model}.`, `It has ${ids.join(', ')}.`);
  return model ? [model] : ids;
}

/** Maps each later model to the same earlier model, or to the other side's model if each side has only one. */
function pairModels(earlier: string[], later: string[]): Map<string, string> {
  if (earlier.length === 1 && later.length === 1)
    return new Map([[later[0] as string, earlier[0] as string]]);
  return new Map(later.filter((id) => earlier.includes(id)).map((id) => [id, id]));
}

function indexScores(run: Run): Map<string, SkillModelScore> {
  return new Map(scoreRun(run).map((score) => [`${score.skill}\n${score.model}`, score]));
}

function getSubject(before: SkillModelScore, { skill, model }: SkillModelScore, metric: Metric) {
  return { skill, model, againstModel: before.model === model ? undefined : before.model, metric };
}

function compareScores(
  before: SkillModelScore,
  after: SkillModelScore,
  metric: Metric,
  tunedIds: Set<string>,
): Draft | undefined {
  const earlier = new Map(
    filterCasesByMetric(metric, before.cases).map((scoredCase) => [scoredCase.testCase.id, scoredCase]),
  );
  const later = filterCasesByMetric(metric, after.cases);
  const pairs = later.flatMap(({ suite, testCase, trials }): ChangedCase[] => {
    const sides = [earlier.get(testCase.id)?.trials ?? [], trials] as const;
    const pair = pairAllTrials(...sides, metric === 'falseFires' ? 'fail' : 'pass');
    if (!pair) return [];
    const improved = getRateDifference(pair) > 0 !== (metric === 'falseFires');
    const reason = sides[improved ? 0 : 1].find(({ status }) => status === 'fail')?.reason;
    const { id: caseId, line } = testCase;
    return [{ ...pair, caseId, case: getCaseTitle(testCase), file: suite.file, line, improved, reason }];
  });
  const difference = computeDifference(pairs);
  if (!difference) return undefined;
  const computeMeanRate = (side: 'before' | 'after'): number =>
    mean(pairs.map((pair) => getPairRates(pair)[side]));
  const heldOutPairs = pairs.filter(({ caseId }) => !tunedIds.has(caseId));
  const tunedCount = pairs.length - heldOutPairs.length;
  const comparison: Comparison = {
    ...getSubject(before, after, metric),
    ...difference,
    verdict: 'inconclusive',
    adjustedP: difference.p,
    before: computeMeanRate('before'),
    after: computeMeanRate('after'),
    unpaired: new Set([...earlier.keys(), ...later.map(({ testCase }) => testCase.id)]).size - pairs.length,
    tuned: tunedCount > 0 ? { cases: tunedCount, heldOut: computeDifference(heldOutPairs) } : undefined,
    flipped: pairs.filter((pair) => getRateDifference(pair) !== 0),
  };
  return { comparison, heldOutPairs };
}

/** Returns 1 for a significant improvement, −1 for a significant regression, else 0. */
function getGain(difference: Difference | undefined, p: number, metric: Metric): number {
  return difference ? getDirection(difference, p) * (metric === 'falseFires' ? -1 : 1) : 0;
}

/**
 * Whether the metric would regress significantly, unlike in `comparison`, if every earlier case without a verdict had
 * passed. `after` is scored with all of its checks.
 */
function mayHideRegression(before: SkillModelScore, after: SkillModelScore, comparison: Comparison): boolean {
  const { metric } = comparison;
  if (getGain(comparison, comparison.p, metric) < 0) return false;
  const earlier = new Map(before.cases.map(({ testCase, trials }) => [testCase.id, trials]));
  const worstCase = computeDifference(
    filterCasesByMetric(metric, after.cases).flatMap(({ testCase, trials }) => {
      const earlierTrials = earlier.get(testCase.id) ?? [];
      const passingTrials = earlierTrials.map(() => PASS);
      return pairAllTrials(earlierTrials, trials) ?? pairAllTrials(passingTrials, trials) ?? [];
    }),
  );
  return worstCase !== undefined && getDirection(worstCase, worstCase.p) < 0;
}

/** `family` contains all comparisons of one metric, which are Holm-adjusted together. */
function assignVerdicts(family: Draft[]): void {
  const heldOut = family.map(({ comparison }) => (comparison.tuned ? comparison.tuned.heldOut : comparison));
  const adjustedPs = adjustPValues(family.map(({ comparison }) => comparison.p));
  const heldOutPs = adjustPValues(heldOut.map((difference) => difference?.p ?? 1));
  for (const [index, { comparison }] of family.entries()) {
    comparison.adjustedP = adjustedPs[index] as number;
    const gain = getGain(comparison, comparison.adjustedP, comparison.metric);
    const isOverfit =
      comparison.tuned && getGain(heldOut[index], heldOutPs[index] as number, comparison.metric) <= 0;
    if (gain < 0) comparison.verdict = 'worse';
    else if (gain > 0 && !isOverfit) comparison.verdict = 'better';
  }
  const inconclusive = family.filter(({ comparison }) => comparison.verdict === 'inconclusive');
  for (const { comparison, heldOutPairs } of inconclusive)
    comparison.casesToSettle = estimateRequiredCases(heldOutPairs, inconclusive.length);
}
