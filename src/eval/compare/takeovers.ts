import { parseSkill } from '../../runtime/skills/skill.ts';
import { formatPValue, pluralize } from '../data/number-format.ts';
import type { Run } from '../data/run.ts';
import type { ScoredTrial, SkillModelScore } from '../score/score.ts';
import type { Pair } from '../stats/pair.ts';
import { ALPHA } from '../stats/paired.ts';
import { computeStratifiedP, sumPairs } from '../stats/stratified.ts';

/** A request that is meant for `skill`. `before` and `after` count the trials that loaded `Takeover.takenBy` first. */
export interface TakenRequest extends Pair {
  skill: string;
  prompt: string;
  file: string;
  line: number;
}

/** After a description changed, a skill is loaded more often for requests that are meant for other skills. */
export interface Takeover {
  takenBy: string;
  model: string;
  /** One-sided and exact. It tests these requests, so each trial is an observation. */
  p: number;
  isSignificant: boolean;
  requests: TakenRequest[];
}

/** The first skill that each measured trial of a request loaded, on both sides. */
type Request = Omit<TakenRequest, keyof Pair> & Record<'before' | 'after', (string | undefined)[]>;

const P_EPSILON = 1e-9;

/** `scorePairs` has each skill's earlier and later score on one model. */
export function findTakeovers(
  before: Run,
  after: Run,
  scorePairs: [SkillModelScore, SkillModelScore][],
): Takeover[] {
  const [earlierListing, laterListing] = [indexDescriptions(before), indexDescriptions(after)];
  const isChanged = (name: string): boolean => earlierListing.get(name) !== laterListing.get(name);
  return [...Map.groupBy(scorePairs, ([, later]) => later.model)].flatMap(([model, pairs]) => {
    const requests = listRequests(pairs, after);
    const loadedNames = new Set(
      requests.flatMap((request) => request.after).filter((name) => name !== undefined),
    );
    return [...loadedNames].flatMap((takenBy): Takeover[] => {
      // A new name may belong to a renamed skill, which has not taken the requests that it had before.
      const isSameSkill = (name?: string): boolean =>
        name === takenBy || (name !== undefined && !earlierListing.has(takenBy) && !laterListing.has(name));
      const counts = requests
        .filter(({ skill }) => skill !== takenBy && (isChanged(takenBy) || isChanged(skill)))
        .map((request) => ({
          ...request,
          before: request.before.filter(isSameSkill).length,
          after: request.after.filter((name) => name === takenBy).length,
          beforeTrials: request.before.length,
          trials: request.after.length,
        }));
      const takenRequests = counts.filter(
        (pair) => pair.after / pair.trials > pair.before / pair.beforeTrials,
      );
      if (takenRequests.length === 0) return [];
      const p = computeStratifiedP(createStrata(counts));
      return [{ takenBy, model, p, isSignificant: p < ALPHA + P_EPSILON, requests: takenRequests }];
    });
  });
}

/** A request that never went to `takenBy` now does in most trials, and there are too few of them to be sure. */
export const isSuspected = ({ isSignificant, requests }: Takeover): boolean =>
  !isSignificant &&
  requests.some(({ before, after, trials }) => before === 0 && after > 1 && after * 2 > trials);

export function describeTakeover({ takenBy, model, p, isSignificant, requests }: Takeover): string {
  const names = [...new Set(requests.map(({ skill }) => skill))].join(', ');
  const action = `${isSignificant ? 'now takes' : 'may now take'} ${pluralize(requests.length, 'request')}`;
  return `${takenBy} ${action} from ${names} on ${model} (p ${formatPValue(p)}).`;
}

/** Each request is a stratum. With one trial per request that has little power, so a skill's requests are pooled. */
function createStrata(requests: TakenRequest[]): Pair[] {
  const groups = Map.groupBy(requests, (request) =>
    request.trials === 1 && request.beforeTrials === 1 ? request.skill : request,
  );
  return [...groups.values()].map(sumPairs);
}

/** The text that describes each skill of `run`, by name. */
function indexDescriptions({ skills, descriptions }: Run): Map<string, string> {
  const entries = Object.values(skills).map(({ name, source, file }) => {
    const { description, whenToUse } = parseSkill(source, { file, dir: '', scope: 'path' }).skill;
    return [name, `${description} ${whenToUse}`.trim()] as const;
  });
  return new Map([...Object.entries(descriptions), ...entries]);
}

/** Cases with the same prompt share their seeds, so a request that two suites list counts once. */
function listRequests(scorePairs: [SkillModelScore, SkillModelScore][], run: Run): Request[] {
  const listFirstSkills = (trials: ScoredTrial[] = []): (string | undefined)[] =>
    trials.flatMap(({ trial }) => (trial && !trial.unmeasured ? [trial.loaded[0]] : []));
  const requests = new Map<string, Request>();
  for (const [earlier, later] of scorePairs) {
    const earlierTrials = new Map(earlier.cases.map(({ testCase, trials }) => [testCase.id, trials]));
    for (const { suite, testCase, trials } of later.cases) {
      if (testCase.kind !== 'trigger' || testCase.control) continue;
      const { id, prompt, line, shouldFire, instead } = testCase;
      const skill = shouldFire ? run.skills[later.skill]?.name : instead;
      const [before, after] = [listFirstSkills(earlierTrials.get(id)), listFirstSkills(trials)];
      if (skill && before.length > 0 && after.length > 0)
        requests.getOrInsert(`${skill}\n${prompt}`, { skill, prompt, file: suite.file, line, before, after });
    }
  }
  return [...requests.values()];
}
