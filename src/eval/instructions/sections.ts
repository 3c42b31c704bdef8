// Reads a body section by section, with what each heading says of its content and its siblings.
import { type Block, isCode } from './blocks.ts';
import { readBlocks } from './containers.ts';
import { FAILURE } from './grammar.ts';
import { parseStepHeading } from './headings.ts';
import { applyLeadIn, readLeadIn } from './lead-in.ts';
import { readParagraph } from './paragraph.ts';
import { type Candidate, createReading, isDemanded, restrictCandidates, type Unit } from './reading.ts';
import { splitSentences } from './sentences.ts';
import { COMPLEMENT_TITLE, isProcedureTitle, isSequenceTitle } from './titles.ts';
import { combineUnits, hasCandidates, resolveLabel } from './units.ts';

interface Section {
  heading?: Block;
  blocks: Block[];
  children: Section[];
}

const HEADING_NUMBER =
  /^[^\p{L}\p{N}]*(?:(?:step|phase|stage|ขั้นตอนที่|ขั้นที่|ステップ|フェーズ)\s*\w{0,2}\d[\w.]*|\d+(?:\.\d+)+|\d+[a-z]?[.)])[\s:：.—–-]*/iu;

/** The candidates of the whole body, in document order. */
export function readSections(rootBlocks: Block[], files: string[]): Candidate[] {
  const root: Section = { blocks: [], children: [] };
  const sections = new Map<Block | undefined, Section>();
  for (const block of rootBlocks) {
    const parent = sections.get(block.headingPath.at(-1)) ?? root;
    const isTitle =
      block.headingLevel === 1 && block.role === 'text' && sections.size === 0 && root.children.length === 0;
    if (block.type !== 'heading') parent.blocks.push(block);
    else if (!isTitle)
      parent.children.push(sections.getOrInsert(block, { heading: block, blocks: [], children: [] }));
  }
  return readSection(root, files).candidates;
}

function readSection({ heading, blocks, children }: Section, files: string[]): Unit {
  const sentences = heading ? splitSentences(heading) : [];
  const fullTitle = sentences.map(({ text }) => text).join(' ');
  const numberLength = HEADING_NUMBER.exec(fullTitle)?.[0].length ?? 0;
  const title = readLeadIn(fullTitle.slice(numberLength));
  const isStep = heading !== undefined && parseStepHeading(heading) !== undefined;
  const spans = sentences.length === 1 ? (sentences[0]?.spans ?? []) : [];
  const own = readBlocks(blocks, files, heading && title);
  // A step's title can be its only mention of the command.
  const titleCandidates =
    heading && isStep && !own.candidates.some(isDemanded)
      ? readParagraph(
          heading,
          [
            {
              text: title.text,
              spans: spans.map((span) => ({ ...span, offset: span.offset - numberLength })),
            },
          ],
          files,
        ).candidates
      : [];
  const subsections = readSubsections(heading, children, files);
  const candidates = [
    ...titleCandidates,
    ...resolveLabel(
      own,
      isStep && blocks.slice(1, 2).every((block) => isCode(block) || own.candidates[0]?.block === blocks[0]),
    ).candidates,
    ...subsections,
  ];
  if (!heading) return { candidates };

  if (own.override && /\bstep\b/i.test(own.override.reason)) restrictCandidates(subsections, own.override);
  const { restriction } = title;
  if (restriction?.duty === 'conditional') restrictCandidates(candidates, restriction);
  else if (restriction && !isStep)
    applyLeadIn(
      candidates.filter(({ isExplicit }) => !isExplicit),
      title,
    );
  // "Fix any failures" has nothing to do if there is none.
  if (isStep && /^(?:fix|handle|resolve|address)\b/i.test(title.text) && FAILURE.test(title.text))
    restrictCandidates(candidates.filter(isDemanded), createReading('conditional', title.text));
  if (heading.role === 'reference') restrictCandidates(candidates, createReading('example', fullTitle));
  if (heading.role === 'conditional') restrictCandidates(candidates, createReading('conditional', fullTitle));
  const isOption =
    /^\W*(?:option|method|approach|path|track|mode|case|variant|scenario)\b|^\W*step \d+[a-z]\b/i.test(
      fullTitle,
    );
  return {
    candidates,
    substitution: title.substitution,
    label: isOption || (numberLength === 0 && !title.isImperative) ? fullTitle : undefined,
  };
}

/** Within a step or a procedure, subsections that are names, such as "Python" and "Rust", are options. */
function readSubsections(parent: Block | undefined, sections: Section[], files: string[]): Candidate[] {
  const units = sections.map((section) => ({
    ...readSection(section, files),
    heading: section.heading as Block,
  }));
  const isInStep = parent?.role === 'step';
  const hasSteps = units.some(({ heading }) => HEADING_NUMBER.test(heading.text));
  const isInProcedure = parent !== undefined && [...parent.headingPath, parent].some(isProcedureTitle);
  // At the top level only "Step 2a" and "Step 2b" are options. `procedure.ts` decides on other sections.
  const getLabel = ({ heading, label }: (typeof units)[number]): string | undefined => {
    if (heading.role === 'reference' || heading.role === 'conditional') return undefined;
    if (COMPLEMENT_TITLE.test(heading.prose)) return undefined;
    if (isInStep || HEADING_NUMBER.test(heading.text)) return label;
    if (!isInProcedure || hasSteps) return undefined;
    return isSequenceTitle(parent) ? label : heading.text;
  };
  const labelled = units.map((unit) => ({ ...unit, label: getLabel(unit) }));
  const options = labelled.filter((unit) => unit.label && hasCandidates(unit));
  const [lone] = options;
  if (lone && options.length === 1 && labelled.filter(({ label }) => label).length > 1)
    restrictCandidates(lone.candidates.filter(isDemanded), createReading('conditional', lone.label ?? ''));
  return resolveLabel(combineUnits(isInStep ? labelled : labelled.map(({ substitution, ...unit }) => unit)))
    .candidates;
}
