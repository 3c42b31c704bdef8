import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { createInstallFixture } from '../install/fixture.ts';
import { formatSkillFile } from '../support/cli.ts';

const CATALOGUE_PATH = '.claude-plugin/marketplace.json';

function createLibrary(extraFiles = {}) {
  const project = createInstallFixture({
    'skills/bake/SKILL.md': formatSkillFile('bake', 'Read `{skill_dir}/notes.md`.'),
    'skills/bake/notes.md': 'Rye.\n',
    'skills/brew/SKILL.md': formatSkillFile('brew'),
    'skills/brew/inner/SKILL.md': formatSkillFile('inner'),
    'evals/fixtures/rival/SKILL.md': formatSkillFile('rival'),
    ...extraFiles,
  });
  async function listProblems(args = '') {
    const { stdout, exitCode } = await project.run(`export --check --json${args}`);
    const problems = JSON.parse(stdout).copies.flatMap(({ path, status }) =>
      status === 'current' ? [] : `${status} ${relative(project.cwd, path)}`,
    );
    expect(exitCode).toBe(problems.length > 0 ? 1 : 0);
    return problems;
  }
  const readFile = (path) => readFileSync(join(project.cwd, path), 'utf8');
  const removePath = (path) => rmSync(join(project.cwd, path), { recursive: true });
  return { ...project, listProblems, readFile, removePath };
}

test('exports the skills that the project maintains, and --check names each copy that differs', async () => {
  const project = createLibrary();
  project.createRepository('o/r', { 'theirs/SKILL.md': formatSkillFile('theirs') });
  await project.run('skill install o/r');
  expect(await project.listProblems(' --for codex')).toEqual([
    'missing .agents/skills/bake',
    'missing .agents/skills/brew',
  ]);
  expect(existsSync(join(project.cwd, '.agents'))).toBe(false);
  expect((await project.runCli('export')).exitCode).toBe(0);
  expect(readdirSync(join(project.cwd, '.claude/skills'))).toEqual(['bake', 'brew']);
  project.writeFiles({ '.agents/skills/bake/notes.md': 'Rye.\r\n' });
  expect(await project.listProblems()).toEqual([]);

  project.writeFiles({ 'skills/bake/notes.md': 'Spelt.\n', '.claude/skills/bake/mine.md': '' });
  project.removePath('skills/brew');
  expect(await project.listProblems()).toEqual([
    'modified .claude/skills/bake',
    'stale .agents/skills/bake',
    'orphaned .claude/skills/brew',
    'orphaned .agents/skills/brew',
  ]);
  expect(await project.listProblems(' bake --for codex')).toEqual(['stale .agents/skills/bake']);
  expect((await project.run('export')).exitCode).toBe(2);
  expect(project.readFile('.agents/skills/bake/notes.md')).toContain('Rye.');
});

test.each([
  [' skills --out dist', 'dist/bake'],
  [' --zip --out dist', 'dist/bake.zip'],
])('export%s is checked in its output directory', async (args, path) => {
  const project = createLibrary();
  await project.run(`export${args}`);
  expect(await project.listProblems(args)).toEqual([]);
  project.writeFiles({ 'skills/bake/notes.md': 'Spelt.\n' });
  expect(await project.listProblems(args)).toEqual([`stale ${path}`]);
});

test('writes one copy if the agent directories are linked, and rejects two skills with one name', async () => {
  const project = createLibrary({ '.agents/skills/.keep': '' });
  mkdirSync(join(project.cwd, '.claude'));
  symlinkSync('../.agents/skills', join(project.cwd, '.claude/skills'));
  expect((await project.run('export')).stdout.match(/^wrote \.agents/gm)).toHaveLength(2);
  expect(await project.listProblems()).toEqual([]);
  project.writeFiles({ 'other/bake/SKILL.md': formatSkillFile('bake') });
  expect(await project.run('export')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('the same path'),
  });
});

test.each(['', ' bake'])('lint%s reports a stale copy, with a command that updates it', async (args) => {
  const project = createLibrary();
  await project.run('export');
  const listFindings = async () =>
    JSON.parse((await project.run(`lint --json${args}`)).stdout).diagnostics.filter(
      ({ rule }) => rule === 'stale-export',
    );
  expect(await listFindings()).toEqual([]);
  project.writeFiles({ 'skills/bake/notes.md': 'Spelt.\n' });
  const findings = await listFindings();
  expect(findings).toHaveLength(2);
  for (const { fix } of findings) await project.run(/`skillgauge (.*)`/.exec(fix)[1]);
  expect([await listFindings(), await project.listProblems()]).toEqual([[], []]);
});

test('the generated marketplace installs each skill, and keeps hand-written fields', async () => {
  const handWritten = { name: 'pantry', source: './plugins/pantry' };
  const project = createLibrary({
    'plugins/pantry/skills/pickle/SKILL.md': formatSkillFile('pickle'),
    'skills/release/SKILL.md': '---\nname: release\ndescription: x\nmetadata:\n  internal: true\n---\nGo.\n',
    [CATALOGUE_PATH]: JSON.stringify({ name: 'acme', owner: { name: 'Acme' }, plugins: [handWritten] }),
  });
  await project.run('export --marketplace');
  const createEntry = (name, path) => ({
    name,
    description: `Does ${name}`,
    source: './',
    strict: false,
    skills: [path],
  });
  expect(JSON.parse(project.readFile(CATALOGUE_PATH))).toEqual({
    name: 'acme',
    owner: { name: 'Acme' },
    plugins: [
      handWritten,
      createEntry('bake', './.claude/skills/bake'),
      createEntry('brew', './skills/brew'),
    ],
  });
  expect(await project.listProblems(' --marketplace')).toEqual([]);
  const consumer = createInstallFixture();
  for (const name of ['bake', 'brew', 'pantry'])
    await consumer.run(`skill install ${name} --marketplace ${project.cwd}`);
  expect(consumer.listInstalled()).toEqual(['bake', 'brew', 'pickle']);

  project.removePath('skills/bake');
  expect(await project.listProblems(' --marketplace')).toEqual([`stale ${CATALOGUE_PATH}`]);
  await project.run('export --marketplace');
  expect(JSON.parse(project.readFile(CATALOGUE_PATH)).plugins.map(({ name }) => name)).toEqual([
    'pantry',
    'brew',
  ]);
});

test('creates the marketplace file if there is none', async () => {
  const project = createLibrary();
  expect(await project.listProblems(' brew --marketplace')).toEqual([`missing ${CATALOGUE_PATH}`]);
  await project.run('export brew --marketplace');
  expect(JSON.parse(project.readFile(CATALOGUE_PATH))).toMatchObject({
    name: expect.stringMatching(/^[a-z\d-]+$/),
    owner: { name: expect.any(String) },
    plugins: [{ name: 'brew' }],
  });
});
