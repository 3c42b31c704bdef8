import { hash } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createInstallFixture, createZipBytes, serveBytes } from '../install/fixture.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';

const createSkillFiles = (...paths) =>
  Object.fromEntries(paths.map((path) => [`${path}/SKILL.md`, formatSkillFile(path.split('/').at(-1))]));
const formatCatalogue = (plugins) =>
  JSON.stringify({ name: 'acme', metadata: { pluginRoot: './plugins' }, plugins });

const MARKET = {
  '.claude-plugin/marketplace.json': formatCatalogue([
    {
      name: 'documents',
      source: './',
      skills: ['./skills/pdf', './skills/xlsx/'],
      description: 'Office files.',
    },
    { name: 'kitchen', source: 'kitchen', keywords: ['food'], skills: './more', hooks: './h.json' },
    { name: 'solo', source: './solo' },
    { name: 'tools', source: './plugins/tools' },
  ]),
  ...createSkillFiles('skills/pdf', 'skills/xlsx', 'skills/other', 'plugins/solo'),
  ...createSkillFiles(
    ...['skills/bake', 'more/brew', 'extra/pickle', 'docs/sample'].map((path) => `plugins/kitchen/${path}`),
  ),
  'plugins/kitchen/.claude-plugin/plugin.json': '{ "skills": ["./extra", "./gone"] }',
  'plugins/kitchen/commands/go.md': '',
  'plugins/tools/.mcp.json': '{}',
};

test.each([
  'acme/market',
  'https://github.com/acme/market/blob/main/.claude-plugin/marketplace.json',
  './market',
])('installs the skills that Claude Code would load, from the marketplace %s', async (marketplaceUrl) => {
  const project = createInstallFixture({
    '.thclaws/settings.json': JSON.stringify({ marketplaceUrl }),
    ...Object.fromEntries(Object.entries(MARKET).map(([path, text]) => [`market/${path}`, text])),
  });
  project.createRepository('acme/market', MARKET);
  expect((await project.run('skill marketplace')).stdout).toMatch(
    /\(acme, 4 plugin.*documents +— Office files\./s,
  );
  expect((await project.run('skill install kitchen@acme')).stderr).toMatch(
    /lists \.\/gone.*not its hooks, commands/s,
  );
  for (const name of ['xlsx', 'solo']) await project.run(`skill install ${name}`);
  expect(project.listInstalled()).toEqual(['bake', 'brew', 'pickle', 'solo', 'xlsx']);
  expect((await project.run('skill install documents --list')).stdout.match(/^ {2}\w+/gm)).toEqual([
    '  pdf',
    '  xlsx',
  ]);
  expect(await project.run('skill install tools')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/has no skills.*mcpServers/s),
  });
  expect((await project.run('skill update')).stdout.split('\n')).toEqual(
    Array(5).fill(expect.stringContaining('is up to date')),
  );
});

test('search matches listed skills and keywords, and info names what is omitted', async () => {
  const project = createInstallFixture(MARKET);
  const runCommand = async (line) =>
    (await project.run(`skill ${line} --marketplace .claude-plugin/marketplace.json`)).stdout;
  expect(await runCommand('search PDF')).toMatch(/^1 match.*documents/s);
  expect(await runCommand('search food')).toMatch(/^1 match.*kitchen/s);
  expect(await runCommand('info kitchen')).toMatch(
    /omitted: +hooks\ninstall: .*--marketplace .*#:plugins\/kitchen\)$/,
  );
});

test('installs each external source form, and names those that it cannot', async () => {
  const project = createInstallFixture();
  const { firstCommit, commitFiles, runGit } = project.createRepository(
    'o/r',
    createSkillFiles('skills/a', 'sub/skills/b'),
  );
  runGit('tag', 'v1');
  commitFiles(createSkillFiles('skills/c'));
  const archive = await createZipBytes(createSkillFiles('skills/d', 'skills/e'));
  const archiveUrl = `${(await serveBytes(archive)).url}/download`;
  const expectations = [
    [{ source: 'github', repo: 'o/r' }, /^2 skills/],
    [{ source: 'github', repo: 'o/r', ref: 'v1' }, /^1 skill.* a /s],
    [{ source: 'url', url: 'https://github.com/o/r.git', ref: 'main', sha: firstCommit }, /^1 skill.* a /s],
    [{ source: 'git-subdir', url: 'o/r', path: 'sub' }, /^1 skill.* b /s],
    [{ source: 'archive', url: archiveUrl, sha256: hash('sha256', archive) }, /^2 skills/],
    [{ source: 'archive', url: archiveUrl, sha256: '00' }, /does not have the sha256/],
    [{ source: 'git-subdir', url: 'o/r', path: 'gone' }, /does not exist/],
    [{ source: 'npm', package: '@o/p' }, /is an npm package \(@o\/p\)/],
    [{ source: 'pip', package: 'p' }, /is a pip package/],
    [{ source: 'command', command: 'true' }, /runs no code/],
    [{ source: 'svn' }, /unknown source type "svn"/],
    [{ source: 'github' }, /no valid "repo"/],
    ['./local', /Name the repository as the marketplace/],
  ];
  const plugins = expectations.map(([source], index) => ({ name: `p${index}`, source }));
  const { url } = await serveBytes(formatCatalogue([...plugins, { name: 'invalid' }]));
  const flag = `--marketplace ${url}/marketplace.json?token=SECRET`;
  const listing = await project.run(`skill marketplace ${flag}`);
  expect(listing.stdout.match(/not installable/g)).toHaveLength(6);
  expect(listing.stderr).toContain('entry 14 is skipped: source');
  expect(listing.stdout + listing.stderr).not.toContain('SECRET');
  for (const [index, [, pattern]] of expectations.entries()) {
    const { stdout, stderr } = await project.run(`skill install p${index} --list ${flag}`);
    expect(stdout || stderr).toMatch(pattern);
  }
  for (const name of ['p2', 'p4']) await project.run(`skill install ${name} ${flag}`);
  expect(project.readLock()).toMatchObject({ a: { commit: firstCommit }, d: { kind: 'zip' } });
  expect((await project.run('skill update')).stdout.match(/is up to date/g)).toHaveLength(3);
});

test.each(['../outside', '/etc', './a/../../b'])('rejects the source %s', async (source) => {
  const project = createInstallFixture({ 'marketplace.json': formatCatalogue([{ name: 'p', source }]) });
  expect((await project.run('skill install p --marketplace .')).stderr).toContain('outside the marketplace');
});

test("follows a plugin's symbolic links to skills, with the settings of the repository's root", async () => {
  const project = createInstallFixture({
    '.git/HEAD': '',
    '.thclaws/settings.json': '{ "marketplaceUrl": "acme/market" }',
    'src/a.js': '',
  });
  const plugins = ['one', 'all'].map((name) => ({ name, source: name }));
  project.createRepository(
    'acme/market',
    {
      '.claude-plugin/marketplace.json': formatCatalogue(plugins),
      ...createSkillFiles('common/a', 'common/b', 'plugins/one/skills/c'),
      'plugins/all/README.md': '',
    },
    {
      'plugins/one/skills/a': '../../../common/a',
      'plugins/one/skills/outside': '../../../..',
      'plugins/all/skills': '../../common/',
    },
  );
  for (const [name, expected] of [
    ['one', ['c', 'a']],
    ['all', ['a', 'b']],
  ]) {
    const args = ['skill', 'install', name, '--list', '--json'];
    const { stdout } = await runCli(join(project.cwd, 'src'), args, { env: project.env });
    expect(JSON.parse(stdout).skills.map((skill) => skill.name)).toEqual(expected);
  }
});
