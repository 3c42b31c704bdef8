import * as z from 'zod';
import type { AssistantMessage, ToolResult, Usage } from '../../../../runtime/models/model.ts';
import { ModelError } from '../../../../runtime/models/model-error.ts';
import { truncateLine } from '../../../../runtime/text.ts';

const blockSchema = z.object({
  type: z.string(),
  text: z.string().default(''),
  id: z.string().default(''),
  name: z.string().default(''),
  input: z.record(z.string(), z.unknown()).default({}),
  tool_use_id: z.string().default(''),
  content: z.unknown().optional(),
  is_error: z.boolean().default(false),
});

const tokenCount = z.number().catch(0);

/** The fields that skillgauge reads from any event of `claude --output-format stream-json`. */
const eventSchema = z.object({
  type: z.string(),
  subtype: z.string().optional(),
  tools: z.array(z.string()).default([]),
  parent_tool_use_id: z.string().nullish(),
  message: z
    .object({ id: z.string().optional(), model: z.string().optional(), content: z.array(blockSchema) })
    .optional()
    .catch(undefined),
  is_error: z.boolean().optional(),
  result: z.string().optional(),
  stop_reason: z.string().nullish(),
  api_error_status: z.number().nullish(),
  usage: z
    .object({
      input_tokens: tokenCount,
      output_tokens: tokenCount,
      cache_read_input_tokens: tokenCount,
      cache_creation_input_tokens: tokenCount,
    })
    .optional(),
});

export type StreamEvent = z.output<typeof eventSchema>;

export interface Step {
  message: AssistantMessage;
  results: ToolResult[];
}

/** Throws a `ModelError` if `line` is not an event. */
export function parseEvent(line: string): StreamEvent {
  try {
    return eventSchema.parse(JSON.parse(line));
  } catch {
    throw new ModelError('rejected', `Cannot decode this output of claude-code: ${truncateLine(line)}`);
  }
}

/** The main conversation's replies with their tool results. Each content block of a reply is a separate event. */
export function listSteps(events: StreamEvent[]): Step[] {
  const stepsById = new Map<string | undefined, Step>();
  let step: Step | undefined;
  for (const { type, message, parent_tool_use_id: parentId } of events) {
    // Claude Code reports an API error as a reply from this model.
    if (!message || parentId || message.model === '<synthetic>') continue;
    if (type === 'assistant')
      step = stepsById.getOrInsert(message.id, {
        message: { role: 'assistant', text: '', calls: [] },
        results: [],
      });
    for (const block of message.content) {
      const { id, name, input, tool_use_id: callId, content, is_error: isError } = block;
      if (step && type === 'assistant') step.message.text += block.text;
      if (block.type === 'tool_use')
        step?.message.calls.push({ id, name, input: name === 'Skill' ? { name: input.skill } : input });
      const call =
        block.type === 'tool_result' && step?.message.calls.find((candidate) => candidate.id === callId);
      if (call)
        step?.results.push({
          callId,
          name: call.name,
          isError,
          text: typeof content === 'string' ? content : JSON.stringify(content ?? ''),
        });
    }
  }
  return [...stepsById.values()];
}

export function toUsage(usage: NonNullable<StreamEvent['usage']>): Usage {
  const { cache_read_input_tokens: cacheRead, cache_creation_input_tokens: cacheWrite } = usage;
  return {
    input: usage.input_tokens + cacheRead + cacheWrite,
    output: usage.output_tokens,
    cacheRead,
    cacheWrite,
  };
}
