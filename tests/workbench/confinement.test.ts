import { chmodSync, statSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/runtime/package.ts';
import { formatSkillFile } from '../support/cli.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { getSkillPath } from './skill-project.ts';
import { createWorkbenchHarness } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
let workbench;
beforeAll(async () => {
  const files = Object.fromEntries(
    ['linked', 'listed', 'ship'].map((name) => [`skills/${name}/SKILL.md`, formatSkillFile(name)]),
  );
  workbench = await startWorkbench({ files });
}, 120_000);

test('a lint fix changes the mode of no file outside the skill', async () => {
  const outside = createTempDirectory({ 'file.sh': '#!/bin/sh\n', 'nested/run.sh': '#!/bin/sh\n' });
  const scripts = join(workbench.directory, 'skills/linked/scripts');
  workbench.writeFiles({ 'skills/linked/scripts/own.sh': '#!/bin/sh\n' });
  symlinkSync(join(outside, 'file.sh'), join(scripts, 'file.sh'));
  symlinkSync(join(outside, 'nested'), join(scripts, 'nested'));
  const names = ['own.sh', 'file.sh', 'nested/run.sh'];
  for (const name of names) chmodSync(join(scripts, name), 0o644);
  const body = names.map((name) => `- Run \`{skill_dir}/scripts/${name}\`.`).join('\n');
  await workbench.callRoute('fixDraft', {
    path: getSkillPath(workbench, 'linked'),
    text: formatSkillFile('linked', body),
  });
  expect(names.map((name) => statSync(join(scripts, name)).mode & 0o777)).toEqual([0o755, 0o644, 0o644]);
});

test('a lint fix is refused in a built-in skill', async () => {
  const path = join(PACKAGE_ROOT, 'skills/extract-and-save/SKILL.md');
  await expect(workbench.callRoute('fixDraft', { path, text: '' })).rejects.toThrow('read-only');
});

test("a skill's file list excludes the targets of its links", async () => {
  const directory = join(workbench.directory, 'skills/listed');
  workbench.writeFiles({ 'skills/listed/notes.md': 'Notes' });
  symlinkSync(createTempDirectory({ 'private.txt': 'Private' }), join(directory, 'link'));
  const { files } = await workbench.callRoute('readSkillOutline', { path: join(directory, 'SKILL.md') });
  expect(files).toEqual([join(directory, 'notes.md')]);
});

test('reading a source shows no credential file', async () => {
  const source = createTempDirectory({
    'tool/SKILL.md': formatSkillFile('tool'),
    'tool/notes.md': 'Public text',
    'tool/.env': 'TOKEN=private-value',
    'tool/keys/id_rsa': 'private-value',
  });
  const json = JSON.stringify(await workbench.callRoute('readSource', { source }));
  expect(json).toContain('Public text');
  expect(json).not.toContain('private-value');
});

test("a suite's text cannot show a file outside the project", async () => {
  const formatTask = (prompt) => JSON.stringify({ id: 'task', name: 'Task', inputs: { prompt } });
  const outside = createTempDirectory({ 'task.yaml': formatTask('private-value') });
  const directory = join(workbench.directory, 'skills/ship/evals');
  workbench.writeFiles({ 'skills/ship/evals/tasks/own.yaml': formatTask('Public text') });
  async function inspectTasks(glob) {
    const text = JSON.stringify({ name: 'ship', skill: 'ship', tasks: [glob] });
    const input = { target: getSkillPath(workbench), path: join(directory, 'eval.yaml'), text };
    return JSON.stringify(await workbench.callRoute('inspectSuite', input));
  }
  expect(await inspectTasks('tasks/*.yaml')).toContain('Public text');
  for (const glob of [`${outside}/task.yaml`, `${relative(directory, outside)}/*.yaml`]) {
    const json = await inspectTasks(glob);
    expect(json).toContain('is not read, since it is outside');
    expect(json).not.toContain('private-value');
  }
  symlinkSync(outside, join(directory, 'linked'));
  const json = await inspectTasks('linked/*.yaml');
  expect(json).toContain('is not a skill, suite');
  expect(json).not.toContain('private-value');
});
