import { setTimeout as delay } from 'node:timers/promises';
import { isCodeCall } from '../../../../runtime/agents/calls.ts';
import type {
  AssistantMessage,
  ModelReply,
  ModelRequest,
  ToolCall,
  ToolResult,
} from '../../../../runtime/models/model.ts';
import type { ToolOutput } from '../../../../runtime/tools/tool.ts';
import type { RunnerContext } from '../runner.ts';
import { listOutcomes, type OutcomeSources, type Step } from './outcomes.ts';
import { listToolNames } from './session.ts';

/** Records an agent's conversation as the built-in loop would: in our tool names, and without the agent's own text. */
export interface Transcript {
  /** Returns the reply's calls in our tool names. */
  recordReply(reply: ModelReply): Promise<ToolCall[]>;
  /** Call after `recordReply`, and before the agent receives the reply to `request`. */
  beginCalls(reply: ModelReply, request: ModelRequest): Promise<void>;
  /** Records the results in `request` of the calls that have begun. Returns those calls. */
  recordResults(request: ModelRequest): Promise<ToolCall[]>;
  /** Whether the calls of `reply` have begun, and have no results. */
  isPending(reply: ModelReply): boolean;
}

/** A reply in the transcript, and the results of its calls. */
interface RecordedStep extends Step {
  message: AssistantMessage;
  results: ToolResult[];
}

/** A background command's result can arrive before its shell has started. */
const BACKGROUND_START_MS = 500;

export function createTranscript(
  sources: OutcomeSources,
  { messages, emitEvent }: Pick<RunnerContext, 'messages' | 'emitEvent'>,
): Transcript {
  // The gateway restores the model's own message objects in each request, whereas call ids can repeat.
  const steps = new Map<AssistantMessage, RecordedStep>();
  const pendingMessages = new Set<AssistantMessage>();

  async function recordResult(
    { message, results }: RecordedStep,
    call: ToolCall,
    outcome: ToolOutput,
  ): Promise<void> {
    const { text, isError = false } = outcome;
    results[message.calls.indexOf(call)] = { callId: call.id, name: call.name, text, isError };
    await emitEvent({ type: 'result', call, outcome });
  }

  async function recordStep(step: RecordedStep, results: ToolResult[]): Promise<void> {
    const { calls } = step.message;
    if (calls.some(({ input }) => input.run_in_background || input.is_background))
      await delay(BACKGROUND_START_MS);
    for (const [call, outcome] of listOutcomes(step, results, sources))
      await recordResult(step, call, outcome);
    if (!step.callsBySource.keys().some(isCodeCall)) return;
    // The wire format does not show the MCP calls that code makes.
    for (const { outcome, ...mcpCall } of sources.mcpCalls.splice(0)) {
      const call = { id: `${calls[0]?.id}_mcp${calls.length}`, ...mcpCall };
      calls.push(call);
      await emitEvent({ type: 'call', call });
      await recordResult(step, call, outcome);
    }
  }

  return {
    async recordReply(reply) {
      // The calls of a truncated or refused reply are unreliable.
      const modelCalls = reply.stop === 'done' ? reply.message.calls : [];
      const callsBySource = new Map(modelCalls.map((call) => [call, sources.translator.translateCall(call)]));
      const calls = [...callsBySource.values()].flat();
      const message: AssistantMessage = { role: 'assistant', text: reply.message.text, calls };
      steps.set(reply.message, { message, callsBySource, results: [], toolNames: [] });
      messages.push(message);
      await emitEvent({ type: 'reply', reply: reply.stop === 'done' ? { ...reply, message } : reply });
      return calls;
    },
    async beginCalls(reply, request) {
      const step = steps.get(reply.message) as RecordedStep;
      const { calls } = step.message;
      step.toolNames = listToolNames(request);
      step.results = calls.map(({ id, name }) => ({ callId: id, name, text: 'Interrupted.', isError: true }));
      messages.splice(messages.indexOf(step.message) + 1, 0, { role: 'tool', results: step.results });
      pendingMessages.add(reply.message);
      for (const call of calls) await emitEvent({ type: 'call', call });
    },
    async recordResults(request) {
      const finished = request.messages.flatMap((message, index) => {
        const previous = request.messages[index - 1] as AssistantMessage;
        if (message.role !== 'tool' || !pendingMessages.delete(previous)) return [];
        return { step: steps.get(previous) as RecordedStep, results: message.results };
      });
      for (const { step, results } of finished) await recordStep(step, results);
      if (pendingMessages.size === 0) sources.commandMatcher.discardShells();
      return finished.flatMap(({ step }) => step.message.calls);
    },
    isPending: (reply) => pendingMessages.has(reply.message),
  };
}
