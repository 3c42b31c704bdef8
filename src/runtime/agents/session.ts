import { mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { quote } from 'shell-quote';
import type { GatewayRequest } from '../gateway/gateway.ts';
import type { ModelReply } from '../models/model.ts';
import { ModelError } from '../models/model-error.ts';
import { createEnvironment } from '../sandbox/environment.ts';
import type { CommandResult, Sandbox, SandboxFilesystem } from '../sandbox/sandbox.ts';
import { TRACE_FD } from '../sandbox/tracer.ts';
import type { Launch } from './agent.ts';
import { createMcpCommand, type McpTool } from './mcp-server.ts';
import type { AgentProgram } from './program.ts';
import { GATEWAY_PORT, MCP_PORT, startAgentServers } from './servers.ts';
import {
  COMMAND_ENVIRONMENT_FILE,
  createShellLister,
  GUEST_TRACE_DIRECTORY,
  renderShellTracer,
  type TracedShell,
} from './shell-trace.ts';

/** An installed agent, and how it is configured in every trial. */
export interface AgentSetup {
  program: AgentProgram;
  /** The name that the agent is told. It can select the agent's prompt and tools. */
  modelName?: string;
  minimal?: boolean;
  /** The longest time that the agent may run without a model request. */
  idleTimeoutMs?: number;
}

export interface AgentSessionOptions {
  sandbox: Sandbox;
  /** A trial's file system. It must mount `/tmp` and `skillDirectories`. */
  filesystem: SandboxFilesystem;
  /** Guest paths. */
  skillDirectories: string[];
  mcpTools?: McpTool[];
  /** An empty host directory, which the caller removes. */
  directory: string;
  signal?: AbortSignal;
  /** Returns the model's reply, or undefined to end the session. */
  onRequest(request: GatewayRequest): Promise<ModelReply | undefined>;
}

export interface AgentSession extends AsyncDisposable {
  /**
   * Runs the agent on one user message, which invokes `skillName` if it is given. Resolves with the process's result,
   * or with undefined if `onRequest` ended the session. The process is dead when it settles.
   */
  runTurn(prompt: string, skillName?: string): Promise<CommandResult | undefined>;
  listNewShells(): TracedShell[];
}

/** The same host directory as `/tmp`, which is the home of `setup` and of commands. Codex rejects a home in `/tmp`. */
export const AGENT_HOME = '/home/sandbox';
const GUEST_CONFIG_DIRECTORY = '/run/agent';
const SHELL_STARTUP_FILE = `${GUEST_CONFIG_DIRECTORY}/startup.sh`;
const DEFAULT_IDLE_TIMEOUT_MS = 600_000;
const SESSION_ENDED = Symbol('session ended');
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Starts a gateway for one conversation. Each turn is a new process of the unmodified program. */
export async function openAgentSession(
  setup: AgentSetup,
  options: AgentSessionOptions,
): Promise<AgentSession> {
  const { program, modelName, minimal = false, idleTimeoutMs = DEFAULT_IDLE_TIMEOUT_MS } = setup;
  const { sandbox, directory, mcpTools = [], signal } = options;
  const { agent } = program;
  await using resources = new AsyncDisposableStack();
  const stop = new AbortController();
  const timeoutError = new ModelError(
    'timeout',
    `${agent.name} made no model request for ${idleTimeoutMs / 1000} s (it or a command hung, or needs a longer timeout)`,
  );
  let activeRequestCount = 0;
  const idleTimer = setTimeout(
    () => activeRequestCount === 0 && stop.abort(timeoutError),
    Math.min(idleTimeoutMs, MAX_TIMER_MS),
  );
  resources.defer(() => clearTimeout(idleTimer));

  const servers = await startAgentServers(directory, mcpTools, (request) => {
    activeRequestCount++;
    return options.onRequest(request).finally(() => {
      activeRequestCount--;
      idleTimer.refresh();
    });
  });
  resources.use(servers).ended.then(
    () => stop.abort(SESSION_ENDED),
    (error) => stop.abort(error),
  );
  const filesystem = addAgentMounts(options.filesystem, program, directory);
  filesystem.ports = [...(filesystem.ports ?? []), ...servers.ports];
  const mcpServers = Object.fromEntries(
    mcpTools.map(({ server }) => [server, createMcpCommand(server, MCP_PORT)]),
  );
  let turnCount = 0;

  async function runTurn(prompt: string, skillName?: string): Promise<CommandResult | undefined> {
    const resume = turnCount++ > 0;
    const launch = agent.createLaunch({
      ...{ baseUrl: `http://127.0.0.1:${GATEWAY_PORT}`, shellStartupFile: SHELL_STARTUP_FILE },
      ...{ modelName, minimal, mcpServers, prompt, skillName, resume },
    });
    if (!resume) writeConfiguration(join(directory, 'config'), launch, program, options);
    writeFileSync(join(directory, 'config/stdin'), launch.stdin);
    idleTimer.refresh();
    const signals = [stop.signal, ...(signal ? [signal] : [])];
    return sandbox
      .run(renderLaunchCommand(program, launch, resume), filesystem, {
        timeoutMs: MAX_TIMER_MS,
        signal: AbortSignal.any(signals),
      })
      .catch((error) => {
        if (error !== SESSION_ENDED) throw error;
        return undefined;
      });
  }

  const owned = resources.move();
  return {
    runTurn,
    listNewShells: createShellLister(agent, join(directory, 'trace')),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

function addAgentMounts(
  filesystem: SandboxFilesystem,
  { mount }: AgentProgram,
  directory: string,
): SandboxFilesystem {
  const { uid, gid } = statSync(directory);
  for (const name of ['config', 'trace']) mkdirSync(join(directory, name));
  // Codex runs commands in the login shell that this file names, and only Bash is traced.
  writeFileSync(join(directory, 'passwd'), `user:x:${uid}:${gid}::${AGENT_HOME}:/bin/bash\n`);
  const mounts = [
    ...filesystem.mounts,
    ...filesystem.mounts
      .filter(({ guest }) => guest === '/tmp')
      .map((tmp) => ({ ...tmp, guest: AGENT_HOME })),
    mount,
    { host: join(directory, 'passwd'), guest: '/etc/passwd', writable: false },
    { host: join(directory, 'config'), guest: GUEST_CONFIG_DIRECTORY, writable: false },
    { host: join(directory, 'trace'), guest: GUEST_TRACE_DIRECTORY, writable: true },
  ];
  return { ...filesystem, mounts };
}

/** The home's files are copied inside the sandbox, since `setup` may have left symlinks in the home. */
function writeConfiguration(
  directory: string,
  { files, env }: Launch,
  { agent }: AgentProgram,
  { skillDirectories, filesystem }: AgentSessionOptions,
): void {
  const skillsDirectory = join(directory, 'home', agent.skillsDirectory);
  mkdirSync(skillsDirectory, { recursive: true });
  for (const target of skillDirectories) symlinkSync(target, join(skillsDirectory, posix.basename(target)));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, 'home', path)), { recursive: true });
    writeFileSync(join(directory, 'home', path), text);
  }
  writeFileSync(
    join(directory, 'tracer.sh'),
    renderShellTracer(agent, Object.keys(env), [filesystem.cwd, '/tmp']),
  );
  writeFileSync(
    join(directory, 'startup.sh'),
    `if [[ \${BASH_EXECUTION_STRING-} ]]; then . ${GUEST_CONFIG_DIRECTORY}/tracer.sh; fi\n`,
  );
}

/** A case's variables, proxy and stubs are for the model's commands, so the agent itself gets none of them. */
function renderLaunchCommand(
  { executable, searchPath }: AgentProgram,
  launch: Launch,
  resume: boolean,
): string {
  const env = {
    ...createEnvironment(searchPath, '/tmp'),
    ...{ HOME: AGENT_HOME, SHELL: '/bin/bash', BASH_ENV: SHELL_STARTUP_FILE },
    ...launch.env,
  };
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [
    `export -n PWD OLDPWD SHLVL; export -p >${COMMAND_ENVIRONMENT_FILE}`,
    resume ? ':' : `/bin/cp -RP ${GUEST_CONFIG_DIRECTORY}/home/. ${AGENT_HOME} || exit`,
    `exec /usr/bin/env -i ${quote([...variables, executable, ...launch.args])} <${GUEST_CONFIG_DIRECTORY}/stdin ${TRACE_FD}>&-`,
  ].join('\n');
}
