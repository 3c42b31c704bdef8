import { expect, test } from 'vitest';
import { createContext } from '../../src/api/context.ts';
import { estimateEval } from '../../src/api/cost-estimate.ts';
import { runLiveEval } from '../../src/api/live-eval.ts';
import { createScriptedModel, createTestHost, createTextReply, writeProject } from '../support/project.ts';

const ENV = { ANTHROPIC_API_KEY: 'placeholder', OPENAI_COMPAT_BASE_URL: 'http://127.0.0.1:1' };
const SUITE = {
  trigger: { should: ['Ship it'] },
  follow: [{ prompt: 'Ship', expect: [{ judge: 'It is polite' }] }],
};

test.each([
  [{ models: ['local', 'ollama/small'] }, undefined],
  [{ models: ['oai/free'] }, undefined],
  [{ models: ['local'], judge: 'haiku', only: 'trigger' }, undefined],
  [
    { models: ['local'], judge: 'haiku' },
    { totalCost: 0, unestimatedModels: ['claude-haiku-4-5'] },
  ],
  [{ models: ['local', 'oai/unpriced'] }, { totalCost: null, rows: [{ local: true }, { cost: null }] }],
  [{ models: ['ollama/large:cloud'] }, { totalCost: null }],
  [{ models: ['haiku'] }, { totalCost: expect.toSatisfy((cost) => cost > 0), rows: [{ trials: 4 }] }],
])('the cost estimate of %j', async (input, expected) => {
  const cwd = writeProject(SUITE, { 'skillgauge.yaml': 'prices: { oai/free: { input: 0, output: 0 } }' });
  await using context = createContext({ host: { ...createTestHost(cwd), env: ENV } });
  expect({ estimate: await estimateEval(input, context) }).toMatchObject({ estimate: expected });
});

test.each([
  { models: ['haiku'] },
  { models: ['local'], judge: 'haiku' },
  { models: ['local', 'oai/unpriced'] },
])('a missing key is reported instead of the estimate of %j', async (input) => {
  await using context = createContext({ host: createTestHost(writeProject(SUITE)) });
  await expect(estimateEval(input, context)).rejects.toMatchObject({ code: 'missing-key' });
});

test('a trial has no verdict while it waits for the judge, and no event has a transcript', async () => {
  const events = [];
  const recordEvent = (event) => events.push(event);
  await using context = createContext({ host: createTestHost(writeProject(SUITE)), onEvent: recordEvent });
  const models = [createScriptedModel(() => createTextReply('Transcript text'))];
  const judge = createScriptedModel(() => createTextReply('Not a verdict'), { id: 'judge' });
  const input = { models, judge, only: 'follow', controls: false, sandbox: 'virtual' };
  const { trials } = await runLiveEval(input, context, recordEvent);
  const statuses = events
    .flatMap(({ trial, trials: planned = [] }) => trial ?? planned)
    .map(({ status }) => status);
  expect(statuses).toEqual(['pending', 'running', 'judging']);
  expect(trials).toMatchObject([{ status: 'unmeasured' }]);
  expect(JSON.stringify(events)).not.toContain('Transcript text');
});
