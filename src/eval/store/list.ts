import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { getErrorMessage, InputError } from '../../runtime/errors.ts';
import type { Host } from '../../runtime/host.ts';
import { findProjectRoot } from '../../runtime/project-root.ts';
import { pluralize } from '../../runtime/text.ts';
import { findLabelledRuns } from './labels.ts';
import { HEADER_FILE } from './layout.ts';

const MAX_LISTED_RUNS = 10;

/** Resolves `directory` against the working directory. The default is `reports` in the project root. */
export function resolveReportsDirectory(host: Host, directory?: string): string {
  const cwd = realpathSync(host.cwd);
  return directory === undefined
    ? join(findProjectRoot({ ...host, cwd }), 'reports')
    : resolve(cwd, directory);
}

/** Returns the run directories, newest first. An unreadable entry is skipped with a warning. */
export function listRuns(reportsDirectory: string, onWarning?: (message: string) => void): string[] {
  if (!existsSync(reportsDirectory)) return [];
  const runs = readdirSync(reportsDirectory).flatMap((name) => {
    const directory = join(reportsDirectory, name);
    try {
      const { mtimeMs } = statSync(join(directory, HEADER_FILE));
      return { directory, timestamp: /^\d{4}-\d\d-\d\d-\d{6}/.exec(name)?.[0] ?? '', mtimeMs };
    } catch (error) {
      if (!/^(ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? ''))
        onWarning?.(`Skipped ${directory}: ${getErrorMessage(error)}`);
      return [];
    }
  });
  return runs
    .sort((a, b) => b.timestamp.localeCompare(a.timestamp) || b.mtimeMs - a.mtimeMs)
    .map(({ directory }) => directory);
}

/** Returns a run's directory. `query` is its path, its id, its label, a unique substring of its id, or `latest`. */
export function findRun(query: string, reportsDirectory: string, cwd: string): string {
  const path = resolve(cwd, query);
  const exactMatch = [
    basename(path) === HEADER_FILE ? dirname(path) : path,
    join(reportsDirectory, query),
  ].find((directory) => existsSync(join(directory, HEADER_FILE)));
  if (exactMatch) return exactMatch;
  const runs = listRuns(reportsDirectory);
  if (query === 'latest') {
    if (runs[0]) return runs[0];
    throw new InputError(
      'no-run',
      `There is no run in ${reportsDirectory}.`,
      'Run `skillgauge eval` to create one.',
    );
  }
  const hint =
    'Pass a run directory, or a unique substring of a run id. `skillgauge runs` lists ids and labels.';
  const labelledRuns = findLabelledRuns(query, reportsDirectory);
  // A short number is meant as an index, and would match a timestamp by chance.
  const isIndex = labelledRuns.length === 0 && /^#?\d{1,3}$/.test(query);
  const matches =
    labelledRuns.length > 0
      ? labelledRuns
      : runs.filter((directory) => isIndex || basename(directory).includes(query));
  if (!matches[0]) throw new InputError('no-run', `There is no run "${query}" in ${reportsDirectory}.`, hint);
  if (matches.length === 1 && !isIndex) return matches[0];
  const ids = matches.slice(0, MAX_LISTED_RUNS).map((directory) => `\n  ${basename(directory)}`);
  throw new InputError(
    'ambiguous-run',
    `"${query}" is ambiguous. It matches ${pluralize(matches.length, 'run')}, newest first:${ids.join('')}`,
    hint,
  );
}
