import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Uint8ArrayReader, ZipReader } from '@zip.js/zip.js';
import { expect, test } from 'vitest';
import { lintTargets } from '../../src/authoring/lint/targets.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const SOURCE = `---
description: Ship: the site
whenToUse: When the user asks to deploy
model: [gpt-4o, claude-sonnet-4-6]
---

Run \`{skill_dir}/scripts/ship.sh\`.
`;
const createProject = (root = '.thclaws/skills') =>
  createTempDirectory({
    [`${root}/ship/SKILL.md`]: SOURCE,
    [`${root}/ship/scripts/ship.sh`]: '#!/bin/sh\n',
    [`${root}/ship/.env`]: 'KEY=secret',
  });

test('each copy passes lint for the agents that read its directory', async () => {
  const cwd = createProject();
  expect((await runCli(cwd, ['export', 'ship'])).exitCode).toBe(0);
  const readCopy = (configDirectory) =>
    readFileSync(join(cwd, configDirectory, 'skills/ship/SKILL.md'), 'utf8');
  expect(readCopy('.claude')).toBe(
    `---\nname: ship\ndescription: "Ship: the site. Use when the user asks to deploy"\nmodel: claude-sonnet-4-6\n---\n\nRun \`\${CLAUDE_SKILL_DIR}/scripts/ship.sh\`.\n`,
  );
  expect(readCopy('.agents')).toContain('Run `scripts/ship.sh`.');
  for (const [configDirectory, agents] of [
    ['.claude', ['claude-code']],
    ['.agents', ['gemini-cli', 'opencode', 'pi', 'spec']],
  ]) {
    expect((await lintTargets([configDirectory], createTestHost(cwd), { agents })).findings).toEqual([]);
    expect(readdirSync(join(cwd, configDirectory, 'skills/ship')).sort()).toEqual([
      '.skillgauge-export.json',
      'SKILL.md',
      'scripts',
    ]);
    expect(statSync(join(cwd, configDirectory, 'skills/ship/scripts/ship.sh')).mode & 0o100).toBe(0o100);
  }
});

test('--force does not replace the original skill', async () => {
  const cwd = createProject('.claude/skills');
  expect((await runCli(cwd, ['export', 'ship', '--for', 'claude', '--force'])).exitCode).toBe(2);
  expect((await runCli(cwd, ['export', 'ship', '--force'])).stdout).toBe(
    'wrote .agents/skills/ship (2 files)',
  );
  expect(readFileSync(join(cwd, '.claude/skills/ship/SKILL.md'), 'utf8')).toBe(SOURCE);
});

test('a zip contains the unconverted skill, with its file modes', async () => {
  const cwd = createProject();
  await runCli(cwd, ['export', 'ship', '--zip']);
  const bytes = new Uint8Array(readFileSync(join(cwd, 'ship.zip')));
  const entries = await new ZipReader(new Uint8ArrayReader(bytes), { useWebWorkers: false }).getEntries();
  expect(entries.map(({ filename, executable }) => [filename, executable])).toEqual([
    ['ship/SKILL.md', false],
    ['ship/scripts/ship.sh', true],
  ]);
  expect(Buffer.from(await entries[0].arrayBuffer()).toString()).toBe(SOURCE);
});

test.each([
  ['description: Use for <dish> recipes', ['--zip'], true],
  ['description: Cooks\nwhenToUse: Asked for <dish>', ['--zip', '--for', 'claude'], true],
  ['description: Cooks\nwhenToUse: Asked for <dish>', ['--zip'], false],
  ['description: Use for <dish> recipes', [], false],
])('%j exported with %j warns of a tag: %s', async (frontmatter, args, expectsWarning) => {
  const cwd = createTempDirectory({ '.thclaws/skills/cook/SKILL.md': `---\n${frontmatter}\n---\nCook.\n` });
  const { stdout, stderr, exitCode } = await runCli(cwd, ['export', 'cook', ...args]);
  expect([exitCode, `${stdout}${stderr}`.includes('rejects the tag <dish>')]).toEqual([0, expectsWarning]);
});
