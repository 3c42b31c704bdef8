import { isRecord } from '../../../runtime/record.ts';
import type { ValuePath } from '../document.ts';
import { toSnakeCase, toSnakeCaseKeys } from '../values.ts';
import { isCaseRow, parseLabelWord } from './row-fields.ts';

// Finds the lists of cases in a file with no schema.

const LIST_KEYS = ['evals', 'cases', 'queries', 'trigger_tests', 'test_cases', 'tests'];
const RESULT_LIST_KEYS = ['results', 'summary', 'run_summary'];
const MAX_GROUP_DEPTH = 3;

export interface RawRow {
  path: ValuePath;
  /** Has snake_case keys. */
  value: unknown;
  /** The name of the enclosing group, which may be a skill's. */
  group?: string;
}

export interface RowLists {
  rows: RawRow[];
  /** The paths of the other non-empty lists. */
  otherLists: ValuePath[];
}

/** `eval_id` identifies skill-creator's eval_metadata.json. */
export const isResultFile = (root: unknown): boolean =>
  isRecord(root) && [...RESULT_LIST_KEYS, 'eval_id'].some((key) => key in root);

/** The label that a list's `key` gives its items. Without "should", a verb may head a list of keywords or of any cases. */
function parseListLabel(key: string): boolean | undefined {
  const word = toSnakeCase(key).replace(/_(prompts|queries|cases|examples|phrases|tests|triggers)$/, '');
  const label = parseLabelWord(key) ?? parseLabelWord(word);
  return label && !/^(should|must|positive)/.test(word) ? undefined : label;
}

const hasLabelledList = (value: unknown): boolean =>
  isRecord(value) &&
  Object.keys(value).some((key) => Array.isArray(value[key]) && parseListLabel(key) !== undefined);

function toRows(items: unknown[], path: ValuePath, group?: string, shouldFire?: boolean): RawRow[] {
  return items.flatMap((item, index) => {
    const label = shouldFire === undefined ? undefined : { should_trigger: shouldFire };
    const nonRecordRow = label ? { prompt: item, ...label } : item;
    const value = isRecord(item) ? { ...label, ...toSnakeCaseKeys(item) } : nonRecordRow;
    const isEmpty = item === null || (isRecord(item) && Object.keys(item).length === 0);
    return isEmpty ? [] : [{ path: [...path, index], value, group }];
  });
}

/** Whether `value` contains cases and is not one, as in `{ skill: NAME, should_trigger: [PROMPT] }`. */
const isGroup = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) &&
  !['prompt', 'query', 'question', 'input'].some((key) => key in value) &&
  (hasLabelledList(value) ||
    Object.values(value).some((items) => Array.isArray(items) && toRows(items, []).some(isCaseRow)));

/** Undefined if `root` has no list of cases. */
export function findRowLists(root: unknown): RowLists | undefined {
  const rowLists: RawRow[][] = [];
  const otherLists: ValuePath[] = [];

  function visitList(items: unknown[], path: ValuePath, group: string | undefined, hasLabels: boolean): void {
    const key = String(path.at(-1) ?? '');
    if (items.some(isGroup) && items.every((item) => item === null || isGroup(item))) {
      for (const [index, item] of items.entries())
        if (isGroup(item)) visitRecord(item, [...path, index], item.name);
      return;
    }
    const label = parseListLabel(key) ?? (hasLabels ? parseLabelWord(key) : undefined);
    const rows = toRows(items, path, group, label);
    const isKnownList = path.length === 0 || (path.length === 1 && LIST_KEYS.includes(toSnakeCase(key)));
    if (label !== undefined || isKnownList || rows.some(isCaseRow)) rowLists.push(rows);
    else if (rows.length > 0) otherLists.push(path);
  }

  function visitRecord(record: Record<string, unknown>, path: ValuePath, heading?: unknown): void {
    const names = path.length > 0 ? [record.skill, record.skill_name, heading] : [];
    const group = names.find((name) => typeof name === 'string');
    for (const [key, value] of Object.entries(record)) {
      if (RESULT_LIST_KEYS.includes(key)) continue;
      if (Array.isArray(value)) visitList(value, [...path, key], group, hasLabelledList(record));
      else if (isRecord(value) && path.length < MAX_GROUP_DEPTH) visitRecord(value, [...path, key], key);
    }
  }

  const [rootRow] =
    isRecord(root) && typeof (root.prompt ?? root.query) === 'string' ? toRows([root], []) : [];
  if (rootRow && isCaseRow(rootRow) && !isResultFile(root)) rowLists.push([{ ...rootRow, path: [] }]);
  else if (Array.isArray(root)) visitList(root, [], undefined, false);
  else if (isRecord(root)) visitRecord(root, []);
  return rowLists.length > 0 ? { rows: rowLists.flat(), otherLists } : undefined;
}
