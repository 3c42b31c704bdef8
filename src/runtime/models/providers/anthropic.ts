import Anthropic from '@anthropic-ai/sdk';
import { transformJSONSchema } from '@anthropic-ai/sdk/lib/transform-json-schema';
import type {
  JsonSchema,
  Message,
  ModelReply,
  ModelRequest,
  StopReason,
  ToolCall,
  ToolResult,
} from '../model.ts';
import { ModelError } from '../model-error.ts';
import { createAdapterModel, createIncompleteReplyError, parseCallArguments } from './adapter.ts';
import { getAnsweredBy } from './answered-by.ts';
import {
  getDefaultMaxTokens,
  listUnsupportedSampling,
  type ModelDescription,
  toSamplingFields,
} from './anthropic-sampling.ts';
import type { Connect, Connection } from './connection.ts';
import { addCacheBreakpoint, type MessageContent, normalizeHistory } from './history.ts';
import { fetchModelMetadata } from './listing.ts';
import { matchesServiceError } from './service-error.ts';
import { createTransport, SDK_CLIENT_OPTIONS } from './transport.ts';
import { parseUsage, type ReportedUsage } from './usage.ts';

const STOP_REASONS: Partial<Record<Anthropic.StopReason, StopReason>> = {
  end_turn: 'done',
  tool_use: 'done',
  stop_sequence: 'done',
  max_tokens: 'length',
  refusal: 'refusal',
  schema_enforcement_failed: 'malformed',
};

const SCHEMA_LIMIT_ERROR = /grammar is too large|too complex for compilation|Schemas contains too many/;

export const connectAnthropic: Connect = async (connection) => {
  const { id, name, signal } = connection;
  const options = createTransport(connection, 'https://api.anthropic.com');
  const client = new Anthropic({
    ...options,
    ...SDK_CLIENT_OPTIONS,
    streamIdleTimeout: null,
    openTelemetry: false,
  });
  const metadata = await fetchModelMetadata(connection, {
    retrieve: () => client.models.retrieve(name, {}, { signal }),
    list: () => client.get('/v1/models', { query: { limit: 1000 }, signal }),
  });
  // A compatible server may serve any model.
  const isClaude = !connection.baseUrl || name.includes('claude') || undefined;
  const description = { name, isClaude, metadata };
  const info = {
    endpoint: options.baseURL,
    local: false,
    tools: isClaude,
    schemas: metadata?.capabilities?.structured_outputs?.supported ?? isClaude,
    vision: metadata?.capabilities?.image_input?.supported ?? true,
    contextLength: metadata?.max_input_tokens || undefined,
    sampling: { maxTokens: getDefaultMaxTokens(description) },
    unsupportedSampling: listUnsupportedSampling(description),
  };

  /** Turns whose thinking signature the service has rejected. */
  const staleTurns = new WeakSet<Message>();

  async function sendRequest(request: ModelRequest): Promise<ModelReply> {
    const { onText, signal } = request;
    const turns = request.messages.map((turn) => (staleTurns.has(turn) ? { ...turn, raw: undefined } : turn));
    const messages = normalizeHistory(turns, id, () => info.vision);
    const body = { model: name, ...toBody({ ...request, messages }, description) };
    // Not `messages.create`, which prints a warning for a deprecated model whatever the log level.
    const streamOptions = { body: { ...body, stream: true }, stream: true, signal };
    const result = onText
      ? await readStream(await client.post<StreamEvents>('/v1/messages', streamOptions), onText)
      : await client.post<Anthropic.Message>('/v1/messages', { body, signal });
    return toReply(result, request, connection);
  }

  return createAdapterModel(connection, info, (request) =>
    sendRequest(request).catch((error) => {
      // A thinking signature covers the system prompt and tools, which change with a chat's skills.
      if (matchesServiceError(error, /Invalid `?signature`? in `?thinking/)) {
        for (const turn of request.messages) staleTurns.add(turn);
        return sendRequest(request);
      }
      // Callers also describe the schema in the prompt.
      if (request.schema && matchesServiceError(error, SCHEMA_LIMIT_ERROR))
        return sendRequest({ ...request, schema: undefined });
      throw error;
    }),
  );
};

/** One cache breakpoint follows the tools and system prompt, which trials share. Another follows the history. */
function toBody({ system, messages, tools, schema, sampling = {} }: ModelRequest, model: ModelDescription) {
  const systemBlocks = system.trim() ? [{ type: 'text', text: system }] : [];
  const toolDefinitions = tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters,
  }));
  // A request without tools, such as a judge's, has no later step that would read a cached history.
  const breakpointIndex = tools.length > 0 ? messages.length - 1 : -1;
  const { effort, ...samplingFields } = toSamplingFields(sampling, model);
  const format = schema && toOutputFormat(schema);
  return {
    ...samplingFields,
    ...(systemBlocks.length > 0 && { system: addCacheBreakpoint(systemBlocks) }),
    ...(tools.length > 0 && {
      tools: systemBlocks.length > 0 ? toolDefinitions : addCacheBreakpoint(toolDefinitions),
    }),
    messages: messages.map((message, index) => ({
      role: message.role === 'assistant' ? 'assistant' : 'user',
      content: index === breakpointIndex ? addCacheBreakpoint(toBlocks(message)) : toBlocks(message),
    })),
    output_config: format || effort ? { format, effort } : undefined,
  };
}

/** Undefined if the service cannot express `schema`. It closes every object, which would forbid valid arguments. */
function toOutputFormat(schema: JsonSchema) {
  if (/"additionalProperties":(?!false)/.test(JSON.stringify(schema))) return undefined;
  try {
    return { type: 'json_schema', schema: transformJSONSchema(schema) };
  } catch {
    // A property has no type.
    return undefined;
  }
}

function toBlocks(message: Message): Anthropic.ContentBlockParam[] {
  if (message.role === 'user') return toContent(message);
  if (message.role === 'tool') return message.results.map(toResultBlock);
  if (message.raw) return message.raw.content as Anthropic.ContentBlockParam[];
  const calls = message.calls.map(({ id, name, input }) => ({ type: 'tool_use', id, name, input }) as const);
  return message.text ? [{ type: 'text', text: message.text }, ...calls] : calls;
}

function toResultBlock(result: ToolResult): Anthropic.ToolResultBlockParam {
  return {
    type: 'tool_result',
    tool_use_id: result.callId,
    content: toContent(result),
    is_error: result.isError,
  };
}

function toContent({
  text,
  images = [],
}: MessageContent): (Anthropic.TextBlockParam | Anthropic.ImageBlockParam)[] {
  const imageBlocks = images.map(
    ({ mediaType, base64 }) =>
      ({ type: 'image', source: { type: 'base64', media_type: mediaType, data: base64 } }) as const,
  );
  return [{ type: 'text', text }, ...imageBlocks];
}

type StreamEvents = AsyncIterable<Anthropic.RawMessageStreamEvent>;
type MessageResult = Pick<Anthropic.Message, 'content' | 'stop_reason'> & {
  model?: string;
  usage?: Partial<Anthropic.Usage>;
};

/** Leaves a call's `input` as the streamed JSON text, which may be invalid. */
async function readStream(events: StreamEvents, onText: (delta: string) => void): Promise<MessageResult> {
  const result: MessageResult = { content: [], stop_reason: null };
  for await (const event of events) {
    if (event.type === 'message_stop') return result;
    if (event.type === 'message_start') {
      result.model = event.message.model;
      result.usage = event.message.usage;
    }
    if (event.type === 'content_block_start') result.content[event.index] = event.content_block;
    if (event.type === 'content_block_delta') {
      appendDelta(result.content[event.index], event.delta);
      if (event.delta.type === 'text_delta') onText(event.delta.text);
    }
    if (event.type === 'message_delta') {
      const counts = Object.entries(event.usage ?? {}).filter(([, count]) => count);
      result.usage = { ...result.usage, ...Object.fromEntries(counts) };
      result.stop_reason = event.delta.stop_reason;
    }
  }
  throw createIncompleteReplyError();
}

function appendDelta(block: Anthropic.ContentBlock | undefined, delta: Anthropic.RawContentBlockDelta): void {
  if (block?.type === 'text' && delta.type === 'text_delta') block.text += delta.text;
  if (block?.type === 'thinking' && delta.type === 'thinking_delta') block.thinking += delta.thinking;
  if (block?.type === 'thinking' && delta.type === 'signature_delta') block.signature = delta.signature;
  if (block?.type === 'tool_use' && delta.type === 'input_json_delta') {
    block.input = (typeof block.input === 'string' ? block.input : '') + delta.partial_json;
  }
}

function toReply(result: MessageResult, request: ModelRequest, { id: source, name }: Connection): ModelReply {
  const { content, stop_reason: reason, usage, model } = result;
  const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  if (reason === 'model_context_window_exceeded') {
    const error = new ModelError('too-long', 'The context filled up before the reply was finished.');
    throw Object.assign(error, { usage: parseUsage(toUsage(usage), request, { text, calls: [] }) });
  }
  const stop = reason && STOP_REASONS[reason];
  if (!stop) throw createIncompleteReplyError(reason);

  const calls = content
    .filter((block) => block.type === 'tool_use')
    .map((block) => toCall(block, stop, block === content.at(-1)));
  // The service can return a blank text block, but rejects one in a request.
  const replay = content
    .filter((block) => block.type !== 'text' || block.text.trim())
    .map((block) =>
      block.type === 'tool_use' ? { ...block, input: parseCallArguments(block.input).input } : block,
    );
  return {
    message: { role: 'assistant', text, calls, raw: { source, content: replay } },
    stop,
    usage: parseUsage(toUsage(usage), request, { text, calls }),
    answeredBy: getAnsweredBy(name, model),
  };
}

/** A call that was truncated or violates its schema can still have a parsable `input`. */
function toCall({ id, name, input }: Anthropic.ToolUseBlock, stop: StopReason, isLast: boolean): ToolCall {
  const call = { id, name, ...parseCallArguments(input) };
  if (stop === 'malformed') return { ...call, malformed: "The arguments do not fit the tool's schema." };
  if (stop !== 'done' && isLast) return { ...call, malformed: 'The reply ended in the middle of this call.' };
  return call;
}

function toUsage(usage: MessageResult['usage']): ReportedUsage {
  const cacheRead = usage?.cache_read_input_tokens;
  const cacheWrite = usage?.cache_creation_input_tokens;
  return {
    input: [usage?.input_tokens, cacheRead, cacheWrite],
    output: usage?.output_tokens,
    cacheRead,
    cacheWrite,
  };
}
