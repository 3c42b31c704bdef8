import * as z from 'zod';
import { InputError } from '../../runtime/errors.ts';
import { findClosest } from '../../runtime/suggest.ts';

export type ValuePath = readonly PropertyKey[];

/** A parsed file that maps each value to its source line. */
export interface ParsedDocument {
  file: string;
  value: unknown;
  getLine(path: ValuePath): number;
}

export function createSuiteError(file: string, line: number, message: string, hint?: string): InputError {
  return new InputError('bad-suite', `${file}:${line}: ${message}`, hint);
}

/** An error in another tool's file. It is a warning in a run that has a valid suite, unless the user named the file. */
export class ForeignFileError extends InputError {
  constructor(message: string, hint?: string) {
    super('bad-suite', message, hint);
  }
}

/** Splits the location from the message of `error`. The default is the first line of `defaultFile`. */
export function locateError(
  error: InputError,
  defaultFile: string,
): { file: string; line: number; message: string } {
  const [, file = defaultFile, line = 1, message = error.message] =
    /^(.+?):(\d+): (.*)$/s.exec(error.message) ?? [];
  return { file, line: Number(line), message };
}

/** A view of `document` at `path`, so that errors in `value` are reported with that subtree's lines. */
export function createSubdocument(document: ParsedDocument, path: ValuePath, value: unknown): ParsedDocument {
  return { ...document, value, getLine: (subpath) => document.getLine([...path, ...subpath]) };
}

/** A strict object schema. The error for an unknown key suggests the closest valid key. */
export function createObjectSchema<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const [key = ''] = issue.keys;
      const quotingHint = /\s|^[^a-z]/.test(key)
        ? ' If it is text with a colon in it, put the text in quotes.'
        : '';
      return `Unknown key "${key}". Did you mean "${findClosest(key, Object.keys(shape))}"?${quotingHint}`;
    },
  });
}

/** Returns the parsed value, or throws the first validation error with its file and line. */
export function validateDocument<T>(schema: z.ZodType<T>, { file, value, getLine }: ParsedDocument): T {
  const result = schema.safeParse(value, {
    error: (issue) =>
      issue.code === 'invalid_type' && issue.input == null ? 'a value is missing' : undefined,
  });
  if (result.success) return result.data;
  // A misspelled key also causes a missing-value issue, so it is reported first.
  const typo = result.error.issues.find((issue) => issue.code === 'unrecognized_keys');
  if (typo) throw createSuiteError(file, getLine([...typo.path, ...typo.keys.slice(0, 1)]), typo.message);
  const { path, message } = result.error.issues[0] as z.core.$ZodIssue;
  const key = path.findLast((segment) => typeof segment === 'string');
  throw createSuiteError(file, getLine(path), key ? `${key}: ${message}` : message);
}
