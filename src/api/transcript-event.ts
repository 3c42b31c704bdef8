import type { RunEvent } from '../eval/data/context.ts';
import type { ToolCall } from '../runtime/models/model.ts';
import { ASK_TOOL, parseQuestions, type Question } from '../runtime/tools/ask.ts';
import type { TurnEvent } from '../runtime/turn.ts';

/** A turn's event as a page shows it: JSON, without images or provider data. All text is untrusted. */
export type TranscriptEvent =
  | Extract<TurnEvent, { type: 'text' | 'restart' }>
  | { type: 'reply' | 'notice' | 'error'; text: string }
  /** Transient: the next event replaces it. */
  | { type: 'activity'; text: string }
  | { type: 'call'; name: string; input: ToolCall['input'] }
  /** The result of the last call. `skillName` is the skill that it loaded. */
  | { type: 'result'; text: string; isError: boolean; skillName?: string; questions?: Question[] };

export function convertTurnEvent(event: TurnEvent): TranscriptEvent {
  if (event.type === 'reply') return { type: 'reply', text: event.reply.message.text };
  if (event.type === 'call') return { type: 'call', name: event.call.name, input: event.call.input };
  if (event.type !== 'result') return event;
  const { text, isError = false, effect, finalReply } = event.outcome;
  return {
    type: 'result',
    text,
    isError,
    skillName: effect?.type === 'skill' ? effect.name : undefined,
    questions: finalReply && event.call.name === ASK_TOOL ? parseQuestions(event.call.input) : undefined,
  };
}

/** Returns undefined for an event that a transcript does not show. */
export function convertRunEvent(event: RunEvent): TranscriptEvent | undefined {
  switch (event.type) {
    case 'status':
    case 'warning':
      return { type: 'notice', text: event.message };
    case 'retry':
      return { type: 'activity', text: `${event.reason} Retrying in ${Math.ceil(event.delayMs / 1000)} s.` };
    case 'download':
      return {
        type: 'activity',
        text: `Downloading ${event.repository}: ${Math.floor((100 * event.done) / event.total)}%`,
      };
    default:
      return undefined;
  }
}
