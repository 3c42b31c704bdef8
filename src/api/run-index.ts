import { existsSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isControl, type Metric } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { getReviewsPath } from '../eval/judge/review-file.ts';
import { createRunReader, type RunReader } from '../eval/judge/reviews.ts';
import type { TrialCounts } from '../eval/report/page-data.ts';
import { countTrials } from '../eval/report/trial-counts.ts';
import { scoreRun } from '../eval/score/score.ts';
import { type CaseCounts, computeMetrics, countCases } from '../eval/score/summary.ts';
import type { Rate } from '../eval/stats/rate.ts';
import { findLabelledRuns, readLabels } from '../eval/store/labels.ts';
import { HEADER_FILE, TRIALS_FILE } from '../eval/store/layout.ts';
import { listRuns, resolveReportsDirectory } from '../eval/store/list.ts';
import { readHeader } from '../eval/store/read.ts';
import { InputError } from '../runtime/errors.ts';
import { yieldIfSliceExpired } from '../runtime/event-loop.ts';
import type { Host } from '../runtime/host.ts';
import { isInside } from '../runtime/paths.ts';
import { listSubdirectories, type RunListing } from './manage-runs.ts';

type StoreContext = Pick<OperationContext, 'host' | 'emitWarning'>;

/** A run with an unreadable header has `error`, and no `startedAt`, skills or models. */
export interface RunEntry extends Pick<RunListing, 'id' | 'labels' | 'skills' | 'models'> {
  startedAt?: string;
  error?: string;
}

export interface RunTotals {
  /** One for each skill and model. Empty if the run is unreadable. */
  results: ({ cases: CaseCounts; trialCounts: TrialCounts } & Record<Metric, Rate | null>)[];
  error?: string;
}

/** Changes whenever one of `files` is written, created or deleted. */
export function getFileVersion(files: string[]): string {
  return files
    .map((file) => statSync(file, { throwIfNoEntry: false }))
    .map((stats) => `${stats?.ino}:${stats?.size}:${stats?.ctimeMs}`)
    .join();
}

/** The files that a run's scores are derived from. */
export function listScoreInputs(directory: string, host: Host): string[] {
  return [join(directory, HEADER_FILE), join(directory, TRIALS_FILE), getReviewsPath(host)];
}

/** Returns a function that computes a value once for each run directory and version of its files. */
function createRunCache<Value>() {
  const entries = new Map<string, { version: string; value: Value }>();
  return async (
    directory: string,
    files: string[],
    computeValue: () => Value | Promise<Value>,
  ): Promise<Value> => {
    const version = getFileVersion(files);
    const entry = entries.get(directory);
    if (entry?.version === version) return entry.value;
    await yieldIfSliceExpired();
    const value = await computeValue();
    entries.set(directory, { version, value });
    return value;
  };
}

const getCachedHeader = createRunCache<Omit<RunEntry, 'id' | 'labels'>>();
const getCachedTotals = createRunCache<RunTotals>();

/** The directory of the run whose id or label is `id`. Unlike `findRun`, it accepts no path outside the reports. */
export function findRunById(id: string, host: Host): string {
  const reportsDirectory = resolveReportsDirectory(host);
  const path = join(reportsDirectory, id);
  const isRun = isInside(path, reportsDirectory) && existsSync(join(path, HEADER_FILE));
  const directory = isRun ? path : findLabelledRuns(id, reportsDirectory)[0];
  if (directory) return directory;
  throw new InputError(
    'no-run',
    `There is no run "${id}" in ${reportsDirectory}.`,
    'It may have been pruned.',
  );
}

/** Like `createRunReader`. Each run's `id` is its path in the reports directory, even if it was renamed or copied. */
export function createIndexedRunReader(host: Host): RunReader {
  const [readRun, reportsDirectory] = [createRunReader(host), resolveReportsDirectory(host)];
  return async (directory) => ({ ...(await readRun(directory)), id: relative(reportsDirectory, directory) });
}

/** The stored runs, newest first, including corrupt ones. `all` adds those of `tune` and `eval --prompt`. */
export async function listRunEntries(
  { all }: { all?: boolean },
  { host, emitWarning }: StoreContext,
): Promise<RunEntry[]> {
  const reportsDirectory = resolveReportsDirectory(host);
  const parents = [reportsDirectory, ...(all ? listSubdirectories(reportsDirectory) : [])];
  const entries: RunEntry[] = [];
  for (const directory of parents.flatMap((parent) => listRuns(parent, emitWarning))) {
    const id = relative(reportsDirectory, directory);
    try {
      const header = await getCachedHeader(directory, [join(directory, HEADER_FILE)], () => {
        const { startedAt, skills, models } = readHeader(directory);
        return { startedAt, skills: Object.keys(skills), models: models.map((model) => model.id) };
      });
      entries.push({ id, labels: readLabels(directory), ...header });
    } catch (error) {
      entries.push({ id, labels: [], skills: [], models: [], error: describeCorruption(error, host) });
    }
  }
  return entries;
}

/** The rates and case counts of each run of `ids`, by id. */
export async function getRunTotals(
  { ids }: { ids: string[] },
  { host }: StoreContext,
): Promise<Record<string, RunTotals>> {
  const readRun = createRunReader(host);
  const computeTotals = async (directory: string): Promise<RunTotals> => {
    const run = await readRun(directory);
    const results = scoreRun(run).map((score) => ({
      ...computeMetrics(score),
      cases: countCases(score.cases.filter(({ testCase }) => !isControl(testCase))),
      trialCounts: countTrials(score),
    }));
    return { results, error: run.warnings?.[0] && omitReportsDirectory(run.warnings[0], host) };
  };
  const entries = await Array.fromAsync(ids, async (id): Promise<[string, RunTotals]> => {
    try {
      const directory = findRunById(id, host);
      return [
        id,
        await getCachedTotals(directory, listScoreInputs(directory, host), () => computeTotals(directory)),
      ];
    } catch (error) {
      return [id, { results: [], error: describeCorruption(error, host) }];
    }
  });
  return Object.fromEntries(entries);
}

const omitReportsDirectory = (message: string, host: Host): string =>
  message.replace(resolveReportsDirectory(host), 'reports');

/** Rethrows any error that is not an `InputError`. */
function describeCorruption(error: unknown, host: Host): string {
  if (!(error instanceof InputError)) throw error;
  return `${omitReportsDirectory(error.message, host).replace(/\.?$/, '.')} ${error.hint ?? ''}`.trim();
}
