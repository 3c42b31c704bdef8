import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import {
  callSkill,
  createScriptedModel,
  createTextReply,
  runEval,
  writeProject,
} from '../support/project.ts';

test('compare takes three models, of one run or of two, and writes Markdown', async () => {
  const cwd = writeProject({
    trigger: { should: [...'abcdefgh'].map((letter) => `@team <b>${letter}</b> | x`) },
  });
  const models = [callSkill('ship'), createTextReply('No'), callSkill('ship')].map((turn, index) =>
    createScriptedModel([turn], { id: `m${index}` }),
  );
  const runCompare = async (...args) => (await runCli(cwd, ['compare', ...args])).stdout;
  const { run: first } = await runEval(cwd, models);
  expect(JSON.parse(await runCompare('--json')).comparisons).toMatchObject([
    { againstModel: 'm0', model: 'm1', verdict: 'worse', adjustedP: 2 * 2 ** -7 },
    { againstModel: 'm0', model: 'm2', verdict: 'inconclusive' },
  ]);
  const markdown = await runCompare('-m', 'm1,m0,m2', '--format', 'markdown');
  expect(markdown).toMatch(/^## skillgauge: 2 improvements\n/);
  expect(markdown).toContain('| `ship` | `m1 → m2` | trigger rate | 0% | 100% |');
  expect(markdown).toContain('better, 0/1 → 1/1: `@team <b>a</b> | x`');
  const { run: second } = await runEval(cwd, models);
  const { comparisons } = JSON.parse(
    await runCompare(first.id, second.id, '-m', 'm0,m1,m2', '--format', 'json'),
  );
  expect(comparisons.map(({ model, delta }) => [model, delta])).toEqual(
    models.map(({ info }) => [info.id, 0]),
  );
});
