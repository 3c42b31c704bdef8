import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import which from 'which';
import { renderReport } from '../../src/api/report.ts';
import { compareRuns } from '../../src/eval/compare/compare.ts';
import { ModelError } from '../../src/runtime/models/model-error.ts';
import { askSkill } from '../../src/vitest/trials.ts';
import { DIALECTS, runCliWithServer, startScriptedServer } from '../agents/support.ts';
import { hasBubblewrap } from '../sandbox/backends.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { describeResult } from '../support/outcome.ts';
import { callSkill, createScriptedModel, createTestHost, runEval, writeProject } from '../support/project.ts';
import { writeFiles } from '../support/temp-directory.ts';

// These tests use a mock of pi. tests/agents/ runs the real programs.

const MOCK_PI = readFileSync(join(import.meta.dirname, '../fixtures/mock-pi.cjs'), 'utf8');
const { load, run } = DIALECTS.pi;

/** A project whose `programs` directory has `program` as `pi`. */
function createProject(suite, program = MOCK_PI, files = {}) {
  const cwd = writeProject(suite, { 'programs/pi': program, ...files });
  const env = { PATH: `${join(cwd, 'programs')}:${process.env.PATH}` };
  const evaluate = (model, options) =>
    runEval(cwd, model, { env, agents: ['pi'], sandbox: 'auto', controls: false, ...options });
  return { cwd, env, evaluate };
}

const createLoadingModel = (info) =>
  createScriptedModel(({ step }) => (step === 0 ? { calls: [load('ship')] } : { text: 'Done.' }), info);
const TRIGGER_SUITE = { trigger: { should: ['Publish my site'] } };

test.for([
  [['--agent', 'cursor'], /Expected builtin, pi, opencode/],
  [['--minimal-agent'], /needs an agent program/],
  [['--agent', 'pi', '--sandbox', 'virtual'], /only in bubblewrap.*\n.*Omit --sandbox/],
  [['--agent', 'pi', '--sandbox', 'none'], /only in bubblewrap/],
  [['--agent', 'pi'], /only in bubblewrap/],
])('%j exits 2 on a machine without bubblewrap', async ([flags, message]) => {
  const { exitCode, stderr } = await runCli(
    writeProject(TRIGGER_SUITE),
    ['eval', '-m', 'ollama/m', ...flags],
    { env: { PATH: '/nonexistent' } },
  );
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(message)]);
});

describe.skipIf(!hasBubblewrap)('an agent program', () => {
  test.for([
    ['Read https://docs.example.test/a.', /^unmeasured.*webfetch tool has no network/],
    ['Look it up with WebFetch.', /^unmeasured.*webfetch tool has no network/],
    ['Answer from memory.', /^fail/],
  ])('attributes a failure after a web tool call under the body %j', async ([body, expected]) => {
    const { evaluate } = createProject(
      { follow: [{ prompt: 'Go', expect: [{ reply_contains: '42' }] }] },
      MOCK_PI.replace('toolsByName = {', "$& webfetch: () => 'Transport error',"),
      { 'skills/ship/SKILL.md': formatSkillFile('ship', body) },
    );
    const turns = [{ calls: [{ name: 'webfetch', input: { url: 'https://docs.example.test/a' } }] }];
    const model = createScriptedModel(() => turns.shift() ?? { text: 'No answer.' });
    expect(describeResult((await evaluate(model)).result)).toMatch(expected);
  });

  test.for([
    [
      'cannot start',
      '#!/bin/sh\necho no native binary; exit 126',
      'agent-failed',
      /exited with 126: no native binary/,
    ],
    ['makes no request', '#!/bin/sh\necho 1.0.0', 'agent-failed', /set-up probe: pi exited with 0/],
    [
      'cannot load a skill',
      MOCK_PI.replace("readFileSync(path, 'utf8')", "'No rg'"),
      'agent-failed',
      /did not load: No rg/,
    ],
    [
      'cannot run a command',
      MOCK_PI.replace('.stdout', " && 'No /proc'"),
      'agent-failed',
      /did not run: No \/proc/,
    ],
    [
      'uses an untraced shell',
      MOCK_PI.replace('{ encoding', '{ env: {}, encoding'),
      'agent-failed',
      /the trace of/,
    ],
  ])('that %s is an error before any model call', async ([, program, code, message]) => {
    const model = createLoadingModel();
    const { evaluate } = createProject(TRIGGER_SUITE, program);
    await expect(evaluate(model)).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
      hint: expect.any(String),
    });
    expect(model.requests).toEqual([]);
  });

  test('that is not installed exits 2, with the command that installs it', async () => {
    const { cwd } = createProject(TRIGGER_SUITE);
    symlinkSync(which.sync('bwrap'), join(cwd, 'programs/bwrap'));
    const env = { PATH: join(cwd, 'programs') };
    const { exitCode, stderr } = await runCli(cwd, ['eval', '-m', 'ollama/m', '--agent', 'pi,codex'], {
      env,
    });
    expect([exitCode, stderr]).toEqual([
      2,
      expect.stringMatching(/`codex` is not on PATH.*npm install .*@openai\/codex/s),
    ]);
  });

  test('that fails leaves the trial unmeasured, and a rejected load does not fire', async () => {
    const prompts = ['crash', 'quit', 'undecodable', 'forget', 'reject', 'succeed'];
    const { evaluate } = createProject({ trigger: { should: prompts } });
    const { run, exitCode } = await evaluate(createLoadingModel());
    expect(run.trials.map(({ unmeasured, loaded }) => unmeasured ?? loaded)).toEqual([
      expect.stringMatching(/^pi exited with 1 .*Segmentation fault/),
      expect.stringMatching(/^pi exited with 0/),
      expect.stringMatching(/^Cannot decode/),
      expect.stringMatching(/lacks the results/),
      [],
      ['ship'],
    ]);
    expect(exitCode).toBe(3);
  });

  test('is stopped by the idle timeout', async () => {
    const { evaluate } = createProject({ trigger: { should: ['hang'] } });
    const { result } = await evaluate(createLoadingModel(), { timeoutMs: 500 });
    expect(result.unmeasuredReasons).toEqual([
      { reason: expect.stringContaining('no model request for 0.5 s'), trials: 1 },
    ]);
  });

  test('whose first request exceeds the context is reported once, with both sizes', async () => {
    const model = createScriptedModel(() => Promise.reject(new ModelError('too-long', 'Too long.')), {
      contextLength: 2048,
    });
    const { result } = await createProject({
      trigger: { should: ['One', 'Two and three'], should_not: ['Four'] },
    }).evaluate(model);
    expect(result.unmeasuredReasons).toEqual([
      { reason: expect.stringMatching(/about \d{4} tokens, and the context has 2048/), trials: 3 },
    ]);
    expect(model.requests).toHaveLength(1);
  });

  test('is held to the limits on calls and cost, and to its own tools', async () => {
    const model = createScriptedModel(() => ({ calls: [run('true')] }));
    const follow = [{ prompt: 'Go', expect: [{ called: 'Grep' }] }];
    const { evaluate } = createProject({ ...TRIGGER_SUITE, follow, max_steps: 2 });
    const { run: stored } = await evaluate(model);
    expect(stored.trials.map(({ steps, end, offeredTools }) => [steps, end, offeredTools])).toEqual([
      [3, 'cut', undefined],
      [2, 'steps', ['Read', 'Bash']],
    ]);
    expect(model.requests.map(({ callsOnly }) => callsOnly).slice(0, 1)).toEqual([['read', 'bash']]);
    const prices = { scripted: { input: 1000, output: 0 } };
    const { stopped, spent } = await evaluate(model, { fresh: true, only: 'trigger', maxCost: 4.5, prices });
    expect([stopped, spent]).toEqual(['max-cost', 2]);
  });

  test('has no mock of a named tool, and no verdict on a tool that it lacks', async () => {
    const follow = [
      { prompt: 'Search', expect: [{ called: 'Grep' }] },
      {
        prompt: 'Fetch',
        tools: { WebFetch: { input: { url: 'string' }, result: 'page' } },
        expect: [{ max_steps: 3 }],
      },
    ];
    const { result } = await createProject({ follow }).evaluate(createScriptedModel([{ text: 'Done.' }]));
    expect(result.unmeasuredReasons.map(({ reason }) => reason)).toEqual([
      expect.stringContaining('the agent has no Grep tool'),
      expect.stringContaining('a mock of WebFetch'),
    ]);
  });

  test('has its trials reused until its version or the frontmatter changes, also offline', async () => {
    const { cwd, evaluate } = createProject(TRIGGER_SUITE, MOCK_PI, { 'skillgauge.yaml': 'agents: [pi]' });
    const countReused = async (options) =>
      (await evaluate(createLoadingModel(), { agents: undefined, ...options })).result.reused;
    expect([
      await countReused(),
      await countReused(),
      await countReused({ offline: true, env: { PATH: '' } }),
    ]).toEqual([0, 1, 1]);
    writeFiles(cwd, { 'programs/pi': MOCK_PI.replace('1.0.0', '1.1.0') });
    expect(await countReused()).toBe(0);
    writeFiles(cwd, {
      'skills/notes/SKILL.md': formatSkillFile('notes').replace('\n---', '\nuser-invocable: false\n---'),
    });
    expect(await countReused()).toBe(0);
  });

  test('runs the cases of skillgauge/vitest', async () => {
    const { cwd, env } = createProject(TRIGGER_SUITE);
    const options = {
      host: createTestHost(cwd, env),
      models: [createLoadingModel()],
      agents: ['pi'],
      repeats: 1,
    };
    const { outcomes } = await askSkill('./skills/ship', 'Publish my site', options);
    expect(outcomes).toMatchObject([{ trial: { model: 'scripted in pi', loaded: ['ship'] } }]);
  });

  test('runs a baseline without the skill', async () => {
    const model = createScriptedModel(({ request }) => ({
      text: request.system.includes('Ships the site') ? 'Shipped.' : 'How?',
    }));
    const { result } = await createProject({
      follow: [{ prompt: 'Go', expect: { reply_contains: 'Shipped' } }],
    }).evaluate(model, { baseline: true });
    expect(result).toMatchObject({ follows: { rate: 1 }, lift: { delta: 1 } });
  });

  test('is named in every report and comparison', async () => {
    const model = createScriptedModel(({ request }) =>
      request.tools[0].name === 'Skill' ? callSkill('ship') : { text: 'No.' },
    );
    const { cwd, evaluate } = createProject(TRIGGER_SUITE);
    const { run: stored, summary } = await evaluate(model, { agents: ['builtin', 'pi'] });
    expect(summary.results).toMatchObject([
      { model: 'scripted', agent: 'builtin', fires: { rate: 1 } },
      { model: 'scripted', agent: 'pi', fires: { rate: 0 } },
    ]);
    for (const format of ['html', 'markdown', 'junit'])
      expect(await renderReport(stored, format), format).toContain('scripted in pi');

    const runCompare = (...flags) =>
      runCli(cwd, ['compare', '--agent', 'builtin', '--agent', 'pi', ...flags]);
    expect(JSON.parse((await runCompare('--json')).stdout).comparisons).toMatchObject([
      { model: 'scripted', agent: 'pi', againstAgent: 'builtin', metric: 'fires', delta: -1 },
    ]);
    expect((await runCompare()).stdout).toContain('scripted → scripted in pi');

    const { run: unnamed, result } = await evaluate(model, { agents: [] });
    expect([result.agent, result.reused]).toEqual([undefined, 1]);
    expect(compareRuns({ run: unnamed }, { run: stored }).comparisons).toMatchObject([
      { agent: 'builtin', delta: 0 },
    ]);
  });

  test('runs in shards and under tune, with a long TMPDIR', async () => {
    const should = ['one', 'two', 'three', 'four'].map((word) => `Publish site ${word}`);
    const { cwd, env } = createProject({ trigger: { should } });
    const server = await startScriptedServer(() => ({
      'Publish site': [load('ship')],
      'Use the ship': [load('ship')],
    }));
    env.TMPDIR = join(cwd, '.tmp', 'long'.repeat(30));
    mkdirSync(env.TMPDIR, { recursive: true });
    const runCommand = (...args) => runCliWithServer(cwd, server, [...args, '--json'], { env });
    const flags = ['-m', 'oai/m', '--agent', 'pi'];
    for (const shard of ['1/2', '2/2'])
      await runCommand('eval', ...flags, '--shard', shard, '--reports', 'shards');
    const { results } = JSON.parse((await runCommand('merge', 'shards')).stdout);
    expect(results).toMatchObject([
      { model: 'oai/m', agent: 'pi', unmeasured: 0, fires: { rate: 1, cases: 4 } },
    ]);
    const { exitCode, stderr } = await runCommand('tune', 'ship', ...flags);
    expect(exitCode, stderr).toBe(0);
    const tools = server.requests.flatMap(({ body }) => body.tools ?? []);
    expect(tools.map((tool) => tool.function.name)).not.toContain('Skill');
  });

  test('leaves no process or temporary directory after Ctrl-C', async () => {
    const marker = `${process.pid}.${Date.now()}`;
    const { cwd, env } = createProject({ follow: [{ prompt: 'Wait', expect: { max_steps: 3 } }] });
    const server = await startScriptedServer(() => ({
      Wait: [run(`setsid sleep ${marker} & sleep ${marker}`)],
    }));
    const countSleepers = () =>
      readdirSync('/proc').filter((pid) => {
        try {
          return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${marker}\0`;
        } catch {
          return false;
        }
      }).length;
    const subprocess = runCliWithServer(cwd, server, ['eval', '-m', 'oai/m', '--agent', 'pi'], { env });
    await vi.waitUntil(() => countSleepers() === 2, { timeout: 100_000, interval: 200 });
    subprocess.kill('SIGINT');
    expect((await subprocess).exitCode).toBe(130);
    expect([countSleepers(), readdirSync(join(cwd, '.tmp'))]).toEqual([0, []]);
  });
});
