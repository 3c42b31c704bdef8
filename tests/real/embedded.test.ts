import { readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { getLlama } from 'node-llama-cpp';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { openEmbeddedModel } from '../../src/runtime/models/embedded/engine.ts';
import { createPredictor } from '../../src/runtime/models/embedded/predictor.ts';
import { createUserMessage } from '../support/adapters.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import {
  ensureLargerWeights,
  ensureTestWeights,
  expectRates,
  expectTooLongUnmeasured,
  REPOSITORY,
} from './model.ts';

let modelPath;
beforeAll(async () => {
  modelPath = await ensureTestWeights();
  await ensureLargerWeights();
});

test.runIf(process.arch === 'x64')(
  'an exact distribution does not depend on how its context was batched',
  async () => {
    const llama = await getLlama({ build: 'never', gpu: false, maxThreads: 1 });
    onTestFinished(() => llama.dispose());
    const model = await llama.loadModel({ modelPath });
    const text = model.tokenize('The old ferry left the harbour at dawn, and by noon it had reached the');
    const prefix = text.slice(0, 8);
    const createFreshPredictor = async () =>
      createPredictor((await model.createContext({ contextSize: 256, flashAttention: false })).getSequence());

    const batchPredictor = await createFreshPredictor();
    await batchPredictor({ context: prefix, draft: () => text.slice(prefix.length) });
    const stepPredictor = await createFreshPredictor();
    for (let length = prefix.length; length < text.length; length++)
      await stepPredictor({ context: text.slice(0, length) });

    expect((await stepPredictor({ context: text })).approximate).toBe(true);
    expect(await stepPredictor({ context: text, exact: true })).toEqual(
      await batchPredictor({ context: text }),
    );
  },
);

test('a suite reaches its minimum rates', () => expectRates('local:1.7b', 'json'));

test('a prompt that is too long is unmeasured', () => expectTooLongUnmeasured(`local/${REPOSITORY}`));

test('a cached prefix produces the same reply, even if the cache is corrupt or unwritable', async () => {
  const system = Array.from({ length: 40 }, (_, index) => `Locker ${index} holds ${index * 7} keys.`).join(
    '\n',
  );
  async function generateText(cacheDir, noShortcuts = false) {
    const model = await openEmbeddedModel({ id: 'local', file: modelPath, contextLimit: 1024, cacheDir });
    const messages = [createUserMessage('How many keys does locker 3 hold?')];
    const sampling = { temperature: 0, maxTokens: 12 };
    const reply = await model.complete({
      system,
      messages,
      tools: [],
      sampling,
      prefixMessageCount: 0,
      noShortcuts,
    });
    await model.release();
    return reply.message.text;
  }
  const cacheDirectory = createTempDirectory({ file: '' });
  const expected = await generateText(cacheDirectory, true);
  expect(readdirSync(cacheDirectory)).toEqual(['file']);

  expect(await generateText(cacheDirectory)).toBe(expected);
  const stateFile = join(cacheDirectory, 'openings', readdirSync(join(cacheDirectory, 'openings')).sort()[0]);
  const { ino, size } = statSync(stateFile);
  expect([await generateText(cacheDirectory), statSync(stateFile).ino]).toEqual([expected, ino]);

  truncateSync(stateFile, size >> 2);
  expect([await generateText(cacheDirectory), statSync(stateFile).size]).toEqual([expected, size]);
  expect(await generateText(join(cacheDirectory, 'file'))).toBe(expected);
});
