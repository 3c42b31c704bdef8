import * as yaml from 'yaml';
import {
  type Collection,
  type Entry,
  getColumn,
  getContentEnd,
  getLastEntryEnd,
  getLineEnd,
  getLineStart,
  isEmptyNode,
  isFirstOnLine,
  shiftLines,
  spliceText,
} from './source.ts';

// Each function changes the text of one node, and no other byte.

/** With `flow`, a value is written on one line, which is valid in any context. */
export type Style = 'block' | 'flow';

const STRINGIFY_OPTIONS = { lineWidth: 0, aliasDuplicateObjects: false } as const;
const FLOW_OPTIONS = {
  collectionStyle: 'flow',
  defaultStringType: 'QUOTE_DOUBLE',
  defaultKeyType: 'PLAIN',
  doubleQuotedAsJSON: true,
} as const;

/** A string keeps the quoting of `oldNode` where it can. */
export function formatValue(value: unknown, style: Style, oldNode?: yaml.ParsedNode): string {
  const isQuoted = yaml.isScalar(oldNode) && oldNode.type?.startsWith('QUOTE') && typeof value === 'string';
  const options = isQuoted && !value.includes('\n') ? { defaultStringType: oldNode.type } : {};
  // As a list item, since a top-level block scalar is not indented.
  const item = style === 'block' ? yaml.stringify([value], { ...STRINGIFY_OPTIONS, ...options }) : undefined;
  if (item) return shiftLines(item.slice('- '.length, -1), -2);
  return yaml.stringify(value, { ...STRINGIFY_OPTIONS, ...FLOW_OPTIONS, ...options }).trimEnd();
}

const isCollectionValue = (value: unknown): boolean => typeof value === 'object' && value !== null;
const formatLineBreak = (column: number): string => `\n${' '.repeat(column)}`;

export function replaceValue(text: string, entry: Entry, value: unknown, preferredStyle: Style): string {
  const { parent, node } = entry;
  const style = parent.flow ? 'flow' : preferredStyle;
  const [start, end] = [node.range[0], getContentEnd(text, node)];
  const source = formatValue(value, style, node);
  const childColumn = getColumn(text, entry.start) + 2;
  if (style === 'block' && yaml.isMap(parent) && isCollectionValue(value)) {
    // A comment after the key stays on the key's line.
    const lineEnd = getLineEnd(text, end);
    const comment = text.slice(end, lineEnd).replace(/^#/, ' #');
    const block = formatLineBreak(childColumn) + shiftLines(source, childColumn);
    const prefix = text.slice(0, start);
    return (
      (isEmptyNode(node) ? text.slice(0, lineEnd) : prefix.trimEnd() + comment) + block + text.slice(lineEnd)
    );
  }
  const shifted = shiftLines(source, isCollectionValue(value) ? getColumn(text, start) : childColumn);
  if (!isEmptyNode(node)) return spliceText(text, start, end, shifted);
  return spliceText(
    text,
    start,
    end,
    `${text[start - 1] === ' ' ? '' : ' '}${shifted}${text[end] === '#' ? ' ' : ''}`,
  );
}

/** Adds `value` after the last entry of `parent`. `key` is used only in a map. */
export function appendEntry(
  text: string,
  parent: Collection,
  key: string | number,
  value: unknown,
  style: Style,
): string {
  const prefix = yaml.isMap(parent) ? `${key}:` : parent.flow ? '' : '-';
  const end = getLastEntryEnd(text, parent);
  if (parent.flow) {
    const source = `${prefix} ${formatValue(value, 'flow')}`.trimStart();
    return spliceText(text, end, end, parent.items.length > 0 ? `, ${source}` : source);
  }
  const column = parent.srcToken?.indent ?? 0;
  const separator = yaml.isMap(parent) && style === 'block' && isCollectionValue(value) ? '\n' : ' ';
  const source = shiftLines(prefix + separator + formatValue(value, style), column + 2);
  const lineEnd = getLineEnd(text, end);
  return spliceText(text, lineEnd, lineEnd, formatLineBreak(column) + source);
}

/** Removes `entry` with the comment on its last line. The comments above it stay. */
export function removeEntry(text: string, { parent, node, start }: Entry): string {
  const end = getContentEnd(text, node);
  if (parent.flow) {
    const comma = /^\s*,[ \t]*/.exec(text.slice(end))?.[0];
    if (comma) return spliceText(text, start, end + comma.length);
    return text.slice(0, start).replace(/,[ \t]*$/, '') + text.slice(end);
  }
  const lineEnd = getLineEnd(text, end);
  if (isFirstOnLine(text, start)) {
    const lineStart = getLineStart(text, start);
    // The line break before it is removed, so that a file without a final newline does not gain one.
    return lineStart > 0 ? spliceText(text, lineStart - 1, lineEnd) : text.slice(lineEnd + 1);
  }
  // The first key of a list item: the next key takes its place after the `-`.
  return text.slice(0, start) + text.slice(lineEnd).replace(/^\n +(?=[^\s#])/, '');
}

/** Makes the value of `entry` the only item of a list or, with `key`, the only value of a map. */
export function wrapValue(text: string, entry: Entry, key?: string): string {
  const { parent, node } = entry;
  const [start, end] = [node.range[0], getContentEnd(text, node)];
  const source = text.slice(start, end);
  if (parent.flow) return spliceText(text, start, end, key ? `{ ${key}: ${source} }` : `[${source}]`);
  const wrapped = `${key ? `${key}:` : '-'} ${shiftLines(source, 2)}`;
  if (yaml.isSeq(parent) || isFirstOnLine(text, start)) return spliceText(text, start, end, wrapped);
  const lineBreak = formatLineBreak(getColumn(text, entry.start) + 2);
  return text.slice(0, start).trimEnd() + lineBreak + wrapped + text.slice(end);
}

/** Adds the line `# comment` above the list item `entry`. */
export function insertComment(text: string, { parent, start }: Entry, comment: string): string {
  const column = parent.flow ? getColumn(text, parent.range[0]) + 1 : getColumn(text, start);
  const prefix = isFirstOnLine(text, start)
    ? text.slice(0, start)
    : text.slice(0, start).trimEnd() + formatLineBreak(column);
  return `${prefix}# ${comment}${formatLineBreak(column)}${text.slice(start)}`;
}
