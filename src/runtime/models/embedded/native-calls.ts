import * as z from 'zod';
import type { ToolCall } from '../model.ts';

const callSchema = z.object({ name: z.string(), arguments: z.record(z.string(), z.unknown()) });

/**
 * Parses the calls in `reply`: after each of `markers`, a JSON call or list of calls, and an optional end tag. If any
 * is invalid it returns none, and leaves the text to the protocol layer, which repairs or rejects it.
 */
export function parseNativeCalls(
  reply: string,
  markers: string[],
): { text: string; calls: Omit<ToolCall, 'id'>[] } {
  const markerPattern = markers.map(RegExp.escape).join('|');
  // A marker inside a JSON string is part of an argument.
  const bodyPattern = new RegExp(
    `(?:${markerPattern})((?:"(?:\\\\.|[^"\\\\])*"|(?!${markerPattern}|</tool_call>)[^"])*)`,
    'gs',
  );
  const matches = [...reply.matchAll(bodyPattern)];
  const text = reply.slice(0, matches[0]?.index);
  try {
    const calls = matches.flatMap(([, body = '']) => z.array(callSchema).parse([JSON.parse(body)].flat()));
    return {
      text: matches.length > 0 ? text.trim() : text,
      calls: calls.map((call) => ({ name: call.name, input: call.arguments })),
    };
  } catch {
    return { text: reply.replace(new RegExp(markerPattern, 'g'), '<tool_call>'), calls: [] };
  }
}

/** Wraps `onText` so that it receives only the text before the first of `markers`. */
export function streamUntilMarker(markers: string[], onText: (delta: string) => void) {
  let pending = '';
  /** Text that only resembles the start of a marker is emitted once `isLast` is true. */
  return (delta: string, isLast = false): void => {
    pending += delta;
    let length = 0;
    const mayStartMarker = (): boolean =>
      markers.some((marker) =>
        isLast
          ? pending.startsWith(marker, length)
          : marker.startsWith(pending.slice(length, length + marker.length)),
      );
    while (length < pending.length && !mayStartMarker()) length++;
    if (length > 0) onText(pending.slice(0, length));
    pending = pending.slice(length);
  };
}
