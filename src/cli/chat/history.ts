import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getErrorMessage } from '../../runtime/errors.ts';
import { readText } from '../../runtime/text-file.ts';
import type { Io } from '../io.ts';

export const HISTORY_SIZE = 500;

/** A URL's user name or query may be a token. */
export const SENSITIVE_LINE = /^\s|:\/\/\S*[@?]/;

/** Loads the input history, newest first. A file error disables it, with one warning. */
export function openHistory(io: Io): { lines: string[]; add(line: string): void } {
  const file = join(io.host.cacheDir, 'chat-history');
  let isDisabled = false;
  function tryFileOperation<T>(operation: () => T): T | undefined {
    try {
      return isDisabled ? undefined : operation();
    } catch (error) {
      isDisabled = true;
      io.printStderr(`warning: Input history is disabled: ${getErrorMessage(error)}`);
      return undefined;
    }
  }

  const text = tryFileOperation(() => (existsSync(file) ? readText(file) : '')) ?? '';
  return {
    lines: text.split('\n').filter(Boolean).slice(-HISTORY_SIZE).reverse(),
    add(line) {
      if (!line || SENSITIVE_LINE.test(line)) return;
      tryFileOperation(() => {
        mkdirSync(dirname(file), { recursive: true });
        appendFileSync(file, `${line}\n`, { mode: 0o600 });
      });
    },
  };
}
