import * as z from 'zod';
import { listLoopbackPorts, parseRequestPattern } from '../../runtime/sandbox/http/pattern.ts';
import { createObjectSchema } from './document.ts';
import { createIntegerSchema, textSchema } from './values.ts';

export const requestPatternSchema = z
  .string()
  .refine(parseRequestPattern, 'expected a method and a URL, such as "GET https://example.test/jobs/*"');

const describeInvalidKey: z.core.$ZodErrorMap = (issue) =>
  issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined;

const headersSchema = z.record(
  z
    .string()
    .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'expected a header name')
    .refine((name) => !/^(content-length|transfer-encoding)$/i.test(name), 'the server sets this header'),
  textSchema.refine((value) => /^[\t -~\xa0-\xff]*$/.test(value), 'expected one line of Latin-1 text'),
  { error: describeInvalidKey },
);

const responseSchema = z.preprocess(
  (value) => value ?? {},
  createObjectSchema({
    status: createIntegerSchema(200, 599),
    headers: headersSchema,
    body: textSchema,
    json: z.unknown(),
  })
    .partial()
    .refine(({ body, json }) => body === undefined || json === undefined, 'use either "body" or "json"'),
);

/** A case's `http`. */
export const httpSchema = z.record(
  requestPatternSchema,
  z
    .preprocess((value) => [value].flat(), z.array(responseSchema))
    .refine((responses) => responses.length > 0, 'a list needs at least one response'),
  { error: describeInvalidKey },
);

/** Why a case with `http` does not record the requests that match `pattern`. Undefined if it records them. */
export function explainUnrecordedRequest(
  pattern: string,
  http: object | undefined,
  stubs: object | undefined,
): string | undefined {
  if (!http) return 'requests are recorded only in a case with "http"; `http: {}` is enough';
  const client = Object.keys(stubs ?? {}).find((key) => /^(curl|wget)$/.test(key));
  if (client)
    return `the stub "${client}" sends no request, so none is recorded; answer it with "http" instead`;
  const [port] = listLoopbackPorts([pattern]);
  return port === undefined || listLoopbackPorts(Object.keys(http)).includes(port)
    ? undefined
    : `a request to localhost is recorded only if a key of "http" has its port; add "${pattern}" there`;
}
