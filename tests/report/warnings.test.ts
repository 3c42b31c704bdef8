import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { renderReport } from '../../src/api/report.ts';
import { formatCost } from '../../src/eval/data/number-format.ts';
import { FORMATS } from '../../src/eval/report/formats.ts';
import { CLI_PATH, formatSkillFile, runCli } from '../support/cli.ts';
import { writeFiles } from '../support/temp-directory.ts';
import { createModel, createProject } from './runs.ts';

const body = '1. Consider running `mkdir out`.';
const suite = {
  trigger: { should: ['load demo'] },
  follow: [
    { prompt: 'task', fixtures: ['in.txt'], conditions: { step: 1, holds: true }, expect: [{ steps: 1 }] },
  ],
};
const files = {
  'evals/in.txt': 'a',
  'skills/demo/notes.md': 'a',
  'skills/other/SKILL.md': formatSkillFile('other'),
};

async function createRun(options) {
  const { cwd, evaluate } = createProject(files);
  return { cwd, ...(await evaluate({ body, suite, ...options })) };
}

describe('report warns that a run is out of date', () => {
  test.each([
    ['skills/demo/SKILL.md', formatSkillFile('demo', body, 'New'), 'Changed since: skills/demo/SKILL.md.'],
    ['skills/demo/notes.md', 'b', 'Changed since: skills/demo/notes.md.'],
    ['evals/in.txt', 'b', 'Changed since: evals/demo.yaml.'],
    ['evals/demo.yaml', JSON.stringify({ ...suite, max_steps: 1 }), 'Changed since: evals/demo.yaml.'],
    ['evals/demo.yaml', JSON.stringify({ ...suite, unknown: 1 }), 'cannot be loaded now'],
    ['evals/demo.yaml', null, 'evals/demo.yaml (missing)'],
    ['skills/other/SKILL.md', formatSkillFile('other', 'Hi.', 'New'), 'the description of other'],
    ['skills/new/SKILL.md', formatSkillFile('new'), 'the competitor new (added)'],
    ['skills/other/SKILL.md', null, 'the competitor other (removed)'],
  ])('after a change to %s (%#)', async (path, text, warning) => {
    const { cwd } = await createRun();
    if (text === null) rmSync(join(cwd, path));
    else writeFiles(cwd, { [path]: text });
    const { stdout, stderr, exitCode } = await runCli(cwd, ['report', '--format', 'markdown']);
    expect([stdout, stderr, exitCode]).toEqual([
      expect.stringContaining(warning),
      expect.stringContaining(warning),
      0,
    ]);
  });

  test('but not for a selection or options, from any directory', async () => {
    const { cwd } = await createRun({ only: 'follow', repeats: 2, thresholds: { follows: 0.5 } });
    await execa('git', ['init', '-q'], { cwd });
    const output = await runCli(join(cwd, 'skills/other'), ['report', '--format', 'json']);
    expect(output).toMatchObject({ stderr: '', exitCode: 0 });
  });
});

test('report cites lint by the rules of the project', async () => {
  const { cwd } = await createRun();
  const render = async (format) => (await runCli(cwd, ['report', '--format', format, '-o', '-'])).stdout;
  for (const format of ['html', 'markdown', 'json', 'github'])
    expect(await render(format)).toContain('hedged-instruction');
  writeFiles(cwd, { 'skillgauge.yaml': 'lint: { rules: { hedged-instruction: off } }' });
  expect(await render('markdown')).not.toContain('hedged-instruction');
  writeFiles(cwd, { 'skillgauge.yaml': 'unknown: 1' });
  expect(await render('markdown')).toMatch(/default rules.*hedged-instruction/s);
});

test('every format names the answering model and unsent settings', async () => {
  const { cwd, run } = await createRun({
    suite: { ...suite, sampling: { top_k: 5 } },
    models: createModel('m', undefined, { unsupportedSampling: ['topK'] }),
  });
  const trials = run.trials.map((trial) => ({
    ...trial,
    answeredBy: ['flash-lite'],
  }));
  for (const format of FORMATS) {
    const text = await renderReport({ ...run, trials }, format, { cwd });
    expect(text).toContain('flash-lite');
    expect(text).toMatch(format === 'json' ? /"unsentSampling"/ : /were not sent: `?top_?k/i);
  }
});

test.each([
  [{ input: 0, output: 0 }, false],
  [{ input: 3, output: 15 }, true],
  [undefined, true],
])('estimated usage at price %j has a warning: %s', async (price, isExpected) => {
  const { cwd, run } = await createRun();
  const trials = run.trials.map((trial) => ({ ...trial, usage: { ...trial.usage, estimated: true } }));
  const models = run.models.map((model) => ({ ...model, price }));
  for (const format of FORMATS.filter((format) => format !== 'json'))
    expect(/cost are estimated/.test(await renderReport({ ...run, models, trials }, format, { cwd }))).toBe(
      isExpected,
    );
});

test.each([
  [0, { local: true, price: { input: 0, output: 0 } }, 'local'],
  [0, { local: false, price: { input: 0, output: 0 } }, '$0.00'],
  [0, { local: true, price: { input: 3, output: 15 } }, '$0.00'],
  [null, { local: true }, 'unknown'],
])('a cost of %s on %j is labelled %s', (costUsd, model, label) => {
  expect(formatCost(costUsd, model)).toBe(label);
});

test.skipIf(process.platform === 'win32')(
  'a failed write keeps the previous report, and exits 3',
  async () => {
    const { cwd } = await createRun();
    writeFiles(cwd, { 'out/report.html': 'previous' });
    const script = 'ulimit -f 8; exec "$0" "$1" report -o out/report.html';
    const { exitCode, stderr } = await execa('sh', ['-c', script, process.execPath, CLI_PATH], {
      cwd,
      reject: false,
      env: { HOME: join(cwd, '.home'), NODE_DISABLE_COMPILE_CACHE: '1' },
    });
    expect([exitCode, stderr]).toEqual([3, expect.stringMatching(/Cannot write .*out\/report\.html/)]);
    expect(readdirSync(join(cwd, 'out'))).toEqual(['report.html']);
    expect(readFileSync(join(cwd, 'out/report.html'), 'utf8')).toBe('previous');
  },
);
