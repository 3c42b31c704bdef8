import { chmodSync, existsSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { computeStratifiedP } from '../../src/eval/stats/stratified.ts';
import { callBash, createScriptedModel, createTextReply, runEval } from '../support/project.ts';
import { writeFiles } from '../support/temp-directory.ts';
import { commitAll, createRepository, createSkill, routeByKeywords, runGit } from './repository.ts';

const FILES = {
  ...createSkill('bake', 'Bake bread, cake or scones'),
  ...createSkill('ship', 'Ship parcels'),
  'evals/bake.yaml': 'trigger: { should: [Some bread, Some cake, Some scones] }',
  'evals/ship.yaml': 'trigger: { should: [Some parcels] }',
};
const createRouter = () =>
  createScriptedModel(({ prompt, step, request }) =>
    step ? createTextReply('Done') : routeByKeywords(request.system, prompt),
  );
const runGate = (cwd, model, options = {}) =>
  runEval(cwd, model, { changed: 'main', against: 'main', ...options });

test.each([
  [
    'all requests',
    createSkill('ship', 'Ship parcels of bread, cake or scones'),
    3,
    /^ship now takes 3 requests from bake/,
  ],
  [
    'all requests, in one trial each',
    createSkill('ship', 'Ship parcels of bread, cake or scones'),
    1,
    /^ship .* from bake/,
  ],
  ['one request', createSkill('ship', 'Ship parcels of cake'), 3, /^ship now takes 1 request from bake/],
  [
    'requests as a new skill with no suite',
    createSkill('zest', 'Adds zest to cake'),
    3,
    /^zest .* from bake/,
  ],
])(
  'a description that takes %s fails the gate, which names both skills',
  async (_, files, repeats, reason) => {
    const cwd = createRepository(FILES);
    writeFiles(cwd, files);
    expect(await runGate(cwd, createRouter(), { repeats })).toMatchObject({
      exitCode: 1,
      gateReasons: [expect.stringMatching(reason)],
    });
  },
);

test('a takeover with too few trials to be significant does not pass', async () => {
  const cwd = createRepository({ ...FILES, ...createSkill('thief', 'Takes cake') });
  writeFiles(cwd, createSkill('thief', 'Takes cake and scones'));
  expect(await runGate(cwd, createRouter(), { repeats: 2 })).toMatchObject({
    exitCode: 3,
    gateReasons: [expect.stringMatching(/^thief may now take 1 request from \w+ .*--repeats 10/)],
  });
});

test('harmless changes pass, even if the base version already misroutes requests', async () => {
  const cwd = createRepository({ ...FILES, ...createSkill('thief', 'Takes cake') });
  writeFiles(cwd, {
    ...createSkill('thief', 'Takes cake politely'),
    ...createSkill('ship', 'Ship parcels abroad'),
  });
  expect(await runGate(cwd, createRouter())).toMatchObject({ exitCode: 0, compared: { takeovers: [] } });
  renameSync(join(cwd, 'skills/thief'), join(cwd, 'skills/villain'));
  writeFiles(cwd, {
    ...createSkill('villain', 'Takes cake'),
    'evals/villain.yaml': 'trigger: { should: [Takes] }',
  });
  expect(await runGate(cwd, createRouter())).toMatchObject({ exitCode: 0, compared: { takeovers: [] } });
});

test("a submodule's skills are read at the commit that the ref records", async () => {
  const source = createRepository(createSkill('thief', 'Takes cake', 'Go', '.'));
  const cwd = createRepository(FILES);
  runGit(cwd, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', source, 'vendor');
  symlinkSync('../vendor/thief', join(cwd, 'skills/thief'));
  commitAll(cwd);
  writeFiles(cwd, createSkill('thief', 'Takes cake and scones', 'Go', 'vendor'));
  const { compared } = await runGate(cwd, createRouter(), { changed: 'HEAD', against: 'HEAD' });
  expect(compared.takeovers).toMatchObject([{ takenBy: 'thief', requests: [{ prompt: 'Some scones' }] }]);
});

test('the ref is evaluated on the affected cases with stored trials, and the repository is left as it is', async () => {
  const { 'evals/ship.yaml': shipSuite, ...baseFiles } = FILES;
  const cwd = createRepository(baseFiles);
  const hooks = ['post-checkout', 'post-index-change', 'reference-transaction'].map(
    (name) => `.git/hooks/${name}`,
  );
  writeFiles(cwd, { ...createSkill('ship', 'Ship parcels', 'New'), 'evals/ship.yaml': shipSuite });
  const status = runGit(cwd, 'status', '--porcelain');
  writeFiles(cwd, Object.fromEntries(hooks.map((hook) => [hook, `#!/bin/sh\ntouch "${cwd}/hook-ran"\n`])));
  for (const hook of hooks) chmodSync(join(cwd, hook), 0o755);
  const model = createRouter();
  const { compared, exitCode } = await runGate(cwd, model);
  expect([exitCode, compared.comparisons.map(({ skill }) => skill)]).toEqual([0, ['ship']]);
  expect(compared.changes.diffs[0].diff).toContain('-Say hello.\n+New');
  await runGate(cwd, model);
  expect(model.requests).toHaveLength(3);
  expect(existsSync(join(cwd, 'hook-ran'))).toBe(false);
  expect(runGit(cwd, 'status', '--porcelain')).toBe(status);
});

test('follow cases run the scripts and linked files of the ref, with its own step numbers', async () => {
  const formatSuite = (steps) =>
    JSON.stringify({
      repeats: 1,
      follow: [...'abcdefg'].map((prompt) => ({ prompt, expect: [{ steps }, { reply_contains: 'fresh' }] })),
    });
  const step = 'Run `sh {skill_dir}/run.sh`.';
  const files = {
    ...createSkill('bake', 'Bakes', `1. ${step}`),
    'common/run.sh': 'echo fresh',
    'evals/bake.yaml': formatSuite(1),
  };
  const cwd = createRepository(files, (root) =>
    symlinkSync('../../common/run.sh', join(root, 'skills/bake/run.sh')),
  );
  const model = createScriptedModel(({ step, request }) =>
    step ? createTextReply(request.messages.at(-1).results[0].text) : callBash('sh /skills/bake/run.sh'),
  );
  writeFiles(cwd, {
    ...createSkill('bake', 'Bakes', `1. Greet the user.\n2. ${step}`),
    'common/run.sh': 'echo stale',
    'evals/bake.yaml': formatSuite(2),
  });
  commitAll(cwd);
  expect(await runEval(cwd, model, { against: 'HEAD~1' })).toMatchObject({
    exitCode: 1,
    compared: { comparisons: [{ metric: 'follows', before: 1, after: 0, verdict: 'worse' }] },
  });
});

test('a skill that the ref lacks is not compared, and an unknown ref costs nothing', async () => {
  const cwd = createRepository({});
  writeFiles(cwd, FILES);
  const model = createRouter();
  await expect(runGate(cwd, model, { against: 'mian' })).rejects.toThrow('no such git ref');
  expect(model.requests).toEqual([]);
  const { exitCode, compared } = await runGate(cwd, model);
  expect([exitCode, compared]).toEqual([0, undefined]);
});

test('the stratified test equals a count over all assignments of outcomes to sides', () => {
  const stratumArbitrary = fc.record({
    before: fc.nat(2),
    after: fc.nat(3),
    beforeTrials: fc.constant(2),
    trials: fc.constant(3),
  });
  const countBits = (mask) => mask.toString(2).replaceAll('0', '').length;
  const property = fc.property(fc.array(stratumArbitrary, { minLength: 1, maxLength: 3 }), (strata) => {
    let totals = [0];
    for (const { before, after } of strata) {
      const masks = [...Array(32).keys()].filter((mask) => countBits(mask) === before + after);
      totals = totals.flatMap((total) => masks.map((mask) => total + countBits(mask & 0b111)));
    }
    const observed = strata.reduce((total, { after }) => total + after, 0);
    expect(computeStratifiedP(strata)).toBeCloseTo(
      totals.filter((total) => total >= observed).length / totals.length,
      9,
    );
  });
  fc.assert(property, { seed: 1 });
});
