import { expect, test } from 'vitest';
import { compare, evaluate, lint, merge } from '../../src/index.ts';
import { listRunIds, omitVolatileFields, SUITE, startOllamaFixture } from '../ci/support.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { createTestHost, writeProject } from '../support/project.ts';

const toJson = (value) => JSON.parse(JSON.stringify(value));

async function startProject() {
  const cwd = writeProject(
    { ...SUITE, repeats: 1 },
    { 'skills/notes/SKILL.md': formatSkillFile('notes', '1. Consider running `ls`.') },
  );
  const server = await startOllamaFixture(cwd);
  const options = { host: createTestHost(cwd, server.env), models: ['ollama/m'], sandbox: 'virtual' };
  return { cwd, server, options };
}

test.for([
  [0, [], {}],
  [
    1,
    ['--max-false-fires', '0', '--min-follows', '1', '--min-fires', '1'],
    { thresholds: { falseFires: 0, follows: 1, fires: 1 } },
  ],
  [0, ['--shard', '1/2'], { shard: { index: 1, count: 2 } }],
])(
  '`eval` and `evaluate` return the same JSON and exit code %d with %j',
  async ([exitCode, flags, settings]) => {
    const { server, options } = await startProject();
    const command = await server.evaluate('--json', ...flags);
    const result = await evaluate({ ...options, ...settings, fresh: true });
    expect([command.exitCode, result.exitCode]).toEqual([exitCode, exitCode]);
    expect(omitVolatileFields(JSON.parse(command.stdout))).toEqual(
      toJson(omitVolatileFields({ ...result.summary, spent: result.spent, untested: result.untested })),
    );
  },
);

test('`merge`, `compare` and `lint` return the same JSON as their functions', async () => {
  const { cwd, options } = await startProject();
  const readJson = async (...args) => JSON.parse((await runCli(cwd, [...args, '--json'])).stdout);
  const shards = await Array.fromAsync([1, 2], (index) =>
    evaluate({ ...options, shard: { index, count: 2 }, reports: 'shards' }),
  );
  const { summary, spent, untested } = await merge(shards, options);
  expect(omitVolatileFields(await readJson('merge', 'shards'))).toEqual(
    toJson(omitVolatileFields({ ...summary, spent, untested })),
  );
  const runIds = listRunIds(cwd);
  expect(await readJson('compare', ...runIds)).toEqual(toJson(await compare(...runIds, options)));
  const { findings } = await lint({ host: options.host });
  expect(findings).not.toEqual([]);
  expect((await readJson('lint')).diagnostics.map(({ rule, line }) => [rule, line])).toEqual(
    findings.map(({ rule, line }) => [rule, line]),
  );
});
