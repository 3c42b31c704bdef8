import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import { hasBubblewrap } from '../sandbox/backends.ts';
import { formatSkillFile } from '../support/cli.ts';
import { callBash, callSkill } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { createWorkbenchHarness, recordEvents, waitUntil } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
const KEY = 'sk-test-0123456789abcdef';
const SLEEP_COMMAND = `sleep 600.${process.pid}`;
const SKILL_PATH = 'skills/notes/SKILL.md';
const FILES = {
  [SKILL_PATH]: formatSkillFile('notes'),
  'evals/notes.yaml': 'repeats: 1\ntrigger: { should: [First, Second] }',
  'skillgauge.yaml':
    'prices: { oai/fast: { input: 0, output: 0 }, oai/slow: { input: 0, output: 0 }, oai/echo: { input: 0, output: 0 }, oai/bash: { input: 0, output: 0 } }',
};

/** The model `slow` never answers the second case. */
function replyToPrompt({ prompt, model }) {
  if (model === 'echo') return { text: `Your key is ${KEY}.` };
  if (model === 'bash' && prompt === 'Sleep') return callBash(SLEEP_COMMAND);
  return model === 'slow' && prompt === 'Second' ? new Promise(() => undefined) : callSkill('notes');
}

const startEval = (workbench, model) =>
  workbench.callRoute('runEval', { target: SKILL_PATH, models: [`oai/${model}`] });
const countTrials = (events) => events.filter(({ event }) => event?.type === 'trial-done').length;

let workbench;
beforeAll(async () => {
  workbench = await startWorkbench({
    files: FILES,
    script: replyToPrompt,
    env: { OPENAI_COMPAT_API_KEY: KEY },
  });
});

/** Sends `path` unnormalized, with `TOKEN` replaced. `fetch` can neither do that nor set `Host`. */
async function sendRequest(path, { body, ...options } = {}) {
  const { hostname, port, pathname } = new URL(workbench.url);
  const method = body === undefined ? 'GET' : 'POST';
  const outgoing = request({
    hostname,
    port,
    method,
    path: path.replace('TOKEN', pathname.slice(1, -1)),
    agent: false,
    ...options,
  });
  const [response] = await once(outgoing.end(body), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

describe('guards', () => {
  const ENDPOINTS = [['/'], ['/assets/main.js'], ['/events'], ['/api/listJobs', { body: '{}' }]];

  test('listens on loopback, and serves the page with a strict policy', async () => {
    expect(workbench.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\da-f]{32}\/$/);
    for (const path of ['/TOKEN/', '/TOKEN/assets/main.js', '/TOKEN/assets/main.css']) {
      const { status, headers } = await sendRequest(path);
      expect(status).toBe(200);
      expect(headers).toMatchObject({
        'referrer-policy': 'no-referrer',
        'x-content-type-options': 'nosniff',
      });
      expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
    }
    expect((await sendRequest('/TOKEN')).status).toBe(302);
  });

  test.each(['', '/wrong', `/${'0'.repeat(32)}`, '/TOKEN0', '/x/TOKEN', '/TOKEN/..'])(
    'refuses the path prefix "%s"',
    async (prefix) => {
      for (const [path, options] of ENDPOINTS) {
        const response = await sendRequest(prefix + path, options);
        expect(response.status).toBe(401);
        expect(JSON.stringify(response)).not.toContain(new URL(workbench.url).pathname.slice(1, -1));
      }
    },
  );

  test.each([
    { host: 'example.com' },
    { host: '127.0.0.1.example.com' },
    { host: 'example.com', origin: 'http://example.com' },
    { origin: 'https://example.com' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
  ])('refuses the headers %j, even with the token', async (headers) => {
    for (const [path, options] of ENDPOINTS)
      expect((await sendRequest(`/TOKEN${path}`, { ...options, headers })).status).toBe(403);
  });

  test('accepts localhost on a forwarded port', async () => {
    const headers = { host: 'localhost:8000', origin: 'http://localhost:8000' };
    expect((await sendRequest('/TOKEN/api/listJobs', { body: '{}', headers })).status).toBe(200);
  });

  test.each([
    ['/assets/../../cli/main.js', undefined, 401],
    ['/assets/..%2fcli%2fmain.js', undefined, 404],
    ['/assets/missing.js', undefined, 404],
    ['/api/listJobs', undefined, 404],
    ['/api/constructor', '{}', 404],
    ['/api/readFile', '{', 400],
    ['/api/readFile', '{"path":1}', 400],
    ['/api/readFile', '{"path":".env"}', 403],
    ['/api/getJob', '{"id":"1"}', 400],
    ['/api/runEval', 'null', 400],
  ])('%s with the body %s has status %i', async (path, body, expectedStatus) => {
    expect((await sendRequest(`/TOKEN${path}`, { body })).status).toBe(expectedStatus);
  });

  test('refuses an oversized body before reading it', async () => {
    const response = await sendRequest('/TOKEN/api/writeFile', {
      body: '{',
      headers: { 'content-length': 2 ** 26 },
    });
    expect(response).toMatchObject({ status: 413, body: expect.stringContaining('32 MB') });
  });

  test('proves that it knows the token to a client that does not send it', async () => {
    const token = new URL(workbench.url).pathname.slice(1, -1);
    expect((await sendRequest('/?challenge=abc')).headers['x-token-proof']).toBe(
      hash('sha256', `abc:${token}`),
    );
  });

  test('redacts a key from events, results and errors', async () => {
    const events = await recordEvents(workbench.url);
    const job = await workbench.waitForJob((await startEval(workbench, 'echo')).id);
    const error = await workbench.callRoute('readFile', { path: KEY }).catch(({ message }) => message);
    for (const json of [events, job, error].map((value) => JSON.stringify(value))) {
      expect(json).toContain('[OPENAI_COMPAT_API_KEY]');
      expect(json).not.toContain(KEY);
    }
  });
});

describe('jobs', () => {
  test('a job replays its events to a later page, does not block calls, and can be cancelled', async () => {
    const events = await recordEvents(workbench.url);
    const { id } = await startEval(workbench, 'slow');
    await waitUntil(() => expect(countTrials(events)).toBeGreaterThanOrEqual(3));
    const [hello] = await recordEvents(workbench.url);
    expect(hello.jobs.at(-1)).toMatchObject({
      id,
      kind: 'runEval',
      status: 'running',
      progress: { done: 3, total: 4 },
    });
    expect((await workbench.callRoute('readFile', { path: SKILL_PATH })).text).toBe(FILES[SKILL_PATH]);

    await workbench.callRoute('cancelJob', { id });
    const job = await workbench.waitForJob(id);
    expect(job.status).toBe('cancelled');
    await waitUntil(() => expect(events.findLast(({ type }) => type === 'job').job.status).toBe('cancelled'));
    expect(events.filter(({ jobId }) => jobId === id).map(({ index, event }) => [index, event])).toEqual([
      ...job.events.entries(),
    ]);
    expect((await workbench.callRoute('getJob', { id, from: 2 })).events).toEqual(job.events.slice(2));
  });

  test('a failed job has the error of the CLI', async () => {
    const { id } = await workbench.callRoute('runEval', { target: SKILL_PATH, models: ['sonet'] });
    expect(await workbench.waitForJob(id)).toMatchObject({
      status: 'failed',
      error: { code: 'unknown-model', hint: expect.stringContaining('Model ids look like') },
    });
  });

  test('a question waits for its answer, and takes only one', async () => {
    const { id } = await startEval(workbench, 'unpriced');
    const questionId = await waitUntil(async () => (await workbench.callRoute('getJob', { id })).question.id);
    await workbench.callRoute('answerJob', { id, questionId, answer: true });
    await expect(workbench.callRoute('answerJob', { id, questionId, answer: false })).rejects.toMatchObject({
      code: 'no-question',
    });
    expect((await workbench.waitForJob(id)).status).toBe('done');
  });
});

describe('the command', () => {
  test('a busy or invalid port is an error', async () => {
    const { port } = new URL(workbench.url);
    expect(await workbench.runCli(['ui', '--no-open', '--port', port])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(`Cannot listen on port ${port}: it is in use.`),
    });
    expect((await workbench.runCli(['ui', '--port', '65536'])).exitCode).toBe(2);
  });

  test('a restart keeps the default port, and for a day the token. A second workbench gets its own', async () => {
    const first = await startWorkbench({ args: [] });
    const { url, directory } = first;
    const second = await startWorkbench({ directory, args: [] });
    expect(new URL(second.url).port).not.toBe(new URL(url).port);
    expect(new URL(second.url).pathname).not.toBe(new URL(url).pathname);
    await Promise.all([first.stop('SIGKILL'), second.stop()]);

    const restarted = await startWorkbench({ directory, args: [] });
    expect(restarted.url).toBe(url);
    await restarted.stop();
    const tokenDirectory = join(directory, '.home/cache/workbench');
    for (const name of readdirSync(tokenDirectory)) {
      expect(statSync(join(tokenDirectory, name)).mode & 0o777).toBe(0o600);
      utimesSync(join(tokenDirectory, name), 0, 0);
    }
    await restarted.restart();
    expect(restarted.url).not.toBe(url);
  });

  test.runIf(hasBubblewrap)(
    'Ctrl-C keeps finished trials, and leaves no process or temporary directory',
    async () => {
      const listProcesses = () => execFileSync('ps', ['-A', '-o', 'args'], { encoding: 'utf8' }).split('\n');
      const temporaryDirectory = createTempDirectory();
      const files = {
        ...FILES,
        'evals/notes.yaml': `${FILES['evals/notes.yaml']}\nfollow: [{ prompt: Sleep, expect: [{ ran: sleep }] }]`,
      };
      const interrupted = await startWorkbench({
        files,
        script: replyToPrompt,
        env: { TMPDIR: temporaryDirectory },
      });
      const events = await recordEvents(interrupted.url);
      await startEval(interrupted, 'bash');
      await waitUntil(() => {
        expect(countTrials(events)).toBe(4);
        expect(listProcesses()).toContain(SLEEP_COMMAND);
      });
      expect(readdirSync(temporaryDirectory)).not.toEqual([]);

      expect(await interrupted.stop()).toMatchObject({ exitCode: 0, stderr: 'Press Ctrl-C to stop it.' });
      expect(readdirSync(temporaryDirectory)).toEqual([]);
      expect(listProcesses()).not.toContain(SLEEP_COMMAND);
      const reportsDirectory = join(interrupted.directory, 'reports');
      const runId = readdirSync(reportsDirectory).find((name) => name !== '.gitignore');
      expect(
        readFileSync(join(reportsDirectory, runId, 'trials.jsonl'), 'utf8')
          .trim()
          .split('\n'),
      ).toHaveLength(4);
    },
  );
});
