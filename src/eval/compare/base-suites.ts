import { basename, dirname, join, posix } from 'node:path';
import { memoize } from '../../runtime/memoize.ts';
import type { Checkout } from '../../runtime/revision/checkout.ts';
import { removeShadowedSkills } from '../../runtime/skills/discover.ts';
import { findPluginDirectory, PLUGIN_ROOT_PLACEHOLDER } from '../../runtime/skills/plugin-root.ts';
import { scanSkills } from '../../runtime/skills/scan.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import type { Case, Check, ReadingOverride, Suite } from '../data/case.ts';
import type { SkillRecord } from '../data/run.ts';
import { type ChangeSet, findSkillChange, listCompetitorChanges } from '../plan/change-set.ts';
import { createSkillRecord } from '../plan/skill-record.ts';
import type { SnapshotReader } from '../plan/snapshot.ts';
import { mapSteps } from './steps.ts';

/** An earlier version of the project. `changeSet` has its differences from the working tree. */
export interface BaseVersion {
  checkout: Checkout;
  changeSet: ChangeSet;
}

/**
 * Returns the current cases with the skills and competitors of `base`, so that every case has a result on both sides.
 * The suites of a skill that `base` lacks are omitted.
 */
export function createBaseSuites(suites: Suite[], base: BaseVersion, getSnapshot: SnapshotReader): Suite[] {
  const { changeSet } = base;
  const loadBaseSkills = memoize((directory: string) => readBaseSkills(directory, base.checkout));
  const getBaseSkill = memoize((skill: Skill) =>
    findSkillChange(skill, changeSet) ? loadBaseSkills(dirname(skill.file))[0] : skill,
  );
  const findMovedSkill = (skill: Skill): Skill | undefined =>
    changeSet.listingChanges
      .flatMap(({ directory, isAddedOrRemoved }) => (isAddedOrRemoved ? loadBaseSkills(directory) : []))
      .find(({ name }) => name === skill.name);

  return suites.flatMap((suite) => {
    const skill = getBaseSkill(suite.skill) ?? findMovedSkill(suite.skill);
    if (!skill) return [];
    const competitors = [
      ...suite.alongside.flatMap(
        (competitor) => getBaseSkill(competitor) ?? findMovedSkill(competitor) ?? [],
      ),
      ...listCompetitorChanges(suite, changeSet).flatMap(({ directory }) => loadBaseSkills(directory)),
    ];
    const alongside = removeShadowedSkills(competitors).skills.filter(({ name }) => name !== skill.name);
    const createRecord = (version: Skill): SkillRecord =>
      createSkillRecord(version, '', getSnapshot(version));
    const cases = adaptCases(suite.cases, createRecord(suite.skill), createRecord(skill));
    return cases.length > 0 ? { ...suite, skill, alongside, cases } : [];
  });
}

/** The skill in `directory`, if any. Its `file` is a path in the working tree, since runs record that path. */
function readBaseSkills(directory: string, { extractPath }: Checkout): Skill[] {
  return scanSkills(extractPath(directory), 'path', new Set(), 0).skills.map((skill) => {
    const pluginRoot = skill.body.includes(PLUGIN_ROOT_PLACEHOLDER) && findPluginDirectory(directory);
    if (pluginRoot) extractPath(pluginRoot);
    return { ...skill, file: join(directory, basename(skill.file)) };
  });
}

/** Renumbers the steps in checks, and omits the checks that need a step or a file that `before` lacks. */
function adaptCases(cases: Case[], after: SkillRecord, before: SkillRecord): Case[] {
  const steps = mapSteps(after, before);
  const retainedSteps = new Set(steps.values());
  const isReplaced = (step: number): boolean =>
    !retainedSteps.has(step) && before.instructions.some((instruction) => instruction.step === step);
  const mapStep = (step: number): number | undefined =>
    steps.get(step) ?? (isReplaced(step) ? step : undefined);
  const newFileNames = after.files
    .filter((path) => !before.files.includes(path))
    .map((path) => posix.basename(path));

  function adaptCheck(check: Check): Check[] {
    const step = check.step && mapStep(check.step);
    if (check.type !== 'steps')
      return newFileNames.some((name) => JSON.stringify(check).includes(name)) ? [] : [{ ...check, step }];
    const baseSteps = check.steps.flatMap((laterStep) => mapStep(laterStep) ?? []);
    return baseSteps.length > 0 ? [{ ...check, step, steps: baseSteps }] : [];
  }

  function adaptOverride(override: ReadingOverride): ReadingOverride[] {
    const step = override.step && mapStep(override.step);
    const text = after.source.split('\n')[(override.line ?? 0) - 1];
    const line = text === undefined ? undefined : before.source.split('\n').indexOf(text) + 1;
    return step || line ? [{ ...override, step, line }] : [];
  }

  return cases.flatMap((testCase): Case[] => {
    if (testCase.kind === 'trigger') return [testCase];
    const expect = testCase.expect.flatMap(adaptCheck);
    return expect.length > 0
      ? [{ ...testCase, expect, reading: testCase.reading?.flatMap(adaptOverride) }]
      : [];
  });
}
