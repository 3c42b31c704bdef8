import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** `export` writes this file, with the original's path and the other files' content hash, into each directory that it creates. */
export const EXPORT_MARKER = '.skillgauge-export.json';

/** Whether `export` wrote `skillDirectory`, which is then a copy of a skill that is maintained elsewhere. */
export function isExportedCopy(skillDirectory: string): boolean {
  return existsSync(join(skillDirectory, EXPORT_MARKER));
}
