import { type OpenChatOptions, openChat } from '../../api/chat.ts';
import { getFinalReply } from '../../eval/data/observation.ts';
import type { Access } from '../../runtime/chat/approval.ts';
import type { Chat } from '../../runtime/chat/chat.ts';
import { readConversation, saveConversation } from '../../runtime/chat/saved-conversation.ts';
import { getErrorMessage, InputError } from '../../runtime/errors.ts';
import { assertHostShell } from '../../runtime/sandbox/path-rewriting.ts';
import { createHostedApproval, createPromptApprovals } from '../chat/approvals.ts';
import { SENSITIVE_LINE } from '../chat/history.ts';
import { runLine } from '../chat/line.ts';
import { runRepl } from '../chat/repl.ts';
import { readStdin } from '../chat/stdin.ts';
import { openTerminal } from '../chat/terminal.ts';
import { createAnswerTranscript, createLiveTranscript, type Transcript } from '../chat/transcript.ts';
import { approveDownload } from '../download.ts';
import type { Io } from '../io.ts';
import { createStatus, type Status } from '../views/status.ts';

export interface ChatFlags extends Pick<OpenChatOptions, 'sandbox' | 'protocol'> {
  prompt?: string;
  model?: string;
  allowWrites?: boolean;
  allowUnsandboxed?: boolean;
  allowHosted?: boolean;
  context?: number;
  yes?: boolean;
  json?: boolean;
  resume?: boolean;
  skills?: string[];
}

export async function runChatCommand(flags: ChatFlags, cliIo: Io): Promise<void> {
  const { prompt } = flags;
  if (prompt?.trim() === '') throw new InputError('no-prompt', 'The prompt after -p is empty.');
  if (flags.json && prompt === undefined) throw new InputError('bad-usage', '--json needs -p.');
  const resumed = flags.resume ? readConversation(cliIo.host) : undefined;
  if (flags.allowUnsandboxed) assertHostShell('--allow-unsandboxed');
  const status = createStatus(cliIo);
  const transcript = await createTranscript(flags, status, cliIo);
  const terminal = prompt === undefined ? openTerminal(cliIo) : undefined;
  const io: Io = { ...cliIo, ...terminal?.io, inChat: true, skillDirectories: flags.skills };

  const grantedAccess = new Set<Access>();
  if (flags.allowWrites) grantedAccess.add('write');
  if (flags.allowUnsandboxed) grantedAccess.add('write').add('unsandboxed');
  const approvalIo = terminal ? io : { ...io, ask: undefined };
  try {
    const chat = await openChat({
      host: io.host,
      model: flags.model ?? resumed?.model,
      messages: resumed?.messages,
      skillDirectories: flags.skills,
      sandbox: flags.sandbox,
      protocol: flags.protocol,
      contextLimit: flags.context,
      approvals: createPromptApprovals(grantedAccess, approvalIo, transcript),
      approveHosted: flags.allowHosted ? () => true : createHostedApproval(approvalIo, transcript),
      approveDownload:
        flags.model || flags.yes
          ? undefined
          : (repository, bytes) => {
              transcript.endLine();
              return approveDownload(repository, bytes, io);
            },
      onEvent: status.renderEvent,
    });
    const lineContext = {
      chat,
      io,
      transcript,
      readInput: terminal ? undefined : () => readStdin(io),
      onTurnEnd: terminal || resumed ? createConversationSaver(chat, io) : undefined,
    };
    await (terminal ? runRepl(lineContext, terminal) : runLine(prompt ?? '', lineContext)).finally(
      chat.close,
    );
    if (flags.json) await printTurnJson(chat, resumed?.messages.length ?? 0, io);
  } finally {
    terminal?.close();
  }
}

async function createTranscript({ prompt, json }: ChatFlags, status: Status, io: Io): Promise<Transcript> {
  if (prompt !== undefined) return createAnswerTranscript(io, status, json ? () => undefined : io.print);
  if (!io.canRedraw || !process.stdout.isTTY) return createLiveTranscript(io, status);
  const { createMarkdownStream } = await import('../chat/markdown.ts');
  return createLiveTranscript(io, status, () => createMarkdownStream(process.stdout.columns || 80));
}

/** A conversation is not saved from the first prompt that the input history would omit. A failed write warns once. */
function createConversationSaver(chat: Chat, io: Io): () => void {
  let isDisabled = false;
  return () => {
    const messages = chat.getMessages();
    const isSensitive = messages.some(
      (message) => message.role === 'user' && SENSITIVE_LINE.test(message.text),
    );
    if (isDisabled || isSensitive || messages.length === 0) return;
    try {
      saveConversation({ model: chat.getModelId(), messages }, io.host);
    } catch (error) {
      isDisabled = true;
      io.printStderr(`warning: This conversation cannot be resumed: ${getErrorMessage(error)}`);
    }
  };
}

async function printTurnJson(chat: Chat, firstMessageIndex: number, io: Io): Promise<void> {
  const { computeChatCost } = await import('../../api/chat-cost.ts');
  const { loadedSkills = [], end = null } = chat.getLastTurn() ?? {};
  const messages = chat
    .getMessages()
    .slice(firstMessageIndex)
    .map((message) => ({ ...message, raw: undefined }));
  const reply = end && end !== 'steps' ? getFinalReply({ messages }) : '';
  const models = await computeChatCost({ modelCalls: chat.getModelCalls() }, io);
  io.printJson({ reply, end, loadedSkills, messages, models });
}
