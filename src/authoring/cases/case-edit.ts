import { stringify } from 'yaml';
import { parseYaml } from '../../eval/suite/syntax.ts';
import { InputError } from '../../runtime/errors.ts';
import { isRecord } from '../../runtime/record.ts';
import { YamlEditor } from '../yaml/editor.ts';
import type { YamlPath } from '../yaml/source.ts';

export const SECTIONS = ['should', 'should_not', 'follow'] as const;
export type Section = (typeof SECTIONS)[number];

/** Starts the comment above a case that a model drafted. */
export const MODEL_LABEL_PREFIX = 'model-labelled by ';

/** A case's position in a native suite. */
export interface CaseAddress {
  section: Section;
  index: number;
}

/** An entry of `expect`. If it is not one key with one scalar, `key` is empty and `value` is its YAML. */
export interface CheckFields {
  key: string;
  value: string;
  /** Its index in the suite's `expect`. Absent for a new entry. */
  index?: number;
}

/** The editable fields of a case. An empty `name` or `instead` is an absent key. */
export interface CaseFields {
  prompt: string;
  name: string;
  instead: string;
  checks: CheckFields[];
}

export type CaseEdit =
  | { action: 'add'; section: Section; fields: CaseFields }
  | ({ action: 'update'; fields: CaseFields } & CaseAddress)
  /** `move` is between `should` and `should_not`. */
  | ({ action: 'move' | 'delete' } & CaseAddress);

export interface NativeCase extends CaseAddress, CaseFields {
  /** The YAML of each key that `CaseFields` does not cover. */
  otherKeys: Record<string, string>;
}

export const getSectionPath = (section: Section): YamlPath =>
  section === 'follow' ? [section] : ['trigger', section];

const formatYaml = (value: unknown): string =>
  stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).replace(/\n$/, '');

/** The non-null items of a list, or of a single item, each with its index. */
const listItems = (value: unknown): [number, unknown][] =>
  [...[value].flat().entries()].filter(([, item]) => item != null);

/** The cases of a valid native suite, in the order of `readNativeSuite`. */
export function listNativeCases(file: string, text: string): NativeCase[] {
  const editor = new YamlEditor(file, text);
  return SECTIONS.flatMap((section) =>
    listItems(editor.getValue(getSectionPath(section))).map(([index, item]) => ({
      section,
      index,
      ...readCase(item),
    })),
  );
}

function readCase(item: unknown): Omit<NativeCase, keyof CaseAddress> {
  const { prompt, name, instead, expect, ...others } = isRecord(item)
    ? item
    : ({ prompt: item } as Record<string, unknown>);
  return {
    prompt: String(prompt),
    name: String(name ?? ''),
    instead: String(instead ?? ''),
    checks: listItems(expect).map(([index, check]) => ({ index, ...readCheck(check) })),
    otherKeys: Object.fromEntries(Object.entries(others).map(([key, value]) => [key, formatYaml(value)])),
  };
}

function readCheck(check: unknown): CheckFields {
  const [[key, value] = ['', null], otherEntry] = Object.entries(Object(check));
  return otherEntry || typeof value === 'object'
    ? { key: '', value: formatYaml(check) }
    : { key, value: String(value) };
}

function parseCheck({ key, value }: CheckFields, position: number): unknown {
  if (key) return { [key]: /^[1-9]\d{0,8}$/.test(value) ? Number(value) : value };
  const check = parseYaml(`Check ${position + 1}`, value).value;
  if (isRecord(check)) return check;
  throw new InputError(
    'bad-suite',
    `Check ${position + 1} must be a YAML map, such as "reply_contains: done".`,
  );
}

/** Returns the text of the native suite `file` after `edit`. Only the nodes whose value changes are rewritten. */
export function applyCaseEdit(file: string, text: string, edit: CaseEdit): string {
  const editor = new YamlEditor(file, text);
  const listPath = getSectionPath(edit.section);
  if (edit.action === 'add') {
    editor.appendItem(listPath, createItem(edit.section, edit.fields));
    return editor.text;
  }
  const item = editor.ensureList(listPath)[edit.index];
  if (item == null)
    throw new InputError('no-case', `${file} has no case at index ${edit.index} of ${edit.section}.`);
  const path = [...listPath, edit.index];
  if (edit.action === 'update') {
    updateCase(editor, path, edit.fields);
    return editor.text;
  }
  if (edit.action === 'move' && edit.section === 'follow')
    throw new InputError('bad-usage', 'Only a trigger case can be moved.');
  // The comment would otherwise label the next case.
  editor.deleteComment(path, MODEL_LABEL_PREFIX);
  if (edit.action === 'delete') editor.deleteValue(path);
  else {
    editor.deleteValue([...path, 'instead']);
    editor.moveItem(path, getSectionPath(edit.section === 'should' ? 'should_not' : 'should'));
  }
  return editor.text;
}

function createItem(section: Section, { prompt, name, instead, checks }: CaseFields): unknown {
  if (section === 'follow') return { ...(name && { name }), prompt, expect: checks.map(parseCheck) };
  return section === 'should_not' && instead ? { prompt, instead } : prompt;
}

function updateCase(editor: YamlEditor, path: YamlPath, fields: CaseFields): void {
  const oldFields = readCase(editor.getValue(path));
  if (fields.instead && !isRecord(editor.getValue(path))) editor.wrapValue(path, 'prompt');
  if (fields.prompt !== oldFields.prompt)
    editor.setValue(isRecord(editor.getValue(path)) ? [...path, 'prompt'] : path, fields.prompt);
  for (const key of ['name', 'instead'] as const) {
    if (fields[key] === oldFields[key]) continue;
    if (fields[key]) editor.setValue([...path, key], fields[key]);
    else editor.deleteValue([...path, key]);
  }
  updateChecks(editor, [...path, 'expect'], oldFields.checks, fields.checks);
}

function updateChecks(
  editor: YamlEditor,
  path: YamlPath,
  oldChecks: CheckFields[],
  checks: CheckFields[],
): void {
  for (const [position, check] of checks.entries()) {
    const oldCheck = oldChecks.find(({ index }) => index === check.index);
    if (oldCheck?.key === check.key && oldCheck.value === check.value) continue;
    const value = parseCheck(check, position);
    editor.ensureList(path);
    if (oldCheck?.index === undefined) editor.appendItem(path, value);
    else if (check.key && check.key === oldCheck.key)
      editor.setValue([...path, oldCheck.index, check.key], Object(value)[check.key]);
    else editor.setValue([...path, oldCheck.index], value);
  }
  for (const { index = 0 } of oldChecks.toReversed()) {
    if (checks.some((check) => check.index === index)) continue;
    editor.ensureList(path);
    editor.deleteValue([...path, index]);
  }
}
