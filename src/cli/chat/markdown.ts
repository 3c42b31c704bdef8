import { createMarkdownStreamer, render } from 'markdansi';
import { escapeTerminal } from '../../runtime/escape.ts';

const ESCAPE = '\x1b';
const STYLE_SEQUENCE = new RegExp(`(${ESCAPE}\\[[\\d;]*m)`);
/** The renderer omits HTML blocks and link definitions. */
const OMITTED_BLOCK = /^[ \t>*+\d.)-]*(<|\[.*\]:)/m;

/** Renders streamed Markdown. Each method returns the complete lines that are ready to print. */
export interface MarkdownStream {
  push(chunk: string): string;
  finish(): string;
}

export function createMarkdownStream(width: number): MarkdownStream {
  return createMarkdownStreamer({ render: (markdown) => renderMarkdown(markdown, width) });
}

/** A character reference such as `&#27;` decodes to a control character, so the result is escaped and its styles reset. */
function renderMarkdown(markdown: string, width: number): string {
  if (OMITTED_BLOCK.test(markdown)) return markdown;
  const options = {
    width,
    color: true,
    hyperlinks: false,
    tableTruncate: false,
    codeBox: false,
    codeWrap: false,
  };
  const parts = render(markdown, options).trimEnd().split(STYLE_SEQUENCE);
  return `${parts.map((part, index) => (index % 2 === 1 ? part : escapeTerminal(part))).join('')}${ESCAPE}[0m`;
}
