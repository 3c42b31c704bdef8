import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { findPluginCaseFile, readPluginCase } from '../../src/eval/suite/imported/plugin.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { describeCases, describeWarnings, loadProjectSuites } from './support.ts';

const createFireGrader = (pattern) => ({ type: 'tool_used', tool: 'Skill', input_match: pattern });
const createBanGrader = (pattern) => ({ ...createFireGrader(pattern), min: 0, max: 0 });
const REGEX_GRADER = { type: 'regex', pattern: '230' };
const formatCase = (prompt, graders, fields = {}) =>
  `execution: { prompt: ${prompt} }\ngraders: ${JSON.stringify(graders)}\ncontext: ${JSON.stringify(fields)}`;
const MANIFEST = { '.claude-plugin/plugin.json': { name: 'office' } };

test.each([
  [
    [createBanGrader('pdf'), createBanGrader('csv')],
    ['csv -a', 'pdf -a'],
  ],
  [[createBanGrader('pdf|csv')], ['csv -a', 'pdf -a']],
  [[createBanGrader('office')], ['csv -a', 'pdf -a']],
  [[createBanGrader()], ['csv -a', 'pdf -a']],
  [[createBanGrader('"office:csv"')], ['csv -a']],
  [
    [createFireGrader('pdf'), createBanGrader('csv'), REGEX_GRADER],
    ['csv -a', 'pdf +a', 'pdf follow a'],
  ],
  [
    [createFireGrader('pdf'), createFireGrader('csv')],
    ['csv +a', 'pdf +a'],
  ],
  [[createFireGrader('pdf|csv')], ['pdf +a']],
])('the graders %j give %j', async (graders, expectedCases) => {
  const result = await loadProjectSuites({ ...MANIFEST, 'evals/one/case.yaml': formatCase('a', graders) });
  expect([describeCases(result), result.diagnostics]).toEqual([expectedCases, []]);
});

test.each([
  [REGEX_GRADER],
  [createBanGrader('other:grill')],
  [createBanGrader('other:pdf')],
  [createFireGrader()],
])('a case with only %j is left out by name', async (grader) => {
  const result = await loadProjectSuites({
    ...MANIFEST,
    'evals/one/case.yaml': formatCase('a', [createFireGrader('pdf')]),
    'evals/two/case.yaml': formatCase('b', [grader]),
  });
  expect(describeCases(result)).toEqual(['pdf +a']);
  expect(describeWarnings(result)).toEqual([expect.stringMatching(/^two\/case.yaml:1 /)]);
});

test.each([0, 2])('a case.yaml can be JSON with an indent of %d', async (indent) => {
  const text = JSON.stringify(
    { execution: { prompt: 'a' }, graders: [createFireGrader('csv')] },
    null,
    indent,
  );
  expect(describeCases(await loadProjectSuites({ 'evals/one/case.yaml': text }))).toEqual(['csv +a']);
});

test.each([
  ['evals/one', 'prompt.md'],
  ['evals/one', 'graders/tone.md'],
  ['evals/one', '../mocks/chat/send.md'],
  ['cases/one', '../mocks/chat/send.md'],
  ['one', '../mocks/chat/send.md'],
  ['one', '../mocks/chat/get.md', '{{file:../../.env}}'],
])('the case %s cannot read a file of the project through %s', (directory, path, text) => {
  const root = createTempDirectory({
    '.env': '---\nKEY: secret\n---\n',
    [`${directory}/case.yaml`]: formatCase('a', [REGEX_GRADER]),
  });
  const file = join(root, directory, path);
  mkdirSync(dirname(file), { recursive: true });
  if (text) writeFileSync(file, text);
  else symlinkSync(join(root, '.env'), file);
  const caseFile = findPluginCaseFile(join(root, directory, 'case.yaml'));
  expect(() => readPluginCase(caseFile)).toThrow(/:1: This file resolves to a path outside/);
});
