// Decides which instructions are the skill's procedure. The commands of any other demand nothing.
import { type Block, type BlockGroup, isCode } from './blocks.ts';
import { isImperative, UNSEGMENTED_SCRIPT } from './grammar.ts';
import { getWrittenNumber, parseStepHeading } from './headings.ts';
import {
  type Candidate,
  createReading,
  isDemanded,
  quoteWords,
  type Reading,
  restrictCandidates,
} from './reading.ts';
import {
  CATALOGUE_TITLE,
  COMPLEMENT_TITLE,
  isMenuTitle,
  isProcedureTitle,
  PRELIMINARY_TITLE,
} from './titles.ts';

/** An instruction, by its first block, and its commands. */
export interface InstructionCandidates {
  group: BlockGroup;
  candidates: Candidate[];
}

/** In a longer body without steps, a code span in one section is one topic among others. */
const MAX_SHORT_BODY_PART_COUNT = 3;
const STEP_JUMP = /\b(?:skip|jump|go|proceed|continue|move)(?: \w+){0,2} to (?:step|phase) (\d+)/gi;
const STEP_WAIVER =
  /(?<!(?:not|never|n't) )\b(?:skip|omit) (?:the next step|(?:steps?|phases?) (\d+)(?:\s*(?:[-–,]|to|and|through)\s*(\d+))?)|\bsteps? (\d+)(?:\s*(?:[-–,]|to|and|through)\s*(\d+))? (?:is|are) (?:optional|only)/gi;

/** The instructions under one heading, or under one procedure's heading and its subheadings. */
interface Part {
  heading?: Block;
  members: InstructionCandidates[];
  steps: InstructionCandidates[];
}

const isNumbered = ({ group: [first] }: InstructionCandidates): boolean =>
  first.step !== undefined && (first.type === 'heading' || first.parent?.type === 'ordered_list');
const hasDemand = ({ candidates }: InstructionCandidates): boolean => candidates.some(isDemanded);
const hasTitle = ({ heading }: Part, pattern: RegExp): boolean =>
  heading !== undefined && pattern.test(heading.prose);
const isPrimary = ({ heading }: Part): boolean => heading === undefined || isProcedureTitle(heading);
const isMenu = ({ heading }: Part): boolean =>
  heading !== undefined && !isProcedureTitle(heading) && [...heading.headingPath, heading].some(isMenuTitle);

export function restrictToProcedure(instructions: InstructionCandidates[]): void {
  const getHeading = ({ group: [{ headingPath }] }: InstructionCandidates): Block | undefined =>
    headingPath.find(isProcedureTitle) ?? headingPath.at(-1);
  const parts = [...Map.groupBy(instructions, getHeading)].map(
    ([heading, members]): Part => ({ heading, members, steps: members.filter(isNumbered) }),
  );
  const procedures = selectProcedures(parts.filter(({ steps }) => steps.length > 0));
  const tasks = parts.filter(
    (part) => part.members.some(hasDemand) && !isMenu(part) && !hasTitle(part, COMPLEMENT_TITLE),
  );
  const hasSteps = tasks.some(({ steps }) => steps.some(hasDemand));
  for (const part of parts) {
    const title = part.heading && quoteWords(part.heading.prose);
    const isProcedure = procedures.has(part);
    const isOnlyTask = !hasSteps && ((tasks.length === 1 && tasks[0] === part) || !part.heading);
    const isSole = part.members.filter(hasDemand).length === 1;
    const context = {
      part,
      isSole,
      isProcedure,
      isOnlyTask,
      isShortBody: parts.length <= MAX_SHORT_BODY_PART_COUNT,
    };
    for (const member of part.members) {
      const candidates = member.candidates.filter(isDemanded);
      if (!isNumbered(member)) {
        const reason = title ? `${title} is not the procedure` : 'it is not in a step';
        restrictCandidates(
          candidates.filter((candidate) => !isDemandedOutsideSteps(candidate, context)),
          { duty: 'unclear', reason },
        );
      } else if (!isProcedure) {
        const reason = title ? `${title} is not the main procedure` : 'its numbered sections may be a menu';
        restrictCandidates(candidates, { duty: 'conditional', reason });
      }
    }
  }
  for (const { steps } of procedures) applyJumps(steps);
}

interface PartContext {
  part: Part;
  /** Its numbered steps are the procedure. */
  isProcedure: boolean;
  /** No step demands a command, and no other section competes with it. */
  isOnlyTask: boolean;
  /** Only one of its instructions demands a command. Several, each with its command, are a menu. */
  isSole: boolean;
  isShortBody: boolean;
}

function isDemandedOutsideSteps(
  candidate: Candidate,
  { part, isSole, isProcedure, isOnlyTask, isShortBody }: PartContext,
): boolean {
  const { isExplicit = false, isStressed = false, block } = candidate;
  // A subsection beside the steps is reference material.
  if (part.heading && isPrimary(part))
    return !isProcedure || (block.headingPath.at(-1) === part.heading && isExplicit);
  if (hasTitle(part, PRELIMINARY_TITLE) && isPrecheck(candidate)) return true;
  if (isMenu(part)) return false;
  if (hasTitle(part, COMPLEMENT_TITLE))
    return isExplicit || isCode(block) || block.parent?.parent?.type === 'ordered_list';
  if (!isExplicit) return isOnlyTask && (isShortBody || !part.heading) && isCode(block) && isSole;
  if (isStressed || isProcedure) return true;
  const hasRunVerb = /^"(?:run|execute|รัน)/i.test(candidate.reason ?? '');
  return isOnlyTask && (isShortBody ? isSole || hasRunVerb : isCode(block) && (isSole || hasRunVerb));
}

/** An order to check something other than that a program is installed, which a model may see for itself. */
const isPrecheck = ({ isExplicit, reason = '', command }: Candidate): boolean =>
  Boolean(isExplicit) &&
  /^"(?:verify|check|confirm|ensure|detect)\b/i.test(reason) &&
  !/\s(?:--version|-[vV]|--help)$|^(?:which|command|type) /.test(command);

/** Of the parts that have numbered steps, those that every request goes through. */
function selectProcedures(parts: Part[]): Set<Part> {
  const sequences = parts.filter((part) => !isNumberedMenu(part));
  if (parts.length === 1) return new Set(sequences.filter((part) => !hasTitle(part, CATALOGUE_TITLE)));
  const isContinuation = ({ steps }: Part): boolean =>
    (getWrittenNumber(steps[0]?.group[0] as Block) ?? 1) > 1;
  const isComplement = (part: Part): boolean => hasTitle(part, COMPLEMENT_TITLE) || isContinuation(part);
  const eligible = sequences.filter((part) => !isMenu(part));
  const rivals = eligible.filter((part) => !isComplement(part) && part.heading?.role !== 'conditional');
  const primaries = rivals.filter(isPrimary);
  const contenders =
    primaries.some(({ steps }) => steps.some(hasDemand)) || primaries.length === 1 ? primaries : rivals;
  const demanding = contenders.filter(({ steps }) => steps.some(hasDemand));
  return new Set(demanding.length > 1 ? [] : [...contenders, ...eligible.filter(isComplement)]);
}

/** "1. Create" and "2. Destroy" under "Recipes". Headings that say "Step" are never a menu. */
function isNumberedMenu(part: Part): boolean {
  const titles = part.steps.flatMap(
    ({ group: [first] }) => (/^\W*\d/.test(first.text) && parseStepHeading(first)?.title) || [],
  );
  if (titles.length === 0 || (part.heading && isPrimary(part))) return false;
  const imperativeCount = titles.filter(
    (title) => isImperative(title) || (!part.heading && UNSEGMENTED_SCRIPT.test(title)),
  ).length;
  return isMenu(part) || imperativeCount * (part.heading ? 2 : 4) < titles.length;
}

/** "If it is cached, skip to step 4" makes the steps before 4 conditional. */
function applyJumps(steps: InstructionCandidates[]): void {
  const indexByNumber = new Map(
    steps
      .map(({ group: [first] }, index) => [getWrittenNumber(first) ?? index + 1, index] as const)
      .reverse(),
  );
  const getIndex = (number: string | undefined): number | undefined => indexByNumber.get(Number(number));
  /** By the index of its first step, the range of steps that ends last. */
  const ranges = new Map<number, { end: number; reading: Reading }>();
  const addRange = (start: number | undefined, end: number | undefined, words: string): void => {
    if (start !== undefined && end !== undefined && end > (ranges.get(start)?.end ?? start))
      ranges.set(start, { end, reading: createReading('conditional', words) });
  };
  for (const [index, { group }] of steps.entries()) {
    const text = getProse(group);
    for (const match of text.matchAll(STEP_JUMP)) addRange(index + 1, getIndex(match[1]), match[0]);
    for (const match of text.matchAll(STEP_WAIVER)) {
      const [from, to = from] = match.slice(1).filter(Boolean);
      const [start, last] = from ? [getIndex(from), getIndex(to)] : [index + 1, index + 1];
      addRange(start, last === undefined ? undefined : last + 1, match[0]);
    }
  }
  let active: { end: number; reading: Reading } | undefined;
  for (const [index, { candidates }] of steps.entries()) {
    const range = ranges.get(index);
    if (range && range.end > (active?.end ?? 0)) active = range;
    if (active && index < active.end) restrictCandidates(candidates.filter(isDemanded), active.reading);
  }
}

export const getProse = (blocks: Block[]): string =>
  blocks.map(({ prose, children }) => `${prose} ${getProse(children)}`).join(' ');
