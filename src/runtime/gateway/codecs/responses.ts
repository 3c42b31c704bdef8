import * as z from 'zod';
import type { ModelReply, StopReason } from '../../models/model.ts';
import { parseCallArguments } from '../../models/providers/adapter.ts';
import {
  type Codec,
  createContentSchema,
  createResultMessage,
  formatEvent,
  imageUrlSchema,
  joinContent,
  type WireMessage,
} from './codec.ts';
import {
  getQualifiedName,
  type ResponsesTool,
  toCallItem,
  toolListSchema,
  toToolSpec,
} from './responses-tools.ts';

const INCOMPLETE_REASONS: Partial<Record<StopReason, string>> = {
  length: 'max_output_tokens',
  refusal: 'content_filter',
};

const content = createContentSchema(
  z.discriminatedUnion('type', [
    z.object({ type: z.enum(['input_text', 'output_text']), text: z.string() }).transform(({ text }) => text),
    z
      .object({ type: z.literal('input_image'), image_url: imageUrlSchema })
      .transform((part) => part.image_url),
    // A message between Codex agents. Only OpenAI's service encrypts it, so here it is the model's plain text.
    z
      .object({ type: z.literal('encrypted_content'), encrypted_content: z.string() })
      .transform((part) => part.encrypted_content),
  ]),
  'input_text',
).transform(joinContent);

const callFields = { call_id: z.string(), name: z.string().optional(), namespace: z.string().nullish() };

const itemSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('message').optional(),
    role: z.enum(['system', 'developer', 'user', 'assistant']),
    content,
  }),
  z.object({ type: z.literal('agent_message'), content }),
  z.object({ type: z.enum(['function_call', 'tool_search_call']), ...callFields, arguments: z.unknown() }),
  z.object({ type: z.literal('custom_tool_call'), ...callFields, input: z.string() }),
  z.object({
    type: z.enum(['function_call_output', 'custom_tool_call_output']),
    call_id: z.string(),
    output: content,
  }),
  z.object({ type: z.literal('tool_search_output'), call_id: z.string(), tools: toolListSchema }),
  z.object({ type: z.literal('additional_tools'), tools: toolListSchema }),
]);

const requestSchema = z.object({
  model: z.string(),
  instructions: z.string().nullish(),
  input: z.preprocess(
    (input) => (typeof input === 'string' ? [{ role: 'user', content: input }] : input),
    z.array(itemSchema).min(1),
  ),
  previous_response_id: z.null('The gateway does not store responses').optional(),
  tools: toolListSchema.default([]),
  stream: z.boolean().nullish(),
});

export const decodeResponses: Codec = (body, { headers }) => {
  const { model, instructions, input, stream, ...request } = requestSchema.parse(body);
  const tools = [...request.tools, ...input.flatMap((item) => ('tools' in item ? item.tools : []))];
  const metadata = { id: `resp_${crypto.randomUUID()}`, object: 'response', created_at: 0, model };
  const response = { ...metadata, status: 'in_progress', output: [] };
  return {
    modelName: model,
    messages: [{ role: 'system', text: instructions ?? '' }, ...input.flatMap(toMessage)],
    tools: tools.map(toToolSpec),
    isStreamed: stream === true,
    isSubagent: headers.has('x-openai-subagent'),
    openingEvent: formatEvent({ type: 'response.created', response }),
    // Codex's idle timeout ignores comments.
    keepAliveEvent: formatEvent({ type: 'response.in_progress', response }),
    encodeEvents(reply) {
      const result = toResult(reply, tools);
      const itemEvents = result.output.flatMap((item, index) =>
        ['added', 'done'].map((phase) => ({
          type: `response.output_item.${phase}`,
          output_index: index,
          item,
        })),
      );
      const lastEvent = { type: `response.${result.status}`, response: { ...metadata, ...result } };
      return [...itemEvents, lastEvent].map(formatEvent);
    },
    encodeResponse: (reply) => ({ ...metadata, ...toResult(reply, tools) }),
  };
};

function toMessage(item: z.output<typeof itemSchema>): WireMessage | [] {
  switch (item.type) {
    case 'additional_tools':
      return [];
    case 'agent_message':
      return { role: 'user', ...item.content };
    case 'function_call':
    case 'tool_search_call':
    case 'custom_tool_call': {
      const input = item.type === 'custom_tool_call' ? { input: item.input } : item.arguments;
      const call = { id: item.call_id, name: getQualifiedName(item), ...parseCallArguments(input) };
      return { role: 'assistant', text: '', calls: [call] };
    }
    case 'function_call_output':
    case 'custom_tool_call_output':
      return createResultMessage(item.call_id, item.output);
    case 'tool_search_output':
      return createResultMessage(item.call_id, {
        text: `Tools found: ${item.tools.map(getQualifiedName).join(', ') || 'none'}`,
      });
    default:
      if (item.role === 'assistant') return { role: 'assistant', text: item.content.text, calls: [] };
      return { role: item.role === 'user' ? 'user' : 'system', ...item.content };
  }
}

function toResult({ message: { text, calls }, stop, usage }: ModelReply, tools: ResponsesTool[]) {
  const reason = INCOMPLETE_REASONS[stop];
  const textItem = {
    type: 'message',
    id: `msg_${crypto.randomUUID()}`,
    role: 'assistant',
    status: 'completed',
    content: [{ type: 'output_text', text, annotations: [] }],
  };
  return {
    status: reason ? 'incomplete' : 'completed',
    incomplete_details: reason ? { reason } : null,
    output: [...(text ? [textItem] : []), ...calls.map((call) => toCallItem(call, tools))],
    usage: {
      input_tokens: usage.input,
      output_tokens: usage.output,
      total_tokens: usage.input + usage.output,
    },
  };
}
