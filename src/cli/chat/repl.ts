import { listAllCompletions } from '../../api/chat-line.ts';
import { pluralize } from '../../runtime/text.ts';
import { reportError } from '../report-error.ts';
import { printDiagnostics } from '../views/diagnostics.ts';
import { createSlashCommands, type LineContext, runLine } from './line.ts';
import type { Terminal } from './terminal.ts';

/** Runs lines until the end of input, even after an error. Piped input exits with the last error's exit code. */
export async function runRepl(baseContext: LineContext, terminal: Terminal): Promise<void> {
  const { chat, transcript, io: baseIo } = baseContext;
  const io = baseIo.askQuestion ? { ...baseIo, setExitCode: () => undefined } : baseIo;
  const quitController = new AbortController();
  const context: LineContext = { ...baseContext, io, quit: () => quitController.abort() };
  const { skills, diagnostics } = await chat.discoverSkills();
  printDiagnostics(diagnostics, io);
  io.printStderr(
    `${chat.getModelId()} · ${pluralize(skills.length, 'skill')} · sandbox: ${chat.sandbox} · /help`,
  );

  while (!quitController.signal.aborted) {
    const line = await terminal.readLine((input) => listCompletions(input, context));
    if (line === undefined) return;
    if (!line.trim()) continue;
    await runLine(line, context).catch((error) => {
      if (io.getInterruptSignal().aborted) return transcript.printNotice('[cancelled]');
      const exitCode = reportError(error, io);
      if (exitCode !== 0) io.setExitCode(exitCode);
    });
  }
}

/** Returns the full lines that complete `input`. */
export async function listCompletions(input: string, context: LineContext): Promise<string[]> {
  if (!input.startsWith('/')) return [];
  const completions = await listAllCompletions(context.chat, createSlashCommands(context).specs);
  return completions
    .map(({ text }) => text)
    .filter((text) => text.startsWith(input) && text.indexOf(' ', input.length) === text.length - 1);
}
