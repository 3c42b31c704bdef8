import type { Host } from '../../runtime/host.ts';
import type { Sandbox } from '../../runtime/sandbox/sandbox.ts';
import type { SnapshotReader } from '../plan/snapshot.ts';
import type { MountPool } from './mount-pool.ts';
import type { PackageDirectories } from './packages.ts';

/** The resources that all trials of a run share. */
export interface TrialContext {
  host: Host;
  sandbox: Sandbox;
  getSnapshot: SnapshotReader;
  mountPool: MountPool;
  /** By the hash of a case's `packages`. */
  packageDirectories?: Map<string, PackageDirectories>;
  signal?: AbortSignal;
}
