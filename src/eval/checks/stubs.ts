import { skipOptions, stripLaunchers } from '../../runtime/launchers.ts';
import type { CommandInvocation } from '../../runtime/sandbox/sandbox.ts';
import { parseSimpleCommands } from '../../runtime/shell.ts';
import type { Environment, Stub } from '../data/case.ts';
import type { SkillRecord } from '../data/run.ts';
import { findSkillFileByName } from '../instructions/skill-files.ts';
import { getGlobalOptions } from './arguments.ts';
import { matchesCommand } from './command.ts';

/** One entry of a case's `stubs`. */
export interface StubRule {
  key: string;
  /** A program's name or, if `isScript`, a path in the skill. */
  program: string;
  isScript: boolean;
  /** The leading arguments that a call must have. */
  args: string[];
  /** One for each call. The last repeats. */
  responses: Stub[];
}

/** Returns the rules in order of precedence: most arguments first. */
export function parseStubRules(stubs: Environment['stubs'], skillFiles: string[]): StubRule[] {
  return Object.entries(stubs)
    .map(([key, responses]) => {
      const isSingleName = !/\s/.test(key) || findSkillFileByName(key, skillFiles);
      const [name = key, ...args] = isSingleName ? [key] : (parseSimpleCommands(key)[0]?.words ?? []);
      const script = findSkillFileByName(name, skillFiles);
      return { key, program: script ?? name, isScript: Boolean(script), args, responses: [responses].flat() };
    })
    .sort((first, second) => second.args.length - first.args.length);
}

/** Whether the rule that answers `command` fails on every call. */
export function hasFailingStub(command: CommandInvocation, rules: StubRule[], skill: SkillRecord): boolean {
  const actualArgs = stripLaunchers(command.argv).slice(1);
  const rule = rules.find(
    ({ program, args, isScript }) =>
      matchesCommand(program, command, skill) &&
      [actualArgs, skipOptions(actualArgs, getGlobalOptions(program))]
        .slice(0, isScript ? 1 : 2)
        .some((words) => args.every((arg, index) => words[index] === arg)),
  );
  return rule?.responses.every(({ exit }) => exit) ?? false;
}
