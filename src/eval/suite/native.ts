import { posix } from 'node:path';
import * as z from 'zod';
import type { MockTool } from '../../runtime/tools/mock.ts';
import { createObjectSchema, createSuiteError, type ParsedDocument, validateDocument } from './document.ts';
import { createCaseLabels, type SuiteDraft } from './draft.ts';
import { expectationSchema, findCalledCheckError } from './expect.ts';
import { explainUnrecordedRequest, httpSchema } from './http.ts';
import { createMockTools, mcpSchema, toolsSchema } from './mock-tools.ts';
import { packagesSchema } from './packages.ts';
import { conditionsSchema, readingSchema, toReadingOverrides } from './reading.ts';
import {
  booleanSchema,
  createIndexedListSchema,
  createIntegerSchema,
  createOptionalSchema,
  filePathSchema,
  fractionSchema,
  nonEmptyTextSchema,
  numberSchema,
  tagsSchema,
  textListSchema,
  textSchema,
} from './values.ts';
import { variablesSchema } from './variables.ts';

export const repeatsSchema = createIntegerSchema(1, 1000);
export const maxStepsSchema = createIntegerSchema(1, 500);

const createSectionSchema = <Shape extends z.ZodRawShape>(shape: Shape) =>
  createOptionalSchema(createObjectSchema(shape).partial());

const createPathMapSchema = <T>(valueSchema: z.ZodType<T>): z.ZodType<Record<string, T> | undefined> =>
  createOptionalSchema(
    z.record(filePathSchema, valueSchema, {
      error: (issue) => (issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined),
    }),
  );

const thinkingSchema = z.preprocess(
  (value) => booleanSchema.safeParse(value).data ?? (typeof value === 'string' ? value.toLowerCase() : value),
  z.union([z.boolean(), z.enum(['low', 'medium', 'high'])], 'expected true, false, low, medium or high'),
);

const wrapPrompt = (value: unknown): unknown => (typeof value === 'object' ? value : { prompt: value });
const positiveSchema = createObjectSchema({ prompt: nonEmptyTextSchema, tags: tagsSchema.optional() });
const negativeSchema = createObjectSchema({
  ...positiveSchema.shape,
  instead: nonEmptyTextSchema.optional(),
});
const stubSchema = createSectionSchema({
  stdout: textSchema,
  stderr: textSchema,
  exit: createIntegerSchema(0, 255),
});
const stubsSchema = createOptionalSchema(
  z.record(
    z.string().refine((key) => filePathSchema.safeParse(key.split(/\s/)[0]).success),
    z
      .preprocess((value) => [value].flat(), z.array(stubSchema))
      .refine((responses) => responses.length > 0, 'a list needs at least one response'),
    {
      error: (issue) =>
        issue.code === 'invalid_key'
          ? 'expected a program or the relative path of a file, without ".."'
          : undefined,
    },
  ),
);
const checksSchema = createIndexedListSchema(expectationSchema);

const followCaseSchema = createObjectSchema({
  name: textSchema.optional(),
  prompt: nonEmptyTextSchema,
  tags: tagsSchema.optional(),
  files: createPathMapSchema(z.preprocess((content) => content ?? '', textSchema)),
  fixtures: textListSchema.optional(),
  env: createOptionalSchema(variablesSchema),
  setup: textListSchema.optional(),
  stubs: stubsSchema,
  http: createOptionalSchema(httpSchema),
  mcp: createOptionalSchema(mcpSchema),
  tools: createOptionalSchema(toolsSchema),
  replies: textListSchema.optional(),
  conditions: conditionsSchema.optional(),
  expect: checksSchema.refine((checks) => checks.length > 0, 'a case needs at least one check'),
}).superRefine(({ files = {}, http, stubs, expect }, context) => {
  // An entry with an error has not been transformed into checks.
  for (const [index, checks] of expect.filter((entry) => Array.isArray(entry))) {
    const [message] = checks.flatMap(
      (check) => (check.type === 'requested' && explainUnrecordedRequest(check.request, http, stubs)) || [],
    );
    if (message) context.addIssue({ code: 'custom', path: ['expect', index], message });
  }
  const nestedPath = Object.keys(files).find((path) => Object.hasOwn(files, posix.dirname(path)));
  const message = 'its parent directory is also listed as a file';
  if (nestedPath) context.addIssue({ code: 'custom', path: ['files', nestedPath], message });
});

export const suiteSchema = createObjectSchema({
  $schema: textSchema,
  skill: nonEmptyTextSchema,
  alongside: textListSchema,
  trigger: createSectionSchema({
    should: createIndexedListSchema(z.preprocess(wrapPrompt, positiveSchema)),
    should_not: createIndexedListSchema(z.preprocess(wrapPrompt, negativeSchema)),
  }),
  reading: readingSchema,
  follow: createIndexedListSchema(followCaseSchema),
  packages: createOptionalSchema(packagesSchema),
  thresholds: createSectionSchema({
    fires: fractionSchema,
    false_fires: fractionSchema,
    follows: fractionSchema,
  }),
  repeats: repeatsSchema,
  max_steps: maxStepsSchema,
  sampling: createSectionSchema({
    temperature: numberSchema.pipe(z.number().min(0)),
    top_p: fractionSchema,
    top_k: createIntegerSchema(1),
    repeat_penalty: numberSchema.pipe(z.number().positive()),
    max_tokens: createIntegerSchema(1),
    thinking: thinkingSchema,
  }),
}).partial();

/** Reads a suite in skillgauge's format. */
export function readNativeSuite(document: ParsedDocument): SuiteDraft {
  const { file, getLine } = document;
  const suite = validateDocument(suiteSchema, document);
  const triggerCases = (['should', 'should_not'] as const).flatMap((key) =>
    (suite.trigger?.[key] ?? []).map(([index, entry]) => ({
      kind: 'trigger' as const,
      line: getLine(['trigger', key, index]),
      shouldFire: key === 'should',
      ...entry,
    })),
  );
  const reading = toReadingOverrides(suite.reading, (index) => getLine(['reading', index]));
  if (reading.length > 0 && !suite.follow?.length)
    throw createSuiteError(
      file,
      getLine(['reading']),
      '`reading` applies to follow cases, and this suite has none.',
    );
  const followCases = (suite.follow ?? []).map(([index, entry]) => ({
    kind: 'follow' as const,
    line: getLine(['follow', index]),
    ...createCaseLabels(entry),
    prompt: entry.prompt,
    files: mapValues(entry.files, (content) => ({ text: content })),
    fixtures: entry.fixtures?.map((path) => ({ paths: [path] })),
    ...(Object.keys(entry.env ?? {}).length > 0 && { env: entry.env }),
    setup: joinCommands(entry.setup ?? []),
    stubs: mapValues(entry.stubs, (responses) =>
      responses.length > 1 ? responses.map((stub) => stub ?? {}) : (responses[0] ?? {}),
    ),
    ...(entry.http && { http: entry.http }),
    ...(suite.packages && { packages: suite.packages }),
    ...readMockTools(entry, index, document),
    replies: entry.replies ?? [],
    ...((reading.length > 0 || entry.conditions) && {
      reading: [
        ...reading,
        ...toReadingOverrides(entry.conditions, (item) => getLine(['follow', index, 'conditions', item])),
      ],
    }),
    expect: entry.expect.flatMap(([, checks]) => checks),
  }));
  return {
    file,
    skill: suite.skill ? { ref: suite.skill, line: getLine(['skill']) } : undefined,
    alongside: suite.alongside?.map((ref, index) => ({ ref, line: getLine(['alongside', index]) })),
    cases: [...triggerCases, ...followCases],
    thresholds: toCamelCaseKeys(suite.thresholds ?? {}),
    repeats: suite.repeats,
    maxSteps: suite.max_steps,
    sampling: suite.sampling && toCamelCaseKeys(suite.sampling),
  };
}

/** Also validates the case's `called` checks, which may name these tools. */
function readMockTools(
  entry: z.infer<typeof followCaseSchema>,
  caseIndex: number,
  { file, getLine }: ParsedDocument,
): { tools?: MockTool[] } {
  const tools = createMockTools(entry);
  for (const [index, checks] of entry.expect) {
    const message = checks.map((check) => findCalledCheckError(check, tools)).find(Boolean);
    if (message)
      throw createSuiteError(file, getLine(['follow', caseIndex, 'expect', index]), `expect: ${message}`);
  }
  return tools.length > 0 ? { tools } : {};
}

/** The braces prevent a trailing newline or comment in a command from breaking the `&&` chain. */
export function joinCommands(commands: string[]): string | undefined {
  return commands.length > 1 ? commands.map((command) => `{ ${command}\n}`).join(' && ') : commands[0];
}

function mapValues<From, To>(
  record: Record<string, From> | undefined,
  map: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record ?? {}).map(([key, value]) => [key, map(value)]));
}

/** Omits undefined values, which would override a default when spread over it. */
function toCamelCaseKeys(record: object): object {
  const toCamelCase = (key: string): string => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const entries = Object.entries(record).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries.map(([key, value]) => [toCamelCase(key), value]));
}
