import * as z from 'zod';
import type { ToolCall, ToolSpec } from '../../models/model.ts';
import { createToolSpec, objectSchema } from './codec.ts';

const DEFAULT_NAMESPACE = 'functions';
export const TOOL_SEARCH = 'tool_search';

const toolFields = z.object({
  type: z.string(),
  name: z.string().optional(),
  description: z.string().nullish(),
  parameters: objectSchema.nullish(),
  execution: z.string().optional(),
  format: z.object({ syntax: z.string().optional(), definition: z.string().optional() }).optional(),
});

export type ResponsesTool = z.output<typeof toolFields> & { namespace?: string };

/** Replaces each namespace with its tools. */
export const toolListSchema = z
  .array(toolFields.extend({ tools: z.array(toolFields).optional() }))
  .transform((tools) =>
    tools.flatMap<ResponsesTool>(
      (tool) => tool.tools?.map((member) => ({ ...member, namespace: tool.name })) ?? tool,
    ),
  );

export function getQualifiedName({
  name = TOOL_SEARCH,
  namespace,
}: {
  name?: string;
  namespace?: string | null;
}): string {
  return namespace && namespace !== DEFAULT_NAMESPACE ? `${namespace.replace(/__$/, '')}__${name}` : name;
}

/** Returns undefined for a hosted tool. A free-text (`custom`) tool becomes a function with one parameter, `input`. */
export function toToolSpec(tool: ResponsesTool): ToolSpec | undefined {
  const { type, description, parameters, execution, format } = tool;
  if (type === 'function' || (type === TOOL_SEARCH && execution === 'client'))
    return createToolSpec(getQualifiedName(tool), description, parameters);
  if (type !== 'custom') return undefined;
  const grammar = format?.definition && `It must match this ${format.syntax} grammar:\n${format.definition}`;
  const paragraphs = [description, 'Pass the raw text as the `input` argument.', grammar];
  return createToolSpec(getQualifiedName(tool), paragraphs.filter(Boolean).join('\n\n'), {
    properties: { input: { type: 'string' } },
    required: ['input'],
  });
}

/** A call to a tool that is not in `tools` is encoded as a function call, which the agent answers with an error. */
export function toCallItem({ id, name, input }: ToolCall, tools: ResponsesTool[]): object {
  const tool = tools.find((candidate) => getQualifiedName(candidate) === name && toToolSpec(candidate));
  const item = { call_id: id, status: 'completed' };
  if (tool?.type === TOOL_SEARCH)
    return { ...item, type: 'tool_search_call', execution: 'client', arguments: input };
  const namedItem = { ...item, name: tool?.name ?? name, namespace: tool?.namespace };
  return tool?.type === 'custom'
    ? { ...namedItem, type: 'custom_tool_call', input: typeof input.input === 'string' ? input.input : '' }
    : { ...namedItem, type: 'function_call', arguments: JSON.stringify(input) };
}
