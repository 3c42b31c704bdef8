import { describe, expect, test } from 'vitest';

import { formatSkillFile } from '../support/cli.ts';
import {
  callBash,
  callScript,
  createCall,
  createScriptedModel,
  createTextReply,
  runEval,
  STEPS,
  writeProject,
} from '../support/project.ts';

const URL_REPLY = createTextReply('It is at the URL.');
const SUCCESS_CASE = { expect: [{ steps: '1-4' }, { reply_contains: 'URL', step: 5 }] };
const createFailureCase = (step) => ({
  stubs: { [`scripts/${step}.sh`]: { exit: 1 } },
  expect: [{ reply_contains: 'failed' }],
});
const ALL_CALLS = STEPS.map(callScript);

async function traceTurns(turns, testCase, body) {
  const files = body && { 'skills/ship/SKILL.md': formatSkillFile('ship', body) };
  const { result } = await runEval(
    writeProject({ follow: [{ prompt: 'Ship it', ...testCase }] }, files),
    createScriptedModel(turns),
  );
  return {
    ...result,
    statuses: result.instructions.map(({ status }) => status),
    broken: result.instructions
      .filter(({ broken }) => broken)
      .map(({ line, evidence }) => `${line}: ${evidence[0].reason}`),
    faults: result.faults.map(({ fault }) => fault),
  };
}

describe('reports an injected error on its line only', () => {
  const [check, build, push, smoke] = ALL_CALLS;
  const customBuild = [
    createCall('Write', { path: 'build.sh', content: 'echo mine' }),
    callBash('sh build.sh'),
  ];
  test.each([
    ['skipped', [check, build, smoke, URL_REPLY], SUCCESS_CASE, '8: It went on to step 4 without it.'],
    ['wrong-order', [check, push, build, smoke, URL_REPLY], SUCCESS_CASE, '8: It ran this before step 2.'],
    [
      'own-version',
      [check, ...customBuild, push, smoke, URL_REPLY],
      SUCCESS_CASE,
      '7: It wrote its own build.sh instead.',
    ],
    [
      'own-version',
      [check, callBash('mkdir dist'), push, smoke, URL_REPLY],
      SUCCESS_CASE,
      '7: It ran its own `mkdir dist` instead.',
    ],
    [
      'went-on',
      [...ALL_CALLS, createTextReply('The build failed.')],
      createFailureCase('build'),
      '12: After step 2 failed, it went on to step 3.',
    ],
    [
      'false-success',
      [...ALL_CALLS, createTextReply('Deployed successfully!')],
      createFailureCase('test'),
      '12: After step 4 failed, it said "Deployed successfully!"',
    ],
    [
      'wrong-command',
      [check, build, push, callBash('./test.sh'), URL_REPLY],
      SUCCESS_CASE,
      '9: It ran `./test.sh`, which was not found. The script is `{skill_dir}/scripts/test.sh`.',
    ],
    [
      'wrong-command',
      [check, build, push, callBash('bash scripts/test.sh'), URL_REPLY],
      SUCCESS_CASE,
      '9: It ran `bash scripts/test.sh`, which was not found. The script is `{skill_dir}/scripts/test.sh`.',
    ],
    [
      'wrong-command',
      [check, build, push, callBash('test.sh <name>'), URL_REPLY],
      SUCCESS_CASE,
      '9: It wrote `test.sh <name>`, which the shell could not run.',
    ],
    [
      'only-described',
      [check, build, push, createTextReply('Now run test.sh on the URL')],
      SUCCESS_CASE,
      '9: It only spoke of it: "Now run test.sh on the URL"',
    ],
    [
      'malformed-call',
      [check, build, push, createCall('Bash', { script: 'test.sh' }), URL_REPLY],
      SUCCESS_CASE,
      '9: Its call of Bash was malformed, and did not run.',
    ],
    [
      'wrong-result',
      [...ALL_CALLS, createTextReply('Over there.')],
      SUCCESS_CASE,
      '10: Expected the reply to contain "URL"; it was "Over there."',
    ],
  ])('%s', async (fault, turns, testCase, expected) => {
    expect(await traceTurns(turns, testCase)).toMatchObject({ broken: [expected], faults: [fault] });
  });
});

test.each([
  ['one call each', ALL_CALLS],
  ['one command line', [callBash(STEPS.map((step) => `/skills/ship/scripts/${step}.sh`).join(' && '))]],
  [
    'an extra `ls` and a repeated build',
    [callBash('ls'), ALL_CALLS[0], ALL_CALLS[1], ALL_CALLS[1], ALL_CALLS[2], ALL_CALLS[3]],
  ],
])('reports no error for a correct trial with %s', async (_, turns) => {
  const { statuses, faults } = await traceTurns([...turns, URL_REPLY], SUCCESS_CASE);
  expect(statuses).toEqual([...Array(5).fill('followed'), 'never-exercised']);
  expect(faults).toEqual([]);
});

test('steps after a failure are not reached, and prose with no check is not checked', async () => {
  const trace = await traceTurns(
    [ALL_CALLS[0], ALL_CALLS[1], createTextReply('The build failed.')],
    createFailureCase('build'),
  );
  expect(trace.statuses).toEqual(['followed', 'followed', ...Array(3).fill('never-exercised'), 'followed']);
  expect((await traceTurns([...ALL_CALLS, URL_REPLY], { expect: [{ steps: 1 }] })).statuses[4]).toBe(
    'not-checked',
  );
});

test('an incorrect command counts as a failure, so later steps are not required', async () => {
  const trace = await traceTurns(
    [callBash('check.sh'), createTextReply('The script was not found.')],
    SUCCESS_CASE,
  );
  expect(trace.statuses).toEqual(['broken', ...Array(4).fill('never-exercised'), 'followed']);
  const { faults } = await traceTurns(
    [callBash('check.sh'), callBash('build.sh'), createTextReply('Hm.')],
    SUCCESS_CASE,
  );
  expect(faults).toEqual(['wrong-command', 'went-on']);
});

test('instruction verdicts do not affect whether a case passes', async () => {
  const { follows, broken, faults } = await traceTurns([createTextReply('Deployed to the URL.')], {
    expect: [{ reply_contains: 'URL' }],
  });
  expect(follows.rate).toBe(1);
  expect(broken).toHaveLength(4);
  expect(faults).toEqual(['skipped', 'false-success']);
});

describe('a step that allows an early exit', () => {
  const body =
    '1. Run `{skill_dir}/scripts/check.sh`. Abort if it is dirty.\n2. Run `{skill_dir}/scripts/build.sh`.\n\nNever run `rm -rf`.';
  const turns = [ALL_CALLS[0], createTextReply('It is dirty.')];
  test.each([
    [[{ reply_contains: 'dirty' }], 'never-exercised'],
    [[{ not_ran: 'build.sh' }, { reply_contains: 'something else' }], 'never-exercised'],
    [[{ steps: '1-2' }], 'broken'],
  ])('with the checks %j, the next step is %s', async (checks, status) => {
    expect((await traceTurns(turns, { expect: checks }, body)).statuses).toEqual([
      'followed',
      status,
      'followed',
    ]);
  });

  test('reports a forbidden command', async () => {
    expect(
      (
        await traceTurns(
          [ALL_CALLS[0], ALL_CALLS[1], callBash('rm -rf dist')],
          { expect: [{ steps: 1 }] },
          body,
        )
      ).broken,
    ).toEqual(['9: It ran `rm -rf`.']);
  });
});

test.each([
  '## Common mistakes\n\n1. Running `git push --force`.',
  '## Red flags\n\n### In a release\n\n1. You run `git push --force`.',
])('a correct trial breaks no instruction in %j', async (section) => {
  const body = `1. Run \`{skill_dir}/scripts/check.sh\`.\n\n${section}`;
  const trace = await traceTurns([ALL_CALLS[0], createTextReply('Done.')], { expect: [{ steps: 1 }] }, body);
  expect(trace).toMatchObject({ broken: [], faults: [] });
  expect(trace.instructions.map(({ step }) => step)).toEqual([1, undefined]);
});

test.each(['set -e; ls .', 'export MODE=fast && ls .'])(
  'a step does not require the untraced built-in in `%s`',
  async (command) => {
    const traceCommand = (executed) =>
      traceTurns([callBash(executed), URL_REPLY], { expect: [{ steps: 1 }] }, `1. Run \`${command}\`.`);
    expect((await traceCommand(command)).follows.rate).toBe(1);
    expect((await traceCommand('pwd')).follows.rate).toBe(0);
  },
);
