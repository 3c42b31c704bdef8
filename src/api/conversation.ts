import { createApprovals, type Decision, describeRequest } from '../runtime/chat/approval.ts';
import type { ChatEvent } from '../runtime/chat/chat.ts';
import { createHostedConsent } from '../runtime/chat/consent.ts';
import { formatErrorWithHint, InputError } from '../runtime/errors.ts';
import { escapeTerminal } from '../runtime/escape.ts';
import type { Host } from '../runtime/host.ts';
import { listAuthoredDirectories } from '../runtime/skills/additional.ts';
import { openChat } from './chat.ts';
import { computeChatCost, type ModelCost } from './chat-cost.ts';
import {
  type Completion,
  type CreateSlashCommands,
  listAllCompletions,
  resolveLine,
  sendPrompt,
} from './chat-line.ts';
import type { createContext as createApiContext } from './context.ts';
import type { ConfirmCost } from './cost-estimate.ts';
import { createDownloadApproval } from './download-approval.ts';
import { convertRunEvent, convertTurnEvent, type TranscriptEvent } from './transcript-event.ts';

export interface ApprovalPrompt {
  question: string;
  /** The whole command or change. */
  detail?: string;
  /** The label of the `always` decision. Absent if it is not offered. */
  alwaysLabel?: string;
}

export type ConversationEvent =
  | TranscriptEvent
  /** `output` is a slash command's. */
  | { type: 'user' | 'output'; text: string }
  | { type: 'decision'; prompt: ApprovalPrompt; decision: Decision }
  /** Every line ends with one. */
  | { type: 'end'; isCancelled: boolean }
  | { type: 'clear' };

/** `index` is the event's position in its conversation. */
export type IndexedEvent = ConversationEvent & { index: number };

/** The client of one line. */
export interface LineListener {
  signal: AbortSignal;
  onEvent(event: IndexedEvent): void;
  confirmCost: ConfirmCost;
  /** Must reject if `signal` is aborted. */
  getDecision(prompt: ApprovalPrompt): Promise<Decision>;
}

export interface ConversationSummary {
  /** The first message since the last `/clear`. */
  title: string | undefined;
  /** No line has been sent. */
  isUnused: boolean;
  isBusy: boolean;
  isClosed: boolean;
}

export interface ConversationState extends ConversationSummary {
  model: string;
  /** Absent if `model` is from the settings, and so may still need consent. */
  chosenModel?: string;
  sandbox: string;
  canWrite: boolean;
  costs: ModelCost[];
  events: IndexedEvent[];
}

/** A chat with its event log, for a client that may disconnect at any time. */
export interface Conversation {
  /** Runs a prompt or a slash command. Its errors are reported as events. */
  runLine(line: string, listener: LineListener): Promise<void>;
  getSummary(): ConversationSummary;
  getState(): Promise<ConversationState>;
  listCompletions(): Promise<Completion[]>;
  close(): Promise<void>;
}

export async function openConversation(
  { model, createSlashCommands }: { model?: string; createSlashCommands: CreateSlashCommands },
  { host, createContext }: { host: Host; createContext: typeof createApiContext },
): Promise<Conversation> {
  const events: IndexedEvent[] = [];
  let listener: LineListener | undefined;
  let title: string | undefined;
  let isClosed = false;
  let chosenModel = model;

  function emitEvent(event: ConversationEvent | undefined): void {
    const last = events.at(-1);
    if (!event || (event.type === 'activity' && last?.type === 'activity' && last.text === event.text))
      return;
    const indexedEvent = { ...event, index: events.length };
    events.push(indexedEvent);
    listener?.onEvent(indexedEvent);
  }

  /** Control and bidirectional characters are made visible, since they could disguise a command. */
  async function getDecision({ question, detail, alwaysLabel }: ApprovalPrompt): Promise<Decision> {
    const prompt = {
      question: escapeTerminal(question),
      detail: detail && escapeTerminal(detail),
      alwaysLabel,
    };
    const answer = (await listener?.getDecision(prompt)) ?? 'deny';
    const decision = answer === 'always' && !alwaysLabel ? 'deny' : answer;
    emitEvent({ type: 'decision', prompt, decision });
    return decision;
  }

  const callbacks = createApprovalCallbacks(getDecision, host);
  const chat = await openChat(
    {
      ...callbacks,
      host,
      model,
      sandbox: 'auto',
      skillDirectories: () => listAuthoredDirectories(host),
      onEvent: (event) => emitEvent(convertRunEvent(event)),
    },
    createContext,
  );

  function clear(): void {
    chat.clear();
    title = undefined;
    emitEvent({ type: 'clear' });
  }

  async function setModel(id: string, signal?: AbortSignal): Promise<void> {
    await chat.setModel(id, signal);
    chosenModel = chat.getModelId();
  }

  async function close(): Promise<void> {
    if (isClosed) return;
    isClosed = true;
    await chat.close();
  }

  const createCommands = (signal: AbortSignal) =>
    createSlashCommands(
      { ...chat, clear, setModel },
      {
        host,
        signal,
        createContext,
        confirmCost: (getEstimate) => (listener as LineListener).confirmCost(getEstimate),
        skillDirectories: listAuthoredDirectories(host),
        print: (text) => emitEvent({ type: 'output', text }),
        askConfirmation: async (question) => (await getDecision({ question })) === 'allow',
        quit: close,
      },
    );

  async function dispatchLine(line: string, signal: AbortSignal): Promise<void> {
    const commands = await createCommands(signal);
    const resolved = await resolveLine(line, chat, commands.specs);
    if (resolved.type === 'command') return commands.run(resolved.name, resolved.args);
    title ??= line;
    const onEvent = (event: ChatEvent) =>
      emitEvent(event.type === 'notice' ? event : convertTurnEvent(event));
    const options = { invoke: resolved.invoke, signal, stream: true, onEvent };
    const errorMessage = await sendPrompt(resolved.prompt, chat, options);
    if (errorMessage) emitEvent({ type: 'error', text: errorMessage });
  }

  const getSummary = () => ({
    title,
    isUnused: !events.some(({ type }) => type === 'user'),
    isBusy: listener !== undefined,
    isClosed,
  });

  return {
    async runLine(line, lineListener) {
      if (isClosed) throw new InputError('no-chat', 'This conversation has ended.', 'Start a new one.');
      if (listener)
        throw new InputError('chat-busy', 'The previous message is still running.', 'Stop it first.');
      listener = lineListener;
      const { signal } = listener;
      emitEvent({ type: 'user', text: line });
      await dispatchLine(line, signal).catch((error) => {
        if (!signal.aborted) emitEvent({ type: 'error', text: formatErrorWithHint(error) });
      });
      emitEvent({ type: 'end', isCancelled: signal.aborted });
      listener = undefined;
    },
    getSummary,
    async getState() {
      // An invalid skillgauge.yaml must not hide the conversation. `/cost` reports it.
      const costs = await computeChatCost({ modelCalls: chat.getModelCalls() }, { host }).catch(() => []);
      const canWrite = callbacks.approvals.grantedAccess.has('write');
      return {
        ...getSummary(),
        model: chat.getModelId(),
        chosenModel,
        sandbox: chat.sandbox,
        canWrite,
        costs,
        events,
      };
    },
    listCompletions: async () => listAllCompletions(chat, (await createCommands(AbortSignal.abort())).specs),
    close,
  };
}

function createApprovalCallbacks(getDecision: (prompt: ApprovalPrompt) => Promise<Decision>, host: Host) {
  return {
    approvals: createApprovals(new Set(), (request, canGrantAlways) => {
      const { action, detail } = describeRequest(request, host.cwd);
      const alwaysLabel = canGrantAlways ? 'Allow all writes in this chat' : undefined;
      return getDecision({ question: `Allow the model to ${action}?`, detail, alwaysLabel });
    }),
    approveHosted: createHostedConsent((modelId) =>
      getDecision({
        question: `Send this conversation to the hosted model ${modelId}?`,
        alwaysLabel: 'Always allow in this chat',
      }),
    ),
    approveDownload: createDownloadApproval(
      async (question) => (await getDecision({ question })) === 'allow',
      host,
    ),
  };
}
