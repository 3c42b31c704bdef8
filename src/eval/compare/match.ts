import { hashJson } from '../../runtime/hash.ts';
import { type Case, getCaseTitle } from '../data/case.ts';
import type { Run, RunHeader } from '../data/run.ts';
import { getCaseContentId, getTriggerCaseId } from '../suite/case-id.ts';

type KeyFunction<T> = (item: T) => string;

/** Pairs the items one to one. Each key function applies to the items that earlier ones did not pair. */
function pairByKeys<T>(earlier: T[], later: T[], keyFunctions: KeyFunction<T>[]): Map<T, T> {
  const pairs = new Map<T, T>();
  for (const getKey of keyFunctions) {
    const pairedItems = new Set(pairs.values());
    const candidates = Map.groupBy(
      later.filter((item) => !pairedItems.has(item)),
      getKey,
    );
    for (const item of earlier) {
      const match = pairs.has(item) ? undefined : candidates.get(getKey(item))?.shift();
      if (match) pairs.set(item, match);
    }
  }
  return pairs;
}

/** Maps skill labels of `earlier` to those of `later`. A label changes when a run has two skills of one name. */
export function matchSkills(earlier: RunHeader, later: RunHeader): Map<string, string> {
  const pairs = pairByKeys(Object.entries(earlier.skills), Object.entries(later.skills), [
    ([label]) => label,
    ([, { name, file }]) => `${name}\n${file}`,
    ([, { file }]) => file,
  ]);
  return new Map([...pairs].map(([[earlierLabel], [laterLabel]]) => [earlierLabel, laterLabel]));
}

export function listCases({ suites }: Pick<RunHeader, 'suites'>, skill: string): Case[] {
  return suites.filter((suite) => suite.skill === skill).flatMap(({ cases }) => cases);
}

/** Hashes the model's input. Excludes the case's name, line and checks. */
function hashCaseContent(testCase: Case): string {
  if (testCase.kind === 'trigger') return hashJson([getTriggerCaseId(testCase), !!testCase.control]);
  return getCaseContentId(testCase);
}

/** Stored ids differ between versions. Cases of equal content are distinguished by checks, then name, then order. */
const CASE_KEYS: KeyFunction<Case>[] = [
  (testCase) => hashJson([hashCaseContent(testCase), testCase.kind === 'follow' && testCase.expect]),
  (testCase) => hashJson([hashCaseContent(testCase), getCaseTitle(testCase)]),
  hashCaseContent,
];

/** Returns `earlier` with the label and the id that each of its skills and cases has in `later`. */
export function adoptIdentifiers(earlier: Run, later: RunHeader): Run {
  const labels = matchSkills(earlier, later);
  const caseIds = new Map<string, string>();
  for (const [earlierLabel, laterLabel] of labels) {
    const cases = listCases(earlier, earlierLabel);
    const pairs = pairByKeys(cases, listCases(later, laterLabel), CASE_KEYS);
    // An unpaired case gets an id that no later case has.
    for (const testCase of cases)
      caseIds.set(`${earlierLabel}\n${testCase.id}`, pairs.get(testCase)?.id ?? `${testCase.id}-unpaired`);
  }
  const getLabel = (skill: string): string => labels.get(skill) ?? skill;
  const getCaseId = (skill: string, id: string): string => caseIds.get(`${skill}\n${id}`) ?? id;
  const adoptIds = <Entry extends { skill: string; caseId: string }>(entry: Entry): Entry => ({
    ...entry,
    skill: getLabel(entry.skill),
    caseId: getCaseId(entry.skill, entry.caseId),
  });
  return {
    ...earlier,
    skills: Object.fromEntries(
      Object.entries(earlier.skills).map(([label, skill]) => [getLabel(label), skill]),
    ),
    suites: earlier.suites.map((suite) => ({
      ...suite,
      skill: getLabel(suite.skill),
      cases: suite.cases.map((testCase) => ({ ...testCase, id: getCaseId(suite.skill, testCase.id) })),
    })),
    trials: earlier.trials.map(adoptIds),
    extendedCases: earlier.extendedCases?.map(adoptIds),
  };
}
