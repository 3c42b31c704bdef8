// Reads the words around one command. `before` and `after` are the rest of its sentence, with code spans masked.
import {
  ADVERBIAL,
  ASIDE_LABEL,
  DELEGATION,
  EXAMPLE,
  FAILURE,
  findCondition,
  getLastClause,
  HEDGE,
  isImperative,
  NEGATION,
  PREAMBLE,
  UNSEGMENTED_SCRIPT,
} from './grammar.ts';
import { DOUBLE_NEGATION, readProhibition } from './prohibition.ts';
import { createReading, quoteWords, type Reading } from './reading.ts';

export interface ClauseReading extends Reading {
  /** `object`: a verb such as "run" governs it. `means`: it is the means of an imperative. `label`: neither. */
  evidence?: 'object' | 'means' | 'label';
  label?: string;
}

const OBJECT_PHRASE = String.raw`(?: (?:the|this|these|following|bundled|helper|shell|commands?|scripts?|exactly|only|both|all|either|first|once))*[\s:(]*$`;
const RUN_VERB = new RegExp(
  String.raw`(?:\b(?:(?:re-?)?run(?:ning)?|execut(?:e|ing))|รัน(?:คำสั่ง)?|运行|执行)${OBJECT_PHRASE}`,
  'i',
);
const USE_VERB = new RegExp(
  String.raw`(?:\b(?:us(?:e|ing)|call(?:ing)?|invok(?:e|ing)|prefer|try|inspect|check|review|read|type|enter|launch|start|do|with|via|through)|ใช้|เรียก|ด้วย|สั่ง|使用)(?:คำสั่ง)?${OBJECT_PHRASE}`,
  'i',
);
const SEPARATOR = /(?:[:：—–→]|\s-|->|=>)\s*$/;
/** An adverbial that only says when or where to run the command. */
const NEUTRAL_ADVERBIAL =
  /^(?:(?:after|before|once|when|on success|that|instead of|rather than)\b|(?:from|in|inside|at|within)\b.*(?:\uE000|\b(?:root|director(?:y|ies)|folder|repo(?:sitory)?|workspace|terminal|shell|end|parallel|order)\b))/i;
/** The verb of running is the main one, or is coordinated with it, unlike in "Configure the hook to run". */
const SUBORDINATE_RUN =
  /(?<!\b(?:tool|bash|shell|terminal|proceed|ahead)) to (?:re-?)?(?:run|execute)\b[^,]*$/i;
const RUN_WITH_APPOSITION = /^(?:run|execute) (?:[\w'-]+ ){0,4}[\w'-]+,? $/i;
/** After these verbs, "with" introduces text and not a means. */
const TEXT_VERB = /^(?:replace|look for|end|prefix|sign off|reply|respond|answer)\b/i;
const UNDO =
  /\b(?:undo|revert|roll ?back|recover|debug|troubleshoot|reset|cancel|disable|uninstall|override|customi[sz]e|instead|also)\b/i;
export const endsWithRunVerb = (before: string): boolean => RUN_VERB.test(before);
export const endsWithUseVerb = (before: string): boolean => USE_VERB.test(before);

/** The class that a command's own sentence gives it. */
export function readClause(before: string, after: string): ClauseReading {
  const restriction = readProhibition(before, after) ?? readRestriction(before, after);
  if (restriction) return restriction;
  const clause = getLastClause(before);
  if (DOUBLE_NEGATION.test(clause)) return { ...createReading('required', clause), evidence: 'object' };
  const [, adverbial = '', main = clause] =
    (ADVERBIAL.test(clause) && /^(.*?)(?:,|(?= run\b)|$)(.*)$/is.exec(clause)) || [];
  if (adverbial === clause && clause && !SEPARATOR.test(clause)) return createReading('unclear', clause);
  const reading = readMainClause(adverbial === clause ? '' : main.replace(PREAMBLE, ''), after);
  if (reading.duty !== 'required') return reading;
  const label = reading.label ?? getLabel(before.split(';').at(-1) ?? '');
  if (label && ASIDE_LABEL.test(label) && !/^(?:note|warning)/i.test(label))
    return createReading('conditional', label);
  if (label && NEGATION.test(label)) return createReading('unclear', label);
  if (!adverbial || (NEUTRAL_ADVERBIAL.test(adverbial) && !FAILURE.test(adverbial)))
    return { ...reading, label };
  if (!/^to\b/i.test(adverbial)) return { ...reading, label: adverbial };
  // A purpose is a condition, unless it is all that the step does.
  return UNDO.test(adverbial)
    ? createReading('conditional', adverbial)
    : { ...reading, evidence: 'label', label: adverbial };
}

/** A condition, hedge or other wording that stops a sentence from demanding its command. */
export function readRestriction(before: string, after: string): Reading | undefined {
  // An example or a hedge in an earlier parenthesis is about something else.
  const clause =
    before
      .replace(/\([^()]*\)(?=.*\w)/g, '')
      .split(';')
      .at(-1) ?? '';
  const tail =
    after.split(
      /;|[—–:(] ?if [^,)]*,|\((?:with|add|pass) |, (?:and|then|which|plus|or)\b|\band (?:then|tell|note|report|warn|say|ask|fix|retry)\b/,
    )[0] ?? '';
  const condition =
    findCondition(before.replace(/^.*;\s*(?=(?:then|always|finally)\b)/is, '')) ??
    findCondition(` ${tail}`) ??
    /^\W*(?:otherwise|else)\b/i.exec(clause)?.[0] ??
    /^.*→(?=.*;)/.exec(before)?.[0];
  if (condition) return createReading('conditional', condition);
  const example =
    EXAMPLE.exec(clause) ??
    DELEGATION.exec(
      getLastClause(before)
        .split(/\b(?:and|then) (?=(?:then )?run\b)/i)
        .at(-1) ?? '',
    ) ??
    /\b(?:instead of|rather than)(?: \w+ing)?\s*$/i.exec(clause);
  if (example) return createReading('example', example[0]);
  const hedge = HEDGE.exec(
    clause.replace(/\b(?:so|that|which|to see|to check)\b[^,:]*|\((?:this|it) [^)]*\)/gi, ''),
  );
  return hedge ? createReading('conditional', hedge[0]) : undefined;
}

function readMainClause(clause: string, after: string): ClauseReading {
  const createRequired = (evidence: ClauseReading['evidence'], words: string): ClauseReading => ({
    ...createReading('required', words),
    evidence,
  });
  if (UNSEGMENTED_SCRIPT.test(clause + after.slice(0, 3)) && !NEGATION.test(clause + after)) {
    if (RUN_VERB.test(clause) || /^\s*(?:コマンド)?を実行/.test(after))
      return createRequired('object', clause || after);
    if (USE_VERB.test(clause) || /^\s*で/.test(after) || SEPARATOR.test(clause))
      return createRequired('means', clause || after);
  }
  if (!isImperative(clause.replace(/^(?:running|using)\b/i, 'run'))) {
    const label = clause.replace(SEPARATOR, '');
    const isLabel =
      label !== clause &&
      label.split(/\s+/).length <= 6 &&
      !/\b(?:is|are|runs|calls|uses|does|will)\b/i.test(label);
    const isBare =
      /^\s*(?:$|[.:,;—–(→-]|(?:to|and|then|or|from|in|on|for|first|again|must (?:be run|pass|succeed|exit))\b)/i.test(
        after,
      );
    if (!isBare || (clause !== '' && (!isLabel || ASIDE_LABEL.test(label))))
      return { duty: 'example', reason: 'no imperative tells the model to run it' };
    return { duty: 'required', reason: "the step's only code", evidence: 'label', label: label || undefined };
  }
  // In a relative clause or a parenthesis, the command is not the object of the main verb.
  const subordinate =
    /\b(?:which|who|because|since|so that|it|that|this) (?:\w+ )?(?:\w+s|will)\b[^:]*$|\([^)]+$/i.exec(
      clause,
    );
  if (
    subordinate &&
    !/\b(?:and|then|by) run(?:ning)?\s*$|^\((?:run|use|using|with|via) $/i.test(subordinate[0])
  )
    return createReading('example', subordinate[0]);
  if (/\b(?:not|without|never|\w+n't)\b(?: \w+){0,2}\s*$/i.test(clause))
    return createReading('unclear', clause);
  const runVerb = RUN_VERB.exec(clause) ?? RUN_WITH_APPOSITION.exec(clause);
  if (runVerb ? SUBORDINATE_RUN.test(clause) : TEXT_VERB.test(clause))
    return createReading('example', clause);
  if (runVerb) return createRequired('object', runVerb[0]);
  const isParenthesis = /\($/.test(clause) && /^\)/.test(after);
  if (USE_VERB.test(clause) || isParenthesis) return createRequired('means', clause);
  if (!SEPARATOR.test(clause))
    return { duty: 'unclear', reason: `it is not the object of ${quoteWords(clause)}` };
  // One word, as in "Build:", can also name an option.
  const label = clause.replace(SEPARATOR, '');
  return { ...createRequired('means', label), label: /\s/.test(label.trim()) ? undefined : label };
}

/** The name before a colon or dash, as in "Debian: run". */
function getLabel(before: string): string | undefined {
  const label = /^([^:：—–→]{1,60})[:：—–→]\s*\S/.exec(before)?.[1]?.replace(PREAMBLE, '').trim();
  return label && (NEGATION.test(label) || !(isImperative(label) && /\s/.test(label))) ? label : undefined;
}
