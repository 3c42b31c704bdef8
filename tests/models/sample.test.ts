import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { deriveSeed } from '../../src/runtime/hash.ts';
import { sampleToken } from '../../src/runtime/models/decoding/sample.ts';

const toCandidates = (probabilities) =>
  probabilities
    .map((probability, token) => ({ token, probability }))
    .sort((a, b) => b.probability - a.probability);
const sampleWithSeed = (probabilities, sampling, seed) =>
  sampleToken(toCandidates(probabilities), sampling, (token) => (deriveSeed([seed, token]) + 0.5) / 2 ** 28);

test.each([
  [{ temperature: 1, topP: 1 }, [0.6, 0.32, 0.08]],
  [{ temperature: 1, topP: 0.9 }, [0.652, 0.348, 0]],
  [{ temperature: 0.5, topP: 0.9 }, [0.779, 0.221, 0]],
  [{ temperature: 0, topP: 0.9 }, [1, 0, 0]],
])('with %j, token frequencies are %j', (sampling, expected) => {
  const tokens = Array.from(
    { length: 4000 },
    (_, seed) => sampleWithSeed([0.6, 0.32, 0.08], sampling, seed).token,
  );
  const frequencies = expected.map(
    (_, token) => tokens.filter((sampled) => sampled === token).length / tokens.length,
  );
  for (const [token, frequency] of expected.entries())
    expect(Math.abs(frequencies[token] - frequency)).toBeLessThan(0.02);
});

test('every sample that rounding could change is a near tie, and most are not', () => {
  const counts = { changed: 0, nearTies: 0 };
  const runCount = 2000;
  fc.assert(
    fc.property(fc.noBias(fc.integer({ min: 1, max: 99 })), fc.nat(), (percent, seed) => {
      const sampling = { temperature: 0.2, topP: 0.9 };
      const { token, isNearTie } = sampleWithSeed([percent, 100 - percent], sampling, seed);
      const changed =
        sampleWithSeed([percent * Math.exp(0.33), 100 - percent], sampling, seed).token !== token;
      counts.changed += changed;
      counts.nearTies += isNearTie;
      return isNearTie || !changed;
    }),
    { seed: 1, numRuns: runCount },
  );
  expect(counts.changed).toBeGreaterThan(0);
  expect(counts.nearTies).toBeLessThan(runCount / 3);
});
