import { type Block, type BlockGroup, flattenBlock, isCode } from './blocks.ts';
import type { CommandReference } from './instruction.ts';
import { getProse, restrictToProcedure } from './procedure.ts';
import { type Candidate, restrictCandidates } from './reading.ts';
import { readSections } from './sections.ts';
import { demandSoleScript } from './usage.ts';

const MAX_ANNOUNCEMENT_DISTANCE = 8;

/** Words that call a command's values a sample, or the user's choice. */
const SAMPLE_VALUES =
  /\b(?:user(?:'s| (?:names|gives|gave|named|provides?d?|specifie[sd]|asks|asked|chooses|chose|wants|mention\w*))|replac(?:e|ing) \uE000|substitut\w+|adjust\w*|adapt\w*|actual|the real|your own|in place of|accordingly)\b|ผู้ใช้ระบุ/i;

/**
 * The commands of each of `groups`, the instructions of the body that has `rootBlocks`. Each command starts with the
 * class that its own sentence or code block gives it. Every enclosing list and section can then only restrict that.
 */
export function findCommandReferences(
  rootBlocks: Block[],
  groups: BlockGroup[],
  files: string[],
  skillName?: string,
): CommandReference[][] {
  const candidates = readSections(rootBlocks, files);
  const selfReferences = candidates.filter(({ command }) => command === skillName);
  restrictCandidates(selfReferences, { duty: 'unclear', reason: "it is the skill's own name" });
  const candidatesByBlock = Map.groupBy(candidates, ({ block }) => block);
  const groupSizes = new Map(
    [...Map.groupBy(candidates, ({ option }) => option?.group)].map(([group, { length }]) => [group, length]),
  );
  const instructions = groups.map((group) => ({
    group,
    candidates: group.flatMap(flattenBlock).flatMap((block) => candidatesByBlock.get(block) ?? []),
  }));
  for (const instruction of instructions) restrictAnnouncements(instruction.candidates);
  restrictToProcedure(instructions);

  // A group that lost an option would demand one of the others.
  const remaining = Map.groupBy(
    instructions.flatMap((instruction) => instruction.candidates),
    ({ option }) => option?.group,
  );
  for (const [group, members] of remaining)
    if (group && members.length < (groupSizes.get(group) ?? 0))
      restrictCandidates(members, { duty: 'conditional', reason: members[0]?.reason ?? '' });

  demandSoleScript(candidates);

  const groupNumbers = new Map<symbol, number>();
  return instructions.map(({ group, candidates: members }) => {
    const mentionsSamples = (members.length > 0 && SAMPLE_VALUES.test(getProse(group))) || undefined;
    return members.map(
      (
        { command, duty, line, reason, option, isOrdered, outputFile, hasSampleValues }: Candidate,
        index,
      ) => ({
        command,
        duty,
        line,
        reason,
        choice: option && {
          group: groupNumbers.getOrInsert(option.group, groupNumbers.size + 1),
          option: option.index,
        },
        hasSampleValues: hasSampleValues ?? mentionsSamples,
        isOrdered: (index > 0 && isOrdered) || undefined,
        outputFile,
      }),
    );
  });
}

/** In "Run `terraform plan`:" above a code block with its full form, the code span only announces that command. */
function restrictAnnouncements(candidates: Candidate[]): void {
  const announced = candidates.filter((candidate, index) => {
    if (isCode(candidate.block) || candidate.duty !== 'required') return false;
    const following = candidates.slice(index + 1, index + 1 + MAX_ANNOUNCEMENT_DISTANCE);
    return following.some(
      ({ block, command }) => isCode(block) && ` ${command} `.includes(`${candidate.command} `),
    );
  });
  restrictCandidates(announced, { duty: 'example', reason: 'the code block after it has its full form' });
}
