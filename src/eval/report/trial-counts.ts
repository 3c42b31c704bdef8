import { METRICS } from '../data/case.ts';
import { filterCasesByMetric, type SkillModelScore } from '../score/score.ts';
import { isMeasured } from '../stats/pair.ts';
import type { TrialCounts } from './page-data.ts';

export function countTrials({ cases }: SkillModelScore): TrialCounts {
  const entries = METRICS.map((metric) => {
    const trials = filterCasesByMetric(metric, cases).flatMap((scoredCase) => scoredCase.trials);
    return [metric, { planned: trials.length, unmeasured: trials.length - trials.filter(isMeasured).length }];
  });
  return Object.fromEntries(entries);
}
