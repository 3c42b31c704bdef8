import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { describeResult } from '../support/outcome.ts';
import { callBash, createScriptedModel, createTextReply, runEval, writeProject } from '../support/project.ts';

const ANSWERS = [
  [/"command":"make seed"/, 'required'],
  [/contents of the file books/, 'tea,3'],
  [/value for <job>/, '812'],
  [/value for/, 'shop'],
  [/message in which/, 'Do the monthly run'],
  [/response from/, '{"owner": "sam"}'],
  [/mcp__chat__send returns/, 'sent'],
];

/** The writer answers only the numbered questions in `ANSWERS`, and any other request with `drafts`. */
async function runCases(
  body,
  { suite = 'trigger: { should: [Go] }\n', files = {}, drafts = ['Ship it now'] } = {},
) {
  const cwd = writeProject(suite, {
    'skills/ship/SKILL.md': formatSkillFile('ship', body),
    ...files,
  });
  const server = await startFakeOllama((request) => {
    const questions = request.body.messages.at(-1).content.match(/^\d+\. .*/gm);
    const answers = questions?.map((text) => ANSWERS.find(([pattern]) => pattern.test(text))?.[1]) ?? drafts;
    return createTextReply(
      JSON.stringify(Object.fromEntries(answers.map((text, index) => [index + 1, text]))),
    );
  });
  const args = ['cases', 'ship', '--with', 'ollama/m', '--count', '1'];
  const { stdout, stderr } = await runCli(cwd, args, { env: { OLLAMA_HOST: server.url } });
  return { cwd, stdout, stderr, follow: parse(readFileSync(join(cwd, 'evals/ship.yaml'), 'utf8')).follow };
}

test('a draft has the files and stubs that a model needs, and accepts its own values', async () => {
  const body = '1. Run `cd books`.\n2. Run `wc -l expenses.csv`.\n3. Run `gh release create v1.0`.';
  const { cwd, follow } = await runCases(body);
  expect(follow).toMatchObject([
    {
      prompt: 'Do the monthly run',
      files: { 'books/expenses.csv': 'tea,3' },
      stubs: { 'gh release create': {} },
    },
  ]);
  const model = createScriptedModel([
    callBash('cd books && wc -l expenses.csv && gh release create v2.3'),
    createTextReply('Done'),
  ]);
  expect(describeResult((await runEval(cwd, model, { only: 'follow' })).result)).toBe('pass');
});

test('a draft supplies variables, responses, tools and replies', async () => {
  const body = [
    '1. Run `curl -s https://ci.example.test/$PROJECT/jobs/<job>`.',
    '2. Ask the user whether to go on.',
    '3. Call `mcp__chat__send`.',
    '4. Run `git push origin main`.',
    '5. Tell the user. If they object, run `gh run cancel 5`.',
  ];
  expect((await runCases(body.join('\n'))).follow).toEqual([
    {
      name: 'all goes well',
      prompt: 'Do the monthly run (job: 812)',
      env: { PROJECT: 'shop' },
      stubs: { 'git push': { stdout: 'ok' }, 'gh run cancel': { stdout: 'ok' } },
      http: { 'https://ci.example.test/*': { body: '{"owner": "sam"}' } },
      mcp: { chat: { send: { result: 'sent' } } },
      replies: ['Yes, go on.'],
      expect: [{ ran: ['curl', 'git push'] }],
    },
  ]);
});

test('a draft whose script fails is not written', async () => {
  const files = { 'skills/ship/scripts/check.sh': '#!/bin/sh\necho broken; exit 2\n' };
  const { follow, stderr } = await runCases('1. Run `{skill_dir}/scripts/check.sh`.', { files });
  expect(follow).toBeUndefined();
  expect(stderr).toMatch(/"all goes well" is not added: .*check.sh.* fails in the sandbox: broken/);
});

test("a skill without commands gets the writer's assertions, and never a heading", async () => {
  const drafts = ['The reply uses the brand colours.', '**Main Colors:**'];
  const { follow } = await runCases('**Main Colors:**\n\n- Dark: #141413', { drafts });
  expect(follow[0].expect).toEqual([{ judge: drafts[0] }]);
});

test('a reading is proposed for an unclear command, and only a saved one shapes the drafts', async () => {
  const body = '1. Check what `make seed` says.\n2. Run `gh run list`.\n\nIf a step fails, stop.';
  const proposed = await runCases(body);
  expect(proposed.stdout).toContain('reading:\n  - line: 6\n    command: make seed\n    class: required');
  expect(proposed.follow[0].expect).toEqual([{ ran: ['gh run list'] }]);
  const suite = 'reading: [{ line: 6, class: required }]\nfollow: [{ prompt: Go, expect: [{ steps: 1 }] }]\n';
  expect((await runCases(body, { suite })).follow[1].stubs['make seed']).toMatchObject({ exit: 1 });
});
