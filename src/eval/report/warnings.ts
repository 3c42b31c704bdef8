import { pluralize } from '../../runtime/text.ts';
import type { Comparison } from '../compare/compare.ts';
import type { Metric } from '../data/case.ts';
import { addUsage, NO_USAGE } from '../data/cost.ts';
import {
  formatAgreement,
  formatDifference,
  formatInstructionName,
  formatPValue,
  formatReviewCounts,
  formatStoredTerm,
  formatUsage,
  formatUsd,
  METRIC_NAMES,
  roundPercent,
} from '../data/number-format.ts';
import { LOGIN_PROVIDER } from '../data/runner-id.ts';
import { formatSelfTest } from '../data/self-test.ts';
import { STEP_ERROR_LABELS } from '../score/steps/instruction-verdict.ts';
import type { InstructionResult } from '../score/steps/results.ts';
import type { CaseFailure, Control, Result, Summary, ThresholdResult } from '../score/summary.ts';
import { sum } from '../stats/rate.ts';

/** A condition that limits the validity of a result's metrics. */
export interface ResultWarning {
  topic: 'control' | 'threshold' | 'unmeasured' | 'model' | 'cases';
  status: 'fail' | 'unmeasured';
  /** Contains no untrusted text, so it is safe in any format. */
  text: string;
  /** May quote a model or a server. */
  detail?: string;
}

const MAX_REASONS = 5;
const LOGIN_NOTE =
  "with the user's login, outside the sandbox, so personal skills and settings may have competed";

const FAILURE_NAMES = {
  fires: 'did not trigger',
  falseFires: 'false positive',
  follows: 'not followed',
};

export function listResultWarnings(result: Result): ResultWarning[] {
  const { controls, thresholds, unmeasuredReasons } = result;
  const otherCount = sum(unmeasuredReasons.slice(MAX_REASONS).map(({ trials }) => trials));
  const reasons = unmeasuredReasons.slice(0, MAX_REASONS);
  if (otherCount > 0) reasons.push({ reason: 'other reasons', trials: otherCount });
  return [
    ...controls.flatMap((control) => getControlWarning(control) ?? []),
    ...thresholds.flatMap((threshold) => getThresholdWarning(threshold) ?? []),
    ...reasons.map(({ reason, trials }): ResultWarning => {
      const text = `${pluralize(trials, 'trial')} unmeasured and excluded from the rates`;
      return { topic: 'unmeasured', status: 'unmeasured', text, detail: reason };
    }),
    ...listModelWarnings(result),
    ...listStarterWarnings(result),
  ];
}

function listStarterWarnings({ starterCases }: Result): ResultWarning[] {
  if (!starterCases) return [];
  const text = `The trigger rate is not evidence: it includes ${pluralize(starterCases, 'starter case')} in the skill's own words. Replace them with real requests, which skillgauge cases can draft`;
  return [{ topic: 'cases', status: 'unmeasured', text }];
}

/** Lists the ways in which the provider deviated from the request. */
export function listModelWarnings({ answeredBy, unsentSampling, usage, cost }: Result): ResultWarning[] {
  const warnings = [
    answeredBy && { text: 'Answered by a model other than the requested one', detail: answeredBy.join(', ') },
    unsentSampling && {
      text: 'Sampling settings that this model does not support were not sent',
      detail: unsentSampling.join(', '),
    },
    // A free model's estimate affects no cost, and a trigger trial on Ollama is aborted before it reports usage.
    usage.estimated &&
      cost !== 0 && {
        text: 'The server reported no valid token counts, so tokens and cost are estimated',
      },
  ];
  return warnings.flatMap((warning) => (warning ? { topic: 'model', status: 'unmeasured', ...warning } : []));
}

/** The user's reviews that count in the result's metrics, as a list of at most one sentence. */
export function describeReviews({ reviews }: Pick<Result, 'reviews'>): string[] {
  return reviews ? [`Judge review: ${formatReviewCounts(reviews)}`] : [];
}

export function getControlWarning({ probe, status, reason }: Control): ResultWarning | undefined {
  if (status === 'pass') return undefined;
  const text =
    status === 'fail'
      ? `The ${formatStoredTerm(probe)} failed, so check the model and its configuration before editing the skill`
      : `The ${formatStoredTerm(probe)} is unmeasured`;
  return { topic: 'control', status, text, detail: reason };
}

export function getThresholdWarning(threshold: ThresholdResult): ResultWarning | undefined {
  const { status } = threshold;
  if (status === 'pass') return undefined;
  const text = `Threshold ${status === 'fail' ? 'failed' : 'not measured'}: ${formatThreshold(threshold)}`;
  return { topic: 'threshold', status, text };
}

export function formatThreshold({ metric, limit }: ThresholdResult): string {
  return `${METRIC_NAMES[metric]} at ${metric === 'falseFires' ? 'most' : 'least'} ${roundPercent(limit)}%`;
}

export function formatResultWarning({ text, detail }: ResultWarning): string {
  return detail ? `${text}: ${detail}` : text;
}

export function hasFailedThreshold({ thresholds }: Result, metric: Metric): boolean {
  return thresholds.some((threshold) => threshold.metric === metric && threshold.status === 'fail');
}

/** Sorted by failure rate, descending. */
export function sortFailures({ failures }: Result): CaseFailure[] {
  return failures.toSorted((a, b) => b.failed / b.measured - a.failed / a.measured);
}

export function formatFailureCount({ metric, failed, measured }: CaseFailure): string {
  return `${FAILURE_NAMES[metric]} in ${failed} of ${measured}`;
}

/** Sorted by violation count, descending. */
export function listViolatedInstructions({ instructions }: Result): InstructionResult[] {
  return instructions.filter(({ broken }) => broken > 0).toSorted((a, b) => b.broken - a.broken);
}

export function formatViolation(instruction: InstructionResult): string {
  const { broken, followed } = instruction;
  return `violated ${formatInstructionName(instruction)} in ${broken} of ${pluralize(broken + followed, 'trial')}`;
}

/** Reports how many cases of a comparison `tune` trained on, and the result on the held-out cases. */
export function describeTuning({ cases, tuned, casesToSettle }: Comparison): string {
  const heldOut = tuned?.heldOut;
  const heldOutNote = heldOut
    ? `On the other ${heldOut.cases}: ${formatDifference(heldOut)}, p ${formatPValue(heldOut.p)}.`
    : 'Add new cases to test the edit.';
  const powerNote = casesToSettle ? ` About ${casesToSettle} held-out cases are needed to detect it.` : '';
  return `tune trained on ${tuned?.cases} of these ${cases} cases, so they cannot show a gain. ${heldOutNote}${powerNote}`;
}

export function formatStepErrors({ faults }: Result): string {
  return faults.map(({ fault, trials }) => `${STEP_ERROR_LABELS[fault]} (${trials})`).join(', ');
}

/** One line each for the sandbox, each model's settings and usage, and the judge. */
export function describeMethod({ sandbox, models, results, judge }: Summary): string[] {
  const settings = models.map(({ id, protocol, sampling, help, agent, provider }) => {
    const modelResults = results.filter(({ model }) => model === id);
    const samplingValues = Object.entries({ ...sampling }).flatMap(([name, value]) =>
      value === undefined ? [] : `${name} ${typeof value === 'number' ? Number(value.toFixed(2)) : value}`,
    );
    return [
      `${id}: ${protocol} tools`,
      ...(agent?.version
        ? [
            `${agent.name} ${agent.version}${agent.minimal ? ', without its bundled skills and optional tools' : ''}`,
          ]
        : []),
      ...(provider === LOGIN_PROVIDER ? [LOGIN_NOTE] : []),
      `default sampling: ${samplingValues.join(', ') || 'set by the provider'}`,
      `prompt scaffolding: ${help.map(formatStoredTerm).join(', ') || 'none'}`,
      formatUsage(modelResults.map(({ usage }) => usage).reduce(addUsage, NO_USAGE)),
    ].join('; ');
  });
  if (!judge) return [`Sandbox: ${sandbox}`, ...settings];
  const note = judge.itself.length > 0 ? `; it judged its own output on ${judge.itself.join(', ')}` : '';
  const selfTests = (judge.selfTests ?? []).map(
    (result) => `self-test ${result.passed ? 'passed' : 'failed'} (${formatSelfTest(result)}); `,
  );
  const agreement = judge.agreement ? `; it ${formatAgreement(judge.agreement)}` : '';
  const judgeLine = `Judge ${judge.id}: ${selfTests.join('')}${formatUsage(judge.usage)}; cost ${formatUsd(judge.cost)}${note}${agreement}`;
  return [`Sandbox: ${sandbox}`, ...settings, judgeLine];
}
