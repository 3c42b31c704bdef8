import { type FSWatcher, watch } from 'node:fs';
import { platform } from 'node:os';
import { posix } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { isToolManaged } from '../checks/paths.ts';
import { encodeFileContent } from '../data/content.ts';
import type { Observation, WorkspaceEntry, WorkspaceRecord } from '../data/observation.ts';
import {
  type DirectoryScan,
  joinEntryName,
  MAX_HASHED_BYTES,
  type ScanEntry,
  scanDirectory,
} from './scan.ts';

export type WorkspaceChanges = Required<Pick<Observation, 'files' | 'wrote' | 'workspace'>>;

/** Records what the model's calls do to a workspace, including what a later call undoes. */
export interface ChangeTracker extends Disposable {
  /** Call before each tool call that can write. */
  beginCall(): void;
  endCall(): Promise<void>;
  /** Treats the changes so far as those of `setup`. Call only before the model's first call. */
  resetBaseline(): void;
  getChanges(): WorkspaceChanges;
}

const MAX_STORED_BYTES = 4 * MAX_HASHED_BYTES;
const MAX_STORED_TOOL_MANAGED_BYTES = 128 * 1024;
const MAX_WATCHER_COUNT = 200;
/** `git init` writes the same 25 kB of samples in every trial. */
const GIT_BOILERPLATE = /(^|\/)\.git\/(objects\/|hooks\/.*\.sample$)/;

/** `fixtureScan` is of `root` with only the case's files, and `setupScan` is of `root` after `setup`. */
export function trackChanges(
  root: string,
  fixtureScan: DirectoryScan,
  setupScan: DirectoryScan,
): ChangeTracker {
  const calls: NonNullable<WorkspaceRecord['calls']> = [];
  const unlisted = new Set(setupScan.unlisted);
  const notified = new Set<string>();
  let watchers: FSWatcher[] = [];
  let latestScan = setupScan;

  function closeWatchers(): void {
    for (const watcher of watchers) watcher.close();
    watchers = [];
  }

  return {
    beginCall() {
      // Finds entries that one call creates and removes. Only inotify reports them promptly and in order.
      // An agent program's calls can overlap, and then share the watchers.
      if (platform() !== 'linux' || watchers.length > 0) return;
      const directories = [...latestScan.entries].filter(([, { stats }]) => stats.isDirectory());
      watchers = [['', { hostPath: Buffer.from(root) }] as const, ...directories]
        .slice(0, MAX_WATCHER_COUNT)
        .flatMap(([path, { hostPath }]) =>
          watchDirectory(hostPath, (name) => notified.add(joinEntryName(path, name))),
        );
    },
    async endCall() {
      // The second iteration follows a poll phase, in which queued events are delivered.
      await yieldToEventLoop();
      await yieldToEventLoop();
      closeWatchers();
      const previous = latestScan;
      latestScan = scanDirectory(root, previous);
      for (const path of latestScan.unlisted) unlisted.add(path);
      const call = { written: new Set<string>(), touched: new Set<string>() };
      for (const [path, entry] of latestScan.entries)
        if (isChanged(path, entry, previous))
          call[entry.stats.isDirectory() ? 'touched' : 'written'].add(path);
      for (const path of [...previous.entries.keys(), ...notified])
        if (isAbsent(path, latestScan)) call.touched.add(path);
      calls.push({ written: [...call.written], touched: [...call.touched] });
      notified.clear();
    },
    resetBaseline() {
      latestScan = scanDirectory(root, latestScan);
      setupScan = latestScan;
    },
    getChanges() {
      const differsFromFixture = (path: string, { version }: ScanEntry): boolean =>
        version !== fixtureScan.entries.get(path)?.version;
      const remainingBytes = { ordinary: MAX_STORED_BYTES, toolManaged: MAX_STORED_TOOL_MANAGED_BYTES };
      const finalScan = scanDirectory(root, latestScan, (path, entry) => {
        const budget = isToolManaged(path) ? 'toolManaged' : 'ordinary';
        if (!differsFromFixture(path, entry) || GIT_BOILERPLATE.test(path)) return false;
        if (entry.stats.size > remainingBytes[budget]) return false;
        remainingBytes[budget] -= entry.stats.size;
        return true;
      });
      const changed = [...finalScan.entries]
        .filter(([path, entry]) => !entry.stats.isFile() || differsFromFixture(path, entry))
        .sort(([a], [b]) => (a < b ? -1 : 1));
      const isOrdinaryFile = ([path, { stats }]: [string, ScanEntry]): boolean =>
        stats.isFile() && !isToolManaged(path);
      const removed = [...fixtureScan.entries].filter(
        ([path, { stats }]) =>
          stats.isFile() &&
          (isAbsent(path, finalScan) || finalScan.entries.get(path)?.stats.isFile() === false),
      );
      const written = new Set(calls.flatMap((call) => call.written));
      const touched = new Set(calls.flatMap((call) => call.touched));
      return {
        files: Object.fromEntries([
          ...changed.filter(isOrdinaryFile).map(([path, entry]) => [path, toWorkspaceEntry(entry)]),
          ...removed.map(([path]) => [path, null]),
        ]),
        wrote: [...finalScan.entries]
          .filter((pair) => isOrdinaryFile(pair) && isChanged(...pair, setupScan))
          .map(([path]) => path)
          .sort(),
        workspace: {
          entries: Object.fromEntries(
            changed
              .filter((pair) => !isOrdinaryFile(pair))
              .map(([path, entry]) => [path, toWorkspaceEntry(entry)]),
          ),
          written: [...written],
          touched: [...touched.difference(written)],
          unlisted: [...unlisted.union(finalScan.unlisted)],
          calls,
        },
      };
    },
    [Symbol.dispose]: closeWatchers,
  };
}

function watchDirectory(hostPath: Buffer, onEntry: (name: Buffer) => void): FSWatcher[] {
  const directoryName = hostPath.subarray(hostPath.lastIndexOf('/') + 1);
  try {
    // An event on the directory itself is reported under `directoryName`.
    const watcher = watch(
      hostPath,
      'buffer',
      (_, name) => name && !name.equals(directoryName) && onEntry(name),
    );
    return [watcher.on('error', () => watcher.close())];
  } catch {
    // The directory is unreadable or the inotify limit is reached. The scan after the call still applies.
    return [];
  }
}

/** Whether `scan` proves that `path` does not exist. */
function isAbsent(path: string, scan: DirectoryScan): boolean {
  if (scan.entries.has(path)) return false;
  let ancestor = posix.dirname(path);
  while (ancestor !== '.' && !scan.entries.has(ancestor)) ancestor = posix.dirname(ancestor);
  return !scan.unlisted.has(ancestor === '.' ? '' : ancestor);
}

function isChanged(path: string, { version }: ScanEntry, before: DirectoryScan): boolean {
  return before.entries.has(path) ? before.entries.get(path)?.version !== version : isAbsent(path, before);
}

function toWorkspaceEntry({ stats, bytes, target }: ScanEntry): WorkspaceEntry {
  if (stats.isFile()) return bytes ? encodeFileContent(bytes) : { size: stats.size };
  if (target !== undefined) return { type: 'link', target };
  return { type: stats.isDirectory() ? 'directory' : 'special' };
}
