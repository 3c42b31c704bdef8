import { expect, test } from 'vitest';
import { createGrowingContext } from '../../src/runtime/models/embedded/context.ts';

test.each([
  [32_768, [100, 7000, 9000, 100, 20_000], [8192, 'disposed', 16_384, 'disposed', 32_768]],
  [20_000, [19_000, 100], [20_000]],
  [2048, [100, 2000], [2048]],
])('with a limit of %i, prompts of %j tokens allocate %j', async (maxSize, promptLengths, expectedEvents) => {
  const events = [];
  async function createSequence(size) {
    events.push(size);
    return { model: { fileInsights: {} }, context: { dispose: () => events.push('disposed') } };
  }
  const context = createGrowingContext({ createSequence, maxSize });
  for (const length of promptLengths) await context.reserve({ length });
  expect(events).toEqual(expectedEvents);
});
