import { realpathSync } from 'node:fs';
import { type Case, getCaseMetric, type Suite } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { type AgentSelection, hasAgentProgram } from '../eval/data/runner-id.ts';
import type { AffectedSkill } from '../eval/plan/affected.ts';
import { type CaseFilter, createCaseTest, validateCaseFilter } from '../eval/plan/case-filter.ts';
import type { Selection } from '../eval/plan/select.ts';
import { type FindOptions, type FoundSuites, findSuites } from '../eval/suite/find.ts';
import { InputError } from '../runtime/errors.ts';
import { isInside } from '../runtime/paths.ts';
import { pluralize } from '../runtime/text.ts';
import type { Config } from './config.ts';

export interface SuiteSelectionInput extends CaseFilter, Pick<AgentSelection, 'agents'> {
  /** Skills by name or directory, suite files, or directories of them. By default the project's suites. */
  targets?: string[];
  /** A git ref. Selects what the working tree's changes since its merge base with HEAD could have affected. */
  changed?: string;
  /** A skill with no suite makes `exitCode` 1. */
  requireSuites?: boolean;
}

/** What a run left out. */
export interface Coverage {
  /** The names of the skills that the targets cover and that have no suite. */
  untested: string[];
  /** Present with `changed`. */
  affected?: AffectedSkill[];
}

export interface SelectedSuites extends Omit<FoundSuites, 'untestedSkills'>, Coverage {
  selection: Selection;
  /** The reasons for exit code 1. */
  failures: string[];
}

/**
 * Finds the suites of `input`, and narrows `baseSelection` to its cases. `suites` is empty only with `changed` or
 * `requireSuites`.
 */
export async function selectSuites(
  input: SuiteSelectionInput,
  baseSelection: Selection,
  config: Config,
  context: Pick<OperationContext, 'host'> & Partial<OperationContext>,
): Promise<SelectedSuites> {
  const { targets = [], changed, requireSuites = config.requireSuites } = input;
  const hasFilter = Boolean(input.tags?.length || input.cases?.length);
  const changes =
    changed === undefined ? undefined : await readChanges(changed, input.agents ?? config.agents, context);
  // A filter is validated against every case.
  const findOptions: FindOptions = {
    allowUntested: requireSuites,
    canSkip: hasFilter ? undefined : changes?.canSkip,
  };
  const found = await findSuites(targets, context.host, findOptions);
  validateCaseFilter(
    input,
    found.suites.flatMap(({ cases }) => cases),
  );
  const affectedSkills = changes?.findAffected(found.suites);
  const selection = { ...baseSelection, only: baseSelection.only ?? config.only };
  if (config.only && !baseSelection.only)
    context.emitEvent?.({
      type: 'status',
      message: `Only ${config.only} cases run, as ${config.file} sets.`,
    });
  const narrowed =
    hasFilter || affectedSkills
      ? narrowSuites(found, selection, input, affectedSkills)
      : { ...found, selection };

  const untested = found.untestedSkills.map(({ name }) => name);
  const message = `No suite for ${pluralize(untested.length, 'skill')}: ${untested.join(', ')}.`;
  if (untested.length > 0 && !requireSuites)
    context.emitWarning?.(`${message} \`skillgauge init\` writes starter suites.`);
  const failures =
    untested.length > 0 && requireSuites ? [`${message} Every skill is required to have one.`] : [];
  const { suites, diagnostics } = narrowed;
  const affected = affectedSkills && [
    ...new Set(suites.flatMap(({ skill }) => affectedSkills.get(skill.dir) ?? [])),
  ];
  return {
    suites,
    diagnostics,
    selection: { ...narrowed.selection, untested },
    untested,
    affected,
    failures,
  };
}

async function readChanges(
  ref: string,
  agents: AgentSelection['agents'],
  { host, emitWarning }: Parameters<typeof selectSuites>[3],
) {
  const { findRepository, resolveMergeBase } = await import('../runtime/revision/repository.ts');
  const { readChangeSet } = await import('../eval/plan/change-set.ts');
  const { createSkipTest, findAffectedSkills } = await import('../eval/plan/affected.ts');
  const repository = findRepository(host);
  if (!repository)
    throw new InputError(
      'no-repository',
      `${host.cwd} is not in a git repository.`,
      'Run it in one, or omit --changed.',
    );
  const cwd = realpathSync(host.cwd);
  const changeSet = readChangeSet(repository, resolveMergeBase(repository, ref), hasAgentProgram({ agents }));
  return {
    canSkip: createSkipTest(changeSet, cwd),
    findAffected(suites: Suite[]) {
      const externalSkills = suites.filter(({ skill }) => !isInside(skill.dir, repository.root));
      for (const { skill } of externalSkills)
        emitWarning?.(`${skill.dir} is outside the repository, so --changed cannot detect an edit to it.`);
      return findAffectedSkills(suites, changeSet, cwd);
    },
  };
}

/** Keeps every suite of each skill that has a selected case, since a skill's suites share their thresholds. */
function narrowSuites(
  found: FoundSuites,
  selection: Selection,
  filter: CaseFilter,
  affectedSkills?: Map<string, AffectedSkill>,
): Pick<SelectedSuites, 'suites' | 'diagnostics' | 'selection'> {
  const matchesFilter = createCaseTest(filter);
  const isSelected = ({ skill }: Suite, testCase: Case): boolean => {
    const affected = affectedSkills?.get(skill.dir);
    const isAffected =
      !affectedSkills || (affected && (testCase.kind === 'trigger' || !affected.isTriggerOnly));
    return (
      Boolean(isAffected) && testCase.kind === (selection.only ?? testCase.kind) && matchesFilter(testCase)
    );
  };
  const listSelectedCases = (suite: Suite): Case[] =>
    suite.cases.filter((testCase) => isSelected(suite, testCase));
  // An affected suite with no cases is kept for its validation error.
  const isKept = (suite: Suite): boolean =>
    listSelectedCases(suite).length > 0 ||
    (suite.cases.length === 0 && affectedSkills?.has(suite.skill.dir) === true);
  const directories = new Set(found.suites.filter(isKept).map(({ skill }) => skill.dir));
  const { kept: suites = [], omitted = [] } = Object.groupBy(found.suites, ({ skill }) =>
    directories.has(skill.dir) ? 'kept' : 'omitted',
  );
  if (suites.length === 0 && !affectedSkills)
    throw new InputError(
      'no-case',
      'No case satisfies all of --tag, --case and --only.',
      'Omit one of them.',
    );
  const omittedFiles = new Set(omitted.flatMap(({ file, skill }) => [file, skill.file]));
  // Which metrics a branch affects is not known when the command is written.
  const metrics = new Set<string>(suites.flatMap(listSelectedCases).map(getCaseMetric));
  const thresholds = Object.entries(selection.thresholds ?? {}).filter(
    ([metric]) => !affectedSkills || metrics.has(metric),
  );
  return {
    suites,
    diagnostics: found.diagnostics.filter(({ file }) => !omittedFiles.has(file)),
    selection: { ...selection, isSelected, thresholds: Object.fromEntries(thresholds) },
  };
}
