import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { REVIEWS_FILE } from '../eval/data/review.ts';
import { FIXTURES_DIRECTORY, KEYS_FILE, PROMPTS_FILE } from '../eval/store/layout.ts';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import { ADJACENT_SUITES_GLOB } from '../eval/suite/read.ts';
import { createSkillIndex } from '../eval/suite/skill-index.ts';
import type { Host } from '../runtime/host.ts';
import { LOCK_FILE_NAME } from '../runtime/install/locations.ts';
import { isInside } from '../runtime/paths.ts';
import { CONFIG_NAMES, listProjectDirectories } from '../runtime/project-root.ts';
import { listSettingsFiles } from '../runtime/settings.ts';
import { PROJECT_ROOTS, USER_ROOTS } from '../runtime/skills/discover.ts';
import { HIDDEN_CATEGORY } from '../runtime/skills/inactive.ts';
import { isSkillFile, SKIPPED_DIRECTORY } from '../runtime/skills/scan.ts';
import { SKILL_FILE } from '../runtime/skills/skill.ts';

export type ChangeKind = 'skills' | 'suites' | 'runs' | 'settings';

/** The paths whose changes affect the results of operations. */
export interface WatchedPaths {
  /** Files and directories, which need not exist. */
  roots: string[];
  /** Undefined if a change to `path` affects nothing. */
  getChangeKind(path: string): ChangeKind | undefined;
  /** Whether a path that has a kind may appear in `directory`, although it has none itself. */
  shouldSearch(directory: string): boolean;
}

/** A new skill is detected this many levels below the project root, as in `plugins/NAME/skills`. */
const SEARCH_DEPTH = 2;
const IGNORED_RUN_ENTRIES = [KEYS_FILE, PROMPTS_FILE, FIXTURES_DIRECTORY, 'report.html', '.gitignore'];
const TEMPORARY_FILE = /\.(tmp|part)$/;

export async function findWatchedPaths(host: Host): Promise<WatchedPaths> {
  const skillIndex = createSkillIndex(host);
  const { cwd, projectRoot } = skillIndex;
  const directories = [...new Set([projectRoot, ...listProjectDirectories({ cwd, home: host.home })])];
  const joinAll = (bases: string[], paths: string[]): string[] =>
    bases.flatMap((base) => paths.map((path) => join(base, path)));
  const storeRoots = [...joinAll(directories, PROJECT_ROOTS), ...joinAll([host.home], USER_ROOTS)];
  const configDirectories = storeRoots.map((root) => dirname(root));
  const { projectFile, userFiles } = listSettingsFiles({ ...host, cwd });
  const pathsByKind: Record<ChangeKind, string[]> = {
    runs: [resolveReportsDirectory(host), join(projectRoot, REVIEWS_FILE)],
    settings: [
      projectFile,
      ...userFiles,
      ...joinAll(directories, CONFIG_NAMES),
      ...joinAll([cwd, host.home], ['.claude/settings.json']),
    ],
    suites: joinAll([...directories, ...configDirectories], ['evals']),
    skills: [
      ...storeRoots,
      ...joinAll(directories, ['skills']),
      ...joinAll(configDirectories, [LOCK_FILE_NAME, 'plugins.json']),
    ],
  };
  const kindsByRoot = new Map(
    Object.entries(pathsByKind).flatMap(([kind, paths]) =>
      paths.map((path) => [path, kind as ChangeKind] as const),
    ),
  );
  const findRoot = (path: string): string | undefined =>
    kindsByRoot.has(path) ? path : path === dirname(path) ? undefined : findRoot(dirname(path));
  for (const { file, scope } of [
    ...skillIndex.listProjectTree(projectRoot),
    ...(await skillIndex.listInstalledSkills()),
  ]) {
    if (scope === 'built-in' || findRoot(file)) continue;
    const parent = dirname(dirname(file));
    const isInCollection = basename(parent) === 'skills';
    kindsByRoot.set(isInCollection ? parent : dirname(file), 'skills');
    if (isInCollection) kindsByRoot.set(join(dirname(parent), 'evals'), 'suites');
  }
  const ancestors = new Set([...kindsByRoot.keys()].flatMap(listAncestors));
  const isAdjacentSuite = picomatch(ADJACENT_SUITES_GLOB);
  const searchDepth = projectRoot === host.home ? 0 : SEARCH_DEPTH;

  function getChangeKind(path: string): ChangeKind | undefined {
    const root = findRoot(path);
    if (!root && !isInside(path, projectRoot)) return undefined;
    const segments = relative(root ?? projectRoot, path).split(sep);
    if (segments.some(isSkippedName) || TEMPORARY_FILE.test(path)) return undefined;
    const rootKind = root && kindsByRoot.get(root);
    if (rootKind === 'runs')
      return segments.some((name) => IGNORED_RUN_ENTRIES.includes(name)) ? undefined : 'runs';
    if (segments.includes('evals') || isAdjacentSuite(basename(path))) return 'suites';
    if (rootKind) return rootKind;
    const isInNewSkill = listAncestors(path).some(
      (directory) => isInside(directory, projectRoot) && existsSync(join(directory, SKILL_FILE)),
    );
    return isInNewSkill || segments.includes('skills') || isSkillFile(basename(path)) ? 'skills' : undefined;
  }

  return {
    roots: [projectRoot, ...kindsByRoot.keys().filter((root) => !isInside(root, projectRoot))],
    getChangeKind,
    shouldSearch(directory) {
      const segments = relative(projectRoot, directory).split(sep);
      return (
        ancestors.has(directory) ||
        (isInside(directory, projectRoot) &&
          !findRoot(directory) &&
          segments.length <= searchDepth &&
          !segments.some(isSkippedName))
      );
    },
  };
}

function isSkippedName(name: string): boolean {
  return (name.startsWith('.') && !HIDDEN_CATEGORY.test(name)) || SKIPPED_DIRECTORY.test(name);
}

function listAncestors(path: string): string[] {
  return path === dirname(path) ? [] : [dirname(path), ...listAncestors(dirname(path))];
}
