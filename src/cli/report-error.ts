import { CommanderError } from 'commander';
import { InputError } from '../runtime/errors.ts';
import { EXIT_INCOMPLETE, EXIT_INTERRUPTED, type Io } from './io.ts';

/** These can occur after paid model calls, and exit code 2 guarantees that there were none. */
const INCOMPLETE_CODES = [
  'cannot-store',
  'not-stored',
  'cannot-write',
  'file-changed',
  'not-utf8',
  'controls-failed',
  'unmeasured',
];

/** Prints `error` to stderr, and returns its exit code. */
export function reportError(error: unknown, io: Io): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof Error && error.name === 'AbortError') return EXIT_INTERRUPTED;
  if (error instanceof InputError) {
    io.printStderr([`error: ${error.message}`, error.hint].filter(Boolean).join('\n'));
    return INCOMPLETE_CODES.includes(error.code) ? EXIT_INCOMPLETE : 2;
  }
  // Exit code 1 is reserved for a failed threshold.
  const detail = error instanceof Error ? ('syscall' in error ? error.message : error.stack) : error;
  io.printStderr(`error: ${detail}`);
  return EXIT_INCOMPLETE;
}
