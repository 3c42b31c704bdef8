import { basename, dirname, relative, resolve } from 'node:path';
import { InputError } from '../../runtime/errors.ts';
import { isExportedCopy } from '../../runtime/export-marker.ts';
import { memoize } from '../../runtime/memoize.ts';
import { isInside } from '../../runtime/paths.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import type { SkillIndex } from './skill-index.ts';

/** Skills under these directories are fixtures, competitors, snapshots or part of another checkout. */
const TEST_DATA_DIRECTORY =
  /^reports[\\/]|(^|[\\/])(evals|fixtures|\.?worktrees)[\\/]|-workspace[\\/](skill-snapshot|iteration-)/;

export class AmbiguousSkillError extends InputError {
  readonly candidates: Skill[];

  constructor(name: string, candidates: Skill[], cwd: string) {
    const paths = candidates.map(({ dir }) => (isInside(dir, cwd) ? `./${relative(cwd, dir)}` : dir));
    super(
      'ambiguous-skill',
      `More than one skill is named "${name}": ${paths.join(', ')}.`,
      "Pass the original's path as the argument or as the suite's `skill:`, or delete the copies.",
    );
    this.candidates = candidates;
  }
}

function isTestData(path: string, root: string): boolean {
  return TEST_DATA_DIRECTORY.test(relative(root, path));
}

export function isOriginal({ dir, file }: Skill, root: string): boolean {
  return !isTestData(dirname(file), root) && !isExportedCopy(dir);
}

/** The skills that are maintained under `root`: neither exported copies nor test data. */
export function listOriginalSkills(root: string, skillIndex: SkillIndex): Skill[] {
  return skillIndex.listProjectTree(root).filter((skill) => isOriginal(skill, root));
}

const indexSkills = memoize(
  (skills: Skill[]) => ({
    byName: Map.groupBy(skills, ({ name }) => name),
    byDirectoryName: Map.groupBy(skills, ({ dir }) => basename(dir)),
  }),
  new WeakMap(),
);

/** The skills with this name, then those whose directory has it, without duplicates. */
function filterByName(name: string, lists: Skill[][]): Skill[] {
  const matches = (['byName', 'byDirectoryName'] as const).flatMap((key) =>
    lists.flatMap((skills) => indexSkills(skills)[key].get(name) ?? []),
  );
  return matches.filter((skill, index) => matches.findIndex(({ dir }) => dir === skill.dir) === index);
}

/**
 * The skill that `name` refers to: the one under `root`, else (unless `rootOnly`) the one under the working directory
 * or the project root, else an installed one. An exported copy or test data is returned only if no original exists.
 * Throws `AmbiguousSkillError` if several may be the original, and an `InputError` if the original is unreadable.
 */
export async function findOriginalSkill(
  name: string,
  skillIndex: SkillIndex,
  { root = skillIndex.cwd, rootOnly = false } = {},
): Promise<Skill | undefined> {
  const installedSkills = rootOnly ? [] : filterByName(name, [await skillIndex.listInstalledSkills()]);
  const userSkills = installedSkills.filter(({ scope, dir }) => scope === 'user' && !isExportedCopy(dir));
  const fallbacks: Skill[] = [];
  for (const directory of new Set(rootOnly ? [root] : [root, skillIndex.cwd, skillIndex.projectRoot])) {
    const matches = filterByName(name, [skillIndex.listProjectTree(directory)]);
    for (const { file } of skillIndex.listUnreadable()) {
      const skillDirectory = dirname(file);
      const isMatch = basename(skillDirectory) === name && isInside(file, directory);
      if (isMatch && !isTestData(skillDirectory, directory)) skillIndex.assertReadable(skillDirectory);
    }
    const originals = matches.filter((skill) => isOriginal(skill, directory));
    const exactMatches = originals.filter((skill) => skill.name === name);
    const bestMatches = exactMatches.length > 0 ? exactMatches : originals;
    const candidates = await dropInstalledCopies(bestMatches, skillIndex.cwd);
    const [first] = candidates;
    // In a `skills` directory a project's skill overrides the user's. Elsewhere it may be an unmarked export of it.
    if (first && basename(dirname(dirname(first.file))) !== 'skills' && first.dir !== directory)
      candidates.push(
        ...userSkills.filter(({ dir }) => !candidates.some((candidate) => candidate.dir === dir)),
      );
    if (candidates.length > 1) throw new AmbiguousSkillError(name, candidates, skillIndex.cwd);
    if (first) return first;
    fallbacks.push(...matches);
  }
  const testData = fallbacks.find(({ dir }) => !isExportedCopy(dir));
  return testData ?? userSkills[0] ?? fallbacks[0] ?? installedSkills[0];
}

/** Omits a candidate that the lock file records as installed from another candidate's directory. */
async function dropInstalledCopies(candidates: Skill[], cwd: string): Promise<Skill[]> {
  if (candidates.length < 2) return candidates;
  const { findLockRecord } = await import('../../runtime/install/lock.ts');
  return candidates.filter(({ dir }) => {
    const record = dirname(dirname(dirname(dir))) === cwd ? findLockRecord(dir) : undefined;
    const source = record?.kind === 'folder' && resolve(cwd, record.source);
    return !source || !candidates.some((other) => other.dir !== dir && isInside(other.dir, source));
  });
}
