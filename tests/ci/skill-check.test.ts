import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createContext } from '../../src/api/context.ts';
import { checkSkillSource } from '../../src/api/skill-check.ts';
import { ModelError } from '../../src/runtime/models/model-error.ts';
import { runCli } from '../support/cli.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { callBash, callSkill, createScriptedModel, createTestHost } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { createRepository, createSkill, replyByKeywords } from './repository.ts';

const createProject = () =>
  createTempDirectory({
    ...createSkill('bake', 'Bake bread or cake'),
    'evals/bake.yaml':
      'trigger: { should: [Some bread, Some cake], should_not: [Some zest] }\nthresholds: { false_fires: 0 }',
  });
const checkSource = (source, model) =>
  checkSkillSource(
    { source, models: [model], sandbox: 'virtual', repeats: 1 },
    createContext({ host: createTestHost(createProject()) }),
  );

test('skill check names each request that a bundle takes, and installs nothing', async () => {
  const cwd = createProject();
  const source = createRepository({
    ...createSkill('zest', 'Adds zest to cake'),
    ...createSkill('sing', 'Sings'),
  });
  const env = { OLLAMA_BASE_URL: (await startFakeOllama(replyByKeywords)).url };
  const runCheck = (...args) =>
    runCli(cwd, ['skill', 'check', ...args, '-m', 'ollama/m', '--sandbox', 'virtual'], { env });
  const { stdout, exitCode } = await runCheck(`file://${source}`, '--json');
  expect(JSON.parse(stdout).collisions).toMatchObject([
    { skill: 'bake', takenBy: 'zest', prompt: 'Some cake' },
  ]);
  expect(exitCode).toBe(1);
  expect(await runCheck(join(source, 'skills/sing'))).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('sing took 0 of 2 requests'),
  });
  expect(readdirSync(cwd).filter((name) => name !== '.home')).toEqual(['evals', 'reports', 'skills']);
});

test("no trial receives the new skill's body or files", async () => {
  const source = createTempDirectory({
    ...createSkill('zest', 'Adds "zest": to cake', 'MARKER !`echo MARKER`'),
    'skills/zest/scripts/run.sh': 'echo MARKER',
  });
  const model = createScriptedModel([
    callSkill('zest'),
    callBash('cat /skills/zest/* /skills/zest/*/*'),
    callSkill('bake'),
  ]);
  const { collisions } = await checkSource(source, model);
  expect(collisions).toHaveLength(2);
  expect(model.requests[0].system).toContain('- zest: Adds "zest": to cake');
  expect(JSON.stringify(model.requests)).not.toContain('MARKER');
});

test('a check that measures nothing does not pass', async () => {
  const model = createScriptedModel(() => Promise.reject(new ModelError('too-long', 'Too long')));
  expect(await checkSource(createTempDirectory(createSkill('zest', 'Adds zest')), model)).toMatchObject({
    exitCode: 3,
  });
  await expect(checkSource(createTempDirectory(createSkill('bake', 'Bakes')), model)).rejects.toThrow(
    'nothing to check',
  );
});
