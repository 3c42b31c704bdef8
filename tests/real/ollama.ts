// An isolated Ollama server. This module does not import vitest, so scripts can use it too.
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';

const START_TIMEOUT_MS = 60_000;

/** ChatML without tools or tool results, so that Ollama rejects tools as it does for Gemma 3. */
const WITHOUT_TOOLS = `{{ range .Messages }}{{ if ne .Role "tool" }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
`;

/** ChatML with calls in the form that SmolLM2 was trained on. */
const WITH_TOOLS = `<|im_start|>system
{{ .System }}{{ if .Tools }}

You have access to the following tools:
<tools>{{ json .Tools }}</tools>

To call one, write <tool_call>[{"name": "TOOL", "arguments": {"KEY": "VALUE"}}]</tool_call>{{ end }}<|im_end|>
{{ range .Messages }}{{ if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>[{{ range $index, $call := .ToolCalls }}{{ if $index }}, {{ end }}{"name": "{{ $call.Function.Name }}", "arguments": {{ json $call.Function.Arguments }}}{{ end }}]</tool_call>{{ end }}<|im_end|>
{{ else if ne .Role "system" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
`;

/** Granite 3.3's turns, without tools. */
export const GRANITE_TEMPLATE = `{{ range .Messages }}<|start_of_role|>{{ .Role }}<|end_of_role|>{{ .Content }}<|end_of_text|>
{{ end }}<|start_of_role|>assistant<|end_of_role|>`;

/**
 * Starts `ollama serve` on a free loopback port, with a temporary home and model store. `program` defaults to
 * `OLLAMA_BIN`, then to `ollama` on PATH. Returns `url`, `create` and `stop`, which also deletes the store.
 */
export async function startOllama(program = process.env.OLLAMA_BIN ?? 'ollama') {
  const home = await mkdtemp(join(tmpdir(), 'skillgauge-ollama-'));
  const url = `http://127.0.0.1:${await findFreePort()}`;
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    OLLAMA_HOST: url,
    OLLAMA_MODELS: join(home, 'models'),
    OLLAMA_NO_CLOUD: '1',
    OLLAMA_MAX_LOADED_MODELS: '1',
  };
  const options = { env, extendEnv: false, stdin: 'ignore' };
  const server = execa(program, ['serve'], { ...options, stdout: 'ignore', reject: false });

  /** Imports a GGUF file, by default as a ChatML model. `parameters` are the Modelfile's, such as `{ temperature: 0.2 }`. */
  async function create(
    name,
    file,
    { tools = false, template = tools ? WITH_TOOLS : WITHOUT_TOOLS, parameters = {} } = {},
  ) {
    const settings = { stop: '<|im_end|>', num_thread: availableParallelism(), ...parameters };
    const lines = [
      `FROM ${file}`,
      `TEMPLATE """${template}"""`,
      ...Object.entries(settings).map(([key, value]) => `PARAMETER ${key} ${value}`),
    ];
    await writeFile(join(home, 'Modelfile'), `${lines.join('\n')}\n`);
    await execa(program, ['create', name, '--file', join(home, 'Modelfile')], options);
  }

  async function stop() {
    if (server.pid) server.kill();
    await server;
    await rm(home, { recursive: true, force: true });
  }

  if (await waitUntilReady(url, server)) return { url, create, stop };
  await stop();
  throw new Error(`Ollama did not start. Put it on PATH, or set OLLAMA_BIN.\n${(await server).message}`);
}

async function findFreePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

async function waitUntilReady(url, server) {
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (Date.now() < deadline) {
    const response = await fetch(`${url}/api/version`).catch(() => undefined);
    if (response?.ok) return true;
    const exitResult = await Promise.race([server, sleep(100)]);
    if (exitResult) break;
  }
  return false;
}
