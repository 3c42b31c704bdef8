import type { Image, ToolCall, ToolSpec } from '../models/model.ts';
import type { CommandResult, Sandbox, SandboxFilesystem } from '../sandbox/sandbox.ts';

export interface ToolContext {
  sandbox: Sandbox;
  /** Lazy, so that a turn without tool calls creates no directory. */
  getFilesystem(): Promise<SandboxFilesystem>;
  /** Whether the calling model accepts images. */
  vision?: boolean;
  /** Awaited before a file tool changes a file. Rejects with a `ToolError` to forbid it. */
  beforeWrite?(change: FileChange): Promise<void>;
  /** Resolves to the user's answer, or to undefined if there is none during this turn. */
  askUser?(question: string): Promise<string | undefined>;
  /** Shared by the calls of one conversation. Without it, each call is the first. */
  state?: ToolState;
  signal?: AbortSignal;
}

export interface ToolState {
  /** The guest directory in which the next Bash call starts, if it is not the workspace. */
  directory?: string;
  /** The accepted calls of each mock tool. */
  callCounts?: Map<string, number>;
}

export interface FileChange {
  /** A guest path, with links followed. */
  path: string;
  exists: boolean;
  /** The new content or a diff, for display. */
  preview: string;
}

/** A call's side effect, for event listeners. It is not sent to the model. */
export type Effect =
  | ({ type: 'command' } & Omit<CommandResult, 'output'>)
  /** A mock tool accepted the call, even if its result is an error. */
  | { type: 'mock' }
  /** `path` is a guest path. */
  | { type: 'read'; path: string }
  /** `inlineCommands` are the skill's own, not the model's. */
  | { type: 'skill'; name: string; inlineCommands?: { command: string; output: ToolOutput }[] };

export interface ToolOutput {
  text: string;
  isError?: boolean;
  images?: Image[];
  effect?: Effect;
  /** The call was not run, since its tool name or its input is invalid. */
  malformed?: boolean;
  /** Ends the turn, with this text as the model's reply. */
  finalReply?: string;
}

export interface Tool extends ToolSpec {
  /** Rejects with a `ToolError` for an error by the model. Any other error ends the turn. */
  run(input: ToolCall['input'], context: ToolContext): Promise<ToolOutput>;
}

/** Its message is returned to the model as the call's result. */
export class ToolError extends Error {
  override readonly name = 'ToolError';
}
