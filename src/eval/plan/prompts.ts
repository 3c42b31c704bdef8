import type { Message, Model, ModelRequest } from '../../runtime/models/model.ts';
import { wrapWithPromptedTools } from '../../runtime/models/protocol/prompted.ts';
import { CONTINUATION_PROMPT } from '../../runtime/models/protocol/scaffolding.ts';
import { NO_USAGE } from '../data/cost.ts';
import type { SentPrompt, StoredPrompt } from '../store/prompts.ts';
import type { PlannedTrial } from './plan.ts';

/** The distinct prompts of `plan`, whose trials must all run in the built-in loop. */
export async function listSentPrompts(plan: PlannedTrial[], plain: boolean): Promise<StoredPrompt[]> {
  const promptsByJson = new Map<string, StoredPrompt>();
  for (const toolkitTrials of Map.groupBy(plan, ({ toolkit }) => toolkit).values()) {
    for (const trials of Map.groupBy(
      toolkitTrials,
      (trial) => `${trial.model.protocol} ${invokesSkill(trial)}`,
    ).values()) {
      const prompt = await capturePrompt(trials[0] as PlannedTrial, plain);
      const { keys } = promptsByJson.getOrInsert(JSON.stringify(prompt), { keys: [], prompt });
      for (const { key } of trials) keys.push(key);
    }
  }
  return [...promptsByJson.values()];
}

const invokesSkill = ({ testCase, trialId }: PlannedTrial): boolean =>
  testCase.kind === 'follow' && trialId.arm === 'skill';

/** Passes a placeholder conversation through the trial's protocol, and records the request instead of sending it. */
async function capturePrompt(trial: PlannedTrial, plain: boolean): Promise<SentPrompt> {
  const { toolkit, model } = trial;
  const calls = invokesSkill(trial) ? [{ id: '', name: 'Skill', input: {} }] : [];
  const messages: Message[] = [{ role: 'assistant', text: '', calls }];
  let request: ModelRequest = { system: toolkit.system, tools: toolkit.specs, messages };
  const complete: Model['complete'] = async (sentRequest) => {
    request = sentRequest;
    return { message: { role: 'assistant', text: '', calls: [] }, stop: 'done', usage: NO_USAGE };
  };
  if (model.protocol !== 'native')
    await wrapWithPromptedTools({ info: model, complete }, model.protocol, plain).complete(request);
  return {
    system: request.system,
    examples: request.messages
      .slice(0, -1)
      .flatMap((message) => (message.role === 'tool' ? [] : { role: message.role, text: message.text })),
    tools: request.tools.map((tool) => ({ ...tool })),
    continuation: model.protocol === 'native' || plain ? undefined : CONTINUATION_PROMPT,
  };
}
