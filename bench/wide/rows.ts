import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { CLI_PATH, resolveRepoPath } from '../support/process.ts';

const ALL_DIMENSIONS = 'skills cases runs output size';
const RUN_DIMENSIONS = 'skills cases output size';

/** `SKILL` in `line` is replaced with the project's first skill. */
const createCliTask = (line) => (fixture) =>
  fixture.runNode([CLI_PATH, ...line.replace('SKILL', fixture.skill).split(' ')]);
const createLibraryTask = (task) => (fixture) =>
  fixture.runNode([resolveRepoPath('bench/wide/library.js'), task, fixture.skill]);
const createVitestTask = (file) => (fixture) =>
  fixture.runNode([
    resolveRepoPath('node_modules/vitest/vitest.mjs'),
    ...['run', file, '--config', resolveRepoPath('bench/wide/vitest.config.js')],
  ]);

const runFirstEval = (fixture) => fixture.evaluate();
/** pi ignores a skill whose frontmatter is invalid YAML, as the generated ones are. */
const fixFrontmatter = createCliTask('lint --fix');
const publishBundle = (fixture) => fixture.publish();

const createSkillEdit = (line) => async (fixture) => {
  await fixture.evaluate();
  appendFileSync(join(fixture.cwd, '.thclaws/skills', fixture.skill, 'SKILL.md'), `\n${line}\n`);
};

async function installBundle(fixture) {
  await fixture.publish();
  await createCliTask('skill install ../bundle.zip')(fixture);
}

/** `expectedOutput` verifies that the command did its work. `before` is not timed. */
const createRow = (name, dimensions, run, expectedOutput, before) => ({
  name,
  dimensions,
  run,
  expectedOutput,
  before,
});
/** The name is the command line, without its operands. */
const createCommandRow = (line, dimensions, expectedOutput, before) =>
  createRow(
    line.replace(/ (SKILL|\.\.\/\S+|listed-7|invoice|fresh-one)/, ''),
    dimensions,
    createCliTask(line),
    expectedOutput,
    before,
  );

const ALL_REUSED = /\((\d+) trials with the controls, \1 reused/;

/** Omitted unless pi is on PATH. `agents` also launches each other agent program that is. */
const AGENT_ROWS = [
  createCommandRow('agents', 'skills size', /^pi /m, fixFrontmatter),
  createCommandRow('eval SKILL --agent pi', RUN_DIMENSIONS, /check\.sh.* followed/, fixFrontmatter),
].filter(() => which.sync('pi', { nothrow: true }));

export const ROWS = [
  createCommandRow('skills', 'skills size', /-9 .*\(project\)/),
  createCommandRow('skill show SKILL', 'skills size', /1\. Run /),
  createCommandRow('skill marketplace', 'skills', /listed-199/),
  createCommandRow('skill search invoice', 'skills', /^[1-9]\d* match/),
  createCommandRow('skill info listed-7', 'skills', /name: +listed-7/),
  createRow(
    'skill install, zip',
    'skills archive',
    createCliTask('skill install ../bundle.zip'),
    /skill 'b-14'/,
    publishBundle,
  ),
  createRow(
    'skill install, git',
    'archive',
    createCliTask('skill install ../bundle#HEAD'),
    /skill 'b-14'/,
    publishBundle,
  ),
  createCommandRow('skill update', 'archive', /'b-14' is up to date/, installBundle),
  createCommandRow('skill remove --all', 'archive', /removed skill 'b-14'/, installBundle),
  createCommandRow('new fresh-one', 'skills', /created .*SKILL\.md/),
  createCommandRow('lint', 'skills size', /^\d+ skills: \d+ warnings/m),
  createCommandRow('lint --fix', 'skills size', /Fixed \d+/),
  createCommandRow('cases SKILL', 'skills cases size', /Added \d+ cases/),
  createCommandRow('export SKILL', 'skills size', /wrote .*\(\d+ files\)/),
  createCommandRow('export SKILL --zip', 'size', /wrote .*\.zip/),
  createCommandRow('export --for codex', 'skills size', /wrote \.agents/),
  createCommandRow('export --marketplace', 'skills size', /wrote .*marketplace\.json/),
  createCommandRow('init', 'skills cases', /created .*skillgauge\.yml/),
  createRow('chat -p', 'skills output size', createCliTask('chat -m oai/fake -p Hello'), /the \w+ \w+/),
  createCommandRow('models', '', /ollama\/qwen3:8b/),
  createCommandRow('eval --dry-run', 'skills cases size', /^total +\d/m),
  createRow('eval', RUN_DIMENSIONS, runFirstEval, /controls, 0 reused/),
  createRow(
    'eval of one skill, all stored',
    ALL_DIMENSIONS,
    createCliTask('eval SKILL'),
    ALL_REUSED,
    runFirstEval,
  ),
  createRow('eval, all stored', ALL_DIMENSIONS, createCliTask('eval'), ALL_REUSED, runFirstEval),
  createCommandRow('eval --offline', ALL_DIMENSIONS, ALL_REUSED, runFirstEval),
  ...Object.entries({
    html: /report\.html/,
    markdown: /every threshold passed/,
    junit: /<testcase /,
    github: /^::warning /,
    json: /"falseFires"/,
  }).map(([format, expectedOutput]) =>
    createCommandRow(`report --format ${format}`, RUN_DIMENSIONS, expectedOutput, runFirstEval),
  ),
  createCommandRow('compare', ALL_DIMENSIONS, /inconclusive/, runFirstEval),
  createCommandRow('show', ALL_DIMENSIONS, /^Result/m, runFirstEval),
  createCommandRow('runs', ALL_DIMENSIONS, /oai\/fake/, runFirstEval),
  createCommandRow('runs prune --dry-run', ALL_DIMENSIONS, /Pruning removes \d+ runs/, runFirstEval),
  createCommandRow('merge ../shards', RUN_DIMENSIONS, /Report: /, runFirstEval),
  createCommandRow('recommend SKILL', ALL_DIMENSIONS, /^\+model: \[oai\/fake\]/m, runFirstEval),
  createCommandRow('tune SKILL', ALL_DIMENSIONS, /keywords of missed requests/, runFirstEval),
  createCommandRow('study', '', /nested-list/),
  createRow('library: lint', 'skills size', createLibraryTask('lint'), /^[1-9]\d* findings/),
  createRow('library: openAgent', 'skills size', createLibraryTask('agent'), /^done/),
  createRow(
    'library: evaluate, all stored',
    ALL_DIMENSIONS,
    createLibraryTask('evaluate'),
    /^(\d+) of \1 reused/,
    runFirstEval,
  ),
  createRow(
    'library: compare, renderReport',
    RUN_DIMENSIONS,
    createLibraryTask('compare'),
    /^[1-9]\d* comparisons/,
    runFirstEval,
  ),
  createRow(
    'vitest: describeSkills',
    ALL_DIMENSIONS,
    createVitestTask('suites'),
    /Tests +\d{3,} passed/,
    runFirstEval,
  ),
  createRow(
    'vitest: askSkill × 20',
    'skills runs size',
    createVitestTask('ask'),
    /Tests +20 passed/,
    runFirstEval,
  ),
  createCommandRow('skill check ../bundle.zip', 'skills archive', /took \d+ of \d+ requests/, publishBundle),
  // Last, since their runs have a judge, an agent or another version of the skill.
  createCommandRow(
    'eval --judge oai/judge',
    RUN_DIMENSIONS,
    /Tell the user the result\. +followed/,
    runFirstEval,
  ),
  createCommandRow('eval --changed HEAD', ALL_DIMENSIONS, /^Cases: \d/m, createSkillEdit('Be exact.')),
  createCommandRow('eval SKILL --against HEAD', ALL_DIMENSIONS, /no regression/, createSkillEdit('Be kind.')),
  createRow(
    'eval, one body edited',
    ALL_DIMENSIONS,
    createCliTask('eval'),
    /\((\d+) trials with the controls, (?!\1|0)/,
    createSkillEdit('Be brief.'),
  ),
  ...AGENT_ROWS,
];
