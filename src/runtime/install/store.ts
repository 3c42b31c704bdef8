import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { getErrorCode, InputError } from '../errors.ts';
import { createDirectoryProvisionally, runWrite } from '../files/write.ts';
import type { Host } from '../host.ts';
import { listStores, type SkillStore, type StoreSelection } from './locations.ts';
import { type Lock, type LockRecord, readLock, writeLock } from './lock.ts';
import { withMutex } from './mutex.ts';
import { backUpLosses, isDirectoryIntact } from './replacement.ts';
import type { SkillFile } from './unpack.ts';

export interface StoreOptions extends StoreSelection {
  /** Allows replacing or removing a directory that contains the user's work. */
  force?: boolean;
  /** The catalogue in which a bare name is looked up, instead of the configured one. */
  marketplace?: string;
}

type BaseContext = { host: Host; signal?: AbortSignal; emitWarning(message: string): void };
export type InstallContext = BaseContext &
  Pick<StoreOptions, 'force' | 'marketplace'> & { store: SkillStore };

/** `unmanaged`: the path exists, but no install created it. */
export type InstallState = 'absent' | 'intact' | 'edited' | 'unmanaged';
/** A skill that is ready to be written. */
export type Candidate = { record: LockRecord; files: SkillFile[] };
/** Writes `candidate` to the directory `name`, or removes that directory if `candidate` is absent. */
export type StoreChange = { name: string; candidate?: Candidate };

/** Why a directory in each state needs `force`. */
export const CONFLICTS = {
  intact: 'is already installed',
  edited: 'has local edits',
  unmanaged: 'already exists, and is not a recorded install',
};

/** Discovery skips `.thclaws-install-*`. The suffix distinguishes our staging directories from thClaws'. */
const STAGING_PREFIX = '.thclaws-install-skillgauge-';

/** The context for the first store that `options` select. */
export function createInstallContext(options: StoreOptions, context: BaseContext): InstallContext {
  const { force, marketplace } = options;
  return { ...context, store: listStores(options, context.host)[0], force, marketplace };
}

export function getInstallState({ root }: SkillStore, name: string, lock: Lock): InstallState {
  const stats = fs.lstatSync(join(root, name), { throwIfNoEntry: false });
  if (!stats) return 'absent';
  const record = lock.get(name);
  if (!record || !stats.isDirectory()) return 'unmanaged';
  return isDirectoryIntact(join(root, name), record) ? 'intact' : 'edited';
}

/**
 * Calls `createPlan` and applies all of its changes or none, while holding the store's mutex.
 * `losses` maps each directory that existed to lines that name the lost files and the backup.
 */
export async function changeStore<Plan extends { changes: StoreChange[] }>(
  context: InstallContext,
  createPlan: (lock: Lock) => Plan,
): Promise<Plan & { losses: Map<string, string[]> }> {
  const { root, lockFile } = context.store;
  using _configDirectory = createDirectoryProvisionally(dirname(lockFile));
  return await withMutex(`${lockFile}.lock`, context, (assertOwnership) => {
    using _root = createDirectoryProvisionally(root);
    // A killed install leaves its staging directory.
    for (const name of fs.readdirSync(root))
      if (name.startsWith(STAGING_PREFIX)) fs.rmSync(join(root, name), { recursive: true });
    const lock = readLock(lockFile);
    const plan = createPlan(lock);
    return { ...plan, losses: applyChanges(plan.changes, lock, context, assertOwnership) };
  });
}

/** Synchronous, so that no signal handler runs between its steps. */
function applyChanges(
  changes: StoreChange[],
  oldLock: Lock,
  { store, host }: InstallContext,
  assertOwnership: () => void,
): Map<string, string[]> {
  const losses = new Map<string, string[]>();
  if (changes.length === 0) return losses;
  const { root, lockFile } = store;
  using staging = runWrite(root, () => fs.mkdtempDisposableSync(join(root, STAGING_PREFIX)));
  const getStagedPath = (name: string): string => join(staging.path, `new-${name}`);
  const newLock = new Map(oldLock);
  for (const { name, candidate } of changes) {
    for (const file of candidate?.files ?? [])
      runWrite(join(root, name, file.path), () => stageFile(getStagedPath(name), file));
    if (candidate) newLock.set(name, candidate.record);
    else newLock.delete(name);
  }
  for (const { name, candidate } of changes) {
    const files = candidate?.files ?? [];
    verifyStagedFiles(getStagedPath(name), files);
    const state = getInstallState(store, name, oldLock);
    if (state !== 'absent')
      losses.set(name, state === 'intact' ? [] : backUpLosses(join(root, name), files, host));
  }
  assertOwnership();

  using rollback = new DisposableStack();
  const movePath = (from: string, to: string): void => {
    fs.renameSync(from, to);
    rollback.defer(() => fs.renameSync(to, from));
  };
  // The lock file is written first: after a kill, a recorded skill that is missing can be restored.
  writeLock(lockFile, newLock);
  rollback.defer(() => writeLock(lockFile, oldLock));
  for (const { name, candidate } of changes) {
    const target = join(root, name);
    if (fs.lstatSync(target, { throwIfNoEntry: false })) movePath(target, join(staging.path, `old-${name}`));
    if (candidate) movePath(getStagedPath(name), target);
  }
  // Commits: empties the stack without running it.
  rollback.move();
  return losses;
}

/** Reads by path, not by listing, since a file system may change the Unicode form or the case of a name. */
function verifyStagedFiles(directory: string, files: SkillFile[]): void {
  for (const { path, bytes } of files) {
    const file = join(directory, path);
    if (fs.existsSync(file) && fs.readFileSync(file).equals(bytes)) continue;
    const message = `Nothing was changed: another process changed ${file}.`;
    throw new InputError('staging-changed', message, 'Run the command again.');
  }
}

function stageFile(directory: string, { path, bytes, executable }: SkillFile): void {
  const file = join(directory, path);
  try {
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, bytes, { flag: 'wx', mode: executable ? 0o755 : 0o644 });
  } catch (error) {
    if (!['EEXIST', 'ENOTDIR', 'ENAMETOOLONG'].includes(getErrorCode(error))) throw error;
    const message = `Nothing was installed: the name "${path}" is too long, or conflicts with another path in the source.`;
    throw new InputError('bad-file-name', message);
  }
}
