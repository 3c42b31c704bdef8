import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { listOriginalSkills } from '../../eval/suite/original-skill.ts';
import { createSkillIndex } from '../../eval/suite/skill-index.ts';
import { InputError } from '../../runtime/errors.ts';
import type { Host } from '../../runtime/host.ts';
import { findLockRecord } from '../../runtime/install/lock.ts';
import { isInside } from '../../runtime/paths.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { findSkill } from '../target.ts';
import type { ExportedCopy } from './plan.ts';

/** Each target is a skill, or a directory of skills. The default is every skill that is maintained under `host.cwd`. */
export async function findLibrarySkills(
  targets: string[],
  host: Host,
): Promise<{ skills: Skill[]; isLibrary: boolean }> {
  if (targets.length === 0) return { skills: listLibrary(host.cwd, host), isLibrary: true };
  const matches = await Array.fromAsync(targets, (target) =>
    findSkill(target, host).catch((error) => {
      const path = resolve(host.cwd, target);
      const isDirectory = statSync(path, { throwIfNoEntry: false })?.isDirectory();
      if (isDirectory && ['no-skill', 'unknown-skill'].includes(error.code)) return listLibrary(path, host);
      throw error;
    }),
  );
  const skillsByDirectory = new Map(matches.flat().map((skill) => [skill.dir, skill]));
  return { skills: [...skillsByDirectory.values()], isLibrary: matches.some(Array.isArray) };
}

/** Omits exported copies, test data, installed skills, and inner skills, which are part of their outer skill's copy. */
function listLibrary(root: string, host: Host): Skill[] {
  const skillIndex = createSkillIndex(host);
  const allSkills = skillIndex.listProjectTree(root);
  const [unreadable] = skillIndex.listUnreadable();
  if (unreadable) skillIndex.assertReadable(unreadable.file);
  const skillDirectories = new Set(allSkills.map(({ file }) => dirname(file)));
  const isInner = (directory: string): boolean => {
    const parent = dirname(directory);
    return parent !== root && isInside(parent, root) && (skillDirectories.has(parent) || isInner(parent));
  };
  const skills = listOriginalSkills(root, skillIndex).filter(
    ({ file }) => !isInner(dirname(file)) && !findLockRecord(dirname(file)),
  );
  if (skills.length > 0) return skills;
  throw new InputError(
    'no-skill',
    `There is no skill to export in ${root}.`,
    'Create one with `skillgauge new NAME`.',
  );
}

/** Throws if two skills would be written to one path. */
export function assertDistinctPaths(copies: ExportedCopy[]): void {
  for (const [path, group] of Map.groupBy(copies, (copy) => copy.path)) {
    if (group.length === 1) continue;
    const message = `${group.map(({ skill }) => skill.dir).join(' and ')} would be exported to the same path, ${path}.`;
    throw new InputError(
      'same-destination',
      message,
      'Name the skills or the directory to export, or rename one.',
    );
  }
}
