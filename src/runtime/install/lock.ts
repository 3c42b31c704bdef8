import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { writeFileAtomically } from '../files/write.ts';
import { parseJson } from '../json.ts';
import { readText } from '../text-file.ts';
import { LOCK_FILE_NAME } from './locations.ts';
import { isValidDirectoryName } from './names.ts';

const recordSchema = z.object({
  kind: z.enum(['git', 'zip', 'folder']),
  /** A URL without credentials, or a path. A relative path resolves from the project or home directory. */
  source: z.string().min(1),
  ref: z.string().optional(),
  subpath: z.string().optional(),
  /** The directory in which `update` looks for other skills, with `.` for the root. Version 0.1 recorded none. */
  bundlePath: z.string().optional(),
  commit: z.string().optional(),
  /** The SHA-256 to which a catalogue pins a zip. */
  sha256: z.string().optional(),
  /** Whether the user chose the name, which then replaces the one in SKILL.md. */
  renamed: z.boolean().optional(),
  hash: z.string(),
  lfHash: z.string().optional(),
});
const lockSchema = z.object({
  version: z.literal(1),
  skills: z.record(z.string().refine(isValidDirectoryName), recordSchema),
});

export type LockRecord = z.infer<typeof recordSchema>;
/** Records by directory name. */
export type Lock = Map<string, LockRecord>;

export function readLock(file: string): Lock {
  if (!existsSync(file)) return new Map();
  const hint = 'Correct it, or restore it from version control.';
  const { skills } = parseJson(readText(file), lockSchema, { file, code: 'bad-lock', hint });
  return new Map(Object.entries(skills));
}

/** The record of the skill in `directory`, if an install created it. */
export function findLockRecord(directory: string): LockRecord | undefined {
  if (basename(dirname(directory)) !== 'skills') return undefined;
  const file = join(directory, '../..', LOCK_FILE_NAME);
  // `npx skills` writes another format under this name, in the project's root.
  return /^\.?(thclaws|claude|agents)$/.test(basename(dirname(file)))
    ? readLock(file).get(basename(directory))
    : undefined;
}

/** The file is sorted and has no timestamps, to avoid merge conflicts. */
export function writeLock(file: string, lock: Lock): void {
  const skills = Object.fromEntries([...lock].sort(([a], [b]) => (a < b ? -1 : 1)));
  if (lock.size === 0) rmSync(file, { force: true });
  else writeFileAtomically(file, `${JSON.stringify({ version: 1, skills }, null, 2)}\n`);
}
