import { dirname } from 'node:path';
import * as z from 'zod';
import { isRecord } from '../../../runtime/record.ts';
import type { Check } from '../../data/case.ts';
import { createSuiteError, type ParsedDocument, validateDocument } from '../document.ts';
import type { CaseInputs, ImportedCase, SuiteDraft, SuiteWarning } from '../draft.ts';
import { joinCommands } from '../native.ts';
import {
  createListSchema,
  createOptionalSchema,
  filePathSchema,
  nonEmptyTextSchema,
  tagsSchema,
  textListSchema,
  textSchema,
} from '../values.ts';
import { readCaseFiles } from './case-files.ts';
import {
  convertExpectField,
  convertFields,
  createCalledCheck,
  createJudgeCheck,
  createTextCheck,
  createUnsupportedCheck,
  defineField,
  escapeRegex,
  type FieldConverters,
} from './checks.ts';
import { convertVariables, describeUnsupportedFields, listUnusedFields } from './fields.ts';

// Reads skill-up's eval.yaml, and the case files that it lists.

const recordSchema = z.record(z.string(), z.unknown());
const judgeSchema = z.looseObject({
  type: textSchema.default('rule_based'),
  success: createListSchema(recordSchema).default([]),
  failure: createListSchema(recordSchema).default([]),
  criteria: textListSchema.default([]),
});
const sharedFields = {
  judge: createOptionalSchema(judgeSchema),
  judges: createOptionalSchema(z.array(judgeSchema)),
  mcp: createOptionalSchema(recordSchema),
};
const specSchema = z.object({
  ...sharedFields,
  environment: createOptionalSchema(
    z.object({
      env: createOptionalSchema(z.record(z.string(), textSchema)),
      setup_steps: createListSchema(z.object({ run: nonEmptyTextSchema })).default([]),
    }),
  ),
  cases: z.object({
    files: textListSchema,
    defaults: createOptionalSchema(z.object({ expect: recordSchema.optional() })),
  }),
});
const caseSchema = z.looseObject({
  ...sharedFields,
  id: textSchema.optional(),
  title: textSchema.optional(),
  tags: tagsSchema.optional(),
  input: z.object({
    prompt: nonEmptyTextSchema.optional(),
    turns: createListSchema(z.looseObject({ content: nonEmptyTextSchema })).default([]),
  }),
  context: createOptionalSchema(
    z.looseObject({
      repo_fixture: nonEmptyTextSchema.optional(),
      files: z.record(filePathSchema, textSchema).optional(),
    }),
  ),
  expect: createOptionalSchema(recordSchema),
});

type Spec = z.infer<typeof specSchema>;
type CaseSpec = z.infer<typeof caseSchema>;

export const isSkillUpSuite = ({ cases }: Record<string, unknown>): boolean =>
  isRecord(cases) && Array.isArray(cases.files);

export function readSkillUpSuite(document: ParsedDocument): SuiteDraft {
  const spec = validateDocument(specSchema, document);
  const list = { path: ['cases', 'files'], globs: spec.cases.files, cwd: dirname(dirname(document.file)) };
  const draft = readCaseFiles(document, list, (caseDocument, warnings) =>
    readCase(caseDocument, spec, warnings),
  );
  const isKnownKey = (key: string) =>
    key in specSchema.shape || /^(schema_version|skills|engine|report)$/.test(key);
  return { ...draft, warnings: [...listUnusedFields(document, isKnownKey), ...draft.warnings] };
}

function readCase(document: ParsedDocument, spec: Spec, warnings: SuiteWarning[]): ImportedCase {
  const { file } = document;
  const testCase = validateDocument(caseSchema, document);
  const { input, expect, title, id, tags } = testCase;
  const line = document.getLine(['input']);
  const [prompt = input.prompt, ...replies] = input.turns.map(({ content }) => content);
  if (!prompt) throw createSuiteError(file, line, 'It has no prompt.');
  const isKnownKey = (key: string) =>
    key in caseSchema.shape || /^(description|constraints|user_simulator)$/.test(key);
  warnings.push(...listUnusedFields(document, isKnownKey));
  const [judges = []] = [testCase, spec].flatMap(({ judge, judges }) =>
    judge || judges ? [[judge ?? judges ?? []].flat()] : [],
  );
  const checks = [
    // A trial has no exit code. One that ends in an error fails or is unmeasured.
    ...[spec.cases.defaults?.expect, expect].flatMap(({ exit_code, ...fields } = {}) =>
      convertExpectField({ ...fields, exit_code: Number(exit_code) === 0 ? undefined : exit_code }),
    ),
    ...judges.flatMap(convertJudge),
    ...input.turns.flatMap(({ role: _, content: __, ...fields }) => convertFields(fields, [])),
  ];
  const inputs = { ...convertInputs(testCase, spec), replies };
  return { file, line, prompt: prompt.trim(), name: title ?? id, tags, checks, inputs };
}

function convertInputs({ context, mcp, user_simulator }: CaseSpec, spec: Spec): CaseInputs {
  const { repo_fixture, files = {}, ...otherFields } = context ?? {};
  const variables = convertVariables(spec.environment?.env);
  const servers = mcp?.servers ?? spec.mcp?.servers;
  return {
    ...variables,
    files: Object.fromEntries(Object.entries(files).map(([path, text]) => [path, { text }])),
    fixtures: repo_fixture ? [{ paths: [repo_fixture], destination: '.' }] : [],
    setup: joinCommands(spec.environment?.setup_steps.map(({ run }) => run) ?? []),
    problem:
      describeUnsupportedFields({ ...otherFields, 'mcp.servers': servers, user_simulator }) ??
      variables.problem,
  };
}

const valuesSchema = textListSchema.default([]);
const toolSchema = z.strictObject({
  name: nonEmptyTextSchema,
  args: z.record(z.string(), textSchema).default({}),
});

function createSuccessField(op: 'contains' | 'matches') {
  const schema = z.strictObject({ all: valuesSchema, any: valuesSchema, not: valuesSchema });
  return defineField(schema, ({ all, any, not }) => {
    // An inline flag applies to one alternative.
    const toGroup = (value: string): string =>
      op === 'contains' ? escapeRegex(value) : `${value.replace(/^(?:\(\?([ims]+)\))?/, '(?$1:')})`;
    return [
      ...all.map((value) => createTextCheck(op, value)),
      ...(any.length > 0 ? [createTextCheck('matches', any.map(toGroup).join('|'))] : []),
      ...not.map((value) => createTextCheck(op, value, { negate: true })),
    ];
  });
}

const createFailureField = (op: 'contains' | 'matches') =>
  defineField(z.strictObject({ any: textListSchema }), ({ any }) =>
    any.map((value) => createTextCheck(op, value, { negate: true })),
  );

const createToolField = (min: number, max?: number) =>
  defineField(toolSchema, ({ name, args }) => {
    const patterns = Object.entries(args).map(([key, value]): [string, string] => [
      key,
      `^${escapeRegex(value)}$`,
    ]);
    return [createCalledCheck(name, patterns, min, max)];
  });

const SUCCESS_RULES: FieldConverters = [
  [/^output_contains$/, createSuccessField('contains')],
  [/^output_matches$/, createSuccessField('matches')],
  [/^tool_called$/, createToolField(1)],
  [/^exit_code$/, defineField(z.literal([0, '0']), () => [])],
];
const FAILURE_RULES: FieldConverters = [
  [/^output_contains$/, createFailureField('contains')],
  [/^output_matches$/, createFailureField('matches')],
  [/^tool_called$/, createToolField(0, 0)],
];

function convertJudge({ type, success, failure, criteria }: z.infer<typeof judgeSchema>): Check[] {
  if (type === 'agent_judge' && criteria.length > 0) return criteria.map(createJudgeCheck);
  if (type !== 'rule_based') return [createUnsupportedCheck(`of type ${type}`)];
  return [
    ...success.flatMap((rule) => convertFields(rule, SUCCESS_RULES)),
    ...failure.flatMap((rule) => convertFields(rule, FAILURE_RULES)),
  ];
}
