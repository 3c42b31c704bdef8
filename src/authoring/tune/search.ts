import { type Comparison, compareRuns } from '../../eval/compare/compare.ts';
import type { Suite } from '../../eval/data/case.ts';
import type { SkillPart } from '../../eval/store/tunings.ts';
import { deriveSeed } from '../../runtime/hash.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import type { UserCandidate } from './candidate-file.ts';
import { generateBodyCandidates, MAX_BODY_COUNTS, replaceBody, type TrainingData } from './candidates.ts';
import { generateDescriptionCandidates, MAX_DESCRIPTION_COUNTS } from './descriptions.ts';
import { hasUnmeasured, type Incumbent, type Measurement, runRound, type SearchContext } from './round.ts';
import { computeScore, EPSILON, findRegressions, listRegressedModels, type Regression } from './score.ts';
import { filterSuiteCases } from './split.ts';

/** `incomplete`: the cost limit or an outage left the candidate unconfirmed. */
export const VERDICTS = ['better', 'worse', 'no proven gain', 'incomplete'] as const;
export type Verdict = (typeof VERDICTS)[number];

interface Search extends Omit<TrainingData, 'skill' | 'results'> {
  training: Suite[];
  userCandidates: UserCandidate[];
  /** The maximum number of rounds for each part. */
  rounds: number;
}

interface Confirmation {
  verdict: Verdict;
  source: string;
  comparisons: Comparison[];
  regressions: Regression[];
  regressedModels: string[];
}

export const PARTS = [
  {
    part: 'description',
    kind: 'trigger',
    generateCandidates: generateDescriptionCandidates,
    maxCounts: MAX_DESCRIPTION_COUNTS,
  },
  { part: 'body', kind: 'follow', generateCandidates: generateBodyCandidates, maxCounts: MAX_BODY_COUNTS },
] as const;

/** Claude Code also omits descriptions, but only over its budget, so there a shorter one can help. */
const isDescriptionHidden = ({ run }: Measurement): boolean =>
  run.models.every(({ agent }) => agent?.name === 'codex') &&
  run.trials.every(({ shown = 'name' }) => shown === 'name');

/** Combines the best description and the best body. Each part's search ends with the first round that gains nothing. */
export async function searchCandidates(
  { training, userCandidates, rounds, ...data }: Search,
  baseline: Measurement,
  context: SearchContext,
): Promise<Skill> {
  const best = { description: data.original, body: data.original };
  for (const { part, kind, generateCandidates } of PARTS) {
    const score = computeScore(baseline.scores, kind);
    if (Number.isNaN(score)) continue;
    if (part === 'description' && score < 1 && isDescriptionHidden(baseline)) {
      context.emitStatus(
        'Trying no description: Codex shows its model only the name, so rename the skill instead',
      );
      continue;
    }
    let incumbent: Incumbent = { skill: data.original, score, results: baseline.results };
    const triedSources = new Set([data.original.source]);
    for (let round = 1; round <= rounds; round++) {
      const { skill, results } = incumbent;
      const candidates = [
        ...userCandidates.filter((candidate) => candidate.part === part),
        ...(incumbent.score < 1 ? await generateCandidates({ ...data, skill, results }) : []),
      ].filter(({ skill: { source } }) => !triedSources.has(source) && triedSources.add(source));
      if (candidates.length === 0) break;
      const winner = await runRound(
        candidates,
        { part, kind, round, training, baseline, incumbent },
        context,
      );
      if (!winner) break;
      incumbent = winner;
    }
    if (incumbent.attempt) incumbent.attempt.chosen = true;
    best[part] = incumbent.skill;
  }
  return replaceBody(best.description, best.body.body);
}

const listEditedParts = (original: Skill, chosen: Skill) =>
  PARTS.filter(({ part }) => chosen[part] !== original[part]);

/** The cases of `suites` that the edit from `original` to `chosen` can affect. */
export function selectAffectedCases(suites: Suite[], original: Skill, chosen: Skill): Suite[] {
  const editedParts = listEditedParts(original, chosen);
  return filterSuiteCases(suites, (testCase) => editedParts.some(({ kind }) => kind === testCase.kind));
}

/**
 * Runs the held-out `suites` with a seed that training did not use. Each edited part is
 * tested separately: if only one has a significant gain, the other is reverted.
 */
export async function confirmCandidate(
  original: Skill,
  chosen: Skill,
  suites: Suite[],
  seed: number,
  { measureSkill, attempts }: SearchContext,
): Promise<Confirmation> {
  const editedParts = listEditedParts(original, chosen);
  const overrides = { fresh: true, seed: deriveSeed([seed, 'held out']) };
  const before = await measureSkill(suites, original, overrides);
  const after = await measureSkill(suites, chosen, overrides);
  const { comparisons } = compareRuns(before, after);
  if ([before, after].some(hasUnmeasured))
    return {
      verdict: 'incomplete',
      source: chosen.source,
      comparisons,
      regressions: [],
      regressedModels: [],
    };

  const regressions = findRegressions(before.scores, after.scores, original.name);
  const outcomes = editedParts.map(({ part, kind }) => {
    const partComparisons = comparisons.filter(
      ({ metric }) => (metric === 'follows') === (kind === 'follow'),
    );
    const regressedModels = listRegressedModels(before.scores, after.scores, kind);
    const isBetter =
      regressedModels.length === 0 &&
      partComparisons.some(({ verdict }) => verdict === 'better') &&
      partComparisons.every(({ verdict }) => verdict !== 'worse') &&
      computeScore(after.scores, kind) > computeScore(before.scores, kind) + EPSILON &&
      (kind === 'follow' || regressions.length === 0);
    return { part, isBetter, regressedModels, comparisons: partComparisons };
  });
  const proven = outcomes.filter(({ isBetter }) => isBetter);
  if (proven.length === 0) {
    const verdict = comparisons.some((comparison) => comparison.verdict === 'worse')
      ? 'worse'
      : 'no proven gain';
    const regressedModels = [...new Set(outcomes.flatMap((outcome) => outcome.regressedModels))];
    return { verdict, source: chosen.source, comparisons, regressions, regressedModels };
  }
  const isProven = (part: SkillPart): boolean => proven.some((outcome) => outcome.part === part);
  for (const attempt of attempts.filter(({ chosen, part }) => chosen && !isProven(part))) {
    attempt.chosen = false;
    attempt.rejection = 'no proven gain on the held-out cases';
    if (attempt.part === 'description') attempt.regressions = regressions;
  }
  const getVersion = (part: SkillPart): Skill => (isProven(part) ? chosen : original);
  const { source } = replaceBody(getVersion('description'), getVersion('body').body);
  const provenComparisons = proven.flatMap((outcome) => outcome.comparisons);
  return { verdict: 'better', source, comparisons: provenComparisons, regressions: [], regressedModels: [] };
}
