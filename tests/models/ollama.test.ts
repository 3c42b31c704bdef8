import { describe, expect, test } from 'vitest';
import { wrapWithTools } from '../../src/runtime/models/protocol/tool-model.ts';
import { connectOllama } from '../../src/runtime/models/providers/ollama/connect.ts';
import {
  createAssistantMessage,
  createImageHistory,
  createReadCall,
  createReadResult,
  createToolMessage,
  createUserMessage,
  PNG,
  READ_TOOL,
} from '../support/adapters.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { SKILL } from '../support/tools.ts';

async function startModel(turn = { text: 'Hello.' }, { plain, ...options } = {}) {
  const server = await startFakeOllama(() => turn, options);
  const connection = { id: 'ollama/small', provider: 'ollama', name: 'small', baseUrl: server.url };
  const toolModel = await wrapWithTools(await connectOllama(connection, 16_384), { plain });
  const sendRequest = (request = {}) =>
    toolModel.complete({
      system: 'Be brief.',
      messages: [createUserMessage('Hi')],
      tools: [SKILL, READ_TOOL],
      ...request,
    });
  return { ...server, toolModel, sendRequest, getLastBody: () => server.requests.at(-1).body };
}

test('the model info is returned without a completion request', async () => {
  const { toolModel, url, requests } = await startModel(undefined, { contextLength: 8192 });
  expect(toolModel.info).toMatchObject({
    endpoint: url,
    digest: 'digest-of-small:latest',
    contextLength: 8192,
  });
  expect([toolModel.protocol, requests]).toEqual(['native', []]);
});

test('native calls are parsed, and replayed with their thinking and results', async () => {
  const calls = [{ name: 'Read', input: { path: 'ข.md' } }];
  const { sendRequest, getLastBody } = await startModel({ thinking: 'Hmm.', calls });
  const { message } = await sendRequest();
  expect(message.calls).toEqual([{ id: expect.any(String), ...calls[0] }]);
  await sendRequest({
    messages: [createUserMessage('Hi'), message, createToolMessage(createReadResult(message.calls[0].id))],
  });
  expect(getLastBody().messages.slice(2)).toMatchObject([
    { thinking: 'Hmm.', tool_calls: [{ function: { name: 'Read', arguments: { path: 'ข.md' } } }] },
    { role: 'tool', tool_name: 'Read', content: 'Contents.' },
  ]);
});

test('a model without tools receives a schema and every tool result', async () => {
  const { toolModel, sendRequest, requests } = await startModel(undefined, { tools: false });
  await sendRequest({
    messages: [
      createUserMessage('Hi'),
      createAssistantMessage('', createReadCall('a')),
      createToolMessage(createReadResult('a')),
    ],
  });
  expect(toolModel.protocol).toBe('json');
  expect(requests[0].body.format).toBeDefined();
  expect(requests[0].visibleMessages.at(-1).content).toContain('Contents.');
});

test.each([true, false])('an image is sent only to a vision model (vision: %s)', async (vision) => {
  const { sendRequest, getLastBody } = await startModel(undefined, { vision });
  await sendRequest({ messages: createImageHistory() });
  expect(getLastBody().messages.at(-1).images).toEqual(vision ? [PNG.base64] : undefined);
});

test.each([
  ['', {}, 1],
  ['temperature 1\nrepeat_penalty   1.05', {}, 1.05],
  ['repeat_penalty 1.05', { repeatPenalty: 1.2 }, 1.2],
])(
  'repeat_penalty comes from the request, then the Modelfile, then 1 (%j, %j)',
  async (parameters, sampling, penalty) => {
    const { sendRequest, getLastBody } = await startModel(undefined, { parameters });
    await sendRequest({ sampling, seed: 7 });
    expect(getLastBody().options).toMatchObject({ repeat_penalty: penalty, seed: 7, num_ctx: 16_384 });
  },
);

test('a prompt that exceeds the context is rejected, not truncated', async () => {
  const { sendRequest } = await startModel(undefined, { contextLength: 256 });
  const messages = [
    createUserMessage('word '.repeat(500)),
    createAssistantMessage('Yes.'),
    createUserMessage('Go on'),
  ];
  await expect(sendRequest({ messages })).rejects.toMatchObject({ kind: 'too-long' });
});

test('a context overflow is distinguished from reaching maxTokens', async () => {
  const { sendRequest } = await startModel({ text: 'And so', stop: 'length', outputTokens: 10 });
  await expect(sendRequest({ sampling: { maxTokens: 50 } })).rejects.toMatchObject({ kind: 'too-long' });
  expect((await sendRequest({ sampling: { maxTokens: 10 } })).stop).toBe('length');
});

test('a reply streams until shouldStop returns true', async () => {
  const { sendRequest } = await startModel({ text: 'One two three four' });
  const deltas = [];
  const reply = await sendRequest({
    onText: (delta) => deltas.push(delta),
    shouldStop: (text) => text.includes('two'),
  });
  expect([reply.stop, deltas]).toEqual(['cut', ['One ', 'two ']]);
});

test.each([
  ['lost-reply', { text: 'a a a a a a a a a a a a a a a a', endEarly: true }],
  ['lost-reply', { status: 500, json: { error: 'error parsing tool call: raw=x' } }],
  ['load-failed', { status: 500, json: { error: 'model requires more system memory (9 GiB)' } }],
  ['lost-reply', { events: [{ error: 'prediction aborted, token repeat limit reached' }] }],
  ['lost-reply', { events: [{ error: 'llama-server returned invalid tool call arguments for "Read"' }] }],
  [
    'load-failed',
    { status: 500, json: { error: 'llama-server reported out-of-memory during startup: CUDA' } },
  ],
  ['unavailable', { status: 503, json: { error: 'server busy' } }],
  ['unavailable', { events: [{ error: 'model runner has unexpectedly stopped' }] }],
  ['too-long', { events: [{ error: 'the prompt is longer than the context length' }] }],
])('%s: %j', async (kind, turn) => {
  await expect((await startModel(turn)).sendRequest()).rejects.toMatchObject({ kind });
});

describe('a call that the server drops', () => {
  const calls = [{ name: 'greet' }];
  const createDroppedOutput = (token) => ({
    events: [
      { message: { content: '' }, logprobs: [{ token }], done: true, done_reason: 'stop', eval_count: 9 },
    ],
  });

  test.each([{}, { text: 'Loading it.' }, { thinking: 'Is it greet(x)?' }])(
    'is recovered after %j',
    async (turn) => {
      expect((await (await startModel({ ...turn, calls })).sendRequest()).message.calls).toMatchObject([
        { name: 'Skill', input: { name: 'greet' }, repaired: expect.stringContaining("skill's name") },
      ]);
    },
  );

  test('is rejected if repairs are disabled', async () => {
    const { message } = await (await startModel({ calls }, { plain: true })).sendRequest();
    expect(message.calls).toMatchObject([{ name: 'greet', malformed: expect.any(String) }]);
  });

  test('is malformed if it cannot be parsed', async () => {
    expect(
      (await (await startModel(createDroppedOutput('<tool_call>greet</tool_call>'))).sendRequest()).stop,
    ).toBe('malformed');
  });

  test.each([
    ['there are no logprobs', { calls, logprobs: false }],
    ['its format is unknown', createDroppedOutput('<|channel|>commentary to=functions.greet<|message|>{}')],
    [
      'it contains U+FFFD',
      createDroppedOutput('<tool_call>{"name": "Read", "arguments": {"path": "\uFFFD"}}'),
    ],
  ])('is a lost reply if %s', async (_, turn) => {
    await expect((await startModel(turn)).sendRequest()).rejects.toMatchObject({ kind: 'lost-reply' });
  });

  test('is not inferred from an empty reply', async () => {
    expect(await (await startModel({})).sendRequest()).toMatchObject({
      stop: 'done',
      message: { text: '', calls: [] },
    });
  });

  test.each([
    [true, { exitCode: 0, fires: { rate: 1 }, repaired: 1, unmeasured: 0 }],
    [false, { exitCode: 3, fires: null, repaired: 0, unmeasured: 1 }],
  ])('is counted as repaired or unmeasured by `eval` (logprobs: %s)', async (logprobs, expected) => {
    const { url } = await startFakeOllama(() => ({ calls, logprobs }));
    const cwd = createTempDirectory({
      'greet/SKILL.md': formatSkillFile('greet'),
      'suite.yaml': 'skill: ./greet\nrepeats: 1\ntrigger: { should: [Greet Maria] }',
    });
    const args = ['eval', 'suite.yaml', '-m', 'ollama/small', '--json'];
    const { stdout, exitCode } = await runCli(cwd, args, { env: { OLLAMA_BASE_URL: url } });
    expect({ exitCode, ...JSON.parse(stdout).results[0] }).toMatchObject(expected);
  });
});

test('logprobs are omitted after the server rejects them with tools', async () => {
  const { sendRequest, requests } = await startModel(
    { calls: [{ name: 'Read', input: { path: 'a' } }] },
    { jinja: true },
  );
  for (const _ of [1, 2]) expect((await sendRequest()).message.calls).toHaveLength(1);
  expect(requests.map(({ body }) => body.logprobs)).toEqual([true, false, false]);
});

test("a GGUF model's schema lists properties in arrays, whose order a server that sorts keys keeps", async () => {
  const [text, limit] = [{ type: 'string' }, { type: 'integer' }];
  const parameters = { type: 'object', properties: { text, limit }, required: ['text'] };
  async function getCallSchema(format) {
    const { sendRequest, getLastBody } = await startModel(undefined, {
      tools: false,
      showFields: { details: { format } },
    });
    await sendRequest({ tools: [{ name: 'Find', description: 'Finds text.', parameters }] });
    return getLastBody().format.anyOf[0];
  }
  const orderedArguments = {
    allOf: [{ properties: { text }, required: ['text'] }, { anyOf: [{ properties: { limit } }] }],
  };
  expect(await getCallSchema('gguf')).toEqual({
    allOf: [
      { properties: { name: { const: 'Find' } }, required: ['name'] },
      { properties: { arguments: orderedArguments }, required: ['arguments'] },
    ],
  });
  expect((await getCallSchema('safetensors')).properties.arguments).toMatchObject(parameters);
});
