// Copies of the bundled skills and suites, for the benchmarks that edit them.
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { resolveRepoPath } from '../support/process.ts';

export const TRIGGER_SUITE = 'bench/local/trigger.yaml';
export const TRIGGER_SKILL = 'deploy-to-staging';

export async function copyProject(directory) {
  for (const path of ['skills', 'evals', 'bench/local', 'bench/tune'])
    await cp(resolveRepoPath(path), join(directory, path), { recursive: true });
}

/** Returns the path of a copy of `TRIGGER_SUITE`, whose skill has a longer description. */
export async function writeEditedCopy(parentDirectory) {
  const directory = join(parentDirectory, 'edited');
  await copyProject(directory);
  const file = join(directory, 'skills', TRIGGER_SKILL, 'SKILL.md');
  await writeFile(file, (await readFile(file, 'utf8')).replace(/^description: .*/m, '$& for review'));
  return join(directory, TRIGGER_SUITE);
}
