import { Ollama } from 'ollama';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createModelCache } from '../../src/runtime/models/cache.ts';
import { createCallSchema } from '../../src/runtime/models/protocol/prompted.ts';
import { toOrderedSchema } from '../../src/runtime/models/providers/ollama/ordered-schema.ts';
import { API_KEY, createUserMessage } from '../support/adapters.ts';
import {
  ensureLargerWeights,
  ensureTestWeights,
  expectRates,
  expectTooLongUnmeasured,
  host,
} from './model.ts';
import { startOllama } from './ollama.ts';

let ollama;
let env;

beforeAll(async () => {
  const file = await ensureTestWeights();
  ollama = await startOllama();
  await ollama.create('smol', file);
  await ollama.create('smol-larger', await ensureLargerWeights());
  await ollama.create('smol-tools', file, { tools: true });
  env = {
    OLLAMA_BASE_URL: ollama.url,
    ANTHROPIC_BASE_URL: ollama.url,
    ANTHROPIC_API_KEY: API_KEY,
    OPENAI_BASE_URL: `${ollama.url}/v1`,
    OPENAI_API_KEY: API_KEY,
    OPENAI_COMPAT_BASE_URL: `${ollama.url}/v1`,
  };
});

afterAll(() => ollama?.stop());

// With native tools, a 360M model calls one only when the prompt names it.
test('a model with tools reaches its minimum rates with the native protocol', () =>
  expectRates('ollama/smol-tools', 'native', env, [
    'Call the Skill tool with the name hello.',
    'Use the Skill tool to load hello',
  ]));

test('a model without tools reaches its minimum rates with the json protocol', () =>
  expectRates('ollama/smol-larger', 'json', env));

// Later releases sort the keys themselves, for a model that runs on its own Jinja template.
test('an ordered schema keeps the name before the arguments when its keys are sorted', async () => {
  const sortKeys = (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)))
      : value;
  async function generateCall(schema) {
    const { message } = await new Ollama({ host: ollama.url }).chat({
      model: 'smol',
      messages: [{ role: 'user', content: 'Write a file.' }],
      format: JSON.parse(JSON.stringify(schema, sortKeys)),
      options: { temperature: 0, num_predict: 60 },
    });
    return JSON.stringify(JSON.parse(message.content));
  }
  const properties = { path: { const: 'a' }, content: { const: 'b' } };
  const schema = createCallSchema([
    { name: 'Write', parameters: { type: 'object', properties, required: ['path', 'content'] } },
  ]);
  expect(await generateCall(schema)).toBe('{"arguments":{"content":"b","path":"a"},"name":"Write"}');
  expect(await generateCall(toOrderedSchema(schema))).toBe(
    '{"name":"Write","arguments":{"path":"a","content":"b"}}',
  );
});

test('a prompt that is too long is unmeasured', () => expectTooLongUnmeasured('ollama/smol', env));

test.each(['openai', 'anthropic', 'oai'])('the %s adapter completes a turn', async (provider) => {
  const model = await createModelCache({ ...host, env }).open(`${provider}/smol`);
  const { message, stop, usage } = await model.complete({
    system: 'Be brief.',
    messages: [createUserMessage('What is the capital of France?')],
    tools: [],
    sampling: { temperature: 0, maxTokens: 24 },
  });
  expect(['done', 'length']).toContain(stop);
  expect(message.text).toMatch(/\w/);
  expect(Math.min(usage.input, usage.output)).toBeGreaterThan(0);
});
