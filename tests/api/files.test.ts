import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readProjectFile, writeProjectFile } from '../../src/api/files.ts';
import { PACKAGE_ROOT } from '../../src/runtime/package.ts';
import { formatSkillFile } from '../support/cli.ts';
import { createTempDirectory, writeFiles } from '../support/temp-directory.ts';

const SKILL = formatSkillFile('notes');
const SKILL_PATH = 'skills/notes/SKILL.md';

/** `files` and `links` are relative to the project, whose siblings are `home` and `outside`. */
function createFixture(files = {}, links = {}, env = {}) {
  const root = createTempDirectory({ 'home/.bashrc': 'secret', 'outside/data.txt': 'secret' });
  const cwd = join(root, 'project');
  writeFiles(cwd, { '.git/HEAD': '', [SKILL_PATH]: SKILL, ...files });
  for (const [path, target] of Object.entries(links)) symlinkSync(join(cwd, target), join(cwd, path));
  const context = { host: { cwd, home: join(root, 'home'), cacheDir: join(root, 'cache'), env } };
  return {
    cwd,
    readFile: (path) => readProjectFile({ path }, context),
    writeFile: (path, text, version = null) => writeProjectFile({ path, text, version }, context),
  };
}

describe('confinement', () => {
  test.each([
    'skills/notes/scripts/run.sh',
    'skills/notes/.env.example',
    'skills/notes/evals/evals.json',
    'skills/日本語 ไทย/SKILL.md',
    '.claude/skills/new/SKILL.md',
    'evals/notes.yaml',
    'evals/fixtures/input.txt',
    'plugins/a/evals/notes.yaml',
    'trigger-evals.json',
    'skillgauge.yaml',
    '.thclaws/settings.json',
    '../home/.config/thclaws/settings.json',
    '../home/.config/thclaws/skills/mine/SKILL.md',
    '../home/.agents/skills/mine/SKILL.md',
  ])('creates and reads %s', async (path) => {
    const { cwd, readFile, writeFile } = createFixture();
    const { file } = await writeFile(path, 'text\n');
    expect(await readFile(join(cwd, path))).toEqual({ ...file, text: 'text\n', isReadOnly: false });
  });

  test('refuses every other path, for reading and writing', async () => {
    const existingPaths = [
      ...[
        '.env',
        'package.json',
        'src/main.ts',
        '.git/hooks/pre-commit',
        '.claude/settings.json',
        'evals/.env',
      ],
      ...['skills/notes/.env', 'skills/notes/prod.env', 'skills/notes/id_rsa', 'skills/notes/.git/config'],
      ...['skills/notes/.npmrc', 'skills/other/readme.txt', 'skills-private/a.txt', 'reports/.env'],
      ...['../home/.claude/.credentials.json', '../home/.claude/settings.json', '../home/SKILL.md'],
      ...['../outside/unrelated/SKILL.md', '../outside/evals/notes.yaml', '../project-2/evals/notes.yaml'],
    ];
    const links = {
      'skills/notes/file-link.md': '../outside/data.txt',
      'skills/notes/env-link.md': '.env',
      'skills/notes/source-link.md': 'src/main.ts',
      'skills/notes/dangling.md': '../outside/created.txt',
      'skills/notes/cycle.md': 'skills/notes/cycle.md',
      'skills/notes/home-link': '../home',
      'skills/other/SKILL.md.bak': '../home/.bashrc',
      'skillgauge.yaml': '../home/.bashrc',
    };
    const { cwd, readFile, writeFile } = createFixture(
      Object.fromEntries(existingPaths.map((path) => [path, 'secret'])),
      links,
    );
    const otherPaths = [
      ...[
        '.',
        '..',
        'SKILL.md',
        'src/SKILL.md',
        'skills/notes/../../.env',
        'evals/../../outside/data.txt',
        'evals/a\0.yaml',
      ],
      ...[
        'skills/notes/home-link/.bashrc',
        'skills/notes/home-link/new.txt',
        `${SKILL_PATH}/child`,
        join(cwd, '../outside/data.txt'),
      ],
      `evals/${'a/'.repeat(20_000)}b.yaml`,
    ];
    for (const path of [...existingPaths, ...Object.keys(links), ...otherPaths]) {
      await expect(readFile(path), path).rejects.toMatchObject({ code: 'forbidden-path' });
      await expect(writeFile(path, 'new'), path).rejects.toMatchObject({ code: 'forbidden-path' });
    }
    expect(existsSync(join(cwd, '../outside/created.txt'))).toBe(false);
  });

  test('a linked evals or reports directory gives no access to its target', async () => {
    const { readFile } = createFixture({}, { evals: '../outside', reports: '../home' });
    for (const path of ['evals/data.txt', 'reports/.bashrc'])
      await expect(readFile(path)).rejects.toMatchObject({ code: 'forbidden-path' });
  });

  test('a project that is one skill exposes no hidden file', async () => {
    const { readFile, writeFile } = createFixture({ 'SKILL.md': SKILL, 'references/a.md': 'A' });
    expect((await readFile('references/a.md')).text).toBe('A');
    for (const path of [
      '.git/hooks/pre-commit',
      '.claude/settings.json',
      '.github/workflows/a.yml',
      'node_modules/a/index.js',
    ])
      await expect(writeFile(path, 'new')).rejects.toMatchObject({ code: 'forbidden-path' });
  });

  test('edits a linked skill by either path, and keeps the link', async () => {
    const { cwd, readFile, writeFile } = createFixture(
      { '../outside/mine/SKILL.md': SKILL },
      { 'skills/mine': '../outside/mine' },
    );
    const { version } = await readFile('../outside/mine/SKILL.md');
    expect((await writeFile('skills/mine/SKILL.md', 'new', version)).status).toBe('saved');
    expect(readFileSync(join(cwd, '../outside/mine/SKILL.md'), 'utf8')).toBe('new');
    expect(lstatSync(join(cwd, 'skills/mine')).isSymbolicLink()).toBe(true);
  });

  test.each(['reports/run/run.json', join(PACKAGE_ROOT, 'skills/extract-and-save/SKILL.md')])(
    '%s is read-only',
    async (path) => {
      const { readFile, writeFile } = createFixture({ 'reports/run/run.json': '{}' });
      const { text, version, isReadOnly } = await readFile(path);
      expect(isReadOnly).toBe(true);
      await expect(writeFile(path, text, version)).rejects.toMatchObject({ code: 'forbidden-path' });
    },
  );
});

describe('writing', () => {
  test.each([
    ['CRLF', (text) => Buffer.from(text.replaceAll('\n', '\r\n'))],
    ['a UTF-8 BOM', (text) => Buffer.from(`\uFEFF${text}`)],
    ['UTF-16 with CRLF', (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['Windows-1252', (text) => Buffer.from(text, 'latin1')],
  ])('keeps %s, and the mode', async (_, encodeText) => {
    const { cwd, readFile, writeFile } = createFixture({
      [SKILL_PATH]: encodeText('café au lait\nsecond\n'),
    });
    chmodSync(join(cwd, SKILL_PATH), 0o750);
    const { text, version } = await readFile(SKILL_PATH);
    expect(text).toBe('café au lait\nsecond\n');
    const { file } = await writeFile(SKILL_PATH, `${text}déjà vu\n`, version);
    expect(readFileSync(join(cwd, SKILL_PATH))).toEqual(encodeText(`${text}déjà vu\n`));
    expect(await readFile(SKILL_PATH)).toEqual(file);
    expect(statSync(join(cwd, SKILL_PATH)).mode & 0o777).toBe(0o750);
    expect(readdirSync(join(cwd, 'skills/notes'))).toEqual(['SKILL.md']);
  });

  test('a changed, created or deleted file is a conflict with both texts', async () => {
    const { cwd, readFile, writeFile } = createFixture();
    const { version } = await readFile(SKILL_PATH);
    writeFiles(cwd, { [SKILL_PATH]: 'theirs' });
    const expected = { status: 'conflict', text: 'mine', file: await readFile(SKILL_PATH) };
    expect(await writeFile(SKILL_PATH, 'mine', version)).toEqual(expected);
    expect(await writeFile(SKILL_PATH, 'mine', null)).toEqual(expected);
    expect(await writeFile(SKILL_PATH, 'theirs', version)).toEqual({ status: 'saved', file: expected.file });
    rmSync(join(cwd, 'skills'), { recursive: true });
    expect(await writeFile(SKILL_PATH, 'mine', version)).toEqual({ ...expected, file: null });
    await expect(readFile(SKILL_PATH)).rejects.toMatchObject({ code: 'no-file' });
    expect((await writeFile(SKILL_PATH, 'mine', null)).status).toBe('saved');
  });

  test('only one of several concurrent edits of a version is saved', async () => {
    const { readFile, writeFile } = createFixture();
    const { version } = await readFile(SKILL_PATH);
    const results = await Promise.all(['a', 'b', 'c'].map((text) => writeFile(SKILL_PATH, text, version)));
    expect(results.map(({ status }) => status).sort()).toEqual(['conflict', 'conflict', 'saved']);
  });

  test('refuses binary, oversized and unencodable content, and a file that contains a key', async () => {
    const key = 'sk-ant-0123456789abcdef';
    const files = {
      'evals/a.png': Buffer.from([137, 80, 0, 1]),
      'evals/key.yaml': `a: ${key}`,
      'evals/old.yaml': Buffer.from('café au lait', 'latin1'),
    };
    const { readFile, writeFile } = createFixture(files, {}, { ANTHROPIC_API_KEY: key });
    await expect(readFile('evals/a.png')).rejects.toMatchObject({ code: 'not-text' });
    await expect(readFile('evals')).rejects.toMatchObject({ code: 'not-text' });
    await expect(readFile('evals/key.yaml')).rejects.toMatchObject({ code: 'contains-key' });
    await expect(writeFile('evals/key.yaml', 'a: 1')).rejects.toMatchObject({ code: 'contains-key' });
    await expect(writeFile('evals/big.yaml', 'a'.repeat(2 ** 24 + 1))).rejects.toMatchObject({
      code: 'file-too-large',
    });
    const { version } = await readFile('evals/old.yaml');
    await expect(writeFile('evals/old.yaml', '日本語', version)).rejects.toMatchObject({ code: 'not-utf8' });
  });
});
