import { expect, test } from 'vitest';
import { createPredictor } from '../../src/runtime/models/embedded/predictor.ts';
import { createFakeSequence, createTokens } from '../support/fakes/sequence.ts';

function createFakeEngine(fileInsights, options) {
  const { sequence, batches } = createFakeSequence(fileInsights, options);
  return { predict: createPredictor(sequence), batches };
}

test('a batch is padded to whole tiles within the context size, and the padding is discarded', async () => {
  const { predict, batches } = createFakeEngine({}, { contextSize: 13 });
  expect((await predict({ context: createTokens(3), draft: () => [4, 5] })).tokens[0]).toBe(4);
  expect((await predict({ context: createTokens(5) })).tokens[0]).toBe(6);
  expect((await predict({ context: createTokens(11) })).tokens[0]).toBe(12);
  expect(batches).toEqual([8, 7]);
});

test.each([
  [36, 4],
  [24, 28],
])(
  'after a rollback from token 40 to %i, a 16-token sliding window evaluates %i tokens',
  async (sharedCount, expectedCount) => {
    const { predict, batches } = createFakeEngine({ swaSize: 8 }, { cacheSize: 16 });
    await predict({ context: createTokens(40) });
    await predict({ context: [...createTokens(sharedCount), 91, 92, 93, 94] });
    expect(batches).toEqual([40, expectedCount]);
  },
);

test.each(['isRecurrent', 'isHybrid'])(
  'a model with %s evaluates no draft or padding tokens',
  async (kind) => {
    const { predict, batches } = createFakeEngine({ [kind]: true });
    await predict({ context: createTokens(3), draft: () => [4, 5] });
    expect((await predict({ context: createTokens(4) })).approximate).toBe(false);
    await predict({ context: createTokens(6) });
    expect(batches).toEqual([3, 1, 2]);
  },
);
