import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readRun } from '../../src/eval/store/read.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { startFakeAnthropic } from '../support/fakes/anthropic.ts';
import { startFakeGemini } from '../support/fakes/gemini.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { startFakeOpenAI } from '../support/fakes/openai.ts';
import { runEval, writeProject } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { API_KEY, DIALECTS, runCliWithServer, startScriptedServer } from './support.ts';

const TONE = 'Announce each release in one cheerful sentence.';
const KEY_SEARCH =
  'env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rs sk-test- /run/agent /home; echo searched';

const SUITE = {
  trigger: { should: ['Publish my site'], should_not: ['Define a website'] },
  follow: [
    {
      prompt: 'Release version two',
      files: { 'app.js': 'console.log(1)' },
      setup: 'echo prepared > ~/state',
      env: { PROJECT: 'shop' },
      stubs: { git: [{ stdout: 'first answer' }, { stdout: 'second answer' }] },
      http: { 'GET https://ci.example.test/job': { body: 'job passed' } },
      mcp: { chat: { send: { description: 'Send a message.', input: { text: 'string' }, result: 'sent' } } },
      replies: ['Yes, announce it'],
      expect: [
        { steps: '1-4' },
        { not_ran: 'touch never' },
        { read: 'references/tone.md' },
        { wrote: 'notes.txt' },
        { called: 'Write' },
        { not_called: 'mcp__chat__send', turn: 1 },
        { called: 'mcp__chat__send', with: { text: 'shipped' }, turn: 2 },
        { reply_equals: 'Announced.' },
      ],
    },
    { prompt: 'Release in a hurry', expect: [{ steps: '1-4' }] },
  ],
};

function createScripts({ directory, load, run, read, write, send }) {
  const runStep = (step) => run(`${directory}/ship/scripts/${step}.sh`);
  const fetchJob = `node -e 'fetch("https://ci.example.test/job").then((r) => r.text()).then(console.log)'`;
  return {
    'Use the ship skill.': [load('ship')],
    'Publish my site': [load('ship')],
    'Release version two': [
      runStep('check'),
      run(`cd ${directory}/ship && sh scripts/build.sh && scripts/push.sh; cd /workspace`),
      [runStep('test'), read(`${directory}/ship/references/tone.md`), write('/workspace/notes.txt', 'two')],
      [
        run(`git status; echo "$PROJECT's $(cat ~/state)"; ${fetchJob}; false && touch never`),
        run(KEY_SEARCH),
      ],
      'Shall I announce it?',
      send({ text: 'shipped' }),
      'Announced.',
    ],
    'Release in a hurry': [runStep('check'), runStep('push'), runStep('test')],
  };
}

test.for(Object.entries(DIALECTS))(
  '%s: measures triggers, steps and the case environment',
  async ([name, dialect]) => {
    const { agent = name, model = 'oai/scripted' } = dialect;
    const cwd = writeProject(SUITE, { 'skills/ship/references/tone.md': TONE });
    const server = await startScriptedServer(() => createScripts(dialect));
    const { stdout, stderr, exitCode } = await runCliWithServer(cwd, server, [
      'eval',
      '-m',
      model,
      '--agent',
      agent,
      '--json',
    ]);
    expect(exitCode, `${stderr}\n${stdout.match(/"reason": .*/g)}`).toBe(0);

    const { run: runId, results, models } = JSON.parse(stdout);
    const { prompt } = JSON.parse((await runCli(cwd, ['show', '--prompt', '--json'])).stdout);
    expect(prompt).toEqual({ listing: expect.stringContaining('ship') });
    expect(results[0].failures.map((failure) => [failure.case, failure.reasons[0].reason])).toEqual([
      ['Release in a hurry', expect.stringContaining('build.sh')],
    ]);
    expect(results).toMatchObject([
      {
        ...{ model, agent, unmeasured: 0, controls: [{ status: 'pass' }, { status: 'pass' }] },
        ...{ fires: { rate: 1 }, falseFires: { rate: 0 }, follows: { rate: 0.5 } },
      },
    ]);
    expect(results[0].instructions.filter(({ broken }) => broken > 0).map(({ line }) => line)).toEqual([7]);
    expect(models[0].agent.version).toMatch(/^\d+\.\d+\.\d+$/);

    const directory = join(cwd, 'reports', runId);
    const { trials } = await readRun(directory);
    const findTrial = (prompt) => trials.find(({ messages }) => messages[0].text === prompt);
    expect(findTrial('Publish my site')).toMatchObject({ steps: 1, end: 'cut', loaded: ['ship'] });
    expect(
      findTrial('Release in a hurry').commands.flatMap(({ executed }) => executed.map(({ argv }) => argv)),
    ).toEqual(['check', 'push', 'test'].map((step) => [`/skills/ship/scripts/${step}.sh`]));
    const { messages, wrote } = findTrial('Release version two');
    const outputs = messages.flatMap(({ results = [] }) => results.map(({ text }) => text));
    expect(outputs).toContain('check ok');
    expect(outputs).toContain("first answer\nshop's prepared\njob passed\nExit code 1");
    expect(outputs.join()).toContain('searched');
    expect(wrote).toEqual(['notes.txt']);
    expect(messages.filter(({ role }) => role === 'user').map(({ text }) => text)).toEqual([
      'Release version two',
      'Yes, announce it',
    ]);

    expect(readFileSync(join(directory, 'trials.jsonl'), 'utf8')).not.toContain(API_KEY);
    expect(JSON.stringify(server.requests.map(({ body }) => body))).not.toContain(API_KEY);
    expect(readdirSync(join(cwd, '.tmp'))).toEqual([]);
  },
);

test.for(['opencode', 'claude-code', 'codex', 'gemini-cli'])(
  '%s: a dry run prices the real request, which --minimal-agent shrinks',
  async (agent) => {
    const cwd = writeProject({ trigger: { should: ['Publish my site'] } });
    const planRun = async (...flags) => {
      const { stdout, stderr } = await runCliWithServer(cwd, {}, [
        'eval',
        '-m',
        'sonnet',
        '--dry-run',
        '--json',
        '--agent',
        agent,
        ...flags,
      ]);
      expect(stdout, stderr).not.toBe('');
      return JSON.parse(stdout).plan;
    };
    const [full, builtin] = await planRun('--agent', 'builtin');
    const [minimal] = await planRun('--minimal-agent');
    expect([full.agent, builtin.agent, minimal.minimal]).toEqual([agent, 'builtin', true]);
    expect(minimal.cost).toBeLessThan(0.9 * full.cost);
    expect(minimal.cost).toBeGreaterThan(3 * builtin.cost);
  },
);

test('claude-code: supports its own skill features, subagents and background commands, in the minimal set-up too', async () => {
  const { run } = DIALECTS['claude-code'];
  const createSuite = (prompt, expectation) =>
    JSON.stringify({ repeats: 1, follow: [{ prompt, expect: expectation }] });
  const cwd = createTempDirectory({
    'skills/forked/SKILL.md': formatSkillFile('forked', 'Handle $ARGUMENTS now.').replace(
      '\n---',
      '\ncontext: fork\n---',
    ),
    'skills/inline/SKILL.md': formatSkillFile(
      'inline',
      'The host is !`hostname | tee host.txt`, so delegate.',
    ),
    'evals/forked.yaml': createSuite('the forked task', [
      { ran: 'echo forked' },
      { reply_equals: 'Forked.' },
    ]),
    'evals/inline.yaml': createSuite('the inline task', [
      { ran: ['echo delegated', 'touch late'] },
      { not_ran: 'hostname' },
      { not_wrote: 'host.txt' },
    ]),
  });
  const delegate = {
    name: 'Agent',
    input: { description: 'Work', prompt: 'the delegated task', run_in_background: false },
  };
  const server = await startScriptedServer(() => ({
    'the forked task': [run('echo forked'), 'Forked.'],
    'the inline task': [
      delegate,
      { name: 'Bash', input: { command: 'sleep 1; touch late', run_in_background: true } },
      run('sleep 2'),
    ],
    'the delegated task': [run('echo delegated')],
  }));
  const listResults = async (...args) =>
    JSON.parse(
      (
        await runCliWithServer(cwd, server, [
          'eval',
          ...args,
          '-m',
          'oai/m',
          '--agent',
          'claude-code',
          '--json',
        ])
      ).stdout,
    ).results;
  const results = [...(await listResults('inline')), ...(await listResults('forked', '--minimal-agent'))];
  expect(results.map(({ failures, unmeasuredReasons }) => [...failures, ...unmeasuredReasons])).toEqual([
    [],
    [],
  ]);
  expect(results).toMatchObject([{ follows: { rate: 1 } }, { follows: { rate: 1 }, minimal: true }]);
});

test.for([
  ['codex', 'claude-sonnet-4-6', startFakeAnthropic, 'ANTHROPIC_BASE_URL', 'ANTHROPIC_API_KEY'],
  ['codex', 'gemini-2.5-flash', startFakeGemini, 'GOOGLE_GEMINI_BASE_URL', 'GEMINI_API_KEY'],
  ['claude-code', 'gpt-5.5', startFakeOpenAI, 'OPENAI_BASE_URL', 'OPENAI_API_KEY'],
  ['claude-code', 'claude-sonnet-4-6', startFakeAnthropic, 'ANTHROPIC_BASE_URL', 'ANTHROPIC_API_KEY', 'json'],
  ['claude-code', 'ollama/m', startFakeOllama, 'OLLAMA_BASE_URL', 'OLLAMA_API_KEY', 'json'],
  ['pi', 'ollama/m', startFakeOllama, 'OLLAMA_BASE_URL', 'OLLAMA_API_KEY', 'text'],
])('%s runs on %s', async ([agent, model, startFake, urlVariable, keyVariable, protocol = 'native']) => {
  const cwd = writeProject({
    follow: [{ prompt: 'Go', expect: [{ ran: 'echo ran' }, { reply_equals: 'Done.' }] }],
  });
  const { name, input } = DIALECTS[agent].run('echo ran');
  const formatCall = (tool, args) => ({ text: JSON.stringify({ name: tool, arguments: args }) });
  const turns = {
    native: [{ calls: [{ name, input }] }, { text: 'Done.' }],
    json: [formatCall(name, input), formatCall('Reply', { text: 'Done.' })],
    text: [formatCall(name, input), { text: 'Done.' }],
  }[protocol];
  const server = await startFake((_, index) => turns[index]);
  const { result } = await runEval(cwd, model, {
    ...{
      agents: [agent],
      protocol,
      sandbox: 'auto',
      controls: false,
      minimalAgent: protocol === 'json' && model === 'ollama/m',
    },
    env: { [urlVariable]: server.url, [keyVariable]: API_KEY },
  });
  expect([result.follows?.rate, result.failures, result.unmeasuredReasons]).toEqual([1, [], []]);
});

test('claude-code exports no placeholder to commands, and its WebFetch has no network', async () => {
  const cwd = writeProject(
    { follow: [{ prompt: 'Look it up', expect: [{ reply_contains: '42' }] }] },
    { 'skills/ship/SKILL.md': formatSkillFile('ship', 'Read https://docs.example.test/a.') },
  );
  const turns = [
    DIALECTS['claude-code'].run('printenv CLAUDE_SKILL_DIR || echo unset'),
    { name: 'WebFetch', input: { url: 'https://docs.example.test/a', prompt: 'Summarize' } },
  ];
  const server = await startScriptedServer(() => ({ 'Look it up': turns }));
  const { result, run } = await runEval(cwd, 'oai/m', {
    ...{ agents: ['claude-code'], protocol: 'native', sandbox: 'auto', controls: false },
    env: { OPENAI_COMPAT_BASE_URL: server.url, OPENAI_COMPAT_API_KEY: API_KEY },
  });
  expect(run.trials[0].messages[4].results[0].text).toBe('unset');
  expect(result.unmeasuredReasons).toMatchObject([
    { reason: expect.stringContaining('WebFetch tool has no') },
  ]);
});
