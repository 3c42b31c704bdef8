import { memoize } from '../../../runtime/memoize.ts';
import type { ExecutedCommand } from '../executed.ts';
import type { CommandPattern } from './pattern.ts';
import { isWildcard } from './placeholders.ts';

/** The literal segments of the paths that have a placeholder: `repos`, `git` and `refs` in `repos/$REPO/git/refs`. */
const listFragments = memoize(
  ({ values }: CommandPattern) =>
    values
      .filter(({ text }) => /[$<{]/.test(text) && text.includes('/'))
      .flatMap(({ text }) =>
        text.split('/').filter((segment) => /^\w[\w.-]*$/.test(segment) && !isWildcard(segment)),
      ),
  new WeakMap(),
);

/**
 * A path with a placeholder matches any value, so one execution can match several of `patterns`. Returns a function
 * that drops the matches of a pattern that lack its fragments and have another pattern's.
 */
export function createMatchNarrower(
  patterns: CommandPattern[],
  findMatches: (pattern: CommandPattern) => number[],
  executed: ExecutedCommand[],
): (pattern: CommandPattern) => number[] {
  const hasFragments = (pattern: CommandPattern, index: number): boolean =>
    listFragments(pattern).every((fragment) => executed[index]?.argv.some((word) => word.includes(fragment)));
  const specific = [...new Set(patterns)].filter((pattern) => listFragments(pattern).length > 0);
  const explained = new Set(
    specific.flatMap((pattern) => findMatches(pattern).filter((index) => hasFragments(pattern, index))),
  );
  return memoize((pattern: CommandPattern) =>
    findMatches(pattern).filter((index) => !explained.has(index) || hasFragments(pattern, index)),
  );
}
