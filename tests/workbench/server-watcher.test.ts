import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import { callSkill } from '../support/project.ts';
import { createTempDirectory, writeFiles } from '../support/temp-directory.ts';
import { createWorkbenchHarness, recordEvents, waitUntil } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
const SKILL = formatSkillFile('notes');

test('reports changes to skills, suites, runs and settings, and to nothing else', {
  timeout: 300_000,
}, async () => {
  const home = createTempDirectory();
  const linkTarget = createTempDirectory({ 'SKILL.md': formatSkillFile('linked') });
  const directory = createTempDirectory({
    'skills/notes/SKILL.md': SKILL,
    'a/b/c/deep/SKILL.md': formatSkillFile('deep'),
    'src/main.ts': '',
  });
  symlinkSync(linkTarget, join(directory, 'skills/linked'));
  const workbench = await startWorkbench({
    directory,
    env: { HOME: home },
    script: () => callSkill('notes'),
  });
  const events = await recordEvents(workbench.url);
  const allPaths = [];

  async function expectChange(kind, path, changeFiles) {
    await changeFiles();
    await waitUntil(() => {
      const matches = events.filter(({ paths }) => paths?.some((changed) => changed.includes(path)));
      expect(
        matches.flatMap(({ kinds }) => kinds),
        path,
      ).toContain(kind);
    });
    allPaths.push(...events.splice(0).flatMap(({ paths }) => paths ?? []));
  }
  const expectWrite = (kind, path, text = SKILL, root = directory) =>
    expectChange(kind, join(root, path), () => writeFiles(root, { [path]: text }));

  // The first write precedes the initial scan.
  await expectWrite('skills', 'skills/notes/SKILL.md', `${SKILL}One.\n`);
  writeFiles(directory, {
    'src/main.ts': '1',
    '.env': 'A=1',
    'skills/notes/node_modules/a/index.js': '',
    'notes.txt': '',
  });
  await expectWrite('skills', 'skills/notes/SKILL.md', `${SKILL}Two.\n`);
  await expectWrite('skills', 'skills/notes/scripts/run.sh', 'true');
  await expectWrite('suites', 'evals/notes.yaml', 'repeats: 1\ntrigger: { should: [Take notes] }');
  await expectChange('runs', 'run.json', () => workbench.runCli(['eval', 'notes', '-m', 'oai/m']));
  for (const text of ['', '\n{}']) await expectWrite('runs', 'reports/partial/trials.jsonl', text);
  await expectWrite('skills', 'a/b/c/deep/SKILL.md');
  await expectWrite('skills', 'top/SKILL.md');
  await expectWrite('skills', 'plugins/new/skills/ใหม่/SKILL.md');
  await expectWrite('skills', '.claude/skills/installed/SKILL.md');
  await expectWrite('skills', '.config/thclaws/skills/mine/SKILL.md', SKILL, home);
  await expectWrite('skills', '.agents/skills/mine/SKILL.md', SKILL, home);
  await expectWrite('skills', '.agents/skills/.system/grouped/SKILL.md', SKILL, home);
  await expectWrite('skills', 'SKILL.md', SKILL, linkTarget);
  await expectWrite('suites', 'skills/notes/evals/evals.json', '[]');
  await expectWrite('runs', 'skillgauge-reviews.jsonl', '');
  await expectWrite('settings', 'skillgauge.yaml', 'repeats: 2');
  await expectWrite('settings', '.thclaws/settings.json', '{}');
  await expectWrite('settings', '.config/thclaws/settings.json', '{}', home);
  await expectChange('skills', 'skills/notes/SKILL.md', () => {
    writeFileSync(join(directory, 'saved.tmp'), `${SKILL}Three.\n`);
    renameSync(join(directory, 'saved.tmp'), join(directory, 'skills/notes/SKILL.md'));
  });
  for (const [root, path] of [
    [directory, 'skills'],
    [home, '.agents'],
  ]) {
    await expectChange('skills', 'SKILL.md', () => rmSync(join(root, path), { recursive: true }));
    mkdirSync(join(root, path));
  }
  await expectWrite('skills', 'skills/recreated/SKILL.md');
  await expectWrite('skills', '.agents/skills/recreated/SKILL.md', SKILL, home);

  expect(
    allPaths.filter((path) => /main\.ts|\.env|node_modules|notes\.txt|\.tmp$|keys\.txt/.test(path)),
  ).toEqual([]);
  expect(await workbench.stop()).toMatchObject({ exitCode: 0, stderr: 'Press Ctrl-C to stop it.' });
});
