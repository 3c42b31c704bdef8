import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../runtime/errors.ts';
import type { Host } from '../../runtime/host.ts';
import { computeHashes, matchesHashes } from '../../runtime/install/content-hash.ts';
import { readDirectoryFiles } from '../../runtime/install/replacement.ts';
import { scanSkills } from '../../runtime/skills/scan.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { type Marker, readMarker } from './marker.ts';
import { isUnmodifiedExport, readZipFiles } from './output.ts';
import { type ExportedCopy, planCopy } from './plan.ts';

/** `stale`: the original changed after the export. `modified`: the copy did, or `export` did not write it. */
export type CopyStatus = 'current' | 'missing' | 'stale' | 'modified';

const loadOriginal = ({ source }: Marker): Skill | undefined =>
  source ? scanSkills(source, 'path', new Set(), 0).skills[0] : undefined;

/** Compares a planned copy with what is at its path. Line endings are ignored. */
export async function getCopyStatus({ path, files }: ExportedCopy): Promise<CopyStatus> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return 'missing';
  const actualFiles = stats.isFile() ? await readZipFiles(path) : readDirectoryFiles(path);
  if (actualFiles && matchesHashes(actualFiles, computeHashes(files))) return 'current';
  return (await isUnmodifiedExport(path)) ? 'stale' : 'modified';
}

/** The exported copies in `roots`, other than `copies`, whose original is gone or is now exported under another name. */
export function listOrphans(roots: string[], copies: ExportedCopy[]): string[] {
  const exportedDirectories = new Set(copies.map(({ skill }) => skill.dir));
  const plannedNames = new Set(copies.map(({ name }) => name));
  return [...new Set(roots)].filter(existsSync).flatMap((root) =>
    readdirSync(root).flatMap((name) => {
      const path = join(root, name);
      const marker = !plannedNames.has(name) && readMarker(path);
      if (!marker) return [];
      const original = loadOriginal(marker);
      return !original || exportedDirectories.has(original.dir) ? path : [];
    }),
  );
}

/** The copy that `export` would now write to `directory`, if the original changed after it was exported there. */
export function findNewerCopy(directory: string, host: Host): ExportedCopy | undefined {
  const marker = readMarker(directory);
  const original = marker && loadOriginal(marker);
  if (!original) return undefined;
  try {
    const copy = planCopy(original, marker.agent, () => directory, host);
    return matchesHashes(copy.files, marker) ? undefined : copy;
  } catch (error) {
    // The original cannot be converted, which other lint rules report.
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
