import type { AgentName } from '../../runtime/agents/names.ts';
import { InputError } from '../../runtime/errors.ts';
import type { Host } from '../../runtime/host.ts';
import type { RunHeader } from '../data/run.ts';
import { createRunReader, type RunReader } from '../judge/reviews.ts';
import { findRun, listRuns } from '../store/list.ts';
import { readHeaders } from '../store/read.ts';
import { type ComparisonSide, compareRuns } from './compare.ts';
import { matchSkills } from './match.ts';

type WarningListener = (message: string) => void;

/** Each list has no item, one for all sides, or one for each. */
export interface RunnerFilter {
  models: string[];
  agents: AgentName[];
}

/** The id of the runner that `filter` names at `index`, if it names any. A shorter list repeats its last item. */
export function selectRunner(
  run: RunHeader,
  { models, agents }: RunnerFilter,
  index: number,
): string | undefined {
  const [model, agent] = [models[index] ?? models.at(-1), agents[index] ?? agents.at(-1)];
  if (!model && !agent) return undefined;
  const ids = run.models
    .filter((record) => [record.id, record.agent?.model].includes(model ?? record.id))
    .filter((record) => !agent || agent === (record.agent?.name ?? 'builtin'))
    .map(({ id }) => id);
  if (ids.length > 1)
    throw new InputError(
      'bad-usage',
      `${run.id} has ${ids.join(', ')}.`,
      'Select one for each side with -m and --agent.',
    );
  if (ids[0]) return ids[0];
  const subject = [model && `model ${model}`, agent && `agent ${agent}`].filter(Boolean).join(' in the ');
  throw new InputError(
    'no-model',
    `${run.id} has no ${subject}.`,
    `It has ${run.models.map(({ id }) => id).join(', ')}.`,
  );
}

export const countRunners = ({ models, agents }: RunnerFilter): number =>
  Math.max(models.length, agents.length);

/** The distinct ids of all the runners that `filter` names. */
export function listRunners(run: RunHeader, filter: RunnerFilter): string[] {
  const ids = Array.from(
    { length: countRunners(filter) },
    (_, index) => selectRunner(run, filter, index) ?? [],
  );
  return [...new Set(ids.flat())];
}

/**
 * Selects the sides when at most one run is named. Several runners of `filter` are compared within that run, the first with each other one. Otherwise it is
 * compared with the latest run, and the latest with the previous one that has a measured case in common.
 */
export async function resolveSides(
  reference: string | undefined,
  filter: RunnerFilter,
  reports: string,
  host: Host,
  onWarning: WarningListener,
): Promise<[ComparisonSide, ComparisonSide]> {
  const readRun = createRunReader(host);
  const directory = findRun(reference ?? 'latest', reports, host.cwd);
  const run = await readRun(directory);
  const model = selectRunner(run, filter, 0);
  const side = { run, model };
  if (countRunners(filter) > 2) return [side, { run, models: listRunners(run, filter).slice(1) }];
  if (countRunners(filter) > 1) return [side, { run, model: selectRunner(run, filter, -1) }];
  const latestDirectory = reference ? findRun('latest', reports, host.cwd) : directory;
  if (latestDirectory !== directory) {
    const latest = await readRun(latestDirectory);
    return [side, { run: latest, model: selectRunner(latest, filter, 0) }];
  }

  const runs = listRuns(reports, onWarning);
  const before = await findPreviousSide(runs.slice(runs.indexOf(directory) + 1), side, readRun, onWarning);
  if (before) return [before, side];
  const [firstId, ...otherIds] = run.models.map(({ id }) => id);
  if (otherIds.length > 0)
    return [
      { run, model: firstId },
      { run, models: otherIds },
    ];
  throw new InputError(
    'nothing-to-compare',
    `There is no earlier run of the skills in ${run.id}.`,
    'Run `eval` again after an edit, or compare two models of one run with -m A -m B.',
  );
}

/**
 * Prefers a run of the same model. If no run has a measured case in common with `after`, returns the first candidate,
 * so that its comparison can report the reasons.
 */
async function findPreviousSide(
  directories: string[],
  after: ComparisonSide,
  readRun: RunReader,
  onWarning: WarningListener,
): Promise<ComparisonSide | undefined> {
  let firstCandidate: ComparisonSide | undefined;
  for (const directory of listCandidates(directories, after, onWarning)) {
    try {
      const before = { run: await readRun(directory), model: after.model };
      if (compareRuns(before, after).comparisons.length > 0) return before;
      firstCandidate ??= before;
    } catch (error) {
      if (!(error instanceof InputError) || error.code !== 'bad-run') throw error;
      onWarning(`Skipped a stored run. ${error.message}`);
    }
  }
  return firstCandidate;
}

function* listCandidates(
  directories: string[],
  after: ComparisonSide,
  onWarning: WarningListener,
): Generator<string> {
  const listIds = ({ models }: RunHeader): string[] => models.map(({ id }) => id);
  const laterIds = after.model ? [after.model] : listIds(after.run);
  const otherModelRuns: string[] = [];
  for (const { directory, header } of readHeaders(directories, onWarning)) {
    if (header.shards || matchSkills(header, after.run).size === 0) continue;
    if (listIds(header).some((id) => laterIds.includes(id))) yield directory;
    else if (!after.model && header.models.length === 1 && laterIds.length === 1)
      otherModelRuns.push(directory);
  }
  yield* otherModelRuns;
}
