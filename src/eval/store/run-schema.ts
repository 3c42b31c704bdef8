import * as z from 'zod';
import type { Check } from '../data/case.ts';

// The fields of a stored run that its readers dereference. Other fields pass through unchecked.

const nonNegative = z.number().min(0);
/** Format 1 stored token counts as the server sent them. */
const tokenCount = z.number().or(z.string());
const strings = z.array(z.string());
const fileContent = z.record(z.string(), z.unknown());

const textTest = z.union([
  z.object({ op: z.enum(['equals', 'contains', 'matches']), value: z.string() }),
  z.object({ op: z.literal('schema'), schema: z.object({}) }),
]);

const CHECK_FIELDS: Record<Check['type'], z.ZodRawShape> = {
  reply: { test: textTest },
  file: { path: z.string(), test: textTest.optional() },
  wrote: { path: z.string() },
  read: { path: z.string() },
  requested: { request: z.string(), tests: z.array(textTest) },
  ran: { commands: strings },
  steps: { steps: z.array(nonNegative) },
  command: { command: z.string() },
  judge: { expectation: z.string() },
  ...{ called: {}, limit: {}, custom: {}, unsupported: {} },
};
const checkVariants = Object.entries(CHECK_FIELDS).map(([type, fields]) =>
  z.object({ type: z.literal(type), ...fields }),
);
const check = z.discriminatedUnion('type', checkVariants as unknown as [z.ZodObject]);

const caseFields = { id: z.string(), line: nonNegative, prompt: z.string() };
const testCase = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('trigger'), ...caseFields, shouldFire: z.boolean() }),
  z.object({
    kind: z.literal('follow'),
    ...caseFields,
    files: z.record(z.string(), fileContent),
    stubs: z.object({}),
    replies: strings,
    expect: z.array(check),
    reading: z.array(z.object({ commands: strings.optional(), add: strings.optional() })).optional(),
  }),
]);

const skill = z.object({
  name: z.string(),
  file: z.string(),
  source: z.string(),
  guestDir: z.string(),
  files: strings,
  fileHashes: z.object({}),
  instructions: z.array(
    z.object({ line: nonNegative, text: z.string(), commands: z.array(z.object({ command: z.string() })) }),
  ),
});

export const selfTestSchema = z.object({
  method: z.enum(['probability', 'quotation']),
  statements: nonNegative,
  correct: nonNegative,
  falsePasses: nonNegative,
  passed: z.boolean(),
});

export const runHeaderSchema = z
  .object({
    id: z.string(),
    startedAt: z.string(),
    sandbox: z.string(),
    extendedCases: z.array(z.object({})).optional(),
    shards: z.object({ held: z.array(nonNegative), count: nonNegative.max(1000) }).optional(),
    models: z.array(
      z.object({ id: z.string(), protocol: z.string(), help: strings, sampling: z.object({}) }),
    ),
    judge: z
      .object({
        id: z.string(),
        key: z.string(),
        itself: strings,
        selfTests: z.array(selfTestSchema).optional(),
      })
      .optional(),
    skills: z.record(z.string(), skill),
    descriptions: z.record(z.string(), z.string()),
    suites: z.array(
      z.object({
        file: z.string(),
        skill: z.string(),
        alongside: strings,
        repeats: nonNegative.max(1000),
        thresholds: z.record(z.string(), z.number()),
        cases: z.array(testCase),
      }),
    ),
  })
  .refine(({ skills, suites }) => suites.every((suite) => Object.hasOwn(skills, suite.skill)), {
    path: ['suites'],
    message: 'A suite names a skill that is not in "skills"',
  });

const message = z.discriminatedUnion('role', [
  z.object({ role: z.literal('user'), text: z.string() }),
  z.object({
    role: z.literal('assistant'),
    text: z.string(),
    calls: z.array(z.object({ name: z.string(), input: z.object({}) })),
  }),
  z.object({ role: z.literal('tool'), results: z.array(z.object({ name: z.string(), text: z.string() })) }),
]);

export const trialSchema = z.object({
  key: z.string(),
  skill: z.string(),
  model: z.string(),
  caseId: z.string(),
  arm: z.enum(['skill', 'baseline']),
  repeat: nonNegative,
  end: z.string(),
  unmeasured: z.string().optional(),
  messages: z.array(message),
  loaded: strings,
  requests: z.array(z.object({ method: z.string(), url: z.string(), body: z.string() })).optional(),
  networkGap: z.string().optional(),
  commands: z.array(z.object({ executed: z.array(z.object({ argv: strings, cwd: z.string() })) })),
  files: z.record(z.string(), fileContent.nullable()),
  wrote: strings,
  workspace: z
    .object({
      entries: z.record(z.string(), fileContent),
      written: strings,
      touched: strings,
      unlisted: strings,
      calls: z.array(z.object({ written: strings, touched: strings })).optional(),
    })
    .optional(),
  documents: z
    .record(z.string(), z.object({ text: z.string() }).or(z.object({ error: z.string() })))
    .optional(),
  steps: nonNegative,
  ms: z.number(),
  usage: z.object({ input: tokenCount, output: tokenCount }),
  opened: z.object({}),
  graded: z.record(z.string(), z.object({ status: z.enum(['pass', 'fail', 'unmeasured']) })),
});

/** The first violation as "path: message", or undefined if `value` is valid. */
export function findViolation(schema: z.ZodType, value: unknown): string | undefined {
  const issue = schema.safeParse(value).error?.issues[0];
  return issue && (issue.path.length > 0 ? `"${issue.path.join('.')}": ${issue.message}` : issue.message);
}
