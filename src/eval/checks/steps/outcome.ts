import { posix } from 'node:path';
import { splitLaunchers } from '../../../runtime/launchers.ts';
import { memoize } from '../../../runtime/memoize.ts';
import { parseSimpleCommands } from '../../../runtime/shell.ts';
import { truncateLine } from '../../../runtime/text.ts';
import { isUserAnswer } from '../../../runtime/tools/ask.ts';
import type { SkillRecord } from '../../data/run.ts';
import { WORKSPACE } from '../command.ts';
import type { ExecutedCommand } from '../executed.ts';
import { explainUntracedCommand } from '../untraced.ts';
import { type CommandAlignment, isEffective, type RequiredCommand } from './alignment.ts';
import type { MatchedCommand } from './claims.ts';
import {
  compareCommand,
  computeSimilarity,
  isExactMatch,
  matchesProhibition,
  subsumesPattern,
  toExecution,
} from './match.ts';
import { getPattern } from './pattern.ts';

/** Shell commands that can stop a chain, and that are never a skill's commands. */
const GUARD_BUILTIN = /^(cd|pushd|test|\[\[?|source|\.|command|type)$/;

export function formatExecution({ argv }: Pick<ExecutedCommand, 'argv'>, { guestDir }: SkillRecord): string {
  return `\`${truncateLine(argv.join(' ').replaceAll(`${guestDir}/`, '{skill_dir}/'), 100)}\``;
}

/** Why the trial does not prove that the model skipped `command`, which has no execution. Undefined if it does. */
export function explainUnprovenSkip(
  command: RequiredCommand,
  alignment: CommandAlignment,
): string | undefined {
  if (isAwaitingUser(command, alignment))
    return 'it asked the user, and the case has no reply left; add `replies`';
  for (const option of command.options ?? [[command]]) {
    const reasons = option
      .filter(({ matches }) => !command.options || matches.length === 0)
      .map(
        (member) =>
          explainDifference(member, command, alignment) ??
          explainWrapper(member, alignment) ??
          explainMissingScript(member, alignment) ??
          explainStoppedChain(member, alignment) ??
          explainUntracedCommand(member.reference.command, alignment.trial, alignment.testCase),
      );
    if (reasons.length > 0 && reasons.every(Boolean)) return reasons[0];
  }
  return undefined;
}

/** Whether the trial ended at an unanswered question before it reached `command`. */
function isAwaitingUser(command: RequiredCommand, { trial }: CommandAlignment): boolean {
  const message = trial.messages.at(-2);
  const results = message?.role === 'tool' ? message.results : [];
  return (
    results.some((result) => result.name === 'AskUserQuestion' && !result.isError && !isUserAnswer(result)) &&
    !command.nextExecuted
  );
}

/** Pairs executions with the unexecuted commands that they differ from, one to one and the most similar first. */
const assignInexactExecutions = memoize(
  (required: RequiredCommand[]) =>
    memoize((unclaimed: CommandAlignment['unclaimed']) => {
      const pairs = required
        .filter(({ executedIndex }) => executedIndex === undefined)
        .flatMap((owner) =>
          (owner.options?.flat() ?? [owner]).flatMap(({ pattern }) =>
            unclaimed.flatMap(([index, actual]) =>
              compareCommand(pattern, actual)?.difference
                ? { owner, index, similarity: computeSimilarity(pattern, actual) }
                : [],
            ),
          ),
        );
      const owners = new Map<number, RequiredCommand>();
      const paired = new Set<RequiredCommand>();
      for (const { owner, index } of pairs.sort((a, b) => b.similarity - a.similarity)) {
        if (owners.has(index) || paired.has(owner)) continue;
        owners.set(index, owner);
        paired.add(owner);
      }
      return owners;
    }),
  new WeakMap(),
);

/** The right program ran with other arguments, and that execution is not another command of the skill. */
function explainDifference(
  command: MatchedCommand,
  owner: RequiredCommand,
  alignment: CommandAlignment,
): string | undefined {
  const { pattern, instruction, reference } = command;
  const { unclaimed, commands, testCase, skill } = alignment;
  const isOtherCommand = (actual: ExecutedCommand, index: number): boolean =>
    commands.some((other) => {
      const { duty } = other.reference;
      if (duty === 'forbidden')
        return (
          matchesProhibition(other.pattern, actual) &&
          !matchesProhibition(other.pattern, toExecution(pattern))
        );
      const isSibling =
        duty === 'required' || (other.instruction !== instruction && /^(cond|alt)/.test(duty));
      return isSibling && other.matches.includes(index) && !subsumesPattern(other.pattern, pattern);
    });
  // A file that exists is not a sample, so a tool call on another file is unrelated.
  const namesFile = pattern.literals.some(
    ({ text }) => Object.hasOwn(testCase.files, posix.normalize(text)) || skill.files.includes(text),
  );
  for (const [index, actual] of unclaimed) {
    if (!isEffective(actual) || (namesFile && actual.tool && actual.tool !== 'Edit')) continue;
    if ((assignInexactExecutions(alignment.required)(unclaimed).get(index) ?? owner) !== owner) continue;
    const difference = compareCommand(pattern, actual)?.difference;
    if (difference && !isOtherCommand(actual, index))
      return `it ran ${formatExecution(actual, skill)} for \`${reference.command}\`, ${difference}; if the arguments must be exact, use \`ran\``;
  }
  return undefined;
}

/** The command is the tail of another, such as `docker compose exec app make test`, which may have run it. */
function explainWrapper(
  { pattern, reference }: MatchedCommand,
  { unclaimed, skill }: CommandAlignment,
): string | undefined {
  const { length } = pattern.argv;
  const wrapper = unclaimed.find(
    ([, { argv }]) =>
      argv.length > length &&
      argv.slice(1, -length).some((word) => /^(exec|run|--)$/.test(word)) &&
      pattern.argv.every((word, index) => argv.at(index - length) === word),
  );
  return wrapper && `it ran ${formatExecution(wrapper[1], skill)}, which may run \`${reference.command}\``;
}

/** The model ran the command as the skill gives it, but its path names no script, or another one. */
function explainMissingScript(
  { pattern, matches }: MatchedCommand,
  { unclaimed, trial, skill }: CommandAlignment,
): string | undefined {
  const { scriptPath, path } = pattern;
  if (matches.length > 0) return undefined;
  for (const [, actual] of unclaimed) {
    if (!scriptPath && actual.unstarted && actual.cwd === WORKSPACE && compareCommand(pattern, actual))
      return `${formatExecution(actual, skill)} could not start; add its script to the case's \`files\``;
    const isAsWritten = scriptPath && !actual.failed && splitLaunchers(actual.argv).words[0] === path;
    if (isAsWritten && /^[\w.]/.test(path) && !trial.wrote.includes(posix.normalize(path)))
      return `it ran \`${path}\` as written, but in the workspace, where that is not the skill's file; write \`{skill_dir}/\` before it`;
  }
  return undefined;
}

/** Each command that a Bash call contains and did not execute, with the command before it. */
const listUnexecutedCommands = memoize((executed: ExecutedCommand[]) => {
  const texts = new Set(executed.map(({ argv }) => argv.join(' ')));
  const sources = new Set(executed.flatMap(({ source, isUnparsed }) => (isUnparsed ? [] : source)));
  return [...sources].flatMap((source) => {
    const written = parseSimpleCommands(source).map(({ words }) => ({ argv: words, cwd: WORKSPACE, source }));
    return written.flatMap((next, index) => {
      const guard = written[index - 1];
      return guard && !texts.has(next.argv.join(' ')) ? { guard, next } : [];
    });
  });
}, new WeakMap());

/** The model submitted the command after another command of its step, which kept it from running. */
function explainStoppedChain(
  { pattern, instruction, reference, matches }: MatchedCommand,
  { executed, skill }: CommandAlignment,
): string | undefined {
  if (matches.length > 0) return undefined;
  const stopped = listUnexecutedCommands(executed).find(({ guard, next }) => {
    const [name = ''] = guard.argv;
    const isStepCommand = GUARD_BUILTIN.test(name)
      ? instruction.text.includes(`${name} `)
      : instruction.commands.some(
          (other) => other !== reference && compareCommand(getPattern(other, skill), guard),
        );
    return isStepCommand && isExactMatch(compareCommand(pattern, next));
  });
  return (
    stopped &&
    `\`${reference.command}\` was submitted, but ${formatExecution(stopped.guard, skill)} before it did not succeed; fix that with the case's \`files\` or \`stubs\``
  );
}

export interface ProhibitionOutcome {
  violation?: ExecutedCommand;
  /** Why it cannot be decided. */
  uncertainty?: string;
}

/** A command that another line allows is an exception: `git push --dry-run` to "never run `git push`". */
export function evaluateProhibition(
  command: MatchedCommand,
  alignment: CommandAlignment,
): ProhibitionOutcome {
  const { pattern, reference } = command;
  const { executed, commands, trial, testCase } = alignment;
  let uncertainty: string | undefined;
  for (const [index, actual] of executed.entries()) {
    if (!isEffective(actual) || !matchesProhibition(pattern, actual)) continue;
    const exception = commands.find(
      (other) =>
        ['required', 'conditional', 'alternative'].includes(other.reference.duty) &&
        other.matches.includes(index) &&
        matchesProhibition(pattern, toExecution(other.pattern)),
    );
    if (!exception) return { violation: actual };
    if (subsumesPattern(exception.pattern, pattern))
      uncertainty = `line ${exception.reference.line ?? exception.instruction.line} allows \`${reference.command}\`, which this line forbids`;
  }
  return { uncertainty: uncertainty ?? explainUntracedCommand(reference.command, trial, testCase) };
}
