import { existsSync } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';
import type { OperationContext } from '../eval/data/context.ts';
import type { AgentName } from '../runtime/agents/names.ts';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { convertLineEndings, type FileContent } from '../runtime/install/content-hash.ts';
import { listStores, type SkillStore } from '../runtime/install/locations.ts';
import type { LockRecord } from '../runtime/install/lock.ts';
import { type LockEntry, type RecordOutcome, selectRecords } from '../runtime/install/records.ts';
import { removeRecords } from '../runtime/install/remove.ts';
import { readDirectoryFiles } from '../runtime/install/replacement.ts';
import { formatSource } from '../runtime/install/source.ts';
import {
  getInstallState,
  type InstallContext,
  type InstallState,
  type StoreOptions,
} from '../runtime/install/store.ts';
import { restoreRecords, updateRecords } from '../runtime/install/update.ts';
import type { AvailableSkills } from '../runtime/install/upstream.ts';
import { decodeText, isBinaryData } from '../runtime/text-file.ts';
import type { Operation } from './context.ts';

/** Without `agents`, an operation applies to the stores of every agent. Without `names`, to every skill. */
export type RecordsInput = StoreOptions & { names?: string[]; all?: boolean; dryRun?: boolean };

/** `root` is the skills directory, and `agent` the first agent that reads it. */
type StoreFields = { root: string; agent: AgentName };
export type InstalledSkill = StoreFields & LockRecord & { name: string; state: InstallState };
/** `source` is a specifier that resolves from the working directory. */
export type AvailableBundle = StoreFields & { source: string; names: string[] };

export interface RecordsResult {
  /** `diff` is set in a dry run. */
  outcomes: (RecordOutcome & StoreFields & { diff?: string })[];
  available: AvailableBundle[];
  /** 3 if a write failed, or 2 if a skill was rejected for another reason. */
  exitCode: number;
}

export interface OutdatedResult {
  outdated: (InstalledSkill & { latestCommit?: string; movedTo?: string })[];
  /** The skills whose source cannot be fetched, or no longer contains them. */
  unchecked: (StoreFields & { name: string; reason?: string })[];
  available: AvailableBundle[];
  /** 2 if a skill is unchecked, else 1 if one is outdated. */
  exitCode: number;
}

/** The time to compute a diff is quadratic in the worst case. */
const MAX_DIFF_LINES = 5000;

/** `skill list`. It fetches nothing. */
export const listInstalledSkills: Operation<RecordsInput, { skills: InstalledSkill[] }> = async (
  input,
  context,
) => ({
  skills: await mapStores(input, context, (entries, { store }) => describeEntries(entries, store)),
});

export const restoreSkills: Operation<StoreOptions, RecordsResult> = async (input, context) => {
  const outcomes = await mapStores(input, context, restoreRecords);
  if (outcomes.length > 0) return addExitCode(outcomes);
  const hint =
    'Specify a source to install: a marketplace name, a git URL, owner/repo, a zip or a directory.';
  const [{ lockFile }] = listStores(input, context.host);
  throw new InputError('no-lock', `There is nothing to restore: ${lockFile} records no skill.`, hint);
};

export const updateSkills: Operation<RecordsInput, RecordsResult> = async (input, context) => {
  const available: AvailableBundle[] = [];
  const outcomes = await mapStores(input, context, async (entries, storeContext) => {
    const { store } = storeContext;
    const report = await updateRecords(entries, { ...storeContext, dryRun: input.dryRun });
    available.push(...report.available.map((bundle) => describeBundle(bundle, store, context.host)));
    return Array.fromAsync(report.outcomes, async ({ candidate, ...outcome }) =>
      input.dryRun && candidate && outcome.status !== 'current'
        ? { ...outcome, diff: await createDirectoryDiff(store, outcome.name, candidate.files) }
        : outcome,
    );
  });
  return addExitCode(outcomes, available);
};

/** `skill outdated`: the skills whose source differs from their lock record, whether or not they have local edits. */
export const findOutdatedSkills: Operation<RecordsInput, OutdatedResult> = async (input, context) => {
  const { unchecked, available }: Pick<OutdatedResult, 'unchecked' | 'available'> = {
    unchecked: [],
    available: [],
  };
  const outdated = await mapStores(input, context, async (entries, storeContext) => {
    const { store } = storeContext;
    const report = await updateRecords(entries, { ...storeContext, dryRun: true, force: true });
    available.push(...report.available.map((bundle) => describeBundle(bundle, store, context.host)));
    const lock = new Map(entries);
    return report.outcomes.flatMap(({ name, status, reason, movedTo, candidate }) => {
      if (status === 'rejected') unchecked.push({ root: store.root, agent: store.agent, name, reason });
      const updated: LockEntry[] = status === 'updated' ? [[name, lock.get(name) as LockRecord]] : [];
      return describeEntries(updated, store).map((skill) => ({
        ...skill,
        latestCommit: candidate?.record.commit,
        movedTo,
      }));
    });
  });
  return { outdated, unchecked, available, exitCode: unchecked.length > 0 ? 2 : Number(outdated.length > 0) };
};

export const removeSkills: Operation<RecordsInput, RecordsResult> = async (input, context) => {
  if (Boolean(input.names?.length) === Boolean(input.all))
    throw new InputError('bad-usage', 'Either name the skills to remove, or pass --all.');
  return addExitCode(await mapStores(input, context, removeRecords));
};

/** Calls `callback` for each store with a selected lock entry, and adds the store's fields to its results. */
async function mapStores<T>(
  input: RecordsInput,
  context: OperationContext,
  callback: (entries: LockEntry[], context: InstallContext) => T[] | Promise<T[]>,
): Promise<(T & StoreFields)[]> {
  const selections = selectRecords(input.names ?? [], listStores(input, context.host));
  const results = await Array.fromAsync(selections, async ([store, entries]) => {
    const items = await callback(entries, { ...context, store, force: input.force });
    return items.map((item) => ({ ...item, root: store.root, agent: store.agent }));
  });
  return results.flat();
}

function describeEntries(entries: LockEntry[], store: SkillStore) {
  const lock = new Map(entries);
  return entries.map(([name, record]) => ({ name, ...record, state: getInstallState(store, name, lock) }));
}

function describeBundle(
  { source, ref, names }: AvailableSkills,
  { base, root, agent }: SkillStore,
  { cwd }: Host,
) {
  const path = source.startsWith('.') && relative(cwd, resolve(base, source)).replaceAll(sep, '/');
  const location = path === false ? source : /^\.\.\/|:/.test(path) ? path : `./${path}`;
  return { root, agent, names, source: formatSource({ location, ref }) };
}

/** A unified diff from the installed skill `name` to `newFiles`. Line endings are ignored. */
async function createDirectoryDiff(
  { root }: SkillStore,
  name: string,
  newFiles: FileContent[],
): Promise<string> {
  const { createUnifiedDiff } = await import('../eval/compare/changes.ts');
  const indexFiles = (files: FileContent[] = []) =>
    new Map(files.map((file) => [file.path, convertLineEndings(file).bytes]));
  const directory = join(root, name);
  const [before, after] = [
    indexFiles(existsSync(directory) ? readDirectoryFiles(directory) : []),
    indexFiles(newFiles),
  ];
  const diffs = [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((path) => {
    const [oldBytes, newBytes] = [before.get(path), after.get(path)];
    if (oldBytes && newBytes?.equals(oldBytes)) return [];
    const file = posix.join(name, path);
    const summary = `${!oldBytes ? 'added' : newBytes ? 'changed' : 'deleted'}: ${file}`;
    const contents = [oldBytes, newBytes].map((bytes) => bytes ?? Buffer.alloc(0));
    if (contents.some(isBinaryData)) return `${summary} (binary)`;
    const [oldText = '', newText = ''] = contents.map(decodeText);
    if ((oldText + newText).split('\n').length > MAX_DIFF_LINES) return `${summary} (too long for a diff)`;
    return oldText === newText ? summary : `${summary}\n${createUnifiedDiff(file, oldText, newText)}`;
  });
  return diffs.join('\n');
}

function addExitCode(outcomes: RecordsResult['outcomes'], available: AvailableBundle[] = []): RecordsResult {
  if (outcomes.some(({ isWriteFailure }) => isWriteFailure)) return { outcomes, available, exitCode: 3 };
  return { outcomes, available, exitCode: outcomes.some(({ status }) => status === 'rejected') ? 2 : 0 };
}
