import { realpathSync } from 'node:fs';
import { getErrorCode, InputError } from '../errors.ts';
import { findRepositoryRoot } from '../files/git-ignore.ts';
import { type GitOptions, queryGit, spawnGit } from '../git-query.ts';
import type { Host } from '../host.ts';
import { truncateLine } from '../text.ts';

export interface Repository {
  /** The real path of the working tree. */
  root: string;
  env: Host['env'];
}

export const SYMLINK_MODE = '120000';
export const SUBMODULE_MODE = '160000';

const SHALLOW_HINT =
  'This clone is shallow. Run `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout.';

/** The repository that contains `cwd`. */
export function findRepository({ cwd, env }: Host): Repository | undefined {
  const root = findRepositoryRoot(realpathSync(cwd));
  return root ? { root, env } : undefined;
}

/** Returns the output. A failure throws an `InputError` with git's message. */
export function runGit({ root, env }: Repository, args: string[], options?: GitOptions): string {
  const { status, error, stdout, stderr } = spawnGit(root, args, env, options);
  if (status === 0) return stdout.toString();
  if (error && getErrorCode(error) === 'ENOENT') throw new InputError('no-git', 'git is not installed.');
  throw new InputError('git-failed', `git failed in ${root}: ${truncateLine(String(stderr ?? error), 400)}`);
}

/** Splits the output of a command with `-z`. */
export const splitRecords = (output: string): string[] => output.split('\0').slice(0, -1);

/** The ID of the commit that `ref` names. */
export function findCommit({ root, env }: Repository, ref: string): string | undefined {
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`];
  return /^[\da-f]+$/.exec(queryGit(root, args, env)?.trim() ?? '')?.[0];
}

export function getUnknownRefHint(repository: Repository, ref: string): string {
  const isShallowClone = isShallow(repository);
  if (findCommit(repository, `origin/${ref}`)) return `There is no local branch. Pass origin/${ref}.`;
  const branch = ref.replace(/^origin\//, '');
  if (isShallowClone && /^\w[\w./-]*$/.test(ref))
    return SHALLOW_HINT.replace('--unshallow', `--unshallow origin ${branch}:refs/remotes/origin/${branch}`);
  return isShallowClone ? SHALLOW_HINT : 'Check it against `git branch --all`, or run `git fetch`.';
}

/** The ID of the best common ancestor of `ref` and HEAD. */
export function resolveMergeBase(repository: Repository, ref: string): string {
  const commit = findCommit(repository, ref);
  if (!commit)
    throw new InputError('unknown-ref', `There is no git ref "${ref}".`, getUnknownRefHint(repository, ref));
  const mergeBase = findMergeBase(repository, commit);
  if (mergeBase) return mergeBase;
  const hint = isShallow(repository) ? SHALLOW_HINT : 'Pass the branch that this one was created from.';
  throw new InputError('no-merge-base', `"${ref}" and HEAD have no merge base.`, hint);
}

export function findMergeBase({ root, env }: Repository, commit: string): string | undefined {
  return queryGit(root, ['merge-base', commit, 'HEAD'], env)?.trim();
}

function isShallow(repository: Repository): boolean {
  return runGit(repository, ['rev-parse', '--is-shallow-repository']).trim() === 'true';
}

/** The entries of the index. Paths are POSIX paths from the root. */
export function listIndexEntries(
  repository: Repository,
  indexFile?: string,
): { mode: string; id: string; path: string }[] {
  return splitRecords(runGit(repository, ['ls-files', '--stage', '-z'], { indexFile })).map((record) => ({
    mode: record.slice(0, 6),
    id: record.slice(7, record.indexOf(' ', 7)),
    path: record.slice(record.indexOf('\t') + 1),
  }));
}
