import type { AssistantMessage, Message, ModelReply, ModelRequest, ToolCall } from '../models/model.ts';
import { joinContent, type WireMessage } from './codecs/codec.ts';

/** The calls sent to the agent, by wire id. Models reuse ids, so the gateway assigns its own. */
export type SentCalls = Map<string, { message: AssistantMessage; call: ToolCall }>;

/** Returns `reply` as the agent receives it, and adds its calls to `sentCalls`. */
export function registerReply(reply: ModelReply, sentCalls: SentCalls): ModelReply {
  const { message } = reply;
  // The calls of a truncated or refused reply are unreliable.
  const calls = (reply.stop === 'done' ? message.calls : []).map((call) => {
    const id = `call_sg${sentCalls.size + 1}`;
    sentCalls.set(id, { message, call });
    return { id, name: call.name, input: call.malformed ? {} : call.input };
  });
  return { ...reply, message: { role: 'assistant', text: message.text, calls } };
}

/**
 * Converts wire messages to turns. Leading system messages form the system prompt, and later ones become user text. A
 * turn whose calls are in `sentCalls` is replaced with the model's original, so that its `raw` signatures are replayed.
 */
export function buildHistory(
  wireMessages: WireMessage[],
  sentCalls: SentCalls,
): Pick<ModelRequest, 'system' | 'messages'> {
  const systemTexts: string[] = [];
  const turns: Message[] = [];
  for (const message of wireMessages) {
    if (message.role !== 'system') appendMessage(turns, message);
    else if (turns.length > 0) appendMessage(turns, { ...message, role: 'user' });
    else systemTexts.push(message.text);
  }
  let callsByWireId = new Map<string, ToolCall>();
  const messages = turns.map((turn): Message => {
    if (turn.role === 'user') return turn;
    if (turn.role === 'assistant') {
      const original = findOriginalTurn(turn, sentCalls);
      callsByWireId = new Map(
        turn.calls.map((call) => [call.id, (original && sentCalls.get(call.id)?.call) ?? call]),
      );
      return original ?? turn;
    }
    const results = turn.results.map((result) => {
      const call = callsByWireId.get(result.callId);
      if (!call) throw new Error(`The tool result "${result.callId}" matches no call in the preceding turn`);
      return { ...result, callId: call.id, name: call.name };
    });
    return { role: 'tool', results };
  });
  return { system: joinContent(systemTexts).text, messages };
}

function findOriginalTurn({ calls }: AssistantMessage, sentCalls: SentCalls): AssistantMessage | undefined {
  const [original, ...others] = new Set(calls.map(({ id }) => sentCalls.get(id)?.message));
  return others.length === 0 && original?.calls.length === calls.length ? original : undefined;
}

/** Merges `message` into the turn that it continues. Tool results precede any user text that is sent among them. */
function appendMessage(turns: Message[], message: Message): void {
  const index = turns.length - (message.role === 'tool' && turns.at(-1)?.role === 'user' ? 2 : 1);
  const turn = turns[index];
  if (turn?.role === 'tool' && message.role === 'tool') {
    turn.results.push(...message.results);
  } else if (turn?.role === 'assistant' && message.role === 'assistant') {
    turn.text = appendParagraph(turn.text, message.text);
    turn.calls.push(...message.calls);
  } else if (turn?.role === 'user' && message.role === 'user') {
    turn.text = appendParagraph(turn.text, message.text);
    if (message.images) turn.images = [...(turn.images ?? []), ...message.images];
  } else {
    turns.splice(index + 1, 0, message);
  }
}

/** Concatenates instead of joining, which would copy `text` for each paragraph. */
const appendParagraph = (text: string, paragraph: string): string =>
  text && paragraph ? `${text}\n\n${paragraph}` : text + paragraph;
