// Reads the words between a command and the next code span, or the end of its sentence.
import { UNSEGMENTED_SCRIPT } from './grammar.ts';
import { createReading, type Reading } from './reading.ts';

/** The continuations that leave an order as it is. Any other may restrict it. */
const NEUTRAL_TAIL =
  /^[\s,)]*(?:$|[^\p{L}\s,)]|(?:to|and|then|plus|followed|in|inside|into|on|over|from|with|without|using|via|against|across|at (?:the|least)|as (?:the|root|written|shown|is)|for|so|which|because|before|after|again|once|twice|first|next|now|here|yourself|directly|exactly|right away|immediately|until|even|whether|every time|instead|not|never|but (?:do not|don't|never)|scripts?|commands?|must (?:be run|pass|succeed|exit)|passing|replacing|substituting|\d)\b)/iu;
const CONCESSION =
  /(?<!(?:not|never|n't) )\bskip\b|\bnot (?:strictly )?(?:required|needed|necessary)\b|\b(?:al)?though\b/i;
const ALTERNATIVE = /^[\s,(]*or\b|[,(] ?or\b|\bor (?:an? |the |its |your )?(?:\w+ )?(?:equivalent|similar)/i;
/** A platform or a kind of project. */
const SCOPE =
  /^[\s,(]*((?:on|for|under) (?:an? )?(?:[A-Z]\w+|macOS|iOS|new|existing|fresh|large|older|legacy)|(?:on|for|in) (?!the|this|your|all)(?:[\w.]+ ){1,2}(?:projects?|repos|repositories|systems|machines|users|builds|releases|changes))\b/;
const NAME = /^ \((\p{Lu}[\w.+#/ -]{1,25}|macOS|npm|yarn|pnpm)\)\W*$/u;

export interface Tail {
  restriction?: Reading;
  /** The case to which the command applies, as in "for Debian". */
  label?: string;
}

export function readTail(text: string): Tail {
  const doubt = ALTERNATIVE.exec(text) ?? CONCESSION.exec(text);
  if (doubt) return { restriction: createReading('unclear', text.slice(doubt.index)) };
  if (!NEUTRAL_TAIL.test(text) && !UNSEGMENTED_SCRIPT.test(text))
    return { restriction: createReading('unclear', text) };
  return { label: SCOPE.exec(text)?.[1] ?? NAME.exec(text)?.[1] };
}
