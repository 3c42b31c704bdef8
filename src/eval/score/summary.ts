import type { Usage } from '../../runtime/models/model.ts';
import { getCaseMetric, getCaseTitle, isControl, METRICS, type Metric, STARTER_TAG } from '../data/case.ts';
import { addUsage, computeCostUsd, NO_USAGE } from '../data/cost.ts';
import { type JudgeRecord, listUnsentSampling, type ModelRecord, type Run } from '../data/run.ts';
import { getRunnerIdentity, labelRow, type RunnerIdentity } from '../data/runner-id.ts';
import { countReasons, type ReasonCount } from '../stats/counts.ts';
import { isMeasured } from '../stats/pair.ts';
import { computeRate, type Rate, sum } from '../stats/rate.ts';
import { getFailedCommands } from './failed-commands.ts';
import { computeLift, type Lift } from './lift.ts';
import { computeRouting, type Routing } from './routing.ts';
import {
  computePassRate,
  filterCasesByMetric,
  type ScoredCase,
  type ScoredTrial,
  type SkillModelScore,
  scoreRun,
} from './score.ts';
import { countReviews, type ReviewCounts } from './statements.ts';
import { type InstructionSummary, summarizeInstructions } from './steps/results.ts';

export interface CaseFailure {
  metric: Metric;
  case: string;
  caseId: string;
  file: string;
  line: number;
  failed: number;
  measured: number;
  /** The most frequent first. */
  reasons: ReasonCount[];
  /** The last commands that exited non-zero, in the first failed trial that has any. */
  failedCommands?: ReturnType<typeof getFailedCommands>;
}

export interface Control {
  probe: 'asked outright' | 'asked for nothing';
  status: ScoredTrial['status'];
  reason?: string;
}

export interface ThresholdResult {
  metric: Metric;
  limit: number;
  status: ScoredTrial['status'];
}

/** A case failed if any of its trials did, and passed if all did. Controls are excluded. */
export type CaseCounts = Record<'passed' | 'failed' | 'unmeasured', number>;

/** One skill on one model. Counts are of trials, excluding controls. */
export interface Result extends Record<Metric, Rate | null>, InstructionSummary, RunnerIdentity {
  skill: string;
  /** The number of competing skills in the system prompt. */
  competitors: number;
  /** The number of cases that `init` took from the skill's own text, if any. */
  starterCases?: number;
  /** The model ids that the provider reported, if they differ from the requested one. */
  answeredBy?: string[];
  /** Sampling settings of the suite that were not sent, because the model does not support them. */
  unsentSampling?: string[];
  /** Present if the user has reviewed any of the judge's verdicts. */
  reviews?: ReviewCounts;
  cases: CaseCounts;
  trials: number;
  unmeasured: number;
  repaired: number;
  reused: number;
  protocol: ModelRecord['protocol'];
  lift: Lift | null;
  /** Includes controls and reused trials. */
  usage: Usage;
  /** The cost of `usage` in USD; null if the price is unknown. */
  cost: number | null;
  seconds: number;
  controls: Control[];
  thresholds: ThresholdResult[];
  failures: CaseFailure[];
  unmeasuredReasons: ReasonCount[];
}

export interface Summary {
  run: string;
  sandbox: Run['sandbox'];
  models: ModelRecord[];
  results: Result[];
  routing: Routing[];
  /** Present if the run lacks some of its shards, whose trials are then unmeasured. */
  shards?: Run['shards'];
  judge?: Pick<JudgeRecord, 'id' | 'itself' | 'selfTests'> & {
    usage: Usage;
    cost: number | null;
    agreement?: Run['judgeAgreement'];
  };
}

/** Rates are means of fractions, so 0.9 can be computed as 0.8999999999999999. */
const RATE_EPSILON = 1e-9;
const MAX_FAILED_COMMANDS = 2;

export function summarize(run: Run, scores: SkillModelScore[] = scoreRun(run)): Summary {
  const { id, sandbox, models, judge } = run;
  const usage = run.trials.map(({ judgeUsage }) => judgeUsage ?? NO_USAGE).reduce(addUsage, NO_USAGE);
  return {
    run: id,
    results: scores.map((score) => summarizeScore(score, run)),
    routing: models.map((model) => ({
      ...computeRouting(model.id, scores, run),
      ...getRunnerIdentity(model),
    })),
    shards: run.shards,
    sandbox,
    models,
    judge: judge && {
      id: judge.id,
      itself: judge.itself,
      selfTests: judge.selfTests,
      usage,
      cost: computeCostUsd(usage, judge.price),
      ...(run.judgeAgreement && { agreement: run.judgeAgreement }),
    },
  };
}

/** For display: each row's `model` is the `id` of its record in `models`, which also names its agent. */
export function labelSummary(summary: Summary): Summary {
  return { ...summary, results: summary.results.map(labelRow), routing: summary.routing.map(labelRow) };
}

/** 3 if any trial or control is unmeasured, else 1 if a threshold failed, else 0. */
export function getSummaryExitCode({ results }: Summary): 0 | 1 | 3 {
  const isIncomplete = (result: Result): boolean =>
    result.unmeasured > 0 || result.controls.some(({ status }) => status === 'unmeasured');
  if (results.some(isIncomplete)) return 3;
  return results.some(({ thresholds }) => thresholds.some(({ status }) => status === 'fail')) ? 1 : 0;
}

function computeMetricRate(metric: Metric, cases: ScoredCase[]): Rate | null {
  const passRates = filterCasesByMetric(metric, cases).flatMap(({ trials }) => computePassRate(trials) ?? []);
  return computeRate(metric === 'falseFires' ? passRates.map((passRate) => 1 - passRate) : passRates);
}

/** Computes only the rates, which is much cheaper than a full `Result`. */
export function computeMetrics(score: SkillModelScore): Pick<Result, Metric | 'unmeasured'> {
  return {
    fires: computeMetricRate('fires', score.cases),
    falseFires: computeMetricRate('falseFires', score.cases),
    follows: computeMetricRate('follows', score.cases),
    unmeasured: listCountedTrials(score).filter(({ status }) => status === 'unmeasured').length,
  };
}

function listCountedTrials({ cases }: SkillModelScore): ScoredTrial[] {
  return cases.flatMap(({ testCase, trials, baseline }) =>
    isControl(testCase) ? [] : [...trials, ...baseline],
  );
}

function summarizeScore(score: SkillModelScore, run: Run): Result {
  const { skill, model, cases } = score;
  const modelRecord = run.models.find(({ id }) => id === model) as ModelRecord;
  const { protocol, price } = modelRecord;
  const suites = [...new Set(cases.map(({ suite }) => suite))];
  const unsentSampling = listUnsentSampling(modelRecord, suites);
  const storedTrials = cases
    .flatMap((scoredCase) => [...scoredCase.trials, ...scoredCase.baseline])
    .flatMap(({ trial }) => trial ?? []);
  const usage = storedTrials.map((trial) => trial.usage).reduce(addUsage, NO_USAGE);
  const measured = cases.filter(({ testCase }) => !isControl(testCase));
  const trials = listCountedTrials(score);
  const unmeasuredTrials = trials.filter(({ status }) => status === 'unmeasured');
  const starterCases = cases.filter(({ testCase }) => testCase.tags?.includes(STARTER_TAG)).length;
  const answeredBy = [...new Set(storedTrials.flatMap((trial) => trial.answeredBy ?? []))];
  const reviews = countReviews(score, run);
  return {
    skill,
    ...getRunnerIdentity(modelRecord),
    competitors: new Set(suites.flatMap(({ alongside }) => alongside)).size,
    ...(starterCases > 0 && { starterCases }),
    ...(answeredBy.length > 0 && { answeredBy }),
    ...(unsentSampling.length > 0 && { unsentSampling }),
    ...(reviews && { reviews }),
    ...computeMetrics(score),
    repaired: trials.filter(({ trial }) => trial?.repairedCalls).length,
    cases: countCases(measured),
    trials: trials.length,
    reused: trials.filter(({ trial }) => trial?.reusedFrom).length,
    protocol,
    lift: computeLift(score, run),
    usage,
    cost: computeCostUsd(usage, price),
    seconds: Math.round(sum(storedTrials.map(({ ms }) => ms)) / 100) / 10,
    ...summarizeInstructions(score, run),
    controls: cases.filter(({ testCase }) => isControl(testCase)).map(scoreControl),
    thresholds: METRICS.flatMap((metric) => checkThreshold(metric, cases) ?? []),
    failures: measured.flatMap((scoredCase) => summarizeFailure(scoredCase) ?? []),
    unmeasuredReasons: countReasons(unmeasuredTrials.map(({ reason }) => reason)),
  };
}

export function countCases(cases: ScoredCase[]): CaseCounts {
  const failed = cases.filter(({ trials }) => trials.some(({ status }) => status === 'fail')).length;
  const passed = cases.filter(({ trials }) => trials.every(({ status }) => status === 'pass')).length;
  return { passed, failed, unmeasured: cases.length - passed - failed };
}

/** A control passes if most of its trials do. */
function scoreControl({ testCase, trials }: ScoredCase): Control {
  const passRate = computePassRate(trials);
  const status = passRate === undefined ? 'unmeasured' : passRate > 0.5 ? 'pass' : 'fail';
  const reason = status === 'pass' ? undefined : trials.find((trial) => trial.status === status)?.reason;
  const probe = getCaseMetric(testCase) === 'fires' ? 'asked outright' : 'asked for nothing';
  return { probe, status, reason };
}

/** If several suites of a skill set a threshold, the strictest applies. */
function checkThreshold(metric: Metric, cases: ScoredCase[]): ThresholdResult | undefined {
  const limits = [...new Set(cases.flatMap(({ suite }) => suite.thresholds[metric] ?? []))];
  const metricCases = filterCasesByMetric(metric, cases);
  if (limits.length === 0 || metricCases.length === 0) return undefined;
  const limit = metric === 'falseFires' ? Math.min(...limits) : Math.max(...limits);
  const rate = computeMetricRate(metric, cases)?.rate;
  if (rate === undefined || !metricCases.every(({ trials }) => trials.every(isMeasured)))
    return { metric, limit, status: 'unmeasured' };
  const margin = metric === 'falseFires' ? limit - rate : rate - limit;
  return { metric, limit, status: margin > -RATE_EPSILON ? 'pass' : 'fail' };
}

function summarizeFailure({ suite, testCase, trials }: ScoredCase): CaseFailure | undefined {
  const failed = trials.filter(({ status }) => status === 'fail');
  if (failed.length === 0) return undefined;
  const failedCommands = failed
    .values()
    .map(({ trial }) => (trial ? getFailedCommands(trial).slice(-MAX_FAILED_COMMANDS) : []))
    .find(({ length }) => length > 0);
  return {
    ...(failedCommands && { failedCommands }),
    metric: getCaseMetric(testCase),
    case: getCaseTitle(testCase),
    caseId: testCase.id,
    file: suite.file,
    line: testCase.line,
    failed: failed.length,
    measured: trials.filter(isMeasured).length,
    reasons: countReasons(failed.map(({ reason }) => reason)),
  };
}
