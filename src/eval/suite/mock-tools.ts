import * as z from 'zod';
import type { JsonSchema } from '../../runtime/models/model.ts';
import { isRecord } from '../../runtime/record.ts';
import { formatMcpToolName, type MockResult, type MockTool } from '../../runtime/tools/mock.ts';
import { createObjectSchema } from './document.ts';
import { TOOL_ARGUMENTS } from './expect.ts';
import { textSchema } from './values.ts';

// A case's `mcp` and `tools` keys.

const SHORT_TYPE = /^(string|number|integer|boolean|array|object)(\[\])?(\?)?$/;

const SUBAGENT_TOOL = {
  description: 'Give a task to a subagent, and return its report.',
  input: { description: 'string?', prompt: 'string', subagent_type: 'string?' },
};
/** The defaults for Claude Code's tools. */
const KNOWN_TOOLS = new Map<string, { description: string; input: Record<string, string> }>([
  ['Task', SUBAGENT_TOOL],
  ['Agent', SUBAGENT_TOOL],
  ['WebFetch', { description: 'Fetch a web page.', input: { url: 'string', prompt: 'string?' } }],
  ['WebSearch', { description: 'Search the web.', input: { query: 'string' } }],
  ['TodoWrite', { description: 'Replace the task list.', input: { todos: 'array' } }],
]);

/** `{ type: object, id: string }` lists two arguments, and `{ type: object }` is a schema. */
function isJsonSchema({ type, ...rest }: Record<string, unknown>): boolean {
  if (type === undefined) return isRecord(rest.properties) && !('type' in rest.properties);
  return type === 'object' && !Object.values(rest).some((value) => SHORT_TYPE.test(String(value)));
}

/** Each value of `input` is a short type or a JSON Schema, unless `input` itself is a JSON Schema. */
function convertInput(input: Record<string, unknown>): JsonSchema {
  if (isJsonSchema(input)) return { type: 'object', ...input };
  const properties = Object.entries(input).map(([name, value]) => {
    if (isRecord(value)) return [name, value];
    const [, type, brackets] = SHORT_TYPE.exec(String(value)) ?? [];
    // Some providers reject an array without `items`.
    const schema = type === 'array' ? { type, items: {} } : { type };
    return [name, brackets ? { type: 'array', items: schema } : schema];
  });
  const required = Object.keys(input).filter((name) => !String(input[name]).endsWith('?'));
  return { type: 'object', properties: Object.fromEntries(properties), required };
}

/** The keywords that the protocols read. */
const jsonSchemaSchema: z.ZodType = z.lazy(() => {
  const typeSchema = z.enum(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']);
  return z
    .object({
      type: z.preprocess((value) => [value].flat(), z.array(typeSchema)),
      properties: z.record(z.string(), jsonSchemaSchema),
      items: jsonSchemaSchema,
      required: z.array(z.string()),
      enum: z.array(z.unknown()),
    })
    .partial();
});

const inputSchema = z.record(z.string(), z.unknown()).superRefine((input, context) => {
  if (isJsonSchema(input)) {
    for (const { path, message } of jsonSchemaSchema.safeParse(input).error?.issues ?? [])
      context.addIssue({ code: 'custom', path, message: `invalid JSON Schema: ${message}` });
    return;
  }
  const message =
    'expected string, number, integer, boolean, array, object or a JSON Schema; "?" after a type makes it optional';
  for (const [name, value] of Object.entries(input))
    if (!isRecord(value) && !(typeof value === 'string' && SHORT_TYPE.test(value)))
      context.addIssue({ code: 'custom', path: [name], message });
});

const toolSchema = z.preprocess(
  (value) => (isRecord(value) ? value : { result: value ?? undefined }),
  createObjectSchema({
    description: textSchema,
    input: inputSchema,
    result: z
      .unknown()
      .refine((value) => !Array.isArray(value) || value.length > 0, 'a list needs at least one result'),
  }).partial(),
);

function createNameMapSchema<T>(valueSchema: z.ZodType<T>, reservedNames: string[] = []) {
  const nameSchema = z
    .string()
    .regex(/^[\w-]+$/, 'expected a name of letters, digits, "_" and "-"')
    .refine((name) => !reservedNames.includes(name), 'a built-in tool cannot be replaced');
  return z.record(nameSchema, valueSchema, {
    error: (issue) => (issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined),
  });
}

export const mcpSchema = createNameMapSchema(createNameMapSchema(toolSchema));
export const toolsSchema = createNameMapSchema(toolSchema, [...TOOL_ARGUMENTS.keys(), 'Reply']);

interface ToolKeys {
  mcp?: z.infer<typeof mcpSchema>;
  tools?: z.infer<typeof toolsSchema>;
}

export function createMockTools({ mcp = {}, tools = {} }: ToolKeys): MockTool[] {
  const convertTool = (name: string, entry: z.infer<typeof toolSchema>): MockTool => {
    const {
      description = name,
      input = { type: 'object', properties: {}, additionalProperties: true },
      result,
    } = { ...KNOWN_TOOLS.get(name), ...entry };
    return {
      name,
      description,
      parameters: convertInput(input),
      results: [result].flat().map(convertResult),
    };
  };
  return [
    ...Object.entries(mcp).flatMap(([server, entries]) =>
      Object.entries(entries).map(([name, entry]) => ({
        ...convertTool(formatMcpToolName(server, name), entry),
        server,
      })),
    ),
    ...Object.entries(tools).map(([name, entry]) => convertTool(name, entry)),
  ];
}

function convertResult(value: unknown): MockResult {
  const isError = isRecord(value) && Object.keys(value).join() === 'error';
  const content = (isError ? value.error : value) ?? '';
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  return isError ? { text, isError } : { text };
}
