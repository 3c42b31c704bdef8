import { basename } from 'node:path';
import { type Diagnostic, getErrorMessage, InputError } from '../../runtime/errors.ts';
import { createFileCache } from '../../runtime/file-cache.ts';
import { NESTING_LIMIT_MESSAGE } from '../../runtime/nesting.ts';
import { isRecord } from '../../runtime/record.ts';
import { formatSuggestion } from '../../runtime/suggest.ts';
import { type DecodedText, describeLegacyEncoding, readTextFile } from '../../runtime/text-file.ts';
import { createSuiteError, ForeignFileError, type ParsedDocument, type ValuePath } from './document.ts';
import type { SuiteDraft } from './draft.ts';
import { findPluginCaseFile, readPluginCase } from './imported/plugin.ts';
import { isCaseRow, isResultRow } from './imported/row-fields.ts';
import { findRowLists, isResultFile } from './imported/row-lists.ts';
import { readRowSuite } from './imported/rows.ts';
import { isSkillUpSuite, readSkillUpSuite } from './imported/skill-up.ts';
import { isVallySuite, readVallySuite } from './imported/vally.ts';
import { isWazaSuite, readWazaSuite } from './imported/waza.ts';
import { readNativeSuite, suiteSchema } from './native.ts';
import { isYamlFile, parseSuiteDocument } from './syntax.ts';

export const SUITE_FILE_PATTERN = /\.(ya?ml|json[lc]?|ndjson|[ct]sv)$|(^|[\\/])prompt\.md$/i;

/** A suite in the same directory as a SKILL.md is recognised by its file name. */
export const ADJACENT_SUITES_GLOB =
  '{eval,evals,eval[-_]*,evals[-_]*,trigger[-_]*,*[-_]queries,*.prompts,*.eval}.{json,jsonl,csv,yaml,yml}';

/** File names that only suites use. */
const SUITE_NAME_PATTERN =
  /^(evals|eval_set|(eval|train|validation)_queries|trigger[-_](evals?|tests)|.*\.prompts)\.\w+$/i;
/** Keywords that identify an unparsable file as a suite. */
const SUITE_KEYWORDS =
  /should[ _-]?(not[ _-]?)?(trigger|fire)|expected_(output|skill|behavior)|"(evals|assertions)"|^(trigger|follow|evals) *:|^\s*should(_not)? *:/im;
/** Keywords that other tools' suites have too. */
const FOREIGN_KEYWORDS =
  /^[ \t-]*(skill|expect|prompt|query|stimuli|graders) *:|"(prompt|query)" *:|[,;](prompt|query)\b|^(prompt|query)[,;]/im;
const UNKNOWN_FORMAT_HINT =
  'A suite is a list of cases that have a "prompt", has "trigger" or "follow" at the top, or is an eval.yaml of waza, Vally or skill-up.';

type SkipListener = (warning: Diagnostic) => void;

/** Only the syntax is cached, since a draft may depend on other files. Do not mutate a document's `value`. */
const getCachedDocument = createFileCache<ParsedDocument>();

/**
 * Reads a suite, and detects its format from its content. If `isExplicit`, the user named the file and it must be a
 * suite. Otherwise a file that is not a suite returns undefined, and `onSkip` receives a warning for a file that is
 * unreadable or exceeds a limit.
 */
export function readSuite(file: string, isExplicit: true): SuiteDraft;
export function readSuite(file: string, isExplicit: boolean, onSkip?: SkipListener): SuiteDraft | undefined;
export function readSuite(file: string, isExplicit: boolean, onSkip?: SkipListener): SuiteDraft | undefined {
  const caseFile = findPluginCaseFile(file);
  const isRequired = isExplicit || caseFile !== undefined || SUITE_NAME_PATTERN.test(basename(file));
  let decoded: DecodedText | undefined;
  let document: ParsedDocument | undefined;
  try {
    decoded = readTextFile(caseFile ?? file);
    const { text } = decoded;
    document = caseFile ? undefined : getCachedDocument(file, () => parseSuiteDocument(file, text));
  } catch (cause) {
    if (decoded && !(cause instanceof InputError)) throw cause;
    const error =
      cause instanceof InputError
        ? cause
        : createSuiteError(file, 1, `Cannot be read: ${getErrorMessage(cause)}`);
    if (isRequired || SUITE_KEYWORDS.test(decoded?.text ?? '')) throw error;
    if (onSkip && FOREIGN_KEYWORDS.test(decoded?.text ?? ''))
      throw new ForeignFileError(error.message, error.hint);
    if (!decoded || error.message.endsWith(NESTING_LIMIT_MESSAGE)) {
      const reason = error.message.replace(file, 'It').replace(/^It:\d+: /, '');
      const message = `This file is skipped, and any cases in it are not run. ${reason}`;
      onSkip?.({ file, line: 1, rule: 'unreadable', severity: 'warning', message });
    }
    return undefined;
  }
  const draft = document
    ? readDocument(document, isRequired, onSkip !== undefined)
    : readForeignSuite(() => readPluginCase(caseFile as string));
  if (!draft || !decoded.isLegacy) return draft;
  const encodingWarning = describeLegacyEncoding(decoded);
  // Invalid bytes are harmless in a comment, but in a case they would change what is measured.
  if (JSON.stringify([draft.cases, draft.importedCases]).includes('\uFFFD'))
    throw createSuiteError(file, encodingWarning.line, encodingWarning.message);
  return { ...draft, encodingWarning };
}

/** As `readSuite` for a file that the user named, but reads `text`, which need not be saved. */
export function readSuiteText(file: string, text: string): SuiteDraft {
  // A plugin case consists of several files, so it is read as it is stored.
  if (findPluginCaseFile(file)) return readSuite(file, true);
  return readDocument(parseSuiteDocument(file, text), true, false) as SuiteDraft;
}

function readForeignSuite(read: () => SuiteDraft): SuiteDraft {
  try {
    return read();
  } catch (error) {
    throw error instanceof InputError ? new ForeignFileError(error.message, error.hint) : error;
  }
}

/** With `reportsUnknown`, a file that has cases in an unknown format is a `ForeignFileError` even if it is not required. */
function readDocument(
  document: ParsedDocument,
  isRequired: boolean,
  reportsUnknown: boolean,
): SuiteDraft | undefined {
  const { file, value } = document;
  const root = isRecord(value) ? value : {};
  if (hasNativeSection(root)) return readNativeSuite(document);
  if (isWazaSuite(root)) return readForeignSuite(() => readWazaSuite(document));
  if (isVallySuite(root)) return readForeignSuite(() => readVallySuite(document));
  if (isSkillUpSuite(root)) return readForeignSuite(() => readSkillUpSuite(document));
  const lists = 'follow' in root ? undefined : findRowLists(value);
  if (lists && (isRequired || 'skill_name' in root || lists.rows.some(isCaseRow)))
    return readRowSuite(document, lists);
  if (isYamlFile(file) && resemblesNativeSuite(value, isRequired)) return readNativeSuite(document);
  const isResult = isResultFile(root);
  const casePath = isResult ? undefined : findPossibleCase(value, CASE_FILE_NAME.test(basename(file)));
  if (!isRequired && !(reportsUnknown && casePath)) return undefined;
  const message = isResult
    ? 'It contains results, not cases.'
    : casePath
      ? 'Its cases are in a format that skillgauge does not read.'
      : 'It contains no list of cases.';
  throw new ForeignFileError(`${file}:${document.getLine(casePath ?? [])}: ${message}`, UNKNOWN_FORMAT_HINT);
}

const SECTION_KEYS = ['trigger', 'follow', 'should', 'should_not'];
const CASE_FILE_NAME = /(^|[-_.])(trigger|eval|case|routing|test|task|scenario|prompt|querie)s?[-_.]/i;

/** Whether `root` has `trigger` or `follow`, or a misspelling of one with the content of that section. */
function hasNativeSection(root: Record<string, unknown>): boolean {
  if (isRecord(root.trigger) || Array.isArray(root.follow)) return true;
  return Object.entries(root).some(([key, section]) =>
    [section].flat().some((item) => {
      if (!isRecord(item)) return false;
      const [name, fields] =
        'expect' in item ? ['follow', ['prompt']] : ['trigger', ['should', 'should_not']];
      return fields.some((field) => field in item) && formatSuggestion(key, [name]);
    }),
  );
}

/** Whether every key of `value` resembles a native suite's or, in a required file, has a scalar value. */
function resemblesNativeSuite(value: unknown, isRequired: boolean): boolean {
  if (!isRecord(value)) return isRequired && !Array.isArray(value);
  if (isRequired && Object.values(value).every((field) => typeof field !== 'object')) return true;
  const keys = Object.keys(value);
  const isSectionKey = (key: string) => /^(tr|fo|sh)/i.test(key) && formatSuggestion(key, SECTION_KEYS);
  const validKeys = [...Object.keys(suiteSchema.shape), ...SECTION_KEYS];
  const isMarked = isRequired || 'skill' in value || keys.some(isSectionKey);
  return isMarked && keys.every((key) => formatSuggestion(key, validKeys));
}

/** The path of the first list item that has a prompt or, if `isCaseFile`, a sentence. Results are excluded. */
function findPossibleCase(value: unknown, isCaseFile: boolean, path: ValuePath = []): ValuePath | undefined {
  if (typeof value === 'string') {
    const index = path.findLastIndex((segment) => typeof segment === 'number');
    const isPrompt =
      (isCaseFile && /\s/.test(value)) || /^(prompt|query|question)$/.test(String(path.at(-1)));
    if (path.length <= 2 && path.at(-1) === 'prompt') return path;
    return isPrompt && index >= 0 ? path.slice(0, index + 1) : undefined;
  }
  if (typeof value !== 'object' || value === null || isResultRow(value)) return undefined;
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const casePath = findPossibleCase(item, isCaseFile, [...path, key]);
    if (casePath) return casePath;
  }
  return undefined;
}
