import type { RunDraft } from '../data/run.ts';
import { HARNESS_REVISION } from './key.ts';
import type { ResolvedSuites } from './resolve.ts';
import type { Selection } from './select.ts';

/** The part of a header that comes from the servers and this machine or, offline, from stored runs. */
export type RunSetup = Pick<RunDraft, 'models' | 'judge' | 'sandbox' | 'plain'>;

export function createRunDraft(
  { records }: ResolvedSuites,
  { seed = 0, baseline = false, shard, commit, untested }: Selection,
  setup: RunSetup,
): RunDraft {
  return {
    startedAt: new Date().toISOString(),
    harnessRevision: HARNESS_REVISION,
    ...(commit && { commit }),
    ...(shard && { untested }),
    seed,
    baseline,
    shards: shard && shard.count > 1 ? { held: [shard.index], count: shard.count } : undefined,
    ...setup,
    ...records,
  };
}
