import { expect, test } from 'vitest';
import { narrowSchema } from '../../src/runtime/models/narrow-schema.ts';
import { formatSkillFile } from '../support/cli.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { runEval, writeProject } from '../support/project.ts';

const CALL_START = '{"name": "';
const SKILL_START = `${CALL_START}Skill", "arguments": {"name": "`;
const ANSWER = { text: `${CALL_START}Reply", "arguments": {"text": "Hello."}}` };
/** The last of the listed tokens. */
const TAIL = { the: 1e-6 };

const isProbe = ({ options }) => options.num_predict < 10;

/** Runs one trigger case. `distributions` maps each reply prefix to its next tokens, and `reply` answers a chat request. */
async function runTriggerCase(
  distributions,
  { repeats = 3, reply = () => ANSWER, files, probeText = CALL_START, serverOptions, ...options } = {},
) {
  const predict = (prefix) => (prefix ? distributions[prefix] : { '{': 1 });
  const server = await startFakeOllama(({ body }) => (isProbe(body) ? { text: probeText } : reply(body)), {
    tools: false,
    parameters: 'temperature 1\ntop_p 1',
    predict,
    ...serverOptions,
  });
  const cwd = writeProject({ repeats, trigger: { should: ['Ship it'] } }, files);
  const env = { OLLAMA_BASE_URL: server.url };
  const { run, result } = await runEval(cwd, 'ollama/small', { env, controls: false, ...options });
  return {
    rate: result.fires.rate,
    trials: run.trials,
    predictionCount: server.lookups.filter(({ body }) => body?.prompt?.includes(`<assistant>{`)).length,
    schemas: server.requests.flatMap(({ body }) => (isProbe(body) ? [] : body.format)),
  };
}

const listToolNames = ({ anyOf }) => anyOf.map(({ properties }) => properties.name.const);
const CLOSE_CASE = {
  [CALL_START]: { ship: 0.5, Skill: 0.3, Reply: 0.2, ...TAIL },
  [SKILL_START]: { ship: 0.9, ...TAIL },
};

test.each([
  ['temperature 1\ntop_p 1', 0.6],
  ['temperature 0.5\ntop_p 1', 0.692],
  ['temperature 1\ntop_p 1\ntop_k -1', 0.6],
  ['temperature 1\ntop_p 0.5', 1],
  ['temperature 0', 1],
])('with %j, repeats share two requests, and fire at a rate of %d', async (parameters, expectedRate) => {
  const { rate, predictionCount, schemas } = await runTriggerCase(CLOSE_CASE, {
    repeats: 100,
    serverOptions: { parameters },
  });
  expect([predictionCount, schemas]).toEqual([2, []]);
  expect(Math.abs(rate - expectedRate)).toBeLessThan(expectedRate === 1 ? 1e-9 : 0.1);
});

test('a seed selects the same reply in every run', async () => {
  const listLoaded = async () =>
    (await runTriggerCase(CLOSE_CASE, { repeats: 20 })).trials.map(({ loaded }) => loaded);
  expect(await listLoaded()).toEqual(await listLoaded());
});

test('names with a common prefix are read token by token', async () => {
  const { trials } = await runTriggerCase(
    {
      [CALL_START]: { Skill: 0.99, ...TAIL },
      [SKILL_START]: { ship: 0.99, ...TAIL },
      [`${SKILL_START}ship`]: { '-log': 0.99, ...TAIL },
    },
    { files: { 'skills/ship-log/SKILL.md': formatSkillFile('ship-log') } },
  );
  expect(trials[0].loaded).toEqual(['ship-log', 'ship-log', 'ship-log']);
});

test('the server generates free text, for the sampled tool only', async () => {
  const reply = () => ({ text: `${CALL_START}Read", "arguments": {"path": "/skills/ship/SKILL.md"}}` });
  const { rate, schemas } = await runTriggerCase({ [CALL_START]: { Read: 0.99, ...TAIL } }, { reply });
  expect([rate, listToolNames(schemas[0])]).toEqual([1, ['Read']]);
});

test.each([
  ['no listed token is allowed', { [CALL_START]: { ship: 0.9, ...TAIL } }, {}],
  ['an unlisted token may be sampled', { [CALL_START]: { ship: 0.1, Skill: 0.05, go: 0.04 } }, {}],
  ['the raw prompt has other tokens', CLOSE_CASE, { serverOptions: { rawPromptTokens: 101 } }],
  ['it sorts the keys', CLOSE_CASE, { probeText: '{"arguments' }],
  ['the model writes other whitespace', CLOSE_CASE, { probeText: '{\n  "' }],
  [
    'the order of the schema and top-p matters',
    { [CALL_START]: { Reply: 0.85, Skill: 0.09, ship: 0.06, ...TAIL } },
    { serverOptions: { parameters: 'temperature 1' } },
  ],
  [
    'the order of the temperature and top-p matters',
    { [CALL_START]: { Reply: 0.87, Skill: 0.13, ...TAIL } },
    { serverOptions: { parameters: 'temperature 0.8' } },
  ],
  [
    'its GGUF file has min_p',
    CLOSE_CASE,
    { serverOptions: { showFields: { model_info: { 'general.sampling.min_p': 0.1 } } } },
  ],
  ['it does not render prompts', CLOSE_CASE, { serverOptions: { predict: undefined } }],
  ['it has a repeat penalty', CLOSE_CASE, { serverOptions: { parameters: 'repeat_penalty 1.1' } }],
  ['it has min_p', CLOSE_CASE, { serverOptions: { parameters: 'min_p 0.1' } }],
  ['it thinks', CLOSE_CASE, { serverOptions: { thinks: true } }],
  ['the prompt has no examples', CLOSE_CASE, { plain: true }],
  ['shortcuts are disabled', CLOSE_CASE, { shortcuts: false }],
])('the server samples the whole reply if %s', async (_, distributions, options) => {
  const { rate, schemas } = await runTriggerCase(distributions, options);
  expect(rate).toBe(0);
  expect(listToolNames(schemas[0])).toEqual(expect.arrayContaining(['Skill', 'Bash', 'Reply']));
});

test('the server samples a name that is not ASCII', async () => {
  const { schemas } = await runTriggerCase(
    { [CALL_START]: { Skill: 0.99, ...TAIL } },
    { files: { 'skills/ส่ง/SKILL.md': formatSkillFile('ส่ง') } },
  );
  expect(listToolNames(schemas[0])).toEqual(['Skill']);
});

test.each([
  ['', [['ab', 'ac', 'b'], ['x']]],
  ['{"k": "a', [['ab', 'ac']]],
  ['{"k": "x", "n": ', [['x']]],
])('after %j, a schema allows %j', (prefix, expected) => {
  const createChoice = (values) => ({
    type: 'object',
    properties: { k: { enum: values }, n: { enum: [1, 2] } },
    required: ['k', 'n'],
  });
  const schema = { anyOf: [['ab', 'ac', 'b'], ['x']].map(createChoice) };
  expect(narrowSchema(schema, prefix)).toEqual({ anyOf: expected.map(createChoice) });
});
