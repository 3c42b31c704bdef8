import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { createModelCache } from '../../src/runtime/models/cache.ts';
import { ensureWeights } from '../../src/runtime/models/embedded/weights.ts';
import { parseModelId } from '../../src/runtime/models/ids.ts';
import { createUserMessage } from '../support/adapters.ts';
import { expectRates, host } from './model.ts';

const ID = 'local:2b';

beforeAll(() => ensureWeights(parseModelId(ID).name, host, {}), 60 * 60_000);

test('a suite reaches its minimum rates', () => expectRates(ID, 'json'));

test('a tool is called in the native format', async () => {
  const cache = createModelCache(host);
  onTestFinished(() => cache[Symbol.asyncDispose]());
  const parameters = { type: 'object', properties: { command: { type: 'string' } } };
  const { message } = await (await cache.open(ID)).complete({
    system: 'Be brief.',
    messages: [createUserMessage('Run: git add .')],
    tools: [{ name: 'Bash', description: 'Run a command.', parameters }],
    sampling: { temperature: 0, maxTokens: 40 },
  });
  expect(message).toMatchObject({ text: '', calls: [{ name: 'Bash', input: { command: 'git add .' } }] });
});
