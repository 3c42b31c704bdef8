import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { isGeneratedFile } from '../files/exclusion.ts';
import { isInside } from '../paths.ts';
import {
  listIndexEntries,
  type Repository,
  runGit,
  SUBMODULE_MODE,
  SYMLINK_MODE,
  splitRecords,
} from './repository.ts';

export interface ChangedFile {
  /** Absolute. It may pass through a symbolic link. */
  path: string;
  /** The file's own path in the repository. */
  gitPath: string;
  /** A symbolic link, a submodule or a nested repository: anything under `path` may have changed. */
  isOpaque: boolean;
}

/** Link targets are real paths, so a second round is needed only for a link inside a linked directory. */
const LINK_ROUNDS = 2;

/**
 * The files that differ between `commit` and the working tree, including untracked files that git does not ignore.
 * A file is listed once more for each symbolic link that leads to it.
 */
export function listChangedFiles(repository: Repository, commit: string): ChangedFile[] {
  const files = [...listTrackedChanges(repository, commit), ...listUntrackedFiles(repository)].filter(
    ({ gitPath }) => !isGeneratedFile(gitPath),
  );
  const links = files.length > 0 ? listLinks(repository) : [];
  const filesByPath = new Map(files.map((file) => [file.path, file]));
  for (let round = 0; round < LINK_ROUNDS; round++) {
    for (const file of [...filesByPath.values()]) {
      for (const { path: linkPath, target } of links) {
        if (!isInside(file.path, target) && !(file.isOpaque && isInside(target, file.path))) continue;
        const path = isInside(file.path, target) ? join(linkPath, relative(target, file.path)) : linkPath;
        filesByPath.getOrInsert(path, { ...file, path });
      }
    }
  }
  return [...filesByPath.values()];
}

function listTrackedChanges(repository: Repository, commit: string): ChangedFile[] {
  // Without `autoRefreshIndex`, a file with only a new timestamp is listed.
  const args = ['-c', 'diff.autoRefreshIndex=true', 'diff', '--raw', '-z', '--no-renames'];
  const output = runGit(repository, [...args, '--ignore-submodules=none', commit, '--']);
  return [...output.matchAll(/:(\d+) (\d+) [^\0]*\0([^\0]*)\0/g)].map(
    ([, oldMode, newMode, gitPath = '']) => ({
      path: join(repository.root, gitPath),
      gitPath,
      isOpaque: [oldMode, newMode].some((mode) => mode === SYMLINK_MODE || mode === SUBMODULE_MODE),
    }),
  );
}

function listUntrackedFiles(repository: Repository): ChangedFile[] {
  const output = runGit(repository, ['ls-files', '-z', '--others', '--exclude-standard']);
  return splitRecords(output).map((gitPath) => {
    const path = resolve(repository.root, gitPath);
    return { path, gitPath, isOpaque: lstatSync(path, { throwIfNoEntry: false })?.isFile() === false };
  });
}

/** Omits a link to one of its own ancestors, which is never followed. */
function listLinks(repository: Repository): { path: string; target: string }[] {
  return listIndexEntries(repository).flatMap((entry) => {
    if (entry.mode !== SYMLINK_MODE) return [];
    const path = join(repository.root, entry.path);
    if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return [];
    const target = existsSync(path) ? realpathSync(path) : resolve(dirname(path), readlinkSync(path));
    return isInside(path, target) ? [] : { path, target };
  });
}
