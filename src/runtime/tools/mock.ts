import { getErrorMessage } from '../errors.ts';
import type { ToolCall, ToolSpec } from '../models/model.ts';
import { ModelError } from '../models/model-error.ts';
import { isRecord } from '../record.ts';
import { truncateLine } from '../text.ts';
import type { Tool, ToolOutput } from './tool.ts';

export interface MockResult {
  /** `{{input.FIELD}}` is an argument of the call, and `{{file:PATH}}` an entry of the tool's `files`. */
  text: string;
  isError?: true;
}

/** A tool with canned results. It is plain JSON, so that a run can store it and another process can serve it. */
export interface MockTool extends ToolSpec {
  /** Set for an MCP tool, whose `name` is then `mcp__SERVER__TOOL`. */
  server?: string;
  /** One for each accepted call. The last repeats. */
  results: MockResult[];
  files?: Record<string, string>;
  /** Why its results cannot be emulated. A trial that calls it is unmeasured. */
  unsupported?: string;
}

export const RESULT_PLACEHOLDER = /\{\{\s*(?:input\.([\w.-]+)|file:((?:[^{}]|\{input\.[\w.-]+\})+))\s*\}\}/g;
export const PATH_PLACEHOLDER = /\{input\.([\w.-]+)\}/g;

export const formatMcpToolName = (server: string, tool: string): string => `mcp__${server}__${tool}`;

/**
 * Validates `input`, and returns the next result of `tool`. `callCounts` is one trial's count of accepted calls by tool
 * name, and is updated. Rejects with a `ModelError` if `tool` is unsupported or its schema is invalid.
 */
export async function answerMockCall(
  tool: MockTool,
  input: ToolCall['input'],
  callCounts: Map<string, number>,
): Promise<ToolOutput> {
  if (tool.unsupported) throw new ModelError('rejected', tool.unsupported);
  const inputError = await findInputError(tool, input);
  if (inputError) return { text: `The call was not run. ${inputError}`, isError: true, malformed: true };
  const callIndex = callCounts.get(tool.name) ?? 0;
  callCounts.set(tool.name, callIndex + 1);
  const { text, isError = false } = (tool.results[callIndex] ?? tool.results.at(-1)) as MockResult;
  let missingPath: string | undefined;
  const rendered = text.replace(RESULT_PLACEHOLDER, (placeholder, field?: string, template = '') => {
    if (field) return formatArgument(input, field);
    if (!tool.files) return placeholder;
    const path = template
      .trim()
      .replace(PATH_PLACEHOLDER, (_: string, name: string) => formatArgument(input, name));
    if (!Object.hasOwn(tool.files, path)) missingPath = path;
    return tool.files[path] ?? '';
  });
  const effect = { type: 'mock' } as const;
  if (missingPath !== undefined) return { text: `Not found: ${missingPath}`, isError: true, effect };
  return { text: rendered || '(no output)', isError, effect };
}

export function createMockTool(tool: MockTool): Tool {
  const { name, description, parameters } = tool;
  return {
    ...{ name, description, parameters },
    run: (input, { state = {} }) => {
      state.callCounts ??= new Map();
      return answerMockCall(tool, input, state.callCounts);
    },
  };
}

async function findInputError(
  { name, parameters }: MockTool,
  input: ToolCall['input'],
): Promise<string | undefined> {
  const { Validator } = await import('@cfworker/json-schema');
  // Some models send null for an omitted argument.
  const required = (parameters.required ?? []) as string[];
  const entries = Object.entries(input).filter(([key, value]) => value !== null || required.includes(key));
  try {
    const error = new Validator(structuredClone(parameters))
      .validate(Object.fromEntries(entries))
      .errors.at(-1);
    return error && `At ${error.instanceLocation}: ${error.error}`;
  } catch (error) {
    throw new ModelError(
      'rejected',
      `the input schema of ${name} is invalid: ${truncateLine(getErrorMessage(error), 120)}`,
    );
  }
}

/** `field` is a dotted path. */
function formatArgument(input: unknown, field: string): string {
  const value = field
    .split('.')
    .reduce(
      (parent, key) => (isRecord(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined),
      input,
    );
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}
