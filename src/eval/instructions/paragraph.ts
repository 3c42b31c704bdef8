// Reads the commands in a paragraph's code spans.
import { stripLaunchers } from '../../runtime/launchers.ts';
import type { SimpleCommand } from '../../runtime/shell.ts';
import { type Block, CODE_MASK } from './blocks.ts';
import {
  type ClauseReading,
  endsWithRunVerb,
  endsWithUseVerb,
  readClause,
  readRestriction,
} from './clause.ts';
import { findCondition, isImperative, PREAMBLE, SUBSTITUTION, WAIVER } from './grammar.ts';
import {
  hasProgramName,
  hasShellArgument,
  isCommonProgram,
  isRecognizedCommand,
  isScriptPath,
} from './programs.ts';
import { readProhibition } from './prohibition.ts';
import {
  type Candidate,
  createReading,
  isDemanded,
  quoteWords,
  type Reading,
  restrictCandidates,
  type Unit,
} from './reading.ts';
import type { CodeSpan, Sentence } from './sentences.ts';
import { findSkillFileByName } from './skill-files.ts';
import { createCandidate, getProgram, parseSnippet, resolvePluginPaths } from './snippet.ts';
import { readTail, type Tail } from './tail.ts';
import { combineUnits, hasCandidates } from './units.ts';

/** The characters on each side of a command that are read. It bounds the time that one sentence takes. */
const MAX_CONTEXT_LENGTH = 400;
const CONJUNCTION =
  /^(?: to(?: \w+){1,4}(?=,? and))?[\s,)]*(?:and|then|and then|followed by|\+|และ|แล้ว|と|、)?\s*$/i;
const DISJUNCTION =
  /^[\s,(]*(?:\/|or|หรือ|または|或者?)\s*$|[,(]?\s*\bor(?: else| run| use| with| just| simply)?\s*$|^ \(?(?:on|for|in) [^,;]{1,30}(?:[,;]|,? and)\s*$|^ \((?:on|for) [^,:;]{1,30}[,:] (?:use |run )?$/i;
const SEQUENCE_WORD = /\b(?:then|next|finally|followed by|after that|afterwards?)\b|แล้ว|จากนั้น/i;
const UNCONDITIONAL_OPENING = /^(?:always|finally|in (?:any|either) case|either way|regardless)\b/i;
/** At the start of a numbered step, or before the skill's own script, this only softens an order. */
const POLITE_HEDGE =
  /^(?:you (?:might|may|could) (?:want to |wish to |consider )|consider )(?=(?:run|us)\w* $)/i;
const STRESS_WORD = /\b(?:always|must|mandatory|first)\b|ต้อง|必ず/i;
/** After a name, these show that it is no shell command. */
const OTHER_KIND =
  /^ (?:skill|tool|function|method|(?:sub)?agent|workflow|job|target|task|hook|query|api|endpoint|slash command)s?\b/i;
const READING_VERB =
  /^(?:read|see|edit|open|copy|review|study|inspect|update|modify|adapt|look|load|import|start)\b/i;
/** A conditional sentence with one of these ends or pauses the task, and so does not govern what follows it. */
const EXIT_WORD =
  /\b(?:stop|abort|exit|halt|ask|proceed|continue|wait|report|tell|say|warn|fix|retry|fails?)\b|^(?:do not|don't|never)\b|หยุด/i;

const QUOTED: Reading = { duty: 'example', reason: 'it is in a quotation' };
const countQuotes = (text: string): number => text.match(/["“”]/g)?.length ?? 0;

export interface ParagraphUnit extends Unit {
  /** A condition that may govern what follows the paragraph. */
  openCondition?: Reading;
}

export function readParagraph(block: Block, sentences: Sentence[], files: string[]): ParagraphUnit {
  let openCondition: Reading | undefined;
  let isBranch = false;
  let quoteCount = 0;
  let hasDemand = false;
  const units = sentences.map((sentence) => {
    const { text } = sentence;
    const unit = readSentence(sentence, block, files);
    // "Then" continues the branch of a sentence that starts with its condition.
    if (UNCONDITIONAL_OPENING.test(text) || (!isBranch && /^(?:then|next)\b/i.test(text)))
      openCondition = undefined;
    isBranch ||= /^(?:if|when|unless)\b/i.test(text);
    if (quoteCount % 2 === 1) restrictCandidates(unit.candidates, QUOTED);
    quoteCount += countQuotes(text);
    // After a step's command, "Use x to see more" is a hint.
    if (hasDemand && /^use \uE000/i.test(text) && !unit.substitution)
      restrictCandidates(unit.candidates, { duty: 'unclear', reason: '"Use" after another command' });
    hasDemand ||= unit.candidates.some(isDemanded);
    if (openCondition) restrictCandidates(unit.candidates, openCondition);
    // A condition inside a sentence reaches only the next one.
    if (!isBranch && sentence !== sentences.at(-1)) openCondition = undefined;
    const condition = findCondition(text) ?? /^.*(?:\?$|→)/.exec(text)?.[0];
    if (condition && !EXIT_WORD.test(text) && !hasCandidates(unit))
      openCondition = { duty: 'conditional', reason: `${quoteWords(condition)} in the sentence before it` };
    return hasCandidates(unit) ? unit : { ...unit, override: readOverride(text) };
  });
  return { ...combineUnits(units), openCondition };
}

/** What a sentence without a command says of the command before it. */
function readOverride(text: string): Reading | undefined {
  if (text.length > MAX_CONTEXT_LENGTH || text.endsWith(':')) return undefined;
  if (WAIVER.test(text) && !/^(?:do not|don't|never) (?:\w+ly )?skip/i.test(text))
    return createReading('conditional', text);
  if (/^(?:alternatively|or|you (?:can|may) (?:also|instead))\b|\b(?:any|an) equivalent\b/i.test(text))
    return createReading('unclear', text);
  const [, before, after = ''] = /^(.*?)\b(?:it|this|that|the above)\b(?: command)?(.*)$/i.exec(text) ?? [];
  const prohibition = before === undefined ? undefined : readProhibition(before, after);
  return prohibition?.duty === 'forbidden' ? prohibition : undefined;
}

/** A code span that is a command. */
interface Mention {
  candidates: Candidate[];
  reading: ClauseReading;
  /** The index in the sentence after its code span. */
  end: number;
  /** Set if it is coordinated with the previous mention, as in "a, b" or "a and b". */
  conjunction?: string;
  substitution?: string;
  tail: Tail;
}

function readSentence(sentence: Sentence, block: Block, files: string[]): Unit {
  const mentions: Mention[] = [];
  for (const span of sentence.spans) {
    const mention = readMention(sentence.text, span, mentions.at(-1), block, files);
    if (mention) mentions.push(mention);
  }
  let laterSubstitution: string | undefined;
  for (const mention of mentions.toReversed()) {
    if (laterSubstitution) mention.tail = {};
    // In "a, b or c", the commas separate options too.
    if (laterSubstitution && mention.conjunction?.trim() === ',')
      Object.assign(mention, { conjunction: undefined, substitution: laterSubstitution });
    laterSubstitution = mention.substitution;
  }
  const units: Unit[] = [];
  for (const { candidates, reading, conjunction, substitution, tail } of mentions) {
    if (tail.restriction) restrictCandidates(candidates.filter(isDemanded), tail.restriction);
    if (conjunction !== undefined && !tail.label) units.at(-1)?.candidates.push(...candidates);
    else
      units.push({
        candidates,
        substitution,
        label: substitution ? undefined : (reading.label ?? tail.label),
      });
  }
  return combineUnits(units);
}

function readMention(
  text: string,
  { code, offset, line }: CodeSpan,
  previous: Mention | undefined,
  block: Block,
  files: string[],
): Mention | undefined {
  const before = text.slice(Math.max(0, offset - MAX_CONTEXT_LENGTH), offset);
  const after = text.slice(offset + 1, offset + MAX_CONTEXT_LENGTH);
  // The runtime executes !`command` when it loads the skill, so the model need not.
  if (/(^|\s)!$/.test(before)) return undefined;
  const { commands, isValid } = parseSnippet(resolvePluginPaths(code, files), files);
  const words = commands[0]?.words;
  if (!words || !isValid || !hasProgramName(words)) return undefined;
  const between = previous && before.slice(Math.max(0, before.length - offset + previous.end));
  const disjunction = DISJUNCTION.exec(between ?? '')?.[0];
  const conjunction = between === undefined || disjunction ? undefined : CONJUNCTION.exec(between)?.[0];
  const inherited = (disjunction ?? conjunction) === undefined ? undefined : previous?.reading;
  if (
    !isCommand(words, before, after, files) &&
    !(inherited && (words.length > 1 || inherited.evidence === 'object'))
  )
    return undefined;

  const isOwnScript = findSkillFileByName(getProgram(commands[0] as SimpleCommand), files) !== undefined;
  const opensStep =
    block.listDepth === 1 &&
    block.role === 'step' &&
    block.parent?.children[0] === block &&
    POLITE_HEDGE.test(block.text.split('`', 1)[0] ?? '');
  const order =
    opensStep || (isOwnScript && block.step !== undefined) ? before.replace(POLITE_HEDGE, '') : before;
  const reading = readSpan(commands, order, after, inherited, offset > MAX_CONTEXT_LENGTH);
  const candidates = commands.map(
    (command, index): Candidate => ({
      ...createCandidate(command, reading, block, line, files),
      isExplicit: reading.evidence === 'object',
      isBare: reading.evidence === 'label',
      isStressed: STRESS_WORD.test(before) || /^ first\b/.test(after),
      isOrdered: index > 0 || SEQUENCE_WORD.test(between ?? before) || undefined,
    }),
  );
  const substitution = disjunction ?? (inherited ? undefined : findSubstitution(between ?? before, after));
  return {
    candidates,
    reading,
    end: offset + 1,
    conjunction,
    substitution,
    tail: readTail(after.split(CODE_MASK, 1)[0] ?? ''),
  };
}

function findSubstitution(before: string, after: string): string | undefined {
  const [tail = ''] = after.split(/[;\uE000]/);
  const marker =
    SUBSTITUTION.exec(before) ??
    /\b(?:instead(?! of)|also works?|(?:works|fine) (?:too|as well)|as a fallback)\b/i.exec(tail);
  // "On Windows, use x" replaces the command before it.
  return (marker ??
    /^(?:[;(]\s*)?(?:if|on|for|when|with|without)\b[^,]*,? (?:use|try|prefer)\s*$/i.exec(
      before.trimStart(),
    ))?.[0];
}

function readSpan(
  commands: SimpleCommand[],
  before: string,
  after: string,
  inherited: ClauseReading | undefined,
  isTruncated: boolean,
): ClauseReading {
  const reading: ClauseReading = inherited
    ? (inherited.duty === 'required' && readRestriction('', after)) || inherited
    : readClause(before, after);
  if (reading.duty === 'forbidden' && commands.length > 1)
    return { duty: 'unclear', reason: 'only the combination of these commands is forbidden' };
  if (reading.duty !== 'required') return reading;
  if (isTruncated) return { duty: 'unclear', reason: 'its sentence is too long to read' };
  if (countQuotes(before) % 2 === 1) return QUOTED;
  const [program = '', ...args] = commands[0]?.words ?? [];
  const isBareName = args.length === 0 && reading.evidence !== 'object';
  if (isBareName && !isScriptPath(program) && /\buse $/i.test(before))
    return createReading('unclear', before);
  if (isBareName && READING_VERB.test(before.replace(PREAMBLE, ''))) return createReading('example', before);
  return reading;
}

/** Whether a code span whose first word can name a program is a command. */
function isCommand(words: string[], before: string, after: string, files: string[]): boolean {
  if (isRecognizedCommand(words, files)) return true;
  const [program = '', subcommand] = stripLaunchers(words);
  if (subcommand !== undefined || words.length > 1)
    return (
      endsWithRunVerb(before) ||
      hasShellArgument(words) ||
      isImperative(subcommand ?? '') ||
      /^\.\/|^[{$<]/.test(program)
    );
  if (OTHER_KIND.test(after)) return false;
  if (/\/.*\.sh$/.test(program) && /(?:^|: |\b(?:with|via|using) )$/.test(before)) return true;
  if (endsWithRunVerb(before) || /^\s*を実行/.test(after))
    return (
      isScriptPath(program) ||
      program.startsWith('.') ||
      !/\bthe $|[_/]/.test(before.slice(-4) + (/[_/]/.exec(program)?.[0] ?? ''))
    );
  return (
    endsWithUseVerb(before) &&
    (isCommonProgram(program) || /^\.\/|\{skill_dir\}/.test(program)) &&
    !/\bthe $/.test(before)
  );
}
