import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createContext } from '../../src/api/context.ts';
import { initProject } from '../../src/api/init.ts';
import { listQuotedRequests } from '../../src/authoring/init/quoted-requests.ts';
import { renderWorkflow } from '../../src/authoring/init/workflow.ts';
import { CLI_PATH, runCli } from '../support/cli.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { createScriptedModel, createTestHost, runEval } from '../support/project.ts';
import { createTempDirectory, writeFiles } from '../support/temp-directory.ts';
import { commitAll, createRepository, createSkill, replyByKeywords, runGit } from './repository.ts';

const readYaml = (...path) => parse(readFileSync(join(...path), 'utf8'));
const runInit = (cwd, input = {}) => initProject(input, createContext({ host: createTestHost(cwd) }));

test("the generated workflow fails a branch that takes a sibling's requests, and passes a harmless one", async () => {
  const bakeDescription = 'Bakes. Use when asked to "make bread" or "make scones"';
  const cwd = createRepository({
    ...createSkill('bake', bakeDescription),
    ...createSkill('ship', 'Sends parcels'),
  });
  const env = { OLLAMA_BASE_URL: (await startFakeOllama(replyByKeywords)).url };
  expect((await runCli(cwd, ['init', '-m', 'ollama/m'])).stdout).toMatch(
    /created evals\/bake.yaml.*Next: skillgauge eval$/s,
  );
  commitAll(cwd);
  runGit(cwd, 'update-ref', 'refs/remotes/origin/main', 'HEAD');
  const step = readYaml(cwd, '.github/workflows/skillgauge.yml').jobs.eval.steps.find(({ run }) =>
    run?.startsWith('skillgauge'),
  );
  const runStep = () =>
    execa('bash', ['-ec', step.run.replace('skillgauge', `"${process.execPath}" "${CLI_PATH}"`)], {
      cwd,
      reject: false,
      extendEnv: false,
      env: {
        ...env,
        PATH: process.env.PATH,
        HOME: join(cwd, '.home'),
        GITHUB_STEP_SUMMARY: 'summary.md',
        BASE_REF: step.env.BASE_REF.replace('${{ github.base_ref }}', 'main'),
      },
    });
  writeFiles(cwd, createSkill('ship', 'Sends parcels abroad'));
  expect(await runStep()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('not evidence') });
  writeFiles(cwd, createSkill('ship', 'Sends parcels, and can make bread'));
  expect(await runStep()).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('ship now takes 1 request from bake'),
  });
  expect(readFileSync(join(cwd, 'summary.md'), 'utf8')).toMatch(
    /# Skills: passed.*# Skills: failed.*`make bread`, meant for `bake`/s,
  );
});

test('init overwrites nothing, and its suites run in any layout', async () => {
  const existingFiles = {
    'app/skills/judged/evals/evals.json': '{"evals":[{"prompt":"Go","expected_output":"A poem"}]}',
    '.github/workflows/skillgauge-app.yml': 'name: Mine',
  };
  const root = createRepository({
    ...existingFiles,
    ...createSkill('judged', 'Is judged', 'Go', 'app/skills'),
    ...createSkill('review', 'Reviews code: "yes" # or no', 'Go', 'app/plugins/a/skills'),
    ...createSkill('review', 'Use when the user asks to review prose', 'Go', 'app/plugins/b/skills'),
    ...createSkill('manual', 'Manual\ndisable-model-invocation: true', 'Go', 'app/skills'),
  });
  const cwd = join(root, 'app');
  const { created } = await runInit(cwd);
  expect(created).toEqual(
    ['skillgauge.yaml', 'evals/review.yaml', 'evals/review-2.yaml'].map((path) => join(cwd, path)),
  );
  expect(readYaml(cwd, 'evals/review-2.yaml').trigger.should[0]).toEqual({
    prompt: 'Review prose',
    tags: ['starter'],
  });
  expect(await runEval(cwd, createScriptedModel([]), { repeats: 1 })).toMatchObject({
    exitCode: 0,
    untested: ['manual'],
    summary: { results: [{ starterCases: 3 }, { starterCases: 3 }] },
  });
  expect(await runInit(cwd, { models: ['sonnet'] })).toMatchObject({ created: [] });
  expect(runGit(root, 'diff')).toBe('');
});

test('a skill with no siblings competes with those of other plugins, and a dependency is not installed again', async () => {
  const cwd = createRepository({
    ...createSkill(
      'bake',
      'Bakes bread. Use when the user asks to make scones. Use for nothing, not even cake.',
      'Go',
      'plugins/a/skills',
    ),
    ...createSkill('ship', 'Sends parcels', 'Go', 'plugins/b/skills'),
    'package-lock.json': '{"packages":{"node_modules/skillgauge":{}}}',
  });
  await runInit(cwd);
  expect(readYaml(cwd, 'evals/bake.yaml')).toMatchObject({
    alongside: ['../plugins/*/skills/*'],
    trigger: {
      should: [expect.anything(), { prompt: 'Make scones' }, { prompt: expect.stringContaining('please') }],
    },
  });
  expect(readFileSync(join(cwd, '.github/workflows/skillgauge.yml'), 'utf8')).toMatch(
    /npm ci.*npx --no -- skillgauge eval .* --yes/s,
  );
});

test.each([
  [{ resolved: 'file:vendor/skillgauge.tgz' }, false],
  [{ resolved: 'git+https://example.test/skillgauge.git#abc' }, false],
  [{ resolved: 'file:../skillgauge.tgz' }, true],
  [{ resolved: '../skillgauge', link: true }, true],
  [undefined, true],
])('with the lock entry %j, needsTarball is %s', async (entry, expected) => {
  const cwd = createTempDirectory({
    ...createSkill('ship', 'Sends parcels'),
    'package-lock.json': JSON.stringify({ packages: { 'node_modules/skillgauge': entry } }),
  });
  expect((await runInit(cwd)).needsTarball).toBe(expected);
  const workflow = readFileSync(join(cwd, '.github/workflows/skillgauge.yml'), 'utf8');
  expect(workflow.includes('npm ci')).toBe(!expected);
});

test('the workflow passes only a tarball path or URL to npm', async () => {
  const workflow = parse(renderWorkflow({ modelIds: ['sonnet'], directory: '', isDependency: false }));
  const { run, env } = workflow.jobs.eval.steps.find(({ name }) => name === 'Install skillgauge');
  const cwd = createTempDirectory({ npm: '#!/bin/sh\necho "npm $*"\n' });
  chmodSync(join(cwd, 'npm'), 0o755);
  const runStep = (tarball) =>
    execa('bash', ['-ec', run], {
      reject: false,
      env: { PATH: `${cwd}:${process.env.PATH}`, SKILLGAUGE_TARBALL: tarball },
    });
  for (const tarball of ['./vendor/a b.tgz', 'https://example.test/a.tgz'])
    expect(await runStep(tarball)).toMatchObject({ exitCode: 0, stdout: `npm install --global ${tarball}` });
  for (const tarball of [env.SKILLGAUGE_TARBALL, 'skillgauge', 'skillgauge@0.1.0', 'vendor/a.tgz'])
    expect(await runStep(tarball)).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(/^::error::Set SKILLGAUGE_TARBALL/),
    });
});

test('init rejects an unknown model and a directory with no skill', async () => {
  await expect(
    runInit(createTempDirectory(createSkill('a', 'Does a')), { models: ['sonet'] }),
  ).rejects.toThrow('sonet');
  await expect(runInit(createTempDirectory({}))).rejects.toThrow('There is no SKILL.md');
});

test.each([
  [
    "Use when the user says \"ship it\", “deploy the app.” or 'what's our status'.",
    '',
    ['ship it', 'deploy the app.', "what's our status"],
  ],
  ['Writes "Conventional Commits". Do not use when asked to "fix a bug".', '', []],
  ['Triggers: "pdf", "/run tests", "review [file]", "merge these files"', '', ['merge these files']],
  ['ใช้เมื่อผู้ใช้พูดว่า "ช่วยสรุปเอกสาร"', '', ['ช่วยสรุปเอกสาร']],
  ['', '## When to use\n- "Plan my trip"\n## When not to use\n- "Book a flight"', ['Plan my trip']],
  [
    '',
    '## Example\nUser: "Plan my trip"\n\n```\nUser: "in a fence"\n```\nReply with "All done now".',
    ['Plan my trip'],
  ],
])('the requests that %j and %j quote are extracted', (description, body, expected) => {
  expect(listQuotedRequests({ description, whenToUse: '', body })).toEqual(expected);
});

test('the example workflow, which actionlint checks, is the generated one', async () => {
  const workflow = renderWorkflow({ modelIds: ['sonnet'], directory: '', isDependency: false });
  await expect(workflow).toMatchFileSnapshot('../../docs/examples/skills.yml');
});

test('a skill that `new` writes to skills/ is active', async () => {
  const cwd = createTempDirectory(createSkill('old', 'Is old'));
  expect((await runCli(cwd, ['new', 'memo'])).stdout).toContain('created skills/memo/SKILL.md');
  const env = {
    OLLAMA_BASE_URL: (await startFakeOllama(({ body }) => ({ text: body.messages[0].content }))).url,
  };
  expect((await runCli(cwd, ['chat', '-m', 'ollama/m', '-p', 'Hi'], { env })).stdout).toMatch(
    /- memo: .*- old: /s,
  );
});
