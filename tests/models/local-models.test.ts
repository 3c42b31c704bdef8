import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program.ts';
import { parseModelId } from '../../src/runtime/models/ids.ts';
import { noop } from '../support/adapters.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { startFakeHub } from '../support/fakes/hub.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { createTestHost } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

async function startOllama(models = ['gemma3:12b', 'nomic-embed-text:v1', 'glm:cloud', 'qwen3:4b']) {
  return { OLLAMA_BASE_URL: (await startFakeOllama([], { models })).url };
}

test.each([
  ['Local', 'local', 'ibm-granite/granite-3.3-2b-instruct'],
  ['local:1.7b', 'local:1.7b', 'HuggingFaceTB/SmolLM2-1.7B-Instruct'],
  ['LOCAL:2B', 'local:2b', 'ibm-granite/granite-3.3-2b-instruct'],
  ['local/HuggingFaceTB/SmolLM3-3B', 'local:3b', 'HuggingFaceTB/SmolLM3-3B'],
])('%s has the id %s', (input, id, name) => {
  expect(parseModelId(input)).toEqual({ id, provider: 'local', name });
});

test('an unknown size suggests an embedded model', () => {
  expect(() => parseModelId('local:7b')).toThrow(/Did you mean "local:/);
});

test('`models` lists the embedded models, their sizes, and which are cached', async () => {
  const cwd = createTempDirectory({ '.home/cache/models/HuggingFaceTB--SmolLM3-3B.gguf': '' });
  const { stdout } = await runCli(cwd, ['models'], { env: await startOllama() });
  expect(stdout).toMatch(/local:1.7b .* 3.42 GB +1.82 GB +no *\nlocal:2b .* no *\nlocal:3b .* yes/);
});

/** The `--model` with which the command's action would run, after the user gives `answers`. */
async function chooseModel(args, answers, files = {}, models = undefined) {
  const cwd = createTempDirectory(files);
  const host = { ...createTestHost(cwd, await startOllama(models)), cacheDir: join(cwd, 'cache') };
  const program = createProgram({ host, printStderr: noop, askQuestion: async () => answers.shift() });
  const command = program.commands.find((candidate) => candidate.name() === args[0]).action(noop);
  await program.parseAsync(args, { from: 'user' });
  return command.opts().model;
}

test.each([
  [['eval'], ['1'], ['ollama/gemma3:12b']],
  [['cases', 'a', '--dry-run'], ['9', 'x', '2'], ['ollama/qwen3:4b']],
  [['chat'], ['2'], 'ollama/qwen3:4b'],
  [['eval'], [''], undefined],
])("%j offers Ollama's local chat models, and %j selects %j", async (args, answers, expected) => {
  expect(await chooseModel(args, answers)).toEqual(expected);
  expect(answers).toEqual([]);
});

test.each([
  [['eval', '--yes']],
  [['eval', '-m', 'local']],
  [['eval', '--dry-run']],
  [['eval', '--offline']],
  [['lint']],
  [['eval'], { 'skillgauge.yaml': 'models: [sonnet]' }],
  [['eval'], { 'cache/models/ibm-granite--granite-3.3-2b-instruct.gguf': '' }],
  [['eval'], {}, []],
])('%j makes no offer, with the files %j and the models %j', async (args, files, models) => {
  const answers = ['1'];
  await chooseModel(args, answers, files, models);
  expect(answers).toEqual(['1']);
});

test("without a terminal, the refusal to download names Ollama's models", async () => {
  const hub = await startFakeHub(
    { 'a.gguf': Buffer.alloc(9) },
    undefined,
    'ibm-granite/granite-3.3-2b-instruct',
  );
  const cwd = createTempDirectory({ 'skills/a/SKILL.md': formatSkillFile('a') });
  const env = { ...(await startOllama()), HF_ENDPOINT: hub.url };
  const { stderr, exitCode } = await runCli(cwd, ['chat', '-p', 'Hi'], { env });
  expect(stderr).toContain('need no download: ollama/gemma3:12b, ollama/qwen3:4b.');
  expect([exitCode, hub.ranges]).toEqual([2, []]);
});
