import { mkdirSync, renameSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { NO_CONFIG } from '../../src/api/config.ts';
import { createContext } from '../../src/api/context.ts';
import { planEval } from '../../src/api/evaluate.ts';
import { selectSuites } from '../../src/api/selection.ts';
import { runCli } from '../support/cli.ts';
import { callSkill, createScriptedModel, createTestHost, runEval } from '../support/project.ts';
import { createTempDirectory, writeFiles } from '../support/temp-directory.ts';
import { commitAll, createRepository, createSkill, runGit } from './repository.ts';

const formatSuite = (name, keys = '', caseKeys = '') =>
  `${keys}trigger:\n  should: [Do ${name}]\nfollow:\n  - { prompt: Go, ${caseKeys}expect: [{ reply_contains: x }] }\n`;

/** `a`, `b` and the symlinked `linked` are siblings. `solo` competes only with `evals/rivals`. */
const FILES = {
  ...createSkill('a', 'Does a'),
  ...createSkill('b', 'Does b'),
  ...createSkill('extra', 'Has no suite'),
  ...createSkill('linked', 'Is linked', 'Go', 'vendor'),
  ...createSkill('solo', 'Is alone', 'Run `${CLAUDE_PLUGIN_ROOT}/bin/x`', 'plugin/skills'),
  ...createSkill('r1', 'Competes', 'Go', 'evals/rivals'),
  ...createSkill('r2', 'Competes too', 'Go', 'evals/rivals'),
  'plugin/.claude-plugin/plugin.json': '{}',
  'common/style.md': 'Plain',
  'evals/fixtures/b/data.txt': '1',
  'evals/fixtures/b/more.txt': '1',
  'evals/a.yaml': formatSuite('a'),
  'evals/extra.yaml': formatSuite('b', 'skill: ../skills/b\n', 'fixtures: [fixtures/b], '),
  'evals/linked.yaml': formatSuite('linked', 'skill: ../skills/linked\n'),
  'evals/solo.yaml': formatSuite('solo', 'alongside: [rivals/*]\n'),
};

function createProject(prefix = '') {
  const files = Object.fromEntries(Object.entries(FILES).map(([path, text]) => [prefix + path, text]));
  const root = createRepository(files, (cwd) => {
    symlinkSync('../vendor/linked', join(cwd, prefix, 'skills/linked'));
    symlinkSync('../../common/style.md', join(cwd, prefix, 'skills/a/style.md'));
  });
  return join(root, prefix);
}

async function listPlanned(cwd, input = {}) {
  const context = createContext({ host: createTestHost(cwd) });
  const { plan } = await planEval({ changed: 'main', models: [createScriptedModel([])], ...input }, context);
  return plan
    .map(({ skill, followCases }) => (followCases ? skill : `${skill}:trigger`))
    .sort()
    .join(' ');
}

const write = (files) => (cwd) => writeFiles(cwd, files);
const remove = (path) => (cwd) => rmSync(join(cwd, path), { recursive: true });
const SIBLINGS = 'a:trigger b:trigger linked:trigger';

test.each([
  ['an unrelated file', write({ 'README.md': 'Hi' }), ''],
  ['a timestamp', (cwd) => utimesSync(join(cwd, 'skills/a/SKILL.md'), 1, 1), ''],
  ['a body', write(createSkill('a', 'Does a', 'New')), 'a'],
  ['a body whose suite is named after another skill', write(createSkill('b', 'Does b', 'New')), 'b'],
  ["a competitor's body", write(createSkill('r1', 'Competes', 'New', 'evals/rivals')), ''],
  ['an untracked script', write({ 'skills/b/scripts/new ไทย.sh': 'true' }), 'b'],
  ['the quoting of a description', write(createSkill('a', '"Does a"')), 'a'],
  ['a description', write(createSkill('a', 'Does more')), 'a b:trigger linked:trigger'],
  ['the description of a skill with no suite', write(createSkill('extra', 'Does more')), SIBLINGS],
  ['an added skill', write(createSkill('new', 'Is new')), SIBLINGS],
  ['a removed skill', remove('skills/extra'), SIBLINGS],
  ['a renamed skill', (cwd) => renameSync(join(cwd, 'skills/extra'), join(cwd, 'skills/other')), SIBLINGS],
  ['a new link to a skill', (cwd) => symlinkSync('../evals/rivals/r1', join(cwd, 'skills/r1')), SIBLINGS],
  ['a removed competitor in `alongside`', remove('evals/rivals/r2'), 'solo:trigger'],
  ['the body of a linked skill', write(createSkill('linked', 'Is linked', 'New', 'vendor')), 'linked'],
  [
    'the description of a linked skill',
    write(createSkill('linked', 'New', 'Go', 'vendor')),
    'a:trigger b:trigger linked',
  ],
  ['the target of a link in a skill', write({ 'common/style.md': 'Formal' }), 'a'],
  ["a plugin's file", write({ 'plugin/bin/x': 'true' }), 'solo'],
  ['a suite', write({ 'evals/a.yaml': formatSuite('more') }), 'a'],
  ['a fixture', write({ 'evals/fixtures/b/data.txt': '2' }), 'b'],
  ['a removed fixture', remove('evals/fixtures/b'), 'b'],
  ['an unused fixture', write({ 'evals/fixtures/unused.txt': '2' }), ''],
  ['skillgauge.yaml', write({ 'skillgauge.yaml': 'repeats: 2' }), 'a b linked solo'],
])('a change to %s selects what it affects, committed or not', async (_, applyEdit, expected) => {
  const cwd = createProject();
  applyEdit(cwd);
  expect(await listPlanned(cwd)).toBe(expected);
  commitAll(cwd);
  expect(await listPlanned(cwd)).toBe(expected);
});

test('a project in a subdirectory is compared with the merge base, not with the tip of the ref', async () => {
  const cwd = createProject('packages/[app] (1)/');
  runGit(cwd, 'checkout', '-q', 'main');
  writeFiles(cwd, createSkill('a', 'Changed on main'));
  commitAll(cwd);
  runGit(cwd, 'checkout', '-q', 'work');
  writeFiles(cwd, {
    ...createSkill('b', 'Does b', 'New'),
    ...createSkill('b', 'Other', 'Go', '../other/skills'),
  });
  expect(await listPlanned(cwd)).toBe('b');
  rmSync(join(cwd, 'skills/extra'), { recursive: true });
  expect(await listPlanned(cwd, { thresholds: { falseFires: 0 } })).toBe('a:trigger b linked:trigger');
  expect(await listPlanned(cwd, { only: 'follow' })).toBe('b');
});

test("a body edit calls the model only for that skill, and parses no other skill's suite", async () => {
  const cwd = createProject();
  writeFiles(cwd, { 'evals/solo.yaml': 'trigger:\n  should: [unclosed' });
  commitAll(cwd);
  writeFiles(cwd, createSkill('a', 'Does a', 'New'));
  const model = createScriptedModel([callSkill('a')]);
  const result = await runEval(cwd, model, { changed: 'HEAD', repeats: 1 });
  expect(new Set(model.requests.map(({ messages }) => messages[0].text))).toEqual(new Set(['Do a', 'Go']));
  expect(result).toMatchObject({
    untested: ['extra'],
    affected: [{ name: 'a', changedPath: 'skills/a/SKILL.md' }],
  });
});

test.each([createSkill('a', 'Does a\npaths: src'), { 'skills/a/agents/openai.yaml': 'policy: {}' }])(
  '%j affects competitors only in an agent program',
  async (files) => {
    const cwd = createProject();
    writeFiles(cwd, files);
    const countAffected = async (agents) =>
      (await selectSuites({ changed: 'main', agents }, {}, NO_CONFIG, { host: createTestHost(cwd) })).affected
        .length;
    expect([await countAffected(['builtin']), await countAffected(['codex'])]).toEqual([1, 3]);
  },
);

test('with nothing affected, eval says so, opens no model and exits 0', async () => {
  const cwd = createProject();
  const evaluate = (...flags) => runCli(cwd, ['eval', '-m', 'sonnet', '--changed', 'main', ...flags]);
  expect(await evaluate('--against', 'main')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('Nothing to run'),
  });
  expect(JSON.parse((await evaluate('--json')).stdout)).toMatchObject({
    run: null,
    results: [],
    untested: ['extra'],
  });
});

test('an unknown ref, a shallow clone and a missing repository are errors with a fix', async () => {
  const origin = createProject();
  commitAll(origin);
  const getError = (cwd, changed) =>
    listPlanned(cwd, { changed }).catch(({ code, hint }) => `${code}: ${hint}`);
  const cloneRepository = (...flags) => {
    const cwd = join(createTempDirectory({}), 'clone');
    mkdirSync(cwd);
    runGit(cwd, 'clone', '-q', ...flags, `file://${origin}`, '.');
    return cwd;
  };
  for (const ref of ['missing', '--output=x', '^main'])
    expect(await getError(origin, ref)).toMatch(/^unknown-ref: .*git fetch/);
  expect(await getError(cloneRepository(), 'main')).toContain('Pass origin/main');
  expect(await getError(cloneRepository('--depth=1'), 'origin/main')).toMatch(
    /^unknown-ref: .*fetch-depth: 0/,
  );
  const shallowClone = cloneRepository('--depth=1', '--no-single-branch');
  expect(await getError(shallowClone, 'origin/main')).toMatch(/^no-merge-base: .*--unshallow/);
  expect(await getError(createTempDirectory(FILES), 'main')).toMatch(/^no-repository/);
});

test('a change to the reviews selects the skills that have a judge check', async () => {
  const cwd = createRepository(
    { ...FILES, 'evals/a.yaml': formatSuite('a').replace('reply_contains', 'judge') },
    (root) => symlinkSync('../vendor/linked', join(root, 'skills/linked')),
  );
  writeFiles(cwd, { 'skillgauge-reviews.jsonl': '\n' });
  expect(await listPlanned(cwd, { judge: createScriptedModel([], { id: 'judge' }) })).toBe('a');
});
