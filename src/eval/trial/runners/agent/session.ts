import { posix } from 'node:path';
import type { Agent, CallTemplate } from '../../../../runtime/agents/agent.ts';
import {
  AGENT_HOME,
  type AgentSession,
  type AgentSessionOptions,
  type AgentSetup,
  openAgentSession,
} from '../../../../runtime/agents/session.ts';
import type { GatewayRequest } from '../../../../runtime/gateway/gateway.ts';
import type { ModelReply, ModelRequest } from '../../../../runtime/models/model.ts';
import { ModelError } from '../../../../runtime/models/model-error.ts';
import type { CommandResult } from '../../../../runtime/sandbox/sandbox.ts';
import { SKILL_FILE, type Skill } from '../../../../runtime/skills/skill.ts';
import { removeDirectory } from '../../../../runtime/temporary-directory.ts';
import { truncateLine } from '../../../../runtime/text.ts';
import { NO_USAGE } from '../../../data/cost.ts';
import { getGuestDirectory } from '../../../plan/snapshot.ts';
import type { TrialContext } from '../../context.ts';
import { createWorkspace } from '../../workspace.ts';

type SessionOptions = Pick<AgentSessionOptions, 'filesystem' | 'mcpTools' | 'onRequest'>;

/** A scripted session runs no slow command, so only start-up takes time. */
const SCRIPTED_TIMEOUT_MS = 180_000;

/** Opens a session in which the agent has `skills`. Its host directory is removed on disposal. */
export async function openTrialSession(
  setup: AgentSetup,
  skills: Skill[],
  options: SessionOptions,
  { sandbox, mountPool, signal }: Pick<TrialContext, 'sandbox' | 'mountPool' | 'signal'>,
): Promise<AgentSession> {
  await using resources = new AsyncDisposableStack();
  const directory = resources.adopt(mountPool.createDirectory(), (path) => void removeDirectory(path));
  const skillDirectories = skills.map(getGuestDirectory);
  const session = resources.use(
    await openAgentSession(setup, { ...options, sandbox, signal, directory, skillDirectories }),
  );
  const owned = resources.move();
  return { ...session, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

/**
 * Runs the agent on `prompt` in an empty workspace, with at least one skill, until `onRequest` returns undefined.
 * Rejects with a `ModelError` if the agent exits first.
 */
export async function runScriptedSession(
  setup: AgentSetup,
  skills: Skill[],
  prompt: string,
  onRequest: (request: GatewayRequest, session: AgentSession) => ModelReply | undefined,
  context: TrialContext,
): Promise<void> {
  using workspace = createWorkspace({ files: {}, stubs: {} }, skills, skills[0] as Skill, context);
  const options: SessionOptions = {
    filesystem: await workspace.getFilesystem(),
    onRequest: async (request) =>
      request.origin === 'utility' ? createScriptedReply([], 'Done.') : onRequest(request, session),
  };
  await using session: AgentSession = await openTrialSession(
    { ...setup, idleTimeoutMs: SCRIPTED_TIMEOUT_MS },
    skills,
    options,
    context,
  );
  const result = await session.runTurn(prompt);
  if (result) throw createExitError(setup, result);
}

/** What the agent sends its model first, given `skills`. No model is called. */
export async function captureFirstRequest(
  setup: AgentSetup,
  skills: Skill[],
  context: TrialContext,
): Promise<GatewayRequest> {
  let firstRequest: GatewayRequest | undefined;
  const storeRequest = (request: GatewayRequest): undefined => {
    firstRequest = request;
  };
  await runScriptedSession(setup, skills, 'Hello.', storeRequest, context);
  return firstRequest as GatewayRequest;
}

export function createScriptedReply(templates: CallTemplate[], text = ''): ModelReply {
  const calls = templates.map((template, index) => ({ id: `call_scripted_${index}`, ...template }));
  return { message: { role: 'assistant', text, calls }, stop: 'done', usage: NO_USAGE };
}

/** The call with which the model of `request` loads `skill`. */
export function createLoadCall(agent: Agent, skill: Skill, request: ModelRequest): CallTemplate {
  const file = posix.join(
    AGENT_HOME,
    agent.skillsDirectory,
    posix.basename(getGuestDirectory(skill)),
    SKILL_FILE,
  );
  return agent.createLoadCall(skill.name, file, listToolNames(request));
}

export const listToolNames = ({ tools }: ModelRequest): string[] => tools.map(({ name }) => name);

export function createExitError({ program }: AgentSetup, { exitCode, output }: CommandResult): ModelError {
  const text = output.replace(/^\s+at .*$/gm, '').trim();
  const detail = text && `: ${truncateLine(text.slice(-300), 300)}`;
  return new ModelError(
    'rejected',
    `${program.agent.name} exited with ${exitCode} before the model had finished${detail}`,
  );
}
