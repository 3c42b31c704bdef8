import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { computeHashes, hashContent, matchesHashes } from '../../src/runtime/install/content-hash.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { createInstallFixture } from './fixture.ts';

const toCrlf = (text) => text.replaceAll('\n', '\r\n');
const toFiles = (texts) => Object.entries(texts).map(([path, text]) => ({ path, bytes: Buffer.from(text) }));

async function installKitchen(args = '') {
  const project = createInstallFixture();
  const repository = project.createRepository('acme/kitchen', {
    'bake/SKILL.md': formatSkillFile('bake'),
    'bake/data.txt': 'a\r\nb\r\n',
    'brew/SKILL.md': formatSkillFile('brew'),
  });
  await project.run(`skill install acme/kitchen${args}`);
  return { project, ...repository };
}

test.each([
  [{ 'a.md': 'a\n' }, { 'a.md': 'a\r\n' }, true],
  [{ 'a.md': 'a\r\n' }, { 'a.md': 'a\n' }, true],
  [{ 'a.md': 'a\n', 'b.bat': 'b\r\n' }, { 'a.md': 'a\r\n', 'b.bat': 'b\r\n' }, true],
  [{ 'a.md': 'a\n' }, { 'a.md': 'b\r\n' }, false],
  [{ 'a.md': 'a\n' }, { 'a.md': 'a\r\n\r\n' }, false],
  [{ 'a.bin': '\0\n' }, { 'a.bin': '\0\r\n' }, false],
])('the hash of %j matches %j: %s, also as version 0.1 recorded it', (recorded, current, expected) => {
  expect(matchesHashes(toFiles(current), computeHashes(toFiles(recorded)))).toBe(expected);
  expect(matchesHashes(toFiles(current), { hash: hashContent(toFiles(recorded)) })).toBe(expected);
});

test('a CRLF checkout is updated, and an edit in it is not', async () => {
  const { project, commitFiles } = await installKitchen();
  project.writeFiles({
    '.thclaws/skills/bake/SKILL.md': toCrlf(formatSkillFile('bake')),
    '.thclaws/skills/brew/SKILL.md': toCrlf(formatSkillFile('brew', 'Mine.')),
  });
  commitFiles({
    'bake/SKILL.md': formatSkillFile('bake', 'New.'),
    'brew/SKILL.md': formatSkillFile('brew', 'New.'),
  });
  expect(await project.run('skill update')).toMatchObject({
    exitCode: 2,
    stdout: "  updated skill 'bake'",
    stderr: expect.stringMatching(/'brew'.*local edits/),
  });
});

test.each(['', '@bake ours'])(
  'update follows a moved skill, unless its name is ambiguous (%s)',
  async (args) => {
    const { project, directory, runGit, commitFiles } = await installKitchen(args);
    const name = args ? 'ours' : 'bake';
    mkdirSync(join(directory, 'skills'));
    runGit('mv', 'bake', 'skills/bread');
    commitFiles({
      'tests/fixtures/bake/SKILL.md': formatSkillFile('bake'),
      '.claude/skills/bake/SKILL.md': formatSkillFile('bake'),
      'other/bake/SKILL.md': formatSkillFile('bake'),
    });
    expect(await project.run(`skill update ${name}`)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('2 skills have its name: other/bake, skills/bread'),
    });
    rmSync(join(directory, 'other'), { recursive: true });
    commitFiles({});
    expect((await project.run(`skill update ${name}`)).stdout).toBe(
      `  updated skill '${name}' (moved to skills/bread)`,
    );
    expect(project.readLock()[name].subpath).toBe('skills/bread');
    rmSync(project.root, { recursive: true });
    expect((await project.run('skill install')).exitCode).toBe(0);
  },
);

test('update names the new skills of a bundle, with a command that installs them', async () => {
  const { project, commitFiles } = await installKitchen(' --agent codex');
  commitFiles({
    'pickle/SKILL.md': formatSkillFile('pickle'),
    'more/roast/SKILL.md': formatSkillFile('roast'),
  });
  const { stdout } = await project.run('skill update');
  expect(stdout).toContain('not installed from https://github.com/acme/kitchen.git: pickle, roast');
  const installation = await project.run(/install with: skillgauge (.*)/.exec(stdout)[1]);
  expect(installation.stdout).toMatch(/\.agents.*'pickle'.*'roast'/s);
  expect((await project.run('skill update')).stdout).not.toContain('not installed');
});

test('a relative source is recorded from the project, and restores after both move', async () => {
  const parent = createTempDirectory({
    'old/common/mine/SKILL.md': formatSkillFile('mine'),
    'old/app/.git/HEAD': '',
    'old/app/.thclaws/skills/.keep': '',
    'old/app/src/a.js': '',
  });
  const env = { HOME: join(parent, 'home') };
  await runCli(join(parent, 'old/app/src'), ['skill', 'install', '../../common/mine'], { env });
  cpSync(join(parent, 'old'), join(parent, 'new'), { recursive: true });
  for (const path of ['old', 'new/app/.thclaws/skills']) rmSync(join(parent, path), { recursive: true });
  const cwd = join(parent, 'new/app');
  expect((await runCli(cwd, ['skill', 'install'], { env })).stdout).toBe("  restored skill 'mine'");
  expect((await runCli(cwd, ['skill', 'list'], { env })).stdout).toMatch(
    /mine +\.thclaws\/skills +\.\.\/common\/mine/,
  );
});

test('outdated and update --dry-run report a changed skill, and change nothing', async () => {
  const { project, commitFiles, firstCommit, directory } = await installKitchen();
  expect(await project.run('skill outdated')).toMatchObject({
    exitCode: 0,
    stdout: 'No installed skill is outdated.',
  });
  rmSync(join(directory, 'bake/data.txt'));
  const commit = commitFiles({ 'bake/SKILL.md': formatSkillFile('bake', 'New.'), 'bake/logo.png': '\0' });
  const lock = project.readLock();
  const outdated = await project.run('/skill outdated');
  expect(outdated.exitCode).toBe(1);
  expect(
    outdated.stdout
      .split('\n')
      .slice(1)
      .map((row) => row.split(/ +/)),
  ).toEqual([
    [
      'bake',
      '.thclaws/skills',
      firstCommit.slice(0, 7),
      commit.slice(0, 7),
      'https://github.com/acme/kitchen.git#:bake',
    ],
  ]);
  const { stdout, exitCode } = await project.runCli('skill update --dry-run');
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(
    /would update skill 'bake'.*-Say hello\.\n\+New\..*deleted: bake\/data\.txt.*added: bake\/logo\.png \(binary\).*'brew' is up to date/s,
  );
  expect([project.readLock(), project.listInstalled('bake')]).toEqual([lock, ['SKILL.md', 'data.txt']]);
  rmSync(directory, { recursive: true });
  expect(await project.run('skill outdated')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('was not checked'),
  });
});

test.each([
  [['bake', 'brew'], true],
  [['bake'], false],
])('a version 0.1 lock file with %j counts as a bundle: %s', async (names, expected) => {
  const { project, commitFiles } = await installKitchen();
  const lock = project.readLock();
  const skills = Object.fromEntries(names.map((name) => [name, { ...lock[name], bundlePath: undefined }]));
  project.writeFiles({ '.thclaws/skills-lock.json': JSON.stringify({ version: 1, skills }) });
  commitFiles({ 'pickle/SKILL.md': formatSkillFile('pickle') });
  expect((await project.run('skill update')).stdout.includes('--skill pickle')).toBe(expected);
});
