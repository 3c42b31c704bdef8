import MarkdownIt, { type Env, type Token } from 'markdown-it';
import type { Span } from '../../runtime/text.ts';

/** A node of the Markdown syntax tree. Offsets and line numbers refer to the whole file. */
export interface Block extends Span {
  /** markdown-it's name: `paragraph`, `heading`, `bullet_list`, `list_item`, `fence`, `tr` and so on. */
  type: string;
  line: number;
  endLine: number;
  parent?: Block;
  children: Block[];
  /** The headings of the enclosing sections, outermost first, without the document's title. */
  headingPath: Block[];
  /** 1 to 6 for a heading, else 0. */
  headingLevel: number;
  /** The number of enclosing list items. */
  listDepth: number;
  /** A fence's info string, or the number that an ordered list item is written with. */
  info: string;
  /** The source of a paragraph, heading, table row or HTML block, or the content of a code block. */
  text: string;
  /** `text` of a paragraph or heading at the same offsets, with code spans, quotations and comments masked. */
  prose: string;
  isQuoted: boolean;
  role: BlockRole;
  /** The `step` of the instruction that contains this block. */
  step?: number;
  /** Parses the content of a paragraph, heading or table row. Lazy, since it is a third of the parse time. */
  parseInline(): InlineToken[];
}

/** The outermost blocks of one instruction. */
export type BlockGroup = [Block, ...Block[]];

/** A subset of markdown-it's `Token`, since public declarations must not import a bundled package. */
interface InlineToken {
  type: string;
  content: string;
  attrGet(name: string): unknown;
}

/**
 * - `step`: part of a "Step N" section, or of an item of a numbered list that counts as a step.
 * - `conditional`: directly under a heading such as "Troubleshooting" or "Options".
 * - `reference`: anywhere under a heading such as "Examples" or "Common mistakes". It is not an instruction.
 * - `text`: any other block.
 */
export type BlockRole = 'step' | 'conditional' | 'reference' | 'text';

/** The character that masks a code span in `Block.prose`. */
export const CODE_MASK = '\uE000';
const QUOTATION_MASK = '\uE001';

export const CODE_SPAN = /(?<![`\\])(`{1,4})(?!`)(.{1,2000}?)(?<!`)\1(?!`)/gs;
const COMMENT_OR_QUOTATION =
  /<!--.{0,2000}?-->|"[^"]{0,600}"|“[^”]{0,600}”|「[^」]{0,600}」|‘[^’]{0,600}’|(?<!\S)'[^']{1,300}'(?!\w)/gs;

const markdown = new MarkdownIt({ html: true });
markdown.core.ruler.disable(['inline']);
// Link targets are compared with file paths, so they are decoded instead of percent-encoded.
markdown.normalizeLink = markdown.normalizeLinkText;

export const isList = ({ type }: Block): boolean => type === 'bullet_list' || type === 'ordered_list';
export const isCode = ({ type }: Block): boolean => type === 'fence' || type === 'code_block';

/** `block` and its descendants, in document order. */
export const flattenBlock = (block: Block): Block[] => [block, ...block.children.flatMap(flattenBlock)];

export interface MarkdownSource {
  /** The whole file, which ends with `body`. */
  source: string;
  body: string;
  bodyLine: number;
  getLineOffset(line: number): number;
}

/** Every block of `body`, in document order. The caller assigns `headingPath`, `role` and `step`. */
export function parseBlocks({ source, body, bodyLine, getLineOffset }: MarkdownSource): Block[] {
  const env: Env = {};
  const blocks: Block[] = [];
  const stack: (Block | undefined)[] = [];

  function createBlock(token: Token, [from, to]: [number, number], parent?: Block): Block {
    const type = token.type.replace('_open', '');
    const line = bodyLine + from;
    const getLineText = (index: number): string =>
      source.slice(getLineOffset(index), getLineOffset(index + 1));
    let endLine = bodyLine + to - 1;
    while (endLine > line && !getLineText(endLine).trim()) endLine -= 1;
    return {
      type,
      line,
      endLine,
      start: getLineOffset(line),
      end: Math.min(source.length, getLineOffset(endLine + 1) - 1),
      parent,
      children: [],
      headingPath: [],
      headingLevel: type === 'heading' ? Number(token.tag[1]) : 0,
      listDepth: (parent?.listDepth ?? 0) + Number(parent?.type === 'list_item'),
      info: token.info,
      text: token.content,
      prose: '',
      isQuoted: type === 'blockquote' || (parent?.isQuoted ?? false),
      role: 'text',
      parseInline: () => [],
    };
  }

  /** markdown-it strips markers and indentation from `content`, so `text` is sliced from `source` instead. */
  function setInlineContent(block: Block, content: string): void {
    block.text = source.slice(block.start, block.end);
    block.parseInline = () => {
      const tokens: Token[] = [];
      markdown.inline.parse(block.type === 'tr' ? block.text : content, markdown, env, tokens);
      return tokens;
    };
    if (block.type === 'tr') return;
    const markerLength = Math.max(0, getFirstLine(block.text).lastIndexOf(getFirstLine(content).trim()));
    block.start += markerLength;
    block.text = block.text.slice(markerLength);
    block.prose = block.text
      .replace(CODE_SPAN, (span) => CODE_MASK.repeat(span.length))
      .replace(COMMENT_OR_QUOTATION, (span) => (span[0] === '<' ? ' ' : QUOTATION_MASK).repeat(span.length));
  }

  for (const token of markdown.parse(body, env)) {
    const parent = stack.at(-1);
    if (token.nesting < 0) stack.pop();
    else if (token.type === 'inline') setInlineContent(parent as Block, token.content);
    // A table cell is not a block: its content belongs to the row.
    else if (!token.map || /^t[hd]_/.test(token.type)) stack.push(parent);
    else {
      const block = createBlock(token, token.map, parent);
      blocks.push(block);
      parent?.children.push(block);
      if (token.nesting > 0) stack.push(block);
    }
  }
  return blocks;
}

const getFirstLine = (text: string): string => text.split('\n', 1)[0] ?? '';
