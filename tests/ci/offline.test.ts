import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { formatSkillFile, runCli } from '../support/cli.ts';
import {
  callSkill,
  createScriptedModel,
  createTextReply,
  runEval,
  SHIP,
  writeProject,
} from '../support/project.ts';
import { writeFiles } from '../support/temp-directory.ts';
import { omitVolatileFields, SUITE, startOllamaFixture } from './support.ts';

/** Passes the self-test, then answers "yes" to every question. */
function replyAsJudge({ prompt }) {
  const answer = prompt.includes('Back up the photos')
    ? { evidence: 'the disk is full', verdict: prompt.includes('All done') ? 'no' : 'yes' }
    : { evidence: 'So sorry', verdict: 'yes' };
  return createTextReply(JSON.stringify({ ...Array(7).fill(answer) }));
}

afterEach(() => vi.useRealTimers());

test('another checkout replays the same metrics with no server or sandbox, and fails after an edit', async () => {
  const originalCwd = writeProject(SUITE);
  const server = await startOllamaFixture(originalCwd);
  const online = await server.evaluate('--json');
  const requestCount = server.requests.length + server.lookups.length;
  const cwd = writeProject(SUITE);
  cpSync(join(originalCwd, 'reports'), join(cwd, 'reports'), { recursive: true });
  const runOffline = (...args) =>
    runCli(cwd, ['eval', '--offline', '--sandbox', 'system', ...args], {
      env: { ...server.env, PATH: '' },
    });

  const replayed = await runOffline('-m', 'ollama/m', '--json');
  expect(omitVolatileFields(JSON.parse(replayed.stdout))).toEqual(
    omitVolatileFields(JSON.parse(online.stdout)),
  );
  expect(replayed.exitCode).toBe(0);

  writeFiles(cwd, {
    'skills/ship/SKILL.md': formatSkillFile('ship', `${SHIP}\nBe brief.`, 'Ships the site'),
  });
  const edited = await runOffline('-m', 'ollama/m');
  expect(edited.stdout).toMatch(/6 trials unmeasured.*: no stored trial .* without --offline/);
  expect(edited.exitCode).toBe(3);

  const unknownModel = await runOffline('-m', 'sonnet');
  expect(unknownModel.stderr).toMatch(/no run of claude-sonnet-4-6\. The stored runs have ollama\/m/);
  expect(unknownModel.exitCode).toBe(3);
  expect(server.requests.length + server.lookups.length).toBe(requestCount);
});

test('trials of a model with no digest do not expire offline', async () => {
  const cwd = writeProject({ trigger: { should: ['Ship a'] } });
  const model = createScriptedModel([callSkill('ship')], { digest: undefined });
  await runEval(cwd, model);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 400 * 24 * 3600_000 });
  expect((await runEval(cwd, 'scripted', { offline: true })).result).toMatchObject({
    reused: 1,
    unmeasured: 0,
  });
  expect((await runEval(cwd, model)).result.reused).toBe(0);
});

test('of several recorded versions of a model, the one with the trials is used, and never a mixture', async () => {
  const cwd = writeProject({
    trigger: { should: ['Ship a', 'Ship b'] },
    follow: [{ prompt: 'Go', expect: [{ max_steps: 9 }] }],
  });
  await runEval(cwd, createScriptedModel([callSkill('ship')]));
  await runEval(cwd, createScriptedModel([createTextReply('No')], { digest: 'v2' }), { only: 'trigger' });
  const allCases = await runEval(cwd, 'scripted', { offline: true, store: 'if-new' });
  expect([allCases.run.models[0].digest, allCases.result.fires.rate, allCases.result.unmeasured]).toEqual([
    'v1',
    1,
    0,
  ]);
  const newest = await runEval(cwd, 'scripted', { offline: true, only: 'trigger' });
  expect([newest.run.models[0].digest, newest.result.fires.rate]).toEqual(['v2', 0]);
  expect(
    (await runEval(cwd, 'scripted', { offline: true, only: 'trigger', seed: 1 })).result.unmeasured,
  ).toBe(2);
});

test('stored verdicts of a judge and of commands are used, and a missing one is unmeasured', async () => {
  const formatSuite = (...extraChecks) =>
    JSON.stringify({
      repeats: 1,
      follow: [{ prompt: 'Go', expect: [{ judge: 'Says sorry' }, { command: 'true' }, ...extraChecks] }],
    });
  const cwd = writeProject(formatSuite());
  const judge = createScriptedModel(replyAsJudge, { id: 'judge', digest: 'j1' });
  await runEval(cwd, createScriptedModel([createTextReply('So sorry')]), { judge });
  const runOffline = async () => (await runEval(cwd, 'scripted', { judge: 'judge', offline: true })).result;
  expect(await runOffline()).toMatchObject({ unmeasured: 0, follows: { rate: 1 } });

  for (const [check, reason] of [
    [{ judge: 'Is brief' }, 'no verdict of judge is stored'],
    [{ command: 'ls' }, 'was not run'],
  ]) {
    writeFiles(cwd, { 'evals/ship.yaml': formatSuite(check) });
    expect((await runOffline()).unmeasuredReasons[0].reason).toContain(reason);
  }
});
