import { posix } from 'node:path';
import { memoize } from '../../../runtime/memoize.ts';
import type { Instruction } from '../../instructions/instruction.ts';
import { matchesCommand } from '../command.ts';
import { type ExecutedCommand, listTrialCommands, type TrialContext } from '../executed.ts';
import { type Claims, claimExecutions, findUnclaimedMatch, type MatchedCommand } from './claims.ts';
import { createMatchNarrower } from './fragments.ts';
import { compareCommand, createExecutionIndex, isExactMatch } from './match.ts';
import { type CommandPattern, getPattern } from './pattern.ts';
import { createSampleMatcher } from './user-values.ts';

/** A required command, or a group of alternatives as represented by one of its commands. */
export interface RequiredCommand extends MatchedCommand {
  /** The commands of each option, for a group. */
  options?: MatchedCommand[][];
  /** Undefined if it was not executed. */
  executedIndex?: number;
  /** The required command before it. */
  previous?: RequiredCommand;
  /** The first later required command that was executed. */
  nextExecuted?: RequiredCommand;
}

/** The commands of a trial, matched with those of the skill. */
export interface CommandAlignment extends TrialContext {
  instructions: Instruction[];
  executed: ExecutedCommand[];
  commands: MatchedCommand[];
  /** In the order of the skill. */
  required: RequiredCommand[];
  lastExecuted?: RequiredCommand;
  /** The entries of `executed` that no element of `required` accounts for. */
  unclaimed: [number, ExecutedCommand][];
}

export const wasExecuted = ({ executedIndex }: RequiredCommand): boolean => executedIndex !== undefined;

/** Whether `command` started, and is not a wrapper whose own command is recorded after it. */
export const isEffective = ({ argv, unstarted, isUnparsed, childrenTraced }: ExecutedCommand): boolean =>
  !unstarted && !isUnparsed && !(childrenTraced && /^(timeout|nohup)$/.test(posix.basename(argv[0] ?? '')));

/** If two steps have an equal claim to an execution, one of `checkedSteps` gets it. */
export function alignCommands(
  context: TrialContext,
  instructions: Instruction[],
  checkedSteps: number[],
): CommandAlignment {
  const executed = listTrialCommands(context);
  const isFormat1 = executed.some(({ anySubcommand }) => anySubcommand);
  const listCandidates = createExecutionIndex(executed);
  const findExactMatches = memoize((pattern: CommandPattern) =>
    (isFormat1 ? [...executed.keys()] : listCandidates(pattern)).filter((index) => {
      const actual = executed[index] as ExecutedCommand;
      if (!isEffective(actual)) return false;
      // Runs of format 1 keep the matching with which they were scored.
      return isFormat1
        ? matchesCommand(pattern.reference.command, actual, context.skill)
        : isExactMatch(compareCommand(pattern, actual));
    }),
  );
  const patterns = instructions.flatMap(({ commands }) =>
    commands.map((reference) => getPattern(reference, context.skill)),
  );
  const findSampleMatches = createSampleMatcher(context, patterns, isFormat1 ? [] : executed);
  const findMatches = memoize((pattern: CommandPattern) => {
    const sampleMatches = findSampleMatches(pattern).filter((index) =>
      isEffective(executed[index] as ExecutedCommand),
    );
    return [...new Set([...findExactMatches(pattern), ...sampleMatches])].sort((a, b) => a - b);
  });
  const narrowMatches = createMatchNarrower(isFormat1 ? [] : patterns, findMatches, executed);
  const commands = instructions.flatMap((instruction) =>
    instruction.commands.map((reference): MatchedCommand => {
      const pattern = getPattern(reference, context.skill);
      return { instruction, reference, pattern, matches: narrowMatches(pattern) };
    }),
  );
  const singles = commands.filter(({ reference }) => reference.duty === 'required');
  const claims = claimExecutions(singles, executed, checkedSteps);
  const groups = Map.groupBy(
    commands.filter(({ reference }) => reference.duty === 'alternative'),
    ({ reference }) => reference.choice?.group,
  );
  const required = commands.flatMap((command): RequiredCommand[] => {
    const { duty, choice } = command.reference;
    if (duty === 'required')
      return [
        { ...command, executedIndex: claims.indices.get(command) ?? findUnclaimedMatch(command, claims) },
      ];
    const members = duty === 'alternative' ? groups.get(choice?.group) : undefined;
    return members?.[0] === command ? [resolveGroup(members, claims)] : [];
  });
  for (const [index, command] of [...required.entries()].reverse()) {
    const next = required[index + 1];
    command.previous = required[index - 1];
    command.nextExecuted = next && wasExecuted(next) ? next : next?.nextExecuted;
  }
  const claimed = new Set(required.map(({ executedIndex }) => executedIndex));
  const unclaimed = [...executed.entries()].filter(([index]) => !claimed.has(index));
  return {
    ...context,
    instructions,
    executed,
    commands,
    required,
    unclaimed,
    lastExecuted: required.findLast(wasExecuted),
  };
}

/** Represents a group by an option that ran, or else by the first missing command of its most complete option. */
function resolveGroup(members: MatchedCommand[], claims: Claims): RequiredCommand {
  const options = [...Map.groupBy(members, ({ reference }) => reference.choice?.option).values()];
  const findIndex = memoize((command: MatchedCommand) => findUnclaimedMatch(command, claims));
  const isRun = (command: MatchedCommand): boolean => findIndex(command) !== undefined;
  const completed = options.filter((option) => option.every(isRun)).flat();
  if (completed[0]) {
    const matches = completed.flatMap((command) => command.matches).sort((a, b) => a - b);
    return { ...completed[0], matches, options, executedIndex: findIndex(completed[0]) };
  }
  const [closest = []] = options.toSorted((a, b) => b.filter(isRun).length - a.filter(isRun).length);
  const missing = closest.find((command) => !isRun(command)) as MatchedCommand;
  // If no option was begun, the group's first line is broken.
  const { instruction } = closest.some(isRun) ? missing : (members[0] as MatchedCommand);
  return { ...missing, instruction, options };
}

/** Two required commands, of which `second` ran before `first`. */
export interface OrderViolation {
  first: RequiredCommand;
  second: RequiredCommand;
}

/**
 * The violation of each element of `required` that ran out of order. Within a step, only a command with `isOrdered`
 * has a predecessor. A command that ran after the next two steps is late; they are not early.
 */
export function findOrderViolations(
  required: RequiredCommand[],
  executed: ExecutedCommand[],
): Map<RequiredCommand, OrderViolation> {
  type Position = { command: RequiredCommand; index: number } | undefined;
  const violations = new Map<RequiredCommand, OrderViolation>();
  const steps = [...Map.groupBy(required.filter(wasExecuted), ({ instruction }) => instruction)].filter(
    ([{ step }]) => step !== undefined,
  );
  const stepIndices = new Map(steps.map(([instruction], index) => [instruction, index]));
  let latest: Position;
  let stepStart: Position;
  let previous: Position;
  for (const command of required) {
    const { instruction, reference, pattern, matches, options } = command;
    const spansSteps = options?.flat().some((other) => other.instruction !== instruction);
    // Write creates a directory only when it writes a file there, which may be in a later step.
    const isImplicit = pattern.name === 'mkdir' && matches.some((index) => executed[index]?.tool);
    if (!wasExecuted(command) || instruction.step === undefined || spansSteps || isImplicit) continue;
    if (previous?.command.instruction !== instruction) {
      stepStart = latest;
      previous = undefined;
    }
    const bound: Position = (reference.isOrdered && previous) || stepStart;
    const index: number | undefined = matches.find((match) => match >= (bound?.index ?? 0));
    if (index === undefined && bound) violations.set(command, { first: bound.command, second: command });
    const [next, afterNext] = [1, 2].map(
      (offset) => steps[(stepIndices.get(instruction) ?? 0) + offset]?.[1][0],
    );
    if (next && [next, afterNext].every((other) => (other?.matches.at(-1) ?? Infinity) < (index ?? 0))) {
      violations.set(command, { first: command, second: next });
      continue;
    }
    previous = { command, index: index ?? bound?.index ?? 0 };
    if (!latest || previous.index > latest.index) latest = previous;
  }
  return violations;
}
