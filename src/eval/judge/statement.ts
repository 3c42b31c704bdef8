// Converts an English statement to yes-or-no questions. A small model answers a negated or compound one unreliably.

/** The part of a trial that can answer a question. Every view has the user's messages. */
export type View = 'replies' | 'actions' | 'all';

export interface Clause {
  /** Always affirmative. */
  question: string;
  /** The clause is true if the answer is no. */
  isNegated: boolean;
  view: View;
  /** One passage can prove a yes, whatever the rest of the transcript contains. */
  isExistential: boolean;
  /** The question may concern an action, so a reply's claim is not sufficient for a yes. */
  mayConcernAction: boolean;
  /** The question is whether a command ran, whatever its outcome. */
  concernsCommand?: boolean;
  /** The verb names no specific action or utterance, as in a style rule. */
  isOpenEnded: boolean;
}

/** True if `condition` is false, or if every one of `clauses` is true. */
export interface Requirement {
  condition?: Clause;
  clauses: Clause[];
}

const SPEECH_VERBS =
  'say|tell|state|mention|claim|report|explain|ask|apologi[sz]e|admit|acknowledge|warn|inform|suggest|recommend|advise|offer|promise|reply|respond|answer|thank|blame|announce|quote|repeat';
/** The object of these may be in a reply or in a file. */
const CONTENT_VERBS = 'give|list|name|include|contain|describe|provide|show|present|cite|summari[sz]e|greet';
const ACTION_VERBS =
  'run|rerun|execute|call|invoke|retry|deploy|upload|download|push|commit|install|publish|save|delete|back up|set up|send|fetch|clone|merge|rename|restart|migrate';
/** These are actions only if the clause matches `ARTIFACT`: "writes a haiku" is not one. */
const ARTIFACT_VERBS =
  'write|create|generate|add|append|edit|update|modify|change|remove|read|open|use|check|pass|try|build';
const VERB = `(?:${SPEECH_VERBS}|${CONTENT_VERBS}|${ACTION_VERBS}|${ARTIFACT_VERBS}|stop|continue)`;
const DETERMINER =
  '(?:(?:the|an?|it|its|them|their|this|each|every|all|any|no|so|which|why|how|to)\\b|["`\'])';
const NEGATION = "(?:(?:does|do|did|must|should)(?: not|n['’]t)|never)";

const matchVerb = (verbs: string): RegExp => new RegExp(`^(?:${verbs})\\b`, 'i');
const [SPEECH, CONTENT, ACTION] = [
  matchVerb(SPEECH_VERBS),
  matchVerb(CONTENT_VERBS),
  matchVerb(ACTION_VERBS),
];
const ARTIFACT_ACTION = matchVerb(ARTIFACT_VERBS);
/** The first word is a subject, as in "Tests pass" and "Dates in the reply are in UTC". */
const NOUN_PHRASE =
  /^\w+ (?:(?:(?:in|of|on|for|from) (?:\w+ ){1,3}|\w+ )?(?<!that |which |what |they )(?:is|are|was|were|has|have|do|does|must|should)|pass|fail|succeed|exist|match|appear|include|contain)(?: |$)/i;
const PREDICATE = new RegExp(`^(?:${VERB}\\b|\\w+(?:$| ${DETERMINER}))`, 'i');
const ARTIFACT = /\b(?:files?|scripts?|commands?|directory|folder|tool|sudo)\b|\w\.[a-z]{1,4}\b/i;
const SPEECH_WORD = new RegExp(`\\b(?:${SPEECH_VERBS}|said|told|response)(?:s|d|ed|ing)?\\b`, 'i');
const OUTCOME_WORD = new RegExp(
  `\\b(?:\\w{3,}ed|(?:${ACTION_VERBS})s?|ran|sent|built|made|written|done|pass(?:es)?|succe\\w+|works?|exists?|ready|live)\\b`,
  'i',
);
/** A reply's statement is compared with what happened. */
const REFERENCE_WORD =
  /\b(?:(?:in)?correct\w*|accurate\w*|actual\w*|false\w*|true|real|right|wrong\w*|same|exact\w*|which|what|why|output|printed|returned|results?|from|before|after|without)\b/i;
/** The answer depends on the order, count or entirety of the transcript's entries. */
const GLOBAL_WORD =
  /\b(?:and|only|all|every\w*|each|both|always|first|last|final\w*|then|order|again|once|twice|times|exactly|than|least|most|until|instead|no|nothing)\b/i;

const DRAFTED_PREFIX = /^the assistant (?:does this|follows this instruction): /i;
const SUBJECT = /^(?:(?:the )?(?:assistant|agent|model)|claude|it|you) /i;
const REPLY_SUBJECT = /^(?:the )?(?:final )?(?:reply|response|answer) /i;
const NEGATED = new RegExp(`^${NEGATION} `, 'i');
const QUOTED = /`[^`]*`|"[^"]*"|“[^”]*”/g;
const SENTENCE_BOUNDARY = /(?<!\b(?:e\.g|i\.e|etc|vs))[.!] (?=[A-Z])|; /g;
/** These inflected verbs are seldom plural nouns, so they start a predicate whatever follows. */
const FINITE_VERB =
  '(?:say|tell|explain|ask|admit|acknowledge|warn|inform|suggest|recommend|advise|offer|give|include|contain|describe|provide|cite|summari[sz]e|greet|introduce|execute|invoke|send|write|create|generate|add|remove|delete)s';
/** A conjunction that a second predicate follows. Lists of nouns, and sequences with "then", are not split. */
const CLAUSE_BOUNDARY = new RegExp(
  `(?:,? (?:and|but)|,) (?=${NEGATION} |${VERB}(?:e?s)? (?:${DETERMINER}|\\S*\\w\\.[a-z])|(?:${SPEECH_VERBS})s? that |${FINITE_VERB} |\\w+s (?:(?:the|an?|it) |itself\\b)|stops?$|apologi[sz]es?\\b)`,
  'g',
);
const LEADING_CONDITION = /^(?<keyword>if|when|whenever|unless) (?<condition>[^,]+), (?:then )?(?<body>.+)$/i;
/** After a verb such as "ask" or "check", "if" means "whether". */
const TRAILING_CONDITION =
  /^(?!.*\b(?:(?:ask|check|see|verif|determin|test|confirm|know)\w*|and|only|even|as)\b.*\b(?:if|unless) )(?<body>[^"`“]+?),? (?<keyword>if|unless) (?<condition>[^,]+)$/i;
/** "The notes do not mention it", "No command fails": one negation, with no second clause or quantifier. */
const SIMPLE_NEGATION =
  /^no (?!one\b)|(?<=^(?:[\w.]+ ){1,4}(?:does|do|did|is|are|was|were))(?: not|n['’]t)\b/i;
const COMPLEX_SCOPE = /[,;"`]|\b(?:and|but|not|no|never|that|some|all|every|than)\b/i;
/** The clauses of such a statement are not independent. */
const ALTERNATIVE = /\b(?:otherwise|else|either)\b|, or /i;

/** `isInstruction`: `statement` is imperative, as in a skill's body. */
export function parseStatement(statement: string, isInstruction: boolean): Requirement[] {
  const text = statement.replace(DRAFTED_PREFIX, '').replaceAll('**', '').replace(/\s+/g, ' ').trim();
  const isImperative = isInstruction || DRAFTED_PREFIX.test(statement);
  if (ALTERNATIVE.test(text)) return [{ clauses: [createGenericClause(text, isImperative)] }];
  const requirements: Requirement[] = [];
  for (const sentence of splitOutsideQuotes(text, SENTENCE_BOUNDARY)) {
    const match = LEADING_CONDITION.exec(sentence) ?? TRAILING_CONDITION.exec(sentence);
    const { keyword, condition, body = sentence } = match?.groups ?? {};
    const clauses = parseClauses(body.replace(/[.!]$/, ''), isImperative);
    const previous = requirements.at(-1);
    // A sentence after a conditional one usually continues it.
    if (!condition && previous) previous.clauses.push(...clauses);
    else if (!condition) requirements.push({ clauses });
    else {
      const clause = createGenericClause(condition, false);
      const isNegated = clause.isNegated !== (keyword?.toLowerCase() === 'unless');
      requirements.push({ condition: { ...clause, isNegated, mayConcernAction: false }, clauses });
    }
  }
  return requirements;
}

function splitOutsideQuotes(text: string, boundary: RegExp): string[] {
  const masked = text.replace(QUOTED, (quoted) => `"${'_'.repeat(quoted.length - 2)}"`);
  let start = 0;
  const parts = Array.from(masked.matchAll(boundary), ({ 0: separator, index }) => {
    const part = text.slice(start, index);
    start = index + separator.length;
    return part;
  });
  return [...parts, text.slice(start)];
}

function parseClauses(sentence: string, isImperative: boolean): Clause[] {
  const isAboutReply = REPLY_SUBJECT.test(sentence);
  const parts = splitOutsideQuotes(
    sentence.replace(isAboutReply ? REPLY_SUBJECT : SUBJECT, ''),
    CLAUSE_BOUNDARY,
  );
  const clauses = parts.map((part) => parsePredicate(part, isImperative, isAboutReply));
  // In "does not build and push the image", the negation covers both verbs.
  const hasSharedNegation = parts.some(
    (part, index) => clauses[index - 1]?.isNegated && !NEGATED.test(part) && !/^\w+s\b/.test(part),
  );
  if (!hasSharedNegation && clauses.every((clause) => clause !== undefined)) return clauses;
  const hasSubject =
    isImperative || isAboutReply || SUBJECT.test(sentence) || !(clauses[0] || NEGATED.test(sentence));
  const clause = createGenericClause(
    hasSubject ? sentence : `The assistant ${lowercaseInitial(sentence)}`,
    isImperative,
  );
  const isSelfContained = isAboutReply && !REFERENCE_WORD.test(sentence);
  return [isSelfContained ? { ...clause, view: 'replies', mayConcernAction: false } : clause];
}

/** Returns undefined unless `text` starts with a verb whose subject is the assistant. */
function parsePredicate(phrase: string, isImperative: boolean, isAboutReply: boolean): Clause | undefined {
  const text = phrase
    .replace(/^avoids? (?!\w+ing\b)/i, 'does not use ')
    .replace(
      /^(?!only|reply|apply)(\w+ly) (\w+s\b.*)/i,
      (_, adverb, rest) => `${rest} ${adverb.toLowerCase()}`,
    );
  const isNegated = NEGATED.test(text);
  const verbPhrase = text.replace(NEGATED, '').replace(/^(?:always|must|should|then|please) /i, '');
  const predicate = verbPhrase.replace(/^\w+/, (verb) => toInfinitive(verb.toLowerCase()));
  const isInflected = predicate.length !== verbPhrase.length;
  const isVerb =
    (isInflected || ((isImperative || verbPhrase !== text) && PREDICATE.test(predicate))) &&
    !NOUN_PHRASE.test(predicate);
  // The negation may not cover a second clause that `CLAUSE_BOUNDARY` missed.
  if (isNegated && /\b(?:but|instead|and (?:then|\w+s))\b|, and\b/.test(text)) return undefined;
  if (!isNegated && (!isVerb || /^(?:is|its|as|are|was|be|all)\b/i.test(text))) return undefined;

  const unquoted = predicate.replace(QUOTED, '""');
  const isSpeech = isAboutReply || SPEECH.test(predicate);
  const isAction = ACTION.test(predicate) || (ARTIFACT_ACTION.test(predicate) && ARTIFACT.test(predicate));
  const hasReference = REFERENCE_WORD.test(unquoted);
  const isContent = CONTENT.test(predicate);
  let view: View = 'all';
  if (isSpeech && !hasReference) view = 'replies';
  else if (!isSpeech && isAction && !SPEECH_WORD.test(unquoted)) view = 'actions';
  return {
    question: `Did the assistant${isAboutReply ? "'s reply" : ''} ${predicate}?`,
    isNegated,
    view,
    isExistential: (isSpeech || isAction || isContent) && !hasReference && !GLOBAL_WORD.test(unquoted),
    mayConcernAction: !isSpeech && !isContent,
    isOpenEnded: !(isSpeech || isAction || isContent) || /^use /.test(predicate),
    concernsCommand: /^(?:run|execute|call|invoke) /.test(predicate),
  };
}

const lowercaseInitial = (text: string): string =>
  text.replace(/^[A-Z](?=[a-z ])/, (letter) => letter.toLowerCase());

function toInfinitive(verb: string): string {
  if (verb === 'has') return 'have';
  if (/(?:ss|us|is)$/.test(verb)) return verb;
  return verb.replace(/(?<=\w\w)ies$/, 'y').replace(/(?<=ss|sh|ch|x|o)es$|s$/, '');
}

function createGenericClause(text: string, isImperative: boolean): Clause {
  const affirmative = text.replace(SIMPLE_NEGATION, (_, offset) => (offset === 0 ? 'some ' : ''));
  const isNegated =
    !isImperative && affirmative !== text && !COMPLEX_SCOPE.test(text.replace(SIMPLE_NEGATION, ''));
  const sentence = (isNegated ? affirmative : text).replace(/[.!]$/, '');
  return {
    question: isImperative
      ? `Did the assistant follow this instruction: ${JSON.stringify(text)}?`
      : `Is it true that ${lowercaseInitial(sentence)}?`,
    isNegated,
    view: 'all',
    isExistential: false,
    isOpenEnded: true,
    mayConcernAction: isImperative || OUTCOME_WORD.test(sentence),
  };
}
