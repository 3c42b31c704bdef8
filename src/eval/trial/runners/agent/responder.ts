import { posix } from 'node:path';
import type { CallTranslator } from '../../../../runtime/agents/calls.ts';
import { containsSkillBody } from '../../../../runtime/agents/skill-body.ts';
import type { GatewayRequest } from '../../../../runtime/gateway/gateway.ts';
import { createListingClassifier, extractListing } from '../../../../runtime/gateway/listing.ts';
import { deriveSeed } from '../../../../runtime/hash.ts';
import type { Model, ModelReply, ModelRequest, ToolCall } from '../../../../runtime/models/model.ts';
import { ModelError } from '../../../../runtime/models/model-error.ts';
import type { TurnEnd } from '../../../../runtime/turn.ts';
import type { PlannedTrial } from '../../../plan/plan.ts';
import { findRequestedSkill, LOADING_TOOLS } from '../../skill-access.ts';
import type { RunnerContext } from '../runner.ts';
import { listToolNames } from './session.ts';
import type { Transcript } from './transcript.ts';

/** Answers one trial's requests with the model, under the built-in loop's limits and rules for ending a turn. */
export interface Responder {
  /** Returns undefined once the trial is over. */
  answerRequest(request: GatewayRequest): Promise<ModelReply | undefined>;
  /** Returns and resets how the turn ended. Undefined if the model had not finished. */
  takeTurnEnd(): TurnEnd | undefined;
}

export function createResponder(
  model: Pick<Model, 'complete'>,
  { testCase, toolkit, skill, sampling, seed, mayRepeat, maxSteps }: PlannedTrial,
  { translateName }: CallTranslator,
  transcript: Transcript,
  { emitEvent, hasFired }: RunnerContext,
): Responder {
  const isTrigger = testCase.kind === 'trigger';
  let stepCount = 0;
  let utilityCount = 0;
  let lastMainReply: ModelReply | undefined;
  let end: TurnEnd | undefined;

  function endTrial(reason: TurnEnd): undefined {
    end = reason;
  }

  /** A call that requests a skill counts once the body arrives, since the agent may have rejected that skill. */
  async function confirmLoads(calls: ToolCall[], request: ModelRequest): Promise<void> {
    for (const requested of calls.flatMap((call) => findRequestedSkill(call, toolkit) ?? []))
      if (containsSkillBody(request, requested, testCase.prompt))
        await emitEvent({ type: 'skill-loaded', name: requested.name });
  }

  async function answerUtilityRequest(request: ModelRequest): Promise<ModelReply | undefined> {
    if (++utilityCount > maxSteps) return endTrial('steps');
    const reply = await model.complete({ ...request, sampling, seed });
    await emitEvent({ type: 'usage', usage: reply.usage });
    return reply;
  }

  async function requestReply(request: ModelRequest, step: number): Promise<ModelReply> {
    const toolNames = listToolNames(request);
    if (step === 1) {
      const directoryName = posix.basename(toolkit.guestDir(skill));
      const shown = isTrigger ? createListingClassifier(request)(skill, directoryName) : undefined;
      await emitEvent({
        type: 'first-request',
        toolNames: toolNames.map(translateName),
        shown,
        listing: extractListing(request),
      });
    }
    const decisiveNames = toolNames.filter(
      (name) => step < maxSteps || LOADING_TOOLS.includes(translateName(name)),
    );
    const callsOnly = isTrigger ? decisiveNames : undefined;
    return model.complete({ ...request, sampling, mayRepeat, callsOnly, seed: deriveSeed([seed, step]) });
  }

  async function runStep({ request, origin }: GatewayRequest): Promise<ModelReply | undefined> {
    const step = ++stepCount;
    const reply = await requestReply(request, step);
    const calls = await transcript.recordReply(reply);
    if (origin === 'main') lastMainReply = reply;
    if (calls.length === 0) {
      // A skill with `context: fork` runs in a subagent that no call started.
      if (origin === 'main' || !lastMainReply) end = reply.stop;
      // The agent decides what follows a subagent's reply, an empty reply, or a follow trial's reply.
      const isDecided = reply.stop !== 'done' || (isTrigger && reply.message.text.trim() !== '');
      return origin === 'main' && isDecided ? undefined : reply;
    }
    if (isTrigger && step === maxSteps && !calls.some(({ name }) => LOADING_TOOLS.includes(name)))
      return endTrial('cut');
    if (origin === 'main') end = undefined;
    await transcript.beginCalls(reply, request);
    return reply;
  }

  return {
    async answerRequest(gatewayRequest) {
      const { request, origin } = gatewayRequest;
      await confirmLoads(await transcript.recordResults(request), request);
      if (isTrigger && hasFired()) return endTrial('cut');
      if (origin === 'utility') return answerUtilityRequest(request);
      if (origin === 'main' && lastMainReply && transcript.isPending(lastMainReply))
        throw new ModelError('rejected', "the agent's request lacks the results of the model's last calls");
      return stepCount < maxSteps ? runStep(gatewayRequest) : endTrial(isTrigger ? 'cut' : 'steps');
    },
    takeTurnEnd() {
      const turnEnd = end;
      end = undefined;
      return turnEnd;
    },
  };
}
