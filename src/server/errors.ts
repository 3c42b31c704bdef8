import { getErrorMessage, InputError } from '../runtime/errors.ts';
import type { ErrorInfo } from './protocol.ts';

export function toErrorInfo(error: unknown): ErrorInfo {
  if (error instanceof InputError) return { code: error.code, message: error.message, hint: error.hint };
  return { code: 'internal', message: getErrorMessage(error) };
}

/** The stack of an error that indicates a defect, or else undefined. */
export function getDefectStack(error: unknown): string | undefined {
  const isDefect =
    error instanceof Error && ['TypeError', 'RangeError', 'ReferenceError'].includes(error.name);
  return isDefect ? error.stack : undefined;
}
