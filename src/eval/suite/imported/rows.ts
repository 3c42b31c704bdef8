import { basename } from 'node:path';
import * as z from 'zod';
import { InputError } from '../../../runtime/errors.ts';
import { isRecord } from '../../../runtime/record.ts';
import { formatSuggestion } from '../../../runtime/suggest.ts';
import {
  createSubdocument,
  createSuiteError,
  ForeignFileError,
  type ParsedDocument,
  type ValuePath,
  validateDocument,
} from '../document.ts';
import type { ImportedCase, SuiteDraft, SuiteWarning } from '../draft.ts';
import {
  booleanSchema,
  createListSchema,
  filePathSchema,
  nonEmptyTextSchema,
  tagsSchema,
  textListSchema,
  textSchema,
} from '../values.ts';
import { ANY_SKILL, isNoneWord, listUnusedFields } from './fields.ts';
import { hasLabel, PROMPT_KEYS, readRowFields } from './row-fields.ts';
import type { RawRow, RowLists } from './row-lists.ts';

// Reads files that contain a list of cases: the dialects of evals.json, trigger sets and routing sets.

const LABEL_KEYS = ['should_trigger', 'should_fire', 'expected_skill'];
const METADATA_LIST_KEY = /^_|^(tags|notes|keywords|authors|sources|references|categories|changelog|skills)$/;

const inlineFileSchema = z.object({ path: filePathSchema, content: textSchema });
const namesSchema = createListSchema(textSchema).transform((names) =>
  names.filter((name) => !isNoneWord(name)),
);
const rowSchema = z.object({
  prompt: nonEmptyTextSchema,
  name: textSchema.nullish(),
  tags: tagsSchema.catch([]),
  should_trigger: booleanSchema.nullish(),
  should_not_trigger: booleanSchema.nullish(),
  route: namesSchema.optional(),
  expectedWord: z.string().optional(),
  subject: nonEmptyTextSchema.optional().catch(undefined),
  instead: namesSchema.optional(),
  acceptable: namesSchema.optional(),
  forbidden: namesSchema.optional(),
  files: createListSchema(z.union([nonEmptyTextSchema, inlineFileSchema], 'expected a path')).optional(),
  fixture: textListSchema.optional(),
  replies: textListSchema.optional(),
});

/** An unknown key that is close to a valid one. */
class MisspelledKeyError extends InputError {}

/** A faulty row is an error. If no row is valid and none has a typo, the file is in an unknown format. */
export function readRowSuite(document: ParsedDocument, { rows, otherLists }: RowLists): SuiteDraft {
  const { file, value } = document;
  const root = isRecord(value) ? value : {};
  const warnings = otherLists.flatMap((path) => checkUnreadList(document, path));
  const errors: InputError[] = [];
  const importedCases = rows.flatMap((row) => {
    try {
      return readRow(createSubdocument(document, row.path, row.value), row, warnings) ?? [];
    } catch (error) {
      if (!(error instanceof InputError) || error instanceof MisspelledKeyError) throw error;
      errors.push(error);
      return [];
    }
  });
  if (errors[0]) throw importedCases.length > 0 ? errors[0] : new ForeignFileError(errors[0].message);
  const isLabelled = ({ shouldFire, route, forbidden }: ImportedCase): boolean =>
    (shouldFire ?? route ?? forbidden) !== undefined || route === null;
  const bareCase = importedCases.find(
    (row) => !isLabelled(row) && !row.expectedWord && row.checks.length === 0,
  );
  if (bareCase && importedCases.some(isLabelled))
    throw createSuiteError(file, bareCase.line, 'This case needs should_trigger: true or false.');
  const ref = [root.skill_name, root.skillName, root.skill].find((name) => typeof name === 'string')?.trim();
  const skill = ref ? { ref, line: 1 } : undefined;
  return { file, imported: true, skill, thresholds: {}, cases: [], importedCases, warnings };
}

/** Throws if the list's key is a misspelling of a labelled list's. */
function checkUnreadList({ file, getLine }: ParsedDocument, path: ValuePath): SuiteWarning[] {
  const key = String(path.at(-1));
  const suggestion = formatSuggestion(key, ['should_trigger_prompts', 'should_not_trigger_prompts']);
  if (suggestion) throw createSuiteError(file, getLine(path), `Unknown key "${key}".${suggestion}`);
  if (path.some((segment) => METADATA_LIST_KEY.test(String(segment)))) return [];
  return [
    {
      line: getLine(path),
      message: `The list "${path.join('.')}" is not used, and any cases in it are not run.`,
    },
  ];
}

function assertNoTypo({ file, getLine }: ParsedDocument, keys: string[], validKeys: string[]): void {
  const typo = keys.find((key) => !validKeys.includes(key) && formatSuggestion(key, validKeys));
  if (!typo) return;
  const message = `${file}:${getLine([typo])}: Unknown key "${typo}".${formatSuggestion(typo, validKeys)}`;
  throw new MisspelledKeyError('bad-suite', message);
}

/** Appends to `warnings`. Returns undefined for a row that is left out. */
function readRow(
  document: ParsedDocument,
  { group }: RawRow,
  warnings: SuiteWarning[],
): ImportedCase | undefined {
  const { file, value, getLine } = document;
  const line = getLine([]);
  if (!isRecord(value)) throw createSuiteError(file, line, 'expected a case, with a prompt');
  const { values, checks, unusedKeys } = readRowFields(value, /trigger|activat/i.test(basename(file)));
  const skipReason =
    values.prompt === undefined && unusedKeys.some((key) => /^(messages|turns|conversation|steps)$/.test(key))
      ? 'it is a conversation'
      : values.should_trigger === null && checks.length === 0 && 'its label is null';
  if (skipReason) {
    warnings.push({ line, message: `This case is not run: ${skipReason}.` });
    return undefined;
  }
  if (values.prompt === undefined) {
    assertNoTypo(
      document,
      unusedKeys.filter((key) => !isRecord(value[key])),
      PROMPT_KEYS,
    );
    throw createSuiteError(file, line, 'This case has no prompt or query.');
  }
  if (!hasLabel(values) && checks.length === 0) assertNoTypo(document, unusedKeys, LABEL_KEYS);
  const row = validateDocument(rowSchema, { ...document, value: values });
  warnings.push(...listUnusedFields(document, (key) => !unusedKeys.includes(key)));

  const { files = [], fixture = [], route: [route = null, ...required] = [] } = row;
  const paths = files.filter((entry) => typeof entry === 'string');
  const inlineFiles = files.filter((entry) => typeof entry !== 'string');
  return {
    line,
    prompt: row.prompt.trim(),
    name: row.name ?? undefined,
    tags: row.tags,
    subject: row.subject ?? group,
    shouldFire: row.should_trigger ?? (row.should_not_trigger == null ? undefined : !row.should_not_trigger),
    instead: row.instead?.[0],
    route: row.route && route,
    expectedWord: row.expectedWord,
    acceptable: row.acceptable,
    required,
    forbidden: row.forbidden?.map((name) => (name === '*' ? ANY_SKILL : name)),
    checks,
    inputs: {
      files: Object.fromEntries(inlineFiles.map(({ path, content }) => [path, { text: content }])),
      fixtures: [...fixture.map((path) => ({ paths: [path] })), { paths, keepsDirectories: true }],
      replies: row.replies,
    },
  };
}
