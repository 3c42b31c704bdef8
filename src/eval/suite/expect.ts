import * as z from 'zod';
import { getErrorMessage } from '../../runtime/errors.ts';
import { parseSimpleCommands } from '../../runtime/shell.ts';
import { findClosest } from '../../runtime/suggest.ts';
import { askTool } from '../../runtime/tools/ask.ts';
import type { MockTool } from '../../runtime/tools/mock.ts';
import { SKILL_TOOL } from '../../runtime/tools/skill.ts';
import { standardTools } from '../../runtime/tools/standard.ts';
import { compileRegex } from '../checks/text.ts';
import type { Check, TextTest } from '../data/case.ts';
import { createObjectSchema } from './document.ts';
import { requestPatternSchema } from './http.ts';
import {
  booleanSchema,
  countSchema,
  createIntegerSchema,
  createListSchema,
  nonEmptyTextSchema,
  textSchema,
} from './values.ts';

export const regexSchema = nonEmptyTextSchema.superRefine((source, context) => {
  try {
    compileRegex(source);
  } catch (error) {
    context.addIssue(getErrorMessage(error));
  }
});

const createNonEmptyListSchema = <T>(itemSchema: z.ZodType<T>): z.ZodType<T[]> =>
  createListSchema(itemSchema).refine((items) => items.length > 0, 'a value is missing');
const textsSchema = createNonEmptyListSchema(nonEmptyTextSchema);
const regexesSchema = createNonEmptyListSchema(regexSchema);

const commandsSchema = textsSchema.transform((commandLines) =>
  commandLines.flatMap((commandLine) => {
    const commands = parseSimpleCommands(commandLine);
    if (commands.length <= 1) return [commandLine];
    return commands.map(({ words }) => words.map((word) => JSON.stringify(word)).join(' '));
  }),
);

/** `3`, `1-4`, `1, 3-4` or a list of those. */
const stepRangeSchema = createNonEmptyListSchema(
  textSchema.pipe(z.string().regex(/^\d{1,3}(\s*[-–,]\s*\d{1,3})*$/, 'expected step numbers, such as 1-4')),
).transform((parts) =>
  parts
    .flatMap((part) => part.split(','))
    .flatMap((range) => {
      const [from = 0, to = from] = range.split(/[-–]/).map(Number);
      return Array.from({ length: Math.abs(to - from) + 1 }, (_, index) => Math.min(from, to) + index);
    }),
);

export const TOOL_ARGUMENTS = new Map([
  [SKILL_TOOL, ['name']],
  ...[...standardTools, askTool].map(
    ({ name, parameters }) => [name, Object.keys(parameters.properties ?? {})] as [string, string[]],
  ),
]);

const jsonSchemaSchema = z.record(z.string(), z.unknown());

const expectationFieldsSchema = createObjectSchema({
  reply_equals: textSchema,
  reply_contains: textsSchema,
  reply_matches: regexesSchema,
  reply_not_equals: textSchema,
  reply_not_contains: textsSchema,
  reply_not_matches: regexesSchema,
  reply_schema: jsonSchemaSchema,
  ran: commandsSchema,
  not_ran: commandsSchema,
  steps: stepRangeSchema,
  read: textsSchema,
  requested: createNonEmptyListSchema(requestPatternSchema),
  not_requested: createNonEmptyListSchema(requestPatternSchema),
  wrote: textsSchema,
  not_wrote: textsSchema,
  no_file: textsSchema,
  file: nonEmptyTextSchema,
  equals: textSchema,
  contains: textsSchema,
  matches: regexesSchema,
  not_equals: textSchema,
  not_contains: textsSchema,
  not_matches: regexesSchema,
  schema: jsonSchemaSchema,
  called: nonEmptyTextSchema,
  not_called: nonEmptyTextSchema,
  with: z.record(z.string(), regexSchema),
  times: countSchema,
  min: countSchema,
  max: countSchema,
  command: nonEmptyTextSchema,
  judge: textsSchema,
  max_steps: createIntegerSchema(1),
  max_tokens: createIntegerSchema(1),
  ignore_case: booleanSchema,
  step: createIntegerSchema(1),
  turn: createIntegerSchema(1),
}).partial();

type Expectation = z.infer<typeof expectationFieldsSchema>;

/** The checks that are recorded call by call. The others read the finished workspace or the whole trial. */
const TURN_CHECK_TYPES: Check['type'][] = ['reply', 'ran', 'steps', 'wrote', 'called', 'read', 'requested'];

const OPERATORS = ['equals', 'contains', 'matches'] as const;

/** Parses one entry of a case's `expect` into its checks. */
export const expectationSchema: z.ZodType<Check[]> = z
  .preprocess((value, context) => {
    if (typeof value === 'string')
      context.addIssue('expected a check type, such as "reply_contains: …" or "judge: …"');
    return value;
  }, expectationFieldsSchema)
  .transform((entry, context) => {
    const checks = createChecks(entry).map((check) => ({
      ...check,
      step: entry.step,
      ...(entry.turn && { turn: entry.turn }),
    }));
    const errorMessage = findKeyConflict(entry) ?? (checks.length === 0 && 'this entry contains no check');
    if (errorMessage) context.addIssue(errorMessage);
    return checks;
  });

/** The error for keys that are valid individually, but in combination would be ignored or could never fail. */
function findKeyConflict(entry: Expectation): string | undefined {
  const { file, called, not_called, times, min, max } = entry;
  const name = called ?? not_called;
  if (entry.turn && createChecks(entry).some(({ type }) => !TURN_CHECK_TYPES.includes(type)))
    return '"turn" applies only to "reply_…", "ran", "not_ran", "steps", "wrote", "not_wrote", "called", "not_called", "read", "requested" and "not_requested"';
  if (entry.read?.some((path) => path.includes('*'))) return '"read" takes the path of a file, not a glob';
  const targetCount = [file, entry.requested, entry.not_requested].filter(Boolean).length;
  if (targetCount !== 1 && createTextTests(entry, '').length > 0)
    return targetCount === 0
      ? 'the test has no target: add "file: PATH", or prefix its key with "reply_"'
      : 'the test has several targets: give "file", "requested" and "not_requested" an entry each';
  if ((!called && (times ?? min ?? max) !== undefined) || (!name && entry.with))
    return '"with", "times", "min" and "max" require "called"';
  if (times !== undefined && (min ?? max) !== undefined)
    return '"times" cannot be combined with "min" or "max"';
  if (min !== undefined && max !== undefined && min > max) return '"min" is greater than "max"';
  if (min === 0 && max === undefined) return '"min: 0" with no "max" can never fail';
  return undefined;
}

/** The error for a check of a tool that the case does not offer, or of an argument that the tool does not declare. */
export function findCalledCheckError(check: Check, mockTools: MockTool[]): string | undefined {
  if (check.type !== 'called') return undefined;
  const { tool } = check;
  const mockTool = mockTools.find(({ name }) => name === tool);
  const argumentNames = mockTool
    ? Object.keys(mockTool.parameters.properties ?? {})
    : TOOL_ARGUMENTS.get(tool);
  if (!argumentNames) {
    const closestName = findClosest(tool, [...TOOL_ARGUMENTS.keys(), ...mockTools.map(({ name }) => name)]);
    return `this case has no tool "${tool}". Did you mean "${closestName}"? A case adds tools with "mcp" and "tools"`;
  }
  const unknownKey = Object.keys(check.with ?? {}).find((key) => key !== '*' && !argumentNames.includes(key));
  if (!unknownKey || argumentNames.length === 0) return undefined;
  return `${tool} has no argument "${unknownKey}". Did you mean "${findClosest(unknownKey, argumentNames)}"?`;
}

function createTextTests(entry: Expectation, prefix: '' | 'reply_'): TextTest[] {
  const flags = entry.ignore_case ? 'i' : undefined;
  const tests = OPERATORS.flatMap((op) =>
    (['', 'not_'] as const).flatMap((negation) =>
      [entry[`${prefix}${negation}${op}`] ?? []]
        .flat()
        .map((value): TextTest => ({ op, value, negate: negation !== '', flags })),
    ),
  );
  const schema = entry[`${prefix}schema`];
  return schema ? [...tests, { op: 'schema', schema }] : tests;
}

/** Returns the checks in a fixed order, whatever the order of the keys in `entry`. */
function createChecks(entry: Expectation): Check[] {
  const { steps, ran, not_ran, called, not_called, file, command, max_steps, max_tokens } = entry;
  const { times, min = times ?? (entry.max === undefined ? 1 : 0), max = times } = entry;
  const checks: Check[] = [];
  if (steps) checks.push({ type: 'steps', steps });
  if (ran) checks.push({ type: 'ran', commands: ran });
  if (not_ran) checks.push({ type: 'ran', commands: not_ran, negate: true });
  if (called) checks.push({ type: 'called', tool: called, with: entry.with, min, max });
  if (not_called) checks.push({ type: 'called', tool: not_called, with: entry.with, min: 0, max: 0 });
  for (const path of entry.read ?? []) checks.push({ type: 'read', path });
  for (const path of entry.wrote ?? []) checks.push({ type: 'wrote', path });
  for (const path of entry.not_wrote ?? []) checks.push({ type: 'wrote', path, negate: true });
  for (const path of entry.no_file ?? []) checks.push({ type: 'file', path, negate: true });
  const tests = createTextTests(entry, '');
  for (const request of entry.requested ?? []) checks.push({ type: 'requested', request, tests });
  for (const request of entry.not_requested ?? [])
    checks.push({ type: 'requested', request, tests, negate: true });
  const [firstTest, ...otherTests] = tests;
  if (file) for (const test of [firstTest, ...otherTests]) checks.push({ type: 'file', path: file, test });
  for (const test of createTextTests(entry, 'reply_')) checks.push({ type: 'reply', test });
  if (command) checks.push({ type: 'command', command });
  if (max_steps) checks.push({ type: 'limit', of: 'steps', max: max_steps });
  if (max_tokens) checks.push({ type: 'limit', of: 'tokens', max: max_tokens });
  for (const expectation of entry.judge ?? []) checks.push({ type: 'judge', expectation });
  return checks;
}
