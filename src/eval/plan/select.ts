import { readFileSync } from 'node:fs';
import { dirname, relative, sep } from 'node:path';
import { InputError } from '../../runtime/errors.ts';
import { hashJson } from '../../runtime/hash.ts';
import type { Sampling } from '../../runtime/models/model.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { pluralize } from '../../runtime/text.ts';
import { type CustomChecks, selectCustomChecks, validateCustomChecks } from '../checks/custom.ts';
import { findReadSkillFile } from '../checks/read.ts';
import {
  type Case,
  type Check,
  type FollowCase,
  getCaseMetric,
  isControl,
  METRICS,
  type Metric,
  type Suite,
  type SuiteSettings,
  type Thresholds,
  type TriggerCase,
} from '../data/case.ts';
import { METRIC_NAMES } from '../data/number-format.ts';
import type { RunHeader, SkillRecord } from '../data/run.ts';
import type { Shard } from '../data/shard.ts';
import { findSkillFileByName } from '../instructions/skill-files.ts';
import { getTriggerCaseId } from '../suite/case-id.ts';
import { createSuiteError } from '../suite/document.ts';
import { createSkillRecord } from './skill-record.ts';
import type { SnapshotReader } from './snapshot.ts';
import { listStepWarnings, validateSuite } from './validate.ts';

/** Which trials a run has. `repeats`, `thresholds` and `thinking` override the suites' settings. */
export interface Selection {
  only?: Case['kind'];
  /** Narrows the cases further than `only`. */
  isSelected?: (suite: Suite, testCase: Case) => boolean;
  /** The git commit of the skills. The suites were written for another version, so they are not validated. */
  commit?: string;
  /** The names of the skills with no suite. A shard stores them for `merge`. */
  untested?: string[];
  repeats?: number;
  thresholds?: Thresholds;
  thinking?: Sampling['thinking'];
  /** For settings that neither these options nor the suites have. */
  defaults?: { repeats?: number; thresholds?: Thresholds };
  /** Custom checks, added to the follow cases. */
  checks?: CustomChecks;
  /** False omits the positive and the negative control. */
  controls?: boolean;
  /** Also run each follow case without the skill. */
  baseline?: boolean;
  /** Run only this part of the trials. `merge` joins the parts. */
  shard?: Shard;
  /** Mixed into every trial's seed. */
  seed?: number;
}

interface SelectedSuites {
  suites: Suite[];
  records: Pick<RunHeader, 'skills' | 'descriptions' | 'suites' | 'tunedOn'>;
}

type WarningListener = (message: string) => void;

const DEFAULT_REPEATS = 3;
const CASE_KEYS = { fires: 'should', falseFires: 'should_not', follows: 'follow' };

export function selectCases(
  allSuites: Suite[],
  selection: Selection,
  {
    getSnapshot,
    projectRoot,
    emitWarning,
  }: { getSnapshot: SnapshotReader; projectRoot: string; emitWarning: WarningListener },
): SelectedSuites {
  const getProjectPath = (path: string): string => relative(projectRoot, path).split(sep).join('/');
  const { suites, records }: SelectedSuites = {
    suites: [],
    records: { skills: {}, descriptions: {}, suites: [] },
  };
  // Custom checks may name cases of other skills.
  if (!selection.isSelected)
    validateCustomChecks(
      allSuites.flatMap(({ cases }) => cases),
      selection.checks,
    );
  const suitesByName = Map.groupBy(allSuites, ({ skill }) => skill.name);

  for (const skillSuites of Map.groupBy(allSuites, ({ skill }) => skill.dir).values()) {
    const { skill } = skillSuites[0] as Suite;
    const isNameShared = suitesByName.get(skill.name)?.some((suite) => suite.skill.dir !== skill.dir);
    const label = isNameShared ? `${skill.name} (${getProjectPath(dirname(skill.file))})` : skill.name;
    const skillRecord = createSkillRecord(skill, getProjectPath(skill.file), getSnapshot(skill));
    if (!selection.commit) for (const suite of skillSuites) validateSuite(suite, skillSuites, skillRecord);
    if (!selection.commit && selection.only !== 'trigger')
      for (const warning of skillSuites.flatMap((suite) => listStepWarnings(suite, skillRecord)))
        emitWarning(warning);

    for (const [suite, cases] of selectSkillCases(skillSuites, skillRecord, selection, emitWarning)) {
      records.skills[label] = skillRecord;
      for (const { name, description, whenToUse } of suite.alongside)
        records.descriptions[name] ??= `${description} ${whenToUse}`.trim();
      suites.push(suite);
      records.suites.push({
        file: getProjectPath(suite.file),
        skill: label,
        sourceHash: hashJson(readFileSync(suite.file, 'utf8')),
        alongside: suite.alongside.map(({ name }) => name),
        ...resolveSettings(suite, skillSuites, selection),
        cases,
      });
    }
  }
  checkSelection(allSuites, { suites, records }, selection, emitWarning);
  return { suites, records };
}

/** A run or a threshold with no case would pass without measuring anything. */
function checkSelection(
  allSuites: Suite[],
  { suites, records }: SelectedSuites,
  { only, thresholds }: Selection,
  emitWarning: WarningListener,
): void {
  const selectedDirectories = new Set(suites.map(({ skill }) => skill.dir));
  const omitted = allSuites.filter(({ skill }) => !selectedDirectories.has(skill.dir));
  const names = [...new Set(omitted.map(({ skill }) => skill.name))].join(', ');
  if (suites.length === 0) {
    const message = `There are no ${only ? `${only} ` : ''}cases selected: ${names} has none.`;
    throw new InputError('no-case', message, 'Add such a case to the suite, or omit --only.');
  }
  if (omitted.length > 0) emitWarning(`Not run, for lack of ${only} cases: ${names}.`);
  const metrics = new Set(
    records.suites.flatMap(({ cases }) =>
      cases.filter((testCase) => !isControl(testCase)).map(getCaseMetric),
    ),
  );
  const unusedMetric = METRICS.find((metric) => thresholds?.[metric] !== undefined && !metrics.has(metric));
  if (!unusedMetric) return;
  throw new InputError(
    'no-case',
    `There is a threshold for ${METRIC_NAMES[unusedMetric]}, but no selected case measures it.`,
    `Add a \`${CASE_KEYS[unusedMetric]}\` case, or omit the threshold${only ? ' or --only' : ''}.`,
  );
}

/** `selection` overrides the suite, and the suite overrides `selection.defaults`. */
function resolveSettings(
  suite: Suite,
  skillSuites: Suite[],
  selection: Selection,
): SuiteSettings & { repeats: number } {
  const { repeats, thresholds, thinking, defaults = {} } = selection;
  // A threshold applies to the whole skill, so one that any of its suites sets replaces the default.
  const inherited = Object.entries(defaults.thresholds ?? {}).filter(([metric]) =>
    skillSuites.every((other) => other.thresholds[metric as Metric] === undefined),
  );
  return {
    repeats: repeats ?? suite.repeats ?? defaults.repeats ?? DEFAULT_REPEATS,
    maxSteps: suite.maxSteps,
    sampling: thinking === undefined ? suite.sampling : { ...suite.sampling, thinking },
    thresholds: { ...Object.fromEntries(inherited), ...suite.thresholds, ...thresholds },
  };
}

/** The suites of one skill that have a selected case, with those cases. The first also gets the controls. */
function selectSkillCases(
  suites: Suite[],
  skill: SkillRecord,
  { only, isSelected, checks, controls = true }: Selection,
  emitWarning: WarningListener,
): [Suite, Case[]][] {
  const casesById = new Map<string, Case>();
  const narrowSuite = (suite: Suite) => ({
    file: suite.file,
    cases: suite.cases.filter((testCase) => isSelected?.(suite, testCase) ?? true),
  });
  const addChecks = (testCase: Case): Case => {
    if (testCase.kind === 'trigger') return testCase;
    const marked = testCase.expect.map((check) =>
      needsSkill(check, testCase, skill) ? { ...check, needsSkill: true } : check,
    );
    return { ...testCase, expect: [...marked, ...selectCustomChecks(testCase, checks)] };
  };
  return suites
    .map((suite) => ({
      suite,
      cases: mergeDuplicateCases(narrowSuite(suite), casesById, emitWarning).filter(
        ({ kind }) => kind === (only ?? kind),
      ),
    }))
    .filter(({ cases }) => cases.length > 0)
    .map(({ suite, cases }, index) => [
      suite,
      [...(controls && index === 0 ? createControls(suite.skill) : []), ...cases.map(addChecks)],
    ]);
}

/** If a model fails these, its metrics say more about the setup than about the description. */
function createControls({ name, manualOnly }: Skill): TriggerCase[] {
  if (manualOnly) return [];
  return [true, false].map((shouldFire) => ({
    kind: 'trigger',
    id: hashJson(['control', shouldFire]),
    line: 1,
    prompt: shouldFire ? `Use the ${name} skill.` : 'How many legs does a spider have?',
    shouldFire,
    control: true,
  }));
}

function needsSkill(check: Check, testCase: FollowCase, skill: SkillRecord): boolean {
  const { files } = skill;
  if (check.type === 'read') return findReadSkillFile(check.path, testCase, skill) !== undefined;
  const namesSkillFile = (text: string): boolean =>
    /\{skill_dir\}|\/skills\//.test(text) ||
    text.split(/[\s"']+/).some((word) => word && findSkillFileByName(word, files));
  if (check.type === 'ran') return check.commands.some(namesSkillFile);
  if (check.type === 'called')
    return check.tool === 'Skill' || Object.values(check.with ?? {}).some(namesSkillFile);
  return check.type === 'steps' || (check.type === 'command' && namesSkillFile(check.command));
}

/** A duplicate case would narrow the interval without adding evidence, so it counts once. */
function mergeDuplicateCases(
  { cases, file }: Pick<Suite, 'cases' | 'file'>,
  casesById: Map<string, Case>,
  emitWarning: WarningListener,
): Case[] {
  const duplicateLines: number[] = [];
  const distinctCases = cases.flatMap((testCase) => {
    if (
      testCase.kind === 'trigger' &&
      casesById.has(getTriggerCaseId({ ...testCase, shouldFire: !testCase.shouldFire }))
    ) {
      const message =
        'This prompt is listed both as one that should fire the skill and as one that should not.';
      throw createSuiteError(file, testCase.line, message);
    }
    const original = casesById.get(testCase.id);
    if (!original) return casesById.getOrInsert(testCase.id, { ...testCase });
    if (original.kind === 'follow' && testCase.kind === 'follow') {
      original.expect = [...original.expect, ...testCase.expect];
      if (testCase.reading)
        original.reading = [...new Set([...(original.reading ?? []), ...testCase.reading])];
    }
    duplicateLines.push(testCase.line);
    return [];
  });
  const [line, ...otherLines] = duplicateLines;
  const others =
    otherLines.length > 0
      ? ` The same applies to ${pluralize(otherLines.length, 'more case')} in this file.`
      : '';
  if (line)
    emitWarning(`${file}:${line}: This case repeats an earlier one, and the two count as one.${others}`);
  return distinctCases;
}
