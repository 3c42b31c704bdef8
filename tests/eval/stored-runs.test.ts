import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { summarize } from '../../src/eval/score/summary.ts';
import { findRun } from '../../src/eval/store/list.ts';
import { readRun } from '../../src/eval/store/read.ts';
import { startOllamaFixture } from '../ci/support.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { createScriptedModel, createTextReply, runEval, writeProject } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const FOLLOW = { follow: ['a', 'b'].map((prompt) => ({ prompt, expect: { reply_contains: 'Yes' } })) };
const createModel = (failure = 'No') =>
  createScriptedModel(({ prompt }) => createTextReply(prompt === 'a' ? 'Yes' : failure));

test.for(['\u2028', '\u2029', '\u0085'])(
  'a trial that contains %j is read back and reused',
  async (separator) => {
    const cwd = writeProject(FOLLOW, {
      'skills/ship/SKILL.md': formatSkillFile('ship', `Say${separator}yes.`),
    });
    const first = await runEval(cwd, createModel(`No${separator}way`));
    const [result] = summarize(await readRun(first.folder)).results;
    expect(result).toMatchObject({ follows: { rate: 0.5, cases: 2 }, unmeasured: 0 });
    expect((await runEval(cwd, createModel())).result.reused).toBe(2);
  },
);

describe('a corrupt run', () => {
  const editLastTrial = (directory, edit) => {
    const lines = readFileSync(join(directory, 'trials.jsonl'), 'utf8').split('\n');
    const trial = JSON.stringify(edit(JSON.parse(lines.at(-1))));
    writeFileSync(join(directory, 'trials.jsonl'), lines.with(-1, trial).join('\n'));
  };
  const editHeader = (directory, edit) => {
    const file = join(directory, 'run.json');
    writeFileSync(file, JSON.stringify(edit(JSON.parse(readFileSync(file, 'utf8')))));
  };

  test.for([
    [/run\.json is corrupt.*"id"/, (directory) => editHeader(directory, () => ({ format: 1 }))],
    [
      /run\.json is corrupt.*"suites"/,
      (directory) => editHeader(directory, (header) => ({ ...header, skills: {} })),
    ],
    [
      /trials\.jsonl:5 is corrupt.*"messages"/,
      (directory) => editLastTrial(directory, ({ messages, ...rest }) => rest),
    ],
    [
      /trials\.jsonl:5 is corrupt.*"usage"/,
      (directory) => editLastTrial(directory, (trial) => ({ ...trial, usage: null })),
    ],
  ])('is named by `report`, and does not stop `eval`: %s', async ([message, corruptRun]) => {
    const cwd = writeProject(FOLLOW);
    corruptRun((await runEval(cwd, createModel())).folder);
    expect(await runCli(cwd, ['report'])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(message),
    });
    expect((await runEval(cwd, createModel())).result).toMatchObject({
      follows: { rate: 0.5 },
      unmeasured: 0,
    });
  });

  test('with a line that is not JSON opens with a warning', async () => {
    const { folder: directory } = await runEval(writeProject(FOLLOW), createModel());
    appendFileSync(join(directory, 'trials.jsonl'), '\n{"key":"to');
    expect((await readRun(directory)).warnings).toEqual([
      expect.stringMatching(/trials\.jsonl:6 is not valid JSON/),
    ]);
  });
});

test('an unreadable entry among the runs is skipped with a warning', async () => {
  const cwd = writeProject(FOLLOW);
  const first = await runEval(cwd, createModel());
  symlinkSync('loop', join(cwd, 'reports/loop'));
  rmSync(join(first.folder, 'keys.txt'));
  mkdirSync(join(first.folder, 'keys.txt'));
  const warnings = [];
  const { result } = await runEval(cwd, createModel(), { onWarning: (message) => warnings.push(message) });
  expect(result.unmeasured).toBe(0);
  expect(warnings.filter((text) => text.startsWith('Skipped'))).toEqual([
    expect.stringContaining('reports/loop'),
    expect.stringContaining('keys.txt'),
  ]);
});

test.for([
  ['text', 'row,1\n'.repeat(200_000)],
  ['binary', Buffer.alloc(1_200_000, 200)],
])('a %s fixture that cases share is stored once, and read back', async ([, content]) => {
  const follow = ['a', 'b', 'c'].map((prompt) => ({
    prompt,
    fixtures: ['data.bin'],
    expect: { file: 'data.bin' },
  }));
  const { folder: directory, run: original } = await runEval(
    writeProject({ follow }, { 'evals/data.bin': content }),
    createModel(),
  );
  const sizes = readdirSync(directory, { recursive: true }).map(
    (path) => statSync(join(directory, path)).size,
  );
  expect(sizes.reduce((total, size) => total + size)).toBeLessThan(1.1 * content.length);
  expect((await readRun(directory)).suites).toEqual(original.suites);
});

test('a run name that matches several runs, or is an index, is rejected with the matches', () => {
  const ids = ['2027-01-03-101500-ship', '2027-01-04-101600-ship'];
  const cwd = createTempDirectory(Object.fromEntries(ids.map((id) => [`reports/${id}/run.json`, '{}'])));
  const findByName = (name) => findRun(name, join(cwd, 'reports'), cwd);
  for (const name of ['ship', '3', '#1'])
    expect(() => findByName(name)).toThrow(ids.toReversed().join('\n  '));
  expect(findByName('101500')).toBe(join(cwd, 'reports', ids[0]));
});

test.for(['skills/ship', 'skills/ship/scripts'])(
  'runs started in %s are stored in the project root, ignored by git',
  async (path) => {
    const cwd = writeProject(
      {},
      { 'skills/ship/evals/suite.yaml': JSON.stringify(FOLLOW), '.gitignore': '.home' },
    );
    rmSync(join(cwd, 'evals'), { recursive: true });
    await execa('git', ['init', '-q'], { cwd });
    const { env } = await startOllamaFixture(cwd, () => createTextReply('Yes'));
    const target = join(cwd, 'skills/ship');
    const args = ['eval', target, '-m', 'ollama/m', '--repeats', '1', '--sandbox', 'virtual'];
    expect(await runCli(join(cwd, path), args, { env })).toMatchObject({ exitCode: 0 });
    expect(existsSync(join(cwd, path, 'reports'))).toBe(false);
    const { stdout } = await execa('git', ['status', '--porcelain', '--untracked-files=all'], { cwd });
    expect(stdout).not.toContain('reports');
    const report = await runCli(cwd, ['report', '--format', 'json']);
    expect(JSON.parse(report.stdout).results[0].instructions[0].file).toBe('skills/ship/SKILL.md');
  },
);
