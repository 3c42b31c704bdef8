import { diffArrays } from 'diff';

/** Where a range of the measured text is in the edited text. Lines are counted from 1. */
export interface MappedRange {
  line: number;
  endLine: number;
  /** Its text was edited, so its verdict is for an earlier text. */
  isStale: boolean;
}

export type RangeMapper = (range: { line: number; endLine: number }) => MappedRange | undefined;

/** Above this edit distance in lines, the diff is abandoned and lines are matched by content alone. */
const MAX_EDIT_LENGTH = 400;
/** The fraction of a line that must remain, at its start and end, for a line of its hunk to count as its edit. */
const MIN_SIMILARITY = 0.3;
const BLOCK_START = /^\s*($|#|[-*+]\s|\d+[.)]\s|```|~~~|<!--|---)/;
const FRONTMATTER = /^\s*---.*\n(?:.*\n)*?---/;
const TRIGGER_FIELD =
  /^["']?(?:name|description|when[-_]?to[-_]?use|disable[-_]model[-_]invocation)["']?\s*:.*(?:\n+[ \t].*)*/gim;

/** A renumbered step is not an edit. */
const normalizeLines = (text: string): string[] =>
  text.split('\n').map((line) => line.replace(/^(\s*)\d+([.)]\s)/, '$1#$2').trimEnd());

/** Returns a function that locates a range of `measuredText` in `text`. It returns undefined for a deleted range. */
export function createRangeMapper(measuredText: string, text: string): RangeMapper {
  const [oldLines, newLines] = [normalizeLines(measuredText), normalizeLines(text)];
  const newIndexes = matchLines(oldLines, newLines);
  const matchedIndexes = new Set(newIndexes.values());
  return ({ line, endLine }) => {
    const rangeLines = oldLines.slice(line - 1, endLine);
    const start = rangeLines
      .map((_, offset) => newIndexes.get(line - 1 + offset))
      .find((index) => index !== undefined);
    if (start === undefined) return undefined;
    const end = start + rangeLines.length;
    const isEqual = rangeLines.every((content, offset) => content === newLines[start + offset]);
    const nextLine = newLines[end] ?? '';
    const isExtended = !matchedIndexes.has(end) && (!BLOCK_START.test(nextLine) || /^\s+\S/.test(nextLine));
    return { line: start + 1, endLine: end, isStale: !isEqual || isExtended };
  };
}

/** Maps an index of `oldLines` to that of the same line in `newLines`: unchanged, else moved, else edited. */
function matchLines(oldLines: string[], newLines: string[]): Map<number, number> {
  const newIndexes = new Map<number, number>();
  const hunks = [{ removed: [] as number[], added: [] as number[] }];
  const changes = diffArrays(oldLines, newLines, { maxEditLength: MAX_EDIT_LENGTH }) ?? [
    { count: oldLines.length, added: false, removed: true },
    { count: newLines.length, added: true, removed: false },
  ];
  let [oldIndex, newIndex] = [0, 0];
  for (const { count, added, removed } of changes) {
    const hunk = hunks.at(-1) as (typeof hunks)[number];
    for (let offset = 0; offset < count; offset++) {
      if (added) hunk.added.push(newIndex++);
      else if (removed) hunk.removed.push(oldIndex++);
      else newIndexes.set(oldIndex++, newIndex++);
    }
    if (!added && !removed) hunks.push({ removed: [], added: [] });
  }

  const addedByContent = Map.groupBy(
    hunks.flatMap(({ added }) => added),
    (index) => newLines[index],
  );
  for (const index of hunks.flatMap(({ removed }) => removed)) {
    const movedIndex = addedByContent.get(oldLines[index])?.shift();
    if (movedIndex !== undefined) newIndexes.set(index, movedIndex);
  }
  const usedIndexes = new Set(newIndexes.values());
  for (const hunk of hunks) {
    const removed = hunk.removed.filter((index) => !newIndexes.has(index) && oldLines[index]);
    const added = hunk.added.filter((index) => !usedIndexes.has(index) && newLines[index]);
    if (removed.length + added.length > MAX_EDIT_LENGTH) continue;
    const getSimilarity = (from: number, to: number) =>
      computeSimilarity(oldLines[from] ?? '', newLines[to] ?? '');
    for (const [from, to] of pairEditedLines(removed, added, getSimilarity)) newIndexes.set(from, to);
  }
  return newIndexes;
}

/** Pairs the most similar lines first, and the rest in order. */
function pairEditedLines(
  removed: number[],
  added: number[],
  getSimilarity: (from: number, to: number) => number,
): Map<number, number> {
  const pairs = new Map<number, number>();
  const unpaired = new Set(added);
  const candidates = removed
    .flatMap((from) => added.map((to) => ({ from, to, similarity: getSimilarity(from, to) })))
    .map((pair) => (pair.similarity < MIN_SIMILARITY ? { ...pair, similarity: 0 } : pair))
    .sort((a, b) => b.similarity - a.similarity);
  for (const { from, to } of candidates) if (!pairs.has(from) && unpaired.delete(to)) pairs.set(from, to);
  return pairs;
}

/** The fraction of `oldLine` that is a prefix or a suffix of `newLine`. It needs no word boundaries, which Thai lacks. */
function computeSimilarity(oldLine: string, newLine: string): number {
  const maxLength = Math.min(oldLine.length, newLine.length);
  let [prefixLength, suffixLength] = [0, 0];
  while (prefixLength < maxLength && oldLine[prefixLength] === newLine[prefixLength]) prefixLength++;
  while (
    prefixLength + suffixLength < maxLength &&
    oldLine.at(-1 - suffixLength) === newLine.at(-1 - suffixLength)
  )
    suffixLength++;
  return (prefixLength + suffixLength) / oldLine.length;
}

/** The description's lines in `text`. It is stale if any field that a model selects the skill by was edited. */
export function locateDescription(measuredText: string, text: string): MappedRange {
  const listFields = (source: string) => [
    ...(FRONTMATTER.exec(source)?.[0] ?? source).matchAll(TRIGGER_FIELD),
  ];
  const [oldFields, newFields] = [listFields(measuredText), listFields(text)];
  const field = newFields.find(([content]) => /^["']?description/i.test(content));
  const line = text.slice(0, field?.index ?? 0).split('\n').length;
  const endLine = line + (field?.[0].split('\n').length ?? 1) - 1;
  return { line, endLine, isStale: oldFields.join('\n') !== newFields.join('\n') };
}
