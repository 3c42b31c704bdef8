import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Diagnostic, InputError } from '../errors.ts';
import type { Host } from '../host.ts';
import { PACKAGE_ROOT } from '../package.ts';
import { CONFIG_NAMES, listProjectDirectories } from '../project-root.ts';
import { formatSuggestion } from '../suggest.ts';
import { type FoundSkills, scanRoots } from './scan.ts';
import type { Scope, Skill } from './skill.ts';

export const PROJECT_ROOTS = ['.thclaws/skills', '.claude/skills', '.agents/skills'];
export const USER_ROOTS = ['.config/thclaws/skills', '.claude/skills', '.agents/skills'];
/** The other bundled skills are examples, and are never discovered. */
const BUILT_IN_SKILLS = ['extract-and-save'];

/** The active skills in `host.cwd`, sorted by name. The first skill with a name shadows later ones. */
export async function discoverSkills(host: Host): Promise<FoundSkills> {
  // `new` writes to `skills` in a project that keeps its skills there.
  const sourceRoots = listProjectDirectories(host)
    .filter((directory) => ['evals', ...CONFIG_NAMES].some((name) => existsSync(join(directory, name))))
    .map((directory) => join(directory, 'skills'));
  const found = await discoverAllSkills(host, sourceRoots);
  const { skills, diagnostics } = removeShadowedSkills(found.skills);
  return { skills, diagnostics: [...found.diagnostics, ...diagnostics] };
}

/** Every skill in the discovery roots, in order of precedence, including the shadowed ones. */
export async function discoverAllSkills(
  { cwd, home }: Host,
  sourceRoots: string[] = [],
): Promise<FoundSkills> {
  const projectDirectories = listProjectDirectories({ cwd, home });
  const registryPaths = [
    ...projectDirectories.map((directory) => join(directory, '.thclaws/plugins.json')),
    join(home, '.config/thclaws/plugins.json'),
  ];
  const registries = registryPaths.filter(existsSync);
  const plugins = registries[0] ? (await import('./plugins.ts')).findPluginRoots(registries) : undefined;
  const resolveRoots = (scope: Scope, base: string, paths: string[] = []) =>
    paths.map((path) => ({ path: resolve(base, path), scope }));
  const userRoots = resolveRoots('user', home, USER_ROOTS);
  const { skills, diagnostics } = scanRoots([
    ...projectDirectories
      .flatMap((directory) => resolveRoots('project', directory, PROJECT_ROOTS))
      .filter(({ path }) => !userRoots.some((root) => root.path === path)),
    ...userRoots,
    ...resolveRoots('plugin', cwd, plugins?.roots),
    ...resolveRoots('project', cwd, sourceRoots),
    ...resolveRoots('built-in', join(PACKAGE_ROOT, 'skills'), BUILT_IN_SKILLS),
  ]);
  return { skills, diagnostics: [...(plugins?.diagnostics ?? []), ...diagnostics] };
}

/** Among siblings with one name, the skill whose directory has that name is the original, and the others are copies. */
export function removeShadowedSkills(skills: Skill[]): FoundSkills {
  const skillsByName = new Map<string, Skill>();
  const diagnostics: Diagnostic[] = [];
  for (const skill of skills) {
    const { file } = skillsByName.getOrInsert(skill.name, skill);
    if (file === skill.file) continue;
    const isSibling = dirname(dirname(file)) === dirname(dirname(skill.file));
    if (isSibling && basename(dirname(skill.file)) === skill.name) skillsByName.set(skill.name, skill);
  }
  for (const skill of skills) {
    const activeSkill = skillsByName.get(skill.name) as Skill;
    if (activeSkill.dir === skill.dir) continue;
    const line = skill.fields.get('name')?.line ?? 1;
    const message = `The skill "${skill.name}" is shadowed by ${activeSkill.file}.`;
    diagnostics.push({ file: skill.file, line, rule: 'shadowed', severity: 'warning', message });
  }
  return { skills: [...skillsByName.values()].sort((a, b) => (a.name < b.name ? -1 : 1)), diagnostics };
}

export function getSkillByName(name: string, skills: Skill[]): Skill {
  const names = skills.map((skill) => skill.name);
  const skill = skills[names.indexOf(name)];
  if (skill) return skill;
  const hint = `Skills are read from ${PROJECT_ROOTS.join(', ')} and their user-level equivalents. \`skillgauge skills\` lists them.`;
  throw new InputError(
    'unknown-skill',
    `There is no skill named "${name}".${formatSuggestion(name, names)}`,
    hint,
  );
}
