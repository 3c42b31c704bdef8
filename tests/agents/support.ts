import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { runCli } from '../support/cli.ts';
import { startFakeChatCompletions } from '../support/fakes/chat-completions.ts';

export const API_KEY = 'sk-test-4f1c9a7e2b';

const createCall = (name, input) => ({ name, input });
const createPatch = (path, content) => `*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch`;
const runCode = (code) => createCall('exec', { input: code });
const runCommandInCode = (cmd) =>
  runCode(`text((await tools.exec_command(${JSON.stringify({ cmd })})).output)`);

/** How a model calls each agent's tools. `directory` is where the agent says that its skills are. */
export const DIALECTS = {
  pi: {
    directory: '/home/sandbox/.pi/agent/skills',
    load: (name) => createCall('read', { path: `/home/sandbox/.pi/agent/skills/${name}/SKILL.md` }),
    run: (command) => createCall('bash', { command }),
    read: (path) => createCall('read', { path }),
    write: (path, content) => createCall('write', { path, content }),
    send: (input) => createCall('mcp__chat__send', input),
  },
  opencode: {
    directory: '/home/sandbox/.config/opencode/skills',
    load: (name) => createCall('skill', { name }),
    run: (command) => createCall('bash', { command, description: 'Run' }),
    read: (filePath) => createCall('read', { filePath }),
    write: (filePath, content) => createCall('write', { filePath, content }),
    send: (input) => createCall('chat_send', input),
  },
  'claude-code': {
    directory: '/home/sandbox/.claude/skills',
    load: (skill) => createCall('Skill', { skill }),
    run: (command) => createCall('Bash', { command }),
    read: (path) => createCall('Read', { file_path: path }),
    write: (path, content) => createCall('Write', { file_path: path, content }),
    send: (input) => createCall('mcp__chat__send', input),
  },
  codex: {
    directory: '/home/sandbox/.agents/skills',
    load: (name) => createCall('exec_command', { cmd: `cat /home/sandbox/.agents/skills/${name}/SKILL.md` }),
    run: (cmd) => createCall('exec_command', { cmd }),
    read: (path) => createCall('exec_command', { cmd: `cat ${path}` }),
    write: (path, content) =>
      createCall('exec_command', { cmd: `apply_patch <<'E'\n${createPatch(path, content)}\nE` }),
    send: (input) => createCall('mcp__chat__send', input),
  },
  'codex in code mode': {
    agent: 'codex',
    model: 'oai/gpt-6.3-astra',
    directory: '/home/sandbox/.agents/skills',
    load: (name) => runCommandInCode(`cat /home/sandbox/.agents/skills/${name}/SKILL.md`),
    run: runCommandInCode,
    read: (path) => runCommandInCode(`cat ${path}`),
    write: (path, content) =>
      runCode(`text(await tools.apply_patch(${JSON.stringify(createPatch(path, content))}))`),
    send: (input) => runCode(`text(await tools.mcp__chat__send(${JSON.stringify(input)}))`),
  },
  'gemini-cli': {
    directory: '/home/sandbox/.gemini/skills',
    load: (name) => createCall('activate_skill', { name }),
    run: (command) => createCall('run_shell_command', { command }),
    read: (path) => createCall('read_file', { file_path: path }),
    write: (path, content) => createCall('write_file', { file_path: path, content }),
    send: (input) => createCall('mcp_chat_send', input),
  },
};

/**
 * Starts a model server. `getScripts(toolNames)` maps each prompt to the model's turns: a string is a reply, and
 * anything else is a call or a list of calls.
 */
export function startScriptedServer(getScripts, options = {}) {
  const answerRequest = ({ body }) => {
    const toolNames = (body.tools ?? []).map((tool) => tool.function.name);
    const userText = JSON.stringify(body.messages.filter(({ role }) => role === 'user'));
    const [, turns = []] =
      Object.entries(getScripts(toolNames)).find(([prompt]) => userText.includes(prompt)) ?? [];
    // The gateway may load a follow trial's skill with a call of its own.
    const isOwnTurn = ({ role, tool_calls: calls = [] }) =>
      role === 'assistant' && !/activate_skill|SKILL\.md/.test(JSON.stringify(calls));
    const turn = turns[body.messages.filter(isOwnTurn).length] ?? 'Done.';
    if (turn.status) return turn;
    return typeof turn === 'string' ? { text: turn } : { calls: [turn].flat() };
  };
  return startFakeChatCompletions(answerRequest, { key: API_KEY, ...options });
}

export function runCliWithServer(cwd, server, args, { env, ...options } = {}) {
  mkdirSync(join(cwd, '.tmp'), { recursive: true });
  const serverEnv = { OPENAI_COMPAT_BASE_URL: server.url, OPENAI_COMPAT_API_KEY: API_KEY };
  return runCli(cwd, args, { env: { ...serverEnv, TMPDIR: join(cwd, '.tmp'), ...env }, ...options });
}
