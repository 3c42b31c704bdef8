import type { ConversationEvent } from '../../../api/conversation.ts';

type EventOf<Type> = ConversationEvent & { type: Type };

export type CallEntry = EventOf<'call'> & { result?: EventOf<'result'>; isInterrupted?: boolean };

/** One item of a transcript. */
export type Entry =
  { type: 'user' | 'reply' | 'notice' | 'error' | 'output'; text: string } | EventOf<'decision'> | CallEntry;

/** Folds streamed text into its reply, each result into its call, and a command's lines into one output. */
export function listEntries(events: ConversationEvent[]): Entry[] {
  let entries: Entry[] = [];
  let streamedReply: { type: 'reply'; text: string } | undefined;
  let pendingCall: CallEntry | undefined;

  function setReplyText(text: string): void {
    if (!streamedReply) {
      streamedReply = { type: 'reply', text };
      entries.push(streamedReply);
    }
    streamedReply.text = text;
  }

  for (const event of events) {
    const lastEntry = entries.at(-1);
    switch (event.type) {
      case 'text':
        setReplyText((streamedReply?.text ?? '') + event.delta);
        break;
      case 'restart':
      case 'reply':
        setReplyText(event.type === 'reply' ? event.text : '');
        streamedReply = undefined;
        break;
      case 'call':
        pendingCall = { ...event };
        entries.push(pendingCall);
        break;
      case 'result':
        if (pendingCall) pendingCall.result = event;
        pendingCall = undefined;
        break;
      case 'end':
        if (pendingCall) pendingCall.isInterrupted = true;
        if (event.isCancelled) entries.push({ type: 'notice', text: 'Stopped.' });
        [streamedReply, pendingCall] = [undefined, undefined];
        break;
      case 'clear':
        entries = [];
        break;
      case 'activity':
        break;
      default:
        if (event.type === 'output' && lastEntry?.type === 'output') lastEntry.text += `\n${event.text}`;
        else entries.push({ ...event });
    }
  }
  return entries.filter((entry) => entry.type !== 'reply' || entry.text.trim());
}

/** What a running turn is waiting for. */
export function describeActivity(events: ConversationEvent[]): string {
  const event = events.at(-1);
  if (event?.type === 'activity') return event.text;
  if (event?.type === 'call') return `Running ${event.name}`;
  return event?.type === 'text' ? 'Replying' : 'Working';
}
