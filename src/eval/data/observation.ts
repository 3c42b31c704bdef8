import type { ListingLevel } from '../../runtime/gateway/listing.ts';
import type { Message, ToolCall, Usage } from '../../runtime/models/model.ts';
import type { HttpExchange } from '../../runtime/sandbox/http/responder.ts';
import type { CommandInvocation } from '../../runtime/sandbox/sandbox.ts';
import type { TurnEnd } from '../../runtime/turn.ts';
import type { FileContent } from './case.ts';

/** One Bash call. */
interface CommandRun {
  callId: string;
  executed: CommandInvocation[];
  exitCode: number;
}

export interface RecordedRequest extends HttpExchange {
  /** The index of the model's message whose call made the request. */
  messageIndex: number;
}

export type WorkspaceEntry =
  FileContent | { type: 'directory' | 'special' } | { type: 'link'; target: string };

/** The changes that `files` and `wrote` omit. Paths are relative to the workspace. */
export interface WorkspaceRecord {
  /** The finished workspace's directories, links, special files, and new or changed tool-managed files. */
  entries: Record<string, WorkspaceEntry>;
  /** Each file or link that a call created or changed, even if a later call removed or restored it. */
  written: string[];
  /** Each other entry that a call created or removed. */
  touched: string[];
  /** Directories that were too large or too deep to list. The root is ''. */
  unlisted: string[];
  /** `written` and `touched` for each Bash, Write and Edit call, in order. */
  calls?: { written: string[]; touched: string[] }[];
}

export interface RecordedCall extends ToolCall {
  /** The tool rejected the call, as for a nonexistent file. Not set for a command that ran and failed. */
  refused?: true;
}

/** The record of one trial's execution. It contains no verdicts, so it can be rescored. */
export interface Observation {
  /** `overflow`: the model's own calls or reply filled its context. */
  end: TurnEnd | 'overflow';
  /** Why the trial cannot be scored. The other fields then cover the trial up to that point. */
  unmeasured?: string;
  /** Each tool call is a `RecordedCall`. */
  messages: Message[];
  /** The skills that the model chose to load, in order. */
  loaded: string[];
  commands: CommandRun[];
  /** The HTTP requests of the model's commands. Absent if there are none, or if the case has no `http`. */
  requests?: RecordedRequest[];
  /** Why a failure is unmeasured: a request to a host that the author names got no response. A pass still counts. */
  networkGap?: string;
  /** How the finished workspace differs from the case's files; null for a deleted file. */
  files: Record<string, FileContent | null>;
  /** The files that the model, not `setup`, created or changed. */
  wrote: string[];
  /** Absent in trigger trials, and in trials of harness revision 1. */
  workspace?: WorkspaceRecord;
  /** The text of its PDF, XLSX, DOCX and PPTX files, by path. Extracted only if a check tests a file's text. */
  documents?: Record<string, { text: string } | { error: string }>;
  /** The tools that an agent program offered, in our names. Present only in its follow trials. */
  offeredTools?: string[];
  /** How an agent program listed the skill under test. Present only in its trigger trials. */
  shown?: ListingLevel;
  /** The skill listing in an agent program's first request. The rest of its prompt is not stored. */
  listing?: string;
  steps: number;
  repairedCalls: number;
  malformedCalls: number;
  usage: Usage;
  /** Each distinct `ModelReply.answeredBy`. Absent if the requested model answered every call. */
  answeredBy?: string[];
  ms: number;
  /** By name, the hash of each skill that the model, `setup` or a check command could have read. Reuse requires equal hashes. */
  opened: Record<string, string>;
}

/** The text of the last message, or '' if it is not the model's. */
export function getFinalReply({ messages }: Pick<Observation, 'messages'>): string {
  const last = messages.at(-1);
  return last?.role === 'assistant' ? last.text : '';
}
