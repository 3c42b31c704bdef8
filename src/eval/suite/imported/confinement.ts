import { realpathSync } from 'node:fs';
import { isInside } from '../../../runtime/paths.ts';
import { createSuiteError } from '../document.ts';
import { findEvalsDirectory } from '../target-skill.ts';

/** The `evals` directory that contains the real path `directory` or, if there is none, `directory`. */
export const findBoundary = (directory: string): string => findEvalsDirectory(directory) ?? directory;

/** Returns `file`, whose text will be sent to a model. Throws if it resolves outside the boundary of `directory`. */
export function confineFile(file: string, directory: string): string {
  const boundary = findBoundary(directory);
  if (isInside(realpathSync(file), boundary)) return file;
  throw createSuiteError(file, 1, `This file resolves to a path outside ${boundary}.`, 'Copy it there.');
}
