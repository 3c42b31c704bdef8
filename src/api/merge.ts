import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { OperationContext } from '../eval/data/context.ts';
import type { Run } from '../eval/data/run.ts';
import { listMissingShards } from '../eval/data/shard.ts';
import { readReviews } from '../eval/judge/review-file.ts';
import { applyReviews } from '../eval/judge/reviews.ts';
import { findRun, listRuns, resolveReportsDirectory } from '../eval/store/list.ts';
import { mergeRuns } from '../eval/store/merge.ts';
import { readPrompts, writePrompts } from '../eval/store/prompts.ts';
import { readHeader, readRun } from '../eval/store/read.ts';
import { readConfig } from './config.ts';
import { createContext } from './context.ts';
import { concludeRun, type RunResult, readBaselineRun } from './result.ts';
import type { RunInput, StoreOptions } from './runs.ts';
import type { Coverage } from './selection.ts';

export interface MergeInput {
  /** Runs, their directories or ids, or directories of shards. */
  shards: (string | Run)[];
  against?: string;
  reports?: string;
}

/** Joins shards into one stored run, as `skillgauge merge` does. */
export async function merge(shards: RunInput[], options: StoreOptions = {}): Promise<RunResult> {
  const runs = shards.map((shard) => (typeof shard === 'object' && 'run' in shard ? shard.run : shard));
  return runMerge({ shards: runs, reports: options.reports }, createContext(options));
}

export async function runMerge(input: MergeInput, context: OperationContext): Promise<RunResult & Coverage> {
  const { host, emitWarning } = context;
  const config = readConfig(host);
  const reviews = readReviews(host);
  const reports = resolveReportsDirectory(host, input.reports);
  const sources = input.shards.flatMap<string | Run>((shard) => {
    if (typeof shard !== 'string') return shard;
    const directories = listShards(resolve(host.cwd, shard));
    return directories.length > 0 ? directories : findRun(shard, reports, host.cwd);
  });
  const runs = await Promise.all(
    [...new Set(sources)].map((source) => (typeof source === 'string' ? readRun(source) : source)),
  );
  for (const warning of runs.flatMap(({ warnings = [] }) => warnings)) emitWarning(warning);
  const baselineRun = await readBaselineRun(
    input,
    runs.flatMap(({ skills }) => Object.values(skills)),
    context,
  );
  const prompts = [...new Set(sources)].flatMap((source) =>
    typeof source === 'string' ? readPrompts(source) : [],
  );
  const merged = mergeRuns(runs, reports);
  applyReviews(merged.run, reviews);
  writePrompts(merged.folder, prompts);
  const missing = listMissingShards(merged.run).map((shard) => `${shard}/${merged.run.shards?.count}`);
  if (missing.length > 0) emitWarning(`Missing shards, whose trials are unmeasured: ${missing.join(', ')}.`);
  const result = await concludeRun({ ...merged, spent: 0 }, { config, baselineRun, isMerged: true }, context);
  return { ...result, untested: merged.run.untested ?? [] };
}

/** `directory` may also contain complete runs and earlier merges. */
function listShards(directory: string): string[] {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return [];
  return listRuns(directory).filter((run) => readHeader(run).shards?.held.length === 1);
}
