import * as z from 'zod';
import type { Image, ModelReply, StopReason } from '../../models/model.ts';
import {
  type Codec,
  createContentSchema,
  createResultMessage,
  createToolSpec,
  formatEvent,
  joinContent,
  mediaTypeSchema,
  objectSchema,
  type WireMessage,
} from './codec.ts';

const STOP_REASONS: Partial<Record<StopReason, string>> = { length: 'max_tokens', refusal: 'refusal' };
/** Starts a system block that is metadata for Anthropic's service. It varies by prompt, which defeats prefix caches. */
const BILLING_PREFIX = 'x-anthropic-billing-header:';

const textSchema = z.object({ type: z.literal('text'), text: z.string() });
const imageSchema = z.object({
  type: z.literal('image'),
  source: z.object({ media_type: mediaTypeSchema, data: z.string() }),
});
const partSchema = z.discriminatedUnion('type', [textSchema, imageSchema]);

const blockSchema = z.discriminatedUnion('type', [
  textSchema,
  imageSchema,
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: objectSchema }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: createContentSchema(partSchema),
    is_error: z.boolean().optional(),
  }),
]);

const messageSchema = z.object({
  role: z.enum(['user', 'assistant', 'system']),
  content: createContentSchema(blockSchema),
});

const toolSchema = z.object({
  name: z.string(),
  description: z.string().optional(),
  input_schema: objectSchema.optional(),
});

const requestSchema = z.object({
  model: z.string(),
  system: createContentSchema(textSchema),
  messages: z.array(messageSchema).min(1),
  tools: z.array(toolSchema).default([]),
  stream: z.boolean().optional(),
});

export const decodeAnthropic: Codec = (body, { headers }) => {
  const { model, system, messages, tools, stream } = requestSchema.parse(body);
  const metadata = { id: `msg_${crypto.randomUUID()}`, type: 'message', role: 'assistant', model };
  const emptyUsage = { input_tokens: 0, output_tokens: 0 };
  const systemTexts = system.map(({ text }) => text).filter((text) => !text.startsWith(BILLING_PREFIX));
  return {
    modelName: model,
    messages: [
      { role: 'system', ...joinContent(systemTexts) },
      ...messages.flatMap(({ role, content }) => content.map((block) => toMessage(role, block))),
    ],
    tools: tools.map(
      ({ name, description, input_schema: schema }) => schema && createToolSpec(name, description, schema),
    ),
    isStreamed: stream === true,
    isSubagent: headers.has('x-claude-code-agent-id'),
    openingEvent: formatEvent({
      type: 'message_start',
      message: { ...metadata, content: [], stop_reason: null, stop_sequence: null, usage: emptyUsage },
    }),
    keepAliveEvent: formatEvent({ type: 'ping' }),
    encodeEvents,
    encodeResponse: (reply) => ({ ...metadata, ...toResult(reply) }),
  };
};

function toMessage(role: WireMessage['role'], block: z.output<typeof blockSchema>): WireMessage {
  if (block.type === 'tool_result')
    return createResultMessage(block.tool_use_id, joinContent(block.content.map(toPart)), block.is_error);
  if (block.type === 'tool_use')
    return { role: 'assistant', text: '', calls: [{ id: block.id, name: block.name, input: block.input }] };
  const content = joinContent([toPart(block)]);
  if (role === 'assistant') return { role, text: content.text, calls: [] };
  return { role: role === 'user' ? role : 'system', ...content };
}

function toPart(part: z.output<typeof partSchema>): string | Image {
  return part.type === 'text' ? part.text : { mediaType: part.source.media_type, base64: part.source.data };
}

function toResult({ message: { text, calls }, stop, usage }: ModelReply) {
  const callBlocks = calls.map(({ id, name, input }) => ({ type: 'tool_use', id, name, input }) as const);
  return {
    content: text ? [{ type: 'text', text } as const, ...callBlocks] : callBlocks,
    stop_reason: STOP_REASONS[stop] ?? (calls.length > 0 ? 'tool_use' : 'end_turn'),
    stop_sequence: null,
    usage: { input_tokens: usage.input, output_tokens: usage.output },
  };
}

function encodeEvents(reply: ModelReply): string[] {
  const { content, usage, ...stopFields } = toResult(reply);
  const blockEvents = content.flatMap((block, index) => {
    const [emptyFields, delta] =
      block.type === 'text'
        ? [{ text: '' }, { type: 'text_delta', text: block.text }]
        : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
    return [
      { type: 'content_block_start', index, content_block: { ...block, ...emptyFields } },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ];
  });
  return [...blockEvents, { type: 'message_delta', delta: stopFields, usage }, { type: 'message_stop' }].map(
    formatEvent,
  );
}
