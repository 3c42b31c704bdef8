import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../runtime/errors.ts';
import { mapFixtures, toFixtureReference } from '../data/fixture-references.ts';
import { type Run, type RunDraft, serializeTrialId } from '../data/run.ts';
import { listMissingShards, listTrialIds } from '../data/shard.ts';
import { createRun } from './write.ts';

/** The values that must be equal in all shards, by their label in the error message. */
const SHARED_FIELDS: Record<string, (run: Run) => unknown> = {
  'number of shards': ({ shards }) => shards?.count,
  // The same weights may be served from another URL on each machine.
  models: ({ models }) => models.map((model) => ({ ...model, endpoint: model.digest ? '' : model.endpoint })),
  'number of repeats': ({ suites }) => [...new Set(suites.map(({ repeats }) => repeats))],
  // `problem` may name a program that only one machine lacks. That machine's trials record it.
  suites: ({ suites }) =>
    mapFixtures(suites, toFixtureReference).map((suite) => ({
      ...suite,
      // Line endings differ between checkouts.
      sourceHash: '',
      cases: suite.cases.map((testCase) => ({ ...testCase, problem: '' })),
    })),
  skills: ({ skills }) => skills,
  'competing skills': ({ descriptions }) => descriptions,
  // A shard with nothing to judge has no self-test.
  judge: ({ judge }) => judge && { ...judge, selfTests: undefined },
  'version of skillgauge': ({ harnessRevision }) => harnessRevision,
  sandbox: ({ sandbox }) => sandbox,
  '--seed': ({ seed }) => seed,
  '--plain': ({ plain }) => plain,
  '--baseline': ({ baseline }) => baseline,
};

/** Merges shards and stores the equivalent unsharded run. The trials of a missing shard are unmeasured. */
export function mergeRuns(runs: Run[], reportsDirectory: string): { run: Run; folder: string } {
  const [first] = runs;
  if (!first) throw new InputError('bad-usage', 'There is no run to merge.');
  const shards = { held: listShardIndices(runs), count: first.shards?.count ?? 0 };
  const {
    format: _format,
    id: _id,
    trials: _trials,
    warnings: _warnings,
    judgeAgreement: _agreement,
    ...header
  } = first;
  const draft: RunDraft = {
    ...header,
    judge: runs.find(({ judge }) => judge?.selfTests)?.judge ?? header.judge,
    startedAt: new Date().toISOString(),
    shards: listMissingShards({ shards }).length > 0 ? shards : undefined,
  };
  const trialsById = new Map(
    runs.flatMap((run) => run.trials).map((trial) => [serializeTrialId(trial), trial]),
  );
  const trials = listTrialIds(draft).flatMap((trialId) => trialsById.get(serializeTrialId(trialId)) ?? []);
  const keys = trials.map(({ key }) => key);
  const writer = createRun(reportsDirectory, draft, keys);
  for (const trial of trials) writer.appendTrial(trial);
  return { run: { ...writer.header, trials }, folder: writer.directory };
}

/** Throws unless `runs` are distinct shards of one run. */
function listShardIndices(runs: Run[]): number[] {
  const runsByShard = new Map<number, Run>();
  for (const run of runs) {
    if (!run.shards) throw createMergeError(`${run.id} is not a shard.`, 'Create shards with --shard 1/4.');
    assertCompatible(runs[0] as Run, run);
    for (const shard of run.shards.held) {
      const other = runsByShard.get(shard);
      const label = `shard ${shard}/${run.shards.count}`;
      if (other) throw createMergeError(`${other.id} and ${run.id} both contain ${label}.`, 'Omit one.');
      runsByShard.set(shard, run);
    }
  }
  return [...runsByShard.keys()].sort((a, b) => a - b);
}

function assertCompatible(a: Run, b: Run): void {
  const differences = Object.entries(SHARED_FIELDS)
    .filter(([, getValue]) => !isDeepStrictEqual(normalizeJson(getValue(a)), normalizeJson(getValue(b))))
    .map(([name]) => name);
  if (differences.length === 0) return;
  throw createMergeError(
    `${a.id} and ${b.id} are not shards of one run. They differ in: ${differences.join(', ')}.`,
    'Run every shard from the same commit, with the same flags except --shard.',
  );
}

/** Drops undefined fields, which an in-memory run has and a stored run lacks. */
const normalizeJson = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));

const createMergeError = (message: string, hint: string): InputError =>
  new InputError('bad-merge', message, hint);
