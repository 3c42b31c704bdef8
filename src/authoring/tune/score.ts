import { type Case, getCaseMetric, isControl } from '../../eval/data/case.ts';
import { computePassRate, type ScoredCase, type SkillModelScore } from '../../eval/score/score.ts';
import { mean } from '../../eval/stats/rate.ts';
import { getCompetitorName } from './competitors.ts';

/** A competitor that scores lower on its own prompts with the candidate than with the original. */
export interface Regression {
  competitor: string;
  model: string;
  cases: number;
  /** The competitor's trigger rate on its prompts. */
  fires: { before: number; after: number };
  /** The tuned skill's trigger rate on those prompts. */
  falseFires: { before: number; after: number };
}

/** Scores are means of fractions, so equal ones can differ by a rounding error. */
export const EPSILON = 1e-9;

export const getScoreGroup = (testCase: Case): string =>
  getCompetitorName(testCase) ? 'competitor' : getCaseMetric(testCase);

/**
 * The mean pass rate over models and groups of cases, or NaN without a case of `kind`. Positive cases, negative
 * cases and competitors' cases are groups of equal weight.
 */
export function computeScore(scores: SkillModelScore[], kind: Case['kind']): number {
  return mean(
    scores.flatMap(({ cases }) => {
      const groups = Map.groupBy(
        cases.filter(({ testCase }) => testCase.kind === kind && !isControl(testCase)),
        ({ testCase }) => getScoreGroup(testCase),
      );
      return [...groups.values()].map((group) =>
        mean(group.flatMap(({ trials }) => computePassRate(trials) ?? [])),
      );
    }),
  );
}

/** The models whose score on the cases of `kind` is lower in `after` than in `before`. */
export function listRegressedModels(
  before: SkillModelScore[],
  after: SkillModelScore[],
  kind: Case['kind'],
): string[] {
  return after.flatMap((score) => {
    const originalScores = before.filter(({ model }) => model === score.model);
    return computeScore([score], kind) < computeScore(originalScores, kind) - EPSILON ? score.model : [];
  });
}

/**
 * A competitor has too few cases for a significance test, so the limits are absolute: it regresses if `skillName`
 * triggers on 0.5 more of its cases, or if it triggers on 1 fewer, summed over its cases.
 */
export function findRegressions(
  before: SkillModelScore[],
  after: SkillModelScore[],
  skillName: string,
): Regression[] {
  const groupCases = (score: SkillModelScore | undefined) =>
    Map.groupBy(score?.cases ?? [], ({ testCase }) => getCompetitorName(testCase));
  return after.flatMap((score) => {
    const originalGroups = groupCases(before.find(({ model }) => model === score.model));
    return [...groupCases(score)].flatMap(([competitor, cases]) => {
      if (!competitor) return [];
      const getRates = (name: string) => ({
        before: computeTriggerRate(originalGroups.get(competitor) ?? [], name),
        after: computeTriggerRate(cases, name),
      });
      const [fires, falseFires] = [getRates(competitor), getRates(skillName)];
      const isRegression =
        (falseFires.after - falseFires.before) * cases.length > 0.5 - EPSILON ||
        (fires.before - fires.after) * cases.length > 1 - EPSILON;
      return isRegression ? [{ competitor, model: score.model, cases: cases.length, fires, falseFires }] : [];
    });
  });
}

function computeTriggerRate(cases: ScoredCase[], skillName: string): number {
  return mean(
    cases.map(({ trials }) => mean(trials.map(({ trial }) => (trial?.loaded.includes(skillName) ? 1 : 0)))),
  );
}
