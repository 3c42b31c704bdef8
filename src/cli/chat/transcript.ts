import type { ChatEvent } from '../../runtime/chat/chat.ts';
import { createChunkEscaper, escapeTerminal } from '../../runtime/escape.ts';
import type { ToolCall } from '../../runtime/models/model.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { ToolOutput } from '../../runtime/tools/tool.ts';
import type { Io } from '../io.ts';
import type { Status } from '../views/status.ts';
import type { MarkdownStream } from './markdown.ts';

const WAITING_LABEL = 'Waiting for the model';
const PREVIEW_LENGTH = 60;

/** Renders the events of a turn. */
export interface Transcript {
  isStreaming: boolean;
  renderEvent(event: ChatEvent): void;
  printNotice(text: string): void;
  /** Shows the elapsed time in a terminal, until the next output. */
  showSpinner(): void;
  /** Ends the current line, so that other output can follow. */
  endLine(): void;
}

/** For the REPL: streams every event to stdout. With `createMarkdown`, a reply is rendered block by block. */
export function createLiveTranscript(
  io: Io,
  status: Status,
  createMarkdown?: () => MarkdownStream,
): Transcript {
  const { dim, green, red } = io.colors;
  let openLine: 'text' | 'call' | undefined;
  let hasStreamedText = false;
  let markdown: MarkdownStream | undefined;
  let previewText = '';
  const showSpinner = () => status.showSpinner(WAITING_LABEL);
  const escapeChunk = createChunkEscaper();
  const write = (text: string) => process.stdout.write(escapeChunk(text));
  const formatLabel = (call: ToolCall) => dim(escapeTerminal(formatCall(call, io)));

  function endLine(): void {
    status.clear();
    if (markdown) write(markdown.finish());
    [markdown, previewText] = [undefined, ''];
    if (openLine) write('\n');
    openLine = undefined;
  }

  function printNotice(text: string): void {
    endLine();
    io.printStyled(dim(escapeTerminal(text)));
  }

  /** The spinner shows the end of the text that is not rendered yet. */
  function writeMarkdown(stream: MarkdownStream, text: string): void {
    const lines = stream.push(escapeTerminal(text));
    if (lines) {
      status.clear();
      write(lines);
    }
    previewText = (lines ? (text.split('\n').at(-1) ?? '') : previewText + text).slice(-PREVIEW_LENGTH);
    status.showSpinner(truncateLine(previewText));
  }

  function writeReplyText(text: string): void {
    if (!text) return;
    if (!hasStreamedText) endLine();
    hasStreamedText = true;
    markdown ??= createMarkdown?.();
    if (markdown) return void writeMarkdown(markdown, text);
    write(escapeTerminal(text));
    openLine = text.endsWith('\n') ? undefined : 'text';
  }

  function renderEvent(event: ChatEvent): void {
    if (event.type === 'text') {
      writeReplyText(event.delta);
      return;
    }
    if (event.type === 'restart' && hasStreamedText)
      printNotice('(That reply broke off and is discarded. Asking again.)');
    if (event.type === 'reply' && !hasStreamedText) writeReplyText(event.reply.message.text);
    hasStreamedText = false;
    if (event.type === 'notice') printNotice(event.text);
    if (event.type === 'result') {
      const outcomeText = (event.outcome.isError ? red : green)(escapeTerminal(formatOutcome(event.outcome)));
      write(`${openLine === 'call' ? '' : formatLabel(event.call)} ${outcomeText}`);
      openLine = 'call';
    }
    endLine();
    if (event.type === 'result' && event.outcome.finalReply) io.print(event.outcome.finalReply);
    if (['result', 'notice', 'restart'].includes(event.type)) showSpinner();
    if (event.type === 'call') {
      write(formatLabel(event.call));
      openLine = 'call';
    }
  }

  return {
    isStreaming: true,
    renderEvent,
    printNotice,
    showSpinner,
    endLine() {
      hasStreamedText = false;
      endLine();
    },
  };
}

/** For `-p`: prints the final reply to stdout, and everything else to stderr. `printReply` replaces `io.print`. */
export function createAnswerTranscript(io: Io, status: Status, printReply = io.print): Transcript {
  const showSpinner = () => status.showSpinner(WAITING_LABEL);
  function renderEvent(event: ChatEvent): void {
    status.clear();
    if (event.type === 'notice') io.printStderr(event.text);
    if (event.type === 'result')
      io.printStderr(`${formatCall(event.call, io)} ${formatOutcome(event.outcome)}`);
    if (event.type === 'result' && event.outcome.finalReply) printReply(event.outcome.finalReply);
    if (event.type !== 'reply') return void showSpinner();
    const { text, calls } = event.reply.message;
    if (text.trim()) (calls.length > 0 ? io.printStderr : printReply)(text.trimEnd());
  }
  function printNotice(text: string): void {
    status.clear();
    io.printStderr(text);
  }
  return { isStreaming: false, renderEvent, printNotice, showSpinner, endLine: status.clear };
}

function formatCall({ name, input }: ToolCall, { host }: Io): string {
  const subject = input.name ?? input.command ?? input.pattern ?? input.path;
  if (typeof subject !== 'string') return `[tool: ${truncateLine(name)}]`;
  return `[tool: ${truncateLine(name)}: ${truncateLine(subject.replaceAll(`${host.cwd}/`, ''), 120)}]`;
}

function formatOutcome({ isError, text }: ToolOutput): string {
  return isError ? `✗ ${truncateLine(text.trimEnd().split('\n').at(-1) ?? '', 120)}` : '✓';
}
