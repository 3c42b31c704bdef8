import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai/web';
import OpenAI from 'openai';

export const SCHEMA = { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] };
export const TOOL = { name: 'read', description: 'Reads a file.', parameters: SCHEMA };
export const AGENT_KEY = 'placeholder-agent-key';
export const PNG = { mediaType: 'image/png', base64: 'iVBORw0KGgo=' };
const PNG_URL = `data:image/png;base64,${PNG.base64}`;

export const createOpenAI = (url) => new OpenAI({ baseURL: `${url}/v1`, apiKey: AGENT_KEY, maxRetries: 0 });
export const createAnthropic = (url) => new Anthropic({ baseURL: url, apiKey: AGENT_KEY, maxRetries: 0 });
export const createGemini = (url) =>
  new GoogleGenAI({ apiKey: AGENT_KEY, httpOptions: { baseUrl: url } }).models;

/**
 * One conversation for each wire format, through its vendor's SDK. `send` requests a reply and appends it to the
 * history, followed by a result for each call, and a user message with an image.
 */
export const CLIENTS = {
  'Chat Completions'(url, { isStreamed, isSubagent }) {
    const { completions } = createOpenAI(url).chat;
    const messages = [
      { role: 'system', content: 'System.' },
      { role: 'user', content: 'Prompt é😀' },
    ];
    return async () => {
      const body = { model: 'm', messages, tools: [{ type: 'function', function: TOOL }] };
      const options = { headers: isSubagent ? { 'x-parent-session-id': '1' } : {} };
      const { choices, usage } = await (isStreamed
        ? completions.stream(body, options).finalChatCompletion()
        : completions.create(body, options));
      const { content, tool_calls: calls = [] } = choices[0].message;
      messages.push(
        choices[0].message,
        ...calls.map(({ id }, index) => ({ role: 'tool', tool_call_id: id, content: `Result ${index}` })),
        { role: 'developer', content: 'Reminder.' },
        { role: 'user', content: [{ type: 'image_url', image_url: { url: PNG_URL } }] },
      );
      return {
        text: content ?? '',
        calls: calls.map((call) => [call.function.name, JSON.parse(call.function.arguments)]),
        isTruncated: choices[0].finish_reason === 'length',
        tokenCounts: [usage.prompt_tokens, usage.completion_tokens],
      };
    };
  },

  'Anthropic Messages'(url, { isStreamed, isSubagent }) {
    const client = createAnthropic(url).beta.messages;
    const messages = [{ role: 'user', content: 'Prompt é😀' }];
    const system = ['x-anthropic-billing-header: 1', 'System.'].map((text) => ({ type: 'text', text }));
    const tools = [
      { name: TOOL.name, description: TOOL.description, input_schema: { $schema: 'draft', ...SCHEMA } },
      { type: 'web_search_20250305', name: 'web_search' },
    ];
    return async () => {
      const body = { model: 'm', max_tokens: 100, system, messages, tools };
      const options = { headers: isSubagent ? { 'x-claude-code-agent-id': '1' } : {} };
      const { content, stop_reason, usage } = await (isStreamed
        ? client.stream(body, options).finalMessage()
        : client.create(body, options));
      const calls = content.filter(({ type }) => type === 'tool_use');
      const results = calls.map(({ id }, index) => ({
        type: 'tool_result',
        tool_use_id: id,
        content: `Result ${index}`,
      }));
      const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG.base64 } };
      messages.push(
        { role: 'assistant', content },
        { role: 'user', content: [image, ...results] },
        { role: 'system', content: 'Reminder.' },
      );
      return {
        text: content[0]?.text ?? '',
        calls: calls.map(({ name, input }) => [name, input]),
        isTruncated: stop_reason === 'max_tokens',
        tokenCounts: [usage.input_tokens, usage.output_tokens],
      };
    };
  },

  Responses(url, { isStreamed, isSubagent }) {
    const { responses } = createOpenAI(url);
    const input = [{ role: 'user', content: 'Prompt é😀' }];
    const tools = [{ type: 'function', ...TOOL }, { type: 'web_search' }];
    return async () => {
      const body = { model: 'm', instructions: 'System.', input, tools };
      const options = { headers: isSubagent ? { 'x-openai-subagent': 'collab_spawn' } : {} };
      const { output, status, usage } = await (isStreamed
        ? responses.stream(body, options).finalResponse()
        : responses.create(body, options));
      const calls = output.filter(({ type }) => type === 'function_call');
      input.push(
        ...output,
        ...calls.map(({ call_id }, index) => ({
          type: 'function_call_output',
          call_id,
          output: `Result ${index}`,
        })),
        { role: 'developer', content: 'Reminder.' },
        { role: 'user', content: [{ type: 'input_image', image_url: PNG_URL }] },
      );
      return {
        text: output[0]?.content?.[0].text ?? '',
        calls: calls.map((call) => [call.name, JSON.parse(call.arguments)]),
        isTruncated: status === 'incomplete',
        tokenCounts: [usage.input_tokens, usage.output_tokens],
      };
    };
  },

  Gemini(url, { isStreamed, isSubagent }) {
    const models = createGemini(url);
    const contents = [{ role: 'user', parts: [{ text: 'Prompt é😀' }] }];
    const functionDeclarations = [structuredClone(TOOL), ...(isSubagent ? [{ name: 'complete_task' }] : [])];
    const config = { systemInstruction: 'System.', tools: [{ functionDeclarations }, { googleSearch: {} }] };
    return async () => {
      const request = { model: 'm', contents, config };
      const chunks = isStreamed
        ? await Array.fromAsync(await models.generateContentStream(request))
        : [await models.generateContent(request)];
      const parts = chunks.flatMap(({ candidates }) => candidates[0].content.parts);
      const calls = parts.flatMap(({ functionCall }) => functionCall ?? []);
      const results = calls.map(({ id, name }, index) => ({
        functionResponse: { id, name, response: { output: `Result ${index}` } },
      }));
      const image = { inlineData: { mimeType: 'image/png', data: PNG.base64 } };
      contents.push({ role: 'model', parts }, { role: 'user', parts: results });
      contents.push({ role: 'user', parts: [{ text: 'Reminder.' }, image] });
      const { candidates, usageMetadata } = chunks.at(-1);
      return {
        text: parts[0]?.text ?? '',
        calls: calls.map(({ name, args }) => [name, args]),
        isTruncated: candidates[0].finishReason === 'MAX_TOKENS',
        tokenCounts: [usageMetadata.promptTokenCount, usageMetadata.candidatesTokenCount],
      };
    };
  },
};
