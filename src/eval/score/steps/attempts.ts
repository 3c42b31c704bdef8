import { posix } from 'node:path';
import { stripLaunchers } from '../../../runtime/launchers.ts';
import type { ExecutedCommand } from '../../checks/executed.ts';
import type { CommandAlignment, RequiredCommand } from '../../checks/steps/alignment.ts';
import type { Instruction } from '../../instructions/instruction.ts';

export interface CommandFailure {
  instruction: Instruction;
  /** Into `CommandAlignment.executed`. */
  index: number;
}

/** A script's file name, or a program and its first argument. */
export function getCommandName({ pattern }: RequiredCommand): string {
  const [program = '', subcommand] = stripLaunchers(pattern.argv);
  return program.includes('/') ? posix.basename(program) : [program, subcommand].filter(Boolean).join(' ');
}

/** For a command that was not executed, the indices of its attempts with a wrong path or wrong arguments. */
export function findAttempts(command: RequiredCommand, { unclaimed }: CommandAlignment): number[] {
  if (command.executedIndex !== undefined) return [];
  const name = getCommandName(command);
  return unclaimed.flatMap(([index, actual]) =>
    hasName(actual, name) && !command.matches.includes(index) ? index : [],
  );
}

/** The first required command whose executions or attempts all failed. */
export function findFailure(alignment: CommandAlignment): CommandFailure | undefined {
  for (const command of alignment.required) {
    const { instruction, executedIndex, matches } = command;
    if (executedIndex !== undefined && !alignment.executed[executedIndex]?.failed) continue;
    const indices =
      executedIndex === undefined
        ? findAttempts(command, alignment)
        : matches.filter((index) => index >= executedIndex);
    if (indices[0] !== undefined && indices.every((index) => alignment.executed[index]?.failed))
      return { instruction, index: indices[0] };
  }
  return undefined;
}

function hasName({ argv }: ExecutedCommand, name: string): boolean {
  const [program = '', ...args] = stripLaunchers(argv);
  return `${[posix.basename(program), ...args].join(' ')} `.startsWith(`${name} `);
}
