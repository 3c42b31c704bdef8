import * as z from 'zod';
import { getErrorMessage } from '../../../runtime/errors.ts';
import { isRecord } from '../../../runtime/record.ts';
import { truncateLine } from '../../../runtime/text.ts';
import type { MockTool } from '../../../runtime/tools/mock.ts';
import { SKILL_TOOL } from '../../../runtime/tools/skill.ts';
import { compileRegex } from '../../checks/text.ts';
import type { Check } from '../../data/case.ts';
import { TOOL_ARGUMENTS } from '../expect.ts';
import {
  booleanSchema,
  countSchema,
  nonEmptyTextSchema,
  textListSchema,
  textSchema,
  toSnakeCase,
  toSnakeCaseKeys,
} from '../values.ts';
import { isEmptyValue } from './fields.ts';

// Converts other tools' checks. Nothing is thrown or dropped: a check with no equivalent becomes `unsupported`.

export const createJudgeCheck = (expectation: string): Check => ({ type: 'judge', expectation });

export function createUnsupportedCheck(source: unknown, reason = 'has no counterpart here'): Check {
  const sourceText = typeof source === 'string' ? source : JSON.stringify(source);
  return { type: 'unsupported', reason: `the check ${truncateLine(sourceText)} ${reason}` };
}

/** Not `RegExp.escape`: users read these patterns, and it would turn `a b` into `\x61\x20b`. */
export const escapeRegex = (literal: string): string => literal.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function checkRegex(pattern: string, flags?: string): Check | undefined {
  try {
    compileRegex(pattern, flags);
    return undefined;
  } catch (error) {
    return createUnsupportedCheck(pattern, `cannot be run: ${getErrorMessage(error)}`);
  }
}

/** Tests the file at `path`, or the reply if `path` is undefined. */
export function createTextCheck(
  op: 'equals' | 'contains' | 'matches',
  value: string,
  { negate, flags, path }: { negate?: boolean; flags?: string; path?: string } = {},
): Check {
  const test = { op, value, negate, flags: flags?.replace(/[gy]/g, '') };
  const failure = op === 'matches' ? checkRegex(value, test.flags) : undefined;
  return failure ?? (path ? { type: 'file', path, test } : { type: 'reply', test });
}

/** Passes if the reply contains any of `values`. */
export const createAnyTextCheck = (values: string[], flags?: string): Check =>
  createTextCheck('matches', values.map(escapeRegex).join('|'), { flags });

export const NON_EMPTY_REPLY = createTextCheck('matches', '\\S');

/** GitHub Copilot's names for the standard tools. */
const TOOL_ALIASES = new Map([
  ['view', 'Read'],
  ['create', 'Write'],
  ['shell', 'Bash'],
  ['rg', 'Grep'],
]);

/** The standard tools that have a name or an alias that matches the regular expression `pattern`. */
export function listMatchingTools(pattern: string): string[] {
  if (checkRegex(pattern)) return [];
  const names = [...TOOL_ARGUMENTS.keys()].map((name): [string, string] => [name, name]);
  const regex = compileRegex(pattern, 'i');
  return [
    ...new Set([...names, ...TOOL_ALIASES].filter(([name]) => regex.test(name)).map(([, tool]) => tool)),
  ];
}

/** `patterns` maps argument names to regexes. Claude Code's `file_path` argument is converted to `path`. */
export function createCalledCheck(
  name: string,
  patterns: [string, string][],
  min: number,
  max?: number,
  mockTools: MockTool[] = [],
): Check {
  const rejectCall = (reason: string): Check => createUnsupportedCheck(`on ${name}`, reason);
  // Copilot names an MCP tool SERVER-TOOL.
  const mockTool = mockTools.find((tool) =>
    [tool.name, tool.name.replace(/^mcp__(.+?)__/, '$1-')].includes(name),
  );
  if (mockTool) {
    const failure = patterns.map(([, pattern]) => checkRegex(pattern)).find(Boolean);
    return failure ?? { type: 'called', tool: mockTool.name, with: Object.fromEntries(patterns), min, max };
  }
  const lowerName = (TOOL_ALIASES.get(name) ?? name).toLowerCase();
  const [tool, argumentNames = []] =
    [...TOOL_ARGUMENTS].find(([toolName]) => toolName.toLowerCase() === lowerName) ?? [];
  if (!tool) return rejectCall('needs a tool that trials do not have');
  if (tool === SKILL_TOOL) return rejectCall('cannot be run once the skill is loaded');
  const converted = patterns.map(([key, pattern]): [string, string] => [
    key === 'file_path' ? 'path' : key,
    key === '*' ? pattern.replaceAll('file_path', 'path') : pattern,
  ]);
  const unknownEntry = converted.find(([key]) => key !== '*' && !argumentNames.includes(key));
  if (unknownEntry) return rejectCall(`needs the argument "${unknownEntry[0]}", which it does not have here`);
  const failure = converted.map(([, pattern]) => checkRegex(pattern)).find(Boolean);
  return failure ?? { type: 'called', tool, with: Object.fromEntries(converted), min, max };
}

const assertionSchema = z
  .object({
    type: textSchema,
    check: textSchema,
    text: textSchema,
    assertion: textSchema,
    description: textSchema,
    criteria: textSchema,
    name: textSchema,
    tool: textSchema,
    expected: textSchema,
    pattern: nonEmptyTextSchema,
    phrase: nonEmptyTextSchema,
    substring: nonEmptyTextSchema,
    patterns: textListSchema,
    phrases: textListSchema,
    value: textListSchema,
    values: textListSchema,
    flags: textSchema,
    case_sensitive: booleanSchema,
    scope: textSchema,
    path: textSchema,
    min: countSchema,
    max: countSchema,
  })
  .partial();

type Assertion = z.infer<typeof assertionSchema>;

const LITERAL_ASSERTION = /^(contains|matches regex):? +(["'`/])((?:(?!\2).)+)\2$/i;
const TEXT_KIND = /^(file_)?(not_)?(i)?(contains|regex|matches|equals)(?:_(all|any|match))?$/;

/** Converts one entry of `assertions` or `expectations`: a sentence, or an object in one of several dialects. */
export function convertAssertion(entry: unknown): Check[] {
  if (typeof entry === 'string') {
    const [, verb = '', , literal] = LITERAL_ASSERTION.exec(entry.trim()) ?? [];
    if (literal) return [createTextCheck(/^c/i.test(verb) ? 'contains' : 'matches', literal)];
    return entry.trim() ? [createJudgeCheck(entry)] : [];
  }
  const { data } = assertionSchema.safeParse(isRecord(entry) ? toSnakeCaseKeys(entry) : entry);
  return (data && convertObjectAssertion(data)) ?? [createUnsupportedCheck(entry)];
}

/** Reduces spellings such as `output-contains`, `must_not_contain` and `contains_pattern` to those of `TEXT_KIND`. */
const normalizeKind = (kind: string): string =>
  toSnakeCase(kind)
    .replace(/^((output|response|reply)_)?((must|should|does)_)?/, '')
    .replace(/(contains?|match(es)?)_(pattern|regex)$/, 'matches')
    .replace(/contains?(_(phrase|text|string|substring))?(?=_|$)/, 'contains')
    .replace(/^(not_)?match$/, '$1matches');

function convertObjectAssertion(entry: Assertion): Check[] | undefined {
  const sentence = entry.check?.includes(' ') ? entry.check : undefined;
  const kind = normalizeKind((sentence ? entry.type : (entry.check ?? entry.type)) ?? '');
  const { pattern, patterns, phrase, phrases, substring } = entry;
  const values = [
    pattern ?? patterns ?? phrase ?? phrases ?? substring ?? entry.values ?? entry.value ?? [],
  ].flat();
  if (kind.startsWith('tool_')) return convertToolAssertion(kind, entry, values[0]);
  if (/^file_(not_)?exists$/.test(kind)) {
    const path = entry.path ?? values[0];
    return path ? [{ type: 'file', path, negate: kind.includes('not') }] : undefined;
  }
  if (TEXT_KIND.test(kind) && values.length > 0) return convertTextAssertion(kind, entry, values);
  const statement = entry.text ?? entry.assertion ?? entry.criteria ?? sentence ?? entry.description;
  if (/^(llm|judge|rubric|llm_\w+)$/.test(kind) && (statement ?? values[0]))
    return (statement ? [statement] : values).map(createJudgeCheck);
  if (!statement || values.length > 0 || /script|command|exec|code/.test(kind)) return undefined;
  const isAffirmative = entry.expected === undefined || entry.expected === 'true';
  return [createJudgeCheck(isAffirmative ? statement : `${statement} (expected: ${entry.expected})`)];
}

function convertTextAssertion(kind: string, entry: Assertion, values: string[]): Check[] | undefined {
  const [, filePrefix, notPrefix, iPrefix, verb, quantifier] = TEXT_KIND.exec(kind) ?? [];
  const { path, scope = 'reply' } = entry;
  if (Boolean(filePrefix) !== Boolean(path) || !/^(reply|response|output|full|all)$/.test(scope))
    return undefined;
  const flags = entry.flags ?? (iPrefix || entry.case_sensitive === false ? 'i' : undefined);
  const options = { negate: Boolean(notPrefix), flags, path };
  const op = verb === 'contains' || verb === 'equals' ? verb : 'matches';
  if (quantifier !== 'any') return values.map((value) => createTextCheck(op, value, options));
  if (op === 'equals') return undefined;
  const alternatives = op === 'contains' ? values.map(escapeRegex) : values;
  return [createTextCheck('matches', alternatives.join('|'), options)];
}

function convertToolAssertion(
  kind: string,
  entry: Assertion,
  value: string | undefined,
): Check[] | undefined {
  const { name, tool = name, path, flags, min = 0, max } = entry;
  if (!tool) return undefined;
  if (kind === 'tool_called') return [createCalledCheck(tool, [], 1)];
  if (kind === 'tool_not_called') return [createCalledCheck(tool, [], 0, 0)];
  if (kind === 'tool_call_count') return [createCalledCheck(tool, [], min, max)];
  if (!path || value === undefined) return undefined;
  const pattern = {
    tool_arg_equals: `^${escapeRegex(value)}$`,
    tool_arg_contains: escapeRegex(value),
    tool_arg_matches: flags ? `(?${flags})${value}` : value,
  }[kind];
  return pattern ? [createCalledCheck(tool, [[path, pattern]], 1)] : undefined;
}

const createOutputCheck = (value: string, negate: boolean): Check => ({
  type: 'reply',
  withOutput: true,
  test: { op: 'contains', value, negate },
});

/** Returns undefined for a value that it cannot convert. */
type FieldConverter = (value: unknown) => Check[] | undefined;
/** The first pattern that matches a key selects its converter. */
export type FieldConverters = [RegExp, FieldConverter][];

export function defineField<T>(schema: z.ZodType<T>, convert: (value: T) => Check[]): FieldConverter {
  return (value) => {
    const result = schema.safeParse(value);
    return result.success ? convert(result.data) : undefined;
  };
}

/** Converts each non-empty field of `record`. One that has no converter, or an invalid value, is unsupported. */
export function convertFields(record: Record<string, unknown>, converters: FieldConverters): Check[] {
  return Object.entries(record).flatMap(([key, value]) => {
    const convert = converters.find(([pattern]) => pattern.test(key))?.[1];
    return isEmptyValue(value) ? [] : (convert?.(value) ?? [createUnsupportedCheck({ [key]: value })]);
  });
}

const defineListField = (createCheck: (value: string) => Check): FieldConverter =>
  defineField(textListSchema, (values) => values.map(createCheck));

const EXPECT_FIELDS: FieldConverters = [
  [/^produces$/, defineListField((path) => ({ type: 'wrote', path, atEnd: true }))],
  [/^output_contains$/, defineListField((value) => createOutputCheck(value, false))],
  [/^output_(excludes|not_contains)$/, defineListField((value) => createOutputCheck(value, true))],
  [
    /^((must|should|expect(ed)?)_)?contains?$/,
    defineListField((value) => createTextCheck('contains', value)),
  ],
  [
    /^((must|should|expect(ed)?)_)?not_contains?$/,
    defineListField((value) => createTextCheck('contains', value, { negate: true })),
  ],
  [/^(output_)?contains_any$/, defineField(textListSchema, (values) => [createAnyTextCheck(values)])],
  [/^files_exist$/, defineListField((path) => ({ type: 'file', path }))],
  [/^files_not_exist$/, defineListField((path) => ({ type: 'file', path, negate: true }))],
  [
    /^file_contains$/,
    defineField(z.array(z.strictObject({ path: nonEmptyTextSchema, content: textSchema })), (files) =>
      files.map(({ path, content }) => createTextCheck('contains', content, { path })),
    ),
  ],
  [/^regex$/, defineListField((value) => createTextCheck('matches', value))],
  [
    /^json_schema$/,
    defineField(z.record(z.string(), z.unknown()), (schema) => [
      { type: 'reply', test: { op: 'schema', schema } },
    ]),
  ],
];

/** The keys of `EXPECT_FIELDS` that a case may also have at its top level. */
export const REPLY_FIELD = /^((must|should|expect(ed)?|output)_)?(not_)?contains?(_any)?$/;

/** Converts a case's `expect` field: assertions, or values by check type. */
export function convertExpectField(expect: unknown): Check[] {
  return isRecord(expect)
    ? convertFields(expect, EXPECT_FIELDS)
    : [expect ?? []].flat().flatMap(convertAssertion);
}
