import { mkdirSync, realpathSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dirSync } from 'tmp-promise';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createSkillRecord } from '../../src/eval/plan/skill-record.ts';
import { readSuite } from '../../src/eval/suite/read.ts';
import { createFileCache, enableFileCaches, TIMESTAMP_RESOLUTION_MS } from '../../src/runtime/file-cache.ts';
import { scanSkills } from '../../src/runtime/skills/scan.ts';

let root = '';

function writeSkill(directory, description) {
  mkdirSync(join(root, directory), { recursive: true });
  writeFileSync(join(root, directory, 'SKILL.md'), `---\ndescription: ${description}\n---\n`);
}

const listSkills = () =>
  scanSkills(join(root, 'skills'), 'project').skills.map(
    ({ name, description }) => `${name}: ${description}`,
  );

/** Makes every existing file old enough to be cached. */
const advanceClock = () => vi.setSystemTime(Date.now() + 10 * TIMESTAMP_RESOLUTION_MS);

beforeEach(() => {
  enableFileCaches();
  root = realpathSync(dirSync().name);
  writeSkill('skills/a', 'old');
  writeSkill('other/b', 'linked');
  // Backdated, so that a change within the same clock tick has a different timestamp.
  for (const path of ['skills', 'skills/a', 'skills/a/SKILL.md']) utimesSync(join(root, path), 1, 1);
});

afterEach(() => {
  vi.useRealTimers();
  rmSync(root, { recursive: true });
});

test('caches an unchanged file only after the timestamp resolution has elapsed', () => {
  const getCachedValue = createFileCache();
  let readCount = 0;
  const readFile = () => getCachedValue(join(root, 'skills/a/SKILL.md'), () => ++readCount);
  expect([readFile(), readFile()]).toEqual([1, 2]);
  advanceClock();
  expect([readFile(), readFile()]).toEqual([3, 3]);
});

test.each([
  ['an edit of equal size', () => writeSkill('skills/a', 'new'), ['a: new']],
  [
    'an atomic save',
    () => renameSync(join(root, 'other/b/SKILL.md'), join(root, 'skills/a/SKILL.md')),
    ['a: linked'],
  ],
  ['a new skill', () => writeSkill('skills/c', 'new'), ['a: old', 'c: new']],
  ['a new link', () => symlinkSync(join(root, 'other/b'), join(root, 'skills/b')), ['a: old', 'b: linked']],
  ['a rename', () => renameSync(join(root, 'skills/a'), join(root, 'skills/z')), ['z: old']],
  ['a deletion', () => rmSync(join(root, 'skills/a/SKILL.md')), []],
])('the next scan reflects %s', (_, changeFiles, expected) => {
  advanceClock();
  expect(listSkills()).toEqual(['a: old']);
  changeFiles();
  expect(listSkills()).toEqual(expected);
});

test('a cached skill has the scope and real directory of the current scan', () => {
  advanceClock();
  listSkills();
  renameSync(join(root, 'skills'), join(root, 'moved'));
  symlinkSync(join(root, 'moved'), join(root, 'skills'));
  expect(scanSkills(join(root, 'skills'), 'user').skills).toMatchObject([
    { scope: 'user', dir: join(root, 'moved/a') },
  ]);
});

test.each([
  ['a.yaml', (prompt) => `trigger:\n  should: [${prompt}]\n`],
  ['a.json', (prompt) => JSON.stringify([{ query: prompt, should_trigger: true }])],
  ['a.csv', (prompt) => `prompt,should_trigger\n${prompt},true\n`],
])('readSuite reflects an edit of equal size, a syntax error and a deletion of %s', (name, formatSuite) => {
  const file = join(root, name);
  writeFileSync(file, formatSuite('old'));
  utimesSync(file, 1, 1);
  advanceClock();
  const readSuiteJson = () => JSON.stringify(readSuite(file, true));
  const uncachedJson = readSuiteJson();
  expect(uncachedJson).toContain('"old"');
  expect(readSuiteJson()).toBe(uncachedJson);
  writeFileSync(file, formatSuite('new'));
  expect(readSuiteJson()).toBe(uncachedJson.replaceAll('"old"', '"new"'));
  writeFileSync(file, '{"');
  expect(() => readSuite(file, true)).toThrow(`${name}:1`);
  rmSync(file);
  expect(() => readSuite(file, true)).toThrow('Cannot be read');
});

test("a skill's instructions are cached, but not for an edited version of it or for other files", () => {
  writeFileSync(join(root, 'skills/a/SKILL.md'), '---\ndescription: old\n---\n1. Run `make`.\n');
  advanceClock();
  const [skill] = scanSkills(join(root, 'skills'), 'project').skills;
  const readInstructions = (version, files = []) =>
    createSkillRecord(version, 'SKILL.md', { files, hash: '' }).instructions;
  const instructions = readInstructions(skill);
  expect(readInstructions({ ...skill })).toBe(instructions);
  const [source, body] = [skill.source, skill.body].map((text) => text.replace('make', 'make test'));
  expect(readInstructions({ ...skill, source, body })).toMatchObject([{ text: 'Run `make test`.' }]);
  expect(readInstructions(skill, [{ path: 'make', hash: '', bytes: Buffer.alloc(0) }])).not.toBe(
    instructions,
  );
});
