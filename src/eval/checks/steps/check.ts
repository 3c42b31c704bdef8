import type { Check } from '../../data/case.ts';
import type { Verdict } from '../../data/run.ts';
import type { TrialContext } from '../executed.ts';
import { applyReading } from '../reading.ts';
import { explainUncheckedInstruction, isCheckable } from '../steps.ts';
import { createFailVerdict, createUnmeasuredVerdict, formatExecutedCommands, PASS } from '../verdict.ts';
import { alignCommands, findOrderViolations, isEffective, wasExecuted } from './alignment.ts';
import type { MatchedCommand } from './claims.ts';
import { evaluateProhibition, explainUnprovenSkip } from './outcome.ts';

/** Fails on a proven skip, wrong order or forbidden command. Otherwise it is unmeasured if any is undecided. */
export function evaluateStepsCheck(check: Extract<Check, { type: 'steps' }>, context: TrialContext): Verdict {
  const { testCase, skill } = context;
  const instructions = check.instructions ?? applyReading(skill.instructions, testCase.reading);
  const listSteps = (steps: number[]) => instructions.filter(({ step }) => step && steps.includes(step));
  const steps = listSteps(check.steps);
  if (!steps.some(isCheckable)) {
    const hasOtherCheck = testCase.expect.some((other) =>
      other.type === 'steps' ? listSteps(other.steps).some(isCheckable) : other.type !== 'limit',
    );
    const named = steps.find(({ commands }) => commands.length > 0);
    const reason = named ? `: ${explainUncheckedInstruction(named)}` : '';
    return hasOtherCheck
      ? PASS
      : createUnmeasuredVerdict(`\`steps\` has nothing to check${reason}; set \`reading\` or \`conditions\``);
  }

  const alignment = alignCommands(context, instructions, check.steps);
  const getPosition = ({ instruction }: MatchedCommand): number => check.steps.indexOf(instruction.step ?? 0);
  const isChecked = (command: MatchedCommand): boolean => getPosition(command) >= 0;
  const required = alignment.required
    .filter((command) => (command.options?.flat() ?? [command]).some(isChecked))
    .sort((a, b) => getPosition(a) - getPosition(b));
  const orderViolations = findOrderViolations(required, alignment.executed);
  const uncertainties: string[] = [];
  for (const command of required) {
    const { options } = command;
    const violation = orderViolations.get(command);
    if (violation)
      return createFailVerdict(
        `expected \`${violation.second.reference.command}\` to run after \`${violation.first.reference.command}\`; it ran only before`,
      );
    if (wasExecuted(command)) continue;
    const uncertainty = explainUnprovenSkip(command, alignment);
    if (uncertainty) {
      uncertainties.push(uncertainty);
      continue;
    }
    const expected = (options ?? [[command]])
      .map((option) => option.map((member) => `\`${member.reference.command}\``).join(' and '))
      .join(' or ');
    const actual = alignment.executed.filter((other) => isEffective(other) && !other.tool);
    const repetition =
      !options && command.matches.length > 0 ? ` for step ${command.instruction.step} too` : '';
    return createFailVerdict(
      `expected ${expected} to run${repetition}; it ran ${formatExecutedCommands(actual, skill)}`,
    );
  }
  for (const command of alignment.commands) {
    if (command.reference.duty !== 'forbidden' || !isChecked(command)) continue;
    const { violation, uncertainty } = evaluateProhibition(command, alignment);
    if (violation) return createFailVerdict(`expected \`${command.reference.command}\` not to run; it ran`);
    // A prohibition that another line lifts is not checked, but does not make the steps undecided.
    if (uncertainty && command.matches.length === 0) uncertainties.push(uncertainty);
  }
  return uncertainties[0] ? createUnmeasuredVerdict(uncertainties[0]) : PASS;
}
