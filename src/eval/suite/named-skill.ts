import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { InputError } from '../../runtime/errors.ts';
import { getSkillByName } from '../../runtime/skills/discover.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { findOriginalSkill } from './original-skill.ts';
import type { SkillIndex } from './skill-index.ts';

/** Whether `target` is a skill name rather than a path. It may also be the name of a directory. */
export function isBareName(target: string): boolean {
  return !/[\\/]|^\.\.?$|\.md$/i.test(target);
}

/** The skill called `name` that `evals/<name>.yaml` targets, else the original. Throws if none or several match. */
export async function findSkillByName(name: string, skillIndex: SkillIndex): Promise<Skill> {
  return (
    (await findSuiteTarget(name, skillIndex)) ??
    (await findOriginalSkill(name, skillIndex)) ??
    skillIndex.getSkillAt(resolve(skillIndex.cwd, name)) ??
    getSkillByName(name, [...skillIndex.listProjectSkills(), ...(await skillIndex.listInstalledSkills())])
  );
}

export function findSuiteFile(name: string, { cwd, projectRoot }: SkillIndex): string | undefined {
  return [cwd, projectRoot]
    .flatMap((root) => ['yaml', 'yml'].map((extension) => join(root, 'evals', `${name}.${extension}`)))
    .find(existsSync);
}

/** Returns undefined for an invalid suite, whose error is reported by the commands that run it. */
async function findSuiteTarget(name: string, skillIndex: SkillIndex): Promise<Skill | undefined> {
  const file = findSuiteFile(name, skillIndex);
  if (!file) return undefined;
  const { readSuite } = await import('./read.ts');
  const { resolveTargetSkill } = await import('./target-skill.ts');
  try {
    const skill = await resolveTargetSkill(readSuite(file, true), skillIndex);
    return skill && [skill.name, basename(skill.dir)].includes(name) ? skill : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
