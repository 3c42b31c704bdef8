import { availableParallelism } from 'node:os';
import type { AgentSetup } from '../../../../runtime/agents/session.ts';
import type { ToolModel } from '../../../../runtime/models/protocol/tool-model.ts';
import type { OperationContext } from '../../../data/context.ts';
import { type AgentSelection, listAgents } from '../../../data/runner-id.ts';
import type { TrialContext } from '../../context.ts';
import type { Runner } from '../runner.ts';
import { createAgentRunner } from './runner.ts';
import { loadAgentSetup, verifyAgentSetup } from './setup.ts';

export { chooseAgentSandbox } from '../../../../runtime/agents/program.ts';

export interface AgentRunners {
  /** Returns the runner of the agent program that `base.record` names, if it names one. */
  createRunner(modelId: string, toolModel: ToolModel, base: Omit<Runner, 'runTrial'>): Runner | undefined;
}

/** Finds each agent program, and probes it under the name of each model. It calls no model. */
export async function prepareAgentRunners(
  modelIds: string[],
  options: AgentSelection & { concurrency?: number; timeoutMs?: number },
  trialContext: TrialContext,
  context: OperationContext,
): Promise<AgentRunners> {
  const setups = new Map<string, AgentSetup>();
  for (const { name, minimal } of listAgents(options).filter((agent) => agent !== undefined)) {
    if (name === 'builtin') continue;
    for (const modelId of modelIds)
      setups.set(
        `${name} ${modelId}`,
        await loadAgentSetup({ name, minimal }, modelId, trialContext.sandbox, context),
      );
  }
  for (const setup of setups.values()) await verifyAgentSetup(setup, trialContext, context);
  // Each trial is a process that needs a core to start, and hundreds of megabytes. The runners share the machine.
  const maxConcurrency = Math.max(1, Math.floor((2 * availableParallelism()) / setups.size));

  return {
    createRunner(modelId, toolModel, { record, concurrency }) {
      const setup = setups.get(`${record.agent?.name} ${modelId}`);
      if (!setup || !record.agent) return undefined;
      return createAgentRunner(
        { ...setup, idleTimeoutMs: options.timeoutMs },
        toolModel,
        { ...record, agent: { ...record.agent, version: setup.program.version } },
        options.concurrency ?? Math.min(concurrency, maxConcurrency),
      );
    },
  };
}
