import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compareRuns } from '../../src/eval/compare/compare.ts';
import { ModelError } from '../../src/runtime/models/model-error.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { writeFiles } from '../support/temp-directory.ts';
import { createModel, createProject } from './runs.ts';

const follow = [{ prompt: 'task', expect: [{ reply_contains: 'Done' }] }];
const suite = { trigger: { should: ['load demo'] }, follow };
const createOutage = (id) => createModel(id, () => Promise.reject(new ModelError('unavailable', 'Down.')));
const getReportPath = ({ stdout }) => /^Report: (.+)$/m.exec(stdout)[1];

describe('what changed', () => {
  const files = {
    'skills/demo/evals/eval_queries.json': JSON.stringify([{ query: 'load demo now', should_trigger: true }]),
    'skills/demo/go.sh': '#!/bin/sh\necho a\n',
  };
  test.each([
    [{ suite: { ...suite, max_steps: 1 } }, 'demo: max_steps 20 → 1 (evals/demo.yaml)'],
    [{ suite: { ...suite, repeats: 2 } }, 'demo: repeats 1 → 2 (evals/demo.yaml)'],
    [
      { suite: { ...suite, sampling: { temperature: 0 } } },
      'demo: sampling.temperature none → 0 (evals/demo.yaml)',
    ],
    [{ models: createModel('strong') }, 'model scripted → strong'],
    [{ models: createModel('b', undefined, { digest: 'v2' }) }, 'scripted → b: digest v1 → v2'],
    [
      { models: createModel('scripted', undefined, { shortcuts: false }) },
      'scripted: shortcuts true → false',
    ],
    [{ baseline: true }, 'baseline false → true'],
    [{ thresholds: { fires: 0.9 } }, 'demo: thresholds.fires none → 0.9 (evals/demo.yaml)'],
    [{ adaptive: true }, 'demo: repeats 1 → adaptive (evals/demo.yaml)'],
    [{ only: 'trigger' }, 'demo: 1 case not run in the later run: "task"'],
    [{ suite: { follow } }, 'demo: 1 case removed: "load demo"'],
    [{ suite: { ...suite, trigger: { should: ['load demo', 'new'] } } }, 'demo: 1 case added: "new"'],
    [
      { suite: { ...suite, follow: [{ prompt: 'task', expect: [{ reply_contains: 'D' }] }] } },
      'demo: 1 case with changed checks, and both runs are scored by the later ones: "task"',
    ],
  ])('%#: names $1', async (edit, note) => {
    const { evaluate } = createProject(files);
    const compared = compareRuns(await evaluate({ suite }), await evaluate(edit));
    expect(compared.changes.notes).toContain(note);
  });

  test('is empty for the same run again, and includes any new field and the answering model', async () => {
    const { evaluate } = createProject(files);
    const [before, { run }] = [await evaluate({ suite }), await evaluate()];
    expect(compareRuns(before, { run }).changes).toEqual({ diffs: [], cases: [], notes: [] });
    const extended = {
      ...run,
      cluster: 'west',
      models: run.models.map((model) => ({ ...model, region: 'eu' })),
      trials: run.trials.map((trial) => ({ ...trial, answeredBy: ['lite'] })),
    };
    expect(compareRuns(before, { run: extended }).changes.notes.toSorted()).toEqual([
      'cluster none → west',
      'scripted: answered by the requested model → ["lite"]',
      'scripted: region none → eu',
    ]);
  });

  test("has a script's diff", async () => {
    const { cwd, evaluate } = createProject(files);
    await evaluate({ suite });
    await evaluate({ files: { 'skills/demo/go.sh': '#!/bin/sh\necho b\n' } });
    expect((await runCli(cwd, ['compare'])).stdout).toMatch(
      /\+\+\+ skills\/demo\/go\.sh.*-echo a\n\+echo b/s,
    );
  });
});

describe('compare', () => {
  test('names each skill, model and metric that it excludes', async () => {
    const { cwd, evaluate } = createProject({
      'skills/other/SKILL.md': formatSkillFile('other'),
      'evals/other.yaml': 'trigger: { should: [load other] }',
    });
    await evaluate({ suite, models: ['a', 'b', 'c'].map((id) => createModel(id)) });
    const models = [createModel('a'), createOutage('b'), createModel('d')];
    await evaluate({ targets: ['demo'], only: 'trigger', models, fresh: true });
    const { stdout } = await runCli(cwd, ['compare']);
    expect(stdout).toContain(`Not compared
  other: only in the earlier run
  c: only in the earlier run
  d: only in the later run
  demo · a · follow rate: not run in the later run
  demo · b · trigger rate: unmeasured in the later run (Down.)`);
    const { notCompared } = JSON.parse((await runCli(cwd, ['compare', '--json'])).stdout);
    expect(notCompared.filter(({ blocking }) => blocking)).toMatchObject([{ model: 'b', metric: 'fires' }]);
  });

  test('skips earlier runs that measured nothing or are corrupt', async () => {
    const { cwd, evaluate } = createProject();
    const { run } = await evaluate({ suite });
    await evaluate({ models: createOutage(), fresh: true });
    writeFiles((await evaluate()).folder, { 'run.json': '{' });
    writeFiles((await evaluate()).folder, { 'trials.jsonl': '{"key":"a"}\n' });
    await evaluate();
    const { stdout, stderr } = await runCli(cwd, ['compare', '--json']);
    expect(JSON.parse(stdout).before).toBe(run.id);
    expect(stderr).toMatch(/warning: .*run\.json is corrupt/);
  });

  test('finds the earlier run of a skill that now runs together with a variant', async () => {
    const { cwd, evaluate } = createProject({
      'variants/demo/SKILL.md': formatSkillFile('demo', 'Other.'),
      'variants/demo/evals/demo.yaml': JSON.stringify(suite),
    });
    await evaluate({ suite: { ...suite, skill: '../skills/demo' }, targets: ['skills/demo'] });
    await evaluate({ targets: ['skills/demo', 'variants/demo'] });
    const { stdout } = await runCli(cwd, ['compare']);
    expect(stdout).toMatch(/demo \(skills\/demo\) +scripted +trigger rate +100% +100%/);
    expect(stdout).toContain('demo (variants/demo): only in the later run');
  });

  test('writes each comparison to its own page, which git ignores', async () => {
    const { cwd, evaluate } = createProject();
    const models = ['a', 'b'].map((suffix) => createModel(`${'x'.repeat(60)}${suffix}`));
    await evaluate({ suite, models });
    await evaluate({ models });
    const [a, b] = models.map(({ info }) => ['-m', info.id]);
    const paths = [];
    for (const flags of [[], a, b, [...a, ...b], [...b, ...a], []])
      paths.push(getReportPath(await runCli(cwd, ['compare', ...flags])));
    expect(new Set(paths).size).toBe(5);
    expect(readFileSync(join(cwd, 'reports/comparisons/.gitignore'), 'utf8')).toMatch(/^\*$/m);
  });
});
