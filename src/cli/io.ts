import { styleText } from 'node:util';
import type { createContext } from '../api/context.ts';
import type { ConfirmCost } from '../api/cost-estimate.ts';
import { hostOf } from '../api/host.ts';
import { escapeCiCommands, escapeTerminal, formatSafeJson } from '../runtime/escape.ts';
import type { Host } from '../runtime/host.ts';

const STYLES = ['bold', 'cyan', 'dim', 'green', 'red', 'yellow'] as const;
export type Colors = Record<(typeof STYLES)[number], (text: string) => string>;

export function createColors(enabled: boolean): Colors {
  const entries = STYLES.map((style) => [
    style,
    (text: string) => (enabled ? styleText(style, text, { validateStream: false }) : text),
  ]);
  return Object.fromEntries(entries);
}

/** A command's access to the host and the terminal. The process and the chat REPL each provide one. */
export interface Io {
  host: Host;
  /** Aborted by Ctrl-C. Call it only for a graceful shutdown: before the first call, Ctrl-C exits immediately. */
  getInterruptSignal(): AbortSignal;
  /** Prints a result to stdout, and escapes its control characters and CI workflow commands. */
  print(text: string): void;
  /** Prints a result that contains `colors`. The caller must apply `escapeTerminal` to its untrusted parts. */
  printStyled(text: string): void;
  /** Prints output that its renderer has already escaped, such as a report with intentional workflow commands. */
  printVerbatim(text: string): void;
  printJson(value: unknown): void;
  /** Prints progress or a warning, with the same escaping as `print`. */
  printStderr(text: string): void;
  /** Undefined if the terminal is not interactive. */
  askQuestion?(question: string): Promise<string>;
  colors: Colors;
  /** Whether stderr may be redrawn. */
  canRedraw: boolean;
  /** The terminal width, or Infinity if stdout is piped. */
  columns: number;
  setExitCode(code: number): void;
  /** True if the command was entered as a slash command in `chat`. */
  inChat?: boolean;
  /** The values of `chat --skills`. */
  skillDirectories?: string[];
  /** Set in the workbench's chat, whose commands share the server's embedded engine. */
  createContext?: typeof createContext;
  /** Set in the workbench's chat, which calls no paid model before its estimate is accepted. */
  confirmCost?: ConfirmCost;
}

export const EXIT_INTERRUPTED = 130;
/** The command could not measure or write everything. */
export const EXIT_INCOMPLETE = 3;

export function createProcessIo(): Io {
  const { env, stdout, stderr } = process;
  const supportsAnsi = !env.NO_COLOR && env.TERM !== 'dumb';
  let interruptSignal: AbortSignal | undefined;
  handleWriteErrors();

  return {
    host: hostOf(),
    getInterruptSignal() {
      interruptSignal ??= trapSignals();
      return interruptSignal;
    },
    print: (text) => stdout.write(`${escapeCiCommands(escapeTerminal(text))}\n`),
    printStyled: (text) => stdout.write(`${escapeCiCommands(text)}\n`),
    printVerbatim: (text) => stdout.write(`${text}\n`),
    printJson: (value) => stdout.write(`${formatSafeJson(value)}\n`),
    printStderr: (text) => stderr.write(`${escapeCiCommands(escapeTerminal(text))}\n`),
    askQuestion: stderr.isTTY && process.stdin.isTTY ? askQuestion : undefined,
    colors: createColors(supportsAnsi && stdout.isTTY === true),
    canRedraw: supportsAnsi && stderr.isTTY === true,
    columns: stdout.columns || Number.POSITIVE_INFINITY,
    setExitCode(code) {
      process.exitCode = code;
    },
  };
}

export async function askConfirmation(io: Io, question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await io.askQuestion?.(`${question} [y/N] `))?.trim() ?? '');
}

/**
 * A failed write to stdout or stderr does not stop the command, which may still have results to store.
 * EPIPE, as in `skillgauge skills | head`, is ignored. Any other error is reported once, and the exit code is 3.
 */
function handleWriteErrors(): void {
  let hasFailed = false;
  for (const streamName of ['stdout', 'stderr'] as const) {
    process[streamName].on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'EPIPE' || hasFailed) return;
      hasFailed = true;
      process.stderr.write(`error: Cannot write to ${streamName}: ${error.message}\n`);
    });
  }
  process.on('exit', (exitCode) => {
    if (hasFailed && exitCode !== EXIT_INTERRUPTED) process.exitCode = EXIT_INCOMPLETE;
  });
}

/** A second signal exits immediately. npm forwards the first one again, so repeats within `FORWARD_WINDOW_MS` are ignored. */
function trapSignals(): AbortSignal {
  const FORWARD_WINDOW_MS = 500;
  const controller = new AbortController();
  let firstSignalMs: number | undefined;
  const handleSignal = (): void => {
    firstSignalMs ??= Date.now();
    if (Date.now() - firstSignalMs > FORWARD_WINDOW_MS) process.exit(EXIT_INTERRUPTED);
    controller.abort();
  };
  process.on('SIGINT', handleSignal).on('SIGTERM', handleSignal).on('SIGHUP', handleSignal);
  return controller.signal;
}

async function askQuestion(question: string): Promise<string> {
  const { createInterface } = await import('node:readline/promises');
  const readline = createInterface({ input: process.stdin, output: process.stderr });
  readline.on('SIGINT', () => process.exit(EXIT_INTERRUPTED));
  const closed = new Promise<string>((resolve) => readline.once('close', () => resolve('')));
  return Promise.race([readline.question(escapeTerminal(question)), closed]).finally(() => readline.close());
}
