import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { renderRouting } from '../../src/cli/views/routing.ts';
import { getSummaryExitCode } from '../../src/eval/score/summary.ts';
import { ModelError } from '../../src/runtime/models/model-error.ts';
import { formatSkillFile } from '../support/cli.ts';
import {
  callBash,
  callSkill,
  createCall,
  createScriptedModel,
  createTextReply,
  runEval,
  writeProject,
} from '../support/project.ts';

const SUITE = { trigger: { should: ['Ship it'] } };
const LS_CALL = createCall('Ls', {});

test.each([
  ['in the first call', [callSkill('ship')], 1, 1],
  ['after a tool and another skill', [LS_CALL, callSkill('notes'), callSkill('ship')], 1, 3],
  ['by reading its file', [createCall('Read', { path: '/skills/ship/SKILL.md' })], 1, 1],
  ['too late', [LS_CALL, LS_CALL, LS_CALL, callSkill('ship')], 0, 3],
  ['only in the reply text', [createTextReply('I will use the ship skill.')], 0, 1],
])('a skill loaded %s', async (_, turns, rate, requestCount) => {
  const model = createScriptedModel(turns);
  expect((await runEval(writeProject(SUITE), model)).result.fires.rate).toBe(rate);
  expect(model.requests).toHaveLength(requestCount);
});

test('ten concurrent trials all count, and see no installed copy of the skill', async () => {
  const cwd = writeProject(
    { ...SUITE, repeats: 10 },
    {
      '.home/.claude/skills/ship/SKILL.md': formatSkillFile('ship', 'Old.', 'INSTALLED'),
      '.home/.claude/skills/other/SKILL.md': formatSkillFile('other'),
    },
  );
  const model = createScriptedModel([LS_CALL, callSkill('notes'), callSkill('ship')]);
  const { result } = await runEval(cwd, model, { concurrency: 10 });
  expect(result).toMatchObject({ fires: { rate: 1, cases: 1 }, trials: 10, unmeasured: 0 });
  expect(model.requests[0].system).toMatch(
    /# Available skills\n.*\n- notes: Does notes\n- ship: Ships the site$/,
  );
  expect(
    new Set(model.requests.filter(({ messages }) => messages.length === 1).map(({ seed }) => seed)).size,
  ).toBe(10);
});

test('a trial cannot find a suite, wherever it is stored', async () => {
  const answers = JSON.stringify([{ query: 'SECRET', should_trigger: false }]);
  const cwd = writeProject(SUITE, {
    'skills/ship/evals/queries.json': answers,
    'skills/ship/eval_queries.json': '[{"query": "SECRET 2", "should_trigger": false}]',
    'skills/notes/evals/a.json': answers,
    'skills/ship/.env': 'KEY=SECRET',
  });
  const model = createScriptedModel([
    callBash('grep -rl SECRET /skills /workspace; grep -rl "build ok" /skills'),
  ]);
  await runEval(cwd, model, { targets: ['ship'] });
  expect(model.requests.at(-1).messages.at(-1).results[0].text.trim()).toBe('/skills/ship/scripts/build.sh');
});

test('rates weigh cases equally, and exclude unmeasured trials', async () => {
  let flakyRequestCount = 0;
  const model = createScriptedModel(({ prompt }) => {
    if (prompt === 'lost' || (prompt === 'flaky' && flakyRequestCount++ > 0))
      throw new ModelError('timeout', 'No reply.');
    return prompt === 'never' || prompt === 'fine' ? createTextReply('No.') : callSkill('ship');
  });
  const suite = {
    repeats: 3,
    trigger: { should: ['flaky', 'never', 'lost'], should_not: ['fine', 'wrong'] },
    thresholds: { fires: 0.1, false_fires: 0.1 },
  };
  const { result, summary } = await runEval(writeProject(suite), model);
  expect(result).toMatchObject({
    fires: { rate: 0.5, cases: 2 },
    falseFires: { rate: 0.5, cases: 2 },
    follows: null,
    unmeasured: 5,
  });
  expect(result.thresholds.map(({ status }) => status)).toEqual(['unmeasured', 'fail']);
  expect(getSummaryExitCode(summary)).toBe(3);
});

test('a threshold that is met exactly passes', async () => {
  const should = Array.from({ length: 10 }, (_, index) => `case ${index}`);
  const model = createScriptedModel(({ prompt }) =>
    prompt === 'case 0' ? createTextReply('No.') : callSkill('ship'),
  );
  const cwd = writeProject({ trigger: { should }, thresholds: { fires: '90%' } });
  expect(getSummaryExitCode((await runEval(cwd, model)).summary)).toBe(0);
  expect(getSummaryExitCode((await runEval(cwd, model, { thresholds: { fires: 0.91 } })).summary)).toBe(1);
});

test.each([
  ['never loads a skill', createTextReply('Hm.'), ['fail', 'pass']],
  ['always loads one', callSkill('ship'), ['pass', 'fail']],
])('the controls flag a model that %s', async (_, { text = '', calls = [] }, statuses) => {
  const message = { role: 'assistant', text, calls: calls.map((call) => ({ id: 'a', ...call })) };
  const model = {
    ...createScriptedModel([]),
    complete: async () => ({ message, stop: 'done', usage: { input: 1, output: 1 } }),
  };
  const { result } = await runEval(writeProject(SUITE), model);
  expect(result.controls.map(({ status }) => status)).toEqual(statuses);
  expect(result.trials).toBe(1);
});

test("a skill's name called as a tool fires and is counted as repaired, unless the run is plain", async () => {
  const model = createScriptedModel([createCall('ship', {})]);
  expect((await runEval(writeProject(SUITE), model)).result).toMatchObject({
    fires: { rate: 1 },
    repaired: 1,
  });
  const { result } = await runEval(writeProject(SUITE), model, { plain: true });
  expect(result).toMatchObject({ fires: { rate: 0 }, repaired: 0 });
  expect(result.failures[0].reasons[0].reason).toContain('1 malformed call');
});

test('routing reports which skill fired for each prompt, and lists the collisions', async () => {
  const skillsByPrompt = { a: 'ship', b: 'notes', c: 'notes', d: 'notes', e: 'ship', f: 'notes' };
  const model = createScriptedModel(({ prompt, step }) =>
    step === 0 && skillsByPrompt[prompt] ? callSkill(skillsByPrompt[prompt]) : createTextReply('Done.'),
  );
  const suite = {
    trigger: {
      should: ['a', 'b', 'c'],
      should_not: [{ prompt: 'd', instead: 'notes' }, { prompt: 'e', instead: 'notes' }, 'f', 'g'],
    },
  };
  const [{ routes, collisions }] = (await runEval(writeProject(suite), model)).summary.routing;
  expect(routes.map(({ meant, took, trials }) => `${meant}>${took} ${trials}`)).toEqual([
    'ship>ship 1',
    'ship>notes 2',
    'notes>notes 1',
    'notes>ship 1',
    'null>notes 1',
    'null>null 1',
  ]);
  expect(collisions).toEqual([
    { meant: 'ship', took: 'notes', trials: 2, of: 3, example: 'b' },
    { meant: 'notes', took: 'ship', trials: 1, of: 2, example: 'e' },
  ]);
});

test('a suite whose skill was deleted is not assigned to the remaining skill', async () => {
  const cwd = writeProject(SUITE);
  rmSync(join(cwd, 'skills/ship'), { recursive: true });
  await expect(runEval(cwd, createScriptedModel([]))).rejects.toThrow(
    'Cannot tell which skill this suite is for',
  );
});

test('the routing table has a row only for an expected outcome', () => {
  const routes = [
    { meant: 'notes', took: 'notes', trials: 1 },
    { meant: 'ship', took: 'other', trials: 2 },
    { meant: 'ship', took: null, trials: 3 },
  ];
  const [table] = renderRouting(
    { model: 'm', routes, collisions: [], unmeasured: 0 },
    { bold: String, dim: String },
  );
  expect(
    table
      .split('\n')
      .slice(2)
      .map((row) => row.trim().split(/ +/).join(' ')),
  ).toEqual(['1 notes 1 · · ·', '3 ship · 2 · 3']);
});
