import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createPrefixCache } from '../../src/runtime/models/embedded/prefix-cache.ts';
import { createFakeSequence, createTokens } from '../support/fakes/sequence.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const PREFIX = createTokens(900);

/** Restores `prefix` as a new process would, and returns the number of tokens that were evaluated. */
async function countEvaluatedTokens(directory, prefix, engineKey = 'engine') {
  const { sequence, batches } = createFakeSequence({}, { contextSize: 2000 });
  await createPrefixCache(sequence, directory, engineKey)(prefix);
  expect(sequence.contextTokens).toEqual(prefix);
  return batches.reduce((sum, size) => sum + size, 0);
}

test('after an edit, only the tokens from the edit on are evaluated', async () => {
  const directory = createTempDirectory({});
  const counts = await Array.fromAsync(
    [PREFIX, PREFIX, PREFIX.with(500, 0), PREFIX.with(700, 0), PREFIX.with(500, 0).with(800, 0), PREFIX],
    (prefix) => countEvaluatedTokens(directory, prefix),
  );
  expect(counts).toEqual([900, 0, 400, 200, 100, 0]);
});

test("another engine's state is not loaded", async () => {
  const directory = createTempDirectory({});
  await countEvaluatedTokens(directory, PREFIX);
  expect(await countEvaluatedTokens(directory, PREFIX, 'other')).toBe(900);
});

test.each(['.state', '.json'])('a truncated %s file is replaced', async (suffix) => {
  const directory = createTempDirectory({});
  await countEvaluatedTokens(directory, PREFIX);
  const file = join(
    directory,
    readdirSync(directory).find((name) => name.endsWith(suffix)),
  );
  writeFileSync(file, readFileSync(file).subarray(0, 100));
  expect(await countEvaluatedTokens(directory, PREFIX)).toBe(900);
  expect(await countEvaluatedTokens(directory, PREFIX)).toBe(0);
});
