import * as z from 'zod';
import type { Image, JsonSchema, Message, ModelReply, ToolSpec } from '../../models/model.ts';
import type { MessageContent } from '../../models/providers/history.ts';

/** A message as it occurs on the wire: one turn may span several, and tool results have no `name`. */
export type WireMessage = Message | ({ role: 'system' } & MessageContent);

/** A decoded request, and the encoders for its response. */
export interface Exchange {
  modelName: string;
  messages: WireMessage[];
  /** An element is undefined for a hosted tool, which only the vendor's service can run. */
  tools: (ToolSpec | undefined)[];
  isStreamed: boolean;
  isSubagent: boolean;
  /** The reply text for a side request, which needs no model. */
  sideReply?: string;
  /** Stream data to send before the reply is known. */
  openingEvent: string;
  /** Stream data that resets the agent's idle timeout. */
  keepAliveEvent: string;
  encodeEvents(reply: ModelReply): string[];
  encodeResponse(reply: ModelReply): object;
}

/** Throws if `body` is invalid, or has content that a `ModelRequest` cannot represent. */
export type Codec = (body: unknown, request: Request) => Exchange;

const MAX_GRAMMAR_REPETITIONS = 2000;

export const objectSchema = z.record(z.string(), z.unknown());
export const mediaTypeSchema = z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']);

export const imageUrlSchema = z
  .templateLiteral(['data:', mediaTypeSchema, ';base64,', z.string()], 'Expected the data URL of an image')
  .transform(
    (url): Image => ({
      mediaType: url.slice('data:'.length, url.indexOf(';')) as Image['mediaType'],
      base64: url.slice(url.indexOf(',') + 1),
    }),
  );

/** An array of `partSchema`. A string is shorthand for one text part, whose type is `textType`. */
export const createContentSchema = <Part extends z.ZodType>(partSchema: Part, textType = 'text') =>
  z.preprocess(
    (content) => (typeof content === 'string' ? [{ type: textType, text: content }] : (content ?? [])),
    z.array(partSchema),
  );

export function joinContent(parts: (string | Image)[]): MessageContent {
  const images = parts.filter((part) => typeof part !== 'string');
  const text = parts.filter((part) => typeof part === 'string' && part).join('\n\n');
  return { text, ...(images.length > 0 && { images }) };
}

export function createResultMessage(callId: string, content: MessageContent, isError = false): WireMessage {
  return { role: 'tool', results: [{ callId, name: '', isError, ...content }] };
}

/** Whether some model servers reject a tool schema that has this keyword. The agent still validates each call. */
function isUnportableKeyword(key: string, value: unknown): boolean {
  // llama.cpp compiles schemas to a grammar, which allows neither long repetitions nor class escapes.
  if (key === 'maxLength') return typeof value === 'number' && value >= MAX_GRAMMAR_REPETITIONS;
  if (key === 'pattern') return typeof value === 'string' && /\\[sdw]/i.test(value);
  // `$schema` is invalid in a nested schema, and `encrypted` is Codex's extension.
  return (key === '$schema' || key === 'encrypted') && typeof value !== 'object';
}

export function createToolSpec(
  name: string,
  description: string | null | undefined,
  schema: JsonSchema | null | undefined,
): ToolSpec {
  const parameters = JSON.parse(JSON.stringify(schema ?? {}), (key, value) =>
    isUnportableKeyword(key, value) ? undefined : value,
  );
  return {
    name,
    description: description ?? '',
    parameters: { type: 'object', properties: {}, ...parameters },
  };
}

/** Formats a server-sent event. It is named after `data.type`, if that exists. */
export function formatEvent(data: Record<string, unknown>): string {
  return `${data.type ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`;
}
