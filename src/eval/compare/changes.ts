import { createTwoFilesPatch } from 'diff';
import { pluralize, truncateLine } from '../../runtime/text.ts';
import { type Case, getCaseTitle, isControl } from '../data/case.ts';
import type { Run, SkillRecord, SuiteRecord } from '../data/run.ts';
import type { Alignment } from './align.ts';
import { listModelChanges, listRunChanges, listSuiteChanges } from './settings.ts';

const CASE_CHANGES = {
  added: 'added',
  removed: 'removed',
  'not-run-before': 'not run in the earlier run',
  'not-run-after': 'not run in the later run',
  renamed: 'renamed',
  rescored: 'with changed checks, and both runs are scored by the later ones',
  partial: 'with new checks or steps that the earlier run cannot be scored by, and those are left out',
};
const MAX_NAMED_CASES = 10;

export interface CaseChange {
  skill: string;
  change: keyof typeof CASE_CHANGES;
  case: string;
  file: string;
  line: number;
}

/** Every difference between two runs other than their results. */
export interface Changes {
  /** A unified diff of each text file of a skill that changed. `file` is relative to the skill's directory. */
  diffs: { skill: string; file: string; diff: string }[];
  /** Every case that changed. `notes` names only the first few of each group. */
  cases: CaseChange[];
  notes: string[];
}

/** `models` maps each later model id to the earlier id that it is compared with. */
export function computeChanges(alignment: Alignment, models: Map<string, string>): Changes {
  const { before, after } = alignment;
  const labels = Object.keys(after.skills).filter((label) => Object.hasOwn(before.skills, label));
  const skills = labels.map((label) => {
    const [earlier, later] = [before.skills[label] as SkillRecord, after.skills[label] as SkillRecord];
    const cases = listCaseChanges(alignment, label);
    const notes = [
      ...(earlier.file === later.file ? [] : [`file ${earlier.file} → ${later.file}`]),
      ...listFileChanges(earlier, later).map(([path, change]) => `${path} ${change}`),
      ...describeCaseChanges(cases),
      ...listSuiteNotes(before, after, label),
    ];
    return {
      diffs: listDiffs(earlier, later).map((diff) => ({ skill: label, ...diff })),
      cases,
      notes: notes.map((note) => `${label}: ${note}`),
    };
  });
  return {
    diffs: skills.flatMap(({ diffs }) => diffs),
    cases: skills.flatMap(({ cases }) => cases),
    notes: [
      ...listRunChanges(before, after),
      ...[...models].flatMap(([afterId, beforeId]) => listModelChanges(before, beforeId, after, afterId)),
      ...skills.flatMap(({ notes }) => notes),
      ...listCompetitorEdits(before, after, labels),
    ],
  };
}

export function createUnifiedDiff(file: string, before: string, after: string): string {
  return createTwoFilesPatch(file, file, before, after, undefined, undefined, { context: 2 })
    .replace(/^(Index.*\n)?=+\n/, '')
    .trimEnd();
}

type KeyChange = [key: string, change: 'added' | 'removed' | 'changed'];

function listKeyChanges(before: Map<string, string>, after: Map<string, string>): KeyChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((key) => before.get(key) !== after.get(key))
    .map((key) => [key, !before.has(key) ? 'added' : after.has(key) ? 'changed' : 'removed']);
}

type SkillFiles = Pick<SkillRecord, 'fileHashes'>;

/** Excludes SKILL.md, whose hash covers only its body. */
export function listFileChanges(before: SkillFiles, after: SkillFiles): KeyChange[] {
  const getHashes = ({ fileHashes }: SkillFiles) => new Map(Object.entries(fileHashes));
  return listKeyChanges(getHashes(before), getHashes(after)).filter(([path]) => path !== 'SKILL.md');
}

/** A file has a diff only if both runs recorded its text. */
function listDiffs(before: SkillRecord, after: SkillRecord): { file: string; diff: string }[] {
  const getTexts = (skill: SkillRecord) =>
    new Map([['SKILL.md', skill.source], ...Object.entries(skill.fileTexts ?? {})]);
  const earlierTexts = getTexts(before);
  return [...getTexts(after)].flatMap(([file, text]) => {
    const earlierText = earlierTexts.get(file) ?? text;
    const path = file === 'SKILL.md' ? after.file : after.file.replace(/[^/]+$/, () => file);
    return earlierText === text ? [] : { file, diff: createUnifiedDiff(path, earlierText, text) };
  });
}

export function listCaseChanges({ before, after, changedChecks }: Alignment, skill: string): CaseChange[] {
  type Entry = { testCase: Case; file: string };
  const indexCases = (run: Run): Map<string, Entry> =>
    new Map(
      listSuites(run, skill).flatMap(({ cases, file }) =>
        cases.filter((testCase) => !isControl(testCase)).map((testCase) => [testCase.id, { testCase, file }]),
      ),
    );
  const [earlier, later] = [indexCases(before), indexCases(after)];
  const hasKind = (cases: Map<string, Entry>, kind: Case['kind']): boolean =>
    cases.values().some(({ testCase }) => testCase.kind === kind);
  const getChange = (testCase: Case): CaseChange['change'] | undefined => {
    const earlierCase = earlier.get(testCase.id)?.testCase;
    // A run with no case of a kind may have been made with `--only`.
    if (!earlierCase) return hasKind(earlier, testCase.kind) ? 'added' : 'not-run-before';
    if (!later.has(testCase.id)) return hasKind(later, testCase.kind) ? 'removed' : 'not-run-after';
    const isRenamed = getCaseTitle(earlierCase) !== getCaseTitle(testCase);
    return changedChecks.get(`${skill}\n${testCase.id}`) ?? (isRenamed ? 'renamed' : undefined);
  };
  return [...new Map([...earlier, ...later]).values()].flatMap(({ testCase, file }) => {
    const change = getChange(testCase);
    return change ? { skill, change, case: getCaseTitle(testCase), file, line: testCase.line } : [];
  });
}

function describeCaseChanges(changes: CaseChange[]): string[] {
  return [...Map.groupBy(changes, ({ change }) => change)].map(([change, cases]) => {
    const names = cases.slice(0, MAX_NAMED_CASES).map((change) => `"${truncateLine(change.case, 60)}"`);
    const suffix = cases.length > names.length ? ` and ${cases.length - names.length} more` : '';
    return `${pluralize(cases.length, 'case')} ${CASE_CHANGES[change]}: ${names.join(', ')}${suffix}`;
  });
}

function listSuites({ suites }: Run, skill: string): SuiteRecord[] {
  return suites.filter((suite) => suite.skill === skill);
}

/** Compares each later suite with each earlier one that has its file or one of its cases. */
function listSuiteNotes(before: Run, after: Run, skill: string): string[] {
  const getCompetitors = ({ descriptions }: Run, { alongside }: SuiteRecord) =>
    new Map(alongside.map((name) => [name, descriptions[name] ?? '']));
  const notes = listSuites(after, skill).flatMap((later) => {
    const caseIds = new Set(later.cases.filter((testCase) => !isControl(testCase)).map(({ id }) => id));
    return listSuites(before, skill)
      .filter(({ file, cases }) => file === later.file || cases.some(({ id }) => caseIds.has(id)))
      .flatMap((earlier) => [
        ...listKeyChanges(getCompetitors(before, earlier), getCompetitors(after, later)).map(
          ([name, change]) =>
            `the competing skill ${name} ${change === 'changed' ? 'has a new description' : `was ${change}`}`,
        ),
        ...listSuiteChanges(before, earlier, after, later).map((note) => `${note} (${later.file})`),
      ]);
  });
  return [...new Set(notes)];
}

/** A competitor's body and files are recorded only as a hash, in the trials that opened them. */
function listCompetitorEdits(before: Run, after: Run, comparedLabels: string[]): string[] {
  const getHashes = ({ trials }: Run) => new Map(trials.flatMap(({ opened }) => Object.entries(opened)));
  const comparedNames = new Set(comparedLabels.map((label) => after.skills[label]?.name));
  return listKeyChanges(getHashes(before), getHashes(after))
    .filter(([name, change]) => change === 'changed' && !comparedNames.has(name))
    .map(([name]) => `the competing skill ${name} has a new body or new files`);
}
