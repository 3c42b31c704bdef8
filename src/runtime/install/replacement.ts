import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { backUpUnlessInGit } from '../backup.ts';
import { InputError } from '../errors.ts';
import { EXPORT_MARKER } from '../export-marker.ts';
import { runWrite } from '../files/write.ts';
import type { Host } from '../host.ts';
import { type ContentHashes, type FileContent, matchesHashes } from './content-hash.ts';
import { readDirectoryTree, readEntryContent } from './directory.ts';
import { assertWithinLimits } from './limits.ts';

const MAX_LISTED_FILES = 20;

/** Whether the directory `location` has the content that an install or an export recorded in `hashes`. */
export function isDirectoryIntact(location: string, hashes: ContentHashes): boolean {
  const files = readDirectoryFiles(location);
  return files !== undefined && matchesHashes(files, hashes);
}

/** The files of a directory that an install or an export wrote. Undefined if neither can have written it. */
export function readDirectoryFiles(location: string): FileContent[] | undefined {
  if (!lstatSync(location).isDirectory() || existsSync(join(location, '.git'))) return undefined;
  try {
    const { entries } = readDirectoryTree({ kind: 'folder', location });
    assertWithinLimits(entries);
    return entries.map((entry) => ({ path: entry.path, bytes: readEntryContent(entry) }));
  } catch (error) {
    // The directory exceeds the limits of an install.
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** What is lost if `newFiles` replace `target`: one line such as "deleted: notes.md" for each file. */
export function listLosses(target: string, newFiles: FileContent[]): string[] {
  const stats = lstatSync(target);
  if (!stats.isDirectory())
    return [`${stats.isSymbolicLink() ? 'unlinked' : 'overwritten'}: ${basename(target)}`];
  const bytesByPath = new Map(newFiles.map(({ path, bytes }) => [path, bytes]));
  const listDirectory = (prefix: string): string[] =>
    readdirSync(join(target, prefix), { withFileTypes: true }).flatMap((entry) => {
      const path = prefix + entry.name;
      if (entry.isDirectory() && entry.name !== '.git' && existsSync(join(target, path)))
        return listDirectory(`${path}/`);
      const bytes = bytesByPath.get(path);
      if (!bytes) return path === EXPORT_MARKER ? [] : `deleted: ${path}`;
      return entry.isFile() && bytes.equals(readFileSync(join(target, path))) ? [] : `overwritten: ${path}`;
    });
  const losses = listDirectory('').sort();
  const omittedCount = losses.length - MAX_LISTED_FILES;
  return omittedCount > 0 ? [...losses.slice(0, MAX_LISTED_FILES), `and ${omittedCount} more`] : losses;
}

/** Call before `newFiles` replace the user's work in `target`. Returns lines that name the losses and the backup. */
export function backUpLosses(target: string, newFiles: FileContent[], host: Host): string[] {
  const losses = listLosses(target, newFiles);
  // Replacing a symbolic link does not change its target.
  if (losses.length === 0 || lstatSync(target).isSymbolicLink()) return losses;
  const backupPath = runWrite(`a backup of ${target}`, () => backUpUnlessInGit(target, host));
  return [...losses, `backup: ${backupPath ?? 'none needed, since git has the old files'}`];
}
