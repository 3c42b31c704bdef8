import { memoize } from '../../../runtime/memoize.ts';
import type { Skill } from '../../../runtime/skills/skill.ts';
import type { SkillSelector, SuiteDraft } from '../draft.ts';
import { AmbiguousSkillError, findOriginalSkill, listOriginalSkills } from '../original-skill.ts';
import type { SkillIndex } from '../skill-index.ts';
import { findSuiteRoot, resolveTargetSkill } from '../target-skill.ts';

// Resolves the skill names and patterns in another tool's file.

/** Undefined stands for the suite's own skill, if that is unknown. */
export type Target = Skill | AmbiguousSkillError | undefined;

export interface SkillLookup {
  owner: Target;
  /** The directory whose skills the file can test. */
  root: string;
  findTarget(name: string): Promise<Target>;
  /** The first result is the skill that best represents `selector`. */
  listTargets(selector: SkillSelector): Promise<Target[]>;
}

function catchAmbiguity(error: unknown): AmbiguousSkillError {
  if (error instanceof AmbiguousSkillError) return error;
  throw error;
}

export const getTargetName = (target: Target): string | undefined =>
  target instanceof AmbiguousSkillError ? target.candidates[0]?.name : target?.name;

/** `plugin:skill`, `/skill`, `$skill` and `Skill.` all name `skill`. */
export const normalizeName = (name: string): string =>
  name
    .normalize('NFKC')
    .trim()
    .replace(/^([\w-]+:|[/$])|\.$/g, '')
    .toLowerCase();

export async function createSkillLookup(draft: SuiteDraft, skillIndex: SkillIndex): Promise<SkillLookup> {
  const owner = await resolveTargetSkill(draft, skillIndex).catch(catchAmbiguity);
  const root = findSuiteRoot(draft.file, skillIndex);
  // Other skills' runs do not read a file in a skill's directory.
  const rootOnly = skillIndex.getSkillAt(root) !== undefined;
  const findByName = memoize(async (name: string): Promise<Target> => {
    if (name === getTargetName(owner)) return owner;
    return findOriginalSkill(name, skillIndex, { root, rootOnly }).catch(catchAmbiguity);
  });
  const listSkills = memoize((directory: string) => listOriginalSkills(directory, skillIndex));
  const findTarget = memoize(async (name: string): Promise<Target> => {
    const normalized = normalizeName(name);
    const findSpelling = () =>
      listSkills(root).find((skill) => normalizeName(skill.name) === normalized)?.name;
    return (await findByName(name)) ?? findByName(findSpelling() ?? normalized);
  });

  async function listTargets(selector: SkillSelector): Promise<Target[]> {
    if (typeof selector === 'string') return [await findTarget(selector)].filter(Boolean);
    const skills = listSkills(rootOnly || listSkills(root).length > 0 ? root : skillIndex.cwd);
    const matches = skills.filter(selector.matches);
    const words = selector.label.split(/[^\p{L}\p{N}_-]+/u);
    const getRank = (name: string): number =>
      name === getTargetName(owner) ? -1 : words.includes(name) ? words.indexOf(name) : words.length;
    const names = matches
      .filter(({ manualOnly }) => !manualOnly || matches.length === 1)
      .map(({ name }) => name);
    return Promise.all([...new Set(names)].sort((a, b) => getRank(a) - getRank(b)).map(findByName));
  }
  return { owner, root, findTarget, listTargets };
}

export async function isProjectSkill(name: string, skillIndex: SkillIndex): Promise<boolean> {
  const findSkill = (spelling: string) => findOriginalSkill(spelling, skillIndex).catch(catchAmbiguity);
  return Boolean((await findSkill(name)) ?? (await findSkill(normalizeName(name))));
}
