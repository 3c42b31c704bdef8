import { isAbsolute, resolve } from 'node:path';
import { InputError } from '../errors.ts';
import { computeHashes, matchesHashes } from './content-hash.ts';
import { toCandidate, withSourceTree } from './fetch.ts';
import { type Lock, readLock } from './lock.ts';
import { type LockEntry, type RecordOutcome, rejectConflict } from './records.ts';
import type { Source } from './source.ts';
import { type Candidate, changeStore, getInstallState, type InstallContext } from './store.ts';
import type { SourceTree } from './tree.ts';
import { type SkillFile, type UnpackedSkill, unpackSkills } from './unpack.ts';
import { type AvailableSkills, inspectUpstream, type Upstream } from './upstream.ts';

/** With `isPinned`, a skill is fetched at its recorded commit and must match its recorded hash. */
type UpdateContext = InstallContext & { isPinned?: boolean; dryRun?: boolean };

interface FetchedSkill {
  entry: LockEntry;
  /** Absent if the source lacks the skill. */
  candidate?: Candidate;
  reason?: string;
  movedTo?: string;
  /** Whether the source matches the recorded hash. */
  isUnchanged?: boolean;
}

/** `candidate` is what was written, or what would be in a dry run. */
export type UpdateOutcome = RecordOutcome & { candidate?: Candidate };
export type UpdateReport = { outcomes: UpdateOutcome[]; available: AvailableSkills[] };

/** Reinstalls each of `entries` that differs from its lock record, exactly as recorded. */
export async function restoreRecords(
  entries: LockEntry[],
  context: InstallContext,
): Promise<RecordOutcome[]> {
  const lock = new Map(entries);
  const { intact = [], outdated = [] } = Object.groupBy(entries, ([name]) =>
    getInstallState(context.store, name, lock) === 'intact' ? 'intact' : 'outdated',
  );
  const { outcomes } = await updateRecords(outdated, { ...context, isPinned: true });
  return [
    ...intact.map(([name]) => ({ name, status: 'current' as const })),
    ...outcomes.map(({ candidate, ...outcome }) => outcome),
  ];
}

/** Updates `entries` from their sources, each of which is fetched once. A failed source does not affect the others. */
export async function updateRecords(entries: LockEntry[], context: UpdateContext): Promise<UpdateReport> {
  const { outcomes, available }: UpdateReport = { outcomes: [], available: [] };
  const groups = Map.groupBy(entries, (entry) => JSON.stringify(resolveRecordedSource(entry, context)));
  for (const [sourceJson, group] of groups) {
    try {
      const skills = await withSourceTree(JSON.parse(sourceJson), context, async (tree) => {
        if (context.isPinned) {
          const locations = group.map(([, { subpath = '' }]) => ({
            subpath: tree.resolveSubpath?.(subpath) ?? subpath,
          }));
          return readSkills(tree, group, locations, context);
        }
        const { locations, availableNames: names } = await inspectUpstream(tree, group, context);
        const [, { source, ref }] = group[0] as LockEntry;
        if (names.length > 0) available.push({ source, ref, names });
        return readSkills(tree, group, locations, context);
      });
      context.signal?.throwIfAborted();
      const createPlan = (lock: Lock) => {
        const plans = skills.map((skill) => planUpdate(skill, lock, context));
        return { plans, changes: plans.filter(({ candidate }) => candidate) };
      };
      const { plans, losses } = context.dryRun
        ? { ...createPlan(readLock(context.store.lockFile)), losses: undefined }
        : await changeStore(context, createPlan);
      for (const plan of plans) outcomes.push({ ...plan, losses: losses?.get(plan.name) });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const isWriteFailure = error.code === 'cannot-write';
      for (const [name] of group)
        outcomes.push({ name, status: 'rejected', reason: error.message, isWriteFailure });
    }
  }
  return { outcomes, available };
}

/** Has no subpath, so that the skills of one repository or archive share a fetch. */
function resolveRecordedSource([, record]: LockEntry, { store, isPinned }: UpdateContext): Source {
  const { kind, source, ref, commit, sha256 } = record;
  const isRemote = !isAbsolute(source) && !source.startsWith('.') && source.includes(':');
  return {
    kind,
    location: isRemote ? source : resolve(store.base, source),
    ref: (isPinned && commit) || ref,
    sha256,
  };
}

async function readSkills(
  tree: SourceTree,
  entries: LockEntry[],
  locations: Upstream['locations'],
  context: UpdateContext,
): Promise<FetchedSkill[]> {
  const skills = await unpackSkills(
    tree,
    locations.flatMap(({ subpath }) => subpath ?? []),
    context,
  );
  return Array.fromAsync(entries, async (entry, index): Promise<FetchedSkill> => {
    const [name, record] = entry;
    const { subpath: currentPath, isMoved, reason } = locations[index] ?? {};
    if (currentPath === undefined) return { entry, reason };
    const { files, readExcludedFiles } = skills.shift() as UnpackedSkill;
    const subpath = isMoved ? currentPath : (record.subpath ?? '');
    const isSingle = isMoved && record.bundlePath === record.subpath;
    const origin = { source: record.source, subpath, bundlePath: isSingle ? subpath : record.bundlePath };
    const createCandidate = (extraFiles: SkillFile[]): Candidate | undefined =>
      toCandidate(tree, { ...origin, files: [...files, ...extraFiles] }, record.renamed ? name : undefined);
    const candidate = createCandidate([]);
    if (!candidate) return { entry };
    // git may have converted the line endings of a directory, but not those of a commit or a zip.
    const isUnchanged =
      record.kind === 'folder'
        ? matchesHashes(candidate.files, record)
        : candidate.record.hash === record.hash;
    if (!context.isPinned)
      return { entry, candidate, isUnchanged, movedTo: isMoved ? subpath || '.' : undefined };
    if (isUnchanged) return { entry, isUnchanged, candidate: { ...candidate, record } };
    // A hash that version 0.1 recorded also covers the files that are now excluded.
    const legacyFiles = createCandidate(await readExcludedFiles())?.files ?? [];
    const newRecord = { ...record, ...computeHashes(candidate.files) };
    return {
      entry,
      isUnchanged: matchesHashes(legacyFiles, record),
      candidate: { ...candidate, record: newRecord },
    };
  });
}

function planUpdate(
  {
    entry: [name],
    candidate,
    isUnchanged,
    movedTo,
    reason = 'its source no longer contains it.',
  }: FetchedSkill,
  lock: Lock,
  { store, force, isPinned }: UpdateContext,
): UpdateOutcome {
  if (!candidate) return { name, status: 'rejected', reason };
  if (isPinned && !isUnchanged) {
    const mismatch =
      'its source no longer matches the hash in the lock file. `skill update` accepts the change.';
    return { name, status: 'rejected', reason: mismatch };
  }
  const state = getInstallState(store, name, lock);
  // An unchanged source does not conflict with local edits.
  if (!isPinned && isUnchanged && state === 'edited' && !force) return { name, status: 'current' };
  const status = !isUnchanged || movedTo ? 'updated' : state === 'intact' ? 'current' : 'restored';
  return rejectConflict(name, state, force) ?? { name, status, movedTo, candidate };
}
