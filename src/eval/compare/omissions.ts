import type { Metric } from '../data/case.ts';
import { formatSubject } from '../data/number-format.ts';
import type { RunnerPair } from '../data/runner-id.ts';
import { computePassRate, filterCasesByMetric, type ScoredCase } from '../score/score.ts';
import { countReasons } from '../stats/counts.ts';

/** A skill, a model, or one metric of a skill on a model, that is excluded from a comparison. */
export interface Omission extends Partial<RunnerPair> {
  skill?: string;
  metric?: Metric;
  reason: string;
  /** Both runs should have this metric, so a regression could go undetected. */
  blocking: boolean;
}

export function describeOmission(omission: Omission): string {
  return `${formatSubject(omission)}: ${omission.reason}`;
}

/** Lists the skills or models that only one side has. */
export function listOneSided(field: 'skill' | 'model', earlier: string[], later: string[]): Omission[] {
  const listMissing = (names: string[], others: string[], side: string): Omission[] =>
    names
      .filter((name) => !others.includes(name))
      .map((name) => ({ [field]: name, reason: `only in the ${side} run`, blocking: false }));
  return [...listMissing(earlier, later, 'earlier'), ...listMissing(later, earlier, 'later')];
}

/** Explains why `metric` has no paired case. Returns undefined if neither side has a case for it. */
export function explainUnpaired(
  metric: Metric,
  earlierCases: ScoredCase[],
  laterCases: ScoredCase[],
): Pick<Omission, 'reason' | 'blocking'> | undefined {
  const sides = {
    earlier: filterCasesByMetric(metric, earlierCases),
    later: filterCasesByMetric(metric, laterCases),
  };
  if (sides.earlier.length + sides.later.length === 0) return undefined;
  const emptySide = Object.entries(sides).find(([, cases]) => cases.length === 0)?.[0];
  if (emptySide) return { reason: `not run in the ${emptySide} run`, blocking: false };
  const reasons = Object.entries(sides)
    .filter(([, cases]) => cases.every(({ trials }) => computePassRate(trials) === undefined))
    .map(([side, cases]) => {
      const [mostFrequent] = countReasons(cases.flatMap(({ trials }) => trials.map(({ reason }) => reason)));
      return `unmeasured in the ${side} run (${mostFrequent?.reason})`;
    });
  return { reason: reasons.join('; ') || 'no case was measured in both runs', blocking: true };
}
