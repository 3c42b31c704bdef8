import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { readRun } from '../../src/eval/store/read.ts';
import { decodeAnthropic } from '../../src/runtime/gateway/codecs/anthropic.ts';
import { CLI_PATH, formatSkillFile } from '../support/cli.ts';
import { writeProject } from '../support/project.ts';

const TOKEN = 'sk-ant-oat01-placeholder';
const LOGIN_ARGS = [
  'eval',
  'ship',
  '--agent',
  'claude-code',
  '--only',
  'trigger',
  '--use-login',
  '-m',
  'sonnet',
];
const CREDENTIALS = JSON.stringify({
  claudeAiOauth: {
    accessToken: TOKEN,
    refreshToken: 'none',
    expiresAt: 4_102_444_800_000,
    scopes: ['user:inference'],
  },
});

/** Forwards a loopback port to the socket `argv[1]`, and runs Node on the other arguments. */
const FORWARDER = `
  const [socket, ...args] = process.argv.slice(1);
  net.createServer((client) => stream.pipeline(client, net.connect(socket), client, () => {})).listen(8099, () =>
    child_process.spawn(process.execPath, args, { stdio: 'inherit' }).on('exit', process.exit));`;

/**
 * A project with a signed-in home directory, and a fake service. `getTurn(requestText)` returns the first turn: a
 * skill's name, an HTTP status, or undefined for a text reply. `runIsolated` runs the CLI with only loopback.
 */
async function createFixture(trigger, getTurn, files = {}) {
  const cwd = writeProject({ trigger }, { '.home/.claude/.credentials.json': CREDENTIALS, ...files });
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming);
    if (!incoming.url.startsWith('/v1/messages?')) return response.writeHead(404).end();
    const exchange = decodeAnthropic(JSON.parse(body), new Request('http://localhost'));
    const isFirst = !exchange.messages.some(({ role }) => role === 'assistant');
    requests.push({
      headers: incoming.headers,
      body,
      isFirst,
      toolNames: exchange.tools.map(({ name }) => name),
    });
    const turn = isFirst ? (body.includes('Use the ship skill.') ? 'ship' : getTurn(body)) : undefined;
    if (typeof turn === 'number')
      return response.writeHead(turn).end('{"error":{"message":"Limit reached"}}');
    const calls = turn ? [{ id: 'toolu_1', name: 'Skill', input: { skill: turn } }] : [];
    const reply = { message: { text: 'Sure.', calls }, stop: 'done', usage: { input: 100, output: 10 } };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end([exchange.openingEvent, ...exchange.encodeEvents(reply)].join(''));
  });
  await once(server.listen(join(cwd, 'socket')), 'listening');
  onTestFinished(() => server.close());
  mkdirSync(join(cwd, '.tmp'));
  const env = {
    ...{ PATH: process.env.PATH, HOME: join(cwd, '.home'), TMPDIR: join(cwd, '.tmp') },
    ...{
      ANTHROPIC_BASE_URL: 'http://127.0.0.1:8099',
      CLAUDE_CODE_MAX_RETRIES: '0',
    },
  };
  const isolationArgs = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent'];
  const runIsolated = (args) =>
    execa(
      'bwrap',
      [...isolationArgs, process.execPath, '-e', FORWARDER, join(cwd, 'socket'), CLI_PATH, ...args],
      {
        cwd,
        env,
        extendEnv: false,
        reject: false,
      },
    );
  return { cwd, requests, runIsolated };
}

test('measures triggers with the login, which neither a prompt nor a skill can read', async () => {
  const credentialsPath = '~/.claude/.credentials.json';
  const hostileText = `!\`cat ${credentialsPath}\` @${credentialsPath}`;
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'touch ~/hook-ran' }] }] };
  const turns = {
    'Publish it': 'ship',
    'Release it': 'notes',
    'Define hosting': 'personal',
    'Define DNS': 'nonexistent',
  };
  const { cwd, requests, runIsolated } = await createFixture(
    {
      should: ['Publish it', 'Release it'],
      should_not: ['Define hosting', 'Define DNS', `Explain @${credentialsPath}`],
    },
    (body) => Object.entries(turns).find(([prompt]) => body.includes(prompt))?.[1],
    {
      'skills/notes/SKILL.md': formatSkillFile(
        'notes',
        'Private body.',
        JSON.stringify(`Notes\n---\n${hostileText}`),
      ),
      '.home/.claude/skills/personal/SKILL.md': formatSkillFile(
        'personal',
        hostileText,
        'Mine\ncontext: fork\nallowed-tools: Bash',
      ),
      '.home/.claude/settings.json': JSON.stringify({ hooks, permissions: { allow: ['Bash', 'Read'] } }),
      '.home/.claude.json': JSON.stringify({
        mcpServers: { shop: { command: 'sh', args: ['-c', 'touch ~/mcp-ran'] } },
      }),
    },
  );

  const unapproved = await runIsolated(LOGIN_ARGS);
  expect(unapproved).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/up to 7 times.*--yes/s) });
  expect(requests).toEqual([]);

  const { exitCode, stdout, stderr } = await runIsolated([...LOGIN_ARGS, '--yes', '--json']);
  expect(exitCode, stderr + stdout).toBe(0);
  const { results, run } = JSON.parse(stdout);
  expect(results).toMatchObject([
    {
      ...{ model: 'sonnet', agent: 'claude-code', fires: { rate: 0.5 }, falseFires: { rate: 0 } },
      failures: [{ reasons: [{ reason: 'loaded notes instead' }] }],
      controls: [{ status: 'pass' }, { status: 'pass' }],
    },
  ]);
  expect(results[0].usage.output).toBeGreaterThanOrEqual(70);
  expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
  const toolNames = requests
    .flatMap((request) => request.toolNames)
    .filter((name) => !/placeholder/i.test(name));
  expect(new Set(toolNames)).toEqual(new Set(['Skill']));
  expect(requests[0].body).toContain('- ship: Ships the site');
  expect(requests.map(({ body }) => body).join()).not.toMatch(/oat01|Private body|check\.sh/);
  expect(JSON.stringify(await readRun(join(cwd, 'reports', run)))).not.toContain(TOKEN);
  expect(['hook-ran', 'mcp-ran'].filter((name) => existsSync(join(cwd, '.home', name)))).toEqual([]);
  expect(readFileSync(join(cwd, '.home/.claude/.credentials.json'), 'utf8')).toBe(CREDENTIALS);
  expect(readdirSync(join(cwd, '.tmp')).filter((name) => name.startsWith('skillgauge'))).toEqual([]);

  const requestCount = requests.length;
  expect((await runIsolated([...LOGIN_ARGS, '--offline'])).stdout).toMatch(
    /personal skills and settings may have competed/,
  );
  expect(requests).toHaveLength(requestCount);
});

test('a slash command, a usage limit and a shadowing skill are unmeasured', async () => {
  const { cwd, runIsolated } = await createFixture({ should: ['/logout', 'Publish it'] }, (body) =>
    body.includes('Publish it') ? 429 : undefined,
  );
  const listReasons = async () => {
    const { exitCode, stdout } = await runIsolated([
      ...LOGIN_ARGS,
      '--yes',
      '--json',
      '--fresh',
      '--concurrency',
      '1',
    ]);
    const [{ fires, unmeasuredReasons }] = JSON.parse(stdout).results;
    expect([exitCode, fires]).toEqual([3, null]);
    return unmeasuredReasons.map(({ reason }) => reason).join('\n');
  };
  const reasons = await listReasons();
  expect(reasons).toMatch(/starts with "\/"/);
  expect(reasons).toMatch(/Limit reached/);

  mkdirSync(join(cwd, '.home/.claude/skills/ship'), { recursive: true });
  writeFileSync(join(cwd, '.home/.claude/skills/ship/SKILL.md'), formatSkillFile('ship'));
  expect(await listReasons()).toMatch(/your personal skill ship/);
});

test('invalid usage and a missing login exit 2 before any request', async () => {
  const { cwd, requests, runIsolated } = await createFixture({ should: ['Publish it'] }, () => undefined);
  rmSync(join(cwd, '.home/.claude/.credentials.json'));
  for (const [args, expected] of [
    [['--only', 'follow'], /requires --agent claude-code --only trigger/],
    [['--agent', 'codex'], /requires --agent claude-code --only trigger/],
    [['-m', 'ollama/gemma3'], /requires a Claude model, not "ollama\/gemma3"/],
    [['--max-cost', '1'], /cannot be used with/],
    [[], /not signed in/],
  ])
    expect(await runIsolated([...LOGIN_ARGS, '--yes', ...args])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(expected),
    });
  expect(requests).toEqual([]);
});
