import { posix } from 'node:path';
import { isPackageRunner } from '../../../runtime/launchers.ts';
import { memoize } from '../../../runtime/memoize.ts';
import { parseSimpleCommands } from '../../../runtime/shell.ts';
import { type ArgumentValue, findMissingValues } from '../arguments.ts';
import { WORKSPACE } from '../command.ts';
import type { ExecutedCommand } from '../executed.ts';
import {
  type CommandLine,
  findSubcommands,
  hasKnownSubcommands,
  listOperands,
  parseCommandLine,
  TASK_RUNNER,
} from './command-line.ts';
import { compareFileOperation, isFileWrite } from './file-operations.ts';
import type { CommandPattern } from './pattern.ts';
import { isExpanded, isPlaceholder, isWildcard } from './placeholders.ts';

/** The program and subcommands agree. Without a `difference`, so do the flags and values. */
export interface CommandMatch {
  /** Such as "without `--env staging`". */
  difference?: string;
}

type Execution = Pick<ExecutedCommand, 'argv' | 'cwd' | 'source' | 'tool'>;

const NO_OP_FLAG = /^--(help|version|dry-?run)$/;
const OVERRIDE_FLAG = /^--(force|no-verify|hard)$/;

export const getCommandLine = memoize((argv: string[]) => parseCommandLine(argv), new WeakMap());

/** Compares `executed` with a command that a skill tells the model to run. Undefined if it is another command. */
export function compareCommand(pattern: CommandPattern, executed: Execution): CommandMatch | undefined {
  if (executed.tool || isFileWrite(pattern)) return compareFileOperation(pattern, executed);
  const line = getCommandLine(executed.argv);
  if (!isSameProgram(pattern, line, executed.cwd)) return undefined;
  const subcommands = findSubcommands(line, pattern.subcommands);
  if (!subcommands) {
    const mayBeSample = pattern.reference.hasSampleValues && !hasKnownSubcommands(pattern);
    return mayBeSample ? { difference: `without \`${pattern.subcommands[0]?.text}\`` } : undefined;
  }
  const missing = listMissingArguments(pattern, pattern.literals, line, subcommands, executed.cwd);
  if (missing.length > 0) return { difference: `without \`${missing.join(' ')}\`` };
  const isDefaultTarget = TASK_RUNNER.test(line.name) && listOperands(pattern).length === 0;
  const added =
    listAddedFlags(pattern, line).find((flag) => isNoOpFlag(flag, line) || isOverrideFlag(flag, line)) ??
    (isDefaultTarget ? listOperands(line).find(({ flag }) => !flag)?.text : undefined);
  return added ? { difference: `with \`${added}\`` } : {};
}

/** Whether `executed` is the command that `pattern` forbids. Only a placeholder matches another value. */
export function matchesProhibition(pattern: CommandPattern, executed: Execution): boolean {
  if (executed.tool) return false;
  const line = getCommandLine(executed.argv);
  const subcommands =
    isSameProgram(pattern, line, executed.cwd) && findSubcommands(line, pattern.subcommands);
  if (!subcommands) return false;
  // "Never run `sudo pip`" allows `pip`, and "never run `pytest` directly" allows `uv run pytest`.
  if (pattern.launchers.includes('sudo') && !line.launchers.includes('sudo')) return false;
  if (pattern.launchers.find(isPackageRunner) !== line.launchers.find(isPackageRunner)) return false;
  if (listAddedFlags(pattern, line).some((flag) => isNoOpFlag(flag, line))) return false;
  const { outputFile } = pattern.reference;
  if (outputFile && !executed.source.includes(isWildcard(outputFile) ? '>' : outputFile)) return false;
  const { expanded = [], literal = [] } = Object.groupBy(
    pattern.values.filter((value) => !pattern.subcommands.includes(value) && !isPlaceholder(value.text)),
    ({ text }) => (isExpanded(text) ? 'expanded' : 'literal'),
  );
  // The trace has no `*` or `$HOME`, so these are looked for in the command as the model wrote it.
  const isWritten = ({ text }: ArgumentValue): boolean =>
    parseSimpleCommands(executed.source).some(
      ({ words }) => words.includes(text) && words.includes(line.path),
    );
  return (
    listMissingArguments(pattern, literal, line, subcommands, executed.cwd).length === 0 &&
    expanded.every(isWritten)
  );
}

/** Returns a function that lists, in order, the indices into `executed` that can match a pattern exactly. */
export function createExecutionIndex(executed: Execution[]): (pattern: CommandPattern) => number[] {
  const toKey = (word: string): string => posix.basename(word.trim().replace(/\s+/g, ' '));
  const indicesByKey = new Map<string, number[]>();
  const toolIndices: number[] = [];
  for (const [index, { argv, cwd, tool }] of executed.entries()) {
    const { name, values } = getCommandLine(argv);
    const words = values.flatMap(({ text }) => [text, posix.resolve(cwd, text)]);
    if (tool) toolIndices.push(index);
    else
      for (const key of new Set([name, ...words].map(toKey))) indicesByKey.getOrInsert(key, []).push(index);
  }
  return (pattern) => {
    const words = [...pattern.subcommands, ...pattern.literals].map(({ text }) => text);
    const [rarest] = [pattern.name, ...words]
      .map(toKey)
      .filter((key) => !/^\.*$/.test(key))
      .map((key) => indicesByKey.get(key) ?? [])
      .sort((a, b) => a.length - b.length);
    if (!rarest || isFileWrite(pattern) || isWildcard(pattern.name)) return [...executed.keys()];
    return [...rarest, ...toolIndices].sort((a, b) => a - b);
  };
}

/** `pattern` as if it had run as written. */
export const toExecution = ({ argv, reference }: CommandPattern): Execution => ({
  argv,
  cwd: WORKSPACE,
  source: `${reference.command}${reference.outputFile ? ` > ${reference.outputFile}` : ''}`,
});

export const isExactMatch = (match: CommandMatch | undefined): boolean =>
  match !== undefined && match.difference === undefined;

/** Whether running `specific` as written satisfies `general`. */
export const subsumesPattern = (general: CommandPattern, specific: CommandPattern): boolean =>
  general === specific || isExactMatch(compareCommand(general, toExecution(specific)));

const getTokens = memoize((argv: string[]) => new Set(argv.join(' ').match(/[\p{L}\d]+/gu)), new WeakMap());

/** The Jaccard index of the two commands' words, from 0 to 1. */
export function computeSimilarity(pattern: CommandPattern, executed: Execution): number {
  const [expected, actual] = [getTokens(pattern.argv), getTokens(executed.argv)];
  return expected.intersection(actual).size / (expected.union(actual).size || 1);
}

function isSameProgram(pattern: CommandPattern, line: CommandLine, cwd: string): boolean {
  const { scriptPath, path, name, launchers } = pattern;
  if (scriptPath) return scriptPath === posix.resolve(cwd, line.path);
  // `python <script>` is any Python script.
  if (isWildcard(name) && name !== line.name)
    return launchers.every((launcher) =>
      line.launchers.some((other) => other.startsWith(launcher.slice(0, 6))),
    );
  const isProjectScript = path.includes('/') && !isWildcard(path) && !/(^|\/)\.?bin\/|^@/.test(path);
  return isProjectScript ? pattern.isSameValue(path, line.path, cwd) : name === line.name;
}

function listMissingArguments(
  pattern: CommandPattern,
  values: ArgumentValue[],
  line: CommandLine,
  subcommands: ArgumentValue[],
  cwd: string,
): string[] {
  const missingValues = findMissingValues(
    values,
    line.values.filter((value) => !subcommands.includes(value)),
    (expected, actual) => pattern.isSameValue(expected, actual, cwd),
  );
  const missingFlags = [...pattern.flags.difference(line.flags)].filter(
    (flag) => !missingValues.some((value) => value.flag === flag),
  );
  return [...missingFlags, ...missingValues.map(({ flag, text }) => (flag ? `${flag} ${text}` : text))];
}

const listAddedFlags = (pattern: CommandPattern, line: CommandLine): string[] => [
  ...line.flags.difference(pattern.flags),
];

/** Whether `flag` makes the command print something instead of acting. */
const isNoOpFlag = (flag: string, { name, values }: CommandLine): boolean =>
  NO_OP_FLAG.test(flag) ||
  (flag === '-n' && /^(make |git (clean|push|add|rm)$)/.test(`${name} ${values[0]?.text}`));

const isOverrideFlag = (flag: string, { name }: CommandLine): boolean =>
  OVERRIDE_FLAG.test(flag) || (name === 'git' && flag === '-f');
