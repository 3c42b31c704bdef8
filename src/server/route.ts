import type * as z from 'zod';
import type { CreateSlashCommands } from '../api/chat-line.ts';
import type { ContextOptions } from '../api/context.ts';
import type { ConfirmCost } from '../api/cost-estimate.ts';
import type { OperationContext, RunEvent } from '../eval/data/context.ts';
import type { Host } from '../runtime/host.ts';
import type { SharedEngine } from './engine.ts';
import type { JobHandle, JobRegistry } from './jobs.ts';

export interface ServerOptions {
  host: Host;
  /** 0 is any free port. The default is derived from the project's path, with any free port as a fallback. */
  port?: number;
  onWarning(message: string): void;
  createSlashCommands: CreateSlashCommands;
}

/** The state that all requests share. */
export interface ServerState {
  options: ServerOptions;
  jobs: JobRegistry;
  engine: SharedEngine;
  /** Disposed of when the server closes, after every job has ended. */
  disposables: AsyncDisposableStack;
  /** Creates a context for work that outlives a request or job. The caller disposes of it. */
  createContext(options?: Omit<ContextOptions, 'host' | 'cwd'>): OperationContext & AsyncDisposable;
}

export interface CallContext extends OperationContext {
  signal: AbortSignal;
  server: ServerState;
}

export interface JobContext<Event = never> extends CallContext, Pick<JobHandle, 'jobId' | 'askUser'> {
  /** Emits one of the route's own events. `emitEvent` emits a `RunEvent`. */
  emitJobEvent(event: Event): void;
  /** Call it before any model that may be billed. */
  confirmCost: ConfirmCost;
  /** Asks the user, and rejects if they decline. `modelCache` already calls it. */
  approveDownload(repository: string, bytes: number): Promise<void>;
}

export interface CallRoute<Schema extends z.ZodType = z.ZodType, Output = unknown> {
  type: 'call';
  schema: Schema;
  handle(input: z.output<Schema>, context: CallContext): Output | Promise<Output>;
}

export interface JobRoute<Schema extends z.ZodType = z.ZodType, Output = unknown, Event = never> {
  type: 'job';
  schema: Schema;
  handle(input: z.output<Schema>, context: JobContext<Event>): Promise<Output>;
}

export type JobRouteEvent<Route> =
  Route extends JobRoute<infer _Schema, unknown, infer Event> ? Event | RunEvent : never;

/** A route whose response is its output. `context.signal` is aborted if the page disconnects. */
export function defineCall<Schema extends z.ZodType, Output>(
  schema: Schema,
  handle: CallRoute<Schema, Output>['handle'],
): CallRoute<Schema, Output> {
  return { type: 'call', schema, handle };
}

/** A route whose response is a `Job`, which continues without the page. `cancelJob` aborts `context.signal`. */
export function defineJob<Schema extends z.ZodType, Output, Event = never>(
  schema: Schema,
  handle: JobRoute<Schema, Output, Event>['handle'],
): JobRoute<Schema, Output, Event> {
  return { type: 'job', schema, handle };
}
