import * as z from 'zod';
import { isRecord } from '../../../runtime/record.ts';
import type { Check } from '../../data/case.ts';
import { booleanSchema, countSchema, createListSchema, nonEmptyTextSchema, textSchema } from '../values.ts';
import {
  convertFields,
  createCalledCheck,
  createJudgeCheck,
  createTextCheck,
  createUnsupportedCheck,
  defineField,
  type FieldConverters,
  listMatchingTools,
  NON_EMPTY_REPLY,
} from './checks.ts';

// Converts Vally's graders and constraints to checks. A grader with any other option is unsupported.

export const graderSchema = z.looseObject({
  type: nonEmptyTextSchema,
  config: z.record(z.string(), z.unknown()).nullish(),
});

export type Grader = z.infer<typeof graderSchema>;

const negate = booleanSchema.optional();
const path = nonEmptyTextSchema;

const toolMatchSchema = z.preprocess(
  (value) => (isRecord(value) ? value : { name: value }),
  z.strictObject({
    name: nonEmptyTextSchema,
    command: textSchema.optional(),
    path: textSchema.optional(),
    pattern: textSchema.optional(),
    args: z.record(z.string(), textSchema).optional(),
    min_count: countSchema.default(1),
  }),
);
const toolMatchesSchema = createListSchema(toolMatchSchema).default([]);

/** `name` is a regular expression. A required call must identify one tool. */
function convertToolMatch(match: z.infer<typeof toolMatchSchema>, isRequired: boolean): Check[] {
  const { name, command, path, pattern, args, min_count } = match;
  const patterns = Object.entries({ command, path, '*': pattern, ...args }).filter(
    (entry): entry is [string, string] => entry[1] !== undefined,
  );
  const tools = listMatchingTools(name);
  if (tools.length === 0)
    return [createUnsupportedCheck(`on ${name}`, 'needs a tool that trials do not have')];
  if (isRequired && tools.length > 1) return [createUnsupportedCheck(`on ${name}`, 'accepts several tools')];
  return tools.map((tool) =>
    createCalledCheck(tool, patterns, isRequired ? min_count : 0, isRequired ? undefined : 0),
  );
}

const createLimitField = (of: 'steps' | 'tokens' | 'calls') =>
  defineField(z.strictObject({ max: countSchema }), ({ max }) => [{ type: 'limit', of, max }]);

/** Vally passes a negated test of a file that does not exist. */
function createFileCheck(op: 'contains' | 'matches', value: string, path: string, negate?: boolean): Check[] {
  const check = createTextCheck(op, value, { path, negate });
  return [check.type === 'file' && negate ? { ...check, ifExists: true } : check];
}

/** By grader type, without `-not`. */
const GRADERS: FieldConverters = [
  [
    /^output-contains$/,
    defineField(
      z.strictObject({ substring: nonEmptyTextSchema, case_sensitive: booleanSchema.optional(), negate }),
      ({ substring, case_sensitive, negate }) => [
        createTextCheck('contains', substring, { negate, flags: case_sensitive ? undefined : 'i' }),
      ],
    ),
  ],
  [
    /^output-matches$/,
    defineField(z.strictObject({ pattern: nonEmptyTextSchema, negate }), ({ pattern, negate }) => [
      createTextCheck('matches', pattern, { negate }),
    ]),
  ],
  [/^file-exists$/, defineField(z.strictObject({ path, negate }), (config) => [{ type: 'file', ...config }])],
  [
    /^file-contains$/,
    defineField(z.strictObject({ path, value: nonEmptyTextSchema, negate }), ({ value, path, negate }) =>
      createFileCheck('contains', value, path, negate),
    ),
  ],
  [
    /^file-matches$/,
    defineField(z.strictObject({ path, pattern: nonEmptyTextSchema, negate }), ({ pattern, path, negate }) =>
      createFileCheck('matches', pattern, path, negate),
    ),
  ],
  [/^(completed|exit-success)$/, () => [NON_EMPTY_REPLY]],
  [
    /^diff-empty$/,
    defineField(z.strictObject({}), () => [{ type: 'wrote', path: '**', negate: true, atEnd: true }]),
  ],
  [/^token-budget$/, createLimitField('tokens')],
  [/^turn-count$/, createLimitField('steps')],
  [/^tool-call-count$/, createLimitField('calls')],
  [
    /^run-command$/,
    defineField(
      z.strictObject({
        command: nonEmptyTextSchema,
        expected_exit_code: countSchema.default(0),
        timeout: z.unknown().optional(),
      }),
      ({ command, expected_exit_code: code }) => [
        { type: 'command', command: code === 0 ? command : `( ${command}\n); test $? -eq ${code}` },
      ],
    ),
  ],
  [
    /^tool-calls$/,
    defineField(
      z.strictObject({ required: toolMatchesSchema, disallowed: toolMatchesSchema }),
      ({ required, disallowed }) => [
        ...required.flatMap((match) => convertToolMatch(match, true)),
        ...disallowed.flatMap((match) => convertToolMatch(match, false)),
      ],
    ),
  ],
];

/** A `prompt` grader judges the stimulus's rubric or, if `hasRubric` is false, its own prompt. */
export function convertGrader(grader: Grader, hasRubric: boolean): Check[] {
  const { type, config, turn, scope } = grader;
  const isScoped = (turn ?? scope) !== undefined;
  if (/^(prompt|panel)$/.test(type) && !isScoped) {
    if (hasRubric) return [];
    if (typeof config?.prompt === 'string') return [createJudgeCheck(config.prompt.trim())];
  }
  const convert = GRADERS.find(([pattern]) => pattern.test(type.replace('-not-', '-')))?.[1];
  const checks = isScoped
    ? undefined
    : convert?.({ ...(type.includes('-not-') && { negate: true }), ...config });
  return checks ?? [createUnsupportedCheck(grader)];
}

const createToolsField = (isRequired: boolean) =>
  defineField(toolMatchesSchema, (matches) =>
    matches.flatMap((match) => convertToolMatch(match, isRequired)),
  );

const CONSTRAINTS: FieldConverters = [
  [/^max_turns$/, defineField(countSchema, (max) => [{ type: 'limit', of: 'steps', max }])],
  [/^max_tokens$/, defineField(countSchema, (max) => [{ type: 'limit', of: 'tokens', max }])],
  [/^expect_tools$/, createToolsField(true)],
  [/^reject_tools$/, createToolsField(false)],
  [/^((expect|reject)_skills|max_\w*duration)$/, () => []],
];

export const convertConstraints = (constraints: Record<string, unknown>): Check[] =>
  convertFields(constraints, CONSTRAINTS);
