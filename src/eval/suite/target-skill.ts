import { basename, dirname, resolve } from 'node:path';
import type { Skill } from '../../runtime/skills/skill.ts';
import { createSuiteError } from './document.ts';
import type { SuiteDraft } from './draft.ts';
import { findOriginalSkill, listOriginalSkills } from './original-skill.ts';
import type { SkillIndex } from './skill-index.ts';

/** The nearest directory named `evals` that is `directory` or one of its ancestors. */
export function findEvalsDirectory(directory: string): string | undefined {
  return /^.*[\\/]evals(?=[\\/]|$)/.exec(directory)?.[0];
}

/** The skill or project directory that the suite `file` belongs to. */
export function findSuiteRoot(file: string, skillIndex: SkillIndex): string {
  const directory = dirname(file);
  const evals = skillIndex.getSkillAt(directory) ? undefined : findEvalsDirectory(directory);
  return evals ? dirname(evals) : directory;
}

/** The skill under test: the one that the suite names, else the one in its file path, else the enclosing one. */
export async function resolveTargetSkill(
  draft: Pick<SuiteDraft, 'file' | 'skill' | 'imported'>,
  skillIndex: SkillIndex,
): Promise<Skill | undefined> {
  const { file, skill: reference, imported } = draft;
  const directory = dirname(file);
  const projectRoot = findSuiteRoot(file, skillIndex);
  const parentSkill = skillIndex.getSkillAt(projectRoot);
  if (!parentSkill) skillIndex.assertReadable(projectRoot);
  const findByName = async (name: string, rootOnly: boolean): Promise<Skill | undefined> =>
    parentSkill && [parentSkill.name, basename(parentSkill.dir)].includes(name)
      ? parentSkill
      : findOriginalSkill(name, skillIndex, { root: projectRoot, rootOnly });

  if (reference && !imported) {
    const path = resolve(directory, reference.ref.replaceAll('\\', '/'));
    const skill = skillIndex.getSkillAt(path) ?? (await findByName(reference.ref, false));
    if (skill || !/[\\/]/.test(reference.ref)) return skill;
    skillIndex.assertReadable(path);
    throw createSuiteError(file, reference.line, `There is no SKILL.md in ${path}.`);
  }

  const fileStem = basename(file).replace(/\..*/, '');
  for (const name of [reference?.ref ?? '', fileStem, basename(directory), basename(dirname(directory))]) {
    const skill = await findByName(name, parentSkill !== undefined);
    if (skill) return skill;
  }
  if (parentSkill) return parentSkill;
  // `ship.yaml` targets a skill named ship. If there is none, it must not fall back to the project's only skill.
  const hasGenericName = imported || /^(evals?|suite|cases|tests?|triggers?)\b/i.test(basename(file));

  const originals = hasGenericName ? listOriginalSkills(projectRoot, skillIndex) : [];
  return originals.length === 1 ? originals[0] : findEnclosingSkill(projectRoot, skillIndex);
}

function findEnclosingSkill(directory: string, skillIndex: SkillIndex): Skill | undefined {
  const parent = dirname(directory);
  return (
    skillIndex.getSkillAt(directory) ??
    (parent === directory ? undefined : findEnclosingSkill(parent, skillIndex))
  );
}
