import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { chmodSync, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { TIMESTAMP_RESOLUTION_MS } from '../../runtime/file-cache.ts';
import { isToolManaged } from '../checks/paths.ts';

/** A regular file, directory, symbolic link or special file of a workspace. */
export interface ScanEntry {
  hostPath: Buffer;
  stats: Stats;
  /** Changes when the content does. */
  version: string;
  /** A symbolic link's target. */
  target?: string;
  /** The content, if `shouldReadContent` returned true. */
  bytes?: Buffer;
}

export interface DirectoryScan {
  /** By relative path. A name that is not UTF-8 is percent-encoded. */
  entries: Map<string, ScanEntry>;
  /** Directories whose entries are missing, in whole or in part. The root is ''. */
  unlisted: Set<string>;
  startedAt: number;
}

export const MAX_HASHED_BYTES = 1024 * 1024;
const MAX_ENTRY_COUNT = 10_000;
const SEPARATOR = Buffer.from('/');

/**
 * Lists `root` breadth first, with tool-managed directories last. Links are not followed: this runs outside the
 * sandbox, and the model may have created them. Unchanged files reuse their hash from `previous`.
 */
export function scanDirectory(
  root: string,
  previous?: DirectoryScan,
  shouldReadContent?: (path: string, entry: ScanEntry) => boolean,
): DirectoryScan {
  const scan: DirectoryScan = { entries: new Map(), unlisted: new Set(), startedAt: Date.now() };
  using modeChanges = new DisposableStack();
  const queues: [[string, Buffer][], [string, Buffer][]] = [[['', Buffer.from(root)]], []];

  /** The model may have removed the owner's permissions. Check commands must still see the modes that it set. */
  function grantAccess(hostPath: Buffer, { mode }: Stats, permissions: number): void {
    if ((mode & permissions) === permissions) return;
    chmodSync(hostPath, mode | permissions);
    modeChanges.defer(() => chmodSync(hostPath, mode));
  }

  function readEntry(path: string, hostPath: Buffer): ScanEntry {
    const stats = lstatSync(hostPath);
    if (stats.isSymbolicLink()) {
      const target = readlinkSync(hostPath);
      return { hostPath, stats, target, version: `link ${target}` };
    }
    if (!stats.isFile()) return { hostPath, stats, version: stats.isDirectory() ? 'directory' : 'special' };
    if (stats.size > MAX_HASHED_BYTES) return { hostPath, stats, version: `${stats.size} ${stats.mtimeMs}` };
    const readBytes = (): Buffer => {
      grantAccess(hostPath, stats, 0o400);
      return readFileSync(hostPath);
    };
    const version = findUnchangedVersion(path, stats, previous) ?? hash('sha1', readBytes());
    const entry = { hostPath, stats, version };
    return shouldReadContent?.(path, entry) ? { ...entry, bytes: readBytes() } : entry;
  }

  /** Returns whether every entry was recorded. */
  function listDirectory(directory: string, hostPath: Buffer): boolean {
    const stats = lstatSync(hostPath);
    if (!stats.isDirectory()) return false;
    grantAccess(hostPath, stats, 0o500);
    for (const name of readdirSync(hostPath, 'buffer').sort(Buffer.compare)) {
      if (scan.entries.size >= MAX_ENTRY_COUNT) return false;
      const path = joinEntryName(directory, name);
      const entry = readEntry(path, Buffer.concat([hostPath, SEPARATOR, name]));
      scan.entries.set(path, entry);
      if (entry.stats.isDirectory()) queues[isToolManaged(path) ? 1 : 0].push([path, entry.hostPath]);
    }
    return true;
  }

  for (const queue of queues) {
    for (const [directory, hostPath] of queue) {
      try {
        if (listDirectory(directory, hostPath)) continue;
      } catch (error) {
        if (!(error as NodeJS.ErrnoException).syscall) throw error;
      }
      scan.unlisted.add(directory);
    }
  }
  return scan;
}

export function joinEntryName(directory: string, name: Buffer): string {
  const text = isUtf8(name)
    ? name.toString()
    : name.toString('latin1').replace(/\P{ASCII}/gu, (byte) => `%${byte.charCodeAt(0).toString(16)}`);
  return directory ? `${directory}/${text}` : text;
}

function findUnchangedVersion(path: string, stats: Stats, previous?: DirectoryScan): string | undefined {
  if (!previous || stats.ctimeMs > previous.startedAt - TIMESTAMP_RESOLUTION_MS) return undefined;
  const entry = previous.entries.get(path);
  return entry?.stats.ino === stats.ino && entry.stats.ctimeMs === stats.ctimeMs ? entry.version : undefined;
}
