import { deriveSeed } from './hash.ts';
import type { ModelReply, StopReason, ToolCall, ToolResult } from './models/model.ts';
import type { Session } from './session.ts';
import type { Skill } from './skills/skill.ts';
import { callTool } from './tools/call.ts';
import { invokeSkill, SKILL_TOOL } from './tools/skill.ts';
import type { ToolOutput } from './tools/tool.ts';

export type TurnEvent =
  | { type: 'text'; delta: string }
  | { type: 'restart' } // discard the streamed text: the reply follows in full
  | { type: 'reply'; reply: ModelReply }
  | { type: 'call'; call: ToolCall }
  | { type: 'result'; call: ToolCall; outcome: ToolOutput };

/** `cut`: stopped by `until`. `steps`: reached `maxSteps` without a final reply. */
export type TurnEnd = StopReason | 'steps';

export interface TurnOptions {
  /** The maximum number of model requests. */
  maxSteps: number;
  /** Loads this skill before the first request, as `/name args` does. */
  invoke?: { skill: Skill; args: string };
  /** Awaited, except for text, so that a listener may change the session before the next model call. */
  onEvent?: (event: TurnEvent) => unknown;
  stream?: boolean;
  /** A stop condition, for a caller that needs one tool call and no text. */
  until?: {
    /** Checked before and after each reply's calls run. If true, the turn ends. */
    isSatisfied(): boolean;
    /** The tools that can satisfy the condition. The last step's calls run only if they use one. */
    tools: string[];
  };
  seed?: number;
  /** Whether the same turn will run again with another seed. */
  mayRepeat?: boolean;
  signal?: AbortSignal;
}

/** The agent loop: requests a reply and runs its calls, until a reply has none. */
export async function runTurn(session: Session, prompt: string, options: TurnOptions): Promise<TurnEnd> {
  const { maxSteps, invoke, onEvent, until, seed, signal } = options;
  const { messages } = session;
  messages.push({ role: 'user', text: prompt });

  if (invoke) {
    const call = { id: `call_${messages.length}_0`, name: SKILL_TOOL, input: { name: invoke.skill.name } };
    messages.push({ role: 'assistant', text: '', calls: [call] });
    await runCalls(session, [call], options, () =>
      invokeSkill(invoke.skill, invoke.args, session.toolkit, { ...session.context, signal }),
    );
  }

  for (let step = 1; step <= maxSteps; step++) {
    const isLastStep = step === maxSteps;
    const reply = await session.model.complete({
      system: session.toolkit.system,
      tools: session.toolkit.specs,
      messages: [...messages],
      sampling: session.sampling,
      seed: seed === undefined ? undefined : deriveSeed([seed, messages.length]),
      mayRepeat: options.mayRepeat,
      signal,
      callsOnly: until && (isLastStep ? until.tools : session.toolkit.specs.map(({ name }) => name)),
      onText: options.stream ? (delta) => onEvent?.({ type: 'text', delta }) : undefined,
      onRestart: () => onEvent?.({ type: 'restart' }),
    });
    // The calls of a truncated or refused reply are unreliable.
    const calls = reply.stop === 'done' ? reply.message.calls : [];
    messages.push(
      reply.stop === 'done' ? reply.message : { role: 'assistant', text: reply.message.text, calls },
    );
    await onEvent?.({ type: 'reply', reply });
    if (calls.length === 0) return reply.stop;
    if (
      until &&
      (until.isSatisfied() || (isLastStep && !calls.some(({ name }) => until.tools.includes(name))))
    )
      return 'cut';
    const outcomes = await runCalls(session, calls, options, (call) =>
      callTool(call, session.toolkit.tools, {
        ...session.context,
        vision: session.model.info.vision,
        signal,
      }),
    );
    if (until && (isLastStep || until.isSatisfied())) return 'cut';
    const finalReplies = outcomes.flatMap(({ finalReply }) => finalReply ?? []);
    if (finalReplies.length === 0) continue;
    const text = [reply.message.text, ...finalReplies].join('\n\n').trim();
    messages.push({ role: 'assistant', text, calls: [] });
    return 'done';
  }
  return 'steps';
}

/** Every call gets a result, even if the turn is interrupted: no provider accepts a history without them. */
async function runCalls(
  { messages }: Session,
  calls: ToolCall[],
  { onEvent, signal }: TurnOptions,
  runCall: (call: ToolCall) => Promise<ToolOutput>,
): Promise<ToolOutput[]> {
  const outcomes: ToolOutput[] = [];
  const results = calls.map(
    ({ id, name }): ToolResult => ({ callId: id, name, text: 'Interrupted.', isError: true }),
  );
  messages.push({ role: 'tool', results });
  for (const [index, call] of calls.entries()) {
    signal?.throwIfAborted();
    await onEvent?.({ type: 'call', call });
    const outcome = await runCall(call);
    const { text, isError = false, images } = outcome;
    results[index] = { callId: call.id, name: call.name, text, isError, ...(images && { images }) };
    await onEvent?.({ type: 'result', call, outcome });
    outcomes.push(outcome);
  }
  return outcomes;
}
