import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createConsoleCommands } from '../../src/cli/chat/console-commands.ts';
import { ModelError } from '../../src/runtime/models/model-error.ts';
import { startServer } from '../../src/server/server.ts';
import { formatSkillFile } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { callRoute, waitUntil } from './support.ts';

/** `log` has each load and release of weights. Every request awaits `beforeReply`. */
const engine = vi.hoisted(() => ({ log: [], beforeReply: undefined }));

vi.mock('../../src/runtime/models/embedded/import-engine.ts', () => ({ importEngine: async () => ({}) }));
vi.mock('../../src/runtime/models/embedded/weights.ts', async (importOriginal) => ({
  ...(await importOriginal()),
  ensureWeights: async (name) => name,
}));
vi.mock('../../src/runtime/models/embedded/engine.ts', () => ({
  async openEmbeddedModel({ id }) {
    let isLoaded = false;
    return {
      info: { id, provider: 'local', digest: id, local: true, schemas: true, vision: false, sampling: {} },
      async complete() {
        if (!isLoaded) engine.log.push(`load ${id}`);
        isLoaded = true;
        await engine.beforeReply?.();
        const message = { role: 'assistant', text: '{"reply":"Hello."}', calls: [] };
        return { message, stop: 'done', usage: { input: 1, output: 1 } };
      },
      async release() {
        if (isLoaded) engine.log.push(`release ${id}`);
        isLoaded = false;
      },
    };
  },
}));

async function startFixture() {
  Object.assign(engine, { log: [], beforeReply: undefined });
  const cwd = createTempDirectory({
    'skills/notes/SKILL.md': formatSkillFile('notes'),
    'evals/notes.yaml': 'repeats: 1\ntrigger: { should: [First] }',
    '.source/other/SKILL.md': formatSkillFile('other'),
  });
  const server = await startServer({
    host: createTestHost(cwd),
    port: 0,
    onWarning: expect.unreachable,
    createSlashCommands: createConsoleCommands,
  });
  const stopServer = () => server[Symbol.asyncDispose]();
  onTestFinished(stopServer);
  const target = join(cwd, 'skills/notes/SKILL.md');
  return {
    stopServer,
    callRoute: (name, input) => callRoute(server.url, name, input),
    startEval: async (name) =>
      (await callRoute(server.url, 'runEval', { target, models: [`local/owner/${name}`], fresh: true })).id,
    waitForStatus: (id, status) =>
      waitUntil(async () => {
        const job = await callRoute(server.url, 'getJob', { id });
        expect(job.status, job.error?.message).toMatch(status);
        return job;
      }),
  };
}

test('jobs queue for the engine, and the weights stay loaded between them', async () => {
  const { startEval, waitForStatus, callRoute, stopServer } = await startFixture();
  const replyGate = Promise.withResolvers();
  engine.beforeReply = () => replyGate.promise;
  const ids = [await startEval('a')];
  await waitUntil(() => expect(engine.log).toHaveLength(1));
  for (const name of ['a', 'cancelled', 'b']) {
    ids.push(await startEval(name));
    expect((await waitForStatus(ids.at(-1), 'queued')).queueReason).toContain('embedded engine');
  }
  await callRoute('cancelJob', { id: ids[2] });
  await waitForStatus(ids[2], 'cancelled');

  replyGate.resolve();
  for (const id of ids.toSpliced(2, 1)) await waitForStatus(id, 'done');
  await waitForStatus(await startEval('b'), 'done');
  expect(engine.log).toEqual(['load local/owner/a', 'release local/owner/a', 'load local/owner/b']);
  await stopServer();
  expect(engine.log.slice(3)).toEqual(['release local/owner/b']);
});

test('a model that failed to load is loaded again by the next job', async () => {
  const { startEval, waitForStatus } = await startFixture();
  engine.beforeReply = () => Promise.reject(new ModelError('no-model', 'Out of memory.'));
  await waitForStatus(await startEval('a'), /done|failed/);
  engine.beforeReply = undefined;
  await waitForStatus(await startEval('a'), 'done');
  expect(engine.log).toEqual(['load local/owner/a', 'release local/owner/a', 'load local/owner/a']);
});

test('`/skill check` in a chat queues for the engine, and reuses its weights', async () => {
  const { startEval, waitForStatus, callRoute } = await startFixture();
  const chat = await callRoute('openChat', { model: 'local/owner/a' });
  const replyGate = Promise.withResolvers();
  engine.beforeReply = () => replyGate.promise;
  await startEval('a');
  await waitUntil(() => expect(engine.log).toHaveLength(1));
  const { id } = await callRoute('sendChatLine', {
    ...chat,
    text: '/skill check ./.source/other -m local/owner/a',
  });
  await waitForStatus(id, 'queued');
  replyGate.resolve();
  expect(JSON.stringify((await waitForStatus(id, 'done')).events)).toContain('other took 0 of 1 request');
  expect(engine.log).toEqual(['load local/owner/a']);
});
