import { isDeepStrictEqual } from 'node:util';
import * as yaml from 'yaml';
import { parseYaml } from '../../eval/suite/syntax.ts';
import { InputError } from '../../runtime/errors.ts';
import { isRecord } from '../../runtime/record.ts';
import {
  type Entry,
  findEntries,
  getColumn,
  getContentEnd,
  getLineEnd,
  getLineStart,
  shiftLines,
  spliceText,
  type YamlPath,
} from './source.ts';
import {
  appendEntry,
  formatValue,
  insertComment,
  removeEntry,
  replaceValue,
  type Style,
  wrapValue,
} from './splice.ts';

/**
 * Edits YAML text in place: every byte outside the edited node is preserved. Each edit is parsed again, and throws
 * `cannot-edit` if any other value changed, as it does through an anchor.
 */
export class YamlEditor {
  readonly #file: string;
  #text: string;
  #value: unknown;

  constructor(file: string, text: string) {
    this.#file = file;
    this.#text = text;
    this.#value = parseYaml(file, text).value;
  }

  get text(): string {
    return this.#text;
  }

  getValue(path: YamlPath): unknown {
    return getIn(this.#value, path);
  }

  /** Creates the missing parents. An alias on `path` is replaced with a copy of its value. */
  setValue(path: YamlPath, value: unknown): void {
    if (!isDeepStrictEqual(this.getValue(path), value)) this.#applyEdit(path, value);
  }

  deleteValue(path: YamlPath): void {
    if (this.getValue(path) !== undefined) this.#applyEdit(path, undefined, removeEntry);
  }

  /** Wraps the value at `path` in a list or, with `key`, in a map. */
  wrapValue(path: YamlPath, key?: string): void {
    const value = this.getValue(path);
    this.#applyEdit(path, key ? { [key]: value } : [value], (text, entry) => wrapValue(text, entry, key));
  }

  /** Makes a single item at `path` a list. Returns the list, which is empty if there is no value. */
  ensureList(path: YamlPath): unknown[] {
    const value = this.getValue(path) ?? [];
    if (Array.isArray(value)) return value;
    this.wrapValue(path);
    return [value];
  }

  /** Returns the path of the new item. `comment` is written above it. */
  appendItem(listPath: YamlPath, item: unknown, comment?: string): YamlPath {
    const path = [...listPath, this.ensureList(listPath).length];
    this.setValue(path, item);
    if (comment) this.#tryText(insertComment(this.#text, this.#findEntry(path) as Entry, comment));
    return path;
  }

  /** Moves an item to the end of another list. Between block lists, it keeps its quoting and comments. */
  moveItem(path: YamlPath, listPath: YamlPath): void {
    const [item, oldEntry, oldText] = [this.getValue(path), this.#findEntry(path), this.#text];
    this.deleteValue(path);
    const entry = this.#findEntry(this.appendItem(listPath, item)) as Entry;
    if (!oldEntry || oldEntry.parent.flow || entry.parent.flow) return;
    const getEnd = (text: string, { node }: Entry): number => getLineEnd(text, getContentEnd(text, node));
    const source = shiftLines(
      oldText.slice(oldEntry.start, getEnd(oldText, oldEntry)),
      getColumn(this.#text, entry.start) - getColumn(oldText, oldEntry.start),
    );
    this.#tryText(spliceText(this.#text, entry.start, getEnd(this.#text, entry), source));
  }

  /** Deletes the comment line directly above the entry at `path`, if it starts with `# prefix`. */
  deleteComment(path: YamlPath, prefix: string): void {
    const end = getLineStart(this.#text, this.#findEntry(path)?.start ?? 0);
    const start = getLineStart(this.#text, Math.max(0, end - 1));
    if (this.#text.slice(start, end).trimStart().startsWith(`# ${prefix}`))
      this.#tryText(spliceText(this.#text, start, end));
  }

  #findEntry(path: YamlPath): Entry | undefined {
    return findEntries(this.#text, path).entries[path.length - 1];
  }

  /** `editEntry` applies if the text spells out all of `path`. Otherwise the deepest node that it has is written. */
  #applyEdit(path: YamlPath, value: unknown, editEntry?: (text: string, entry: Entry) => string): void {
    const expected = setIn(this.#value, path, value);
    const entry = editEntry && this.#findEntry(path);
    if (entry && this.#tryText(editEntry(this.#text, entry), expected)) return;
    // A block scalar would absorb a comment or a blank line that follows it.
    for (const style of entry ? [] : (['block', 'flow'] as const))
      if (this.#tryText(writePath(this.#text, path, expected, style), expected)) return;
    throw new InputError(
      'cannot-edit',
      `${this.#file}:${parseYaml(this.#file, this.#text).getLine(path)}: This edit would also change other values, such as those that share an anchor with it.`,
      'Make the change in the YAML text.',
    );
  }

  /** Accepts `text` if it parses to `expected`. */
  #tryText(text: string, expected = this.#value): boolean {
    try {
      const { value } = parseYaml(this.#file, text);
      if (!isDeepStrictEqual(normalizeValue(value), normalizeValue(expected))) return false;
      [this.#text, this.#value] = [text, value];
      return true;
    } catch (error) {
      if (error instanceof InputError) return false;
      throw error;
    }
  }
}

/** Writes the part of `rootValue` that is on `path`, at the deepest node of `path` that `text` has. */
function writePath(text: string, path: YamlPath, rootValue: unknown, style: Style): string {
  const { root, entries } = findEntries(text, path);
  if (!root) return `${text}${/[^\n]$/.test(text) ? '\n' : ''}${formatValue(rootValue, style)}\n`;
  const entry = entries.at(-1);
  const node = entry?.node ?? root;
  const key = path[entries.length];
  // `[]` and `{}` become block collections.
  const isPlaceholder = entry && /^(\[ *\]|\{ *\})$/.test(text.slice(node.range[0], node.range[1]));
  if (key !== undefined && yaml.isCollection(node) && !isPlaceholder)
    return appendEntry(text, node, key, getIn(rootValue, path.slice(0, entries.length + 1)) ?? null, style);
  return entry ? replaceValue(text, entry, getIn(rootValue, path.slice(0, entries.length)), style) : text;
}

function getIn(value: unknown, path: YamlPath): unknown {
  return path.reduce((parent, key) => (typeof parent === 'object' ? Object(parent)[key] : undefined), value);
}

/** Copies the containers on `path`, since aliases share them. An undefined `value` deletes the entry. */
function setIn(parent: unknown, [key, ...rest]: YamlPath, value: unknown): unknown {
  if (key === undefined) return value;
  const child = setIn(getIn(parent, [key]), rest, value);
  if (typeof key === 'number')
    return (Array.isArray(parent) ? parent : []).toSpliced(key, 1, ...(child === undefined ? [] : [child]));
  const entries = Object.entries({ ...(isRecord(parent) && parent), [key]: child });
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/** A block list without its last item parses as null, and an undefined member is not written. */
function normalizeValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(normalizeValue) : null;
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [key, normalizeValue(item)]));
}
