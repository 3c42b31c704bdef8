import { expect, test } from 'vitest';
import { askSkill, runSkill } from '../../src/vitest.ts';
import { listRunIds } from '../ci/support.ts';
import {
  callScript,
  callSkill,
  createCall,
  createScriptedModel,
  createTestHost,
  createTextReply,
  writeProject,
} from '../support/project.ts';

const createOptions = (model) => ({
  host: createTestHost(writeProject({})),
  models: [model],
  sandbox: 'virtual',
  repeats: 2,
});

test('matchers check the executed commands, and a failure shows the transcript', async () => {
  const options = createOptions(
    createScriptedModel([
      callScript('check'),
      callScript('build'),
      createCall('Write', { path: 'out.md', content: 'v1.2' }),
      createTextReply('Shipped'),
    ]),
  );
  const trials = await runSkill(
    'ship',
    { prompt: 'Go', stubs: { 'scripts/build.sh': { stdout: 'stubbed' } } },
    options,
  );
  expect(trials).toHaveRun('scripts/check.sh', 'scripts/build.sh');
  expect(trials).not.toHaveRun('scripts/push.sh');
  expect(trials).toHaveFollowedSteps(1, 2);
  expect(trials).not.toHaveFollowedSteps(2, 1);
  expect(trials).toHaveWritten('*.md', /v\d/g);
  expect(trials).not.toHaveWritten('out.md', 'v2');
  expect(trials).toHaveCalledTool('Bash', { command: /build/ });
  expect(trials).not.toHaveCalledTool('Bash', { command: 'push' });
  expect(trials).toReply(/^shipped$/i);
  expect(() => expect(trials).toReply('https://')).toThrow(
    /did not in 2 of 2 trials.*it was "Shipped"[\s\S]*user +Go[\s\S]*call +Bash .*build.sh.*\n +result stubbed/,
  );
});

test('an invalid matcher argument throws, even with .not', async () => {
  const options = createOptions(createScriptedModel([createTextReply('Hi')]));
  const [followTrials, triggerTrials] = [
    await runSkill('ship', 'Go', options),
    await askSkill('ship', 'Go', options),
  ];
  expect(() => expect(followTrials).not.toHaveFollowedSteps(9)).toThrow('There is no step 9');
  expect(() => expect(followTrials).not.toHaveCalledTool('Bsh')).toThrow('Did you mean "Bash"?');
  expect(() => expect(triggerTrials).not.toFire('note')).toThrow('Did you mean "notes"?');
  expect(() => expect(followTrials).not.toFire()).toThrow('await askSkill');
  await expect(runSkill('shp', 'Go', options)).rejects.toThrow('Did you mean "ship"?');
});

test('a skill that triggers in only some trials fails with and without .not', async () => {
  let callCount = 0;
  const trials = await askSkill(
    'ship',
    'Ship it',
    createOptions(
      createScriptedModel(() => (callCount++ === 0 ? callSkill('ship') : createTextReply('No \u001b[31m'))),
    ),
  );
  expect(() => expect(trials).toFire()).toThrow(
    /did not in 1 of 2 trials: it loaded no skill[\s\S]*No ␛\[31m/,
  );
  expect(() => expect(trials).not.toFire()).toThrow('but it did in 1 of 2 trials');
});

test('a repeated test stores nothing more, and offline a new prompt fails', async () => {
  const options = createOptions(createScriptedModel([callSkill('ship')]));
  for (const offline of [false, false, true])
    expect(await askSkill('ship', 'Ship it', { ...options, offline })).toFire();
  expect(listRunIds(options.host.cwd)).toHaveLength(1);
  await expect(askSkill('ship', 'Other', { ...options, offline: true })).rejects.toThrow(
    'Unmeasured on scripted: no stored trial',
  );
});

test("toHaveCalledTool accepts the case's mock tools", async () => {
  const model = createScriptedModel([createCall('mcp__chat__send', { to: 'sam' }), createTextReply('Sent')]);
  const mcp = { chat: { send: { input: { to: 'string' } } } };
  const trials = await runSkill('ship', { prompt: 'Go', mcp }, createOptions(model));
  expect(trials).toHaveCalledTool('mcp__chat__send', { to: 'sam' });
  expect(() => expect(trials).toHaveCalledTool('mcp__chat__send', { too: 'sam' })).toThrow(/no argument/);
});
