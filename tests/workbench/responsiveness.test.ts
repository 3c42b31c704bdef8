import { afterEach, expect, test, vi } from 'vitest';
import { findPendingCandidate } from '../../src/api/tune.ts';
import { findSuites } from '../../src/eval/suite/find.ts';
import { TIME_SLICE_MS, yieldIfSliceExpired } from '../../src/runtime/event-loop.ts';
import { formatSkillFile } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const SKILL_COUNT = 20;
let currentTime = 0;

function createHost(suiteText) {
  const entries = Array.from({ length: SKILL_COUNT }, (_, index) => [
    [`skills/s${index}/SKILL.md`, formatSkillFile(`s${index}`, '1. Reply.')],
    [`evals/s${index}.yaml`, suiteText],
  ]);
  return createTestHost(createTempDirectory(Object.fromEntries(entries.flat())), {});
}

async function countEventLoopIterations(runTask) {
  let iterationCount = 0;
  let immediate = setImmediate(function countIteration() {
    iterationCount++;
    immediate = setImmediate(countIteration);
  });
  await runTask();
  clearImmediate(immediate);
  return iterationCount;
}

afterEach(() => vi.restoreAllMocks());

test('yieldIfSliceExpired yields once per time slice', async () => {
  vi.spyOn(performance, 'now').mockImplementation(() => currentTime);
  const iterationCount = await countEventLoopIterations(async () => {
    for (let index = 0; index < 6; index++) {
      currentTime += TIME_SLICE_MS / 2;
      await yieldIfSliceExpired();
    }
  });
  expect(iterationCount).toBe(3);
});

test('findSuites yields between suites while it parses and links them', async () => {
  const host = createHost('trigger:\n  should: [Hello]\n');
  vi.spyOn(performance, 'now').mockImplementation(() => (currentTime += TIME_SLICE_MS));
  expect(await countEventLoopIterations(() => findSuites([], host))).toBeGreaterThanOrEqual(2 * SKILL_COUNT);
});

test.each(['s0', 'skills/s0/SKILL.md'])(
  'findPendingCandidate loads no suite if %s has no stored candidate',
  async (target) => {
    const host = createHost('trigger: [invalid');
    expect(await findPendingCandidate({ target }, { host })).toBeNull();
  },
);
