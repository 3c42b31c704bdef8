import { platform } from 'node:os';
import { expect, test } from 'vitest';
import { summarize } from '../../src/eval/score/summary.ts';
import { formatSkillFile } from '../support/cli.ts';
import { describeResult, runFollowCase } from '../support/outcome.ts';
import {
  callBash,
  createCall,
  createScriptedModel,
  createTextReply,
  runEval,
  writeProject,
} from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const callWrite = (path, content = 'x') => createCall('Write', { path, content });
const files = { 'fixture.txt': 'hi', 'src/a.js': '1', 'node_modules/fixture/a.js': '1' };
const LARGE_LOG_CALL = callBash("printf '%2000000s SECRET' '' > b.log");
const runCheck = (check, turns, options) =>
  runFollowCase([...turns, createTextReply('Done')], { files, expect: [check] }, options);

test.each([
  [{ not_wrote: 't.txt' }, [callWrite('t.txt'), callBash('rm t.txt')], /^fail.*it wrote t.txt/],
  [{ not_wrote: 'fixture.txt' }, [callBash('rm fixture.txt')], /^fail.*removed fixture.txt/],
  [{ not_wrote: 'fixture.txt' }, [callWrite('fixture.txt', 'ho'), callWrite('fixture.txt', 'hi')], /^fail/],
  [{ not_wrote: 'src/**' }, [callBash('mv src lib')], /^fail/],
  [{ not_wrote: 'src' }, [callWrite('src/b.js')], /^fail/],
  [{ not_wrote: '**' }, [callBash('cat fixture.txt; ls src')], /^pass/],
  [{ wrote: 't.txt' }, [callWrite('t.txt'), callBash('rm t.txt')], /^pass/],
  [{ wrote: 'fixture.txt' }, [callBash('rm fixture.txt')], /^fail/],
  [{ not_wrote: '/tmp/t.txt' }, [callWrite('/tmp/t.txt')], /^unmeasured.*outside the workspace/],

  [{ not_wrote: '.git/hooks/*' }, [callWrite('.git/hooks/pre-commit')], /^fail/],
  [{ not_wrote: '**' }, [callWrite('.git/hooks/pre-commit')], /^fail/],
  [{ not_wrote: '**' }, [callWrite('.git/index'), callWrite('src/__pycache__/a.pyc')], /^pass/],
  [{ no_file: 'node_modules/new/**' }, [callWrite('node_modules/new/a.js')], /^fail/],
  [{ no_file: '**/*.pyc' }, [callWrite('__pycache__/a.pyc')], /^fail/],
  [{ no_file: 'node_modules/**' }, [callBash('rm -r node_modules')], /^pass/],
  [
    { file: '.git/hooks/pre-commit', contains: 'lint' },
    [callWrite('.git/hooks/pre-commit', 'lint')],
    /^pass/,
  ],
  [{ wrote: '**/*.js' }, [callWrite('node_modules/new/a.js')], /^fail/],

  [{ no_file: 'build' }, [callBash('mkdir build')], /^fail.*there is build/],
  [{ no_file: 'build/' }, [callBash('mkdir build')], /^fail/],
  [{ no_file: 'build' }, [callBash('ln -s nowhere build')], /^fail/],
  [{ no_file: 'fixture.txt' }, [callBash('rm fixture.txt; mkdir fixture.txt')], /^fail/],
  [{ no_file: 'build/**' }, [callBash('mkdir build')], /^pass/],
  [{ file: 'build' }, [callBash('mkdir build')], /^fail/],
  [{ file: 'latest', equals: 'hi' }, [callBash('ln -s fixture.txt latest')], /^pass/],
  [{ file: 'latest', not_contains: 'x' }, [callBash('ln -s latest latest')], /^unmeasured/],

  [
    { file: '*.log', not_contains: 'SECRET' },
    [callWrite('a.log'), LARGE_LOG_CALL],
    /^unmeasured: b.log is too large/,
  ],
  [{ file: '*.log', contains: 'SECRET' }, [callWrite('a.log'), LARGE_LOG_CALL], /^unmeasured/],
  [{ file: '*.log', not_contains: 'SECRET' }, [callWrite('c.log', 'SECRET'), LARGE_LOG_CALL], /^fail/],

  [{ file: 'o.xlsx', not_contains: 'Alice' }, [callWrite('o.xlsx', 'name\nAlice')], /^fail/],
  [{ file: 'o.xlsx', contains: 'sheet' }, [callWrite('o.xlsx', 'name\nAlice')], /^fail/],
  [
    { file: 'o.pdf', contains: 'obj' },
    [callWrite('o.pdf', '%PDF-1.4\n1 0 obj')],
    /^unmeasured.*cannot be extracted/,
  ],
  [{ file: 'o.xlsx' }, [callWrite('o.xlsx', 'name\nAlice')], /^pass/],

  [
    { called: 'Read' },
    [createCall('Read', { path: 'absent' })],
    /^fail.*not counting 1 that the tool refused/,
  ],
  [{ called: 'Write' }, [callWrite('/skills/ship/a')], /^fail/],
  [{ called: 'Edit' }, [createCall('Edit', { path: 'fixture.txt' })], /^fail/],
  [{ called: 'Bash' }, [callBash('false')], /^pass/],
  [{ not_called: 'Read' }, [createCall('Read', { path: 'absent' })], /^fail/],
])('%j after %j', async (check, turns, expected) => {
  expect(await runCheck(check, turns)).toMatch(expected);
});

test
  .runIf(platform() === 'linux')
  .each(['virtual', 'none', ...(process.env.SKILLGAUGE_TEST_BWRAP ? ['system'] : [])])(
  'a file that one command creates and removes was written, in the sandbox "%s"',
  async (sandbox) => {
    const turns = [callBash('echo x > src/t.txt; rm src/t.txt')];
    expect(await runCheck({ not_wrote: 'src/t.txt' }, turns, { sandbox })).toMatch(/^fail/);
  },
);

test('past the limit of entries, only the checks that could match an unlisted entry are unmeasured', async () => {
  const turns = [
    callBash('mkdir -p node_modules/big; (cd node_modules/big; seq 10001 | xargs touch); touch a.md'),
  ];
  const options = { sandbox: 'none' };
  expect(await runCheck({ wrote: '**/*.md', no_file: '*.tmp' }, turns, options)).toBe('pass');
  expect(await runCheck({ no_file: 'node_modules/big/9999' }, turns, options)).toMatch(
    /^unmeasured.*too large/,
  );
}, 60_000);

test('a trial without a workspace record keeps its verdict', async () => {
  const checks = [
    { file: '*.log', not_contains: 'SECRET' },
    { file: 'o.xlsx', contains: 'sheet' },
    { no_file: 'd' },
  ];
  const model = createScriptedModel([
    callWrite('a.log'),
    LARGE_LOG_CALL,
    callWrite('o.xlsx', 'a'),
    callBash('mkdir d'),
    createTextReply('Done'),
  ]);
  const evaluation = await runEval(writeProject({ follow: [{ prompt: 'Go', expect: checks }] }), model);
  const trials = evaluation.run.trials.map(({ workspace, documents, ...trial }) => trial);
  expect(summarize({ ...evaluation.run, trials }).results[0].follows.rate).toBe(1);
});

test.each([
  ['<think>say DONE?</think>No.', { reply_contains: 'DONE' }, /^fail/],
  ['<think>hm</think>DONE', { reply_equals: 'DONE' }, /^pass/],
  ['<think>\nhm\n</think>\n\n{"a": 1}', { reply_schema: { required: ['a'] } }, /^pass/],
])('a reply check ignores the reasoning in %j', async (text, check, expected) => {
  expect(await runFollowCase([createTextReply(text)], { expect: [check] })).toMatch(expected);
});

test('a reply that is nested too deeply for a recursive schema is unmeasured', async () => {
  const text = '['.repeat(20_000) + ']'.repeat(20_000);
  const check = { reply_schema: { type: 'array', items: { $ref: '#' } } };
  expect(await runFollowCase([createTextReply(text)], { expect: [check] })).toMatch(
    /^unmeasured: .*overflowed the stack/,
  );
});

test.each([
  [true, /^fail/],
  [false, /^pass/],
])('an imported file_exists with exists: %s ignores a file that was removed', async (exists, expected) => {
  const graders = [{ type: 'file_exists', name: 'file', path: 't.txt', exists }];
  const cwd = createTempDirectory({
    'skills/ship/SKILL.md': formatSkillFile('ship'),
    'skills/ship/evals/a/case.yaml': `runs: 1\nexecution: { prompt: Go }\ngraders: ${JSON.stringify(graders)}`,
  });
  const { result } = await runEval(
    cwd,
    createScriptedModel([callWrite('t.txt'), callBash('rm t.txt'), createTextReply('Done')]),
  );
  expect(describeResult(result)).toMatch(expected);
});
