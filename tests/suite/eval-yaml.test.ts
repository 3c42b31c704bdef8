import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findSuites } from '../../src/eval/suite/find.ts';
import { convertGrader } from '../../src/eval/suite/imported/vally-graders.ts';
import { convertGraders } from '../../src/eval/suite/imported/waza-graders.ts';
import { readSuiteText } from '../../src/eval/suite/read.ts';
import { formatSkillFile } from '../support/cli.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { describeCases, describeWarnings, loadProjectSuites } from './support.ts';

const WAZA_SPEC = 'name: pdf-eval\nskill: pdf\nconfig: { trials_per_task: 2 }\ntasks: ["tasks/*.yaml"]\n';
const createReplyTest = (op, value, options = {}) => ({ type: 'reply', test: { op, value, ...options } });
const UNSUPPORTED = { type: 'unsupported' };

test("reads waza's tasks beside its trigger prompts", async () => {
  const files = {
    'evals/docs/eval.yaml': `${WAZA_SPEC}graders: [{ type: text, name: a, config: { not_contains_cs: [Error] } }]\nmetrics: [{ name: a }]`,
    'evals/docs/trigger_tests.yaml': 'skill: pdf\nshould_trigger_prompts: [{ prompt: t, reason: r }]',
    'evals/docs/fixtures/src/in.txt': 'one',
    'evals/docs/tasks/a.yaml': `id: a\nname: First\ntags: [smoke]\ninputs:\n  prompt: a\n  environment: { MODE: dry }\n  follow_up_prompts: [more]
  files: [{ path: src/in.txt }, { path: b.txt, content: two }]\nexpected: { should_trigger: true, output_contains: [rye] }`,
    'evals/docs/tasks/b.yaml': 'inputs: { prompt_file: b.md }\nexpected: { should_trigger: false }',
    'evals/docs/tasks/b.md': 'b\n',
    'evals/docs/tasks/c.yaml': 'inputs: { prompt: c }\nenabled: false',
    'evals/docs/tasks/d.yaml': 'id: d\ninputs: { prompt: [d] }',
    'evals/docs/tasks/e.yaml': 'id: e\ninputs: { prompt: e, repos: [{ type: worktree }] }',
  };
  const result = await loadProjectSuites(files);
  expect(describeCases(result)).toEqual(['pdf +a', 'pdf +t', 'pdf -b', 'pdf follow a', 'pdf follow e']);
  const environment = {
    files: { 'src/in.txt': { text: 'one' }, 'b.txt': { text: 'two' } },
    env: { MODE: 'dry' },
  };
  const checks = [
    createReplyTest('contains', 'rye', { flags: 'i' }),
    createReplyTest('contains', 'Error', { negate: true }),
  ];
  expect(result.suites[0]).toMatchObject({
    file: expect.stringMatching(/tasks\/a.yaml$/),
    repeats: 2,
    cases: [
      { name: 'First', tags: ['smoke'], line: 5, environment },
      { ...environment, replies: ['more'], expect: checks },
    ],
  });
  expect(describeWarnings(result)).toEqual([
    'docs/eval.yaml:6 The field "metrics" is not used.',
    'docs/tasks/c.yaml:2 This task is disabled.',
    expect.stringMatching(/^docs\/tasks\/d.yaml:2 This case is not run. prompt: expected text/),
    expect.stringMatching(/^docs\/tasks\/b.yaml:1 The skill should not trigger/),
    'docs/tasks/e.yaml:2 This case will be unmeasured: repos is not supported.',
  ]);
  expect(describeCases(await loadProjectSuites(files, 'evals/docs/eval.yaml'))).toHaveLength(4);
});

test.each([
  ['../../private/*.yaml', /eval.yaml:3 ".*" is not read, since it is outside .*evals\.$/],
  ['/**/*.yaml', /eval.yaml:3 ".*" is not read, since it is outside .*evals\.$/],
  ['linked/*.yaml', /b.yaml:1 This case is not run. This file resolves to a path outside .*evals\./],
])('skips the task files outside evals/ that %s lists', async (glob, warning) => {
  const cwd = createTempDirectory({
    'skills/pdf/SKILL.md': formatSkillFile('pdf'),
    'evals/pdf/eval.yaml': `name: pdf-eval\nskill: pdf\ntasks: ["../common/*.yaml", "${glob}"]`,
    'evals/common/a.yaml': 'inputs: { prompt: a }\nexpected: { should_trigger: true }',
    'private/b.yaml': 'inputs: { prompt: b }\nexpected: { should_trigger: true }',
  });
  symlinkSync(join(cwd, 'private'), join(cwd, 'evals/pdf/linked'));
  const host = { cwd, home: join(cwd, '.home'), cacheDir: cwd, env: {} };
  const result = await findSuites(['evals/pdf/eval.yaml'], host);
  expect(describeCases(result)).toEqual(['pdf +a']);
  expect(describeWarnings(result)).toContainEqual(expect.stringMatching(warning));
});

test('reads the text of a suite whose directory does not exist', () => {
  const { warnings } = readSuiteText(join(createTempDirectory(), 'evals/pdf/eval.yaml'), WAZA_SPEC);
  expect(warnings).toEqual([{ line: 4, message: '"tasks/*.yaml" matches no file.' }]);
});

test("converts waza's mocks, unless they match by pattern", async () => {
  const mocks = `command_mocks: [{ name: gh, responses: [{ args: [pr, list], stdout: { count: 1 }, exit_code: 2 }] }]
mcp_mocks: [{ name: chat, tools: { send: { responses: [{ return: [1] }] } } }]`;
  const { cases } = await loadProjectSuites({
    'evals/pdf/eval.yaml': WAZA_SPEC + mocks,
    'evals/pdf/tasks/a.yaml':
      'inputs: { prompt: a }\nexpected: { behavior: { required_tools: [chat-send] } }',
    'evals/pdf/tasks/b.yaml':
      'inputs: { prompt: b }\nexpected: { output_contains: b }\ncommand_mocks: [{ name: gh, responses: [{ args_regex: [a] }] }]',
  });
  expect(cases).toMatchObject([
    {
      stubs: { gh: { exit: 1 }, 'gh pr list': { stdout: '{"count":1}', exit: 2 } },
      tools: [{ name: 'mcp__chat__send', results: [{ text: '[1]' }] }],
      expect: [{ type: 'called', tool: 'mcp__chat__send', min: 1 }],
    },
    { problem: expect.stringContaining('command_mocks') },
  ]);
});

test.each([
  [
    'text',
    { regex_match: ['(?i)a'], regex_not_match: ['b'] },
    [createReplyTest('matches', '(?i)a'), { test: { negate: true } }],
  ],
  [
    'file',
    { must_not_exist: ['a'], content_patterns: [{ path: 'b', must_match: ['c'] }] },
    [
      { path: 'a', negate: true },
      { path: 'b', test: { value: 'c' } },
    ],
  ],
  [
    'behavior',
    { max_tool_calls: 3, max_tokens: 0, forbidden_tools: ['view'] },
    [
      { of: 'calls', max: 3 },
      { tool: 'Read', max: 0 },
    ],
  ],
  [
    'tool_constraint',
    { expect_tools: [{ tool: 'bash', command_pattern: 'make' }] },
    [{ tool: 'Bash', with: { command: '(?i)make' } }],
  ],
  ['prompt', { prompt: 'Names the flour', model: 'm' }, [{ type: 'judge' }]],
  [
    'code',
    { assertions: ['len(output) > 10', "'a' not in output.lower()"] },
    [createReplyTest('matches', '^[^]{11}'), createReplyTest('contains', 'a', { negate: true, flags: 'i' })],
  ],
  [
    'code',
    { assertions: [`'a' in output or "b." in output`, "'a' in output and len(errors) == 0"] },
    [createReplyTest('matches', 'a|b\\.'), UNSUPPORTED],
  ],
  ['text', { contains: ['a'], starts_with: 'b' }, [{ type: 'reply' }, UNSUPPORTED]],
  ['program', { command: './check' }, [UNSUPPORTED]],
])("converts waza's %s grader with %j", (type, config, checks) => {
  expect(convertGraders([{ type, config }], {}, []).checks).toMatchObject(checks);
});

test("waza's skill graders name skills", () => {
  const graders = [
    {
      type: 'skill_invocation',
      config: { required_skills: ['a'], forbidden_skills: ['b'], allow_extra: false },
    },
    { type: 'trigger', config: { skill_path: 'skills/c/SKILL.md', mode: 'negative' } },
  ];
  expect(convertGraders(graders, {}, [])).toEqual({
    checks: [],
    required: ['a'],
    forbidden: ['b', 'c'],
    omissions: ['that no other skill fires'],
  });
});

test.each(['evals/docs/eval.yaml', 'evals/docs/smoke.eval.yaml'])(
  'reads the Vally suite %s',
  async (path) => {
    const result = await loadProjectSuites({
      'evals/docs/data/in.txt': 'one',
      [path]: `tags: { tier: full }
defaults: { runs: 5 }
scoring: { threshold: 0.8 }
environment:
  skills: [../../skills/pdf/SKILL.md]
  files: [{ src: data/in.txt, dest: src/a.txt }, { src: data, dest: all }]
stimuli:
  - prompt: a
    tags: { tier: smoke }
    environment: { commands: [touch b], env: { MODE: dry } }
    constraints: { max_turns: 4 }
    graders:
      - { type: skill-invocation, config: { required: [pdf], disallowed: [csv] } }
      - { type: output-contains, config: { substring: rye } }
  - { turns: [b, more], rubric: [Is brief], graders: [{ type: prompt }] }
  - { prompt: c, constraints: { expect_skills: [csv] } }
  - { prompt: d, agent_environment: cloud, graders: [{ type: completed }] }`,
    });
    expect(describeCases(result)).toEqual([
      'csv +c',
      'csv -a',
      'pdf +a',
      'pdf follow a',
      'pdf follow b',
      'pdf follow d',
    ]);
    const environment = {
      files: { 'src/a.txt': { text: 'one' }, 'all/in.txt': { text: 'one' } },
      setup: 'touch b',
      env: { MODE: 'dry' },
    };
    expect(result.suites[0]).toMatchObject({
      repeats: 5,
      cases: [
        { line: 8, tags: ['tier=smoke', 'smoke'], environment },
        {
          ...environment,
          expect: [createReplyTest('contains', 'rye', { flags: 'i' }), { of: 'steps', max: 4 }],
        },
        { replies: ['more'], expect: [{ expectation: 'Is brief' }] },
        { problem: 'a named environment is not supported' },
      ],
    });
    expect(describeWarnings(result)).toEqual([
      expect.stringMatching(/:3 The field "scoring"/),
      expect.stringMatching(/:17 This case will be unmeasured/),
    ]);
  },
);

test.each([
  [
    'output-not-contains',
    { substring: 'a', case_sensitive: true },
    [createReplyTest('contains', 'a', { negate: true, flags: undefined })],
  ],
  [
    'output-matches',
    { pattern: '(?i)a', negate: true },
    [createReplyTest('matches', '(?i)a', { negate: true })],
  ],
  ['file-not-exists', { path: '*.tmp' }, [{ type: 'file', path: '*.tmp', negate: true }]],
  ['file-contains', { path: 'a', value: 'b' }, [{ path: 'a', test: { op: 'contains', value: 'b' } }]],
  [
    'file-not-matches',
    { path: 'a', pattern: 'b' },
    [{ ifExists: true, test: { op: 'matches', negate: true } }],
  ],
  ['run-command', { command: 'make' }, [{ type: 'command', command: 'make' }]],
  [
    'tool-calls',
    { required: [{ name: 'bash|powershell', command: 'make' }], disallowed: ['^(create|edit)$'] },
    [
      { tool: 'Bash', min: 1 },
      { tool: 'Edit', max: 0 },
      { tool: 'Write', max: 0 },
    ],
  ],
  ['tool-calls', { sequence: ['bash', 'view'] }, [UNSUPPORTED]],
  ['token-budget', { max: 9 }, [{ of: 'tokens', max: 9 }]],
  ['pairwise', undefined, [UNSUPPORTED]],
])("converts Vally's %s grader with %j", (type, config, checks) => {
  expect(convertGrader({ type, config }, false)).toMatchObject(checks);
});

test("reads skill-up's case files", async () => {
  const result = await loadProjectSuites({
    'skills/pdf/evals/eval.yaml': `environment: { type: none, env: { MODE: dry }, setup_steps: [{ run: touch c }] }
cases: { files: [evals/cases/*.yaml, evals/gone.yaml], defaults: { expect: { exit_code: 0, must_not_contain: [TODO] } } }
judge: { type: agent_judge, criteria: [Is brief] }`,
    'skills/pdf/evals/fixtures/repo/src/a': 'one',
    'skills/pdf/evals/cases/a.yaml': `title: First
input: { prompt: a }
context: { repo_fixture: evals/fixtures/repo, files: { b: two } }
expect: { files_exist: [out] }
judge:
  success: [{ output_matches: { any: ["(?i)x", y] } }, { exit_code: 0 }]
  failure: [{ output_contains: { any: [z] } }]`,
    'skills/pdf/evals/cases/b.yaml':
      'input: { turns: [{ role: user, content: b }, { content: c }] }\ncontext: { git: { init: true } }',
  });
  const noTodo = createReplyTest('contains', 'TODO', { negate: true });
  expect(result.cases).toMatchObject([
    {
      ...{ name: 'First', files: { 'src/a': {}, b: {} }, env: { MODE: 'dry' }, setup: 'touch c' },
      expect: [
        noTodo,
        { path: 'out' },
        createReplyTest('matches', '(?i:x)|(?:y)'),
        createReplyTest('contains', 'z', { negate: true }),
      ],
    },
    {
      prompt: 'b',
      replies: ['c'],
      expect: [noTodo, { expectation: 'Is brief' }],
      problem: 'git is not supported',
    },
  ]);
  expect(describeWarnings(result)).toEqual([
    'eval.yaml:2 "evals/gone.yaml" matches no file.',
    expect.stringContaining('b.yaml:1'),
  ]);
});
