import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Validator } from '@cfworker/json-schema';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { configSchema } from '../../src/api/config-schema.ts';
import { suiteSchema } from '../../src/eval/suite/native.ts';
import { generateJsonSchema } from './json-schema.ts';

const ROOT = join(import.meta.dirname, '../..');
const ZOD_SCHEMAS = { suite: suiteSchema, config: configSchema };
const readRepositoryFile = (...path) => readFileSync(join(ROOT, ...path), 'utf8');
const listSchemaErrors = (kind, yaml) =>
  new Validator(JSON.parse(readRepositoryFile('schemas', `${kind}.schema.json`)), {
    defaultDraft: '7',
  }).validate(parse(yaml)).errors;

test.each(Object.keys(ZOD_SCHEMAS))('the %s schema is up to date (regenerate it with -u)', async (kind) => {
  const json = JSON.stringify(generateJsonSchema(ZOD_SCHEMAS[kind], `skillgauge ${kind}`), null, 2);
  await expect(`${json}\n`).toMatchFileSnapshot(join(ROOT, 'schemas', `${kind}.schema.json`));
});

test.each(readdirSync(join(ROOT, 'evals')).filter((name) => name.endsWith('.yaml')))(
  '%s conforms to the schema',
  (name) => {
    expect(listSchemaErrors('suite', readRepositoryFile('evals', name))).toEqual([]);
  },
);

test('the config example in docs/suites.md conforms to the schema', () => {
  expect(
    listSchemaErrors(
      'config',
      /## Project defaults.*?```yaml\n(.*?)```/s.exec(readRepositoryFile('docs/suites.md'))[1],
    ),
  ).toEqual([]);
});

test.each([
  ['suite', 'trigger: { should: One prompt, should_not: [42, { prompt: a, instead: b }] }', true],
  ['suite', 'thresholds: { fires: 90%, follows: 0.8 }\ntrigger:', true],
  [
    'suite',
    'follow: { prompt: a, stubs: { curl: }, expect: { steps: 2, reply_contains: a, ignore_case: true } }',
    true,
  ],
  ['suite', 'triger: { should: [a] }', false],
  ['suite', 'trigger: { should: [{ promt: a }] }', false],
  ['suite', 'follow: [{ prompt: a, expect: [{ reply_contain: a }] }]', false],
  ['suite', 'follow: [{ prompt: a, expect: [{ caled: Bash }] }]', false],
  ['suite', 'follow: [{ prompt: a }]', false],
  ['suite', 'sampling: { thinking: false }', true],
  ['suite', 'sampling: { thinking: medium }', true],
  ['suite', 'sampling: { thinking: max }', false],
  ['suite', 'repeats: 0', false],
  ['suite', 'thresholds: { fires: 90 }', false],
  ['config', 'models: sonnet\nlint: { rules: { nested-list: off } }', true],
  ['config', 'model: sonnet', false],
  ['config', 'prices: { a: { input: 1 } }', false],
  ['config', 'lint: { rules: { nested-list: loud } }', false],
])('the %s JSON schema and zod schema agree on %j', (kind, yaml, isValid) => {
  expect(listSchemaErrors(kind, yaml).length === 0).toBe(isValid);
  expect(ZOD_SCHEMAS[kind].safeParse(parse(yaml)).success).toBe(isValid);
});
