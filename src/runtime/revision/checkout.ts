import { existsSync, lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { isInside } from '../paths.ts';
import { createTemporaryDirectory, removeDirectory } from '../temporary-directory.ts';
import {
  findCommit,
  listIndexEntries,
  type Repository,
  runGit,
  SUBMODULE_MODE,
  SYMLINK_MODE,
} from './repository.ts';

/** A temporary, partial copy of one commit. Disposal removes it. */
export interface Checkout extends Disposable {
  /**
   * Writes the commit's version of `path`, a path in the working tree, with the targets of its symbolic links.
   * Returns the path of the copy, which does not exist if the commit has no such path.
   */
  extractPath(path: string): string;
  /** The submodules that `extractPath` omitted, because their commit has not been fetched. */
  omittedSubmodules: Set<string>;
}

/** Changes neither the repository nor its working tree, and runs no hook. */
export function createCheckout(repository: Repository, commit: string): Checkout {
  const temporaryDirectory = createTemporaryDirectory();
  // A skill at the root of the repository may take its name from the directory.
  const root = join(temporaryDirectory, basename(repository.root));
  const indexFile = join(root, '.git/index');
  const getCopyPath = (path: string): string => join(root, relative(repository.root, path));

  // The copy is a repository with the commit as its index, so snapshots treat its files as tracked.
  mkdirSync(root, { recursive: true });
  const objectFormat = runGit(repository, ['rev-parse', '--show-object-format']).trim();
  runGit({ ...repository, root }, ['init', '--quiet', '--template=', `--object-format=${objectFormat}`]);
  runWithIndex(repository, indexFile, ['read-tree', commit]);
  const pendingEntries = new Map(
    listIndexEntries(repository, indexFile).map((entry) => [join(repository.root, entry.path), entry]),
  );
  const omittedSubmodules = new Set<string>();

  function extractPath(path: string): string {
    const entries = [...pendingEntries].filter(([file]) => isInside(file, path) || isInside(path, file));
    for (const [file] of entries) pendingEntries.delete(file);
    const input = entries.map(([, entry]) => `${entry.path}\0`).join('');
    if (input)
      runWithIndex(
        repository,
        indexFile,
        ['checkout-index', '--force', `--prefix=${root}/`, '-z', '--stdin'],
        input,
      );
    for (const [file, { mode, id }] of entries) {
      if (mode === SUBMODULE_MODE) extractSubmodule(file, id);
      if (mode === SYMLINK_MODE) extractLinkTarget(file);
    }
    return getCopyPath(path);
  }

  function extractSubmodule(path: string, submoduleCommit: string): void {
    const submodule = { ...repository, root: path };
    if (!existsSync(join(path, '.git')) || !findCommit(submodule, submoduleCommit)) {
      omittedSubmodules.add(path);
      return;
    }
    const submoduleIndex = `${indexFile}-${submoduleCommit}`;
    runWithIndex(submodule, submoduleIndex, ['read-tree', submoduleCommit]);
    runWithIndex(submodule, submoduleIndex, ['checkout-index', '--all', `--prefix=${getCopyPath(path)}/`]);
  }

  /** An absolute link, or a relative one that leaves the repository, would point elsewhere from the copy. */
  function extractLinkTarget(link: string): void {
    const copy = getCopyPath(link);
    if (!lstatSync(copy).isSymbolicLink()) return;
    const target = resolve(dirname(link), readlinkSync(copy));
    rmSync(copy);
    symlinkSync(isInside(target, repository.root) ? extractPath(target) : target, copy);
  }

  return { extractPath, omittedSubmodules, [Symbol.dispose]: () => void removeDirectory(temporaryDirectory) };
}

function runWithIndex(repository: Repository, indexFile: string, args: string[], input?: string): void {
  const config = ['-c', 'core.splitIndex=false', '-c', 'core.sparseCheckout=false'];
  runGit(repository, [...config, ...args], { indexFile, input });
}
