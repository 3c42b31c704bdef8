import * as z from 'zod';
import type { ModelReply, StopReason } from '../../models/model.ts';
import { parseCallArguments } from '../../models/providers/adapter.ts';
import {
  type Codec,
  createContentSchema,
  createResultMessage,
  createToolSpec,
  formatEvent,
  imageUrlSchema,
  joinContent,
  objectSchema,
  type WireMessage,
} from './codec.ts';

const FINISH_REASONS: Partial<Record<StopReason, string>> = { length: 'length', refusal: 'content_filter' };
const KEEP_ALIVE_COMMENT = ': keep-alive\n\n';

const content = createContentSchema(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('text'), text: z.string() }).transform(({ text }) => text),
    z
      .object({ type: z.literal('image_url'), image_url: z.object({ url: imageUrlSchema }) })
      .transform((part) => part.image_url.url),
  ]),
).transform(joinContent);

const callSchema = z
  .object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) })
  .transform(({ id, function: call }) => ({ id, name: call.name, ...parseCallArguments(call.arguments) }));

const messageSchema = z.discriminatedUnion('role', [
  z.object({ role: z.enum(['system', 'developer', 'user']), content }),
  z.object({ role: z.literal('assistant'), content, tool_calls: z.array(callSchema).nullish() }),
  z.object({ role: z.literal('tool'), content, tool_call_id: z.string() }),
]);

const functionSchema = z.object({
  name: z.string(),
  description: z.string().nullish(),
  parameters: objectSchema.nullish(),
});

const requestSchema = z.object({
  model: z.string(),
  messages: z.array(messageSchema).min(1),
  tools: z.array(z.object({ function: functionSchema })).default([]),
  stream: z.boolean().nullish(),
});

export const decodeChatCompletions: Codec = (body, { headers }) => {
  const { model, messages, tools, stream } = requestSchema.parse(body);
  const metadata = { id: `chatcmpl-${crypto.randomUUID()}`, created: 0, model };
  const formatChunk = (fields: object): string =>
    formatEvent({ ...metadata, object: 'chat.completion.chunk', ...fields });
  const isTitleRequest =
    tools.length === 0 && messages[0]?.content.text.startsWith('You are a title generator');
  return {
    modelName: model,
    messages: messages.map(toMessage),
    tools: tools.map(({ function: tool }) => createToolSpec(tool.name, tool.description, tool.parameters)),
    isStreamed: stream === true,
    isSubagent: headers.has('x-parent-session-id'),
    sideReply: isTitleRequest ? 'Untitled' : undefined,
    openingEvent: KEEP_ALIVE_COMMENT,
    keepAliveEvent: KEEP_ALIVE_COMMENT,
    encodeEvents(reply) {
      const { message, ...choice } = toChoice(reply);
      return [
        formatChunk({ choices: [{ ...choice, delta: message }], usage: toUsage(reply) }),
        'data: [DONE]\n\n',
      ];
    },
    encodeResponse: (reply) => ({
      ...metadata,
      object: 'chat.completion',
      choices: [toChoice(reply)],
      usage: toUsage(reply),
    }),
  };
};

function toMessage(message: z.output<typeof messageSchema>): WireMessage {
  if (message.role === 'tool') return createResultMessage(message.tool_call_id, message.content);
  if (message.role === 'assistant')
    return { role: 'assistant', text: message.content.text, calls: message.tool_calls ?? [] };
  return { role: message.role === 'user' ? 'user' : 'system', ...message.content };
}

function toChoice({ message: { text, calls }, stop }: ModelReply) {
  const toolCalls = calls.map(({ id, name, input }, index) => ({
    index,
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }));
  return {
    index: 0,
    message: { role: 'assistant', content: text, tool_calls: calls.length > 0 ? toolCalls : undefined },
    finish_reason: FINISH_REASONS[stop] ?? (calls.length > 0 ? 'tool_calls' : 'stop'),
  };
}

function toUsage({ usage: { input, output } }: ModelReply): object {
  return { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
}
