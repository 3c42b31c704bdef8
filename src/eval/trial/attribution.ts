import { tmpdir } from 'node:os';
import { delimiter } from 'node:path';
import which from 'which';
import type { Message, ModelReply } from '../../runtime/models/model.ts';
import { ModelError } from '../../runtime/models/model-error.ts';
import type { CommandResult } from '../../runtime/sandbox/sandbox.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { TrialContext } from './context.ts';
import { type CommandEvidence, findMissingDependency, type SkillEnvironment } from './dependencies.ts';

/** The result of one tool call, `setup` or check command. */
export interface Execution extends CommandEvidence, Partial<Pick<CommandResult, 'unsupported'>> {
  /** The command line, or the call's arguments. */
  input: string;
  /** Free space on the workspace's file system after a call that can write. */
  freeBytes?: number;
}

/** The inputs to attribution, from a trial, a `setup` or a check command. */
export interface OutcomeEvidence {
  executions: Execution[];
  /** The author-written text: the skill's files and the case's stubs, or the command. */
  getAuthorText(): string;
  /** Set for a follow trial. */
  skill?: SkillEnvironment;
  /** The exception that ended the trial, if any. */
  error?: unknown;
  conversation?: { messages: Message[]; lastReply?: ModelReply; contextLength?: number };
}

export interface Attribution {
  /** The cause and the fix, if the harness caused the outcome. The outcome is then unmeasured. */
  harnessError?: string;
  /** Set if the model caused `error`. */
  end?: 'overflow';
}

/** A case's `setup` failed, or the harness affected its result. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
  /** False if the cause is the harness. */
  readonly isAuthorError: boolean;

  constructor({ timedOut, exitCode, output, harnessError }: CommandResult & Attribution) {
    super(
      harnessError ??
        `setup ${timedOut ? 'timed out' : `exited with ${exitCode}`}: ${truncateLine(output, 200)}`,
    );
    this.isAuthorError = !harnessError;
  }
}

const WELL_KNOWN_PROGRAM =
  /^(git|gh|node|npm|npx|pnpm|yarn|deno|bun|python3?|pip3?|uv|ruby|perl|php|java|go|cargo|make|docker|kubectl|terraform|aws|gcloud|curl|wget|jq|rg|pandoc|ffmpeg|trap)$/;
const DISK_FULL = /\b(ENOSPC|EDQUOT)\b|no space left on device|disk quota exceeded|disk is full/i;
const BLOCK_BYTES = 4096;
const LOW_SPACE_BYTES = 64 * 1024 * 1024;
/** A first prompt that fills more of the context than this leaves no room for a reply. */
const MAX_PROMPT_FRACTION = 0.9;
/** Longer whitespace counts as degenerate output, not as the start of a reply. */
const MAX_LEADING_WHITESPACE = 16;

/** Attributes an outcome to the model or to the harness. Rethrows an `error` that is a bug or an abort. */
export function attributeOutcome(
  evidence: OutcomeEvidence,
  context: Pick<TrialContext, 'sandbox' | 'host'>,
): Attribution {
  const isOverflow = isModelOverflow(evidence);
  const errorReason = evidence.error === undefined || isOverflow ? undefined : explainError(evidence.error);
  const reason =
    errorReason ??
    findFullDisk(evidence) ??
    findSandboxLimitation(evidence, context) ??
    (evidence.skill &&
      findMissingDependency(evidence.executions, evidence.skill, context.sandbox.name === 'none')) ??
    findTruncatedReply(evidence);
  return reason ? { harnessError: reason } : { end: isOverflow ? 'overflow' : undefined };
}

/** Returns the `unmeasured` reason for `error`. Rethrows a bug or an abort. */
export function explainError(error: unknown): string {
  if (error instanceof SetupError) return error.message;
  if (error instanceof ModelError)
    return error.kind === 'max-cost' ? `${error.message}; raise --max-cost` : error.message;
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (!code || !syscall) throw error;
  return DISK_FULL.test(code)
    ? describeFullDisk()
    : `the workspace in TMPDIR (${tmpdir()}) failed with ${code} in ${syscall}`;
}

/** Whether the context was filled by the model's own calls or reply, and not by the skill or the case. */
function isModelOverflow({ error, conversation }: OutcomeEvidence): boolean {
  if (!(error instanceof ModelError && error.kind === 'too-long' && conversation)) return false;
  // This is an account's tokens-per-minute limit, not the context length.
  if (/Request too large for/.test(error.message)) return false;
  const { messages, lastReply, contextLength = Number.POSITIVE_INFINITY } = conversation;
  if (!lastReply) return error.usage !== undefined && error.usage.input < MAX_PROMPT_FRACTION * contextLength;
  const lastMessage = messages.at(-1);
  if (lastMessage?.role !== 'user' || error.usage) return true;
  // One of the case's `replies` was just added. The larger of the two parts filled the context.
  const firstReplyIndex = messages[1]?.role === 'assistant' && messages[1].calls[0]?.name === 'Skill' ? 3 : 1;
  return JSON.stringify(messages.slice(firstReplyIndex, -1)).length > lastMessage.text.length;
}

function describeFullDisk(): string {
  return `the disk of TMPDIR (${tmpdir()}) is full; free some space, or set TMPDIR to another directory`;
}

/** With free space, a disk-full message still counts (a quota, or a deleted partial file) unless the case simulates it. */
function findFullDisk({ executions, getAuthorText }: OutcomeEvidence): string | undefined {
  const isFull = executions.some(({ input, output, failed, freeBytes = Number.NaN }) => {
    if (freeBytes < BLOCK_BYTES) return true;
    if (Number.isNaN(freeBytes) || !DISK_FULL.test(output)) return false;
    if (freeBytes < LOW_SPACE_BYTES) return true;
    const source = `${input}\n${getAuthorText()}`;
    return failed && !DISK_FULL.test(source) && !source.includes('/dev/full');
  });
  return isFull ? describeFullDisk() : undefined;
}

/** A nonexistent program is the model's error. So is one that the host lacks, unless the author's text names it. */
function findSandboxLimitation(
  { executions, getAuthorText }: OutcomeEvidence,
  { sandbox, host }: Pick<TrialContext, 'sandbox' | 'host'>,
): string | undefined {
  for (const program of new Set(executions.flatMap(({ missing = [] }) => missing))) {
    const isWellKnown = WELL_KNOWN_PROGRAM.test(program);
    const isInstalled =
      /^[\w.+-]+$/.test(program) &&
      which.sync(program, { path: host.env.PATH || delimiter, nothrow: true }) !== null;
    if (sandbox.name === 'virtual' && program === 'curl')
      return 'the virtual sandbox has no curl unless the case has `http`; add that, or stub curl in the suite';
    if (sandbox.name === 'virtual' && (isInstalled || isWellKnown))
      return `the virtual sandbox has no ${program}; install bubblewrap (Linux), stub it in the suite, or pass --sandbox none`;
    if (isWellKnown && new RegExp(`\\b${program}\\b`).test(getAuthorText()))
      return `the sandbox has no ${program}; install it, or stub it in the suite`;
  }
  const [feature] = executions.flatMap(({ unsupported = [] }) => unsupported);
  return (
    feature &&
    `the virtual sandbox does not emulate ${truncateLine(feature)}; install bubblewrap (Linux), or pass --sandbox none`
  );
}

/** `text` excludes reasoning, so an empty one was truncated before the answer began. */
function findTruncatedReply({ conversation }: OutcomeEvidence): string | undefined {
  if (conversation?.lastReply?.stop !== 'length') return undefined;
  const { text, calls } = conversation.lastReply.message;
  if (calls.length > 0 || text.trim() || text.length > MAX_LEADING_WHITESPACE) return undefined;
  return "the token limit cut the reply before any text or call; raise the suite's sampling.max_tokens, or pass --thinking off";
}
