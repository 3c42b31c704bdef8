/** Up to this length, a name fits a narrow column in two lines. */
const MAX_FULL_LENGTH = 24;
const MIN_SHORT_LENGTH = 6;

/**
 * Returns the column heading of each of `names`. If three or more long names have a common prefix, it is replaced by
 * an ellipsis at a separator. Only common text is removed, so different names never get the same heading.
 */
export function abbreviateNames(names: string[]): string[] {
  if (names.length < 3 || names.every(({ length }) => length <= MAX_FULL_LENGTH)) return names;
  const [first = ''] = names;
  const prefix = Array.from(first.matchAll(/[/:_-]/g), ({ index }) => first.slice(0, index + 1)).findLast(
    (candidate) =>
      names.every((name) => name.startsWith(candidate) && name.length >= candidate.length + MIN_SHORT_LENGTH),
  );
  return prefix ? names.map((name) => `…${name.slice(prefix.length)}`) : names;
}
