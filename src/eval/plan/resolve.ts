import { realpathSync } from 'node:fs';
import { describeExclusions } from '../../runtime/files/exclusion.ts';
import { findProjectRoot } from '../../runtime/project-root.ts';
import type { Suite } from '../data/case.ts';
import type { OperationContext } from '../data/context.ts';
import type { RunHeader } from '../data/run.ts';
import { listRuns, resolveReportsDirectory } from '../store/list.ts';
import { readTunedCases } from '../store/tunings.ts';
import { type Selection, selectCases } from './select.ts';
import { createSnapshotReader, type SnapshotReader } from './snapshot.ts';

export interface StorageOptions {
  /** Where runs are stored. By default `reports` in the project root. */
  reports?: string;
  /** Further directories of runs whose trials may be reused. */
  reuseFrom?: string[];
  /** A name for the run. A run that stops early does not get it. */
  label?: string;
  /** Reuse no stored trial. */
  fresh?: boolean;
  /** Use only stored trials and verdicts, of any age. No model is called and no command is run. */
  offline?: boolean;
  /** With `if-new`, a run that only repeats stored trials and verdicts is not stored. */
  store?: 'always' | 'if-new';
}

/** All that is known of a run before any model is opened. */
export interface ResolvedSuites {
  /** The suites that have a selected case, in the order of `records.suites`. */
  suites: Suite[];
  /** The skills and selected cases, as a run stores them. */
  records: Pick<RunHeader, 'skills' | 'descriptions' | 'suites' | 'tunedOn'>;
  getSnapshot: SnapshotReader;
  reportsDirectory: string;
  /** The directories of the runs whose trials may be reused, the newest first. */
  storedRuns: string[];
}

/** Validates `suites` against their skills, selects their cases, and snapshots the skills' files. */
export function resolveSuites(
  suites: Suite[],
  selection: Selection,
  { reports, reuseFrom = [], fresh }: StorageOptions,
  { host, emitWarning = () => undefined }: Pick<OperationContext, 'host'> & Partial<OperationContext>,
): ResolvedSuites {
  const reportsDirectory = resolveReportsDirectory(host, reports);
  const runDirectories = [
    reportsDirectory,
    ...reuseFrom.map((directory) => resolveReportsDirectory(host, directory)),
  ];
  const getSnapshot = createSnapshotReader(
    [...runDirectories, ...suites.map(({ file }) => realpathSync(file))],
    host,
  );
  const projectRoot = findProjectRoot({ ...host, cwd: realpathSync(host.cwd) });
  const selected = selectCases(suites, selection, { getSnapshot, projectRoot, emitWarning });
  for (const skill of new Map(suites.map(({ skill }) => [skill.dir, skill])).values()) {
    for (const text of describeExclusions(getSnapshot(skill).exclusions))
      emitWarning(`Trials of ${skill.name} do not see ${text}.`);
  }
  const tunedOn = Object.entries(selected.records.skills)
    .map(([label, { source }]) => [label, readTunedCases(reportsDirectory, source, emitWarning)] as const)
    .filter(([, caseIds]) => caseIds.length > 0);
  if (tunedOn.length > 0) selected.records.tunedOn = Object.fromEntries(tunedOn);
  const storedRuns = fresh ? [] : runDirectories.flatMap((directory) => listRuns(directory, emitWarning));
  return { ...selected, getSnapshot, reportsDirectory, storedRuns };
}
