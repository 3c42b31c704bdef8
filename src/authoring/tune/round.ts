import type { Case, Suite } from '../../eval/data/case.ts';
import type { Run } from '../../eval/data/run.ts';
import type { Selection } from '../../eval/plan/select.ts';
import type { SkillModelScore } from '../../eval/score/score.ts';
import type { Result } from '../../eval/score/summary.ts';
import { mean } from '../../eval/stats/rate.ts';
import type { SkillPart } from '../../eval/store/tunings.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import type { Candidate } from './candidates.ts';
import type { ProbabilityChange } from './probability.ts';
import { computeScore, EPSILON, findRegressions, listRegressedModels, type Regression } from './score.ts';

/** A candidate's scores on the training cases. The highest of several scores is biased upwards. */
export interface Attempt {
  part: SkillPart;
  round: number;
  origin: string;
  /** The text of a description candidate. */
  description?: string;
  /** The mean probability of a correct first call, with the previous round's best description and with this one. */
  probability?: { before: number; after: number };
  /** The pass rate. Null if a trial was unmeasured, and absent if `probability` ranked too low for trials. */
  score?: number | null;
  original: number;
  /** The next round builds on it. */
  bestOfRound: boolean;
  chosen: boolean;
  regressions: Regression[];
  /** Why the candidate is rejected, regardless of its score. */
  rejection?: string;
}

export interface Measurement {
  run: Run;
  scores: SkillModelScore[];
  results: Result[];
}

export interface SearchContext {
  measureSkill(
    suites: Suite[],
    skill: Skill,
    overrides?: Pick<Selection, 'only' | 'seed' | 'controls'> & { fresh?: boolean },
  ): Promise<Measurement>;
  /** Scores `candidates` on the training cases. Undefined unless every target reports token probabilities. */
  scoreDescriptions?(
    current: Skill,
    candidates: Skill[],
  ): Promise<Map<Skill, ProbabilityChange[]> | undefined>;
  emitStatus(message: string): void;
  /** Mutated, so that the attempts are preserved if a run stops early. */
  attempts: Attempt[];
}

/** The best version so far. `attempt` is absent for the original. */
export interface Incumbent {
  skill: Skill;
  score: number;
  results: Result[];
  attempt?: Attempt;
}

interface Round {
  part: SkillPart;
  kind: Case['kind'];
  round: number;
  training: Suite[];
  /** The original's measurement on `training`. */
  baseline: Measurement;
  incumbent: Incumbent;
}

type Entry = Candidate & { attempt: Attempt };

/** The most candidates in one round that get trials after they are ranked by probability. */
const MAX_FINALISTS = 3;
/** The probability gain with which a candidate that ties on the pass rate replaces the incumbent. */
const MIN_PROBABILITY_GAIN = 0.02;
/** The tolerated probability loss on one model. A probability changes with any edit, unlike a pass rate. */
const MAX_PROBABILITY_LOSS = 0.05;

export const hasUnmeasured = ({ results }: Measurement): boolean =>
  results.some(({ unmeasured }) => unmeasured > 0);

const getProbabilityGain = ({ probability }: Attempt): number =>
  probability ? probability.after - probability.before : 0;

const formatModelRegression = (models: string[]): string | undefined =>
  models.length > 0 ? `it regresses on ${models.join(', ')}` : undefined;

/** Returns the best of `candidates` if it beats the incumbent. In a tie, the earlier candidate wins. */
export async function runRound(
  candidates: Candidate[],
  { part, kind, round, training, baseline, incumbent }: Round,
  context: SearchContext,
): Promise<Incumbent | undefined> {
  const { measureSkill, emitStatus, attempts } = context;
  const original = computeScore(baseline.scores, kind);
  const entries = candidates.map((candidate): Entry => {
    const { origin, skill } = candidate;
    const description = part === 'description' ? skill.description : undefined;
    const outcome = { bestOfRound: false, chosen: false, regressions: [] };
    return { ...candidate, attempt: { part, round, origin, description, original, ...outcome } };
  });
  const finalists =
    part === 'description' ? await selectFinalists(entries, incumbent.skill, context) : undefined;
  if (finalists) attempts.push(...entries.map(({ attempt }) => attempt));

  let best: Required<Incumbent> | undefined;
  for (const { skill, attempt, isFromUser } of finalists ?? entries) {
    if (best && !isFromUser && (finalists || best.score === 1)) continue;
    emitStatus(`Round ${round}: trying a ${part}: ${attempt.origin}`);
    const measurement = await measureSkill(training, skill, { only: kind, controls: false });
    const { scores, results } = measurement;
    if (!finalists) attempts.push(attempt);
    attempt.score = hasUnmeasured(measurement) ? null : computeScore(scores, kind);
    if (attempt.score === null) continue;
    attempt.regressions = findRegressions(baseline.scores, scores, skill.name);
    attempt.rejection =
      attempt.regressions.length > 0
        ? 'a competitor regresses'
        : formatModelRegression(listRegressedModels(baseline.scores, scores, kind));
    const gain = attempt.score - (best ?? incumbent).score;
    const winsTie = !best && gain > -EPSILON && getProbabilityGain(attempt) >= MIN_PROBABILITY_GAIN;
    if (!attempt.rejection && (gain > EPSILON || winsTie))
      best = { skill, score: attempt.score, results, attempt };
  }
  if (best) best.attempt.bestOfRound = true;
  return best;
}

/**
 * Sets each attempt's `probability`, and returns the entries that get trials, best first. A user's candidate always
 * does. Undefined if probabilities are unavailable.
 */
async function selectFinalists(
  entries: Entry[],
  current: Skill,
  { scoreDescriptions }: SearchContext,
): Promise<Entry[] | undefined> {
  const changesBySkill = await scoreDescriptions?.(
    current,
    entries.map(({ skill }) => skill),
  );
  if (!changesBySkill) return undefined;
  for (const { skill, attempt } of entries) {
    const changes = changesBySkill.get(skill) ?? [];
    attempt.probability = {
      before: mean(changes.map(({ before }) => before)),
      after: mean(changes.map(({ after }) => after)),
    };
    const losses = changes.filter(({ before, after }) => before - after > MAX_PROBABILITY_LOSS);
    attempt.rejection = formatModelRegression(losses.map(({ model }) => model));
  }
  const ranked = entries.toSorted((a, b) => getProbabilityGain(b.attempt) - getProbabilityGain(a.attempt));
  const leaders = ranked
    .filter(({ attempt }) => !attempt.rejection && getProbabilityGain(attempt) > -EPSILON)
    .slice(0, MAX_FINALISTS);
  return ranked.filter((entry) => entry.isFromUser || leaders.includes(entry));
}
