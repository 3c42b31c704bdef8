import { posix } from 'node:path';
import type { ArgumentValue } from '../arguments.ts';
import { WORKSPACE } from '../command.ts';
import type { ExecutedCommand, TrialContext } from '../executed.ts';
import { compareCommand, getCommandLine, isExactMatch } from './match.ts';
import type { CommandPattern } from './pattern.ts';
import { isPathLike } from './placeholders.ts';

/**
 * Returns a function that lists the indices into `executed` that match a pattern once its sample paths are replaced.
 * A path is a sample if no such file exists, and its replacement comes from the user or the case and is not a value
 * in `patterns`.
 */
export function createSampleMatcher(
  { testCase, skill }: TrialContext,
  patterns: CommandPattern[],
  executed: ExecutedCommand[],
): (pattern: CommandPattern) => number[] {
  const { prompt = '', replies = [], files } = testCase;
  const userWords = new Set(
    [prompt, ...replies]
      .join(' ')
      .match(/[\p{L}\d_./-]*[\p{L}\d_]/gu)
      ?.map(posix.normalize),
  );
  const skillValues = new Set(
    patterns.flatMap(({ literals }) => literals.map(({ text }) => posix.normalize(text))),
  );
  const toRelativePath = (text: string, cwd: string): string =>
    posix.relative(WORKSPACE, posix.resolve(cwd, text));
  const candidates = executed.flatMap((actual, index) => {
    const values = getCommandLine(actual.argv).values.filter(({ text }) => {
      const path = toRelativePath(text, actual.cwd);
      return (
        (userWords.has(text) || userWords.has(path) || Object.hasOwn(files, path)) &&
        !skillValues.has(path) &&
        !skillValues.has(text)
      );
    });
    return values.length > 0 ? { actual, index, values } : [];
  });
  const isSample = ({ text }: ArgumentValue, pattern: CommandPattern): boolean =>
    isPathLike(text) &&
    !Object.keys(files).some((path) => `${path}/`.startsWith(`${toRelativePath(text, WORKSPACE)}/`)) &&
    !skill.files.some((file) => pattern.isSameValue(text, `${skill.guestDir}/${file}`, WORKSPACE));

  return (pattern) => {
    const samples = candidates.length > 0 ? pattern.literals.filter((value) => isSample(value, pattern)) : [];
    if (samples.length === 0) return [];
    return candidates.flatMap(({ actual, index, values }) => {
      const literals = pattern.literals.map((value) => {
        const replacement = values.find(({ flag }) => actual.tool || flag === value.flag);
        const isGiven = actual.argv.includes(value.text);
        return samples.includes(value) && replacement && !isGiven
          ? { ...value, text: replacement.text }
          : value;
      });
      return isExactMatch(compareCommand({ ...pattern, literals }, actual)) ? index : [];
    });
  };
}
