// The JSON messages between the workbench's server and its page.

import type { ChangeKind } from '../api/watched-paths.ts';
import type { Progress } from '../eval/data/context.ts';

export interface ErrorInfo {
  code: string;
  message: string;
  hint?: string;
}

export type JobStatus = 'queued' | 'running' | 'done' | 'failed' | 'cancelled';

/** The job waits until `answerJob` is called. The answer to a `download` or `packages` question is a boolean. */
export interface JobQuestion {
  id: string;
  kind: string;
  message: string;
  details?: unknown;
}

export interface Job {
  id: string;
  /** The name of its route. */
  kind: string;
  input: unknown;
  status: JobStatus;
  /** Milliseconds since the epoch, as is `endedAt`. */
  startedAt: number;
  endedAt?: number;
  eventCount: number;
  /** From the latest event that had one. */
  progress?: Progress;
  /** Present while `status` is `queued`. */
  queueReason?: string;
  question?: JobQuestion;
  error?: ErrorInfo;
}

export interface JobDetails<Event = unknown, Result = unknown> extends Job {
  events: Event[];
  /** A cancelled job has one if its operation returned a partial result. */
  result?: Result;
}

export type { ChangeKind };

export type ServerEvent =
  | {
      /** The first event of every connection. */
      type: 'hello';
      /** Differs after a restart. */
      instanceId: string;
      projectDirectory: string;
      homeDirectory: string;
      version: string;
      jobs: Job[];
    }
  | { type: 'job'; job: Job }
  | { type: 'job-event'; jobId: string; index: number; event: unknown }
  /** `paths` are absolute. A directory stands for any file in it. */
  | { type: 'files'; kinds: ChangeKind[]; paths: string[] };
