import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findSuites } from '../../src/eval/suite/find.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import {
  callScript,
  createScriptedModel,
  createTestHost,
  createTextReply,
  runEval,
  STEPS,
  writeProject,
} from '../support/project.ts';

async function runCases(cwd, ...args) {
  const server = await startFakeOllama(({ body }, index) => {
    const texts = ['ship IT', `Note: bug #${index}`, `[${index}] true`];
    return createTextReply(
      JSON.stringify(
        Object.fromEntries(body.format.required.map((key, keyIndex) => [key, texts.toReversed()[keyIndex]])),
      ),
    );
  });
  return runCli(cwd, ['cases', 'ship', '--with', 'ollama/m', '--count', '3', ...args], {
    env: { OLLAMA_HOST: server.url },
  });
}
const listCases = async (cwd) =>
  (await findSuites(['ship'], createTestHost(cwd))).suites.flatMap(({ cases }) => cases);

test('appends labelled drafts, and preserves existing cases, comments and line endings', async () => {
  const before = [
    '# Mine',
    'trigger:',
    '  should:',
    '    - Ship it # from a ticket',
    '    - Ship fix #12',
    '    - 1.10',
    '  should_not:',
    '',
  ];
  const cwd = writeProject(before.join('\r\n'));
  const readSuite = () => readFileSync(join(cwd, 'evals/ship.yaml'), 'utf8');
  await runCases(cwd, '--dry-run');
  expect(readSuite()).toBe(before.join('\r\n'));

  expect((await runCases(cwd)).stdout).toContain('Added 7 cases to evals/ship.yaml');
  expect(readSuite().split('\r\n')).toEqual(expect.arrayContaining(before));
  expect(readSuite().match(/# model-labelled by ollama\/m\r\n/g)).toHaveLength(7);
  const cases = await listCases(cwd);
  expect(cases.filter(({ shouldFire }) => shouldFire).map(({ prompt }) => prompt)).toEqual([
    'Ship it',
    'Ship fix #12',
    '1.10',
    '[0] true',
    'Note: bug #0',
  ]);
  expect(cases.filter(({ instead }) => instead)).toMatchObject([{ shouldFire: false, instead: 'notes' }]);
});

test('a conditional instruction that is no numbered step gets a judged case', async () => {
  const instruction = 'If the release is late, apologise to the user.';
  const cwd = writeProject({ trigger: { should: ['Ship it'] } });
  appendFileSync(join(cwd, 'skills/ship/SKILL.md'), `\n\n## Tone\n\n${instruction}\n`);
  expect((await runCases(cwd)).stdout).toContain('Added');
  expect((await listCases(cwd)).flatMap(({ expect: checks = [] }) => checks)).toContainEqual(
    expect.objectContaining({ expectation: `The assistant follows this instruction: ${instruction}` }),
  );
});

test('a skill with no suite gets one whose follow cases exercise its steps and its failure handling', async () => {
  const cwd = writeProject({});
  rmSync(join(cwd, 'evals'), { recursive: true });
  await runCases(cwd);
  const model = createScriptedModel(({ step, request }) =>
    request.messages.at(-1).results[0].isError
      ? createTextReply('It failed.')
      : step < 4
        ? callScript(STEPS[step])
        : createTextReply('Done.'),
  );
  const { result } = await runEval(cwd, model, { only: 'follow' });
  expect(result.follows).toMatchObject({ rate: 1, cases: 2 });
  expect(result.instructions.map(({ status }) => status)).not.toContain('never-exercised');

  await runCases(cwd);
  expect((await listCases(cwd)).filter(({ kind }) => kind === 'follow')).toHaveLength(2);
});

test('an instruction about a failure gets a failing stub, though it does not say to stop', async () => {
  const body = '1. Run `{skill_dir}/scripts/check.sh`.\n\nIf the script fails, tell the user its error.';
  const cwd = writeProject('follow:\n  - { prompt: Go, expect: [{ steps: 1 }] }\n', {
    'skills/ship/SKILL.md': formatSkillFile('ship', body),
  });
  await runCases(cwd);
  expect((await listCases(cwd)).filter(({ kind }) => kind === 'follow').slice(1)).toMatchObject([
    { stubs: { 'scripts/check.sh': { exit: 1 } } },
  ]);
});

async function runCasesWithReply(cwd, script, ...args) {
  const server = await startFakeOllama(script);
  return runCli(cwd, ['cases', 'ship', '--with', 'ollama/m', ...args], {
    env: { OLLAMA_HOST: server.url },
  });
}
const SUITE = 'trigger:\n  should:\n    - Ship it\n';

test.each([
  ['Sorry, I cannot do that.', /0 received[\s\S]*missing: the reply was "Sorry, I cannot do that."/],
  ['{"error": "No thanks"}', /0 received/],
  ['{"1": "Sorry, I cannot do that."}', /3 received, 3 rejected[\s\S]*it is a refusal/],
  ['{"1": "ship IT"}', /it is a duplicate/],
])('the reply %s is reported, and adds nothing', async (reply, expectedMessage) => {
  const cwd = writeProject(SUITE);
  const { exitCode, stderr } = await runCasesWithReply(cwd, () => createTextReply(reply));
  expect([exitCode, stderr]).toEqual([3, expect.stringMatching(expectedMessage)]);
  expect(stderr).toContain('40 drafts requested');
  expect(readFileSync(join(cwd, 'evals/ship.yaml'), 'utf8')).toBe(SUITE);
});

test('the drafts are printed even if the suite cannot be written', async () => {
  const cwd = writeProject(SUITE, { '.home/.local': 'a file, not a directory' });
  const { exitCode, stdout, stderr } = await runCases(cwd);
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining('evals/ship.yaml: ENOTDIR')]);
  expect(stdout).toContain('Note: bug #0');
  expect(stdout).not.toContain('Added');
});

test('drafts are inserted before a trailing document marker', async () => {
  const cwd = writeProject(`${SUITE}---\n# end\n`);
  await runCases(cwd);
  expect(readFileSync(join(cwd, 'evals/ship.yaml'), 'utf8')).toMatch(
    /^trigger:[\s\S]*bug #0[\s\S]*\n---\n# end\n$/,
  );
});
