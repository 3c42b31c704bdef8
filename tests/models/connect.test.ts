import { expect, test } from 'vitest';
import { createModelCache } from '../../src/runtime/models/cache.ts';
import { parseModelId, resolveEndpoints } from '../../src/runtime/models/ids.ts';
import { API_KEY, noop } from '../support/adapters.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { startFakeAnthropic } from '../support/fakes/anthropic.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { startHttpServer } from '../support/server.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const createOpener = (env) => createModelCache({ cwd: '/', home: '/', cacheDir: '/', env }).open;
const getConnectError = (id, env = {}) =>
  createOpener(env)(id).then(noop, ({ name, message, hint }) => `${name}: ${message} ${hint}`);

test.each([
  ['Sonnet', 'claude-sonnet-4-6', 'anthropic', 'claude-sonnet-4-6'],
  ['anthropic/claude-haiku-4-5', 'claude-haiku-4-5', 'anthropic', 'claude-haiku-4-5'],
  ['gpt-5.4', 'gpt-5.4', 'openai', 'gpt-5.4'],
  ['openai/ft:custom', 'openai/ft:custom', 'openai', 'ft:custom'],
  ['google/gemini-2.5-pro', 'gemini-2.5-pro', 'google', 'gemini-2.5-pro'],
  ['ollama/hf.co/a/b:Q8_0', 'ollama/hf.co/a/b:Q8_0', 'ollama', 'hf.co/a/b:Q8_0'],
  ['openrouter/openai/gpt-5.4', 'openrouter/openai/gpt-5.4', 'openrouter', 'openai/gpt-5.4'],
  ['oai/claude-x', 'oai/claude-x', 'oai', 'claude-x'],
  ['local', 'local', 'local', 'ibm-granite/granite-3.3-2b-instruct'],
  ['local//models/a.gguf', 'local//models/a.gguf', 'local', '/models/a.gguf'],
])('%s is %s', (input, id, provider, name) => {
  expect(parseModelId(input)).toEqual({ id, provider, name });
});

test.each([
  [{}, 'http://localhost:11434'],
  [{ OLLAMA_HOST: '0.0.0.0' }, 'http://127.0.0.1:11434'],
  [{ OLLAMA_HOST: ':8080' }, 'http://127.0.0.1:8080'],
  [{ OLLAMA_HOST: 'box:8080/', OLLAMA_BASE_URL: ' ' }, 'http://box:8080'],
  [{ OLLAMA_HOST: 'box', OLLAMA_BASE_URL: 'https://other/v1/' }, 'https://other'],
  [{ OLLAMA_BASE_URL: 'a, http://b:1/,a:11434,' }, ['http://a:11434', 'http://b:1']],
])('%j resolves the Ollama URL %s', (env, url) => {
  expect(resolveEndpoints('ollama', { env }).map(({ baseUrl }) => baseUrl)).toEqual([url].flat());
});

test.each([
  ['sonet', {}, /Did you mean "sonnet"/],
  ['gemma3:12b', {}, /Did you mean "ollama\/gemma3:12b"/],
  ['olama/gemma3', {}, /Did you mean "ollama"/],
  ['ollama/', {}, /Unknown model/],
  ['sonnet', { ANTHROPIC_API_KEY: ' ' }, /Set ANTHROPIC_API_KEY/],
  ['oai/x', {}, /Set OPENAI_COMPAT_BASE_URL/],
  ['oai/x', { OPENAI_COMPAT_BASE_URL: 'box/v1' }, /is not a URL/],
  ['local/nothing', {}, /local\/OWNER\/REPO/],
  ['local/missing.gguf', {}, /no model file at \/missing\.gguf/],
])('%s with %j is an input error', async (id, env, expected) => {
  const message = await getConnectError(id, env);
  expect(message).toMatch(/^InputError/);
  expect(message).toMatch(expected);
});

test('an invalid key is reported by variable name, without a billed request', async () => {
  const { url, requests } = await startFakeAnthropic(noop, { key: 'another' });
  const message = await getConnectError('sonnet', { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: API_KEY });
  expect(message).toMatch(/^InputError.*Check ANTHROPIC_API_KEY/);
  expect(message).not.toContain(API_KEY);
  expect(requests).toEqual([]);
});

test('a stopped, outdated or non-Ollama server has a specific error', async () => {
  const outdatedServer = await startFakeOllama(noop, { version: '0.9.6' });
  const otherServer = await startHttpServer(() => ({ status: 404, json: 'Not found' }));
  expect(await getConnectError('ollama/x', { OLLAMA_BASE_URL: outdatedServer.url })).toMatch(
    /^InputError.*Upgrade to/,
  );
  expect(await getConnectError('ollama/x', { OLLAMA_BASE_URL: otherServer.url })).toMatch(
    /^InputError.*is not Ollama/,
  );
  otherServer.close();
  expect(await getConnectError('ollama/x', { OLLAMA_BASE_URL: otherServer.url })).toMatch(
    /not running.*ollama serve/,
  );
});

test('concurrent opens of one model share a connection', async () => {
  const connect = createOpener({ OLLAMA_BASE_URL: (await startFakeOllama(noop)).url });
  const [first, second] = await Promise.all([connect('ollama/x'), connect('Ollama/x')]);
  expect(first).toBe(second);
});

test('a model that is not pulled ends `eval` with exit 2 before any model is called', async () => {
  const { url, requests } = await startFakeOllama(noop, { models: ['here'] });
  const cwd = createTempDirectory({
    'a/SKILL.md': formatSkillFile('a'),
    'suite.yaml': 'skill: ./a\ntrigger: { should: [Go] }',
  });
  const args = ['eval', 'suite.yaml', '-m', 'ollama/here', '-m', 'ollama/gemma3:12b'];
  expect(await runCli(cwd, args, { env: { OLLAMA_HOST: url } })).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining('ollama pull gemma3:12b'),
  });
  expect(requests).toEqual([]);
});
