import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import { createSkillIndex, type SkillIndex } from '../eval/suite/skill-index.ts';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { PACKAGE_ROOT } from '../runtime/package.ts';
import { isCredentialFile, isInside } from '../runtime/paths.ts';
import { CONFIG_NAMES, listProjectDirectories } from '../runtime/project-root.ts';
import { listSettingsFiles } from '../runtime/settings.ts';
import { USER_ROOTS } from '../runtime/skills/discover.ts';
import { isSkillFile } from '../runtime/skills/scan.ts';

export interface AllowedPath {
  /** With every symbolic link resolved. The file need not exist. */
  realPath: string;
  /** True in a run or a built-in skill. */
  isReadOnly: boolean;
}

const MAX_PATH_LENGTH = 4096;
/** In a project that is one skill, these would expose git's hooks and other programs' settings. */
const EXCLUDED_SEGMENT = /^(\.(?!gitignore$|env[._-]).*|node_modules)$/i;

/**
 * Resolves `path` against `host.cwd`. Throws an `InputError` with the code `forbidden-path` unless its real path is in
 * a skill, suite or run, or is a settings file. A credential file is refused everywhere.
 */
export async function resolveAllowedPath(path: string, host: Host): Promise<AllowedPath> {
  const absolutePath = resolve(host.cwd, path);
  const realPath =
    path.includes('\0') || path.length > MAX_PATH_LENGTH ? undefined : resolveRealPath(absolutePath);
  const isCandidate = realPath && !isCredentialFile(absolutePath) && !isCredentialFile(realPath);
  const access = isCandidate && (await findAccess(realPath, createSkillIndex(host)));
  if (access) return { realPath, isReadOnly: access === 'read' };
  throw new InputError(
    'forbidden-path',
    `${path} is not a skill, suite, run or settings file of this project or user.`,
    'Open it in another editor.',
  );
}

/** As `resolveAllowedPath`, and also throws `forbidden-path` if the file is read-only. Returns its real path. */
export async function resolveWritablePath(path: string, host: Host): Promise<string> {
  const { realPath, isReadOnly } = await resolveAllowedPath(path, host);
  if (!isReadOnly) return realPath;
  const message = `${resolve(host.cwd, path)} is in a run or a built-in skill, so it is read-only.`;
  throw new InputError('forbidden-path', message);
}

/** Resolves the links in the part of `path` that exists. Returns undefined for a dangling or cyclic link. */
export function resolveRealPath(path: string): string | undefined {
  if (existsSync(path)) return realpathSync.native(path);
  const parent = dirname(path) === path ? undefined : resolveRealPath(dirname(path));
  if (parent === undefined) return undefined;
  try {
    return lstatSync(path, { throwIfNoEntry: false }) ? undefined : join(parent, basename(path));
  } catch {
    return undefined;
  }
}

async function findAccess(realPath: string, skillIndex: SkillIndex): Promise<'read' | 'write' | undefined> {
  const { host, cwd, projectRoot } = skillIndex;
  const projectDirectories = [projectRoot, ...listProjectDirectories({ cwd, home: host.home })];
  const userRoots = USER_ROOTS.flatMap((root) => resolveRealPath(join(host.home, root)) ?? []);
  const isVisibleIn = (directory: string): boolean =>
    isInside(realPath, directory) &&
    !relative(directory, realPath)
      .split(sep)
      .some((segment) => EXCLUDED_SEGMENT.test(segment));

  // A cloned project controls its links, so only the user's settings files may be links to other directories.
  const { projectFile, userFiles } = listSettingsFiles({ ...host, cwd });
  const configFiles = projectDirectories.flatMap((root) => CONFIG_NAMES.map((name) => join(root, name)));
  if ([projectFile, ...configFiles, ...userFiles.map(resolveRealPath)].includes(realPath)) return 'write';
  if (isVisibleIn(resolveReportsDirectory(host))) return 'read';
  const isInPackage = isVisibleIn(join(PACKAGE_ROOT, 'skills')) || isVisibleIn(join(PACKAGE_ROOT, 'evals'));
  if (isInPackage && !isInside(projectRoot, PACKAGE_ROOT)) return 'read';

  const suiteRoots = [...projectDirectories, ...userRoots.map((root) => dirname(root))];
  if (suiteRoots.some((root) => isVisibleIn(join(root, 'evals')))) return 'write';
  const isInScope = [projectRoot, ...userRoots].some((root) => isInside(realPath, root));
  // The first file of a new or deleted skill.
  const isInSkillsDirectory =
    basename(dirname(dirname(realPath))) === 'skills' || userRoots.includes(dirname(dirname(realPath)));
  if (isInScope && isInSkillsDirectory && isSkillFile(basename(realPath))) return 'write';

  const skillDirectory = findSkillDirectory(dirname(realPath), host.home);
  if (!skillDirectory) return (await isNestedSuite(realPath, projectRoot)) ? 'write' : undefined;
  if (!isVisibleIn(skillDirectory)) return undefined;
  if (isInScope) return 'write';
  const skills = [...(await skillIndex.listInstalledSkills()), ...skillIndex.listProjectTree(projectRoot)];
  return skills.some(({ dir }) => isInside(skillDirectory, dir)) ? 'write' : undefined;
}

/** The nearest directory with a SKILL.md, from `directory` upwards. `home` and its ancestors never count. */
function findSkillDirectory(directory: string, home: string): string | undefined {
  if (directory === dirname(directory) || isInside(resolveRealPath(home) ?? home, directory))
    return undefined;
  const isSkill =
    statSync(directory, { throwIfNoEntry: false })?.isDirectory() && readdirSync(directory).some(isSkillFile);
  return isSkill ? directory : findSkillDirectory(dirname(directory), home);
}

/** Whether `realPath` is a suite of a plugin in the project: in its `evals` directory, or beside its `skills`. */
async function isNestedSuite(realPath: string, projectRoot: string): Promise<boolean> {
  if (!isInside(realPath, projectRoot)) return false;
  const { ADJACENT_SUITES_GLOB, SUITE_FILE_PATTERN } = await import('../eval/suite/read.ts');
  const { default: picomatch } = await import('picomatch');
  const isSuite = picomatch(['**/evals/**', `**/${ADJACENT_SUITES_GLOB}`], { ignore: '**/node_modules/**' });
  return SUITE_FILE_PATTERN.test(realPath) && isSuite(relative(projectRoot, realPath).replaceAll(sep, '/'));
}
