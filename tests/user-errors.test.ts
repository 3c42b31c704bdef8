import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { findSkill } from '../src/authoring/target.ts';
import { findSuites } from '../src/eval/suite/find.ts';
import { createInstallFixture } from './install/fixture.ts';
import { formatSkillFile } from './support/cli.ts';
import {
  callBash,
  createScriptedModel,
  createTestHost,
  createTextReply,
  runEval,
  writeProject,
} from './support/project.ts';

const SKILL_DIRECTORY = 'skills/ship';
const createSkillFiles = (files = {}) =>
  Object.fromEntries(
    Object.entries({ 'SKILL.md': formatSkillFile('ship'), ...files }).map(([path, text]) => [
      `${SKILL_DIRECTORY}/${path}`,
      text,
    ]),
  );
const SECRETS = { '.env': 'A=1', '.envrc': 'A=1', 'prod.env': 'A=1' };

test.each([
  ['token.json', ['SKILL.md', 'reports'], 'Left out 1 file that git ignores: token.json.'],
  ['skills/', ['SKILL.md', 'reports', 'token.json'], ''],
])('export excludes secrets when git ignores %s', async (pattern, expectedFiles, expectedWarning) => {
  const { cwd, run } = createInstallFixture({
    ...createSkillFiles({ ...SECRETS, 'token.json': '{}', 'reports/template.md': 'Mine' }),
    '.gitignore': pattern,
  });
  await execa('git', ['init', '-q'], { cwd });
  expect(await run('export ship -o out')).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining(expectedWarning),
  });
  expect(readdirSync(join(cwd, 'out/ship')).sort()).toEqual(['.skillgauge-export.json', ...expectedFiles]);
});

test('export --force does not replace a directory that is not a skill', async () => {
  const { cwd, run } = createInstallFixture({ ...createSkillFiles(), 'evals/ship/queries.csv': 'Mine' });
  expect(await run('export ship -o evals --force')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no SKILL.md'),
  });
  expect(existsSync(join(cwd, 'evals/ship/queries.csv'))).toBe(true);
});

test('a directory is installed without its secrets', async () => {
  const { run, listInstalled } = createInstallFixture(createSkillFiles({ ...SECRETS, '.env.example': 'A=' }));
  expect((await run(`skill install ./${SKILL_DIRECTORY}`)).stderr).toContain(
    'may hold credentials: .env, .envrc, prod.env',
  );
  expect(listInstalled('ship')).toEqual(['.env.example', 'SKILL.md']);
  expect((await run('skill update')).stdout).toContain('up to date');
});

test('a trial cannot read secrets, or runs stored inside its skill directory', async () => {
  const suite = { follow: { prompt: 'Go', expect: { reply_contains: 'Done' } } };
  const cwd = writeProject(suite, createSkillFiles(SECRETS));
  const model = createScriptedModel([callBash('ls -A /skills/ship'), createTextReply('Done')]);
  await runEval(join(cwd, SKILL_DIRECTORY), model);
  expect(existsSync(join(cwd, SKILL_DIRECTORY, 'reports'))).toBe(true);
  await runEval(cwd, model);
  expect(model.requests.at(-1).messages.at(-1).results[0].text.split(/\s+/)).toEqual(['SKILL.md', 'scripts']);
});

test('the suite that `new` wrote is found from inside the skill', async () => {
  const { cwd, root, run } = createInstallFixture();
  await run('new ship -d Ship');
  const { suites } = await findSuites([], createTestHost(join(root, 'ship')));
  expect(suites.map(({ file }) => file)).toEqual([join(cwd, 'evals/ship.yaml')]);
});

test.each(['src/deep', 'evals', 'skills', 'skills/ship/scripts'])(
  'names and the default target resolve from the project root in %s',
  async (directory) => {
    const root = writeProject(
      { trigger: { should: ['Ship it'] } },
      { '.git/HEAD': '', [`${directory}/a.txt`]: '' },
    );
    const host = createTestHost(join(root, directory));
    expect((await findSkill('ship', host)).dir).toBe(join(root, 'skills/ship'));
    for (const targets of [[], ['ship']])
      expect((await findSuites(targets, host)).suites).toMatchObject([
        { file: join(root, 'evals/ship.yaml') },
      ]);
  },
);

test.each([
  ['eval .', 'There is no suite in this directory.'],
  ['compare', 'Run `skillgauge eval` to create one.'],
])('`%s` in an empty directory reports what is missing', async (commandLine, message) => {
  const { exitCode, stderr } = await createInstallFixture().run(commandLine);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test('lint reports a directly executed script that has CRLF line endings', async () => {
  const { run } = createInstallFixture(
    createSkillFiles({
      'SKILL.md': formatSkillFile('ship', '1. Run `{skill_dir}/a.sh`.\n2. Run `python3 {skill_dir}/b.py`.'),
      'a.sh': '#!/bin/sh\r\ntrue\r\n',
      'b.py': '#!/usr/bin/env python3\r\n',
    }),
  );
  const { diagnostics } = JSON.parse((await run('lint --json')).stdout);
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toMatchObject([
    { rule: 'script-crlf', line: 6 },
  ]);
});
