import type { Block } from './blocks.ts';
import { findCondition, isImperative } from './grammar.ts';

const STEP_PREFIX =
  /^[^\p{L}\p{N}]*(?:(?:step|phase|stage|ขั้นตอนที่|ขั้นที่|ステップ|フェーズ)\s*[a-z]?(\d+)|(\d+)\\?[.)]\s)/iu;
const REFERENCE_TITLE =
  /\b(examples?|samples|sample (code|input|output|response|session|usage)s?|anti-?patterns?|pitfalls?|mistakes?|red flags?|rationali[sz]ations?|when (not )?to use|faq)\b|ตัวอย่าง/i;
/** After a number, only a title with no other words is a reference title: "5. Common mistakes". */
const BARE_REFERENCE_TITLE = new RegExp(`^[\\s*]*(common |usage )?(${REFERENCE_TITLE.source})[\\s*]*$`, 'i');
/** A verb and a determiner, as in "Fix any mistakes": a task, whatever its object is. */
const IMPERATIVE_TITLE = /^\W*(?!avoid)[a-z]+(?<!s|example) (the|an?|all|any|each|every|your) /i;
const CONDITIONAL_TITLE =
  /example|troubleshoot|reference|error|fail|\boption|alternative|tips?\b|edge case|fallback|แก้ปัญหา|トラブル/i;
/** A task that is not part of an ordinary run, even if its title is an imperative. */
const SECONDARY_TITLE =
  /^\W*(handl(e|ing)|troubleshoot|roll(ing)? ?back|undo|recover|uninstall|tear(ing)? ?down)|\b(later|advanced)\b/i;

/** The number that a step heading such as "Step 0: Setup" is written with, and the text after it. */
export function parseStepHeading({ type, text }: Block): { number: number; title: string } | undefined {
  const match = type === 'heading' && STEP_PREFIX.exec(text);
  return match ? { number: Number(match[1] ?? match[2]), title: text.slice(match[0].length) } : undefined;
}

/** The number that a step heading or an item of a numbered list is written with. */
export function getWrittenNumber(block: Block): number | undefined {
  if (block.parent?.type !== 'ordered_list') return parseStepHeading(block)?.number;
  // Markdown renders a list from its first number, so "1. 1. 1." is 1 to 3.
  const [first, second] = block.parent.children;
  return first?.info === second?.info ? undefined : Number(block.info);
}

/** Sets `headingPath`, and each `role` that headings decide, on `blocks`, which are in document order. */
export function assignSections(blocks: Block[]): void {
  const documentTitle = blocks.find(({ headingLevel }) => headingLevel > 0);
  let headingPath: Block[] = [];
  for (const block of blocks) {
    const { headingLevel, parent } = block;
    const opensSection = headingLevel > 0 && !parent;
    if (opensSection) headingPath = headingPath.filter((heading) => heading.headingLevel < headingLevel);
    block.headingPath = headingPath;
    block.role = headingPath.at(-1)?.role ?? 'text';
    if (!opensSection || (block === documentTitle && headingLevel === 1 && !parseStepHeading(block)))
      continue;
    block.role = classifyHeading(block);
    headingPath = [...headingPath, block];
  }
}

function classifyHeading(heading: Block): Block['role'] {
  const { headingPath, prose } = heading;
  if (headingPath.at(-1)?.role === 'reference') return 'reference';
  const stepTitle = parseStepHeading(heading)?.title;
  if (stepTitle !== undefined) return BARE_REFERENCE_TITLE.test(stepTitle) ? 'reference' : 'step';
  if (REFERENCE_TITLE.test(prose) && !IMPERATIVE_TITLE.test(prose)) return 'reference';
  if (findCondition(prose) || SECONDARY_TITLE.test(prose)) return 'conditional';
  if (CONDITIONAL_TITLE.test(prose) && !isImperative(prose)) return 'conditional';
  return headingPath.some(({ role }) => role === 'step') ? 'step' : 'text';
}
