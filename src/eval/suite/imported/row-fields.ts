import { isRecord } from '../../../runtime/record.ts';
import type { Check } from '../../data/case.ts';
import { booleanSchema, toSnakeCase, toSnakeCaseKeys } from '../values.ts';
import {
  convertAssertion,
  convertExpectField,
  createJudgeCheck,
  createUnsupportedCheck,
  REPLY_FIELD,
} from './checks.ts';
import { isEmptyValue, isNoneWord } from './fields.ts';

// Maps the field names of a case's row, which differ between authors, to one set of names.

export const PROMPT_KEYS = ['prompt', 'query', 'question', 'input'];
/** Other data has these keys too, so they identify a case only together with a label. */
const SECONDARY_PROMPT_KEY =
  /^(user(_(prompt|input|message|query|request|says))?|text|q|request|utterance|message|phrase|task)$/;
const VERB = '(?:trigger|fire|activate|activation|invoke|load|route|select)(?:e?d|s)?';
const POSITIVE_WORD = new RegExp(
  `^(?:(?:should_|must_|expect(?:ed|s)?_)?(?:skill_)?${VERB}(?:_skill)?|positives?)$`,
);
const NEGATIVE_WORD = new RegExp(
  `^(?:(?:should_?|must_|do_|does_)?(?:not?|non|anti|dont|never)_?${VERB}|(?:hard_)?negatives?|near_(?:miss(?:es)?|neighbou?rs?))$`,
);

/** The patterns of the keys for each field. In `expect` and `expected`, they also match without `expected_`. */
const FIELD_KEYS = {
  route: /^(expect(ed|s)?_(primary_)?(skills?|skill_name)|required_skills|loads|should_route_to)$/,
  subject: /^(skill|skill_name|target_skill)$/,
  instead: /^(route_to|better_skill|instead|correct_skill)$/,
  acceptable: /^(acceptable|allowed|alternative)_skills$/,
  forbidden:
    /^((unexpected|forbidden|excluded|disallowed|not|not_expected|must_not)_skills?|forbid|not_loads)$/,
  name: /^(eval_)?name$/,
  tags: /^tags$/,
  files: /^files$/,
  fixture: /^fixtures?$/,
  replies: /^user_replies$/,
};
const ASSERTION_KEY =
  /^(assert(ions)?|expectations|expected_behaviou?rs?|(tool|file)_assertions|checks|rubric|(success_|pass_)?criteria)$/;
const OUTPUT_KEY = /^(expected_(output|outcome|result|answer|response)|ground_truth)$/;
const EXPECT_KEY = /^expect(ed)?$/;
/** These hold a label only in a row with no checks: `type: negative` also describes a test of error handling. */
const CATEGORY_KEY = /^(label|type|kind|category|polarity)$/;
const METADATA_KEY =
  /^(_.*|\$.*|(.*_)?id|title|description|notes?|comments?|remarks?|set|reason(ing)?|rationale|why|split|lang(uage)?|locale|family|group|source|difficulty|priority|confidence|metadata|)$/;
const RESULT_KEYS = ['trigger_rate', 'triggered', 'passed', 'pass'];

/** The label that `word` stands for, as in "trigger", "NO_TRIGGER" or "should-not-fire". */
export function parseLabelWord(word: unknown): boolean | undefined {
  const name =
    typeof word === 'string' && word.length < 40
      ? toSnakeCase(word.normalize('NFKC').replace(/['’]|\.$/g, ''))
      : '';
  return (
    POSITIVE_WORD.test(name) || (NEGATIVE_WORD.test(name) || /^shouldnt_/.test(name) ? false : undefined)
  );
}

/** "positive" and "yes" can also be a skill's expected answer, so they are labels only if `isTriggerSet`. */
function parseExpectedLabel(value: unknown, isTriggerSet: boolean): boolean | undefined {
  if (isTriggerSet) return parseLabelWord(value) ?? booleanSchema.safeParse(value).data;
  return typeof value === 'string' && /trigger|fire|activat|invoke|should/i.test(value)
    ? parseLabelWord(value)
    : undefined;
}

function findPromptKey(row: Record<string, unknown>): string | undefined {
  return (
    PROMPT_KEYS.find((key) => row[key] != null) ??
    Object.keys(row).find((key) => SECONDARY_PROMPT_KEY.test(key) && typeof row[key] === 'string')
  );
}

export interface RowFields {
  /** By the names in `FIELD_KEYS`, and `prompt`, `should_trigger`, `should_not_trigger` and `expectedWord`. */
  values: Record<string, unknown>;
  checks: Check[];
  unusedKeys: string[];
}

/** Stores `value` in `values`, and returns true, if `key` labels the case or names skills. */
function readLabelField(key: string, value: unknown, values: RowFields['values']): boolean {
  const keyLabel = /^(positive|negative|near)/.test(key)
    ? undefined
    : parseLabelWord(key.replace(/^should(_not)?$/, '$&_trigger'));
  const isNameList = Array.isArray(value);
  if (keyLabel !== undefined && !FIELD_KEYS.route.test(key)) {
    const isFlag = /^should_(trigger|fire)$/.test(key) || booleanSchema.safeParse(value).success;
    // Other lists have keywords, files or expectations.
    if (isNameList && !/^(should|must)_(not_)?(trigger|fire|activate|invoke|select)/.test(key)) return false;
    if (isNameList) values[keyLabel ? 'route' : 'forbidden'] = value;
    else if (isFlag)
      values[keyLabel ? 'should_trigger' : 'should_not_trigger'] = parseLabelWord(value) ?? value;
    return isNameList || isFlag;
  }
  const field = Object.entries(FIELD_KEYS).find(([, pattern]) => pattern.test(key))?.[0];
  if (field === 'fixture' && isRecord(value)) return false;
  if (field) values[field] ??= value;
  return field !== undefined;
}

/** Returns the part of an `expect` or `expected` field that is not a label. */
function readExpectField(expect: unknown, values: RowFields['values'], isTriggerSet: boolean): unknown {
  if (isRecord(expect)) {
    const isLabel = ([key, value]: [string, unknown]): boolean =>
      !/^(name|tags|files|fixtures?)$/.test(key) &&
      readLabelField(/^skills?$/.test(key) ? `expected_${key}` : key, value, values);
    return Object.fromEntries(Object.entries(toSnakeCaseKeys(expect)).filter((entry) => !isLabel(entry)));
  }
  const label = typeof expect === 'boolean' ? expect : parseExpectedLabel(expect, isTriggerSet);
  if (label !== undefined) values.should_trigger ??= label;
  else if (typeof expect === 'string' && /^(\S+|no skill)$/i.test(expect.trim()))
    values.expectedWord = expect;
  else if (expect === null) values.isExpectedNull = true;
  else return expect;
  return undefined;
}

export function readRowFields(row: Record<string, unknown>, isTriggerSet = false): RowFields {
  const promptKey = findPromptKey(row);
  const values: RowFields['values'] = { prompt: promptKey && row[promptKey] };
  const [assertions, otherChecks, outputs]: [Check[], Check[], unknown[]] = [[], [], []];
  const unusedKeys: string[] = [];
  for (const [key, value] of Object.entries(row)) {
    if (key === promptKey || value === undefined || readLabelField(key, value, values)) continue;
    const label =
      ASSERTION_KEY.test(key) || OUTPUT_KEY.test(key) ? parseExpectedLabel(value, isTriggerSet) : undefined;
    if (EXPECT_KEY.test(key))
      otherChecks.push(...convertExpectField(readExpectField(value, values, isTriggerSet)));
    else if (isEmptyValue(value) || METADATA_KEY.test(key) || CATEGORY_KEY.test(key)) continue;
    else if (label !== undefined) values.should_trigger ??= label;
    else if (ASSERTION_KEY.test(key)) assertions.push(...[value].flat().flatMap(convertAssertion));
    else if (OUTPUT_KEY.test(key)) outputs.push(value);
    else if (REPLY_FIELD.test(key)) otherChecks.push(...convertExpectField({ [key]: value }));
    else if (key === 'expected_script' && typeof value === 'string') {
      if (!isNoneWord(value)) otherChecks.push({ type: 'ran', commands: [value] });
    } else if (/assert|expect|check|grader|rubric|criteria/.test(key) && typeof value === 'object')
      otherChecks.push(createUnsupportedCheck({ [key]: value }));
    else unusedKeys.push(key);
  }
  const outputChecks = (assertions.length === 0 ? outputs : []).map((output) =>
    typeof output === 'string' ? createJudgeCheck(output) : createUnsupportedCheck(output),
  );
  const checks = [...assertions, ...outputChecks, ...otherChecks];
  const isBare = checks.length === 0 && !hasLabel(values);
  const labelKey = isBare ? readImplicitLabel(row, values) : undefined;
  return { values, checks, unusedKeys: unusedKeys.filter((key) => key !== labelKey) };
}

/** Reads a field that is a label only in a row with no checks, where a route cannot be a branch within one skill. Returns its key. */
function readImplicitLabel(row: Record<string, unknown>, values: RowFields['values']): string | undefined {
  const keys = Object.keys(row);
  const categories = keys.filter((key) => CATEGORY_KEY.test(key)).map((key) => parseLabelWord(row[key]));
  values.should_trigger = categories.find((label) => label !== undefined);
  const routeKey = keys.find(
    (key) => /^(expect(ed)?_)?(route|any_of|one_of)$/.test(key) && row[key] !== undefined,
  );
  if (routeKey) {
    const [route = null, ...acceptable] = [row[routeKey]].flat();
    Object.assign(values, { route, acceptable });
  } else if (values.isExpectedNull) values.route = null;
  else if (values.should_trigger === undefined && 'subject' in values)
    Object.assign(values, { route: values.subject, subject: undefined });
  return routeKey;
}

export const hasLabel = (values: RowFields['values']): boolean =>
  ['should_trigger', 'should_not_trigger', 'route', 'forbidden', 'expectedWord'].some(
    (key) => values[key] !== undefined,
  );

export const isResultRow = (row: object): boolean => RESULT_KEYS.some((key) => key in row);

/** Whether a row is a test case, rather than data or a test result. */
export function isCaseRow({ value: row }: { value: unknown }): boolean {
  if (!isRecord(row) || isResultRow(row)) return false;
  const keys = Object.keys(row);
  if (
    ['should_trigger', 'should_fire', 'expected_skill'].some((key) => key in row && !Array.isArray(row[key]))
  )
    return true;
  if (!PROMPT_KEYS.some((key) => key in row)) {
    const { expectedWord: _, ...values } = findPromptKey(row)
      ? readRowFields(row).values
      : ({} as RowFields['values']);
    return hasLabel(values);
  }
  const patterns = [ASSERTION_KEY, OUTPUT_KEY, EXPECT_KEY, REPLY_FIELD, /^should|^expected_script$/];
  return (
    keys.some((key) => patterns.some((pattern) => pattern.test(key))) || hasLabel(readRowFields(row).values)
  );
}
