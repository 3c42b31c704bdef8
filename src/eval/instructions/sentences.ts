import { type Block, CODE_MASK } from './blocks.ts';

export interface CodeSpan {
  code: string;
  /** Its index in the sentence's `text`. */
  offset: number;
  line: number;
}

export interface Sentence {
  /** Plain text, with one `CODE_MASK` for each code span. */
  text: string;
  spans: CodeSpan[];
}

/** After a full stop, or at a line break between two lines of the form "Label: `code`". */
const SENTENCE_BOUNDARY =
  /(?<=(?<!\b(?:e\.g|i\.e|etc|vs|\d)|^[a-z])[.!?]["')]?\s|[^\s\d]\s?\d+[.!?]\s(?=\p{Lu})|。|\n(?=[a-z][.)] )|\uE000\n(?=[^\n:\uE000]{1,40}:\s*\uE000|(?:This|It|The) ))/u;

/** The sentences of a paragraph, heading or table row. */
export function splitSentences(block: Block): Sentence[] {
  const codes: Omit<CodeSpan, 'offset'>[] = [];
  let text = '';
  let { line } = block;
  for (const { type, content } of block.parseInline()) {
    if (type === 'code_inline') codes.push({ code: content, line });
    if (type.endsWith('break')) line += 1;
    if (type === 'code_inline') text += CODE_MASK;
    else if (type.endsWith('break')) text += '\n';
    else if (type.startsWith('text')) text += content.replaceAll(CODE_MASK, '').replaceAll('’', "'");
  }
  const remainingCodes = codes.values();
  return text.split(SENTENCE_BOUNDARY).map((part) => {
    const sentence = part.replace(/\s+/g, ' ').trim();
    const spans = [...sentence.matchAll(/\uE000/g)].map(({ index }) => ({
      ...(remainingCodes.next().value as Omit<CodeSpan, 'offset'>),
      offset: index,
    }));
    return { text: sentence, spans };
  });
}
