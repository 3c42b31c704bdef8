import { expect, test } from 'vitest';
import { merge } from '../../src/index.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { callSkill, createScriptedModel, runEval, writeProject } from '../support/project.ts';
import { writeFiles } from '../support/temp-directory.ts';
import { listRunIds, omitVolatileFields, SUITE, startOllamaFixture } from './support.ts';

test('four shards, merged, equal the unsharded run', async () => {
  const cwd = writeProject({ ...SUITE, thresholds: { fires: 1 } });
  const { evaluate, requests } = await startOllamaFixture(cwd);
  const flags = ['-m', 'ollama/other', '--baseline', '--fresh'];
  const unsharded = await evaluate(...flags, '--json', '--reports', 'unsharded');
  const requestCount = requests.length;
  for (const index of [3, 1, 4, 2]) {
    const shard = await evaluate(...flags, '--shard', `${index}/4`, '--reports', 'shards');
    expect(shard.stdout).toMatch(new RegExp(`^Shard ${index}/4 has (19|20) of 78 trials`));
    expect(shard.exitCode).toBe(0);
  }
  expect(requests.length).toBe(2 * requestCount);

  const merged = await runCli(cwd, ['merge', 'shards', '--json']);
  const metrics = omitVolatileFields(JSON.parse(merged.stdout));
  expect(metrics.untested).toEqual(['notes']);
  expect(metrics).toEqual(omitVolatileFields(JSON.parse(unsharded.stdout)));
  expect(metrics.results[0].fires.rate).toSatisfy((rate) => rate > 0 && rate < 1);
  expect([merged.exitCode, unsharded.exitCode]).toEqual([1, 1]);

  const partialRunIds = listRunIds(cwd, 'shards').filter((name) => !name.endsWith('2-of-4'));
  const partial = await runCli(cwd, ['merge', ...partialRunIds.map((name) => `shards/${name}`)]);
  expect(partial.stdout).toMatch(/\d+ trials unmeasured.*: shard 2\/4 is missing/);
  expect(partial.stderr).toContain('Missing shards, whose trials are unmeasured: 2/4.');
  expect(partial.exitCode).toBe(3);
});

const createModel = (info) => createScriptedModel([callSkill('ship')], info);
const writeSmallProject = () => writeProject({ trigger: { should: ['Ship a', 'Ship b'] } });
const runShard = (cwd, index, options = {}, count = 2) =>
  runEval(cwd, options.model ?? createModel(), { shard: { index, count }, ...options });

test.each([
  ['--seed', { seed: 1 }],
  ['number of repeats', { repeats: 2 }],
  ['models', { model: createModel({ digest: 'v2' }) }],
  ['sandbox', { sandbox: 'none' }],
  ['suites', {}, { 'evals/ship.yaml': 'repeats: 1\ntrigger: { should: [Ship a, Ship c] }' }],
  ['skills', {}, { 'skills/ship/scripts/push.sh': '#!/bin/sh\nexit 1' }],
  ['competing skills', {}, { 'skills/notes/SKILL.md': formatSkillFile('notes', 'Hi', 'Ships too') }],
])('shards that differ in %s are rejected', async (fieldLabel, options, edits = {}) => {
  const cwd = writeSmallProject();
  const first = await runShard(cwd, 1);
  writeFiles(cwd, edits);
  await expect(merge([first, await runShard(cwd, 2, options)], { cwd })).rejects.toThrow(
    `They differ in: ${fieldLabel}`,
  );
});

test('a duplicate shard, an unsharded run and an out-of-range index are rejected', async () => {
  const cwd = writeSmallProject();
  await expect(merge([await runShard(cwd, 1), await runShard(cwd, 1)], { cwd })).rejects.toThrow(
    'both contain shard 1/2',
  );
  await expect(merge([await runEval(cwd, createModel())], { cwd })).rejects.toThrow('is not a shard');
  for (const index of [0, 3]) await expect(runShard(cwd, index)).rejects.toThrow(`Invalid shard ${index}/2`);
});

test('a late shard completes an earlier merge, and surplus shards are empty', async () => {
  const cwd = writeSmallProject();
  const shards = [];
  for (const index of [1, 2, 3, 4, 5]) shards.push(await runShard(cwd, index, {}, 5));
  const { summary } = await merge([shards[2], await merge(shards.toSpliced(2, 1), { cwd })], { cwd });
  expect(summary.shards).toBeUndefined();
  expect(summary.results[0]).toMatchObject({ unmeasured: 0, fires: { rate: 1, cases: 2 } });
});

test('a shard fails only if one of its trials is unmeasured', async () => {
  const cwd = writeProject({ follow: [{ prompt: 'Go', expect: [{ command: 'git status' }] }] });
  const { evaluate } = await startOllamaFixture(cwd);
  const [controls, follow] = [await evaluate('--shard', '1/3'), await evaluate('--shard', '3/3')];
  expect([controls.exitCode, follow.exitCode]).toEqual([0, 3]);
  expect(follow.stdout).toContain('1 trial unmeasured: the virtual sandbox has no git');
});
