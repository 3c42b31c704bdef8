import { appendFileSync, existsSync, globSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'shell-quote';
import { expect, test } from 'vitest';
import { createProgram } from '../src/cli/program.ts';
import { commitAll, runGit } from './ci/repository.ts';
import { DOCS, getSection, listAnchors, listCommands, parsePage, ROOT } from './docs/pages.ts';
import { createDocsProject } from './docs/project.ts';
import { formatSkillFile } from './support/cli.ts';
import { writeProject } from './support/project.ts';

/** The guides show sessions on a real model, so their commands are only parsed. */
const GUIDES = globSync('docs/guides/*.md', { cwd: ROOT });
const PAGES = ['README.md', 'CONTRIBUTING.md', ...DOCS, ...GUIDES];
const MODELS = ['claude-sonnet-4-6', 'ollama/gemma3:12b'];
/** These commands, and those in `MEASUREMENTS_PAGE`, need real weights or never exit, so they are only parsed. */
const PARSED_ONLY_COMMAND = /^(demo|study|ui)\b|(-m|--model|--with|--judge) local\b/;
const MEASUREMENTS_PAGE = 'docs/measurements.md';

const WALKTHROUGH = getSection('README.md', 'Use it on your skill');

test("the README's walkthrough runs in order", { timeout: 300_000 }, async () => {
  const { cwd, runCommand } = await createDocsProject();
  const outputs = {};
  for (const command of listCommands(WALKTHROUGH)) outputs[command.split(' ')[0]] = await runCommand(command);
  expect(outputs).toMatchObject({
    lint: expect.stringContaining('no problems'),
    eval: expect.stringMatching(/gemma3:12b .*100% .*json tools/),
    tune: expect.stringContaining('Verdict:'),
    compare: expect.stringContaining('inconclusive'),
  });
  expect(readFileSync(join(cwd, '.thclaws/skills/convert-recipe/SKILL.md'), 'utf8')).toContain(
    'model: [ollama/gemma3:12b, claude-sonnet-4-6]',
  );
});

test("the README's suite loads", async () => {
  const cwd = writeProject(WALKTHROUGH.find(({ lang }) => lang === 'yaml').value);
  const { runCommand } = await createDocsProject();
  const { plan } = JSON.parse(await runCommand(`eval ${cwd}/skills/ship -m sonnet --dry-run --json`));
  expect(plan).toMatchObject([{ skill: 'ship', triggerCases: 2, followCases: 1 }]);
});

/** Parses `command` with the real program, without running its action. */
async function isValidCommand(command) {
  const words = parse(command, (name) => `$${name}`).map((word) => word.pattern ?? word);
  const operatorIndex = words.findIndex((word) => typeof word !== 'string');
  const program = createProgram({}).hook('preAction', () => Promise.reject('parsed'));
  const outcome = await program
    .parseAsync(operatorIndex < 0 ? words : words.slice(0, operatorIndex), { from: 'user' })
    .catch((error) => error);
  return outcome === 'parsed' || outcome.exitCode === 0;
}

test('every documented command has valid arguments', async () => {
  const commands = PAGES.flatMap((page) => listCommands(parsePage(page)));
  expect(commands.length).toBeGreaterThan(30);
  for (const command of commands) expect(await isValidCommand(command), command).toBe(true);
  for (const command of ['evaluate', 'eval --no-such-flag', 'skill show'])
    expect(await isValidCommand(command), command).toBe(false);
});

const createSkillFiles = (root, name) => ({
  [`${root}/${name}/SKILL.md`]: formatSkillFile(
    name,
    '1. Run `{skill_dir}/go.sh`.',
    `Use when asked for ${name}`,
  ),
  [`${root}/${name}/go.sh`]: '#!/bin/sh\necho done\n',
});
const createSuiteFile = (name) => ({
  [`evals/${name}.yaml`]: JSON.stringify({
    trigger: { should: [`${name}, please`, `${name}, please, now`], should_not: ['Sing', 'Dance'] },
    follow: ['Go', 'Go on'].map((prompt) => ({ prompt, expect: { steps: 1 } })),
  }),
});
const PROJECT = {
  'skillgauge.yaml': JSON.stringify({ models: MODELS, repeats: 1, thresholds: { follows: 0.5 } }),
  ...createSkillFiles('skills', 'release-notes'),
  ...createSuiteFile('release-notes'),
  ...createSkillFiles('skills', 'deploy-to-staging'),
  ...createSkillFiles('skills', 'ship'),
  ...createSkillFiles('.thclaws/skills', 'greet'),
};

/** Creates the runs that `command` requires, and substitutes its placeholders. */
async function prepareCommand(command, { cwd, runCommand }) {
  if (command === 'merge shards')
    for (const shard of [1, 2]) await runCommand(`eval --shard ${shard}/2 --reports shards`);
  if (command.includes('--changed main')) {
    runGit(cwd, 'init', '-q', '-b', 'main');
    commitAll(cwd);
    appendFileSync(join(cwd, 'skills/release-notes/SKILL.md'), 'Be brief.\n');
  }
  if (command.startsWith('recommend')) await runCommand('eval release-notes');
  const listRunIds = () =>
    (existsSync(join(cwd, 'reports')) ? readdirSync(join(cwd, 'reports')) : [])
      .filter((name) => /^\d/.test(name))
      .sort();
  const requiredRunCount = command.startsWith('compare') ? 2 : Number(/^report|RUN/.test(command));
  for (let runCount = listRunIds().length; runCount < requiredRunCount; runCount++) await runCommand('eval');
  const values = { RUN: listRunIds(), MODEL: [...MODELS], DIR: ['skills'] };
  return command.replace('$run', 'latest').replace(/\b(RUN|MODEL|DIR)\b/g, (name) => values[name].shift());
}

const commandsByPage = DOCS.filter((page) => page !== MEASUREMENTS_PAGE)
  .map((page) => [
    page,
    listCommands(parsePage(page)).filter((command) => !PARSED_ONLY_COMMAND.test(command)),
  ])
  .filter(([, commands]) => commands.length > 0);

test.for(commandsByPage)('the commands of %s run', { timeout: 300_000 }, async ([, commands]) => {
  const project = await createDocsProject(PROJECT);
  for (const command of commands)
    await expect(project.runCommand(await prepareCommand(command, project))).resolves.toBeTypeOf('string');
});

test('the paths in CONTRIBUTING.md exist', () => {
  const paths = parsePage('CONTRIBUTING.md')
    .filter(
      ({ type, value }) => type === 'inlineCode' && /^(src|tests|scripts|schemas)\/[a-z\d/.-]*$/.test(value),
    )
    .map(({ value }) => value);
  expect(paths.length).toBeGreaterThan(20);
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test('relative links resolve to a file and a heading', () => {
  const brokenLinks = PAGES.flatMap((page) =>
    parsePage(page)
      .filter(({ url }) => url !== undefined && !/^\w+:/.test(url))
      .filter(({ url }) => {
        const [path, anchor] = url.split('#');
        const target = path ? join(dirname(page), decodeURI(path)) : page;
        if (!existsSync(join(ROOT, target))) return true;
        return anchor !== undefined && !listAnchors(target).includes(anchor);
      })
      .map(({ url }) => `${page}: ${url}`),
  );
  expect(brokenLinks).toEqual([]);
});
