import type { AgentProgramName } from '../../../../runtime/agents/names.ts';
import {
  type AgentProgram,
  findAgentProgram,
  formatInstallHint,
} from '../../../../runtime/agents/program.ts';
import { AGENTS } from '../../../../runtime/agents/registry.ts';
import type { AgentSetup } from '../../../../runtime/agents/session.ts';
import { InputError } from '../../../../runtime/errors.ts';
import type { ModelCache } from '../../../../runtime/models/cache.ts';
import { tryParseModelId } from '../../../../runtime/models/ids.ts';
import type { Sandbox } from '../../../../runtime/sandbox/sandbox.ts';
import type { OperationContext } from '../../../data/context.ts';
import type { TrialContext } from '../../context.ts';
import { probeAgent } from './probe.ts';

/** An operation such as `tune` opens its runners many times, with one `ModelCache`. */
const cachesByOperation = new WeakMap<
  ModelCache,
  { programs: Map<string, AgentProgram>; probedKeys: Set<string> }
>();

const getCache = ({ modelCache }: OperationContext) =>
  cachesByOperation.getOrInsertComputed(modelCache, () => ({ programs: new Map(), probedKeys: new Set() }));

/** The name that an agent is told for the model `id`: its last path segment, in characters that are safe in a URL. */
export function getAgentModelName(id: string): string {
  const name = tryParseModelId(id)?.name || id;
  return name
    .replace(/^.*\//, '')
    .replace(/[^\w.-]+/g, '-')
    .replace(/^-+/, '');
}

/** Throws an `InputError` if the agent `name` is not installed or does not start. */
export async function loadAgentSetup(
  { name, minimal }: { name: AgentProgramName; minimal?: boolean },
  modelId: string,
  sandbox: Sandbox,
  context: OperationContext,
): Promise<AgentSetup> {
  const agent = AGENTS[name];
  const { programs } = getCache(context);
  const program =
    programs.get(name) ?? (await findAgentProgram(agent, sandbox, context.host, context.signal));
  if (!program)
    throw new InputError(
      'no-agent',
      `${name} is not installed: \`${agent.command}\` is not on PATH.`,
      formatInstallHint(agent),
    );
  programs.set(name, program);
  return { program, modelName: getAgentModelName(modelId), minimal };
}

/** Probes each distinct `setup` once in an operation. */
export async function verifyAgentSetup(
  setup: AgentSetup,
  trialContext: TrialContext,
  context: OperationContext,
): Promise<void> {
  const { probedKeys } = getCache(context);
  const key = [setup.program.agent.name, setup.modelName, setup.minimal].join();
  if (probedKeys.has(key)) return;
  context.emitEvent({ type: 'status', message: `Testing the set-up of ${setup.program.agent.name}` });
  await probeAgent(setup, trialContext, context.emitWarning);
  probedKeys.add(key);
}
