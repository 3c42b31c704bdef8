import type { Diagnostic } from '../../runtime/errors.ts';
import type { ListingLevel } from '../../runtime/gateway/listing.ts';
import type { Host } from '../../runtime/host.ts';
import type { ModelCache } from '../../runtime/models/cache.ts';
import type { DownloadProgress } from '../../runtime/models/embedded/weights.ts';
import type { Usage } from '../../runtime/models/model.ts';
import type { PackageSpecifiers } from '../../runtime/sandbox/packages/specifiers.ts';
import type { TurnEvent } from '../../runtime/turn.ts';
import type { RunHeader, Trial, TrialId } from './run.ts';

export interface Progress {
  done: number;
  total: number;
  reused: number;
  /** The model of the latest trial. */
  model: string;
  /** Absent until two trials have run. */
  msLeft?: number;
}

/** What a runner reports, in our tool names. */
export type TrialEvent =
  | TurnEvent
  /** A load that no tool call shows, or that a runner with `confirmsLoads` has confirmed. */
  | { type: 'skill-loaded'; name: string }
  /** An agent program has started, and offers its model these tools. */
  | { type: 'first-request'; toolNames: string[]; shown?: ListingLevel; listing?: string }
  /** A model call outside the transcript, such as one that compacts it. */
  | { type: 'usage'; usage: Usage };

/** JSON-serializable. */
export type RunEvent =
  | { type: 'planned'; progress: Progress }
  | { type: 'trial-event'; trialId: TrialId; event: TrialEvent }
  /** `trial` is absent if the cost limit prevented it. */
  | { type: 'trial-done'; trial?: Trial; progress: Progress }
  /** A slow step has started. */
  | { type: 'activity'; message: string }
  | { type: 'judged'; judgedCount: number; totalCount: number }
  | ({ type: 'download' } & DownloadProgress)
  | { type: 'retry'; model: string; kind: string; reason: string; delayMs: number }
  | { type: 'diagnostics'; diagnostics: Diagnostic[] }
  | { type: 'warning' | 'status'; message: string };

/** All that an operation may use besides its input. */
export interface OperationContext {
  host: Host;
  signal?: AbortSignal;
  modelCache: ModelCache;
  /** Asks for consent to install a suite's packages. Without it, none is installed. */
  approvePackages?(packages: PackageSpecifiers): Promise<boolean>;
  /** Called once for each run, before its first trial. */
  onRunCreated?(header: RunHeader): void;
  emitEvent(event: RunEvent): void;
  /** Emits a `warning` event. */
  emitWarning(message: string): void;
}
