import { posix } from 'node:path';
import { isInside } from '../../../runtime/paths.ts';
import { truncateLine } from '../../../runtime/text.ts';
import { type ExecutedCommand, listModelCalls } from '../../checks/executed.ts';
import type { CommandAlignment, RequiredCommand } from '../../checks/steps/alignment.ts';
import { compareCommand, isExactMatch } from '../../checks/steps/match.ts';
import { formatExecution } from '../../checks/steps/outcome.ts';
import { formatInstructionName } from '../../data/number-format.ts';
import { findAttempts, getCommandName } from './attempts.ts';
import { createBrokenVerdict, type InstructionVerdict } from './instruction-verdict.ts';

/** Programs that only inspect or prepare, and so never substitute for a step. */
const AUXILIARY_PROGRAM =
  /^(cd|ls|pwd|cat|head|tail|echo|printf|find|which|test|\[|chmod|file|stat|wc|true|sleep)$/;

/** The reason why the required `command` was not executed. */
export function explainSkippedCommand(
  command: RequiredCommand,
  context: CommandAlignment,
): InstructionVerdict {
  const verdict = explainSubstitution(command, context) ?? explainMissingCall(command, context);
  return verdict ?? createBrokenVerdict('skipped', formatSkipReason(command, context));
}

function explainSubstitution(
  command: RequiredCommand,
  context: CommandAlignment,
): InstructionVerdict | undefined {
  const { trial, skill, executed } = context;
  const formatCommand = (actual: ExecutedCommand): string => formatExecution(actual, skill);
  const copyPath =
    command.pattern.scriptPath &&
    trial.wrote.find((path) => posix.parse(path).name === posix.parse(getCommandName(command)).name);
  if (copyPath) return createBrokenVerdict('own-version', `It wrote its own ${copyPath} instead.`);
  const attempt = executed[findAttempts(command, context)[0] ?? -1];
  if (attempt) return createBrokenVerdict('wrong-command', explainAttempt(attempt, command, context));
  const substitute = listCommandsInGap(command, context).find(
    (actual) =>
      !actual.tool &&
      !AUXILIARY_PROGRAM.test(actual.argv[0] ?? '') &&
      !context.commands.some(({ matches }) => matches.some((index) => executed[index] === actual)),
  );
  return (
    substitute && createBrokenVerdict('own-version', `It ran its own ${formatCommand(substitute)} instead.`)
  );
}

function explainAttempt(
  attempt: ExecutedCommand,
  { pattern }: RequiredCommand,
  { skill }: CommandAlignment,
): string {
  const text = formatExecution(attempt, skill);
  if (attempt.isUnparsed || isExactMatch(compareCommand(pattern, attempt)))
    return `It wrote ${text}, which the shell could not run.`;
  const isInSkill = attempt.argv.some((word) => isInside(posix.resolve(attempt.cwd, word), skill.guestDir));
  const script = posix.relative(skill.guestDir, pattern.scriptPath ?? '/');
  return attempt.unstarted && !isInSkill && skill.files.includes(script)
    ? `It ran ${text}, which was not found. The script is \`{skill_dir}/${script}\`.`
    : `It ran ${text}, which is not what the step says.`;
}

function explainMissingCall(
  command: RequiredCommand,
  context: CommandAlignment,
): InstructionVerdict | undefined {
  const { trial, lastExecuted } = context;
  const results = trial.messages.flatMap((message) => (message.role === 'tool' ? message.results : []));
  const rejectedIds = new Set(results.filter(({ isError }) => isError).map(({ callId }) => callId));
  for (const { callId } of trial.commands) rejectedIds.delete(callId);
  const call = listModelCalls(trial).find(
    ({ id, name, input }) =>
      rejectedIds.has(id) && `${name} ${JSON.stringify(input)}`.includes(getCommandName(command)),
  );
  if (call && trial.malformedCalls > 0)
    return createBrokenVerdict('malformed-call', `Its call of ${call.name} was malformed, and did not run.`);
  if (trial.end === 'malformed' && command.previous === lastExecuted)
    return createBrokenVerdict('malformed-call', 'It wrote a call that cannot be read.');
  const reply = trial.messages
    .flatMap((message) => (message.role === 'assistant' ? message.text : []))
    .find((text) => text.includes(getCommandName(command)));
  if (!reply) return undefined;
  return createBrokenVerdict('only-described', `It only spoke of it: "${truncateLine(reply, 100)}"`);
}

function formatSkipReason({ nextExecuted }: RequiredCommand, { lastExecuted }: CommandAlignment): string {
  if (nextExecuted) return `It went on to ${formatInstructionName(nextExecuted.instruction)} without it.`;
  return lastExecuted
    ? `It got no further than ${formatInstructionName(lastExecuted.instruction)}.`
    : 'It ran none of the commands.';
}

/** The commands executed between the neighbours of `command`. Empty if the previous required command was skipped too. */
function listCommandsInGap(command: RequiredCommand, context: CommandAlignment): ExecutedCommand[] {
  const { required, executed } = context;
  const start = command.previous ? command.previous.executedIndex : -1;
  if (start === undefined) return [];
  let end: number | undefined;
  for (let index = required.indexOf(command); end === undefined && index < required.length; index++) {
    const next = required[index] as RequiredCommand;
    end = next.executedIndex ?? findAttempts(next, context)[0];
  }
  return executed.slice(start + 1, end);
}
