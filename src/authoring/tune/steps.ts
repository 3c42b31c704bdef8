import { applyReading } from '../../eval/checks/reading.ts';
import { listReferencedSteps } from '../../eval/checks/steps.ts';
import { mapSteps } from '../../eval/compare/steps.ts';
import type { Case, Suite } from '../../eval/data/case.ts';
import type { Instruction } from '../../eval/instructions/instruction.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { parseExpandedBody } from './candidates.ts';

export interface RenumberedStep {
  from: number;
  /** Null if the candidate has no step with the same commands or text. */
  to: number | null;
}

/** A rewrite may number its steps and lines differently, so checks refer to the original's `instructions`. */
export function removeStepNumbers(suites: Suite[], instructions: Instruction[]): Suite[] {
  const convertCase = (testCase: Case): Case => {
    if (testCase.kind !== 'follow') return testCase;
    const { reading, ...fields } = testCase;
    const expect = testCase.expect.map(({ step, ...check }) =>
      check.type === 'steps' ? { ...check, instructions: applyReading(instructions, reading) } : check,
    );
    return { ...fields, expect };
  };
  return suites.map((suite) => ({ ...suite, cases: suite.cases.map(convertCase) }));
}

/** The steps that `suites` refer to by a number that denotes another step in `candidate`. */
export function findRenumberedSteps(
  suites: Suite[],
  original: Skill,
  candidate: Skill,
  files: string[],
): RenumberedStep[] {
  const mapping = mapSteps(parseExpandedBody(original, files), parseExpandedBody(candidate, files));
  const checks = suites
    .flatMap(({ cases }) => cases)
    .flatMap((testCase) => (testCase.kind === 'follow' ? testCase.expect : []));
  return [...new Set(listReferencedSteps(checks))]
    .sort((a, b) => a - b)
    .map((from) => ({ from, to: mapping.get(from) ?? null }))
    .filter(({ from, to }) => from !== to);
}
