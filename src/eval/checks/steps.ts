import { truncateLine } from '../../runtime/text.ts';
import type { Check } from '../data/case.ts';
import type { SkillRecord } from '../data/run.ts';
import type { Instruction } from '../instructions/instruction.ts';

/** The step numbers that `checks` use, in `steps` or `step`. */
export function listReferencedSteps(checks: Check[]): number[] {
  return checks.flatMap((check) =>
    [check.type === 'steps' && !check.instructions ? check.steps : [], check.step ?? []].flat(),
  );
}

export function getRequiredCommands(skill: Pick<SkillRecord, 'instructions'>, ...steps: number[]): string[] {
  return steps
    .flatMap((step) => skill.instructions.find((instruction) => instruction.step === step)?.commands ?? [])
    .flatMap(({ command, duty }) => (duty === 'required' ? command : []));
}

/** Whether a trial can break `instruction` by what it runs. */
export function isCheckable({ commands }: Instruction): boolean {
  return commands.some(({ duty }) => ['required', 'alternative', 'forbidden'].includes(duty));
}

/** Why no command of `instruction` is checked. */
export function explainUncheckedInstruction({ commands }: Instruction): string {
  const [first] = commands;
  if (!first) return 'it names no command';
  const { command, duty, reason } = first;
  return `\`${truncateLine(command, 60)}\` is ${duty === 'example' ? 'an example' : duty}${reason ? ` (${reason})` : ''}`;
}
