import {
  findNodeAtLocation,
  getNodeValue,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from 'jsonc-parser';
import type * as z from 'zod';
import { InputError } from './errors.ts';
import { MAX_NESTING_DEPTH, NESTING_LIMIT_MESSAGE } from './nesting.ts';
import { getLineNumber } from './text.ts';

/** The file name, `code` and `hint` for the `InputError` that invalid JSON causes. */
interface JsonOrigin {
  file: string;
  code: string;
  hint?: string;
}

/** Parses and validates JSON with comments and trailing commas. Blank text parses as `{}`. */
export function parseJson<T>(text: string, schema: z.ZodType<T>, { file, code, hint }: JsonOrigin): T {
  const createError = (offset: number, message: string): InputError =>
    new InputError(code, `${file}:${getLineNumber(text, offset)}: ${message}`, hint);
  let depth = 0;
  const onBegin = (offset: number): void => {
    if (++depth > MAX_NESTING_DEPTH) throw createError(offset, NESTING_LIMIT_MESSAGE);
  };
  const onEnd = (): void => void depth--;
  visit(text, { onArrayBegin: onBegin, onObjectBegin: onBegin, onArrayEnd: onEnd, onObjectEnd: onEnd });
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
    throw createError(errors[0].offset, `This is not valid JSON: ${cause.toLowerCase()}.`);
  }
  const result = schema.safeParse(tree ? getNodeValue(tree) : {});
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0] as z.core.$ZodIssue;
  const node = tree && findNodeAtLocation(tree, path as (string | number)[]);
  throw createError(node?.offset ?? 0, path.length > 0 ? `"${path.join('.')}": ${message}` : message);
}
