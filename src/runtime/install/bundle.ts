import { posix } from 'node:path';
import { InputError } from '../errors.ts';
import { type Host, readEnv } from '../host.ts';
import { redactUrl } from '../redact.ts';
import { isInactiveDirectory } from '../skills/inactive.ts';
import { isSkillFile } from '../skills/scan.ts';
import { parseSkill, SKILL_FILE, type Skill } from '../skills/skill.ts';
import { toDirectoryName } from './names.ts';
import { getSourceName } from './source.ts';
import { isBuildDirectory, type SourceTree, toPrefix } from './tree.ts';
import { readSkillTexts } from './unpack.ts';

/** A skill in a source. Its paths are not on disk. */
export interface BundleSkill {
  skill: Skill;
  subpath: string;
  /** The directory in which it was found. It equals `subpath` if the skill itself was requested. */
  bundlePath: string;
  directoryName: string;
}

/**
 * The skill directories at or under `subpath`, ordered by visibility, then by depth. `members` are those that
 * a bundle installs. `all` also has the skills inside other skills, in backups and in test data.
 */
export function listSkillSubpaths(
  { entries }: SourceTree,
  subpath: string,
): Record<'members' | 'all', string[]> {
  const prefix = toPrefix(subpath);
  const rankHidden = (segments: string[]): number => Number(segments.some((name) => name.startsWith('.')));
  const directories = entries
    .filter(({ path }) => path.startsWith(prefix))
    .map(({ path }) => path.slice(prefix.length).split('/'))
    .filter((segments) => isSkillFile(segments.at(-1) ?? '') && !segments.some(isBuildDirectory))
    .map((segments) => segments.slice(0, -1))
    .sort((a, b) => rankHidden(a) - rankHidden(b) || a.length - b.length || (a.join() < b.join() ? -1 : 1));
  const skillPaths = new Set(directories.map((segments) => segments.join('/')));
  const isSkill = (segments: string[], length: number): boolean =>
    skillPaths.has(segments.slice(0, length).join('/'));
  const isInactive = (name: string, index: number, segments: string[]): boolean => {
    const ancestors = [posix.basename(subpath), ...segments.slice(0, index)];
    return isInactiveDirectory(name, {
      isSkillsEntry: ancestors.at(-1) === 'skills',
      isInCollection: ancestors.includes('skills'),
      isInSkill: false,
      skipsTests: true,
      hasSkillFile: () => isSkill(segments, index + 1),
      hasSkillsDirectory: () => segments[index + 1] === 'skills',
    });
  };
  const outermost = directories.filter(
    (segments) => !segments.some((_, length) => isSkill(segments, length)),
  );
  const active = outermost.filter((segments) => !segments.some(isInactive));
  const toSubpaths = (list: string[][]): string[] => [
    ...new Set(list.map((segments) => [subpath, ...segments].filter(Boolean).join('/'))),
  ];
  return { members: toSubpaths(active), all: toSubpaths(directories) };
}

/** Parses the SKILL.md at each of `subpaths`. */
export async function readBundleSkills(
  tree: SourceTree,
  subpaths: string[],
  getBundlePath: (subpath: string) => string = (subpath) => subpath,
): Promise<BundleSkill[]> {
  const texts = await readSkillTexts(tree, subpaths);
  return subpaths.map((subpath, index) => {
    const directoryName = toDirectoryName(posix.basename(subpath) || getSourceName(tree.source));
    const origin = {
      file: posix.join(directoryName, SKILL_FILE),
      dir: directoryName,
      scope: 'path' as const,
    };
    const { skill } = parseSkill(texts[index] as string, origin);
    return { skill, subpath, bundlePath: getBundlePath(subpath), directoryName };
  });
}

/** The skills whose `name` is `name` in any letter case, or else those whose directory has it. */
export function filterSkillsByName(skills: BundleSkill[], name: string): BundleSkill[] {
  const isEqual = (text: string): boolean => text.toLowerCase() === name.toLowerCase();
  const matches = skills.filter(({ skill }) => isEqual(skill.name));
  return matches.length > 0 ? matches : skills.filter(({ directoryName }) => isEqual(directoryName));
}

/** Omits a skill in a hidden directory, such as `.claude/skills`, if an earlier one has its name. */
export function omitAgentCopies(skills: BundleSkill[]): BundleSkill[] {
  const isHidden = ({ subpath }: BundleSkill): boolean => /(^|\/)\./.test(subpath);
  const groups = Map.groupBy(skills, ({ skill }) => skill.name);
  return skills.filter((item) => !isHidden(item) || groups.get(item.skill.name)?.[0] === item);
}

/** Whether `metadata.internal` keeps the skill out of a bundle's installs and listings. */
export function isInternalSkill({ fields }: Skill, host: Host): boolean {
  if (/^(1|true)$/i.test(readEnv(host, 'INSTALL_INTERNAL_SKILLS') ?? '')) return false;
  return /^true$/i.test(String(Object(fields.get('metadata')?.value).internal));
}

/** The error for a source whose subpath has no member. `inactivePaths` are the skills that it has nevertheless. */
export function createNoSkillError({ entries, source }: SourceTree, inactivePaths: string[]): InputError {
  const { location, ref = '', subpath = '' } = source;
  if (subpath && !entries.some(({ path }) => path.startsWith(toPrefix(subpath))))
    return new InputError('no-subpath', `${redactUrl(location)} has no directory "${subpath}".`);
  if (inactivePaths[0]) {
    const message = `${redactUrl(location)} has skills only in hidden or test directories.`;
    return new InputError(
      'no-skill',
      message,
      `Select one by ending the source with #${ref}:${inactivePaths[0]}`,
    );
  }
  const hint = `Searched ${subpath || 'its root'} and all subdirectories, except .git, node_modules, target and venv.`;
  return new InputError('no-skill', `There is no SKILL.md in ${redactUrl(location)}.`, hint);
}
