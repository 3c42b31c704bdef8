import { expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import {
  callBash,
  callSkill,
  createCall,
  createScriptedModel,
  createTextReply,
  runEval,
} from '../support/project.ts';
import { createTempDirectory, writeFiles } from '../support/temp-directory.ts';

const createProject = (files) =>
  createTempDirectory({
    'skills/bake/SKILL.md': formatSkillFile('bake'),
    'skills/brew/SKILL.md': formatSkillFile('brew'),
    ...files,
  });
const formatCase = (pattern, context = '{}') =>
  `runs: 1\nexecution: { prompt: Do what order.txt asks }\ncontext: ${context}\ngraders: [{ type: tool_used, tool: Skill, input_match: ${pattern} }]`;
/** Loads `bake` only if order.txt asks for rye. */
const createReadingModel = () =>
  createScriptedModel(({ step, request }) => {
    if (step === 0) return createCall('Read', { path: 'order.txt' });
    return request.messages.at(-1).results[0].text.includes('rye')
      ? callSkill('bake')
      : createTextReply('No');
  });

test.each([
  ['echo rye > order.txt', 'virtual'],
  ['cp -r "$(dirname "$0")/data/." .', 'virtual'],
  [
    'here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd); cp "$here/data/order.txt" .; test ! -e "$here/case.yaml"',
    'auto',
  ],
])('a trigger case has the workspace that %j creates', async (script, sandbox) => {
  const cwd = createProject({
    'evals/order/case.yaml': formatCase('bake', '{ scaffold_script: make.sh }'),
    'evals/order/make.sh': script,
    'evals/order/data/order.txt': 'rye',
  });
  expect((await runEval(cwd, createReadingModel(), { sandbox })).result.fires).toMatchObject({ rate: 1 });
});

test('a trigger trial is reused only while its fixtures are unchanged', async () => {
  const cwd = createProject({
    'evals/bake/evals.json': JSON.stringify([
      { query: 'Do what order.txt asks', should_trigger: true, files: ['order.txt'] },
    ]),
  });
  const requestCounts = [];
  for (const order of ['rye '.repeat(2000), 'rye '.repeat(2000), 'ale']) {
    writeFiles(cwd, { 'evals/bake/order.txt': order });
    const model = createReadingModel();
    const { result } = await runEval(cwd, model, { repeats: 1 });
    requestCounts.push([model.requests.length, result.fires.rate]);
  }
  expect(requestCounts).toEqual([
    [2, 1],
    [0, 1],
    [2, 0],
  ]);
});

test.each(['{ scaffold_script: fail.sh }', '{ history_file: history.jsonl }', '{ add_dirs: [missing] }'])(
  'a trigger case with %s is unmeasured, and the other cases run',
  async (context) => {
    const cwd = createProject({
      'evals/a/case.yaml': formatCase('bake', context),
      'evals/a/fail.sh': 'exit 3',
      'evals/b/case.yaml': formatCase('brew'),
    });
    const { summary } = await runEval(cwd, createScriptedModel([callSkill('brew'), createTextReply('Done')]));
    expect(summary.results.map(({ skill, fires }) => [skill, fires?.rate ?? null])).toEqual([
      ['bake', null],
      ['brew', 1],
    ]);
  },
);

test('any skill that a pattern accepts passes, and is no collision', async () => {
  const cwd = createProject({ 'evals/a/case.yaml': formatCase('bake|brew') });
  const { result, summary } = await runEval(
    cwd,
    createScriptedModel([callSkill('brew'), createTextReply('Done')]),
  );
  expect([result.fires.rate, summary.routing[0].collisions]).toEqual([1, []]);
});

test.each([
  ['{ type: file-not-contains, config: { path: a, value: bad } }', ['true'], 1],
  ['{ type: file-not-contains, config: { path: a, value: bad } }', ['echo bad > a'], 0],
  ['{ type: tool-call-count, config: { max: 1 } }', ['true'], 1],
  ['{ type: tool-call-count, config: { max: 1 } }', ['true', 'ls'], 0],
  ['{ type: diff-empty }', ['ls'], 1],
  ['{ type: diff-empty }', ['mkdir d; touch d/.a'], 0],
])("Vally's %s after %j has the rate %d", async (grader, commands, rate) => {
  const cwd = createProject({
    'evals/bake/eval.yaml': `config: { runs: 1 }\nstimuli: [{ prompt: Go, graders: [${grader}] }]`,
  });
  const { result } = await runEval(
    cwd,
    createScriptedModel([...commands.map(callBash), createTextReply('Done')]),
  );
  expect(result.follows.rate).toBe(rate);
});
