// Reads the text that introduces a code block, list, table or section.
import { endsWithRunVerb, readRestriction } from './clause.ts';
import {
  ASIDE_LABEL,
  CHOICE,
  isImperative,
  NEGATION,
  PREAMBLE,
  SUBSTITUTION,
  TOTALITY,
  UNSEGMENTED_SCRIPT,
} from './grammar.ts';
import { readProhibition } from './prohibition.ts';
import { type Candidate, createReading, isDemanded, type Reading, restrictCandidates } from './reading.ts';

export interface LeadIn {
  text: string;
  /** Set unless the text leaves the commands that follow it as they are. */
  restriction?: Reading;
  isImperative: boolean;
  /** It introduces output, or text to write. */
  isOutput: boolean;
  /** The words that make the following items options. */
  choice?: string;
  /** It says that all of the following items must run. */
  isTotal: boolean;
  label?: string;
  substitution?: string;
}

const OUTPUT =
  /(?<!^)\b(?:prints|outputs|shows|returns|displays|produces|gives|reports|says|looks? like|should (?:see|print|show|output|return)|you(?:'ll| will)? (?:see|get))(?: \w+){0,3}\W*$|^\W*(?:(?:expected|sample|typical|the) )?(?:output|result|response|template)s?(?: is| format)?\W*$|\b(?:in|like|with|using) (?:this|the following) (?:format|template|form|message)\b|ผลลัพธ์|出力例/i;
const INDIRECT_EXECUTION =
  /\b(?:internally|under the hood|behind the scenes|for you|itself|automatically|equivalent to|same as|(?:script|hook|it|ci|pipeline|which|that|this) (?:\w+ )?(?:runs|calls|executes|does|wraps|expands to))\b(?: \w+){0,3}\W*$|(?<!\b(?:you|we|claude)) will\W*$/i;
const APPROVAL = /^\W*(?:✅|✓|(?:good|right|correct|better)\W*$)/iu;
const MAX_LABEL_WORD_COUNT = 7;

/** `text` is one sentence, title or comment. */
export function readLeadIn(fullText: string): LeadIn {
  const text = fullText.slice(-400).trim();
  const title = text.replace(/[\s:：.]+$/, '');
  const clauses = title.split(/[,:;—–]|\s-\s/).map((clause) => clause.replace(PREAMBLE, ''));
  const hasImperative =
    clauses.some(isImperative) ||
    /^(?:and )?(?:then|next|finally)$/i.test(title) ||
    endsWithRunVerb(title) ||
    (UNSEGMENTED_SCRIPT.test(title) && /รัน|実行|运行|执行/.test(title));
  const [opening = ''] = clauses;
  const isLoop = /^for (?:each|every)\b/i.test(opening);
  const isAdverbial = /^(?:on(?! success)|for|with|using|to)\b/i.test(opening) && !isLoop;
  const isName =
    !hasImperative &&
    !isLoop &&
    title.split(/\s+/).length <= MAX_LABEL_WORD_COUNT &&
    !text.endsWith('.') &&
    !/^(?:commands?|usage|syntax|bash|shell)?$/i.test(opening);
  return {
    text,
    restriction: readLeadInRestriction(title, hasImperative || !/[:：]$/.test(text)),
    isImperative: hasImperative,
    isOutput: OUTPUT.test(title) && !/^(?:run|execute|check|see|look|find)\b/i.test(clauses.at(-1) ?? ''),
    choice: CHOICE.exec(title)?.[0],
    isTotal: TOTALITY.test(title),
    label: isAdverbial ? opening : isName ? title : undefined,
    substitution:
      SUBSTITUTION.exec(title)?.[0] ?? /^(?:if|on|for|when)\b[^,]*,? (?:use|try)$/i.exec(title)?.[0],
  };
}

/** Without `mayNegate`, a negation in `title` that forbids nothing makes the commands unclear. */
function readLeadInRestriction(title: string, mayNegate: boolean): Reading | undefined {
  const [, before = `${title} `, after = ''] =
    /^(.*?\b(?:this|these|the following)\b(?: commands?)?)(.*)$/i.exec(title) ?? [];
  const prohibition = readProhibition(before, after);
  // "Build it; do not edit the output:" prohibits something else.
  if (prohibition && (prohibition.duty === 'forbidden' || !isImperative(title))) return prohibition;
  if (ASIDE_LABEL.test(title)) return createReading('conditional', title);
  const restriction = readRestriction(title.replace(/\bdepending\b|^(?:add|pass|append) -.*/i, ''), '');
  if (restriction) return restriction;
  // "What it does" is about the skill.
  const indirect =
    INDIRECT_EXECUTION.exec(title.replace(/^what (?:it|this skill) does$/i, '')) ?? APPROVAL.exec(title);
  if (indirect && (!isImperative(title) || /^(?:that|which)/.test(indirect[0])))
    return createReading('example', indirect[0]);
  return !mayNegate && NEGATION.test(title) ? createReading('unclear', title) : undefined;
}

/** Applies the restriction of a lead-in to the candidates that it introduces. */
export function applyLeadIn(candidates: Candidate[], { restriction }: LeadIn): void {
  if (restriction?.duty !== 'forbidden') {
    if (restriction) restrictCandidates(candidates, restriction);
    return;
  }
  // An item's later commands can be the remedy, as in "`x`: run `y` instead".
  const firstCandidates = Map.groupBy(candidates, ({ block }) => block)
    .values()
    .filter(([, second]) => !second?.isOrdered)
    .flatMap((group) => group.slice(0, 1));
  const named = firstCandidates
    .filter(
      (candidate) => isDemanded(candidate) && !/\binstead\b/i.test(candidate.block.text.split('`')[0] ?? ''),
    )
    .toArray();
  restrictCandidates(candidates, { duty: 'unclear', reason: `it is under ${restriction.reason}` });
  for (const candidate of named) Object.assign(candidate, restriction);
}
