import type { List, PhrasingContent, RootContent, Table } from 'mdast';
import { gfmTableToMarkdown } from 'mdast-util-gfm-table';
import { toMarkdown } from 'mdast-util-to-markdown';
import { pluralize } from '../../runtime/text.ts';
import { sanitizeLine } from './sanitize.ts';

/** GitHub limits a comment to 65,536 characters. */
const MAX_LENGTH = 60_000;
export const MAX_ROWS = 100;
const MAX_LISTED = 5;

/** Strings are trusted text. Untrusted text must go through `createCode`. */
export type Line = (string | PhrasingContent)[];

/** Serializes `head`, as many of `details` as fit in a comment, and `tail`. */
export function joinSections(head: RootContent[], details: RootContent[][], tail: RootContent[]): string {
  const parts = [serializeNodes(head)];
  const tailText = serializeNodes(tail);
  const sections = details.filter((nodes) => nodes.length > 0);
  let remainingLength = MAX_LENGTH - parts.join('').length - tailText.length;
  for (const [index, nodes] of sections.entries()) {
    const text = serializeNodes(nodes);
    remainingLength -= text.length + 1;
    if (remainingLength < 0) {
      parts.push(
        `The HTML report has the details of ${pluralize(sections.length - index, 'more result')}.\n`,
      );
      break;
    }
    parts.push(text);
  }
  return [...parts, tailText].join('\n');
}

export function createTable(header: string[], rows: Line[][]): Table {
  return {
    type: 'table',
    children: [header.map((text) => [text]), ...rows].map((cells) => ({
      type: 'tableRow',
      children: cells.map((cell) => ({ type: 'tableCell', children: toPhrasingContent(cell) })),
    })),
  };
}

/** Parsers disagree on a pipe after a backslash in a table cell. */
export function createNameCell(text: string): Line {
  return [createCode(text.replaceAll('\\|', '\\ |'), 100)];
}

export function truncateList(lines: Line[]): Line[] {
  const omittedCount = lines.length - MAX_LISTED;
  return omittedCount > 0
    ? [...lines.slice(0, MAX_LISTED), [`and ${omittedCount} more in the HTML report`]]
    : lines;
}

/** Only a code span stops GitHub from creating mentions, links and issue references. Escapes do not. */
export function createCode(text: string, length?: number): PhrasingContent {
  return { type: 'inlineCode', value: sanitizeLine(text, length) || ' ' };
}

export function toPhrasingContent(line: Line): PhrasingContent[] {
  return line.map((part) => (typeof part === 'string' ? { type: 'text', value: part } : part));
}

export function createHeading(depth: 1 | 2 | 3, line: Line): RootContent {
  return { type: 'heading', depth, children: toPhrasingContent(line) };
}

export function createParagraph(line: Line): Extract<RootContent, { type: 'paragraph' }> {
  return { type: 'paragraph', children: toPhrasingContent(line) };
}

export function createList(lines: Line[]): List {
  return {
    type: 'list',
    spread: false,
    children: lines.map((line) => ({ type: 'listItem', children: [createParagraph(line)] })),
  };
}

export function createDisclosure(trustedTitle: string, content: RootContent[]): RootContent[] {
  return [
    { type: 'html', value: `<details><summary>${trustedTitle}</summary>` },
    ...content,
    { type: 'html', value: '</details>' },
  ];
}

export function serializeNodes(children: RootContent[]): string {
  const extensions = [gfmTableToMarkdown({ tablePipeAlign: false })];
  return toMarkdown({ type: 'root', children }, { bullet: '-', extensions });
}
