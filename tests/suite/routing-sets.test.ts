import { expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import { describeCases, describeWarnings, loadProjectSuites, readCases } from './support.ts';

const VALID_SUITE = { 'skills/pdf/evals/evals.json': [{ query: 'ok', should_trigger: true }] };
const createRows = (key, values) => values.map((value, index) => ({ prompt: 'abcd'[index], [key]: value }));

test.each([
  ['expected_skill', ['pdf', 'csv', null]],
  ['expectedSkill', ['pdf', 'csv', 'None']],
  ['expected', ['pdf', 'csv', 'none']],
  ['expected', [' PDF ', 'ｃｓｖ.', 'None.']],
  ['expected', ['docs:pdf', '/csv', null]],
  ['expect', [{ skill: 'pdf' }, { skills: ['csv'] }, { skill: 'no_skill' }]],
  ['expected_skills', [['pdf'], ['csv'], []]],
  ['route', ['pdf', 'csv', 'none']],
  ['any_of', [['pdf', 'csv'], ['csv'], []]],
  ['skill', ['pdf', 'csv', null]],
])('a routing set with %s: %j tests each skill', async (key, values) => {
  const files = { 'evals/routing.json': { cases: createRows(key, values) } };
  const result = await loadProjectSuites(files);
  expect(describeCases(result)).toEqual(['csv +b', 'csv -c', 'pdf +a', 'pdf -c']);
  expect(result.diagnostics).toEqual([]);
  expect(describeCases(await loadProjectSuites(files, 'csv'))).toEqual(['csv +b', 'csv -c']);
  expect(describeCases(await loadProjectSuites(files, 'evals/routing.json'))).toHaveLength(4);
});

test.each([
  [{ pdf: { should_trigger: ['a'] }, csv: { should_not_trigger: ['b'] } }],
  [
    {
      skills: [
        { name: 'pdf', positive: ['a'] },
        { skill: 'csv', negative: [{ query: 'b' }] },
      ],
    },
  ],
  [
    [
      { skill: 'pdf', prompt: 'a', should_trigger: true },
      { skill: 'csv', prompt: 'b', should_trigger: false },
    ],
  ],
])('cases grouped by skill: %j', async (content) => {
  expect(describeCases(await loadProjectSuites({ 'evals/library.json': content }))).toEqual([
    'csv -b',
    'pdf +a',
  ]);
});

test('a routing set names excluded skills, alternatives, unknown skills and unused fields', async () => {
  const result = await loadProjectSuites({
    'evals/routing.jsonl': [
      { prompt: 'a', expectedSkill: 'pdf', unexpectedSkills: ['csv'] },
      { prompt: 'b', expected_skill: 'csv', acceptable_skills: ['pdf'], forbidden_actions: ['push'] },
      { prompt: 'c', expected_skill: 'gone' },
    ]
      .map((row) => JSON.stringify(row))
      .join('\n'),
  });
  expect(describeCases(result)).toEqual(['csv +b', 'csv -a', 'pdf +a']);
  expect(result.cases).toMatchObject([{}, { instead: 'pdf' }, { alternatives: ['pdf'] }]);
  expect(describeWarnings(result)).toEqual([
    'routing.jsonl:2 The field "forbidden_actions" is not used.',
    expect.stringMatching(/^routing.jsonl:3 "gone" matches no skill/),
  ]);
});

test.each(['must_not_select', 'should_not_trigger', 'forbidden_skills'])(
  '%s lists skills that should not fire',
  async (key) => {
    const files = { 'evals/routing.json': [{ prompt: 'a', expected_skill: 'pdf', [key]: ['csv'] }] };
    expect(describeCases(await loadProjectSuites(files))).toEqual(['csv -a', 'pdf +a']);
  },
);

test.each(['expected_route', 'should_load', 'must_match', 'should'])(
  '%s in a case with checks names no skill',
  async (key) => {
    const result = await loadProjectSuites({
      'skills/pdf/evals/a.json': [{ prompt: 'a', assertions: ['b'], [key]: ['c'] }],
    });
    expect(describeCases(result)).toEqual(['pdf follow a']);
    expect(describeWarnings(result)).toEqual([expect.stringContaining(key)]);
  },
);

test.each([
  ['evals.json', ['pdf follow a', 'pdf follow b']],
  ['triggers.json', ['pdf +a', 'pdf -b']],
])('"positive" and "no" in %s give %j', async (name, expectedCases) => {
  const files = { [`skills/pdf/evals/${name}`]: createRows('expected', ['positive', 'no']) };
  expect(describeCases(await loadProjectSuites(files))).toEqual(expectedCases);
});

test.each([
  ['evals/routing.json', ['csv +b', 'pdf +a']],
  ['skills/pdf/evals/routing.json', ['pdf +a', 'pdf -b']],
])("a group's heading in %s is not a skill", async (path, expectedCases) => {
  const groups = [{ name: 'easy', cases: createRows('expected_skill', ['pdf', 'csv']) }];
  expect(describeCases(await loadProjectSuites({ [path]: { groups } }))).toEqual(expectedCases);
});

test("the spelling of a skill's name does not make its case negative", async () => {
  const cases = await readCases('a.json', createRows('expected_skill', ['pdf', 'PDF ', 'Csv']));
  expect(cases).toMatchObject([
    { shouldFire: true },
    { shouldFire: true },
    { shouldFire: false, instead: 'csv' },
  ]);
});

test.each([
  [['pdf', 'none'], ['csv']],
  [['pdf', 'csv', 'none'], []],
])('the routes %j leave %j without a suite', async (routes, names) => {
  const { untestedSkills } = await loadProjectSuites({
    'evals/routing.json': createRows('expected', routes),
  });
  expect(untestedSkills.map(({ name }) => name)).toEqual(names);
});

test('a file can be one case', async () => {
  expect(await readCases('a.yaml', 'prompt: a\nassertions: [b]')).toMatchObject([
    { prompt: 'a', expect: [{ expectation: 'b' }] },
  ]);
});

test('a repository that is a skill routes to the skills inside it', async () => {
  const files = {
    'SKILL.md': formatSkillFile('top'),
    'evals/routing.json': createRows('expected', ['pdf', 'csv', 'top']),
  };
  expect(describeCases(await loadProjectSuites(files))).toEqual(['csv +b', 'pdf +a', 'top +c']);
});

test('an expected word that is not a skill is judged', async () => {
  expect(await readCases('a.json', createRows('expected', ['Paris', 'none']))).toMatchObject([
    { expect: [{ expectation: 'Paris' }] },
    { expect: [{ expectation: 'none' }] },
  ]);
});

test.each([
  [createRows('expected', ['trigger', 'no_trigger'])],
  [createRows('expected', ['SHOULD_TRIGGER', 'should-not-trigger'])],
  [createRows('expected_behavior', ['activate', 'do not activate'])],
  [createRows('expected', [true, false])],
  [createRows('label', ['positive', 'negative'])],
  [createRows('should', [true, false])],
  [createRows('trigger', ['yes', 'no'])],
  [createRows('shouldActivate', [true, false])],
  [createRows('should_not_trigger', [false, true])],
  [createRows('expected', [{ skill_triggered: true }, { skill_triggered: false }])],
  [{ should_trigger: [{ text: 'a' }], near_neighbor: [{ text: 'b' }] }],
  [{ triggers: { positives: ['a'], near_misses: ['b'] } }],
  [{ triggers: ['a'], non_triggers: ['b'] }],
  [
    {
      scenarios: [
        { user_input: 'a', should_fire: true },
        { user_input: 'b', should_fire: false },
      ],
    },
  ],
])('reads the labels of %j', async (content) => {
  const result = await loadProjectSuites({ 'skills/pdf/evals/a.json': content });
  expect([describeCases(result), result.diagnostics]).toEqual([['pdf +a', 'pdf -b'], []]);
});

test('better_skill is the skill that should fire instead', async () => {
  const cases = await readCases('a.json', [{ prompt: 'a', expected: 'no_trigger', better_skill: 'csv' }]);
  expect(cases).toMatchObject([{ shouldFire: false, instead: 'csv' }]);
});

test.each(['None', 'null', 'N/A', '', null])('expected_script %j is no command', async (script) => {
  const [testCase] = await readCases('a.json', [
    { question: 'a', expected_script: script, assertions: ['contains "b"'] },
  ]);
  expect(testCase.expect).toMatchObject([{ type: 'reply' }]);
});

test('lists and rows that are not run are named with their lines', async () => {
  const result = await loadProjectSuites({
    'skills/pdf/evals/a.yaml':
      'cases:\n- { query: a, should_trigger: true }\n- { query: b, should_trigger: null }\n- { messages: [c] }\nborderline: [d]',
  });
  expect(describeCases(result)).toEqual(['pdf +a']);
  expect(
    describeWarnings(result)
      .map((warning) => warning.split(' ')[0])
      .sort(),
  ).toEqual(['a.yaml:3', 'a.yaml:4', 'a.yaml:5']);
});

test.each([
  [
    'evals/tests/pdf/trigger-tests.yaml',
    '- vars: { prompt: Go on }\n  assert: [{ type: equals, value: pdf }]',
  ],
  ['evals/pdf.yaml', 'providers: [a]\ntests:\n- vars: { topic: b }'],
  ['skills/pdf/evals/tasks.yaml', 'skill: pdf\nversion: "1"\ntasks: [{ id: a, prompt: Go }]'],
  ['evals/pdf/first.yaml', 'input: { prompt: Go }\ngrading: strict'],
  ['evals/pdf/a.jsonl', '// set\n{ "prompt": "a", "expected": "trigger" }'],
  ['evals/pdf/a.csv', '```\nid,prompt,expected\n1,a,trigger\n```'],
  ['evals/triggers.json', '[{ "q": "Go on", "ok": true }]'],
  ['evals/pdf/eval.yaml', 'scenarios:\n- { name: a, prompt: Go }'],
  ['evals/pdf/eval.yaml', 'stimuli:\n- name: a'],
  ['evals/pdf/eval.yaml', 'skill: pdf\n---\nprompt: {{ a'],
  ['evals/pdf/eval.yaml', 'name: a\nskill: pdf\ntasks_from: rows.csv'],
  ['evals/other.json', '{ "skill_name": "gone", "evals": [{ "prompt": "a", "assertions": ["b"] }] }'],
])('%s with %j is a warning beside a valid suite, and an error alone', async (path, text) => {
  for (const targets of [[], ['pdf']]) {
    const result = await loadProjectSuites({ ...VALID_SUITE, [path]: text }, ...targets);
    expect(describeCases(result)).toEqual(['pdf +ok']);
    expect(result.diagnostics).toMatchObject([{ file: expect.stringContaining(path), rule: 'stray-suite' }]);
    await expect(loadProjectSuites({ [path]: text }, ...targets)).rejects.toThrow(path);
  }
  await expect(loadProjectSuites({ ...VALID_SUITE, [path]: text }, path)).rejects.toThrow(path);
});

test.each([
  ['evals/pdf.yaml', 'triger: { should: a }', 'Did you mean "trigger"'],
  ['evals/more.yaml', 'skill: pdf\nversion: 1\nfolow: [{ prompt: a, expect: { ran: ls } }]', 'Unknown key'],
  ['evals/more.yaml', 'skill: pdf\ntrigger: { should: a }\nversion: 1', 'Unknown key "version"'],
])('a typo in the native suite %s is an error: %j', async (path, text, message) => {
  await expect(loadProjectSuites({ ...VALID_SUITE, [path]: text })).rejects.toThrow(message);
});
