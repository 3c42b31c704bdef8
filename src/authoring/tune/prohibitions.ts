import { splitWords } from './prompts.ts';

// A false positive only makes a rewrite keep one more sentence, so these patterns are broad.
const ENGLISH_WORDS =
  /never|not|no|none|nothing|cannot|\p{L}+n['’]ts?|dont|avoid|refrain|refuse|forbid\p{L}*|prohibit\p{L}*|disallow\p{L}*|banned|off.limits|only|without|unless|untouched|unchanged|alone|(ask|confirm|approv|permi)\p{L}*\b.*\b(before|first)/u;
const OTHER_LANGUAGE_WORDS =
  /nunca|jamás|não|evit\p{L}+|prohibido|proibido|ne|pas|jamais|interdit\p{L}*|nie|niemals|nicht|kein\p{L}*|verboten|non|mai|niet|nooit|не|никогда|нельзя|jangan|không|đừng/u;
const UNSPACED_SCRIPT_WORDS =
  /ห้าม|อย่า(?!ง)|ไม่|禁|不|勿|别|別|ない|ません|금지|마세요|마십시오|말 것|않|🚫|⛔|❌/u;
const PROHIBITION = new RegExp(
  `(?<!\\p{L})(${ENGLISH_WORDS.source}|${OTHER_LANGUAGE_WORDS.source})(?!\\p{L})|${UNSPACED_SCRIPT_WORDS.source}`,
  'iu',
);

const LIST_MARKER = /^\s*([-*+]|\d+[.)])\s+/;
const BLOCK_BOUNDARY = /\n\s*\n|\n(?=\s*(?:[-*+]|\d+[.)]|#+)\s)|(?<=^#.*)\n/m;
const CLAUSE_BOUNDARY = /[,;:] |[，；：]| (?:and|then) /;
/** Hedges, articles and sequence words, which a rewrite as numbered orders removes. */
const FILLER_WORDS = new Set(
  `a an the and then first next finally also please you should must might may could can consider perhaps maybe probably
  ideally try want to`.split(/\s+/),
);

function splitSentences(block: string): string[] {
  const text = block.replace(LIST_MARKER, '').replace(/\s+/g, ' ').trim();
  return text.split(/(?<=[.!?][*_]*) |(?<=[。！？])/).filter((sentence) => /\p{L}/u.test(sentence));
}

/**
 * The sentences of `body` that forbid or restrict something. Everything under a heading such as "Never" counts,
 * and so does a list after a line such as "Do not:".
 */
export function findProhibitions(body: string): string[] {
  let isProhibitingSection = false;
  let isProhibitingList = false;
  return body.split(BLOCK_BOUNDARY).flatMap((block) => {
    const isProhibiting = PROHIBITION.test(block);
    if (/^\s*#/.test(block)) isProhibitingSection = isProhibiting;
    isProhibitingList =
      (isProhibitingList && LIST_MARKER.test(block)) || (isProhibiting && /[:：]\W*$/.test(block));
    return splitSentences(block).filter(
      (sentence) => isProhibitingSection || isProhibitingList || PROHIBITION.test(sentence),
    );
  });
}

/** Whether each prohibition of `body` is a prohibition of `newBody` too, in the same words. */
export function preservesProhibitions(body: string, newBody: string): boolean {
  const listKeys = (text: string): Set<string> =>
    new Set(
      findProhibitions(text).map((sentence) =>
        splitWords(sentence)
          .join(' ')
          .replace(/\b(do not|don't)\b/g, 'never'),
      ),
    );
  return listKeys(body).isSubsetOf(listKeys(newBody));
}

/**
 * Whether each clause of `body` is in `newBody`, apart from hedges, filler words and inflection. A prohibition may
 * have no marker word ("Keep the user's files"), so no clause outside a heading may be dropped.
 */
export function preservesClauses(body: string, newBody: string): boolean {
  const listSentences = (text: string): string[] => text.split(BLOCK_BOUNDARY).flatMap(splitSentences);
  const createKey = (text: string): string =>
    splitWords(text)
      .filter((word) => !FILLER_WORDS.has(word))
      .map((word) => ` ${word.replace(/(?<=\p{L}{2})(ing|e?s|e)$/u, '').replace(/(\p{L})\1$/u, '$1')}`)
      .join('');
  const newKey = `${createKey(listSentences(newBody).join('\n'))} `;
  return listSentences(body.replace(/^#+ .*/gm, ''))
    .flatMap((sentence) => sentence.split(CLAUSE_BOUNDARY))
    .every((clause) => newKey.includes(`${createKey(clause)} `));
}
