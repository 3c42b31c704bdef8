import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../../runtime/errors.ts';
import { queryGit } from '../../runtime/git-query.ts';
import type { Host } from '../../runtime/host.ts';
import { computeCostUsd } from '../data/cost.ts';
import type { Trial } from '../data/run.ts';
import { sum } from '../stats/rate.ts';
import { readLabels } from './labels.ts';
import { FIXTURES_DIRECTORY, RUN_FILES } from './layout.ts';
import { readRun, readTrialsByKey } from './read.ts';

/** Measured trials that no remaining run contains. */
export interface LostReuse {
  trialCount: number;
  /** What those trials cost, on the models whose price is known. */
  costUsd: number;
}

const FIXTURE_PATH = new RegExp(`^${FIXTURES_DIRECTORY}([\\\\/][\\da-f]{64})?$`);

/** The names of the entries of `directory` that contain a file in git's index. */
export function listTrackedEntries(directory: string, { env }: Host): Set<string> {
  if (!existsSync(directory) || !isInRepository(realpathSync(directory))) return new Set();
  const output = queryGit(directory, ['ls-files', '-z'], env);
  if (output !== undefined) return new Set(output.split('\0').map((path) => path.split('/')[0] as string));
  throw new InputError(
    'git-failed',
    `\`git ls-files\` failed in ${directory}, so it is unknown which runs git tracks.`,
    'Run it there to see the cause.',
  );
}

function isInRepository(directory: string): boolean {
  const parent = dirname(directory);
  return existsSync(join(directory, '.git')) || (parent !== directory && isInRepository(parent));
}

export function getRunByteCount(runDirectory: string): number {
  const stats = listRunPaths(runDirectory).map((path) => lstatSync(join(runDirectory, path)));
  return sum(stats.map((entry) => (entry.isFile() ? entry.size : 0)));
}

const listRunPaths = (directory: string): string[] =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' });

/** Why the run must not be deleted, other than that git tracks it. */
export function findProtection(runDirectory: string): string | undefined {
  const labels = readLabels(runDirectory);
  if (labels.length > 0) return `it is labelled ${labels.join(', ')}`;
  if (lstatSync(runDirectory).isSymbolicLink()) return 'it is a symbolic link';
  const foreignPath = listRunPaths(runDirectory).find(
    (path) => !RUN_FILES.includes(path) && !FIXTURE_PATH.test(path),
  );
  return foreignPath && `it contains ${foreignPath}, which is not part of a run`;
}

/** Counts the distinct measured trials of the runs in `removed` that none of the runs in `remaining` contains. */
export async function computeLostReuse(removed: string[], remaining: string[]): Promise<LostReuse> {
  // Trials with one key differ if they opened different versions of a skill.
  const getIdentity = ({ key, opened }: Trial): string => JSON.stringify([key, opened]);
  const costsByIdentity = new Map<string, number>();
  const keys = new Set<string>();
  for (const directory of removed) {
    const { trials, models } = await readRun(directory);
    for (const trial of trials.filter(({ unmeasured }) => !unmeasured)) {
      const price = models.find(({ id }) => id === trial.model)?.price;
      costsByIdentity.set(getIdentity(trial), computeCostUsd(trial.usage, price) ?? 0);
      keys.add(trial.key);
    }
  }
  for (const directory of remaining)
    for (const trial of await readTrialsByKey(directory, keys))
      if (!trial.unmeasured) costsByIdentity.delete(getIdentity(trial));
  return { trialCount: costsByIdentity.size, costUsd: sum([...costsByIdentity.values()]) };
}
