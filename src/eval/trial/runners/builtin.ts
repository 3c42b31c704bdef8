import { wrapWithCacheWarming } from '../../../runtime/models/cache-warming.ts';
import type { ToolModel } from '../../../runtime/models/protocol/tool-model.ts';
import type { Session } from '../../../runtime/session.ts';
import { runTurn, type TurnEvent } from '../../../runtime/turn.ts';
import type { Price } from '../../data/cost.ts';
import { LOADING_TOOLS } from '../skill-access.ts';
import type { Runner } from './runner.ts';

/** Runs trials in our own agent loop, the one that `chat` uses. */
export function createBuiltinRunner(
  toolModel: ToolModel,
  price: Price | undefined,
  concurrency: number,
): Runner {
  const { info, protocol, help } = toolModel;
  const model = info.local ? toolModel : wrapWithCacheWarming(toolModel);
  return {
    record: { ...info, protocol, help, price },
    concurrency,
    async runTrial(trial, { sandbox, getFilesystem, signal, messages, emitEvent, hasFired }) {
      const { testCase, toolkit, sampling, seed, mayRepeat, maxSteps } = trial;
      const replies = (testCase.kind === 'follow' ? testCase.replies : []).values();
      const session: Session = {
        model,
        toolkit,
        context: { sandbox, getFilesystem, state: {}, askUser: async () => replies.next().value },
        messages,
        sampling,
      };
      let stepCount = 0;
      const onEvent = (event: TurnEvent): Promise<void> => {
        if (event.type === 'reply') stepCount++;
        return emitEvent(event);
      };
      const options = { onEvent, seed, mayRepeat, signal, maxSteps };
      if (trial.isLive) return runTurn(session, testCase.prompt, { ...options, stream: true });
      if (testCase.kind === 'trigger')
        return runTurn(session, testCase.prompt, {
          ...options,
          until: { isSatisfied: hasFired, tools: LOADING_TOOLS },
        });

      const invoke =
        trial.trialId.arm === 'skill' ? { skill: trial.skill, args: testCase.prompt } : undefined;
      let end = await runTurn(session, testCase.prompt, { ...options, invoke });
      for (const reply of replies) {
        if (end === 'done')
          end = await runTurn(session, reply, { ...options, maxSteps: maxSteps - stepCount });
      }
      return end;
    },
  };
}
