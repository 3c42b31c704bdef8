import { type Block, CODE_MASK, CODE_SPAN, isCode } from '../../../eval/instructions/blocks.ts';
import { parseSkillBody, type SkillBody } from '../../../eval/instructions/parse.ts';
import { isRecognizedCommand } from '../../../eval/instructions/programs.ts';
import { parseSimpleCommands } from '../../../runtime/shell.ts';
import { applyEdits, type Edit, shiftSpan } from '../edits.ts';
import type { RuleViolation } from '../rules.ts';
import { stripHedges } from './hedges.ts';
import { addFullStop, splitClauses, unwrapLines } from './sentences.ts';
import { capitalizeFirst, isAction, THAI_VERB } from './verbs.ts';

/** Consecutive actions that have no numbers. */
interface Procedure {
  /** The list, or the first paragraph. */
  block: Block;
  actionCount: number;
  /** Whether the text states that they are ordered, so that numbering them adds no meaning. */
  isOrdered: boolean;
  edits: Edit[];
}

const THAI_SEQUENCE = 'ก่อนอื่น|ขั้นแรก|อันดับแรก|หลังจากนั้น|จากนั้น|ต่อมา|ต่อไป|สุดท้าย|เสร็จแล้ว|แล้ว(?:จึง|ก็|ค่อย)?';
const SEQUENCE_WORD = new RegExp(
  `^(?:(?:and )?(?:first|second|third|then|next|after that|afterwards?|finally|lastly|(?:once|when) (?:that is |that's |it is )?done|(?:start|begin|finish) by|step \\d+:?)\\b,?|(?:${THAI_SEQUENCE})(?:ให้)?)\\s*`,
  'i',
);
const CLAUSE_SEPARATOR = new RegExp(
  `[,;]?(?<!\\s)\\s+(?=and (?:then|finally)\\b)|[,;]\\s+(?=then\\b|finally\\b|after that\\b)|(?<!\\s)\\s+(?=(?:${THAI_SEQUENCE})(?:ให้)?\\s?${THAI_VERB})|\\n(?=[A-Z]|${THAI_VERB})`,
  'g',
);
const THAI_IMPERATIVE = new RegExp(`^(?:ให้)?${THAI_VERB}`);
const RUN_VERB_BEFORE_CODE = new RegExp(`(?:\\b(?:run|running|execute)|รัน)\\s*${CODE_MASK}`, 'i');
const PROCEDURE_TITLE =
  /(?<!next )\b(steps|procedure|in (this )?order)\b|^\W*(\w+ )?(workflow|process)\W*$|ขั้นตอน|ตามลำดับ/i;
const ADVICE_TITLE =
  /\b(practices|tips|rules|guidelines|principles|notes|troubleshooting|checklist|options|next steps|any order|one of|either|never|don['’]t|do not|capabilities|features)\b|ข้อควร/i;

const stripEmphasis = (prose: string): string => prose.replace(/^[\s*_]+/, '');
const hasSequenceWord = ({ prose }: { prose: string }): boolean => SEQUENCE_WORD.test(stripEmphasis(prose));

function isImperative(prose: string): boolean {
  if (/^(start|begin|finish) by \w+ing/i.test(prose)) return true;
  const text = stripHedges(stripEmphasis(prose).slice(0, 120).replace(SEQUENCE_WORD, ''));
  return isAction(/^(?:please |now )?([a-z]+)(?=\s)/i.exec(text)?.[1] ?? '') || THAI_IMPERATIVE.test(text);
}

function containsCommand({ text, prose }: { text: string; prose: string }): boolean {
  const commands = text.matchAll(CODE_SPAN).flatMap(({ 2: code = '' }) => parseSimpleCommands(code));
  return RUN_VERB_BEFORE_CODE.test(prose) || commands.some(({ words }) => isRecognizedCommand(words));
}

function findProcedures({ rootBlocks, blocks, source }: SkillBody): Procedure[] {
  const hasNumberedSteps = blocks.some(({ role }) => role === 'step');
  const isExempt = ({ headingPath }: Block): boolean =>
    headingPath.some(
      ({ role, prose }) => role === 'step' || role === 'reference' || ADVICE_TITLE.test(prose),
    );
  const procedures: (Procedure | undefined)[] = [];
  let proseBlocks: Block[] = [];
  for (const [index, block] of rootBlocks.entries()) {
    if (block.type === 'bullet_list' && !isExempt(block))
      procedures.push(parseBulletProcedure(block, rootBlocks[index - 1], hasNumberedSteps, source));
    if (block.type === 'paragraph' || (proseBlocks.length > 0 && isCode(block))) proseBlocks.push(block);
    const next = rootBlocks[index + 1];
    if (proseBlocks.length === 0 || (next && (next.type === 'paragraph' || isCode(next)))) continue;
    if (!hasNumberedSteps && !isExempt(block)) procedures.push(parseProseProcedure(proseBlocks, source));
    proseBlocks = [];
  }
  return procedures.filter((procedure) => procedure !== undefined);
}

/** If the body `hasNumberedSteps`, `list` is a procedure only if its order is stated. */
function parseBulletProcedure(
  list: Block,
  previous: Block | undefined,
  hasNumberedSteps: boolean,
  source: string,
): Procedure | undefined {
  const items = list.children.flatMap(({ children }) => children[0] ?? []);
  const intro = previous?.prose ?? '';
  if (ADVICE_TITLE.test(intro) || /^\W*(if|when|for)\b/i.test(intro)) return undefined;
  const actions = items.filter(({ prose }) => isImperative(prose));
  if (actions.length < 2 || actions.length < 0.6 * items.length) return undefined;
  const isTitle = previous?.type === 'heading' || /:\W*$/.test(intro) || intro.length < 60;
  const isOrdered = (isTitle && PROCEDURE_TITLE.test(intro)) || actions.filter(hasSequenceWord).length >= 2;
  const isWholeTask = list.headingPath.length === 0 && actions.length >= 3;
  if (!isOrdered && (hasNumberedSteps || !(isWholeTask || actions.some(containsCommand)))) return undefined;
  const edits = list.children.map(({ start, end }, index) => {
    const marker = `${index + 1}.`;
    const text = source
      .slice(start, end)
      .replace(/[-*+]/, marker)
      .replace(/\n(?=[ \t]+\S)/g, `\n${' '.repeat(marker.length - 1)}`);
    return { start, end, text };
  });
  return { block: list, actionCount: items.length, isOrdered, edits };
}

/** `blocks` are consecutive paragraphs and code blocks. Text before the first action or after the last is not edited. */
function parseProseProcedure(blocks: Block[], source: string): Procedure | undefined {
  const parts = blocks.flatMap((block) => {
    const spans = isCode(block)
      ? [{ start: 0, end: block.end - block.start }]
      : splitClauses(block.prose, CLAUSE_SEPARATOR);
    return spans.map((span) => {
      const { start, end } = shiftSpan(span, block.start);
      const prose = block.prose.slice(span.start, span.end);
      return { block, start, end, prose, text: source.slice(start, end), isAction: isImperative(prose) };
    });
  });
  const actions = parts.filter((part) => part.isAction);
  const [first, last] = [actions[0], actions.at(-1)];
  if (!first || !last || actions.length < 2) return undefined;
  const sequenceCount = actions.filter(hasSequenceWord).length;
  const commandCount = actions.filter(containsCommand).length;
  const isWholeTask = first.block.headingPath.length === 0 && (actions.length >= 3 || sequenceCount > 0);
  const minSignalCount = isWholeTask && commandCount > 0 ? 1 : 2;
  if (sequenceCount + commandCount < minSignalCount || (actions.length < 3 && commandCount === 0))
    return undefined;

  const [firstIndex, lastIndex] = [parts.indexOf(first), parts.indexOf(last)];
  const endIndex = lastIndex + (isCode(parts[lastIndex + 1]?.block ?? last.block) ? 2 : 1);
  let step = 0;
  const listParts = parts.slice(firstIndex, endIndex).map(({ block, text, isAction }, index, slice) => {
    const indent = ' '.repeat(`${step}. `.length);
    if (isCode(block)) return `\n${text.replace(/^(?=.)/gm, indent)}`;
    if (isAction) return `\n${++step}. ${addFullStop(capitalizeFirst(stripSequenceWord(unwrapLines(text))))}`;
    const separator = isCode(slice[index - 1]?.block ?? block) ? `\n${indent}` : ' ';
    return separator + addFullStop(capitalizeFirst(unwrapLines(text)));
  });
  const [previous, next] = [parts[firstIndex - 1], parts[endIndex]];
  const text = `${previous ? '\n\n' : ''}${listParts.join('').slice(1)}${next ? '\n\n' : ''}`;
  const edit = { start: previous?.end ?? first.start, end: next?.start ?? (parts.at(-1) ?? last).end, text };
  return { block: first.block, actionCount: step, isOrdered: false, edits: [edit] };
}

/** "Start by running" is kept, since the rest would not be a sentence. */
const stripSequenceWord = (text: string): string =>
  /^\w+ by /.test(text) ? text : text.replace(SEQUENCE_WORD, '');

export function findBulletedProcedures(body: SkillBody): Block[] {
  return findProcedures(body).flatMap(({ block }) => (block.type === 'bullet_list' ? [block] : []));
}

/** `stepReferences` maps a step number to a suite that uses it. A repair that renumbers such a step is withheld. */
export function findUnnumberedSteps(body: SkillBody, stepReferences?: Map<number, string>): RuleViolation[] {
  const procedures = findProcedures(body);
  const repairEdits = procedures.flatMap(({ isOrdered, edits }) => (isOrdered ? edits : []));
  const conflict = stepReferences?.size && findRenumberedReference(body, repairEdits, stepReferences);
  return procedures.map(({ block, actionCount, isOrdered, edits }) => ({
    rule: 'unnumbered-steps',
    line: block.line,
    message: `These ${actionCount} actions are ${block.type === 'paragraph' ? 'prose' : 'bullets'}, so a model may skip or reorder them.`,
    fix: `Write them as a numbered list, with one action in each step.${isOrdered && conflict ? ` That renumbers step ${conflict[0]}, so also update ${conflict[1]}.` : ''}`,
    repair: isOrdered && !conflict ? { kind: 'edit', edits } : undefined,
  }));
}

/** `edits` add no line, so a step is identified by its first line. */
function findRenumberedReference(
  body: SkillBody,
  edits: Edit[],
  stepReferences: Map<number, string>,
): [number, string] | undefined {
  const bodyLine = body.blocks[0]?.line ?? 1;
  const edited = parseSkillBody({
    body: applyEdits(body.source, edits).slice(body.getLineOffset(bodyLine)),
    bodyLine,
  });
  const findStepLine = ({ blocks }: SkillBody, step: number) =>
    blocks.find((block) => block.step === step)?.line;
  return stepReferences.entries().find(([step]) => findStepLine(body, step) !== findStepLine(edited, step));
}

export const numberSteps = (body: SkillBody): Edit[] => findProcedures(body).flatMap(({ edits }) => edits);
