import { join } from 'node:path';
import { InputError } from '../errors.ts';
import { scanSkills } from '../skills/scan.ts';
import { formatSuggestion } from '../suggest.ts';
import type { SkillStore } from './locations.ts';
import { type LockRecord, readLock } from './lock.ts';
import { CONFLICTS, type InstallState } from './store.ts';

export type LockEntry = [name: string, record: LockRecord];

/** The result of restoring, updating or removing the skill in the directory `name`. */
export interface RecordOutcome {
  name: string;
  status: 'restored' | 'updated' | 'current' | 'removed' | 'rejected';
  /** Why it was rejected. */
  reason?: string;
  isWriteFailure?: boolean;
  /** Lines that name the lost files and the backup. */
  losses?: string[];
  /** The skill's new subpath, if it moved in its source. */
  movedTo?: string;
}

/** The `name` of the skill that is installed in `directoryName`. */
export function readInstalledName({ root }: SkillStore, directoryName: string): string | undefined {
  return scanSkills(join(root, directoryName), 'path', new Set(), 0).skills[0]?.name;
}

/**
 * The lock entries whose directory name, or else skill name, is in `names`, for each of `stores` that has any.
 * All entries if `names` is empty.
 */
export function selectRecords(names: string[], stores: SkillStore[]): [SkillStore, LockEntry[]][] {
  const entries = stores.flatMap((store) => [...readLock(store.lockFile)].map((entry) => ({ store, entry })));
  const selected = names.flatMap((name) => {
    let matches = entries.filter(({ entry }) => entry[0] === name);
    if (matches.length === 0)
      matches = entries.filter(({ store, entry }) => readInstalledName(store, entry[0]) === name);
    if (matches.length > 0) return matches;
    const suggestion = formatSuggestion(
      name,
      entries.map(({ entry }) => entry[0]),
    );
    const lockFiles = new Set(entries.map(({ store }) => store.lockFile));
    throw new InputError(
      'not-installed',
      `"${name}" is not recorded in ${[...lockFiles].join(' or ') || stores[0]?.lockFile}.${suggestion}`,
      'Only skills in the lock file can be updated or removed. Pass --user for a user-level skill.',
    );
  });
  const groups = Map.groupBy(names.length === 0 ? entries : new Set(selected), ({ store }) => store);
  return [...groups].map(([store, group]) => [store, group.map(({ entry }) => entry)]);
}

/** A `rejected` outcome if the directory contains the user's work and `force` is not set. */
export function rejectConflict(name: string, state: InstallState, force = false): RecordOutcome | undefined {
  if (force || state === 'absent' || state === 'intact') return undefined;
  const reason = `it ${CONFLICTS[state]}. Pass --force to back up and discard the existing files.`;
  return { name, status: 'rejected', reason };
}
