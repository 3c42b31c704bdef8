import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError } from '../errors.ts';
import type { Host } from '../host.ts';
import { listProjectDirectories } from '../project-root.ts';
import { discoverSkills, removeShadowedSkills } from './discover.ts';
import { type FoundSkills, scanRoots } from './scan.ts';
import { SKILL_FILE } from './skill.ts';

/** The active skills, and those under `directories`, which take precedence. */
export async function discoverSkillsWith(host: Host, directories: string[] = []): Promise<FoundSkills> {
  const active = await discoverSkills(host);
  if (directories.length === 0) return active;
  const missingPath = directories.find((path) => !existsSync(resolve(host.cwd, path)));
  if (missingPath) throw new InputError('no-folder', `${missingPath} does not exist.`);
  const added = scanRoots(directories.map((path) => ({ path: resolve(host.cwd, path), scope: 'path' })));
  const { skills, diagnostics } = removeShadowedSkills([...added.skills, ...active.skills]);
  return { skills, diagnostics: [...active.diagnostics, ...added.diagnostics, ...diagnostics] };
}

/** The directories of the skills that a project authors. Unless it has `evals` or a config file, they are not active. */
export function listAuthoredDirectories(host: Host): string[] {
  const directories = listProjectDirectories(host).map((directory) => join(directory, 'skills'));
  return [...(existsSync(join(host.cwd, SKILL_FILE)) ? [host.cwd] : []), ...directories.filter(existsSync)];
}
