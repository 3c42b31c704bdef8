import { mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { discoverSkills } from '../../src/runtime/skills/discover.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const DEMO_PATH = '.claude/skills/demo/SKILL.md';

async function summarizeDiscovery(cwd) {
  const { skills, diagnostics } = await discoverSkills({ cwd, home: join(cwd, '.home'), env: {} });
  const customSkills = skills.filter(({ scope }) => scope !== 'built-in');
  const rules = diagnostics.map(({ file, rule }) => `${rule} ${relative(cwd, file)}`);
  return { skills: customSkills, names: customSkills.map(({ name }) => name), rules, allSkills: skills };
}

function createLink(root, path, target) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  symlinkSync(join(root, target), join(root, path));
}

const formatRegistry = (...plugins) => JSON.stringify({ plugins });

test('the first root that contains a name takes precedence, and shadowed skills are reported', async () => {
  const roots = [
    ...['.thclaws', '.claude', '.agents'].map((root) => [root, 'project']),
    ...['.config/thclaws', '.claude', '.agents'].map((root) => [`.home/${root}`, 'user']),
    ['.thclaws/plugins/kit', 'plugin'],
  ];
  const files = roots.map(([root]) => `${root}/skills/demo/SKILL.md`);
  const cwd = createTempDirectory({
    ...Object.fromEntries(files.map((file) => [file, formatSkillFile('demo')])),
    '.thclaws/plugins.json': formatRegistry({ name: 'kit', path: 'plugins/kit' }),
  });
  for (const [index, file] of files.entries()) {
    expect(await summarizeDiscovery(cwd)).toMatchObject({
      skills: [{ file: join(cwd, file), scope: roots[index][1] }],
      rules: files.slice(index + 1).map((shadowedFile) => `shadowed ${shadowedFile}`),
    });
    rmSync(join(cwd, file));
  }
});

test('does not discover the bundled examples', async () => {
  const examples = ['hello', 'greet', 'deploy-to-staging', 'release-notes', 'profile-csv'];
  expect(readdirSync(join(import.meta.dirname, '../../skills'))).toEqual(expect.arrayContaining(examples));
  expect(
    (await summarizeDiscovery(createTempDirectory())).allSkills.filter(({ name }) => examples.includes(name)),
  ).toEqual([]);
});

test.each([
  ['a byte order mark', (text) => `\uFEFF${text}`],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
])('decodes a file with %s', async (_, encodeText) => {
  expect(
    await summarizeDiscovery(createTempDirectory({ [DEMO_PATH]: encodeText(formatSkillFile('café')) })),
  ).toMatchObject({
    skills: [{ name: 'café', description: 'Does café', body: '\nSay hello.\n' }],
    rules: [],
  });
});

test('an invalid skill does not affect the discovery of others', async () => {
  const cwd = createTempDirectory({
    [DEMO_PATH]: formatSkillFile('demo'),
    '.claude/skills/a/SKILL.md': '---\ndescription: x\narguments:\n  - description: To (default: eu)\n---\n',
    '.claude/skills/b/skill.md': formatSkillFile('b'),
    '.claude/skills/c/SKILL.md': Buffer.from(formatSkillFile('c', 'café'), 'latin1'),
  });
  createLink(cwd, '.claude/skills/d/SKILL.md', 'missing');
  expect(await summarizeDiscovery(cwd)).toMatchObject({
    names: ['a', 'b', 'c', 'demo'],
    rules: [
      'invalid-yaml .claude/skills/a/SKILL.md',
      'file-name-case .claude/skills/b/skill.md',
      'not-utf8 .claude/skills/c/SKILL.md',
      'unreadable .claude/skills/d/SKILL.md',
    ],
  });
});

test.each(['/demo/SKILL.md', '/demo', ''])('a link at skills%s loads its skill once', async (path) => {
  const cwd = createTempDirectory({ 'target/demo/SKILL.md': formatSkillFile('demo') });
  createLink(cwd, `.home/.claude/skills${path}`, `target${path}`);
  createLink(cwd, '.home/.agents/skills', '.home/.claude/skills');
  createLink(cwd, 'target/demo/loop', 'target');
  expect(await summarizeDiscovery(cwd)).toMatchObject({ names: ['demo'], rules: [] });
});

test('finds nested skills, except in fixtures and dependencies', async () => {
  const subpaths = [
    'demo',
    'demo/inner',
    '.system/dotted',
    'demo/evals/fixture',
    'demo/node_modules/dependency',
  ];
  const files = subpaths.map((subpath) => [
    `.claude/skills/${subpath}/SKILL.md`,
    formatSkillFile(subpath.split('/').at(-1)),
  ]);
  expect((await summarizeDiscovery(createTempDirectory(Object.fromEntries(files)))).names).toEqual([
    'demo',
    'dotted',
    'inner',
  ]);
});

test('scans the directories that a registered and enabled plugin lists', async () => {
  const cwd = createTempDirectory({
    '.thclaws/plugins.json': formatRegistry(
      { name: 'kit', path: 'kit' },
      { name: 'off', path: 'off', enabled: false },
      { name: 'gone', path: 'gone' },
      { name: 7 },
    ),
    '.thclaws/kit/.claude-plugin/plugin.json': JSON.stringify({ skills: ['./extra', '../off/skills'] }),
    '.thclaws/kit/extra/listed/SKILL.md': formatSkillFile('listed'),
    '.thclaws/kit/skills/unlisted/SKILL.md': formatSkillFile('unlisted'),
    '.thclaws/off/skills/disabled/SKILL.md': formatSkillFile('disabled'),
    '.thclaws/plugins/stray/skills/stray/SKILL.md': formatSkillFile('stray'),
    '.home/.config/thclaws/plugins.json': formatRegistry({ name: 'off', path: 'off' }),
    '.home/.config/thclaws/off/skills/hidden/SKILL.md': formatSkillFile('hidden'),
  });
  expect(await summarizeDiscovery(cwd)).toMatchObject({
    names: ['listed'],
    rules: ['kit/.claude-plugin/plugin', 'plugins', 'plugins'].map(
      (file) => `bad-plugin .thclaws/${file}.json`,
    ),
  });
});

test('discovers skills when plugins.json is invalid', async () => {
  const cwd = createTempDirectory({ [DEMO_PATH]: formatSkillFile('demo'), '.thclaws/plugins.json': '{' });
  expect(await summarizeDiscovery(cwd)).toMatchObject({
    names: ['demo'],
    rules: ['bad-plugin .thclaws/plugins.json'],
  });
});

test('`skills` lists on stdout and warns on stderr, or prints both as JSON', async () => {
  const description = 'Plans trips. Use when: dates are known';
  const cwd = createTempDirectory({ [DEMO_PATH]: formatSkillFile('demo', 'Go.', description) });
  const { stdout, stderr, exitCode } = await runCli(cwd, ['skills']);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/demo +— Plans trips.*\(project\)/);
  expect(stderr).toMatch(/demo\/SKILL\.md:3.*in quotes/s);
  expect(JSON.parse((await runCli(cwd, ['skills', '.claude', '--json'])).stdout)).toMatchObject({
    skills: [{ name: 'demo', description, whenToUse: '', dir: join(cwd, dirname(DEMO_PATH)), scope: 'path' }],
    diagnostics: [{ file: join(cwd, DEMO_PATH), line: 3, rule: 'unquoted-colon', severity: 'warning' }],
  });
});

test('`skill show` prints the whole file and its real path, or suggests a similar name', async () => {
  const cwd = createTempDirectory({ 'target/SKILL.md': formatSkillFile('demo') });
  createLink(cwd, dirname(DEMO_PATH), 'target');
  expect((await runCli(cwd, ['skill', 'show', 'demo'])).stdout).toBe(
    `path: ${cwd}/target/SKILL.md (project)\n\n${formatSkillFile('demo').trimEnd()}`,
  );
  expect(await runCli(cwd, ['skill', 'show', 'demp'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Did you mean "demo"?'),
  });
});

const createSkillFiles = (namesByPath) =>
  Object.fromEntries(
    Object.entries(namesByPath).map(([path, name]) => [`${path}/SKILL.md`, formatSkillFile(name)]),
  );

test('skips hidden backups, archives and test fixtures, and keeps real inner skills', async () => {
  const namesByPath = {
    ...{ bake: 'bake', '.bake.bak': 'bake', '.bake': 'bake', '.archive/old': 'old', '.attic/older': 'older' },
    ...{ '.backup/skills/saved': 'saved', 'bake/.history/v1': 'v1', 'pack/.claude/skills/packed': 'packed' },
    ...{ 'bake/tests/fixtures/broken': 'broken', 'bake/test/a': 'a', 'bake/src/__fixtures__/b': 'b' },
    ...{ 'bake/fixtures': 'c', 'pack/testdata/d': 'd', 'bake/test2': 'inner', 'bake/tests2/deep': 'deep' },
    ...{ tests: 'tests', 'pack/test': 'test' },
  };
  const files = Object.entries(createSkillFiles(namesByPath)).map(([path, text]) => [
    `.claude/skills/${path}`,
    text,
  ]);
  const cwd = createTempDirectory(Object.fromEntries(files));
  const { skills, names, rules } = await summarizeDiscovery(cwd);
  expect([names, rules]).toEqual([['bake', 'deep', 'inner', 'packed', 'test', 'tests'], []]);
  expect(skills[0].dir).toBe(join(cwd, '.claude/skills/bake'));
});

test('a visible copy is shadowed by the sibling whose directory has the name', async () => {
  const cwd = createTempDirectory(
    createSkillFiles({
      '.claude/skills/_bake': 'bake',
      '.claude/skills/backup': 'bake',
      '.claude/skills/bake': 'bake',
    }),
  );
  expect(await summarizeDiscovery(cwd)).toMatchObject({
    skills: [{ dir: join(cwd, '.claude/skills/bake') }],
    rules: ['shadowed .claude/skills/_bake/SKILL.md', 'shadowed .claude/skills/backup/SKILL.md'],
  });
});

test("searches up to the repository's root, nearest first, and keeps the home directory in the user scope", async () => {
  const root = createTempDirectory({
    ...createSkillFiles({
      '.claude/skills/outside': 'outside',
      'repo/.claude/skills/bake': 'bake',
      'repo/.thclaws/skills/brew': 'brew',
      'repo/app/.agents/skills/brew': 'brew',
      'repo/skills/draft': 'draft',
    }),
    ...{ 'repo/.git/HEAD': '', 'repo/skillgauge.yaml': '', 'repo/app/src/a.js': '', 'plain/a.js': '' },
  });
  const listSkills = async (cwd, home = 'home') =>
    (await discoverSkills({ cwd: join(root, cwd), home: join(root, home), env: {} })).skills
      .filter(({ scope }) => scope !== 'built-in')
      .map(({ scope, dir }) => `${scope} ${relative(root, dir)}`);
  const expected = ['project repo/.claude/skills/bake', 'project repo/app/.agents/skills/brew'];
  expect(await listSkills('repo/app/src')).toEqual([...expected, 'project repo/skills/draft']);
  expect(await listSkills('repo/app/src', 'repo')).toEqual(['user repo/.claude/skills/bake', expected[1]]);
  expect(await listSkills('plain')).toEqual([]);
  expect(await listSkills('.', '.')).toEqual(['user .claude/skills/outside']);
});
