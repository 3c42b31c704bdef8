import { createCallTranslator } from '../../../../runtime/agents/calls.ts';
import type { AgentSession, AgentSetup } from '../../../../runtime/agents/session.ts';
import type { GatewayRequest } from '../../../../runtime/gateway/gateway.ts';
import type { Model, ModelReply } from '../../../../runtime/models/model.ts';
import type { TurnEnd } from '../../../../runtime/turn.ts';
import type { PlannedTrial } from '../../../plan/plan.ts';
import type { RunnerContext } from '../runner.ts';
import { createCommandMatcher } from './commands.ts';
import { createMcpMocks } from './mcp-tools.ts';
import { createPreloader, preloadsSkill } from './preload.ts';
import { createResponder } from './responder.ts';
import { createExitError, openTrialSession } from './session.ts';
import { createTranscript } from './transcript.ts';

/** Runs one trial in an agent program, with one launch for the prompt and one for each of the case's `replies`. */
export async function runAgentTrial(
  setup: AgentSetup,
  model: Pick<Model, 'complete'>,
  trial: PlannedTrial,
  context: RunnerContext,
): Promise<TurnEnd> {
  const { agent } = setup.program;
  const { testCase, toolkit, skill } = trial;
  const mocks = createMcpMocks(testCase);
  const translator = createCallTranslator(agent, mocks.tools);
  const commandMatcher = createCommandMatcher(() => session.listNewShells(), translator.translatePaths);
  const transcript = createTranscript({ agent, translator, commandMatcher, mcpCalls: mocks.calls }, context);
  const responder = createResponder(model, trial, translator, transcript, context);
  const preloadSkill = createPreloader(agent, trial, context);

  async function onRequest(request: GatewayRequest): Promise<ModelReply | undefined> {
    if (mocks.error) throw mocks.error;
    const loadReply = request.origin === 'utility' ? undefined : await preloadSkill(request.request);
    return loadReply ?? responder.answerRequest(request);
  }

  const options = { filesystem: await context.getFilesystem(), mcpTools: mocks.tools, onRequest };
  await using session: AgentSession = await openTrialSession(setup, toolkit.skills, options, context);

  async function runTurn(prompt: string, skillName?: string): Promise<TurnEnd> {
    context.messages.push({ role: 'user', text: prompt });
    const result = await session.runTurn(prompt, skillName).finally(commandMatcher.refreshEffects);
    const end = responder.takeTurnEnd();
    if (end || !result) return end ?? 'cut';
    if (agent.loopMessage?.test(result.output)) return 'steps';
    throw createExitError(setup, result);
  }

  let end = await runTurn(testCase.prompt, preloadsSkill(trial) ? skill.name : undefined);
  for (const reply of testCase.kind === 'follow' ? testCase.replies : [])
    if (end === 'done') end = await runTurn(reply);
  return end;
}
