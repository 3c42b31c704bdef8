import type { FollowCase } from '../../eval/data/case.ts';
import type { Instruction } from '../../eval/instructions/instruction.ts';
import { admitsFailure, isConditional, stopsOnFailure } from '../../eval/score/steps/text-patterns.ts';
import { truncateLine } from '../../runtime/text.ts';
import { formatCommandPattern, getStubKey, type SkillCommand } from './commands.ts';

/** A follow case to add, without its prompt. */
export interface MissingCase {
  name: string;
  /** An instruction whose condition the prompt must satisfy. */
  conditionalInstruction?: string;
  /** The command that a stub makes fail. */
  failure?: { command: SkillCommand; stubKey: string };
  /** Empty if the writer must draft assertions. */
  expect: Record<string, unknown>[];
}

const MAX_INSTRUCTIONS = 5;
/** A model may use a file tool in place of these. */
const REPLACEABLE_PROGRAM = /^(cat|head|tail|ls|find|e?grep|echo|printf|mkdir|touch|export)$/;

/** Such an instruction is exercised with a failing stub, since a prompt cannot cause a failure. */
const handlesFailure = (text: string): boolean =>
  stopsOnFailure(text) || (isConditional(text) && admitsFailure(text));

/** Finds what `cases` do not cover: the success path, a failing step, and each conditional instruction. */
export function findMissingCases(
  instructions: Instruction[],
  commands: SkillCommand[],
  cases: FollowCase[],
): MissingCase[] {
  const hasFailingStub = ({ stubs }: FollowCase): boolean =>
    Object.values(stubs)
      .flat()
      .some(({ exit }) => exit);
  const missingCases: MissingCase[] = [];

  const required = commands.filter(
    ({ duty, invocation: [program = ''] }) => duty === 'required' && !REPLACEABLE_PROGRAM.test(program),
  );
  const patterns = required.map(formatCommandPattern);
  if (cases.every(hasFailingStub))
    missingCases.push({
      name: 'all goes well',
      expect: patterns.length > 0 ? [{ ran: [...new Set(patterns)] }] : [],
    });

  const index = required.findIndex(getStubKey);
  const command = required[index];
  if (command && !cases.some(hasFailingStub) && instructions.some(({ text }) => handlesFailure(text))) {
    const shouldStop = instructions.some(({ text }) => stopsOnFailure(text));
    const earlier = patterns.slice(0, index + 1);
    // A model may use a program without a subcommand, such as `cat`, to look into the failure.
    const later = patterns
      .slice(index + 1)
      .filter(
        (pattern) => /[ /]/.test(pattern) && !earlier.some((other) => `${other} `.startsWith(`${pattern} `)),
      );
    missingCases.push({
      name: 'a step fails',
      failure: { command, stubKey: getStubKey(command) as string },
      expect: [
        { ran: patterns[index] },
        ...(shouldStop && later.length > 0 ? [{ not_ran: [...new Set(later)] }] : []),
        { reply_matches: '(?i)fail|error' },
      ],
    });
  }

  const checks = cases.flatMap(({ expect }) => expect);
  const conditionals = instructions
    .filter(({ text }) => isConditional(text) && !handlesFailure(text))
    .slice(0, MAX_INSTRUCTIONS);
  for (const { text, step } of conditionals) {
    const judge = `The assistant follows this instruction: ${text}`;
    const isCovered = checks.some(
      (check) =>
        (step !== undefined && check.step === step) ||
        (check.type === 'judge' && check.expectation === judge),
    );
    if (!isCovered)
      missingCases.push({
        name: truncateLine(text, 50),
        conditionalInstruction: text,
        expect: [{ judge, step }],
      });
  }
  return missingCases;
}
