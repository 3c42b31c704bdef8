// A fixture that runs suites on one real model, either in a private Ollama server or in the embedded engine.
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Ollama } from 'ollama';
import { withDir } from 'tmp-promise';
import { evaluate } from '../../src/api/evaluate.ts';
import { hostOf } from '../../src/api/host.ts';
import { scoreRun } from '../../src/eval/score/score.ts';
import { listRuns } from '../../src/eval/store/list.ts';
import { readRun } from '../../src/eval/store/read.ts';
import { findWeightsFile } from '../../src/runtime/models/embedded/weights.ts';
import { parseModelId } from '../../src/runtime/models/ids.ts';
import { CONTINUATION_PROMPT } from '../../src/runtime/models/protocol/scaffolding.ts';
import { GRANITE_TEMPLATE, startOllama } from '../../tests/real/ollama.ts';
import { CLI_PATH, measureProcess, resolveRepoPath } from '../support/process.ts';

export const MODEL_NAME = 'bench';
/** The options that skillgauge sends to Ollama for these models. They are close to the embedded engine's defaults. */
const SETTINGS = { num_ctx: 8192, num_predict: 1024, top_p: 0.9, top_k: 40, repeat_penalty: 1 };

/** `model` must be a SmolLM2 or Granite 3.3, whose templates are known. */
export async function withLocalFixture(options, use) {
  const { model = 'local:1.7b', temperature = '0.2', maxTokens = SETTINGS.num_predict, reports } = options;
  const { name } = parseModelId(model);
  const file = findWeightsFile(name, hostOf());
  if (!file) throw new Error(`Download the model first: skillgauge chat -m ${model} -p hello`);
  console.log(`${name} at temperature ${temperature}\n`);
  const server = await startOllama();
  try {
    await server.create(MODEL_NAME, file, {
      template: /granite/.test(name) ? GRANITE_TEMPLATE : undefined,
      parameters: { ...SETTINGS, temperature, num_predict: maxTokens },
    });
    await withDir(
      ({ path }) => use(createFixture(path, resolve(reports ?? join(path, 'reports')), file, server.url)),
      { unsafeCleanup: true },
    );
  } finally {
    await server.stop();
  }
}

function createFixture(directory, reports, file, url) {
  const env = { OLLAMA_BASE_URL: url, SKILLGAUGE_CACHE_DIR: join(directory, 'cache') };

  const modelIds = { Ollama: `ollama/${MODEL_NAME}`, embedded: `local/${file}` };

  /** Times a program, then unloads the model from Ollama so that the next tool also starts cold. */
  async function measureColdRun(args, options = {}) {
    const result = await measureProcess(args, {
      ...options,
      env: { ...env, ...options.env },
      cwd: directory,
    });
    await new Ollama({ host: url }).generate({ model: MODEL_NAME, prompt: '', keep_alive: 0 });
    return result;
  }

  async function writeJson(name, value) {
    await writeFile(join(directory, name), JSON.stringify(value));
    return join(directory, name);
  }

  /** `scored` includes the controls. */
  async function runSkillgauge(engine, args, options) {
    const command = [CLI_PATH, 'eval', ...args, '-m', modelIds[engine], '--fresh', '--reports', reports];
    const { seconds } = await measureColdRun(command, options);
    const scored = scoreRun(await readRun(listRuns(reports)[0])).flatMap(({ cases }) =>
      cases.flatMap(({ testCase, trials }) => trials.map((scoredTrial) => ({ ...scoredTrial, testCase }))),
    );
    return { seconds, scored };
  }

  async function runPlainLoop(requests, { steps, outputs = [] }) {
    const inputFile = await writeJson('loop.json', {
      host: url,
      requests,
      steps,
      outputs,
      continuationPrompt: CONTINUATION_PROMPT,
    });
    const { seconds, stdout } = await measureColdRun([resolveRepoPath('bench/local/loop.js'), inputFile]);
    return { seconds, trials: JSON.parse(stdout) };
  }

  return {
    directory,
    url,
    modelIds,
    measureColdRun,
    writeJson,
    runSkillgauge,
    runPlainLoop,
    recordFirstRequests: (suite) => recordFirstRequests(suite, directory),
  };
}

/** Records the first request of each trial, with its seed and without controls, for another tool to replay. */
async function recordFirstRequests(suite, reports) {
  const requests = [];
  const recordingModel = {
    info: { id: MODEL_NAME, provider: 'custom', local: true, tools: false, schemas: true, sampling: {} },
    async complete({ system, messages, schema, seed }) {
      const turns = messages.map(({ role, text }) => ({ role, content: text }));
      requests.push({
        model: MODEL_NAME,
        messages: [{ role: 'system', content: system }, ...turns],
        format: schema,
        options: { seed },
      });
      const message = { role: 'assistant', text: '', calls: [] };
      return { message, stop: 'done', usage: { input: 0, output: 0 } };
    },
  };
  await evaluate({ targets: [suite], models: [recordingModel], controls: false, reports });
  return requests;
}
