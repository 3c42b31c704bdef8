import type { JsonSchema, Message, Model, ModelReply, ModelRequest, ToolSpec } from '../model.ts';
import { listSkillEnumValues, parseReplyCalls } from './calls.ts';
import { createEarlyStop } from './early-stop.ts';
import { stripReasoning } from './reasoning.ts';
import {
  addSkillCallHints,
  CONTINUATION_PROMPT,
  createFewShotMessages,
  FOLLOW_EXAMPLE,
} from './scaffolding.ts';

type PromptedProtocol = 'json' | 'text';

/** Lets the model answer the user under a schema that allows only calls. */
export const REPLY_TOOL: ToolSpec = {
  name: 'Reply',
  description: 'Answer the user.',
  parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
};

/** The last section of the system prompt. */
const SKILL_SECTION = /\n\n(# Available skills\n.*)/s;

const PARTIAL_REPLY =
  /^\s*\{\s*"name"\s*:\s*"Reply"\s*,\s*"arguments"\s*:\s*\{\s*"text"\s*:\s*"((?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*)/u;

/** Emulates tool calling: describes the tools in the system prompt, and parses calls from the reply text. */
export function wrapWithPromptedTools(model: Model, protocol: PromptedProtocol, plain: boolean): Model {
  const source = `${model.info.id} ${protocol}`;

  function toTextMessage(message: Message): Message {
    if (message.role === 'user') return message;
    if (message.role === 'tool') {
      const results = message.results.map(({ name, text }) => `Result of ${name}:\n${text}`);
      const images = message.results.flatMap((result) => result.images ?? []);
      return {
        role: 'user',
        text: [...results, ...(plain ? [] : [CONTINUATION_PROMPT])].join('\n\n'),
        ...(images.length > 0 && { images }),
      };
    }
    // Replayed verbatim, since any change invalidates the server's prefix cache.
    if (message.raw?.source === source)
      return { role: 'assistant', text: String(message.raw.content), calls: [] };
    const calls = message.calls.map(({ name, input }) => formatCall(name, input));
    const answer = protocol === 'json' ? formatCall(REPLY_TOOL.name, { text: message.text }) : message.text;
    return { role: 'assistant', text: calls.join('\n') || answer, calls: [] };
  }

  async function complete(request: ModelRequest): Promise<ModelReply> {
    if (request.tools.length === 0) return model.complete(request);
    const tools = [...request.tools, REPLY_TOOL];
    const constrained = protocol === 'json';
    const skills = listSkillEnumValues(tools);
    const system = plain
      ? request.system
      : addSkillCallHints(request.system, skills, (name) => formatCall('Skill', { name }));
    const hasExamples = !plain && !request.noExamples;
    const [instructions = '', skillSection] = hasExamples ? system.split(SKILL_SECTION, 2) : [system];
    const examples = hasExamples ? createFewShotMessages(skillSection) : [];
    // With `callsOnly`, the caller asks only which skills are loaded.
    if (skillSection && !request.callsOnly && request.messages.some(hasSkillCall))
      examples.push(...FOLLOW_EXAMPLE);
    // A hosted service may bill for a whole reply, and counts its tokens only at the end.
    const earlyStop =
      constrained && model.info.local && request.callsOnly
        ? createEarlyStop(request.callsOnly, model.info.schemas ? skills : [])
        : undefined;
    const generated = await model.complete({
      ...request,
      // Inserted before the skill list, since a small model selects skills better when they come last.
      system: instructions.replace(
        /(?=\n\n# )|$/,
        () => `\n\n${formatToolSection(constrained ? tools : request.tools, protocol)}`,
      ),
      messages: [...examples, ...request.messages].map(toTextMessage),
      prefixMessageCount: examples.length,
      tools: [],
      schema: constrained ? createCallSchema(tools) : undefined,
      onText: constrained && request.onText ? streamAnswer(request.onText) : undefined,
      shouldStop: earlyStop?.shouldStop,
    });
    const reply = earlyStop?.completeReply(generated) ?? generated;
    const parsed = unwrapAnswer(parseReplyCalls(reply, { ...request, tools }, { prompted: true, plain }));
    const raw = reply.stop === 'done' ? { source, content: reply.message.text } : undefined;
    return { ...parsed, message: { ...parsed.message, raw: constrained ? raw : undefined } };
  }

  return { ...model, complete };
}

function hasSkillCall(message: Message): boolean {
  return message.role === 'assistant' && message.calls.some(({ name }) => name === 'Skill');
}

function formatToolSection(tools: ToolSpec[], protocol: PromptedProtocol): string {
  const signatures = tools.map(
    // The system prompt already lists the skills' names.
    ({ name, parameters, description }) =>
      `- ${name}(${name === 'Skill' && listSkillEnumValues(tools).length > 0 ? 'name' : formatMembers(parameters)}): ${description}`,
  );
  const shape = '{"name": TOOL, "arguments": {...}}';
  const rule =
    protocol === 'json'
      ? `Every message of yours is one call: ${shape}`
      : `To use a tool, write only ${shape} and wait for its result. To answer the user, write plain text.`;
  return ['# Tools', ...signatures, rule].join('\n');
}

function formatMembers({ properties, required }: JsonSchema): string {
  const members = Object.entries((properties ?? {}) as Record<string, JsonSchema>).map(([name, schema]) => {
    const shape = formatShape(schema);
    return `${name}${(required as string[] | undefined)?.includes(name) ? '' : '?'}${shape && `: ${shape}`}`;
  });
  return members.join(', ');
}

/** Empty for a scalar that is not an enum. */
function formatShape(schema: JsonSchema): string {
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value)).join('|');
  if (schema.type === 'array') return `[${formatShape((schema.items ?? {}) as JsonSchema) || '...'}]`;
  return schema.type === 'object' ? `{${formatMembers(schema) || '...'}}` : '';
}

export function createCallSchema(tools: ToolSpec[]): JsonSchema {
  return {
    anyOf: tools.map(({ name, parameters }) => ({
      type: 'object',
      properties: {
        name: { const: name },
        arguments: { ...parameters, additionalProperties: parameters.additionalProperties ?? false },
      },
      required: ['name', 'arguments'],
      additionalProperties: false,
    })),
  };
}

export function formatCall(name: string, input: Record<string, unknown>): string {
  const members = Object.entries(input).map(
    ([key, value]) => `${JSON.stringify(key)}: ${JSON.stringify(value)}`,
  );
  return `{"name": ${JSON.stringify(name)}, "arguments": {${members.join(', ')}}}`;
}

function parsePartialAnswer(text: string): string | undefined {
  const escaped = PARTIAL_REPLY.exec(text)?.[1];
  return escaped === undefined ? undefined : JSON.parse(`"${escaped}"`);
}

function streamAnswer(onText: (delta: string) => void): (delta: string) => void {
  let text = '';
  let emittedLength = 0;
  return (delta) => {
    text += delta;
    const answer = parsePartialAnswer(text) ?? '';
    if (answer.length > emittedLength) onText(answer.slice(emittedLength));
    emittedLength = answer.length;
  };
}

/** Converts a complete or partial `Reply` call to plain text. */
function unwrapAnswer(reply: ModelReply): ModelReply {
  const { text, calls } = reply.message;
  const others = calls.filter(({ name }) => name !== REPLY_TOOL.name);
  if (others.length > 0) return { ...reply, message: { ...reply.message, calls: others } };
  const answer = calls[0]
    ? String(calls[0].input.text ?? '')
    : (parsePartialAnswer(text) ?? (reply.stop === 'cut' ? '' : text));
  return { ...reply, message: { role: 'assistant', text: stripReasoning(answer), calls: [] } };
}
