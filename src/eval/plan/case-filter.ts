import picomatch from 'picomatch';
import { InputError } from '../../runtime/errors.ts';
import { formatSuggestion } from '../../runtime/suggest.ts';
import { type Case, getCaseTitle } from '../data/case.ts';

export interface CaseFilter {
  /** Selects the cases that have any of these tags. */
  tags?: string[];
  /** Selects the cases whose name or prompt matches any of these globs. */
  cases?: string[];
}

/** A case must satisfy both `tags` and `cases`. Matching ignores letter case. */
export function createCaseTest({ tags = [], cases: globs = [] }: CaseFilter): (testCase: Case) => boolean {
  const tagSet = new Set(tags.map((tag) => tag.toLowerCase()));
  const globTests = globs.map(createGlobTest);
  return (testCase) =>
    (tagSet.size === 0 || (testCase.tags ?? []).some((tag) => tagSet.has(tag.toLowerCase()))) &&
    (globs.length === 0 ||
      [testCase.name ?? [], testCase.prompt].flat().some((text) => globTests.some((test) => test(text))));
}

/** Throws if a tag or a glob matches none of `allCases`, since a misspelled one would omit cases silently. */
export function validateCaseFilter({ tags = [], cases: globs = [] }: CaseFilter, allCases: Case[]): void {
  const unknownTag = tags.find((tag) => !allCases.some(createCaseTest({ tags: [tag] })));
  if (unknownTag !== undefined) {
    const knownTags = [...new Set(allCases.flatMap((testCase) => testCase.tags ?? []))].sort();
    const hint = knownTags.length > 0 ? `The tags are ${knownTags.join(', ')}.` : 'Add `tags` to a case.';
    throw new InputError('no-case', `No case has the tag "${unknownTag}".`, hint);
  }
  const unusedGlob = globs.find((glob) => !allCases.some(createCaseTest({ cases: [glob] })));
  if (unusedGlob === undefined) return;
  throw new InputError(
    'no-case',
    `No case matches "${unusedGlob}".${formatSuggestion(unusedGlob, allCases.map(getCaseTitle))}`,
    'A glob must match the whole name or prompt of a case. Use * for any text.',
  );
}

/** A prompt is not a path, so wildcards also match slashes and dots, and a glob always matches its own text. */
function createGlobTest(glob: string): (text: string) => boolean {
  const normalizeText = (text: string): string =>
    text.toLowerCase().trim().replace(/\s+/g, ' ').replaceAll('/', '\u2215');
  const isMatch = picomatch(normalizeText(glob), {
    dot: true,
    nonegate: true,
    noextglob: true,
    keepQuotes: true,
  });
  return (text) => isMatch(normalizeText(text));
}
