import { formatRate, formatStoredTerm } from '../eval/data/number-format.ts';
import { formatThreshold } from '../eval/report/warnings.ts';
import { type CaseCounts, labelSummary, type Result } from '../eval/score/summary.ts';
import { sum } from '../eval/stats/rate.ts';
import { pluralize } from '../runtime/text.ts';
import type { RunResult } from './result.ts';

export interface RunOutcome {
  /** A case counts once for each model. */
  caseCounts: CaseCounts;
  exitCode: RunResult['exitCode'];
  /** What determined `exitCode`, the highest exit code first. Never empty. */
  reasons: string[];
}

/** Totals the cases of a finished run, and explains its exit code. */
export function getRunOutcome({
  summary,
  compared,
  exitCode,
  stopped,
  gateReasons = [],
}: RunResult): RunOutcome {
  const { results } = labelSummary(summary);
  const getTotal = (status: keyof CaseCounts): number => sum(results.map(({ cases }) => cases[status]));
  const caseCounts = {
    passed: getTotal('passed'),
    failed: getTotal('failed'),
    unmeasured: getTotal('unmeasured'),
  };
  const reasons =
    stopped === 'bail'
      ? ['--bail stopped the run at the first failed trial']
      : [...results.flatMap(listUnmeasuredReasons), ...results.flatMap(listFailedThresholds), ...gateReasons];
  if (reasons.length > 0) return { caseCounts, exitCode, reasons };
  const hasThreshold = results.some(({ thresholds }) => thresholds.length > 0);
  const reason = hasThreshold ? 'every threshold passed' : 'no threshold is set';
  return { caseCounts, exitCode, reasons: [compared ? `${reason}, and no regression was detected` : reason] };
}

function listUnmeasuredReasons({ skill, model, unmeasured, unmeasuredReasons, controls }: Result): string[] {
  if (unmeasured > 0)
    return [
      `${skill} on ${model}: ${pluralize(unmeasured, 'unmeasured trial')} (${unmeasuredReasons[0]?.reason})`,
    ];
  return controls
    .filter(({ status }) => status === 'unmeasured')
    .map(({ probe, reason }) => `${skill} on ${model}: unmeasured ${formatStoredTerm(probe)} (${reason})`);
}

function listFailedThresholds(result: Result): string[] {
  return result.thresholds
    .filter(({ status }) => status === 'fail')
    .map(
      (threshold) =>
        `${result.skill} on ${result.model}: expected ${formatThreshold(threshold)}, measured ${formatRate(result[threshold.metric])}`,
    );
}
