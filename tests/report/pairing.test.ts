import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compareRuns } from '../../src/eval/compare/compare.ts';
import { getGateResult } from '../../src/eval/compare/gate.ts';
import { mapSteps } from '../../src/eval/compare/steps.ts';
import { parseSkillBody } from '../../src/eval/instructions/parse.ts';
import {
  adjustPValues,
  computeDifference,
  estimateRequiredCases,
  getDirection,
} from '../../src/eval/stats/paired.ts';
import { ModelError } from '../../src/runtime/models/model-error.ts';
import { callSkill, createTextReply } from '../support/project.ts';
import { createFollowCases, createModel, createProject, numberSteps, range, respond } from './runs.ts';

const [ECHO, MKDIR, LS, TOUCH] = ['echo hello', 'mkdir out', 'ls .', 'touch a'];
const formatRequiredStep = (command) => `Run \`${command}\``;
const formatOptionalStep = (command) => `Consider running \`${command}\``;
const createVersion = (steps, expect, extra) => ({
  body: numberSteps(...steps),
  suite: { trigger: { should: ['load demo'] }, follow: createFollowCases(expect, extra) },
});

const changeCaseIds = (run) =>
  JSON.parse(JSON.stringify(run), (key, value) =>
    key === 'caseId'
      ? `old${value}`
      : key === 'cases'
        ? value.map((testCase) => ({ ...testCase, id: `old${testCase.id}` }))
        : value,
  );

async function compareVersions(earlier, later) {
  const { evaluate } = createProject();
  const compared = compareRuns(await evaluate(earlier), await evaluate(later));
  const follows = compared.comparisons.find(({ metric }) => metric === 'follows');
  return { ...compared, ...getGateResult(compared), rates: follows && [follows.before, follows.after] };
}

describe('a step is identified by its content', () => {
  const original = createVersion(
    [formatOptionalStep(ECHO), formatRequiredStep(MKDIR), formatRequiredStep(LS)],
    [{ steps: '2-3' }],
  );
  test.each([
    ['an earlier step is deleted', [formatRequiredStep(MKDIR), formatRequiredStep(LS)], '1-2', [1, 1], 0],
    ['it is also hedged', [formatOptionalStep(MKDIR), formatRequiredStep(LS)], '1-2', [1, 0], 1],
    ['the steps are swapped', [formatRequiredStep(LS), formatRequiredStep(MKDIR)], '1-2', [1, 1], 0],
    [
      'an unchecked step is replaced by a checked one',
      [formatRequiredStep(TOUCH), formatRequiredStep(MKDIR), formatRequiredStep(LS)],
      '1-3',
      [1, 1],
      0,
    ],
    ['its command is edited', [formatRequiredStep('mkdir build'), formatRequiredStep(LS)], '1-2', [1, 1], 0],
    [
      'its command is edited and hedged',
      [formatOptionalStep('mkdir build'), formatRequiredStep(LS)],
      '1-2',
      [1, 0],
      1,
    ],
    [
      'a new step is skipped',
      [formatRequiredStep(MKDIR), formatRequiredStep(LS), formatOptionalStep(TOUCH)],
      '1-3',
      [1, 1],
      3,
    ],
  ])('when %s', async (_, steps, checked, rates, exitCode) => {
    const later = createVersion(steps, [{ steps: checked }]);
    expect(await compareVersions(original, later)).toMatchObject({ rates, exitCode });
  });

  test('and no longer checking a skipped step is not an improvement', async () => {
    const earlier = createVersion([formatOptionalStep(ECHO), formatRequiredStep(MKDIR)], [{ steps: '1-2' }]);
    const later = createVersion([formatRequiredStep(MKDIR)], [{ steps: 1 }]);
    expect((await compareVersions(earlier, later)).rates).toEqual([1, 1]);
  });

  test('under any deletion, insertion and reordering', () => {
    const parseSteps = (ids) => ({
      instructions: parseSkillBody(
        { body: numberSteps(...ids.map((id) => formatRequiredStep(`echo ${id}`))), bodyLine: 1 },
        [],
      ).instructions,
    });
    const versions = fc.array(fc.integer({ min: 0, max: 5 }), { maxLength: 8 });
    fc.assert(
      fc.property(versions, versions, (source, target) => {
        const mapping = mapSteps(parseSteps(source), parseSteps(target));
        for (const [from, to] of mapping) expect(target[to - 1]).toBe(source[from - 1]);
        const countShared = (id) =>
          Math.min(...[source, target].map((ids) => ids.filter((candidate) => candidate === id).length));
        expect(new Set(mapping.values()).size).toBe(
          range(6).reduce((total, id) => total + countShared(id), 0),
        );
      }),
      { seed: 3, numRuns: 200 },
    );
  });
});

describe('an edited suite does not hide a regression', () => {
  const ran = { ran: MKDIR };
  const original = createVersion([formatRequiredStep(MKDIR)], [ran]);
  test.each([
    ['a new command check', [ran, { command: 'true' }], undefined, 1],
    ['new names', [ran], (index) => ({ name: `case ${index}` }), 1],
    ['only a new command check', [{ command: 'test -d out' }], undefined, 3],
    [
      'a new command check that alone fails',
      [{ reply_contains: 'Done' }, { command: 'test -d out' }],
      undefined,
      3,
    ],
    ['new prompts', [ran], (index) => ({ prompt: `task ${index}!` }), 3],
  ])('with %s', async (_, checks, extra, exitCode) => {
    const compared = await compareVersions(
      original,
      createVersion([formatOptionalStep(MKDIR)], checks, extra),
    );
    expect(compared).toMatchObject({
      exitCode,
      reasons: [expect.stringContaining('demo · scripted · follow rate')],
    });
  });

  test('and a new check that passes is named, and passes the gate', async () => {
    const compared = await compareVersions(
      original,
      createVersion([formatRequiredStep(MKDIR)], [ran, { command: 'true' }]),
    );
    expect(compared).toMatchObject({ rates: [1, 1], exitCode: 0 });
    expect(compared.changes.notes.join()).toMatch(/8 cases with new checks .* left out: "task 0"/);
  });

  test('and a renamed script is not an improvement', async () => {
    const createScriptVersion = (name) => ({
      ...createVersion(
        [formatRequiredStep(`{skill_dir}/${name}`)],
        [{ ran: `{skill_dir}/${name}` }, { reply_contains: 'Done' }],
      ),
      files: { [`skills/demo/${name}`]: '#!/bin/sh\necho ok\n' },
    });
    const compared = await compareVersions(createScriptVersion('a.sh'), createScriptVersion('b.sh'));
    expect(compared).toMatchObject({ rates: [1, 1], exitCode: 0 });
  });

  test('when the earlier run has other case ids', async () => {
    const { evaluate } = createProject();
    const { run } = await evaluate(original);

    const compared = compareRuns(
      { run: changeCaseIds(run) },
      await evaluate({ body: numberSteps(formatOptionalStep(MKDIR)) }),
    );
    expect(getGateResult(compared).exitCode).toBe(1);
    expect(compared.changes.cases).toEqual([]);
  });

  test('when most cases were unmeasured in the earlier run', async () => {
    const act = (turn) =>
      /task [1-7]/.test(turn.prompt) ? Promise.reject(new ModelError('unavailable', 'Down.')) : respond(turn);
    const earlier = { ...original, models: createModel('scripted', act) };
    expect((await compareVersions(earlier, { body: numberSteps(formatOptionalStep(MKDIR)) })).exitCode).toBe(
      3,
    );
    expect((await compareVersions(earlier, {})).exitCode).toBe(0);
  });
});

test('compare counts every trial of an adaptive run, even if its case ids differ', async () => {
  const { evaluate } = createProject();
  let callCount = 0;
  const flakyModel = createModel('scripted', ({ prompt }) =>
    prompt === '0' && callCount++ === 0 ? createTextReply('No.') : callSkill('demo'),
  );
  const suite = { trigger: { should: range(6).map(String) } };
  const { run, result } = await evaluate({ suite, models: flakyModel, adaptive: true });
  const after = await evaluate({ repeats: 5, fresh: true });
  const [{ before, flipped }] = compareRuns({ run: changeCaseIds(run) }, after).comparisons;
  expect(before).toBeCloseTo(result.fires.rate);
  expect(flipped.map(({ beforeTrials, trials }) => beforeTrials ?? trials).sort()).toEqual([
    2, 2, 2, 5, 5, 5,
  ]);
  expect(flipped.map(({ trials }) => trials)).toEqual(Array(6).fill(5));
});

test('equal pass rates over unequal trial counts are not a changed case', async () => {
  const { evaluate } = createProject();
  const before = await evaluate({ suite: { trigger: { should: ['load demo'] } } });
  const { comparisons } = compareRuns(before, await evaluate({ repeats: 3 }));
  expect(comparisons).toMatchObject([{ before: 1, after: 1, p: 1, flipped: [] }]);
});

test.each([
  [8, 8, 'inconclusive'],
  [12, 16, 'inconclusive'],
  [4, 16, 'better'],
])(
  'with %i training cases among %i that improve, the verdict is %s',
  async (tunedCount, improvedCount, verdict) => {
    const { evaluate } = createProject();
    const suite = { trigger: { should: range(16).map((index) => `${index}`) } };
    const before = await evaluate({ suite });
    const act = ({ prompt }) => (prompt < improvedCount ? callSkill('demo') : createTextReply('No.'));
    const { run } = await evaluate({ models: createModel('scripted', act), fresh: true });
    const tunedOn = {
      demo: run.suites[0].cases.filter(({ prompt }) => prompt < tunedCount).map(({ id }) => id),
    };
    expect(compareRuns(before, { run }).comparisons[0].verdict).toBe('better');
    expect(compareRuns(before, { run: { ...run, tunedOn } }).comparisons[0]).toMatchObject({
      verdict,
      tuned: { cases: tunedCount, heldOut: { cases: 16 - tunedCount } },
    });
  },
);

describe("the estimated case count accounts for Holm's adjustment", () => {
  const createGains = (length) => range(length).map(() => ({ before: 0, after: 1, trials: 1 }));
  test.each([1, 2, 7, 50, 1000])('over %i tests', (testCount) => {
    const difference = computeDifference(createGains(estimateRequiredCases(createGains(5), testCount)));
    const [adjustedP] = adjustPValues([difference.p, ...Array(testCount - 1).fill(1)]);
    expect(getDirection(difference, adjustedP)).toBe(1);
  });

  test('over the models of a comparison', async () => {
    const { evaluate } = createProject();
    const suite = { trigger: { should: range(5).map((index) => `case ${index}`) } };
    const models = range(7).map((index) => createModel(`m${index}`));
    const before = await evaluate({ suite, models });
    const after = await evaluate({
      models: models.with(0, createModel('m0', [callSkill('demo')])),
      fresh: true,
    });
    expect(compareRuns(before, after).comparisons[0].casesToSettle).toBe(13);
  });
});
