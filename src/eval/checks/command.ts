import { posix } from 'node:path';
import { parseInvocation, skipOptions, stripLaunchers } from '../../runtime/launchers.ts';
import { memoize } from '../../runtime/memoize.ts';
import type { CommandInvocation } from '../../runtime/sandbox/sandbox.ts';
import { parseSimpleCommands } from '../../runtime/shell.ts';
import type { SkillRecord } from '../data/run.ts';
import { findSkillFileByName, SKILL_DIRECTORY_PREFIX } from '../instructions/skill-files.ts';
import { findMissingValues, getGlobalOptions, parseArguments } from './arguments.ts';

type SkillLocation = Pick<SkillRecord, 'guestDir' | 'files'>;

export const WORKSPACE = '/workspace';

/** `<name>`, `$NAME`, `{name}`, `[flags]`, `...` and globs match any argument. */
const PLACEHOLDER = /<[^>]*>|\$|\{.*\}|^\[|\]$|\.{3}|…|\*/;

/** Programs whose subcommand must be the first operand. */
const SUBCOMMAND_PROGRAM = /^(git|gh)$/;

/**
 * The commands that `executed` stands for. An invocation without `childrenTraced` is from a stored run that
 * has no trace of `bash -c`, so its script is parsed.
 */
export function expandShellCommand(executed: CommandInvocation): CommandInvocation[] {
  const [shell = '', flag = '', code = ''] = executed.argv;
  // The command of `env` is recorded separately, and would match twice.
  if (shell === 'env' && executed.childrenTraced && stripLaunchers(executed.argv)[0] !== 'env') return [];
  if (executed.childrenTraced !== undefined) return [executed];
  if (!/^(ba)?sh$/.test(posix.basename(shell)) || !/^-\w*c$/.test(flag)) return [executed];
  return parseSimpleCommands(code).map(({ words }) => ({ ...executed, argv: words }));
}

/**
 * Whether `executed` has the program of `expected`, its flags in any order, and its other arguments in order.
 * A script of the skill
 * must resolve to that file: another file with the same name does not match.
 */
export function matchesCommand(expected: string, executed: CommandInvocation, skill: SkillLocation): boolean {
  return getMatchers(skill)(expected)(executed);
}

/** Each command of a skill is compared with each command of each trial, so it is parsed only once. */
const getMatchers = memoize(
  (skill: SkillLocation) => memoize((expected: string) => createMatcher(expected, skill)),
  new WeakMap(),
);

function createMatcher(
  expected: string,
  { guestDir, files }: SkillLocation,
): (executed: CommandInvocation) => boolean {
  const expandPath = (word: string): string => word.replace(SKILL_DIRECTORY_PREFIX, () => `${guestDir}/`);
  const [expectedProgram = '', ...rest] = parseInvocation(expected);
  const expectedArgs = rest.map(expandPath).filter((arg) => !PLACEHOLDER.test(arg));
  const parsed = parseArguments(expectedProgram, expectedArgs);
  const skillFile = findSkillFileByName(expectedProgram, files);
  const path = skillFile
    ? `${guestDir}/${skillFile}`
    : expectedProgram.includes('/') && expandPath(expectedProgram);

  const [subcommand = ''] = rest;
  const isSubcommand = /^[a-z][\w-]*$/.test(subcommand);

  return ({ argv, cwd, unstarted, anySubcommand }) => {
    if (unstarted) return false;
    const [program = '', ...args] = stripLaunchers(argv);
    if (isSubcommand && !anySubcommand && !hasSubcommand(expectedProgram, args, subcommand)) return false;
    const isSamePath = (expectedPath: string, actualPath: string): boolean =>
      posix.resolve(WORKSPACE, expectedPath) === posix.resolve(cwd, actualPath);
    const isSameProgram = path
      ? isSamePath(path, program)
      : stripVersion(expectedProgram) === stripVersion(posix.basename(program)) ||
        argv[0] === expectedProgram;
    if (!isSameProgram) return false;
    const isSameWord = (arg: string, actual: string): boolean => actual === arg || isSamePath(arg, actual);
    // One iterator for all of `expectedArgs`, so that each search starts after the previous match.
    const remainingArgs = args.values();
    if (expectedArgs.every((arg) => remainingArgs.some((actual) => isSameWord(arg, actual)))) return true;
    if (anySubcommand || parsed.flags.size === 0) return false;
    const { flags, values } = parseArguments(expectedProgram, args);
    return (
      parsed.flags.isSubsetOf(flags) && findMissingValues(parsed.values, values, isSameWord).length === 0
    );
  };
}

/** Whether `subcommand` is the first operand in `args`. True for a `program` without known subcommands. */
function hasSubcommand(program: string, args: string[], subcommand: string): boolean {
  return !SUBCOMMAND_PROGRAM.test(program) || skipOptions(args, getGlobalOptions(program))[0] === subcommand;
}

const stripVersion = (program: string): string => program.replace(/^(python|pip)[\d.]+$/, '$1');
