import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { getErrorMessage } from '../../runtime/errors.ts';
import { createGitStatusReader } from '../../runtime/files/git-ignore.ts';
import type { Host } from '../../runtime/host.ts';
import { memoize } from '../../runtime/memoize.ts';
import { findProjectRoot } from '../../runtime/project-root.ts';
import { alignRuns } from '../compare/align.ts';
import { listCaseChanges, listFileChanges } from '../compare/changes.ts';
import type { Run, RunHeader, SkillRecord, SuiteRecord } from '../data/run.ts';
import { selectCases } from '../plan/select.ts';
import { createSkillRecord } from '../plan/skill-record.ts';
import { createSnapshotReader } from '../plan/snapshot.ts';
import { findSuites } from '../suite/find.ts';
import { createSkillIndex } from '../suite/skill-index.ts';

const MAX_NAMED_CHANGES = 5;

/** Returns a warning if the project's skills or suites differ from those that `run` measured. */
export async function findStaleness(run: Run, host: Host, reports: string): Promise<string | undefined> {
  try {
    const changes = await createChangeLister(host, reports)(run);
    if (changes.length === 0) return undefined;
    const suffix =
      changes.length > MAX_NAMED_CHANGES ? ` and ${changes.length - MAX_NAMED_CHANGES} more` : '';
    return `The run ${run.id} is out of date. Changed since: ${changes.slice(0, MAX_NAMED_CHANGES).join(', ')}${suffix}.`;
  } catch (error) {
    return `The run ${run.id} may be out of date, since its suites cannot be loaded now: ${getErrorMessage(error)}`;
  }
}

/**
 * Returns a function that lists the files and competitors that changed after a run, and rejects if the run's suites
 * cannot be loaded. Its calls share directory scans and parsed suites, so it does not see later edits.
 */
export function createChangeLister(host: Host, reports: string): (run: RunHeader) => Promise<string[]> {
  const skillIndex = createSkillIndex({ ...host, cwd: findProjectRoot(host) });
  const { cwd: projectRoot } = skillIndex;
  const gitStatusReader = createGitStatusReader(host.env);
  const loadSuites = memoize(async (joinedFiles: string) => {
    const found = await findSuites(joinedFiles.split('\0'), skillIndex.host, { skillIndex });
    const hidden = [resolve(projectRoot, reports), ...found.suites.map(({ file }) => realpathSync(file))];
    const getSnapshot = createSnapshotReader(hidden, skillIndex.host, gitStatusReader);
    const { suites, records } = selectCases(
      found.suites,
      {},
      { getSnapshot, projectRoot, emitWarning: () => undefined },
    );
    const includesCaseFiles = suites.some((suite) => suite.imported && suite.listSources?.().paths.length);
    return { records, getSnapshot, includesCaseFiles };
  });

  return async (run) => {
    const suiteFiles = [...new Set(run.suites.map(({ file }) => file))];
    const missingFiles = [...Object.values(run.skills).map(({ file }) => file), ...suiteFiles].filter(
      (file) => !existsSync(resolve(projectRoot, file)),
    );
    if (missingFiles.length > 0) return missingFiles.map((file) => `${file} (missing)`);

    const { records, getSnapshot, includesCaseFiles } = await loadSuites(suiteFiles.join('\0'));
    const readSkillRecord = (file: string): SkillRecord | undefined => {
      const skill = skillIndex.getSkillAt(resolve(projectRoot, file, '..'));
      return skill && createSkillRecord(skill, file, getSnapshot(skill));
    };
    const skillChanges = Object.values(run.skills).flatMap((skill) =>
      listSkillChanges(
        skill,
        // The suite's default skill differs from the run's if the run measured a variant.
        Object.values(records.skills).find(({ file }) => file === skill.file) ?? readSkillRecord(skill.file),
      ),
    );
    const current = { ...run, ...records, trials: [] };
    return [
      ...new Set([
        ...skillChanges,
        ...listChangedSuites(run, current, includesCaseFiles),
        ...listCompetitorChanges(run, current),
      ]),
    ];
  };
}

function listSkillChanges(skill: SkillRecord, current: SkillRecord | undefined): string[] {
  if (!current) return [skill.file];
  return [
    ...(current.source === skill.source ? [] : [skill.file]),
    ...listFileChanges(skill, current).map(([path]) => skill.file.replace(/[^/]+$/, () => path)),
  ];
}

/** `includesCaseFiles`: a suite may read cases from files that its `sourceHash` does not cover. */
function listChangedSuites(run: RunHeader, current: Run, includesCaseFiles: boolean): string[] {
  const alignment = alignRuns({ ...run, suites: run.suites.map(omitCustomChecks), trials: [] }, current);
  const currentHashes = new Map(current.suites.map(({ file, sourceHash }) => [file, sourceHash]));
  const hashedSuites = run.suites.filter(({ file, sourceHash }) => sourceHash && currentHashes.has(file));
  // If the hash covers every case, a case that `run` lacks was filtered out, as by `--case`.
  const isCoveredByHash = (file: string): boolean =>
    !includesCaseFiles && hashedSuites.some((suite) => suite.file === file);
  return [
    ...hashedSuites.flatMap(({ file, sourceHash }) => (currentHashes.get(file) === sourceHash ? [] : file)),
    // The hash does not cover fixtures, and a run of format 1 has none.
    ...Object.keys(current.skills)
      .flatMap((label) => listCaseChanges(alignment, label))
      .flatMap(({ change, file }) =>
        change === 'not-run-before' || (change === 'added' && isCoveredByHash(file)) ? [] : file,
      ),
  ];
}

function listCompetitorChanges(run: RunHeader, current: RunHeader): string[] {
  const getSuiteKey = ({ skills }: RunHeader, { file, skill }: SuiteRecord): string =>
    `${file}\0${skills[skill]?.file}`;
  const currentSuites = new Map(current.suites.map((suite) => [getSuiteKey(current, suite), suite]));
  return run.suites.flatMap((suite) => {
    const currentNames = currentSuites.get(getSuiteKey(run, suite))?.alongside ?? suite.alongside;
    const addedOrRemovedNames = new Set(suite.alongside).symmetricDifference(new Set(currentNames));
    const editedNames = suite.alongside.filter(
      (name) => (current.descriptions[name] ?? run.descriptions[name]) !== run.descriptions[name],
    );
    return [
      ...editedNames.map((name) => `the description of ${name}`),
      ...[...addedOrRemovedNames].map(
        (name) => `the competitor ${name} (${currentNames.includes(name) ? 'added' : 'removed'})`,
      ),
    ];
  });
}

/** Custom checks come from a program, not from the suite's file. */
function omitCustomChecks(suite: SuiteRecord): SuiteRecord {
  const cases = suite.cases.map((testCase) =>
    testCase.kind === 'follow'
      ? { ...testCase, expect: testCase.expect.filter(({ type }) => type !== 'custom') }
      : testCase,
  );
  return { ...suite, cases };
}
