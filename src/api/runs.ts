import type { Run } from '../eval/data/run.ts';
import { readReviewedRun } from '../eval/judge/reviews.ts';
import { findRun, resolveReportsDirectory } from '../eval/store/list.ts';
import type { AgentName } from '../runtime/agents/names.ts';
import { type HostOptions, hostOf } from './host.ts';

export interface StoreOptions extends HostOptions {
  /** Where runs are stored. By default `reports` in the project. */
  reports?: string;
}

/** A stored run's directory or id, a result of `evaluate`, or `{ run, model }` for one model of a run. */
export type RunInput = string | Run | { run: string | Run; model?: string; agent?: AgentName };

/** Reads a stored run by its directory, a part of its id, or `latest`, with the project's reviews. */
export async function loadRun(reference = 'latest', options: StoreOptions = {}): Promise<Run> {
  const host = hostOf(options);
  return readReviewedRun(findRun(reference, resolveReportsDirectory(host, options.reports), host.cwd), host);
}
