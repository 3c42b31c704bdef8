import { rmSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { OperationContext } from '../eval/data/context.ts';
import { assertLabelAvailable, findLabelledRuns, readLabels, writeLabels } from '../eval/store/labels.ts';
import { AD_HOC_DIRECTORY } from '../eval/store/layout.ts';
import { findRun, listRuns, resolveReportsDirectory } from '../eval/store/list.ts';
import {
  computeLostReuse,
  findProtection,
  getRunByteCount,
  type LostReuse,
  listTrackedEntries,
} from '../eval/store/prune.ts';
import { readHeader, readHeaders, readRun } from '../eval/store/read.ts';
import { getTuningsDirectory } from '../eval/store/tunings.ts';
import { getErrorMessage, InputError } from '../runtime/errors.ts';
import { runWrite } from '../runtime/files/write.ts';

type StoreContext = Pick<OperationContext, 'host' | 'emitWarning'>;
type StoreInput = { reports?: string };

export interface RunListing {
  /** Its path in the reports directory, which every command accepts as a run. */
  id: string;
  directory: string;
  startedAt: string;
  labels: string[];
  skills: string[];
  models: string[];
  byteCount: number;
}

export interface PruneInput extends StoreInput {
  /** How many of the newest runs remain, for each of `eval`, `tune` and `eval --prompt`. */
  keep?: number;
  /** Only runs that started more than this many days ago are removed. */
  olderThan?: number;
  /** The ids of the runs to delete, from a preview. Without it, nothing is deleted. */
  approvedIds?: string[];
}

export interface PruneOutput {
  /** The runs that were deleted or, in a preview, would be. */
  runs: RunListing[];
  protectedRuns: { id: string; reason: string }[];
  lostReuse: LostReuse;
  deleted: boolean;
}

const DEFAULT_KEEP = 10;
const DAY_MS = 24 * 60 * 60 * 1000;

/** `skillgauge runs`: the stored runs, newest first. `all` adds those of `tune` and `eval --prompt`. */
export async function listStoredRuns(
  { reports, all }: StoreInput & { all?: boolean },
  context: StoreContext,
): Promise<{ runs: RunListing[] }> {
  const reportsDirectory = resolveReportsDirectory(context.host, reports);
  const parents = [reportsDirectory, ...(all ? listSubdirectories(reportsDirectory) : [])];
  const runs = parents.flatMap((parent) =>
    Array.from(
      readHeaders(listRuns(parent, context.emitWarning), context.emitWarning),
      ({ directory, header }): RunListing => ({
        id: relative(reportsDirectory, directory),
        directory,
        startedAt: header.startedAt,
        labels: readLabels(directory),
        skills: Object.keys(header.skills),
        models: header.models.map(({ id }) => id),
        byteCount: getRunByteCount(directory),
      }),
    ),
  );
  return { runs };
}

export function listSubdirectories(reportsDirectory: string): string[] {
  return [getTuningsDirectory(reportsDirectory), join(reportsDirectory, AD_HOC_DIRECTORY)];
}

/** `skillgauge runs label`. */
export async function labelRun(
  { run, label, reports }: StoreInput & { run: string; label: string },
  { host }: StoreContext,
): Promise<{ id: string; labels: string[] }> {
  const reportsDirectory = resolveReportsDirectory(host, reports);
  const directory = findRun(run, reportsDirectory, host.cwd);
  if (dirname(directory) !== reportsDirectory)
    throw new InputError(
      'bad-usage',
      `${directory} is not directly in ${reportsDirectory}, where labels are resolved.`,
      'Move it there, or pass its parent directory to --reports.',
    );
  readHeader(directory);
  assertLabelAvailable(label, reportsDirectory, directory);
  writeLabels(directory, [...readLabels(directory), label]);
  return { id: basename(directory), labels: readLabels(directory) };
}

/** `skillgauge runs unlabel`. Returns the ids of the runs that had `label`. */
export async function removeLabel(
  { label, reports }: StoreInput & { label: string },
  { host }: StoreContext,
): Promise<{ ids: string[] }> {
  const directories = findLabelledRuns(label, resolveReportsDirectory(host, reports));
  if (directories.length === 0)
    throw new InputError('no-run', `No run has the label "${label}".`, '`skillgauge runs` lists the labels.');
  for (const directory of directories)
    writeLabels(
      directory,
      readLabels(directory).filter((other) => other !== label),
    );
  return { ids: directories.map((directory) => basename(directory)) };
}

/** `skillgauge runs prune`. It checks the protections again on the call that deletes. */
export async function pruneRuns(input: PruneInput, context: StoreContext): Promise<PruneOutput> {
  const { olderThan, keep = olderThan === undefined ? DEFAULT_KEEP : 0 } = input;
  for (const [name, value] of Object.entries({ keep, olderThan: olderThan ?? 0 }))
    if (!Number.isFinite(value) || value < 0)
      throw new InputError('bad-usage', `${name} must be a non-negative number, not ${value}.`);
  const approvedIds = input.approvedIds && new Set(input.approvedIds);
  const reportsDirectory = resolveReportsDirectory(context.host, input.reports);
  const { runs: allRuns } = await listStoredRuns({ ...input, all: true }, context);
  const isOldEnough = ({ startedAt }: RunListing): boolean =>
    olderThan === undefined || Date.now() - Date.parse(startedAt) > olderThan * DAY_MS;
  const output: PruneOutput = {
    runs: [],
    protectedRuns: [],
    lostReuse: { trialCount: 0, costUsd: 0 },
    deleted: approvedIds !== undefined,
  };
  for (const [parent, runs] of Map.groupBy(allRuns, ({ directory }) => dirname(directory))) {
    const trackedNames = listTrackedEntries(parent, context.host);
    const removed = new Set<string>();
    for (const run of runs.slice(keep).filter(isOldEnough)) {
      const reason = trackedNames.has(basename(run.directory))
        ? 'git tracks it'
        : (findProtection(run.directory) ?? (await readRun(run.directory).then(() => '', getErrorMessage)));
      if (reason) output.protectedRuns.push({ id: run.id, reason });
      else if (approvedIds?.has(run.id) ?? true) {
        output.runs.push(run);
        removed.add(run.directory);
      }
    }
    // A run reuses trials from its own directory and from the reports directory.
    const remaining = new Set([parent, reportsDirectory].flatMap((directory) => listRuns(directory)));
    for (const { directory } of output.runs) remaining.delete(directory);
    const { trialCount, costUsd } = await computeLostReuse([...removed], [...remaining]);
    output.lostReuse.trialCount += trialCount;
    output.lostReuse.costUsd += costUsd;
  }
  if (approvedIds)
    for (const { directory } of output.runs)
      runWrite(directory, () => rmSync(directory, { recursive: true }));
  return output;
}
