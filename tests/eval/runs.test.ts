import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { labelRun, listStoredRuns, pruneRuns, removeLabel } from '../../src/api/manage-runs.ts';
import { loadRun } from '../../src/api/runs.ts';
import { runGit } from '../ci/repository.ts';
import { runCli } from '../support/cli.ts';
import { callSkill, createScriptedModel, createTestHost, runEval, writeProject } from '../support/project.ts';
import { writeFiles } from '../support/temp-directory.ts';

function createStore() {
  const cwd = writeProject({ trigger: { should: ['Ship it'] } });
  const model = createScriptedModel([callSkill('ship')]);
  const context = { host: createTestHost(cwd, {}), emitWarning: () => undefined };
  return { cwd, model, context, evaluate: (options) => runEval(cwd, model, options) };
}

test('a label names its run in every command, and an invalid one fails before any call', async () => {
  const { cwd, model, context, evaluate } = createStore();
  const first = await evaluate({ label: 'v1' });
  const second = await evaluate({ against: 'v1' });
  expect(second.compared.comparisons).toHaveLength(1);
  await labelRun({ run: 'latest', label: '2' }, context);
  expect((await loadRun('v1', context)).id).toBe(first.run.id);
  expect((await loadRun('2', context)).id).toBe(second.run.id);
  for (const label of ['v1', 'latest', '', '../x', 'a b', '-x', first.run.id])
    await expect(evaluate({ label, fresh: true })).rejects.toMatchObject({
      code: expect.stringMatching(/label/),
    });
  expect(model.requests).toHaveLength(1);
  const [compared, listed] = await Promise.all([runCli(cwd, ['compare', 'v1', '2']), runCli(cwd, ['runs'])]);
  expect(compared.exitCode).toBe(0);
  expect(listed.stdout).toMatch(/^run +labels.*\n\S+ +2 +ship +scripted .*\n\S+ +v1 /);
  await removeLabel({ label: 'v1' }, context);
  await expect(loadRun('v1', context)).rejects.toMatchObject({ code: 'no-run' });
});

test('prune previews, reports lost reuse, and deletes only unprotected runs', async () => {
  const { cwd, context, evaluate } = createStore();
  const { folder: labelled } = await evaluate({ label: 'keep' });
  const [tracked, annotated, corrupt, duplicate, unique, newest] = await Array.fromAsync(
    [0, 0, 0, 0, 1, 0],
    async (seed) => (await evaluate({ seed })).folder,
  );
  runGit(cwd, 'init', '-q');
  runGit(cwd, 'add', '-f', tracked);
  writeFiles(annotated, { 'notes.md': 'mine' });
  writeFiles(corrupt, { 'trials.jsonl': '{}' });
  writeFiles(cwd, { 'reports/other/run.json': '{}', 'reports/notes.txt': 'mine' });
  cpSync(duplicate, join(cwd, 'elsewhere'), { recursive: true });
  symlinkSync(join(cwd, 'elsewhere'), join(cwd, 'reports/link'));

  const preview = await runCli(cwd, ['runs', 'prune', '--keep', '1']);
  expect(preview.stdout).toMatch(/removes 2 runs.*\nReuse lost: 3 trials .*\nNothing was deleted/);
  expect(preview.stdout.match(/^Keeping /gm)).toHaveLength(5);
  expect((await pruneRuns({ olderThan: 1 }, context)).runs).toEqual([]);
  expect(
    (await pruneRuns({ keep: 0, approvedIds: ['keep', basename(tracked), '..'] }, context)).runs,
  ).toEqual([]);
  const withoutGit = { ...context, host: createTestHost(cwd, { PATH: cwd }) };
  await expect(pruneRuns({ keep: 0 }, withoutGit)).rejects.toMatchObject({ code: 'git-failed' });
  expect((await listStoredRuns({}, context)).runs).toHaveLength(8);

  expect((await runCli(cwd, ['runs', 'prune', '--keep', '1', '--yes'])).stdout).toContain('Deleted 2 runs.');
  const otherPaths = ['other', 'notes.txt', 'link/run.json'].map((name) => join(cwd, 'reports', name));
  const allPaths = [labelled, tracked, annotated, corrupt, duplicate, unique, newest, ...otherPaths];
  expect(allPaths.filter((path) => !existsSync(path))).toEqual([duplicate, unique]);
});
