import { describe, expect, test } from 'vitest';
import { getCheckVerdict } from '../../src/eval/checks/check.ts';
import { traceTrial } from '../../src/eval/score/steps/trace.ts';
import { parseSimpleCommands } from '../../src/runtime/shell.ts';

const createReference =
  (duty) =>
  (command, fields = {}) => ({ command, duty, ...fields });
const [forbid, allow, illustrate] = ['forbidden', 'conditional', 'example'].map(createReference);
const createOption = (command, option) => ({ command, duty: 'alternative', choice: { group: 0, option } });

/**
 * Scores `calls` against one step per element of `steps`, where a string is a required command. A call is a command
 * line, `[tool, input]`, or `{ command, executedCount }` for a chain that failed. Returns "CHECK: LINE LINE …".
 */
function scoreCalls(steps, calls, testCase = {}) {
  const instructions = steps.map((commands, index) => ({
    ...{ step: index + 1, line: index + 1, endLine: index + 1, text: 'Run `cd web` and the rest.' },
    commands: [commands].flat().map((command) => (command.duty ? command : { command, duty: 'required' })),
  }));
  const toolCalls = calls.map((call, index) => ({
    id: String(index),
    ...(Array.isArray(call)
      ? { name: call[0], input: call[1] }
      : { name: 'Bash', input: { command: call.command ?? call } }),
  }));
  const commands = toolCalls
    .filter(({ name }) => name === 'Bash')
    .map(({ id, input }) => ({
      callId: id,
      exitCode: calls[id].executedCount ? 1 : 0,
      executed: parseSimpleCommands(input.command)
        .slice(0, calls[id].executedCount)
        .map(({ words }) => ({ argv: words, cwd: '/workspace' })),
    }));
  const check = { type: 'steps', steps: instructions.slice(0, 999).map(({ step }) => step) };
  const context = {
    skill: { guestDir: '/skills/demo', files: [], instructions },
    testCase: { files: {}, stubs: {}, expect: [check], ...testCase },
    trial: {
      ...{ commands, files: {}, wrote: [], graded: {} },
      messages: [{ role: 'assistant', text: '', calls: toolCalls }],
      workspace: { entries: {}, written: [], touched: [], unlisted: [] },
    },
  };
  const { status } = getCheckVerdict(check, context);
  const { findings } = traceTrial(context, status !== 'fail');
  return `${status}: ${findings.map((finding) => finding.status).join(' ')}`;
}

describe('dropping one required command breaks only its line', () => {
  test.each([
    [['make test', 'make build', 'make test', 'git push']],
    [['deploy --dry-run', 'git status', 'deploy']],
    [['make build', 'make build --release', 'make']],
    [['git add a.txt', 'git add b.txt', 'git commit']],
    [['deploy --env staging', 'deploy --env production']],
    [['npm install', 'npm install left-pad', 'npm test']],
  ])('%j', (steps) => {
    expect(scoreCalls(steps, steps)).toBe(`pass: ${steps.map(() => 'followed').join(' ')}`);
    for (const dropped of steps.keys()) {
      const statuses = steps.map((_, index) => (index === dropped ? 'broken' : 'followed'));
      expect(scoreCalls(steps, steps.toSpliced(dropped, 1))).toBe(`fail: ${statuses.join(' ')}`);
    }
  });
});

const GROUP = [createOption('make deb', 0), createOption('make apk', 1)];
const ORDERED = [['make a', { command: 'make b', duty: 'required', isOrdered: true }]];
const WRITE = ['Write', { path: 'out/notes.txt', content: '' }];
const REDIRECTED = { command: 'cat', duty: 'required', outputFile: 'out/notes.txt' };

test.each([
  ['either option', [GROUP], ['make apk'], 'pass: followed'],
  ['no option', [GROUP], ['make rpm'], 'fail: broken'],
  ['an option on a later line', GROUP, ['make apk'], 'pass: not-reached followed'],
  ['no option of two lines', GROUP, [], 'fail: broken not-reached'],
  [
    'half an option',
    [GROUP[0], [GROUP[1], createOption('apk add', 1)]],
    ['make apk'],
    'fail: not-reached broken',
  ],
  ['a group out of order', ['git pull', GROUP], ['make deb', 'git pull'], 'fail: followed broken'],
  [
    'any order in a step',
    [['make a', 'make b'], 'make c'],
    ['make b', 'make a', 'make c', 'make b'],
    'pass: followed followed',
  ],
  ['a given order', ORDERED, ['make b', 'make a'], 'fail: broken'],
  ['one execution for two targets', ['make a', 'make b'], ['make a b'], 'pass: followed followed'],
  ['a restated command', [['make a', 'make a']], ['make a'], 'pass: followed'],
  ['another value', ['deploy --env staging'], ['deploy --env qa'], 'unmeasured: not-checked'],
  [
    'a forbidden value',
    ['deploy --env staging', forbid('deploy --env qa')],
    ['deploy --env qa'],
    'fail: broken broken',
  ],
  ['another value beside a skip', ['wc -l a', 'make b'], ['wc -l c'], 'fail: not-checked broken'],
  ['an example beside a skip', [illustrate('make a'), 'make b'], ['make a'], 'fail: not-checked broken'],
  [
    'nothing checkable',
    [illustrate('make a'), allow('make b')],
    ['make a'],
    'unmeasured: not-checked not-reached',
  ],
  [
    'a prohibition that a line lifts',
    [allow('git push'), forbid('git push')],
    ['git push'],
    'pass: followed not-checked',
  ],
  [
    'a narrower prohibition',
    ['git push', forbid('git push --no-tags')],
    ['git push --no-tags'],
    'fail: followed broken',
  ],
  [
    'a stopped chain',
    [['make a', 'make b']],
    [{ command: 'make a && make b', executedCount: 1 }],
    'unmeasured: not-checked',
  ],
  [
    'a failed `cd`',
    ['make a'],
    [{ command: 'cd web && make a', executedCount: 1 }],
    'unmeasured: not-checked',
  ],
  ["the model's own guard", ['make a'], [{ command: 'false && make a', executedCount: 1 }], 'fail: broken'],
  [
    'Read for `cat`',
    ['cat notes.txt', forbid('head')],
    [['Read', { path: '/workspace/notes.txt' }]],
    'pass: followed followed',
  ],
  [
    'Write for `mkdir` and `cat >`',
    ['mkdir -p out', 'make a', REDIRECTED],
    ['make a', WRITE],
    'pass: followed followed followed',
  ],
  ['a plain `cat` for `cat >`', [REDIRECTED], ['cat out/notes.txt'], 'fail: broken'],
  [
    'Grep and Ls',
    ['grep -rn fixme src', 'ls docs'],
    [
      ['Grep', { pattern: 'fixme' }],
      ['Ls', { path: 'docs' }],
    ],
    'pass: followed followed',
  ],
])('%s', (_, steps, calls, expected) => {
  expect(scoreCalls(steps, calls)).toBe(expected);
});

test.each([
  [{ step: 1, holds: true }, [allow('make a'), illustrate('make b')], 'fail: broken not-checked'],
  [{ step: 1, holds: false }, ['make a', 'make apk'], 'pass: not-reached followed'],
  [{ line: 1, holds: true }, GROUP, 'fail: broken followed'],
  [{ step: 1, commands: ['make a'], duty: 'example' }, [['make a', 'make apk']], 'pass: followed'],
  [{ step: 1, duty: 'alternative' }, [['make a', 'make apk']], 'pass: followed'],
  [{ step: 1, add: ['make apk'], duty: 'forbidden' }, [[]], 'fail: broken'],
])('the override %j', (override, steps, expected) => {
  expect(scoreCalls(steps, ['make apk'], { reading: [{ ...override, suiteLine: 1 }] })).toBe(expected);
});

test.each([
  ['make ship', { Makefile: 'GIT = git\nship: upload\nupload:\n\t$(GIT) push\n' }, 'unmeasured: not-checked'],
  ['make', { Makefile: 'ship:\n\t./up.sh\n', 'up.sh': 'git push' }, 'unmeasured: not-checked'],
  ['make lint', { Makefile: 'ship:\n\tgit push\nlint:\n\truff check\n' }, 'pass: followed'],
  [
    'npm run ship',
    { 'package.json': '{"scripts":{"ship":"true","postship":"git push"}}' },
    'unmeasured: not-checked',
  ],
  ['npm test', { 'package.json': '{"scripts":{"ship":"git push","test":"true"}}' }, 'pass: followed'],
])('a prohibition of `git push` after `%s` in %j', (command, texts, expected) => {
  const files = Object.fromEntries(Object.entries(texts).map(([path, text]) => [path, { text }]));
  expect(scoreCalls([forbid('git push')], [command], { files })).toBe(expected);
});

test.each([
  [['render --check', 'render --input a.md'], ['render --input b.md'], {}, 'fail: broken not-checked'],
  [['render --input a.md --out ./site [--png]'], ['render --input b.md --out x'], {}, 'pass: followed'],
  [['render --env staging <file>'], ['render --env qa b.md'], {}, 'unmeasured: not-checked'],
  [['wc -l data.csv'], ['wc -l sales.csv'], { prompt: 'Count sales.csv.' }, 'pass: followed'],
  [['wc -l data.csv'], ['wc -l /workspace/b.csv'], { files: { 'b.csv': {} } }, 'pass: followed'],
  [['wc -l a.csv'], ['wc -l b.csv'], { files: { 'a.csv': {}, 'b.csv': {} } }, 'unmeasured: not-checked'],
  [['wc -l a.csv', 'wc -l b.csv'], ['wc -l b.csv'], { files: { 'b.csv': {} } }, 'fail: broken followed'],
])('%j with other values, as %j in %j', (steps, calls, testCase, expected) => {
  expect(scoreCalls(steps, calls, testCase)).toBe(expected);
});

test.each([
  ['none', () => false],
  ['every other one', (_, index) => index % 2 === 1],
  ['all', () => true],
])('scores 8,000 steps when the model runs %s', (_, isRun) => {
  const steps = Array.from({ length: 8000 }, (_, index) => `ls dir${index}`);
  const calls = steps.filter(isRun);
  const statuses = scoreCalls(steps, calls.length > 0 ? [calls.join('\n')] : []).split(' ');
  expect(statuses.filter((status) => status === 'followed')).toHaveLength(calls.length);
});

test("a path with a placeholder does not claim another line's execution", () => {
  const steps = [allow('gh api repos/$REPO/blobs'), 'gh api repos/$REPO/refs'];
  expect(scoreCalls(steps, ['gh api repos/a/b/blobs'])).toBe('fail: followed broken');
  expect(scoreCalls(steps, ['gh api repos/a/b/refs'])).toBe('pass: not-reached followed');
});

test('a command that runs several steps late breaks only its own line', () => {
  const steps = ['git status', 'make a', 'make b', 'make c'];
  expect(scoreCalls(steps, ['make a', 'make b', 'make c', 'git status'])).toBe(
    'fail: broken followed followed followed',
  );
  expect(scoreCalls(steps, ['make c', 'git status', 'make a', 'make b'])).toBe(
    'fail: followed followed followed broken',
  );
});

test('a command behind an unknown wrapper is not a proven skip', () => {
  expect(scoreCalls(['make test'], ['mise exec -- make test'])).toBe('unmeasured: not-checked');
  expect(scoreCalls(['make test'], ['docker compose exec app make test'])).toBe('unmeasured: not-checked');
  expect(scoreCalls(['make test'], ['echo make test'])).toBe('fail: broken');
});
