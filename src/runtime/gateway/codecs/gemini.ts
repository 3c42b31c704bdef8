import * as z from 'zod';
import type { Image, ModelReply, StopReason } from '../../models/model.ts';
import {
  type Codec,
  createResultMessage,
  createToolSpec,
  formatEvent,
  joinContent,
  mediaTypeSchema,
  objectSchema,
  type WireMessage,
} from './codec.ts';

const FINISH_REASONS: Partial<Record<StopReason, string>> = { length: 'MAX_TOKENS', refusal: 'SAFETY' };
/** Gemini CLI gives this tool to subagents only. No header identifies their requests. */
const SUBAGENT_TOOL = 'complete_task';
/** Gemini CLI drops a reply whose stream contains a comment. */
const EMPTY_CHUNK = formatEvent({ candidates: [{ index: 0, content: { role: 'model', parts: [] } }] });

const imageSchema = z
  .object({ mimeType: mediaTypeSchema, data: z.string() })
  .transform(({ mimeType, data }): Image => ({ mediaType: mimeType, base64: data }));

const callFields = { id: z.string().optional(), name: z.string() };

const partSchema = z.strictObject({
  text: z.string().optional(),
  inlineData: imageSchema.optional(),
  functionCall: z.object({ ...callFields, args: objectSchema.default({}) }).optional(),
  functionResponse: z
    .object({
      ...callFields,
      response: objectSchema.default({}),
      parts: z.array(z.object({ inlineData: imageSchema })).default([]),
    })
    .optional(),
  thought: z.boolean().optional(),
  thoughtSignature: z.string().optional(),
});

const contentSchema = z.object({ role: z.string().optional(), parts: z.array(partSchema).default([]) });

const declarationSchema = z.object({
  name: z.string(),
  description: z.string().optional(),
  parametersJsonSchema: objectSchema.optional(),
  parameters: objectSchema.transform(lowercaseTypeNames).optional(),
});

const requestSchema = z.object({
  systemInstruction: contentSchema.optional(),
  contents: z.array(contentSchema).min(1),
  tools: z.array(z.object({ functionDeclarations: z.array(declarationSchema).optional() })).default([]),
  generationConfig: z.object({ responseMimeType: z.string().optional() }).optional(),
});

export const decodeGemini: Codec = (body, { url }) => {
  const { systemInstruction, contents, tools, generationConfig } = requestSchema.parse(body);
  const [, modelName = '', method] = /\/models\/(.*):(\w+)$/.exec(new URL(url).pathname) ?? [];
  const toolSpecs = tools.flatMap(({ functionDeclarations }) =>
    functionDeclarations?.map((tool) =>
      createToolSpec(tool.name, tool.description, tool.parametersJsonSchema ?? tool.parameters),
    ),
  );
  // Model routing, loop detection and edit correction. Each has a fallback for an answer without its fields.
  const isSideRequest = tools.length === 0 && generationConfig?.responseMimeType === 'application/json';
  return {
    modelName,
    messages: [{ parts: [], ...systemInstruction, role: 'system' }, ...contents].flatMap(({ role, parts }) =>
      parts.filter(({ thought }) => !thought).map((part) => toMessage(role, part)),
    ),
    tools: toolSpecs,
    isStreamed: method === 'streamGenerateContent',
    isSubagent: toolSpecs.some((tool) => tool?.name === SUBAGENT_TOOL),
    sideReply: isSideRequest ? '{}' : undefined,
    openingEvent: EMPTY_CHUNK,
    keepAliveEvent: EMPTY_CHUNK,
    encodeEvents: (reply) => [formatEvent(encodeResponse(reply))],
    encodeResponse,
  };
};

/** Gemini's own schema dialect spells types in upper case. */
function lowercaseTypeNames(schema: Record<string, unknown>): Record<string, unknown> {
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    key === 'type' && typeof value === 'string' ? value.toLowerCase() : value,
  );
}

/** A call without an `id` is paired with its response by name. */
function toMessage(role: string | undefined, part: z.output<typeof partSchema>): WireMessage {
  const { text = '', inlineData, functionCall: call, functionResponse: result } = part;
  if (result) {
    const { output, error, ...otherFields } = result.response;
    const values = [output, error, Object.keys(otherFields).length > 0 ? otherFields : undefined];
    const texts = values.map((value) => (typeof value === 'string' ? value : (JSON.stringify(value) ?? '')));
    const images = result.parts.map((imagePart) => imagePart.inlineData);
    return createResultMessage(
      result.id ?? result.name,
      joinContent([...texts, ...images]),
      error !== undefined,
    );
  }
  if (role === 'model')
    return {
      role: 'assistant',
      text,
      calls: call ? [{ id: call.id ?? call.name, name: call.name, input: call.args }] : [],
    };
  return { role: role === 'system' ? role : 'user', ...joinContent([inlineData ?? text]) };
}

function encodeResponse({ message: { text, calls }, stop, usage }: ModelReply) {
  const callParts = calls.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } }));
  const content = { role: 'model', parts: text ? [{ text }, ...callParts] : callParts };
  return {
    candidates: [{ index: 0, content, finishReason: FINISH_REASONS[stop] ?? 'STOP' }],
    usageMetadata: {
      promptTokenCount: usage.input,
      candidatesTokenCount: usage.output,
      totalTokenCount: usage.input + usage.output,
    },
  };
}
