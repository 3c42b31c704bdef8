import * as yaml from 'yaml';

// Offsets of YAML nodes in their source text, which has LF line endings.

export type YamlPath = (string | number)[];
export type Collection = yaml.YAMLMap.Parsed | yaml.YAMLSeq.Parsed;

/** A value with its position in a collection. */
export interface Entry {
  parent: Collection;
  index: number;
  node: yaml.ParsedNode;
  /** The offset of the key, of a block item's `-`, or of a flow item. */
  start: number;
}

/**
 * Follows `path` as far as the text spells it out, and returns one entry for each segment that it passed. An alias, a
 * merged key and a missing key end it early. `root` is undefined if the text has no content.
 */
export function findEntries(text: string, path: YamlPath): { root?: yaml.ParsedNode; entries: Entry[] } {
  const root = yaml
    .parseAllDocuments(text, { keepSourceTokens: true })
    .map(({ contents }) => contents ?? undefined)
    .find((contents) => contents && !isEmptyNode(contents));
  const entries: Entry[] = [];
  for (const segment of path) {
    const parent = entries.at(-1)?.node ?? root;
    const entry = yaml.isCollection(parent) && findEntry(parent, segment);
    if (!entry) break;
    entries.push(entry);
  }
  return { root, entries };
}

function findEntry(parent: Collection, segment: string | number): Entry | undefined {
  if (yaml.isMap(parent)) {
    const index = parent.items.findIndex(({ key }) => yaml.isScalar(key) && key.value === segment);
    const { key, value } = parent.items[index] ?? {};
    return key && value ? { parent, index, node: value, start: key.range[0] } : undefined;
  }
  const index = Number(segment);
  const node = parent.items[index];
  if (!node) return undefined;
  const tokens =
    parent.srcToken?.type === 'block-seq' ? parent.srcToken.items.flatMap(({ start }) => start) : [];
  const indicator = tokens.filter(({ type }) => type === 'seq-item-ind')[index];
  return { parent, index, node, start: indicator?.offset ?? node.range[0] };
}

export const isEmptyNode = ({ range }: yaml.ParsedNode): boolean => range[0] === range[1];

/** The offset after the last character of `node`, without the comments and blank lines that follow it. */
export function getContentEnd(text: string, node: yaml.ParsedNode): number {
  if (yaml.isCollection(node) && !node.flow) return getLastEntryEnd(text, node);
  const [start, end] = node.range;
  if (!yaml.isScalar(node)) return end;
  if (node.type === 'PLAIN' && typeof node.value === 'string')
    // As in `parseYaml`, the "#12" of `Fix bug #12` is part of the text.
    return end + (/^[ \t]+#[^\s#].*/.exec(text.slice(end, getLineEnd(text, end)))?.[0].length ?? 0);
  if (!node.type?.startsWith('BLOCK')) return end;
  const source = text.slice(start, end);
  const keepsBlankLines = /^[|>]\d?\+/.test(source);
  return keepsBlankLines
    ? end - Number(source.endsWith('\n'))
    : getLineEnd(text, start + source.trimEnd().length);
}

export function getLastEntryEnd(text: string, { items, range }: Collection): number {
  const item = items.at(-1);
  const node = yaml.isPair(item) ? (item.value ?? item.key) : item;
  return node ? getContentEnd(text, node) : range[0] + 1;
}

export const getLineStart = (text: string, offset: number): number =>
  offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;

export function getLineEnd(text: string, offset: number): number {
  const index = text.indexOf('\n', offset);
  return index < 0 ? text.length : index;
}

export const getColumn = (text: string, offset: number): number => offset - getLineStart(text, offset);

export const isFirstOnLine = (text: string, offset: number): boolean =>
  !text.slice(getLineStart(text, offset), offset).trim();

export const spliceText = (text: string, start: number, end: number, replacement = ''): string =>
  text.slice(0, start) + replacement + text.slice(end);

/** Shifts every non-empty line of `text` but the first by `columnCount`, which may be negative. */
export function shiftLines(text: string, columnCount: number): string {
  return text.replace(
    /\n( *)(?!\n|$)/g,
    (_, indent) => `\n${' '.repeat(Math.max(0, indent.length + columnCount))}`,
  );
}
