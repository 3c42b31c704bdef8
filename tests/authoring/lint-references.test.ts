import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lintTargets } from '../../src/authoring/lint/targets.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const FILES = {
  'skills/demo/scripts/fonts.py': 'FONTS = []\n',
  'skills/demo/scripts/ship.sh': '#!/bin/sh\n',
  'skills/demo/notes.md': '',
  'skills/demo/forms/tax.md': '',
  'skills/review/SKILL.md': formatSkillFile('review', 'Review it.', 'Use when reviewing'),
  'skills/team/release-notes/SKILL.md': formatSkillFile('release-notes', 'Write them.', 'Use when releasing'),
  '.claude/skills/bake/SKILL.md': formatSkillFile('bake', 'Bake it.', 'Use when baking'),
  'scripts/project.sh': '',
};

/** The body starts on line 6. */
async function listFindings(body, { agents = [], description = 'Use when asked', files = {} } = {}) {
  const source = formatSkillFile('demo', body, description);
  const cwd = createTempDirectory({ ...FILES, ...files, 'skills/demo/SKILL.md': source });
  for (const name of ['fonts.py', 'ship.sh']) chmodSync(join(cwd, 'skills/demo/scripts', name), 0o644);
  const { findings } = await lintTargets(['skills/demo'], createTestHost(cwd), { agents });
  return findings.map(({ rule, line, severity }) => `${severity} ${rule}:${line}`);
}

test.each([
  ['Run `scripts/fonts.py`.', 'error script-not-executable:6'],
  ['Deploy the site with `scripts/ship.sh`.', 'error script-not-executable:6'],
  ['See NOTES.md.', 'warning dead-link:6'],
  ['Read [the form](./Forms/tax.md).', 'warning dead-link:6'],
  ['Run `bash {skill_dir}/scripts/Ship.sh`.', 'error missing-script:6'],
  ['Hello.\nThe API is in `references/api.md`.', 'warning dead-link:7'],
  ['To create a form, see **forms/visa.md**.', 'warning dead-link:6'],
  ['Read [the API](./references/api.md).', 'warning dead-link:6'],
  ['Fonts are found via `scripts/gone.py`.', 'warning missing-script:6'],
  ['Use the `triage` skill.', 'warning missing-skill:6'],
  ['Invoke the bug-triage skill first.', 'warning missing-skill:6'],
])('%j gives %s', async (body, expectedFinding) => {
  expect(await listFindings(body)).toEqual([expectedFinding]);
});

test.each([
  'Fonts are found via `scripts/fonts.py`.',
  'The site ships with `scripts/ship.sh`.',
  'Find fonts with `scripts/fonts.py`.',
  'Do not run `scripts/fonts.py` directly.',
  '```\nscripts/fonts.py - finds fonts\n```',
  'See notes.md, README.md, `src/index.ts` and `scripts/project.sh`.',
  '1. Write `assets/chart.png`.\n2. Show `assets/chart.png`.',
  'Read `references/local.md` if it exists.',
  'Split it by topic, e.g. `references/sales.md`.',
  'See [`references/api.md`](https://example.com/references/api.md).',
  'Use the `review` skill, the `bake` skill, or use the release-notes skill.',
  'Use the `bake` skill.',
  'Use the `triage` skill if it is installed.',
  'Use the `other-plugin:triage` skill.',
])('%j gives no finding', async (body) => {
  expect(await listFindings(body)).toEqual([]);
});

test.each([
  ['- Oak\n  - hard\n- Pine\n  - soft\n\nAlso:\n\n- Ash\n  - pale', ['info nested-list:7']],
  ['## Examples\n\n1. Oak\n   - hard\n2. Pine\n   - soft', ['info nested-list:9']],
  [
    '1. Run `a`:\n   - twice\n2. Run `b`:\n   - once\n\n## Notes\n\n- Oak\n  - hard',
    ['warning nested-list:7', 'warning nested-list:9', 'info nested-list:14'],
  ],
])('nested lists outside steps share one finding in %j', async (body, expectedFindings) => {
  expect(await listFindings(body)).toEqual(expectedFindings);
});

test.each([
  ['A loaf costs $1.50, and a cake $4.', [6]],
  ["Read $ARGUMENTS.\n\n```sh\nawk '{print $1}' log\n```", [9]],
  ['Move $0 to $1 ($ARGUMENTS).\nIt costs $2.50.', [7]],
  ['It costs \\$1.50 or $300.', []],
  ['```\nStatus:\nBranch: !`git branch`\n```', [8]],
  ['Embed with `!` before the `[[link]]`.', [6]],
  ['Write `` !`date` `` for the date.', [6]],
  ['Branch: !`git branch`\n\nSay `Done!`, not `ok`.', []],
])('Claude Code misreads %j on lines %j', async (body, lines) => {
  expect(await listFindings(body, { agents: ['claude-code'] })).toEqual(
    lines.map((line) => `warning agent-misreads:${line}`),
  );
  expect(await listFindings(body)).toEqual([]);
});

test.each([
  ['Use when asked about <dish> recipes', ['warning agent-drops-skill:3']],
  ['Use when styling <wa-button size="small">', ['warning agent-drops-skill:3']],
  ['Use when a < b and b > 3', []],
])('the upload check of the description %j', async (description, expectedFindings) => {
  expect(await listFindings('Cook.', { agents: ['claude-code'], description })).toEqual(expectedFindings);
});

test.each(['.thclaws/skills', '.claude/skills'])(
  'a skill in %s and its exported copies pass for all agents',
  async (root) => {
    const body = `Read \${CLAUDE_SKILL_DIR}/notes.md.`;
    const cwd = createTempDirectory({
      [`${root}/ship/SKILL.md`]: formatSkillFile('ship', body, 'Use when asked'),
      [`${root}/ship/notes.md`]: '',
    });
    const args = ['lint', `${root}/ship`, '--for', 'all', '--strict'];
    expect((await runCli(cwd, args)).exitCode).toBe(1);
    await runCli(cwd, ['export', 'ship']);
    expect(await runCli(cwd, [...args, '.claude', '.agents'])).toMatchObject({ exitCode: 0 });
  },
);

test('a symbolic link satisfies the directory of an agent, and the content is still checked', async () => {
  const cwd = createTempDirectory({
    '.claude/skills/ship/SKILL.md': formatSkillFile('ship', 'Ship $ARGUMENTS.', 'Use when asked'),
  });
  mkdirSync(join(cwd, '.agents'));
  symlinkSync('../.claude/skills', join(cwd, '.agents/skills'));
  const { findings } = await lintTargets(['.claude'], createTestHost(cwd), { agents: ['codex'] });
  expect(findings.map(({ severity, rule }) => `${severity} ${rule}`)).toEqual([
    'info agent-ignores',
    'warning agent-ignores',
  ]);
});

const PLUGIN_ROOT = `\${CLAUDE_PLUGIN_ROOT}`;
const PLUGIN_FILES = { '.claude-plugin/plugin.json': '{"name":"kitchen"}', 'docs/oven.md': '' };

test.each([
  [`Run \`bash ${PLUGIN_ROOT}/scripts/project.sh\`, and read ${PLUGIN_ROOT}/docs/oven.md.`, []],
  [`Read [this](${PLUGIN_ROOT}/docs/oven.md).`, []],
  [`Run \`bash ${PLUGIN_ROOT}/scripts/ship.sh\`.`, ['error missing-script:6']],
  [`\`\`\`sh\npython3 "${PLUGIN_ROOT}/tools/heat.py" 180\n\`\`\``, ['error missing-script:7']],
  [`Read ${PLUGIN_ROOT}/notes.md.`, ['warning dead-link:6']],
])('the plugin path in %j gives %j', async (body, expectedFindings) => {
  expect(await listFindings(body, { files: PLUGIN_FILES })).toEqual(expectedFindings);
});

test('a plugin path in a skill outside any plugin is a warning', async () => {
  expect(await listFindings(`Run \`bash ${PLUGIN_ROOT}/scripts/project.sh\`.`)).toEqual([
    'warning dead-link:6',
  ]);
});

test.each([
  [`\`\`\`sh\ncd docs\ncat ${PLUGIN_ROOT}/docs/oven.md\n\`\`\``, 8],
  ['Context:\nToday: !`date`', 7],
])('only Claude Code expands %j', async (body, line) => {
  const lintAgent = (agent) => listFindings(body, { agents: [agent], files: PLUGIN_FILES });
  expect(await lintAgent('claude-code')).toEqual([]);
  expect(await lintAgent('pi')).toEqual([`warning agent-ignores:${line}`]);
});
