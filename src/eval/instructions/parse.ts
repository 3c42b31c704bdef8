import type { Skill } from '../../runtime/skills/skill.ts';
import { type Block, type BlockGroup, flattenBlock, isCode, isList, parseBlocks } from './blocks.ts';
import { findCommandReferences } from './command-references.ts';
import { assignSections, getWrittenNumber } from './headings.ts';
import type { CommandReference, Instruction } from './instruction.ts';

export interface SkillBody {
  /** The whole file, which offsets refer to. */
  source: string;
  /** Every block, in document order. */
  blocks: Block[];
  /** The blocks that have no parent. */
  rootBlocks: Block[];
  /** Computed on first use, since it parses inline content and shell code. */
  readonly instructions: Instruction[];
  getLineNumber(offset: number): number;
  /** The offset at which `line` starts, or `source.length + 1` past the last line. */
  getLineOffset(line: number): number;
}

/**
 * The one parser of a SKILL.md body. `files` are the paths of the skill's files.
 *
 * Steps are the "Step N" sections if there are any, else the items of numbered lists, else all instructions.
 * They are numbered from 1 through the file, whatever numbers they are written with. Nothing in a reference
 * section, such as "Examples", is a step.
 */
export function parseSkillBody(
  skill: Pick<Skill, 'body' | 'bodyLine'> & { source?: string; name?: string },
  files: string[] = [],
): SkillBody {
  const { body, bodyLine, source = '\n'.repeat(bodyLine - 1) + body } = skill;
  const lineOffsets = [0, ...source.matchAll(/\n/g).map(({ index }) => index + 1)];
  const getLineOffset = (line: number): number => lineOffsets[line - 1] ?? source.length + 1;

  function getLineNumber(offset: number): number {
    let [low, high] = [1, lineOffsets.length];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (getLineOffset(middle) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  function createInstruction(group: BlockGroup, commands: CommandReference[]): Instruction {
    const [{ step, line }] = group;
    const { endLine, end } = group.at(-1) as Block;
    const text = source
      .slice(getLineOffset(line), end)
      .replace(/^ {1,3}(?! )/, '')
      .replace(/^(\d+[.)]|[-*+]|#+)\s+/, '');
    const writtenStep = step === undefined ? undefined : getWrittenNumber(group[0]);
    return {
      step,
      writtenStep: writtenStep === step ? undefined : writtenStep,
      line,
      endLine,
      text,
      commands,
    };
  }

  const blocks = parseBlocks({ source, body, bodyLine, getLineOffset });
  const rootBlocks = blocks.filter(({ parent }) => !parent);
  assignSections(blocks);
  const groups = groupBlocks(rootBlocks);
  assignSteps(groups);
  let instructions: Instruction[] | undefined;
  return {
    source,
    blocks,
    rootBlocks,
    getLineNumber,
    getLineOffset,
    get instructions() {
      instructions ??= findCommandReferences(rootBlocks, groups, files, skill.name).map((commands, index) =>
        createInstruction(groups[index] as BlockGroup, commands),
      );
      return instructions;
    },
  };
}

const isStepHeading = ({ type, role }: Block): boolean => type === 'heading' && role === 'step';

function groupBlocks(rootBlocks: Block[]): BlockGroup[] {
  const groups: BlockGroup[] = [];
  let current: BlockGroup | undefined;
  for (const block of rootBlocks) {
    const { type, line, headingPath } = block;
    const continuesParagraph = type === 'table' && current?.at(-1)?.endLine === line - 1;
    if (current && (headingPath.includes(current[0]) || isCode(block) || continuesParagraph))
      current.push(block);
    else if (type === 'heading' && !isStepHeading(block)) current = undefined;
    else if (isList(block) || isCode(block) || ['heading', 'paragraph', 'table'].includes(type)) {
      for (const first of isList(block) ? block.children : [block]) groups.push([first]);
      current = groups.at(-1);
    }
  }
  return groups;
}

/** Sets `step` on the blocks of each step, and the `step` role on those of a numbered list item. */
function assignSteps(groups: BlockGroup[]): void {
  const candidates = groups.filter(([{ role }]) => role !== 'reference');
  const sections = candidates.filter(([first]) => isStepHeading(first));
  const listItems = candidates.filter(([{ parent }]) => parent?.type === 'ordered_list');
  const steps = [sections, listItems].find(({ length }) => length > 0) ?? candidates;
  for (const [index, group] of steps.entries()) {
    for (const block of group.flatMap(flattenBlock)) {
      block.step = index + 1;
      if (steps === listItems && block.role === 'text') block.role = 'step';
    }
  }
}
