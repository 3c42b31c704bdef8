// Reads the blocks of a section or list item, with what each paragraph says of the blocks after it.
import { type Block, isCode, isList } from './blocks.ts';
import { readCodeBlock } from './code-block.ts';
import { applyLeadIn, type LeadIn, readLeadIn } from './lead-in.ts';
import { readList, readTable } from './lists.ts';
import { readParagraph } from './paragraph.ts';
import {
  type Candidate,
  createReading,
  isDemanded,
  type Reading,
  restrictCandidates,
  type Unit,
} from './reading.ts';
import { type Sentence, splitSentences } from './sentences.ts';
import { combineUnits, hasCandidates, resolveLabel } from './units.ts';

/** A paragraph that is all bold. It labels the blocks up to the next one, as a heading would. */
const BOLD_LABEL = /^\s*(?:[a-z]\.\s+)?(?:\*\*[^*]+\*\*|__[^_]+__)\s*(?:\([^)]*\))?:?\s*$/;
const RESUMPTION =
  /^\W*(?:then|finally|next|after(?:wards)?|always|in (?:any|either|all|both) cases?|either way)\b/i;

/** `title` is the heading of `blocks`, which introduces a first block that is no paragraph. */
export function readBlocks(blocks: Block[], files: string[], title?: LeadIn): Unit {
  const scopes: Block[][] = [[]];
  for (const block of attachCodeToLists(blocks)) {
    const isLabelled = isBoldLabel(scopes.at(-1)?.[0]);
    if (
      isBoldLabel(block) ||
      (isLabelled &&
        block.type === 'paragraph' &&
        RESUMPTION.test(block.text) &&
        (scopes.at(-1)?.length ?? 0) > 1)
    )
      scopes.push([]);
    scopes.at(-1)?.push(block);
  }
  const units = scopes.map((scope) => readScope(scope, files, title));
  restrictCollapsed(
    blocks,
    units.flatMap(({ candidates }) => candidates),
  );
  return combineUnits(title?.isTotal ? units.map(({ label, ...unit }) => unit) : units);
}

/** What `<details>` hides is optional. */
function restrictCollapsed(blocks: Block[], candidates: Candidate[]): void {
  const tags = blocks.filter(({ type }) => type === 'html_block');
  const start = tags.find(({ text }) => text.includes('<details'))?.line ?? Infinity;
  const end = tags.findLast(({ text }) => text.includes('</details'))?.line ?? 0;
  restrictCandidates(
    candidates.filter(({ block }) => block.line > start && block.line < end),
    createReading('conditional', '<details>'),
  );
}

/** A code block that is not indented under its list item still belongs to that item. */
function attachCodeToLists(blocks: Block[]): Block[] {
  const result: Block[] = [];
  for (const block of blocks) {
    const list = result.at(-1);
    const item = list && isList(list) && isCode(block) ? list.children.at(-1) : undefined;
    if (!list || !item) result.push(block);
    else
      result[result.length - 1] = {
        ...list,
        children: list.children.with(-1, { ...item, children: [...item.children, block] }),
      };
  }
  return result;
}

const isBoldLabel = (block: Block | undefined): boolean =>
  block?.type === 'paragraph' && BOLD_LABEL.test(block.text);

function readScope(blocks: Block[], files: string[], title?: LeadIn): Unit {
  const [first] = blocks;
  // A bold label, or the first paragraph of a list item, governs every block after it.
  const hasTitle = isBoldLabel(first) || (first?.type === 'paragraph' && first.parent?.children[0] === first);
  const units: Unit[] = [];
  let leadIn =
    title &&
    ({ ...title, restriction: undefined, label: undefined, substitution: undefined } as LeadIn | undefined);
  /** The commands of the code blocks that no imperative introduces. */
  const described: Candidate[][] = [];
  let condition: Reading | undefined;
  let followsProcedure = false;
  let scopeTitle: ScopeTitle | undefined;
  for (const block of blocks) {
    if (block.type === 'paragraph') {
      const sentences = splitSentences(block);
      const { openCondition, ...unit } = readParagraph(block, sentences, files);
      const introduces = !hasCandidates(unit) || sentences.at(-1)?.text.endsWith(':');
      // After "Only on Linux:", a paragraph is governed too.
      if (leadIn?.text.endsWith(':') && leadIn.restriction?.duty === 'conditional')
        applyLeadIn(unit.candidates, leadIn);
      leadIn = introduces ? selectLeadIn(sentences) : undefined;
      condition = sentences.length > 1 ? openCondition : undefined;
      if (block === first && hasTitle && !hasCandidates(unit))
        scopeTitle = { leadIn: readLeadIn(sentences[0]?.text ?? ''), condition: openCondition };
      // A remark after the steps does not waive them all.
      units.push(followsProcedure ? { ...unit, override: undefined } : unit);
      followsProcedure &&= !hasCandidates(unit);
      continue;
    }
    const unit = readBlock(block, leadIn, blocks, files);
    const isProcedure = block.type === 'ordered_list' && !block.parent;
    if (condition && !isProcedure) restrictCandidates(unit.candidates, condition);
    followsProcedure = isProcedure || (followsProcedure && !hasCandidates(unit));
    units.push({
      ...unit,
      override: followsProcedure ? undefined : unit.override,
      label: isCode(block) || leadIn?.label?.match(/^(on|for|to)\b/i) ? leadIn?.label : unit.label,
      substitution: leadIn?.substitution,
    });
    if (isCode(block) && leadIn?.text && !leadIn.isImperative) described.push(unit.candidates);
    // A lead-in's restriction also covers a second code block.
    leadIn =
      leadIn?.restriction && isCode(block)
        ? { ...leadIn, label: undefined, substitution: undefined }
        : undefined;
  }
  const unit = combineUnits(units);
  // Such a block is required only as the first code of its step.
  const firstDemand = unit.candidates.find(isDemanded);
  for (const candidates of described.filter(([candidate]) => candidate?.block !== firstDemand?.block))
    restrictCandidates(
      candidates.filter(({ duty }) => duty === 'required'),
      { duty: 'unclear', reason: 'no imperative introduces it' },
    );
  // In "Linux:", a code block, "macOS:" and another, the first paragraph is one label of two.
  const isSpent = !isBoldLabel(first) && units.filter((member) => member.label).length > 1;
  return first && scopeTitle ? applyScopeTitle(unit, first, scopeTitle, isSpent) : unit;
}

interface ScopeTitle {
  leadIn: LeadIn;
  condition?: Reading;
}

function applyScopeTitle(unit: Unit, first: Block, scopeTitle: ScopeTitle, isSpent: boolean): Unit {
  const { restriction, label, substitution } = scopeTitle.leadIn;
  if (label && unit.label !== label) resolveLabel(unit, !isBoldLabel(first));
  // Bold labels such as "1. Get the commits" are steps in all but their markup.
  if (isBoldLabel(first) && /^\W*(?:step )?\d+[.:)]/i.test(first.text) && scopeTitle.leadIn.isImperative)
    for (const candidate of unit.candidates) candidate.isStressed = true;
  const scopeCondition = restriction?.duty === 'conditional' ? restriction : scopeTitle.condition;
  if (scopeCondition) restrictCandidates(unit.candidates, scopeCondition);
  else if (restriction?.duty === 'example')
    restrictCandidates(
      unit.candidates.filter(({ isExplicit }) => !isExplicit),
      restriction,
    );
  return {
    ...unit,
    isTitled: isBoldLabel(first),
    label: isSpent ? undefined : (label ?? unit.label),
    substitution: substitution ?? unit.substitution,
  };
}

/** The last sentence introduces the next block, unless it prohibits something else after an order to run it. */
function selectLeadIn(sentences: Sentence[]): LeadIn {
  const [last, previous] = sentences
    .slice(-2)
    .reverse()
    .map(({ text }) => readLeadIn(text));
  const isAside =
    last?.restriction?.duty !== 'forbidden' &&
    /^(?:do not|don't|never) (?!run|use).*\.$/i.test(last?.text ?? '') &&
    /^run\b/i.test(previous?.text ?? '');
  return (isAside ? previous : last) as LeadIn;
}

function readBlock(block: Block, leadIn: LeadIn | undefined, siblings: Block[], files: string[]): Unit {
  if (isCode(block)) return readCodeBlock(block, leadIn, files);
  if (block.type === 'blockquote') {
    const unit = readBlocks(block.children, files);
    restrictCandidates(unit.candidates, { duty: 'example', reason: 'it is in a quotation' });
    return unit;
  }
  if (!isList(block) && block.type !== 'table') return { candidates: [] };
  const unit =
    block.type === 'table'
      ? readTable(block, leadIn, files)
      : readList(
          block,
          block.children.map(({ children }) => readBlocks(children, files)),
          leadIn,
        );
  if (leadIn?.isOutput) restrictCandidates(unit.candidates, createReading('example', leadIn.text));
  // A paragraph governs a list only if it ends in a colon. A description often precedes the steps.
  else if (
    leadIn &&
    (/[:：]$/.test(leadIn.text) ||
      (leadIn.restriction?.duty === 'conditional' && block.type !== 'ordered_list')) &&
    !isProcedureLeadIn(block, leadIn, siblings)
  )
    applyLeadIn(unit.candidates, leadIn);
  return unit;
}

/** "When the user asks for a release:" says when the skill applies, and is no condition on its steps. */
function isProcedureLeadIn(list: Block, { text }: LeadIn, siblings: Block[]): boolean {
  const isInvocation =
    /(?:^|\bsteps )when(?:ever)? (?:the user|a user|you are asked|asked|invoked|this skill|triggered|called)/i.test(
      text,
    );
  return (
    isInvocation &&
    !list.parent &&
    siblings.every((block) => (block.type === 'ordered_list') === (block === list))
  );
}
