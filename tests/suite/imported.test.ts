import * as fc from 'fast-check';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { getCheckVerdict } from '../../src/eval/checks/check.ts';
import { convertAssertion } from '../../src/eval/suite/imported/checks.ts';
import { inferWorkspacePaths } from '../../src/eval/suite/imported/workspace-paths.ts';
import { parseSuiteDocument } from '../../src/eval/suite/syntax.ts';
import { loadProjectSuites, readCases } from './support.ts';

const createJudgeCheck = (expectation) => ({ type: 'judge', expectation });

test.each([
  ['a.json', '[\n{"query":"a, b","should_trigger":true},\n{"query":"c","should_trigger":false},\n]', [2, 3]],
  [
    'evals.json',
    '{"queries":[{"prompt":"a, b","should_fire":"yes"},{"prompt":"c","shouldTrigger":0}]}',
    [1, 1],
  ],
  ['a.jsonl', '{"query":"a, b","should_trigger":true}\n\n{"query":"c","should_trigger":false}\n', [1, 3]],
  ['a.csv', 'id,should_trigger,prompt\n1,true,"a, b"\n2,false,c', [2, 3]],
  ['a.csv', '\uFEFFOur set\r\n\r\nPrompt;Should Trigger\r\na, b;TRUE\r\n;\r\nc;no\r\n', [4, 6]],
  [
    'a.yaml',
    'skill: pdf\nshould_trigger_prompts:\n- prompt: a, b\nshould_not_trigger_prompts:\n- prompt: c',
    [3, 5],
  ],
])('reads the trigger set %s: %j', async (name, text, [firstLine, secondLine]) => {
  expect(await readCases(name, text)).toMatchObject([
    { kind: 'trigger', prompt: 'a, b', shouldFire: true, line: firstLine },
    { kind: 'trigger', prompt: 'c', shouldFire: false, line: secondLine },
  ]);
});

test('any text in a CSV cell round-trips, and its row maps to the correct line', () => {
  const cell = fc.string({ unit: fc.constantFrom(...'aก ,;"\n') }).map((text) => `x${text}x`);
  fc.assert(
    fc.property(fc.array(cell, { minLength: 1 }), (prompts) => {
      const rows = prompts.map((prompt) => ({ prompt, should_trigger: 'true' }));
      const { value, getLine } = parseSuiteDocument('a.csv', Papa.unparse(rows, { newline: '\n' }));
      expect(value).toEqual(rows);
      expect(getLine([rows.length - 1])).toBe(
        ['', ...prompts.slice(0, -1), ''].join('\n').split('\n').length,
      );
    }),
    { seed: 1 },
  );
});

test.each([
  ['a.json', '[\n{"query":"a" "should_trigger":true}]', /a.json:2: This is not valid JSON/],
  ['a.json', '[{"query":"a",\n"should_trigger":"maybe"}]', /:2: should_trigger: expected true or false/],
  ['a.json', '[{"query":"a","should_trigger":true},\n{"query":"b"}]', /:2: This case needs should_trigger/],
  ['a.json', '[{"qeury":"a","should_trigger":true}]', /Did you mean "query"/],
  ['a.json', '[{"query":"a","should_triger":true}]', /Did you mean "should_trigger"/],
  ['a.json', '{"evls":[{"prompt":"a"}]}', /a format that skillgauge does not read/],
  ['evals.json', '', /is empty/],
  ['a.jsonl', '{"query":"a","should_trigger":true}\n{"query"', /a.jsonl:2: /],
  ['a.csv', 'should_trigger,prompt\ntrue,a\ntrue,a\ntrue,b, c\n', /a.csv:4: This row has more cells/],
  ['a.csv', 'should_trigger,prompt\ntrue,"a\ntrue,b\n', /a.csv:2: Quoted field unterminated/],
  ['a.yaml', 'should_trigger_prompts: [a]\nshould_not_triger_prompts: [b]', /:2: Unknown key/],
])('an invalid %s in a skill directory is an error: %j', async (name, text, message) => {
  await expect(readCases(name, text)).rejects.toThrow(message);
});

test('results and unrelated files are skipped', async () => {
  const row = { query: 'a', should_trigger: true };
  const otherFiles = {
    'grading.json': { expectations: [{ text: 'a', passed: true }], summary: {} },
    'timing.json': { total_tokens: 1 },
    'run.json': { skill_name: 'pdf', results: [{ ...row, trigger_rate: 1 }], summary: {} },
    'eval_metadata.json': { eval_id: 1, prompt: 'a', assertions: ['b'] },
    'eval.yaml': 'name: pdf-eval\nskill: pdf\ntasks: [a]',
    'compose.yaml': 'services: {{ x',
    'sales.csv': 'a,b\n1,2',
    'files/set.json': [row],
  };
  const files = Object.entries(otherFiles).map(([name, content]) => [`skills/pdf/evals/${name}`, content]);
  expect(await readCases('a.json', [row], Object.fromEntries(files))).toHaveLength(1);
});

test('converts evals.json to follow cases, and warns about unsupported checks', async () => {
  const evals = [
    { id: 0, prompt: 'Sum in.csv', expected_output: 'x', assertions: ['y'], files: ['evals/files/in.csv'] },
    { prompt: 'b', expected_output: 'x', assertions: [], fixture: 'repo', user_replies: ['yes'] },
    { prompt: 'c', expectations: ['y'], files: 'gone.csv' },
    { prompt: 'd', should_trigger: true, expect: { produces: 'a.pdf', max_chars: 9 } },
    { prompt: 'e', should_trigger: false, assertions: ['y'] },
  ];
  const { cases, diagnostics } = await loadProjectSuites({
    'skills/pdf/evals/evals.json': { skill_name: 'old-name', evals },
    'skills/pdf/evals/files/in.csv': '1',
    'skills/pdf/evals/fixtures/repo/a/b': '2',
  });
  expect(cases).toMatchObject([
    { expect: [createJudgeCheck('y')], files: { 'in.csv': { text: '1' } } },
    { expect: [createJudgeCheck('x')], files: { 'a/b': { text: '2' } }, replies: ['yes'] },
    { problem: 'the fixture gone.csv is missing' },
    { kind: 'trigger', shouldFire: true },
    { expect: [{ type: 'wrote', path: 'a.pdf' }, { type: 'unsupported' }] },
    { kind: 'trigger', shouldFire: false },
  ]);
  expect(diagnostics.map(({ message }) => message).join()).toMatch(/should not trigger.*gone.csv.*max_chars/);
});

test("NVIDIA's expected_skill labels a case", async () => {
  const rows = [
    {
      question: 'a',
      expected_skill: 'pdf',
      ground_truth: 'x',
      expected_behavior: ['y'],
      expected_script: 'a.py',
    },
    { question: 'b', expected_skill: null, files: null },
    { question: 'c', expected_skill: 'csv' },
    { question: 'd', expected_skill: 'csv', acceptable_skills: ['pdf'] },
    { question: 'e', expected_skill: 'elsewhere' },
  ];
  expect(await readCases('evals.json', rows)).toMatchObject([
    { shouldFire: true },
    { expect: [createJudgeCheck('y'), { type: 'ran', commands: ['a.py'] }] },
    { shouldFire: false },
    { shouldFire: false, instead: 'csv' },
    { shouldFire: true },
    { shouldFire: false, instead: undefined },
  ]);
});

test('output_contains matches command output, but not the skill body', async () => {
  const [{ expect: checks }] = await readCases('a.json', [
    { prompt: 'a', expect: { output_contains: 'OK' } },
  ]);
  const getStatus = (name) =>
    getCheckVerdict(checks[0], { trial: { messages: [{ role: 'tool', results: [{ name, text: 'OK' }] }] } })
      .status;
  expect([getStatus('Bash'), getStatus('Skill')]).toEqual(['pass', 'fail']);
});

test.each([
  ['contains "a"', { test: { op: 'contains', value: 'a' } }],
  ['Contains "a" or "b"', { type: 'judge' }],
  [{ name: 'n', expected: false, description: 'Asks' }, createJudgeCheck('Asks (expected: false)')],
  [{ name: 'n', text: 'Asks' }, createJudgeCheck('Asks')],
  [
    { assertion: 'x', check: 'not_regex', pattern: 'a', flags: 'gi' },
    { test: { op: 'matches', negate: true, flags: 'i' } },
  ],
  [{ check: 'contains_any', values: ['a.', 'b'] }, { test: { op: 'matches', value: 'a\\.|b' } }],
  [{ text: 'x', type: 'contains', phrase: 'a', scope: 'first_line' }, { type: 'unsupported' }],
  [
    { text: 'x', type: 'contains_phrase', phrase: 'a' },
    { test: { op: 'contains', value: 'a', negate: false } },
  ],
  [
    { text: 'x', type: 'contains_pattern', pattern: 'a+' },
    { test: { op: 'matches', value: 'a+', negate: false } },
  ],
  [{ text: 'x', type: 'not_contains_pattern', pattern: 'a' }, { test: { op: 'matches', negate: true } }],
  [{ type: 'output-not-contains', value: 'a' }, { test: { op: 'contains', negate: true } }],
  [{ type: 'must_contain', substring: 'a' }, { test: { op: 'contains', value: 'a' } }],
  [{ type: 'regex', pattern: '(?P<a>b)' }, { type: 'unsupported' }],
  [
    { type: 'tool-arg-equals', name: 'write', path: 'file_path', value: 'a.b' },
    { tool: 'Write', with: { path: '^a\\.b$' } },
  ],
  [{ type: 'tool-not-called', name: 'search' }, { type: 'unsupported' }],
])('maps the assertion %j', (entry, check) => {
  expect(convertAssertion(entry)).toMatchObject([check]);
});

test('no assertion is ever dropped', () => {
  const key = fc.constantFrom('type', 'check', 'text', 'name', 'value', 'values', 'pattern', 'path');
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom('contains', 'llm', 'tool-called', 'regex'),
  );
  fc.assert(
    fc.property(fc.dictionary(key, value), (entry) => convertAssertion(entry).length > 0),
    { seed: 1 },
  );
});

test.each([
  ['Sum a.csv', ['evals/files/one/a.csv'], ['a.csv']],
  ['Sum evals/files/a.csv', ['evals/files/a.csv'], ['evals/files/a.csv']],
  ['Sum ./data/a.csv', ['files/a.csv', 'files/b/c'], ['data/a.csv', 'data/b/c']],
  ['Copy a.csv to out/a.csv', ['files/a.csv'], ['a.csv']],
  ['Read __RUN_DIR__/in/a.md', ['fixtures/x/a.md'], ['__RUN_DIR__/in/a.md']],
  ['Build what is under site/', ['evals/files/site/a/x', 'evals/files/site/a/y'], ['site/a/x', 'site/a/y']],
  ['Read ../../a.md', ['../files/a.md'], ['a.md']],
])('infers workspace paths for "%s"', (prompt, paths, expectedPaths) => {
  expect(inferWorkspacePaths(paths, prompt, true)).toEqual(expectedPaths);
});

test('reads the case directories of a plugin', async () => {
  const skillGrader = `type: tool_used\ntool: Skill\ninput_match: '"skill"\\s*:\\s*"(?:[\\w-]+:)?csv"'`;
  const { suites } = await loadProjectSuites({
    'evals/sum/prompt.md': '---\nruns: 2\nmax_turns: 7\n---\n\nSum it\n',
    'evals/sum/graders/a.md': `---\n${skillGrader}\n---\n`,
    'evals/sum/graders/b.md': '---\ntype: llm\n---\nGives a total',
    'evals/sum/graders/c.md': '---\ntype: regex\ntarget: { source: file, path: o }\n---\n^1',
    'evals/sum/graders/d.md': '---\ntype: tool_order\n---\n',
    'evals/sum/graders/README.md': 'Notes',
    'evals/sum/case.yaml': 'schema_version: "1.1"\ncontext: { scaffold_script: s.sh, add_dirs: [data] }',
    'evals/sum/s.sh': 'touch x',
    'evals/sum/data/evals.json': '{',
    'evals/quiet/case.yaml': `execution: { prompt: Hi }\ngraders:\n- ${`${skillGrader}\nmin: 0\nmax: 0`.replaceAll('\n', '\n  ')}`,
  });
  const checks = [
    createJudgeCheck('Gives a total'),
    { type: 'file', path: 'o', test: { value: '^1' } },
    { type: 'unsupported' },
  ];
  expect(suites).toMatchObject([
    { skill: { name: 'csv' }, cases: [{ prompt: 'Hi', shouldFire: false }] },
    {
      skill: { name: 'csv' },
      repeats: 2,
      maxSteps: 7,
      cases: [
        { prompt: 'Sum it', shouldFire: true },
        { setup: 'touch x', files: { 'data/evals.json': {} }, expect: checks },
      ],
    },
  ]);
});
