import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'shell-quote';
import { expect, test, vi } from 'vitest';
import { getRunOutcome } from '../../src/api/outcome.ts';
import { showTrial } from '../../src/api/show.ts';
import { formatTable } from '../../src/cli/views/table.ts';
import { getPrompt, listRunIds, startOllamaFixture } from '../ci/support.ts';
import { runCli } from '../support/cli.ts';
import {
  callBash,
  callSkill,
  createScriptedModel,
  createTestHost,
  createTextReply,
  getControlReply,
  runEval,
  writeProject,
} from '../support/project.ts';

const SUITE = `repeats: 2
trigger:
  should:
    - Ship it
    - Miss it
follow:
  - name: deploy
    prompt: Go
    http: { "POST https://ci.example.test/jobs": { body: queued } }
    expect:
      - steps: 1-2
      - reply_contains: Done
`;
const COMMAND =
  "/skills/ship/scripts/check.sh; curl -s -d job=1 https://ci.example.test/jobs; printf '\\033[2J'";

function getReply(request) {
  const prompt = getPrompt(request);
  if (prompt !== 'Go')
    return getControlReply(prompt) ?? (prompt === 'Ship it' ? callSkill('ship') : createTextReply('No.'));
  return request.body.messages.at(-1).content.includes('check ok')
    ? createTextReply('Done')
    : callBash(COMMAND);
}

const show = (cwd, input) =>
  showTrial(input, { host: createTestHost(cwd, {}), emitWarning: expect.unreachable });

test('eval ends with a summary, and each show command that it prints selects that failure', async () => {
  const cwd = writeProject(SUITE, { 'evals/notes.yaml': 'trigger: { should_not: [Sing] }' });
  const { evaluate } = await startOllamaFixture(cwd, getReply);
  const { stdout, exitCode } = await evaluate('--min-fires', '90%', '--reports', 'my runs');
  expect(exitCode).toBe(1);
  expect(stdout.split('\n').slice(-6)).toEqual([
    'Cases passed   ollama/m',
    'notes          1/1',
    'ship           1/3 ✗ threshold',
    '',
    'Cases: 2 passed, 2 failed, 0 unmeasured',
    expect.stringMatching(
      /^Exit code 1: ship on ollama\/m: expected trigger rate at least 90%, measured 50%/,
    ),
  ]);
  const commands = stdout.match(/(?<=skillgauge )show .*/g);
  const [missed, followed] = await Promise.all(commands.map((command) => runCli(cwd, parse(command))));
  expect(missed.stdout).toMatch(
    /should trigger: "Miss it" {2}evals\/ship.yaml:5\n.*repeat 1 of 2 \(fail, fail\)/,
  );
  for (const text of [
    '│ check ok',
    'HTTP POST https://ci.example.test/jobs → 200\n    │ job=1',
    '␛[2J',
    '✓ followed  line 6',
    '✗ violated  line 7',
    'Only a judge can check it',
    '✗ fail  steps 1, 2',
    '✓ pass  reply contains "Done"',
  ])
    expect(followed.stdout).toContain(text);
}, 120_000);

test('show selects by case, model and repeat, and lists the available values otherwise', async () => {
  const cwd = writeProject(SUITE);
  const models = [
    createScriptedModel([callSkill('ship')], { id: 'a' }),
    createScriptedModel([], { id: 'b' }),
  ];
  await runEval(cwd, models, { only: 'trigger' });
  for (const [input, model, title, repeat, status] of [
    [{}, 'b', 'Ship it', 1, 'fail'],
    [{ model: 'a' }, 'a', 'Ship it', 1, 'pass'],
    [{ case: 'miss*', repeat: 2 }, 'b', 'Miss it', 2, 'fail'],
    [{ case: 'evals/ship.yaml:5', model: 'a' }, 'a', 'Miss it', 1, 'pass'],
  ])
    expect(await show(cwd, input)).toMatchObject({ model, case: { title }, repeat, status });
  for (const input of [
    { model: 'c' },
    { case: 'x' },
    { case: '' },
    { repeat: 3 },
    { skill: 'x' },
    { baseline: true },
  ])
    await expect(show(cwd, input)).rejects.toMatchObject({ code: 'no-trial' });
});

test.each([{ protocol: 'native' }, { protocol: 'json' }, { protocol: 'text', plain: true }])(
  'the stored prompt equals the request, also for a reused trial: %o',
  async (options) => {
    const cwd = writeProject({ trigger: { should: ['Ship it'] } });
    const model = createScriptedModel([createTextReply('No.')]);
    for (const _ of [1, 2]) await runEval(cwd, model, { ...options, controls: false });
    const { prompt, transcript } = await show(cwd, { prompt: true });
    const [{ system, tools, messages }] = model.requests;
    expect(transcript.reusedFrom).toBeDefined();
    expect(prompt).toMatchObject({ system, tools });
    expect(prompt.examples).toEqual(messages.slice(0, -1).map(({ role, text }) => ({ role, text })));
  },
);

test('the outcome explains exit codes 0 and 3, and --bail stops at the first failure', async () => {
  const cwd = writeProject({
    trigger: { should: ['a', 'b', 'c'] },
    follow: [
      { prompt: 'Go', expect: [{ judge: 'Is polite' }] },
      { prompt: 'Stop', expect: [{ reply_contains: 'x' }] },
    ],
  });
  const model = createScriptedModel([], { local: true });
  const bailed = await runEval(cwd, model, { bail: true });
  expect(model.requests).toHaveLength(1);
  expect(getRunOutcome(bailed)).toMatchObject({ exitCode: 1, reasons: [expect.stringContaining('--bail')] });
  expect(getRunOutcome(await runEval(cwd, model, { only: 'trigger' })).reasons).toEqual([
    'no threshold is set',
  ]);
  expect(getRunOutcome(await runEval(cwd, model))).toEqual({
    exitCode: 3,
    caseCounts: { passed: 0, failed: 4, unmeasured: 1 },
    reasons: [expect.stringMatching(/^ship on scripted: 1 unmeasured trial \(a judge is needed/)],
  });
});

test('--verbose, --quiet, --prompt and report --open', async () => {
  const cwd = writeProject(SUITE, { 'bin/browser': '#!/bin/sh\necho "$1" > opened.txt\n' });
  const { evaluate } = await startOllamaFixture(cwd, getReply);
  const verbose = await evaluate('ship', '--only', 'trigger', '--verbose');
  expect(verbose.stdout).toContain('user\n    │ Miss it');
  expect(verbose.stdout).not.toContain('│ Ship it');
  const quiet = await evaluate('ship', '--only', 'trigger', '--quiet');
  expect(quiet.stdout).toMatch(/^Run: .*\nReport: .*\n\nCases passed/);
  expect(quiet.stderr).not.toContain('trials');

  expect((await evaluate('ship', '--prompt', 'Ship it')).stdout).toContain('loaded ship in 2 of 2');
  const withoutSuite = await evaluate('notes', '--prompt', 'Ship it', '--repeats', '1');
  expect(withoutSuite.stdout).toMatch(/1 competing skill\nollama\/m +loaded ship in 1 of 1/);
  const shown = await runCli(cwd, parse(/skillgauge (show .*)/.exec(withoutSuite.stdout)[1]));
  expect(shown.stdout).toMatch(/Prompt as sent\n {2}system\n.*Ships the site/s);
  expect(listRunIds(cwd)).toHaveLength(2);

  chmodSync(join(cwd, 'bin/browser'), 0o755);
  await runCli(cwd, ['report', '--open'], { env: { BROWSER: join(cwd, 'bin/browser') } });
  await vi.waitUntil(() => existsSync(join(cwd, 'opened.txt')), 20_000);
  await expect.poll(() => readFileSync(join(cwd, 'opened.txt'), 'utf8')).toMatch(/report\.html\n$/);
  expect((await runCli(cwd, ['report', '--open', '--format', 'json'])).exitCode).toBe(2);
}, 120_000);

test('tables align wide and styled text, and accept 200,000 rows', () => {
  expect(
    formatTable([
      ['日本', 'a'],
      ['\x1b[1mb\x1b[22m', 'c\nd'],
    ]),
  ).toBe('日本   a\n\x1b[1mb\x1b[22m      c\n       d');
  expect(formatTable(Array(200_000).fill(['a', 'b']))).toHaveLength(200_000 * 6 - 1);
});
