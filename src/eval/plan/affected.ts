import { realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isInside } from '../../runtime/paths.ts';
import { CONFIG_NAMES, findConfigFile } from '../../runtime/project-root.ts';
import type { ChangedFile } from '../../runtime/revision/changed-files.ts';
import type { Suite } from '../data/case.ts';
import { REVIEWS_FILE } from '../data/review.ts';
import type { SkipTest } from '../suite/suite-index.ts';
import { findEvalsDirectory } from '../suite/target-skill.ts';
import { type ChangeSet, findChangeAt, findSkillChange, listCompetitorChanges } from './change-set.ts';

/** Thresholds apply to a skill, so a change selects all of its cases, or all of its trigger cases. */
export interface AffectedSkill {
  name: string;
  isTriggerOnly: boolean;
  /** The path in the repository of one change that affects it. */
  changedPath: string;
}

/** By directory, the skills of `suites` whose results the changes could have affected. `cwd` is a real path. */
export function findAffectedSkills(
  suites: Suite[],
  changeSet: ChangeSet,
  cwd: string,
): Map<string, AffectedSkill> {
  const configChange = findConfigChange(changeSet, cwd);
  const reviewsChange = findReviewsChange(changeSet);
  const affectedSkills = new Map<string, AffectedSkill>();
  for (const [directory, skillSuites] of Map.groupBy(suites, ({ skill }) => skill.dir)) {
    const { skill } = skillSuites[0] as Suite;
    const inputPaths = skillSuites.flatMap(({ file, listSources }) => [
      file,
      realpathSync(file),
      ...(listSources?.().paths ?? []),
    ]);
    const ownChange =
      findSkillChange(skill, changeSet) ??
      findChangeAt(inputPaths, changeSet) ??
      configChange ??
      (skillSuites.some(hasJudgeCheck) ? reviewsChange : undefined);
    const triggerSuites = skillSuites.filter(({ cases }) => cases.some(({ kind }) => kind === 'trigger'));
    const change = ownChange ?? triggerSuites.flatMap((suite) => listCompetitorChanges(suite, changeSet))[0];
    if (change)
      affectedSkills.set(directory, {
        name: skill.name,
        isTriggerOnly: !ownChange,
        changedPath: change.gitPath,
      });
  }
  return affectedSkills;
}

/** Identifies suites that are unaffected whatever they contain. Undefined if any suite may be affected. */
export function createSkipTest(changeSet: ChangeSet, cwd: string): SkipTest | undefined {
  if (changeSet.listingChanges.length > 0 || findConfigChange(changeSet, cwd) || findReviewsChange(changeSet))
    return undefined;
  return (file, skill) => {
    // Fixtures are confined to the skill's directory and this one.
    const directories = [dirname(file), realpathSync(dirname(file))].map(
      (path) => findEvalsDirectory(path) ?? path,
    );
    return !findSkillChange(skill, changeSet) && !findChangeAt(directories, changeSet);
  };
}

/** A change to the configuration file in use, or the removal of one that was nearer to `cwd`. */
function findConfigChange({ files }: ChangeSet, cwd: string): ChangedFile | undefined {
  const configFile = findConfigFile(cwd);
  return files.find(
    ({ path }) =>
      CONFIG_NAMES.includes(basename(path)) &&
      isInside(cwd, dirname(path)) &&
      (!configFile || isInside(path, dirname(configFile))),
  );
}

function findReviewsChange({ files }: ChangeSet): ChangedFile | undefined {
  return files.find(({ path }) => basename(path) === REVIEWS_FILE);
}

function hasJudgeCheck({ cases }: Suite): boolean {
  return cases.some(
    (testCase) => testCase.kind === 'follow' && testCase.expect.some(({ type }) => type === 'judge'),
  );
}
