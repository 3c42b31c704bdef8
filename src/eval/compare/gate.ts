import { formatRateChange, formatSubject } from '../data/number-format.ts';
import type { Compared } from './compare.ts';
import { describeOmission } from './omissions.ts';
import { describeTakeover, isSuspected } from './takeovers.ts';

export interface GateResult {
  /** 3 if a regression could go undetected, else 1 if a metric is worse or a skill takes another's requests, else 0. */
  exitCode: 0 | 1 | 3;
  /** One sentence for each cause. Empty if `exitCode` is 0. */
  reasons: string[];
}

/** Returns the outcome of `--against`. */
export function getGateResult({ before, comparisons, takeovers, notCompared }: Compared): GateResult {
  const blockingReasons = notCompared
    .filter(({ blocking }) => blocking)
    .map((omission) => `Not compared: ${describeOmission(omission)}.`);
  if (comparisons.length === 0)
    blockingReasons.unshift(
      `No case was measured both in this run and in ${before}, so a regression cannot be detected.`,
    );
  const regressions = comparisons
    .filter(({ verdict }) => verdict === 'worse')
    .map(
      (comparison) => `Worse than ${before}: ${formatSubject(comparison)}, ${formatRateChange(comparison)}.`,
    );
  regressions.push(...takeovers.filter(({ isSignificant }) => isSignificant).map(describeTakeover));
  if (regressions.length === 0)
    blockingReasons.push(
      ...takeovers
        .filter(isSuspected)
        .map((takeover) => `${describeTakeover(takeover)} Run again with --repeats 10 to decide.`),
    );
  return {
    exitCode: blockingReasons.length > 0 ? 3 : regressions.length > 0 ? 1 : 0,
    reasons: [...regressions, ...blockingReasons],
  };
}
