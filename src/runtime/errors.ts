/** An error in the user's input or configuration. The CLI prints it with its hint and exits 2. */
export class InputError extends Error {
  override readonly name = 'InputError';
  /** A stable identifier, such as `bad-suite` or `missing-key`. */
  readonly code: string;
  /** How to fix the error. */
  readonly hint: string | undefined;

  constructor(code: string, message: string, hint?: string) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

/** A message about one line of a file. */
export interface Diagnostic {
  file: string;
  line: number;
  rule: string;
  severity: 'error' | 'warning' | 'info';
  message: string;
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node.js error, such as `ENOENT`, or an empty string. */
export const getErrorCode = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? '';

/** Wraps the error of a failed write, since Node's message has no path if the file was already open. The CLI exits 3. */
export function createWriteError(path: string, cause: unknown, hint?: string): InputError {
  const reason = getErrorMessage(cause).replace(/, \w+( '.*')?$/s, '');
  return new InputError('cannot-write', `Cannot write ${path}: ${reason}.`, hint);
}

/** The message of `error`, followed on the same line by its hint, if it has one. */
export function formatErrorWithHint(error: unknown): string {
  const hint = error instanceof InputError && error.hint;
  return hint ? `${error.message} ${hint}` : getErrorMessage(error);
}
