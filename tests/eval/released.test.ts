import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { summarize } from '../../src/eval/score/summary.ts';
import { sum } from '../../src/eval/stats/rate.ts';
import { readRun } from '../../src/eval/store/read.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

/** A run of real models, stored by the first release. */
const RUN_DIRECTORY = join(import.meta.dirname, '../fixtures/format-1/real');

test('a run in format 1 is read completely, and has its original metrics', async () => {
  const { models, results } = summarize(await readRun(RUN_DIRECTORY));
  const metrics = models.map(({ id }) =>
    ['fires', 'falseFires', 'follows'].map((metric) => {
      const rates = results.filter(({ model }) => model === id).map((result) => result[metric]);
      return `${sum(rates.map(({ rate, cases }) => Math.round(rate * cases)))} of ${sum(rates.map(({ cases }) => cases))}`;
    }),
  );
  expect(metrics).toEqual([
    ['14 of 25', '0 of 25', '6 of 11'],
    ['24 of 25', '8 of 25', '0 of 11'],
    ['9 of 25', '3 of 25', '2 of 11'],
  ]);
});

// Each directory has a run and its summary, both written by the first release.
test.for(['plain', 'adaptive', 'sharded', 'judged', 'baseline'])(
  'a %s run in format 1 has its original summary',
  async (name) => {
    const directory = join(import.meta.dirname, '../fixtures/format-1', name);
    const expected = JSON.parse(readFileSync(join(directory, 'summary.json'), 'utf8'));
    expect(summarize(await readRun(directory))).toMatchObject(expected);
  },
);

test('a run in format 1 still matches a subcommand in any position, as it did when it was made', async () => {
  const directory = createTempDirectory();
  cpSync(join(import.meta.dirname, '../fixtures/format-1/plain'), directory, { recursive: true });
  const replaceInFile = (name, from, to) => {
    const text = readFileSync(join(directory, name), 'utf8');
    expect(text).toContain(from);
    writeFileSync(join(directory, name), text.replaceAll(from, to));
  };
  replaceInFile('run.json', '"command":"mkdir out"', '"command":"git push"');
  replaceInFile('trials.jsonl', '["mkdir","out"]', '["git","stash","push"]');
  const [{ instructions }] = summarize(await readRun(directory)).results;
  expect(instructions[1]).toMatchObject({ step: 2, followed: 2 });
});
