import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { InputError } from '../../runtime/errors.ts';
import { runWrite, writeFileAtomically } from '../../runtime/files/write.ts';
import { readText } from '../../runtime/text-file.ts';
import { HEADER_FILE, LABELS_FILE } from './layout.ts';

const LABEL_PATTERN = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u;

export function readLabels(runDirectory: string): string[] {
  const file = join(runDirectory, LABELS_FILE);
  return existsSync(file) ? readText(file).split(/\s+/).filter(Boolean) : [];
}

export function writeLabels(runDirectory: string, labels: string[]): void {
  const file = join(runDirectory, LABELS_FILE);
  if (labels.length > 0) writeFileAtomically(file, `${[...new Set(labels)].join('\n')}\n`);
  else runWrite(file, () => rmSync(file, { force: true }));
}

/** The directories of the runs that have `label`. Only copying runs can give it to more than one. */
export function findLabelledRuns(label: string, reportsDirectory: string): string[] {
  if (!statSync(reportsDirectory, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(reportsDirectory)
    .map((name) => join(reportsDirectory, name))
    .filter((directory) => existsSync(join(directory, HEADER_FILE)) && readLabels(directory).includes(label));
}

/** Throws if `label` is malformed or reserved, or if a run other than `runDirectory` has it. */
export function assertLabelAvailable(label: string, reportsDirectory: string, runDirectory?: string): void {
  if (typeof label !== 'string' || !LABEL_PATTERN.test(label))
    throw new InputError(
      'bad-label',
      `${JSON.stringify(label)} is not a valid label.`,
      'Use 1 to 64 letters, digits, dots, hyphens and underscores, starting with a letter or a digit.',
    );
  if (label === 'latest' || existsSync(join(reportsDirectory, label, HEADER_FILE)))
    throw new InputError('bad-label', `"${label}" already names a run, so it cannot be a label.`);
  const otherRun = findLabelledRuns(label, reportsDirectory).find((directory) => directory !== runDirectory);
  if (otherRun)
    throw new InputError(
      'label-in-use',
      `The run ${basename(otherRun)} already has the label "${label}".`,
      `Choose another label, or remove it with \`skillgauge runs unlabel ${label}\`.`,
    );
}
