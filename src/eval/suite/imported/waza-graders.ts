import { basename, dirname } from 'node:path';
import * as z from 'zod';
import { isRecord } from '../../../runtime/record.ts';
import type { MockTool } from '../../../runtime/tools/mock.ts';
import type { Check } from '../../data/case.ts';
import {
  booleanSchema,
  countSchema,
  createListSchema,
  nonEmptyTextSchema,
  textListSchema,
  textSchema,
} from '../values.ts';
import {
  convertFields,
  createAnyTextCheck,
  createCalledCheck,
  createJudgeCheck,
  createTextCheck,
  createUnsupportedCheck,
  defineField,
  type FieldConverters,
  NON_EMPTY_REPLY,
} from './checks.ts';

// Converts waza's graders and a task's `expected` to checks.

export const graderSchema = z.looseObject({
  type: textSchema.default(''),
  config: z.record(z.string(), z.unknown()).nullish(),
});

type Grader = z.infer<typeof graderSchema>;

const SUPPORTED_TYPE =
  /^(text|regex|keyword|file|behavior|tool_constraint|tool_calls|json_schema|code|prompt)$/;

const createTextField = (op: 'contains' | 'matches', options: { negate?: boolean; flags?: string } = {}) =>
  defineField(textListSchema, (values) => values.map((value) => createTextCheck(op, value, options)));
const createFileField = (negate: boolean) =>
  defineField(textListSchema, (paths) => paths.map((path): Check => ({ type: 'file', path, negate })));
/** A limit of 0 is no limit. */
const createLimitField = (of: 'steps' | 'tokens' | 'calls') =>
  defineField(countSchema, (max): Check[] => (max > 0 ? [{ type: 'limit', of, max }] : []));

const toolSchema = z.preprocess(
  (value) => (isRecord(value) ? value : { tool: value }),
  z.strictObject({
    tool: nonEmptyTextSchema,
    command_pattern: textSchema.optional(),
    path_pattern: textSchema.optional(),
  }),
);
const contentPatternSchema = z.strictObject({
  path: nonEmptyTextSchema,
  must_match: textListSchema.default([]),
  must_not_match: textListSchema.default([]),
});

function createConverters(mockTools: MockTool[]): FieldConverters {
  const createToolField = (min: number, max?: number) =>
    defineField(createListSchema(toolSchema), (tools) =>
      tools.map(({ tool, command_pattern: command, path_pattern: path }) => {
        const patterns = Object.entries({ command, path }).flatMap(([name, pattern]): [string, string][] =>
          pattern ? [[name, `(?i)${pattern.replace('(?i)', '')}`]] : [],
        );
        return createCalledCheck(tool, patterns, min, max, mockTools);
      }),
    );
  const converters: FieldConverters = [
    [/^(contains|must_contain|output_contains)$/, createTextField('contains', { flags: 'i' })],
    [
      /^(not_contains|must_not_contain|output_not_contains)$/,
      createTextField('contains', { flags: 'i', negate: true }),
    ],
    [/^output_contains_any$/, defineField(textListSchema, (values) => [createAnyTextCheck(values, 'i')])],
    [/^contains_cs$/, createTextField('contains')],
    [/^not_contains_cs$/, createTextField('contains', { negate: true })],
    [/^(regex|must)_match$/, createTextField('matches')],
    [/^(regex|must)_not_match$/, createTextField('matches', { negate: true })],
    [/^must_exist$/, createFileField(false)],
    [/^must_not_exist$/, createFileField(true)],
    [
      /^content_patterns$/,
      defineField(z.array(contentPatternSchema), (entries) => entries.flatMap(convertContentPattern)),
    ],
    [/^max_(tool_)?calls$/, createLimitField('calls')],
    [/^max_(iterations|turns)$/, createLimitField('steps')],
    [/^max_tokens$/, createLimitField('tokens')],
    [/^(required|expect)_tools$/, createToolField(1)],
    [/^(forbidden|reject)_tools$/, createToolField(0, 0)],
    [
      /^schema$/,
      defineField(z.record(z.string(), z.unknown()), (schema) => [
        { type: 'reply', test: { op: 'schema', schema } },
      ]),
    ],
    [/^assertions$/, defineField(textListSchema, (expressions) => expressions.map(convertExpression))],
    [/^(prompt|rubric)$/, defineField(nonEmptyTextSchema, (text) => [convertRubric(text)])],
    [
      /^outcomes$/,
      defineField(z.array(z.strictObject({ type: z.literal('task_completed') })), () => [NON_EMPTY_REPLY]),
    ],
    [
      /^behavior$/,
      defineField(z.record(z.string(), z.unknown()), (rules) => convertFields(rules, converters)),
    ],
    // `listTimeLimits` reports the time limits.
    [/^(language|model|continue_session|reasoning_effort|should_trigger|max_\w+_ms)$/, () => []],
    [/^mode$/, defineField(z.literal('independent'), () => [])],
  ];
  return converters;
}

function convertContentPattern({
  path,
  must_match,
  must_not_match,
}: z.infer<typeof contentPatternSchema>): Check[] {
  return [
    ...must_match.map((pattern) => createTextCheck('matches', pattern, { path })),
    ...must_not_match.map((pattern) => createTextCheck('matches', pattern, { path, negate: true })),
  ];
}

/** A rubric of one word is a file or one of waza's built-in rubrics. */
const convertRubric = (text: string): Check =>
  /^[\w./-]+$/.test(text) ? createUnsupportedCheck(`with the rubric ${text}`) : createJudgeCheck(text.trim());

const LENGTH_EXPRESSION = /^(?:len\(output\)|output\.length) *>(=?) *(\d{1,6})$/;
const MEMBERSHIP_EXPRESSION = /^(?:'([^'\\]+)'|"([^"\\]+)") (not )?in output(\.lower\(\))?$/;

/** Converts the expressions of a `code` grader that test only the reply's length or substrings. */
function convertExpression(expression: string): Check {
  const [, orEqual, length] = LENGTH_EXPRESSION.exec(expression.trim()) ?? [];
  if (length) return createTextCheck('matches', `^[^]{${Number(length) + (orEqual ? 0 : 1)}}`);
  const terms = expression.split(' or ').map((term) => {
    const [, single, double, not, lower] = MEMBERSHIP_EXPRESSION.exec(term.trim()) ?? [];
    return { value: single ?? double ?? '', negate: Boolean(not), flags: lower && 'i' };
  });
  const [first] = terms;
  if (first?.value && terms.length === 1) return createTextCheck('contains', first.value, first);
  return terms.every(({ value, negate, flags }) => value && !negate && flags === first?.flags)
    ? createAnyTextCheck(
        terms.map(({ value }) => value),
        first?.flags,
      )
    : createUnsupportedCheck(expression, 'is code, which is not run');
}

const invocationSchema = z.object({
  required_skills: textListSchema.default([]),
  forbidden_skills: textListSchema.default([]),
  allow_extra: booleanSchema.default(true),
  mode: textSchema.default('any_order'),
});
const triggerSchema = z.object({ skill_path: nonEmptyTextSchema, mode: z.enum(['positive', 'negative']) });

interface Grading {
  checks: Check[];
  required: string[];
  forbidden: string[];
  /** The parts of the graders that are not checked, and do not make the case unmeasured. */
  omissions: string[];
}

const listTimeLimits = (rules: unknown): string[] =>
  Object.keys(isRecord(rules) ? rules : {}).filter((key) => /^max_\w+_ms$/.test(key));

export function convertGraders(
  graders: Grader[],
  expected: Record<string, unknown>,
  mockTools: MockTool[],
): Grading {
  const converters = createConverters(mockTools);
  const checks = convertFields(expected, converters);
  const grading: Grading = {
    checks,
    required: [],
    forbidden: [],
    omissions: listTimeLimits(expected.behavior),
  };
  for (const { type, config, name = '', assertions, rubric, script, ref } of graders) {
    const invocation = type === 'skill_invocation' ? invocationSchema.safeParse(config).data : undefined;
    const trigger = type === 'trigger' ? triggerSchema.safeParse(config).data : undefined;
    const fieldChecks =
      SUPPORTED_TYPE.test(type) && convertFields({ assertions, rubric, script, ...config }, converters);
    grading.omissions.push(...listTimeLimits(config));
    if (invocation) {
      grading.required.push(...invocation.required_skills);
      grading.forbidden.push(...invocation.forbidden_skills);
      if (!invocation.allow_extra || invocation.mode === 'exact_match')
        grading.omissions.push('that no other skill fires');
      if (invocation.mode !== 'any_order' && invocation.required_skills[1])
        grading.omissions.push('the order of the skills');
    } else if (trigger) {
      const path = trigger.skill_path.replaceAll('\\', '/');
      grading[trigger.mode === 'positive' ? 'required' : 'forbidden'].push(
        basename(/\.md$/i.test(path) ? dirname(path) : path),
      );
    } else checks.push(...(fieldChecks || [createUnsupportedCheck(`${name} (${type || ref})`.trim())]));
  }
  return grading;
}
