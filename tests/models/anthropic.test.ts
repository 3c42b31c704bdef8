import { expect, test, vi } from 'vitest';
import {
  anthropic,
  createAssistantMessage,
  createReadCall,
  createReadResult,
  createToolMessage,
  createUserMessage,
  READ_TOOL,
} from '../support/adapters.ts';

const { startModel, name } = anthropic;
const listBreakpoints = (blocks) => blocks.map((block) => 'cache_control' in block);

test('breakpoints end the system text and the history', async () => {
  const { sendRequest, getLastBody } = await startModel();
  await sendRequest({
    tools: [READ_TOOL],
    messages: [
      createUserMessage('Hi'),
      createAssistantMessage('', createReadCall('a'), createReadCall('b')),
      createToolMessage(createReadResult('a'), createReadResult('b')),
    ],
  });
  expect(listBreakpoints([...getLastBody().tools, ...getLastBody().system])).toEqual([false, true]);
  expect(getLastBody().messages.map(({ content }) => listBreakpoints(content))).toEqual([
    [false],
    [false, false],
    [false, true],
  ]);
});

test('the breakpoint follows the tools if the system prompt is empty', async () => {
  const { sendRequest, getLastBody } = await startModel();
  await sendRequest({ system: '', tools: [READ_TOOL] });
  expect(listBreakpoints(getLastBody().tools)).toEqual([true]);
});

test('a request without tools has no breakpoint in its messages', async () => {
  const { sendRequest, getLastBody } = await startModel();
  await sendRequest();
  expect(listBreakpoints(getLastBody().messages[0].content)).toEqual([false]);
});

test('input counts the tokens read from and written to the cache', async () => {
  const { sendRequest } = await startModel();
  expect((await sendRequest()).usage).toEqual({ input: 100, output: 20, cacheRead: 60, cacheWrite: 10 });
});

test("the default max_tokens does not exceed the model's limit", async () => {
  const { sendRequest, getLastBody, model } = await startModel(undefined, {
    models: [{ id: name, max_tokens: 8192, max_input_tokens: 200_000 }],
  });
  await sendRequest();
  expect(getLastBody().max_tokens).toBe(8192);
  expect(model.info).toMatchObject({ contextLength: 200_000, sampling: { maxTokens: 8192 } });
});

test('a blank text block is not replayed', async () => {
  const { sendRequest, getLastBody } = await startModel(() => ({ text: '\n\n', calls: [{ name: 'Read' }] }));
  const { message } = await sendRequest();
  await sendRequest({
    messages: [createUserMessage('Hi'), message, createToolMessage(createReadResult(message.calls[0].id))],
  });
  expect(getLastBody().messages[1].content.map(({ type }) => type)).toEqual(['thinking', 'tool_use']);
});

test.each([
  ['max_tokens', 'length', [false, true]],
  ['schema_enforcement_failed', 'malformed', [true, true]],
])('%s marks the calls that must not run', async (stopReason, expected, malformedFlags) => {
  const { sendRequest } = await startModel(() => ({
    stop: stopReason,
    calls: [{ name: 'Read' }, { name: 'Read' }],
  }));
  const { stop, message } = await sendRequest();
  expect([stop, message.calls.map((call) => 'malformed' in call)]).toEqual([expected, malformedFlags]);
});

test('model_context_window_exceeded is a too-long error', async () => {
  const { sendRequest } = await startModel(() => ({ text: 'So', stop: 'model_context_window_exceeded' }));
  await expect(sendRequest()).rejects.toMatchObject({ kind: 'too-long', usage: { input: 100, output: 20 } });
});

test('a deprecated model prints no warning', async () => {
  const warn = vi.spyOn(console, 'warn');
  await (await startModel(undefined, { connection: { name: 'claude-opus-4-5' } })).sendRequest();
  expect(warn).not.toHaveBeenCalled();
});

test('a non-Claude model on a compatible server has unknown capabilities', async () => {
  const { model } = await startModel(undefined, {
    models: ['gemma3:latest'],
    connection: { name: 'gemma3' },
  });
  expect(model.info).toMatchObject({ tools: undefined, schemas: undefined });
});

test('thinking is dropped only from turns that precede a system prompt change', async () => {
  const { sendRequest, getLastBody, requests } = await startModel(() => ({ text: 'Yes.' }));
  const messages = [createUserMessage('Hi')];
  for (const system of ['One skill.', 'Two skills.', 'Two skills.'])
    messages.push((await sendRequest({ system, messages })).message, createUserMessage('Go on'));
  expect(requests).toHaveLength(4);
  expect([1, 3].map((index) => getLastBody().messages[index].content[0].type)).toEqual(['text', 'thinking']);
});

test('a schema that is too large to compile is omitted on retry', async () => {
  const properties = Object.fromEntries(
    Array.from({ length: 60 }, (_, index) => [index + 1, { type: 'string' }]),
  );
  const { sendRequest, requests } = await startModel();
  await sendRequest({ schema: { type: 'object', properties } });
  expect(requests.map(({ body }) => 'output_config' in body)).toEqual([true, false]);
});

test.each([
  [{ to: { type: 'string' } }, [true]],
  [{ value: { description: 'Any JSON value' } }, [false]],
  [{ metadata: { type: 'object', additionalProperties: true } }, [false]],
  [Object.fromEntries(Array.from({ length: 25 }, (_, index) => [index, { type: 'string' }])), [true, false]],
])('a union of calls is sent only if the service can express it: %#', async (properties, expected) => {
  const { sendRequest, requests } = await startModel();
  await sendRequest({ schema: { anyOf: [{ type: 'object', properties }] } });
  expect(requests.map(({ body }) => 'output_config' in body)).toEqual(expected);
});
