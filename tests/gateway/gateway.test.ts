import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startGateway } from '../../src/runtime/gateway/gateway.ts';
import { ModelError } from '../../src/runtime/models/model-error.ts';
import { wrapWithTools } from '../../src/runtime/models/protocol/tool-model.ts';
import { createTemporaryDirectory, removeDirectory } from '../../src/runtime/temporary-directory.ts';
import {
  AGENT_KEY,
  CLIENTS,
  createAnthropic,
  createGemini,
  createOpenAI,
  PNG,
  SCHEMA,
  TOOL,
} from './clients.ts';

/** Starts a gateway behind a loopback forwarder, as in a sandbox. Each of `replies` is a reply, or a function. */
async function startTestGateway(...replies) {
  const directory = createTemporaryDirectory();
  const socketPath = join(directory, 'socket');
  const requests = [];
  const gateway = await startGateway({
    socketPath,
    async onRequest(request) {
      const reply = replies[requests.push(request) - 1];
      return typeof reply === 'function' ? reply(request) : reply;
    },
  });
  const forwarder = createServer((client) => pipeline(client, connect(socketPath), client, () => undefined));
  await once(forwarder.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    forwarder.close();
    await gateway.close();
    removeDirectory(directory);
  });
  const url = `http://127.0.0.1:${forwarder.address().port}`;
  const postBody = (path, body, signal) =>
    fetch(url + path, {
      method: 'POST',
      body: typeof body === 'string' ? body : JSON.stringify(body),
      signal,
    });
  return { ...gateway, url, requests, socketPath, postBody };
}

const createReply = (text, calls = [], stop = 'done') => ({
  message: { role: 'assistant', text, calls, raw: { source: 'model', content: 'signature' } },
  stop,
  usage: { input: 30, output: 7 },
});
const createCall = (id, input, name = 'read') => ({ id, name, input });
const MESSAGES = [{ role: 'user', content: 'Hi' }];
const CHAT_BODY = { model: 'm', messages: MESSAGES, stream: true };

describe.each(Object.keys(CLIENTS))('%s', (format) => {
  test.each([true, false])('translates a conversation with tool calls (streamed: %s)', async (isStreamed) => {
    const text = 'Line\n\ndata: [DONE]\r\n\u2028é😀';
    const first = createReply(text, [createCall('a', { path: 'x"\n' }), createCall('b', { path: 'y' })]);
    const second = createReply('', [createCall('a', { path: 'z' })]);
    const { url, requests } = await startTestGateway(first, second, createReply('Done.'));
    const sendRequest = CLIENTS[format](url, { isStreamed });

    expect(await sendRequest()).toEqual({
      text,
      calls: [
        ['read', { path: 'x"\n' }],
        ['read', { path: 'y' }],
      ],
      isTruncated: false,
      tokenCounts: [30, 7],
    });
    expect(await sendRequest()).toMatchObject({ text: '', calls: [['read', { path: 'z' }]] });
    expect(await sendRequest()).toMatchObject({ text: 'Done.', calls: [] });

    const createResult = (callId, index) => ({
      callId,
      name: 'read',
      text: `Result ${index}`,
      isError: false,
    });
    const reminder = { role: 'user', text: 'Reminder.', images: [PNG] };
    expect(requests[2]).toEqual({
      origin: 'main',
      modelName: 'm',
      request: {
        system: 'System.',
        tools: [TOOL],
        signal: expect.any(AbortSignal),
        messages: [
          { role: 'user', text: 'Prompt é😀' },
          first.message,
          { role: 'tool', results: ['a', 'b'].map(createResult) },
          reminder,
          second.message,
          { role: 'tool', results: ['a'].map(createResult) },
          reminder,
        ],
      },
    });
    expect(JSON.stringify(requests)).not.toContain(AGENT_KEY);
  });

  test('marks a subagent, and sends neither truncated calls nor malformed arguments', async () => {
    const { url, requests } = await startTestGateway(
      createReply('', [{ ...createCall('a', { path: 'x' }), malformed: 'Invalid.' }]),
      createReply('Partial', [createCall('a', { path: 'x' })], 'length'),
    );
    const sendRequest = CLIENTS[format](url, { isStreamed: true, isSubagent: true });
    expect((await sendRequest()).calls).toEqual([['read', {}]]);
    expect(await sendRequest()).toMatchObject({ text: 'Partial', calls: [], isTruncated: true });
    expect(requests.map(({ origin }) => origin)).toEqual(['subagent', 'subagent']);
  });
});

test.each([
  ['/v1/chat/completions', CHAT_BODY, /^: keep-alive\n\n$/],
  ['/v1/chat/completions', { ...CHAT_BODY, stream: false }, /^ $/],
  ['/v1/messages', CHAT_BODY, /^event: ping\n/],
  ['/v1/responses', { model: 'm', input: 'Hi', stream: true }, /^event: response.in_progress\n/],
  [
    '/v1beta/models/a/b:3b:streamGenerateContent',
    { contents: [{ parts: [{ text: 'Hi' }] }] },
    /^data: .*"parts":\[\]/,
  ],
])('%s sends headers immediately, then keep-alive data', async (path, body, expected) => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const { postBody } = await startTestGateway(({ request }) =>
    once(request.signal, 'abort').then(() => undefined),
  );
  const reader = (await postBody(path, body)).body.pipeThrough(new TextDecoderStream()).getReader();
  await reader.read();
  vi.advanceTimersByTime(10_000);
  expect((await reader.read()).value).toMatch(expected);
});

test('flattens namespaces, wraps free-text tools, and adds the tools that a search finds', async () => {
  const calls = [
    createCall('a', { input: 'text("1")' }, 'exec'),
    createCall('b', { query: 'get' }, 'tool_search'),
    createCall('c', {}, 'clock__sleep'),
  ];
  const { url, requests } = await startTestGateway(createReply('', calls), createReply('Done.'));
  const createNamespace = (name, tool) => ({ type: 'namespace', name, tools: [tool] });
  const secretSchema = { properties: { encrypted: { type: 'string', encrypted: true } } };
  const tools = [
    createNamespace('functions', {
      type: 'custom',
      name: 'exec',
      format: { syntax: 'lark', definition: 'start: X' },
    }),
    createNamespace('clock', { type: 'function', name: 'sleep', parameters: secretSchema }),
    { type: 'tool_search', execution: 'client', parameters: SCHEMA },
  ];
  const input = [{ type: 'additional_tools', tools }, { role: 'developer', content: 'System.' }, ...MESSAGES];
  const { responses } = createOpenAI(url);

  const { output } = await responses.create({ model: 'm', input });
  expect(output).toMatchObject([
    { type: 'custom_tool_call', namespace: 'functions', name: 'exec', input: 'text("1")' },
    { type: 'tool_search_call', execution: 'client', arguments: { query: 'get' } },
    { type: 'function_call', namespace: 'clock', name: 'sleep', arguments: '{}' },
  ]);
  const foundTools = [createNamespace('mcp__shop', { type: 'function', name: 'get' }), tools[1]];
  input.push(
    ...output,
    {
      type: 'custom_tool_call_output',
      call_id: output[0].call_id,
      output: [{ type: 'input_text', text: '1' }],
    },
    { type: 'tool_search_output', call_id: output[1].call_id, tools: foundTools },
  );
  await responses.create({ model: 'm', input });

  const { system, tools: specs, messages } = requests[1].request;
  expect(system).toBe('System.');
  expect(specs.map(({ name }) => name)).toEqual(['exec', 'clock__sleep', 'tool_search', 'mcp__shop__get']);
  expect(specs[0]).toMatchObject({
    description: expect.stringContaining('start: X'),
    parameters: { required: ['input'] },
  });
  expect(specs[1].parameters).toEqual({ type: 'object', properties: { encrypted: { type: 'string' } } });
  expect(messages[2].results.map(({ text }) => text)).toEqual([
    '1',
    'Tools found: mcp__shop__get, clock__sleep',
  ]);
});

test('answers side requests without the model', async () => {
  const { url, requests } = await startTestGateway(createReply('Summary.'));
  const [anthropic, gemini, { completions }] = [
    createAnthropic(url).messages,
    createGemini(url),
    createOpenAI(url).chat,
  ];
  const geminiRequest = { model: 'm', contents: 'Hi' };
  const titleMessages = [{ role: 'system', content: 'You are a title generator.' }, ...MESSAGES];
  const searchTools = [{ type: 'web_search_20250305', name: 'web_search' }];

  expect((await anthropic.countTokens({ model: 'm', messages: MESSAGES })).input_tokens).toBeGreaterThan(0);
  expect((await gemini.countTokens(geminiRequest)).totalTokens).toBeGreaterThan(0);
  expect(
    (await gemini.generateContent({ ...geminiRequest, config: { responseMimeType: 'application/json' } }))
      .text,
  ).toBe('{}');
  expect((await completions.create({ model: 'm', messages: titleMessages })).choices[0].message.content).toBe(
    'Untitled',
  );
  expect(
    (await anthropic.create({ model: 'm', max_tokens: 9, messages: MESSAGES, tools: searchTools })).content[0]
      .text,
  ).toMatch(/no network/);
  expect((await fetch(`${url}/api/hello`, { method: 'HEAD' })).status).toBe(404);
  expect(requests).toEqual([]);

  expect((await gemini.generateContent(geminiRequest)).text).toBe('Summary.');
  expect(requests.map(({ origin }) => origin)).toEqual(['utility']);
});

const createUserBody = (part) => ({ model: 'm', messages: [{ role: 'user', content: [part] }] });

test.each([
  ['invalid JSON', '/v1/messages', '{"model', /\/v1\/messages: .*JSON/],
  ['no object', '/v1/responses', 'null', /body: .*expected object/],
  ['a document', '/v1/messages', createUserBody({ type: 'document' }), /messages\.0\.content\.0\.type/],
  [
    'a remote image',
    '/v1/chat/completions',
    createUserBody({ type: 'image_url', image_url: { url: 'a.png' } }),
    /data URL/,
  ],
  [
    'a result without a call',
    '/v1/messages',
    createUserBody({ type: 'tool_result', tool_use_id: 'x' }),
    /"x" matches no call/,
  ],
  ['an unknown item', '/v1/responses', { model: 'm', input: [{ type: 'compaction' }] }, /input\.0\.type/],
  [
    'a stored response',
    '/v1/responses',
    { model: 'm', input: 'Hi', previous_response_id: 'r' },
    /does not store/,
  ],
  [
    'an unknown part',
    '/v1beta/models/m:generateContent',
    { contents: [{ parts: [{ fileData: {} }] }] },
    /fileData/,
  ],
  ['too many bytes', '/v1/messages', ' '.repeat(32 * 2 ** 20 + 1), /exceeds 32 MB/],
])('reports a request with %s to the caller', async (_, path, body, expected) => {
  const { postBody, ended, requests } = await startTestGateway();
  postBody(path, body).catch(() => undefined);
  await expect(ended).rejects.toMatchObject({ kind: 'rejected', message: expect.stringMatching(expected) });
  expect(requests).toEqual([]);
});

test.each([undefined, new ModelError('bad-key', 'Invalid key sk-secret')])(
  'after the trial ends with %s, the agent receives neither a reply nor an error message',
  async (error) => {
    const gateway = await startTestGateway(() => error && Promise.reject(error), createReply('Late.'));
    const responses = [await gateway.postBody('/v1/chat/completions', CHAT_BODY)];
    expect(await gateway.ended.catch((reason) => reason)).toBe(error);
    responses.push(await gateway.postBody('/v1/chat/completions', CHAT_BODY));
    const chunks = [];
    const pipes = responses.map(({ body }) =>
      body.pipeTo(new WritableStream({ write: (chunk) => chunks.push(chunk) })),
    );
    await vi.waitUntil(() => chunks.length === 2);
    await Promise.allSettled([gateway.close(), ...pipes]);
    expect(Buffer.concat(chunks).toString()).toBe(': keep-alive\n\n'.repeat(2));
    expect(gateway.requests).toHaveLength(1);
    expect(existsSync(gateway.socketPath)).toBe(false);
  },
);

test('a disconnect aborts its model request, and does not end the trial', async () => {
  const waitForAbort = ({ request: { signal } }) => once(signal, 'abort').then(() => signal.throwIfAborted());
  const { postBody, requests } = await startTestGateway(waitForAbort, createReply('Second.'));
  const controller = new AbortController();
  await postBody('/v1/chat/completions', CHAT_BODY, controller.signal);
  controller.abort();
  await vi.waitUntil(() => requests[0].request.signal.aborted);
  expect(await (await postBody('/v1/chat/completions', CHAT_BODY)).text()).toContain('Second.');
});

test.each(['json', 'text'])(
  "the %s protocol calls an agent's own Skill tool, without unportable keywords",
  async (protocol) => {
    const properties = {
      skill: { type: 'string', maxLength: 524_288, pattern: '^[a-z]+$' },
      pattern: { type: 'string', maxLength: 300, pattern: '^[\\s\\S]*$' },
    };
    const complete = async () => createReply('{"name": "Skill", "arguments": {"skill": "ship"}}');
    const model = await wrapWithTools({ info: { id: 'm' }, complete }, { protocol });
    const { url, requests } = await startTestGateway(({ request }) => model.complete(request));
    const tools = [{ name: 'Skill', input_schema: { type: 'object', properties } }];

    const { content } = await createAnthropic(url).messages.create({
      model: 'm',
      max_tokens: 9,
      messages: MESSAGES,
      tools,
    });
    expect(content).toMatchObject([{ type: 'tool_use', name: 'Skill', input: { skill: 'ship' } }]);
    expect(requests[0].request.tools[0].parameters.properties).toEqual({
      skill: { type: 'string', pattern: '^[a-z]+$' },
      pattern: { type: 'string', maxLength: 300 },
    });
  },
);
