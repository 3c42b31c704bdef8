import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { OperationContext } from '../eval/data/context.ts';
import { type Diagnostic, InputError } from '../runtime/errors.ts';
import { discoverSkillsWith } from '../runtime/skills/additional.ts';
import { SKILL_DIRECTORY } from '../runtime/skills/inline-commands.ts';
import { scanRoots } from '../runtime/skills/scan.ts';
import type { Skill } from '../runtime/skills/skill.ts';

type SkillListing = Pick<Skill, 'name' | 'description' | 'whenToUse' | 'dir' | 'scope' | 'file'>;

/** Lists every skill under `directories`, or the active skills if it is empty. */
export async function listSkills(
  { directories, skillDirectories }: { directories: string[]; skillDirectories?: string[] },
  { host }: Pick<OperationContext, 'host'>,
): Promise<{ skills: SkillListing[]; diagnostics: Diagnostic[] }> {
  const missingPath = directories.find((path) => !existsSync(resolve(host.cwd, path)));
  if (missingPath) throw new InputError('no-folder', `${missingPath} does not exist.`);
  const roots = directories.map((path) => ({ path: resolve(host.cwd, path), scope: 'path' as const }));
  const found = roots.length > 0 ? scanRoots(roots) : await discoverSkillsWith(host, skillDirectories);
  const skills = found.skills.map(({ name, description, whenToUse, dir, scope, file }) => {
    return { name, description, whenToUse, dir, scope, file };
  });
  return { skills, diagnostics: found.diagnostics };
}

export async function showSkill(
  { name, skillDirectories }: { name: string; skillDirectories?: string[] },
  { host }: Pick<OperationContext, 'host'>,
): Promise<Pick<Skill, 'scope' | 'source'> & { realPath: string; diagnostics: Diagnostic[] }> {
  const found = await discoverSkillsWith(host, skillDirectories);
  // A skill that is not active resolves as it does for `eval` and `lint`.
  const { file, dir, scope, source } =
    found.skills.find((skill) => skill.name === name) ??
    (await (await import('../authoring/target.ts')).findSkill(name, host));
  const diagnostics = found.diagnostics.filter((diagnostic) => diagnostic.file === file);
  return {
    scope,
    source: source.replace(SKILL_DIRECTORY, () => dir),
    realPath: realpathSync(file),
    diagnostics,
  };
}
