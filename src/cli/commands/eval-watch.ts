import { createContext } from '../../api/context.ts';
import type { EvalInput } from '../../api/evaluate.ts';
import { createWatchSession } from '../../api/watch.ts';
import { InputError } from '../../runtime/errors.ts';
import { createFileWatcher } from '../file-watcher.ts';
import type { Io } from '../io.ts';
import { renderChangedCases } from '../views/comparison.ts';
import { createStatus } from '../views/status.ts';
import { type EvalFlags, getModelContextOptions } from './eval-options.ts';
import { printRunResult } from './eval-results.ts';

const WAITING = 'Watching for changes. Ctrl-C ends it.';

/** An error in the first run ends the command, as it does without `--watch`. A later one waits for the next save. */
export async function runWatchCommand(input: EvalInput, flags: EvalFlags, io: Io): Promise<void> {
  const signal = io.getInterruptSignal();
  const status = createStatus(io, flags.quiet);
  await using context = createContext({
    ...getModelContextOptions(flags, io),
    host: io.host,
    onEvent: status.renderEvent,
  });
  using session = createWatchSession(input, context);
  const watcher = createFileWatcher(session.reportsDirectory, signal, context.emitWarning);

  /** Returns whether anything ran. */
  async function evaluateChanges(): Promise<boolean> {
    const result = await session.evaluate(watcher.addPaths).finally(status.clear);
    if (!result) return false;
    if (result.changes) io.print(`\n${'─'.repeat(Math.min(io.columns, 80))}\n`);
    await printRunResult(result, { quiet: flags.quiet, verbose: flags.verbose }, io);
    if (result.changes) io.printStyled(`\n${renderChangedCases(result.changes, io.colors)}`);
    return true;
  }

  try {
    await evaluateChanges();
    if (!signal.aborted) io.printStderr(WAITING);
    let lastError: string | undefined;
    while (await watcher.waitForChange()) {
      const outcome = await evaluateChanges().catch((error) =>
        signal.aborted ? false : formatRecoverableError(error),
      );
      if (typeof outcome === 'string' && outcome !== lastError) io.printStderr(`${outcome}\n${WAITING}`);
      else if (outcome === true && !signal.aborted) io.printStderr(WAITING);
      else if (outcome === false && lastError)
        io.printStderr(`That is fixed, and the last results stand.\n${WAITING}`);
      lastError = typeof outcome === 'string' ? outcome : undefined;
    }
  } finally {
    await watcher.close();
  }
}

/** A failed system call is recoverable too, since an editor may be in the middle of replacing a file. */
function formatRecoverableError(error: unknown): string {
  if (error instanceof InputError) return [`error: ${error.message}`, error.hint].filter(Boolean).join('\n');
  if (error instanceof Error && 'syscall' in error) return `error: ${error.message}`;
  throw error;
}
