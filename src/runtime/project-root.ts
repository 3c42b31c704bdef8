import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Host } from './host.ts';

export const CONFIG_NAMES = ['skillgauge.yaml', 'skillgauge.yml'];

const PROJECT_MARKERS = ['evals', 'skills', '.thclaws', '.claude/skills', '.agents/skills', ...CONFIG_NAMES];

/**
 * The nearest directory from `cwd` upwards that has a project marker and is not inside a skill, else the root of
 * the git repository. Outside a repository it is `cwd`, unless `cwd` is inside a skill of a project.
 */
export function findProjectRoot({ cwd, home }: Pick<Host, 'cwd' | 'home'>): string {
  const ancestors = listAncestors(resolve(cwd));
  const repositoryIndex = ancestors.findIndex((directory) => hasEntry(directory, ['.git']));
  const candidates =
    repositoryIndex >= 0
      ? ancestors.slice(0, repositoryIndex + 1)
      : ancestors.filter((directory, index) => index === 0 || !listAncestors(home).includes(directory));
  const skillIndex = candidates.findLastIndex((directory) => hasEntry(directory, ['SKILL.md', 'skill.md']));
  const fallback = ancestors[repositoryIndex] ?? candidates[skillIndex] ?? resolve(cwd);
  if (repositoryIndex < 0 && skillIndex < 0) return fallback;
  // In `.claude/skills/NAME`, `.claude` has a `skills` entry but is not the root.
  const isRoot = (directory: string): boolean =>
    hasEntry(directory, PROJECT_MARKERS) && !/[\\/]\.(thclaws|claude|agents)$/.test(directory);
  return candidates.slice(skillIndex + 1).find(isRoot) ?? fallback;
}

/** The skillgauge.yaml in `cwd`, else the nearest one above it in its git repository. */
export function findConfigFile(cwd: string): string | undefined {
  const ancestors = listAncestors(resolve(cwd));
  const repositoryIndex = ancestors.findIndex((directory) => hasEntry(directory, ['.git']));
  return ancestors
    .slice(0, Math.max(0, repositoryIndex) + 1)
    .flatMap((directory) => CONFIG_NAMES.map((name) => join(directory, name)))
    .find(existsSync);
}

/** `cwd`, then its ancestors up to the root of its git repository. They end below the home directory. */
export function listProjectDirectories({ cwd, home }: Pick<Host, 'cwd' | 'home'>): string[] {
  const ancestors = listAncestors(resolve(cwd));
  const repositoryIndex = ancestors.findIndex((directory) => hasEntry(directory, ['.git']));
  const homeIndex = ancestors.indexOf(resolve(home));
  const count = homeIndex >= 0 && homeIndex <= repositoryIndex ? homeIndex : repositoryIndex + 1;
  return ancestors.slice(0, Math.max(1, count));
}

function listAncestors(directory: string): string[] {
  return dirname(directory) === directory ? [directory] : [directory, ...listAncestors(dirname(directory))];
}

function hasEntry(directory: string, names: string[]): boolean {
  return names.some((name) => existsSync(join(directory, name)));
}
