import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { callSkill, createScriptedModel, runEval, writeProject } from '../support/project.ts';
import { createTempDirectory, writeFiles } from '../support/temp-directory.ts';
import { createSkill } from './repository.ts';

const createSuite = (tags = true) => ({
  trigger: {
    should: [{ prompt: 'Ship src/app.js (now)', ...(tags && { tags: 'smoke, fast' }) }, 'Ship "it"?'],
    should_not: [{ prompt: 'Sing', ...(tags && { tags: ['Smoke'] }) }],
  },
  follow: [
    { name: 'clean tree', prompt: 'Go', ...(tags && { tags: ['slow'] }), expect: [{ reply_contains: 'x' }] },
  ],
});
const IMPORTED_FILES = {
  'skills/notes/evals/eval_queries.json': '[{"query":"Take notes","should_trigger":true,"tags":["smoke"]}]',
  'skills/notes/evals/minutes/prompt.md': '---\ntags: [slow]\nmax_turns: 2\n---\nWrite minutes',
  'skills/notes/evals/minutes/graders/skill.md': '---\ntype: tool_used\ntool: Skill\n---\n',
};
const createModel = () => createScriptedModel([callSkill('ship')]);
const listPrompts = ({ run }) =>
  run.suites.flatMap(({ cases }) => cases.flatMap(({ control, prompt }) => (control ? [] : prompt))).sort();

test.each([
  [{ tags: ['smoke'] }, ['Ship src/app.js (now)', 'Sing', 'Take notes']],
  [{ tags: ['fast', 'slow'] }, ['Go', 'Ship src/app.js (now)', 'Write minutes']],
  [{ tags: ['slow'], only: 'follow' }, ['Go']],
  [{ cases: ['ship*'] }, ['Ship "it"?', 'Ship src/app.js (now)']],
  [{ cases: ['Ship src/app.js (now)', '*"it"*'] }, ['Ship "it"?', 'Ship src/app.js (now)']],
  [{ cases: ['clean*', 'min?tes'] }, ['Go', 'Write minutes']],
  [{ cases: ['S*'], tags: ['fast'] }, ['Ship src/app.js (now)']],
])('%j selects its cases', async (filter, expected) => {
  const cwd = writeProject(createSuite(), IMPORTED_FILES);
  expect(listPrompts(await runEval(cwd, createModel(), { ...filter, repeats: 1 }))).toEqual(expected);
});

test.each([
  [{ tags: ['smoke', 'smok'] }, 'No case has the tag "smok"'],
  [{ cases: ['clean'] }, 'No case matches "clean"'],
  [{ tags: ['slow'], only: 'trigger' }, 'No case satisfies'],
  [{ tags: 'slow' }, 'must be a list'],
  [{ tags: ['smoke'], thresholds: { follows: 1 } }, 'no selected case measures it'],
])('%j is rejected', async (filter, message) => {
  await expect(runEval(writeProject(createSuite()), createModel(), filter)).rejects.toThrow(message);
});

test('adding tags reuses every stored trial', async () => {
  const cwd = writeProject(createSuite(false));
  const before = await runEval(cwd, createModel());
  writeFiles(cwd, { 'evals/ship.yaml': JSON.stringify({ repeats: 1, ...createSuite() }) });
  const model = createModel();
  const after = await runEval(cwd, model, { against: before.run.id });
  expect(model.requests).toEqual([]);
  expect(after.compared.changes.cases).toEqual([]);
});

test('skills with no suite are named, but copies and test data are not', async () => {
  const cwd = writeProject(createSuite(), {
    ...createSkill('ship', 'Ships the site', 'Copy', '.claude/skills'),
    ...createSkill('rival', 'Competes', 'Fixture', 'evals/rivals'),
    ...createSkill('deep', 'Is in a plugin', 'Go', 'plugins/a/skills'),
    ...createSkill('tested', 'Has a suite', 'Go', 'plugins/a/skills'),
    'plugins/a/skills/tested/evals/suite.yaml': 'trigger: { should: [Test] }',
    'evals/ship.yaml': JSON.stringify({ skill: '../skills/ship', repeats: 1, ...createSuite() }),
  });
  expect(await runEval(cwd, createModel())).toMatchObject({ exitCode: 0, untested: ['notes', 'deep'] });
  expect(await runEval(cwd, createModel(), { requireSuites: true })).toMatchObject({ exitCode: 1 });
  expect(await runEval(cwd, createModel(), { requireSuites: true, targets: ['ship'] })).toMatchObject({
    exitCode: 0,
  });
  writeFiles(cwd, { 'skillgauge.yaml': 'require_suites: true\nonly: trigger' });
  const result = await runEval(cwd, createModel(), { targets: ['skills'] });
  expect(result).toMatchObject({ exitCode: 1, untested: ['notes'], result: { follows: null } });
});

test('the flags select cases, and --require-suites exits 1 even with no suite at all', async () => {
  const flags = ['--dry-run', '--json', '--tag', 'smoke,slow', '--case', 's*', '--case', 'clean*'];
  const { stdout, stderr, exitCode } = await runCli(writeProject(createSuite()), ['eval', ...flags]);
  expect(JSON.parse(stdout).plan).toMatchObject([{ skill: 'ship', triggerCases: 2, followCases: 1 }]);
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining('No suite for 1 skill: notes')]);
  const cwd = createTempDirectory(createSkill('bare', 'Has no suite'));
  for (const args of [['--dry-run'], ['bare']])
    expect(await runCli(cwd, ['eval', '--require-suites', ...args])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('bare'),
    });
});
