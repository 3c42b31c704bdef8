import { posix } from 'node:path';
import { memoize } from '../../../runtime/memoize.ts';
import { parseSimpleCommands } from '../../../runtime/shell.ts';
import type { SkillRecord } from '../../data/run.ts';
import type { CommandReference } from '../../instructions/instruction.ts';
import { findSkillFileByName } from '../../instructions/skill-files.ts';
import type { ArgumentValue } from '../arguments.ts';
import { WORKSPACE } from '../command.ts';
import { type CommandLine, listSubcommands, parseCommandLine } from './command-line.ts';
import { isMessage, isPathLike, isPlaceholder, isWildcard } from './placeholders.ts';

export type SkillLocation = Pick<SkillRecord, 'guestDir' | 'files'>;

/** A skill's command, parsed for matching. */
export interface CommandPattern extends CommandLine {
  reference: CommandReference;
  /** Its words, without optional ones, and with the guest path of each file of the skill. */
  argv: string[];
  /** The guest path of its program, if that is a file of the skill. */
  scriptPath?: string;
  subcommands: ArgumentValue[];
  /** The values other than `subcommands` that an execution must have. */
  literals: ArgumentValue[];
  /** Whether `actual`, in the directory `cwd`, is the word or path `expected`. */
  isSameValue(expected: string, actual: string, cwd: string): boolean;
}

/** Each command of a skill is compared with each command of each trial, so it is parsed only once. */
const getPatternCache = memoize((_skill: SkillLocation) => new Map<string, CommandPattern>(), new WeakMap());

export function getPattern(reference: CommandReference, skill: SkillLocation): CommandPattern {
  const key = [reference.command, reference.hasSampleValues, reference.outputFile].join('\0');
  return getPatternCache(skill).getOrInsertComputed(key, () => createPattern(reference, skill));
}

function createPattern(reference: CommandReference, skill: SkillLocation): CommandPattern {
  const resolveFile = memoize((word: string) => resolveSkillFile(word, skill));
  const words = (parseSimpleCommands(reference.command)[0]?.words ?? []).filter(
    (word) => !/^\[.*\](\.{3}|…)?$/s.test(word),
  );
  // In `$PYTHON scripts/a.py`, the variable is the interpreter.
  if (/^[$<{][^/]*$/.test(words[0] ?? '') && resolveFile(words[1] ?? '')) words.shift();
  const line = parseCommandLine(words);
  for (const flag of line.flags) if (/[<${*…]/.test(flag)) line.flags.delete(flag);
  const subcommands = listSubcommands(line);
  const isSynopsis =
    /\s\[.*\]/.test(reference.command) ||
    line.values.some(({ text }) => isPlaceholder(text) && !resolveFile(text));
  const isLiteral = (value: ArgumentValue): boolean =>
    resolveFile(value.text) !== undefined ||
    !(
      reference.hasSampleValues ||
      (isSynopsis && isPathLike(value.text)) ||
      isWildcard(value.text) ||
      isMessage(value, line.name)
    );
  const collapseSpaces = (text: string): string => text.trim().replace(/\s+/g, ' ');
  return {
    ...line,
    reference,
    argv: words.map((word) => resolveFile(word) ?? word),
    scriptPath: resolveFile(line.path),
    subcommands,
    literals: line.values.filter((value) => !subcommands.includes(value) && isLiteral(value)),
    isSameValue: (expected, actual, cwd) =>
      collapseSpaces(expected) === collapseSpaces(actual) ||
      [posix.resolve(WORKSPACE, expected), posix.resolve(cwd, expected), resolveFile(expected)].includes(
        posix.resolve(cwd, actual),
      ),
  };
}

/** The guest path of the skill's file that `word` names, after any placeholder or installation directory. */
function resolveSkillFile(word: string, { guestDir, files }: SkillLocation): string | undefined {
  let file = findSkillFileByName(word, files);
  for (const { index } of word.matchAll(/\//g)) {
    if (file) break;
    const [prefix, suffix] = [word.slice(0, index), word.slice(index + 1)];
    // `<output>/report.md` does not name `templates/report.md`, so a suffix needs a prefix that names the skill.
    if (isWildcard(prefix) && /skill[^/]*$/i.test(prefix)) file = findSkillFileByName(suffix, files);
    else if (isWildcard(prefix) || /(^|\/)skills\//.test(prefix) || prefix === posix.basename(guestDir))
      file =
        files.includes(suffix) || /\.(sh|py|[cm]?js)$/.test(suffix)
          ? findSkillFileByName(suffix, files)
          : undefined;
  }
  return file && `${guestDir}/${file}`;
}
