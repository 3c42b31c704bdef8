import { existsSync } from 'node:fs';
import { mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createWriteError, InputError } from '../../runtime/errors.ts';
import { writeFileAtomically } from '../../runtime/files/write.ts';
import { hashJson } from '../../runtime/hash.ts';
import type { Compared } from '../compare/compare.ts';
import type { Run } from '../data/run.ts';
import type { RunReader } from '../judge/reviews.ts';
import type { Summary } from '../score/summary.ts';
import { renderComparisonPage } from './compare-page.ts';
import { readComparisonHistory } from './history.ts';
import { renderRunPage } from './run-page.ts';

const MAX_ID_LENGTH = 58;

/** Writes the run's page to `runDirectory`, and returns the path. `summary` may include lint findings. */
export function writeReport(run: Run, runDirectory: string, summary?: Summary): Promise<string> {
  return saveReport(join(runDirectory, 'report.html'), renderRunPage(run, { summary }));
}

/** Writes the page to a file of its own under `reports`/comparisons, and returns the path. */
export async function writeComparison(
  compared: Compared,
  before: Run,
  after: Run,
  reports: string,
  readRun: RunReader,
): Promise<string> {
  const history = await readComparisonHistory(compared, before, after, reports, readRun);
  const ids = [...new Set([before.id, after.id])].map((id) =>
    id.replace(/[^\w-]+/g, '-').slice(0, MAX_ID_LENGTH),
  );
  const digest = hashJson([before.startedAt, after.startedAt, compared]).slice(0, 10);
  const directory = join(reports, 'comparisons');
  // The pages contain transcripts.
  if (!existsSync(join(directory, '.gitignore'))) await saveReport(join(directory, '.gitignore'), '*\n');
  const file = join(directory, `${[...ids, digest].join('--')}.html`);
  return saveReport(file, renderComparisonPage(compared, before, after, history));
}

/** Replaces `file` atomically, so that a failed write leaves no truncated report. */
export async function saveReport(file: string, text: string): Promise<string> {
  try {
    await mkdir(dirname(file), { recursive: true });
    // A rename would replace a device or a pipe, such as /dev/stdout.
    const isSpecialFile = (await stat(file, { throwIfNoEntry: false }))?.isFile() === false;
    if (isSpecialFile) await writeFile(file, text);
    else writeFileAtomically(file, text);
    return file;
  } catch (error) {
    throw new InputError(
      'cannot-store',
      (error instanceof InputError ? error : createWriteError(file, error)).message,
      'Make the path writable, or write the report elsewhere with `skillgauge report -o FILE`.',
    );
  }
}
