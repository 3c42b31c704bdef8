import type { Message } from '../../../runtime/models/model.ts';
import type { Sandbox, SandboxFilesystem } from '../../../runtime/sandbox/sandbox.ts';
import type { TurnEnd } from '../../../runtime/turn.ts';
import type { TrialEvent } from '../../data/context.ts';
import type { ModelRecord } from '../../data/run.ts';
import type { PlannedTrial } from '../../plan/plan.ts';
import type { MountPool } from '../mount-pool.ts';

/** Executes trials for one model. The planner reads only `record`, so it also works offline. */
export interface Runner {
  record: ModelRecord;
  /** How many trials it can run at once. */
  concurrency: number;
  /** A call that requests a skill does not count as a load: the runner emits `skill-loaded` if it succeeds. */
  confirmsLoads?: true;
  /** Resolves with how the last turn ended. Rejects with a `ModelError` if the trial is unmeasured. */
  runTrial(trial: PlannedTrial, context: RunnerContext): Promise<TurnEnd>;
}

export interface RunnerContext {
  sandbox: Sandbox;
  mountPool: MountPool;
  /** Creates the trial's workspace on first use. */
  getFilesystem(): Promise<SandboxFilesystem>;
  signal?: AbortSignal;
  /** The transcript, which the runner appends to. It is stored even if the trial fails. */
  messages: Message[];
  /** Await it for every reply, call and result: the recorder builds the observation from these events. */
  emitEvent(event: TrialEvent): Promise<void>;
  /** Whether the skill under test has been loaded, after which a trigger trial may end. */
  hasFired(): boolean;
}
