// Forbids a command only where a negation governs running it, and nothing narrows that.
import { ADVERBIAL, findCondition, getLastClause, PREAMBLE } from './grammar.ts';
import { createReading, quoteWords, type Reading } from './reading.ts';

export const DOUBLE_NEGATION =
  /^(?:do not|don't|never) (?:(?:skip|omit|forget)(?: running)?|[^,;]*\b(?:without|before|until you) (?:first )?(?:running|run|calling))\s*$/i;
const PROHIBITION =
  /^(?:(?:you )?(?:must|should|shall|may) ?(?:not|never|n't)|you are (?:not|never) allowed to|never|do not|don't|avoid|refrain from|stay away from|not(?= this\W*$)|under no circumstances|no(?=\s*$))(?![\p{L}])|ห้าม|อย่า(?!ง)|不要|禁止|切勿/iu;
/** What may follow a forbidden command without narrowing the prohibition. */
const PROHIBITION_END =
  /^(?:[\s,)]|\uE000|\b(?:n?or|and|ever|here|yourself|at all|commands?|in this skill|under any circumstances)\b|เด็ดขาด|หรือ)*(?:$|[.!;:—–(-]|\b(?:because|since|as|which|it|even|run|use)\b|เพราะ)/i;
const TRAILING_PROHIBITION =
  /^[\s:—–,(-]*(?:(?:is|are) (?:strictly )?(?:forbidden|banned|prohibited|not allowed|never allowed|off[ -]limits)|(?:must|should) (?:not|never) be (?:run|used|executed|called)|(?:は|を)?(?:絶対に)?(?:実行|使用)?(?:しない|禁止|してはいけ))|\b(?:never|do not|don't) (?:ever )?(?:run|use|do|call|execute) (?:it|this|that)(?: command)?\b|❌/i;
const BAD_EXAMPLE =
  /^\W*(?:❌|🚫|⛔|✗|(?:bad|wrong|incorrect|forbidden|banned|prohibited)(?: (?:examples?|way|commands?))?\s*(?:$|[:：(—–-]))/iu;
/** As in "Run x, not y". */
const CONTRAST = /(?:,|\band|\bbut|\() ?(?:not|never)\s*$/i;
/** Between the negation and the command: a verb of running, or none. */
const RUNNING =
  /^(?:(?:run|use|call|execute|invoke|do|type|try to run)(?:n?ing)?|using|executing|รัน|ใช้|เรียก|运行|执行)?(?:คำสั่ง|นี้|\s*(?:the|this|these|that|any|of|either|following|commands?)\b)*[\s:]*$/i;
/** Between the negation and the command: an action that the command performs, as in "clean with". */
const ACTION =
  /^(?!forget|skip|omit|hesitate|worry|assume|rely|trust|expect|ask|tell|wait|stop|proceed|continue|interfere|bother)[\w-]+(?: [\w']+){0,3} ?(?:\b(?:with|via|using|by running) |\()$/i;

/** `before` and `after` are the rest of a command's sentence. Undefined if neither negates it. */
export function readProhibition(before: string, after: string): Reading | undefined {
  const clause = getLastClause(before);
  const label = BAD_EXAMPLE.exec(before);
  const negation = PROHIBITION.exec(clause);
  const leading = label ?? negation ?? CONTRAST.exec(before);
  const marker = leading ?? TRAILING_PROHIBITION.exec(after);
  if (!marker || DOUBLE_NEGATION.test(clause)) return undefined;
  const [words] = marker;
  const governed = clause
    .slice(negation ? negation.index + negation[0].length : clause.length)
    .replace(/^(?:[\s,]|\bever\b|under any circumstances)+/i, '');
  const opening = before.replace(PREAMBLE, '');
  const isNarrowed =
    findCondition(`${before} ${after.split(/[;.]/)[0]}`) !== undefined ||
    (ADVERBIAL.test(opening) && !PROHIBITION.test(opening)) ||
    !(label || PROHIBITION_END.test(leading ? after : after.slice(marker.index + words.length)));
  return isNarrowed || !(RUNNING.test(governed) || ACTION.test(governed))
    ? { duty: 'unclear', reason: `${quoteWords(words)} does not forbid it outright` }
    : createReading('forbidden', words);
}
