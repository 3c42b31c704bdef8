import { type LockEntry, type RecordOutcome, rejectConflict } from './records.ts';
import { changeStore, getInstallState, type InstallContext } from './store.ts';

/** Removes the skills of `entries`. A directory without a lock record is never removed. */
export async function removeRecords(entries: LockEntry[], context: InstallContext): Promise<RecordOutcome[]> {
  const { store, force } = context;
  const { outcomes, losses } = await changeStore(context, (lock) => {
    const outcomes = entries.map<RecordOutcome>(
      ([name]) =>
        rejectConflict(name, getInstallState(store, name, lock), force) ?? { name, status: 'removed' },
    );
    return { outcomes, changes: outcomes.filter(({ status }) => status === 'removed') };
  });
  return outcomes.map((outcome) => ({ ...outcome, losses: losses.get(outcome.name) }));
}
