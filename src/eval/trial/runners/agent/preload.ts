import type { Agent } from '../../../../runtime/agents/agent.ts';
import { containsSkillBody } from '../../../../runtime/agents/skill-body.ts';
import type { ModelReply, ModelRequest } from '../../../../runtime/models/model.ts';
import { ModelError } from '../../../../runtime/models/model-error.ts';
import { SKILL_TOOL } from '../../../../runtime/tools/skill.ts';
import type { PlannedTrial } from '../../../plan/plan.ts';
import type { RunnerContext } from '../runner.ts';
import { createLoadCall, createScriptedReply } from './session.ts';

export const preloadsSkill = ({ testCase, trialId }: PlannedTrial): boolean =>
  testCase.kind === 'follow' && trialId.arm === 'skill';

/**
 * Returns a function that takes each request, and ensures that a follow trial's skill is loaded before the model's
 * first call. If the agent's own invocation syntax has not loaded it, the function returns a reply that does.
 */
export function createPreloader(
  agent: Agent,
  trial: PlannedTrial,
  { messages, emitEvent }: RunnerContext,
): (request: ModelRequest) => Promise<ModelReply | undefined> {
  const { skill, testCase } = trial;
  let state: 'invoked' | 'scripted' | 'done' = preloadsSkill(trial) ? 'invoked' : 'done';

  return async (request) => {
    if (state === 'done') return undefined;
    if (!containsSkillBody(request, skill, testCase.prompt)) {
      if (state === 'scripted')
        throw new ModelError(
          'rejected',
          `${agent.name} did not load ${skill.name}; run \`skillgauge lint --for ${agent.name}\``,
        );
      state = 'scripted';
      return createScriptedReply([createLoadCall(agent, skill, request)]);
    }
    state = 'done';
    const call = { id: 'call_1_0', name: SKILL_TOOL, input: { name: skill.name } };
    const result = { callId: call.id, name: call.name, text: skill.body.trim(), isError: false };
    messages.push({ role: 'assistant', text: '', calls: [call] }, { role: 'tool', results: [result] });
    await emitEvent({ type: 'call', call });
    await emitEvent({ type: 'result', call, outcome: result });
    return undefined;
  };
}
