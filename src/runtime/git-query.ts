import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import { devNull } from 'node:os';
import type { Host } from './host.ts';

export interface GitOptions {
  input?: string;
  /** Replaces the repository's index. */
  indexFile?: string;
}

const GLOBAL_ARGS = [
  ...['--literal-pathspecs', '--no-optional-locks'],
  ...['-c', 'core.fsmonitor=', '-c', `core.hooksPath=${devNull}`],
];

/** Runs git in `directory`, with hooks disabled. */
export function spawnGit(
  directory: string,
  args: string[],
  env: Host['env'],
  { input, indexFile }: GitOptions = {},
): SpawnSyncReturns<Buffer> {
  return spawnSync('git', ['-C', directory, ...GLOBAL_ARGS, ...args], {
    // Inside a git hook, these variables describe another repository.
    env: { ...env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: indexFile },
    input,
    maxBuffer: Number.POSITIVE_INFINITY,
  });
}

/** Runs a read-only git command in `directory`. Returns its output, or undefined if it fails. */
export function queryGit(directory: string, args: string[], env: Host['env']): string | undefined {
  const { status, stdout } = spawnGit(directory, args, env);
  return status === 0 ? stdout.toString() : undefined;
}
