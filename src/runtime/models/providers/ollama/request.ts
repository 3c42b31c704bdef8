import type { ChatRequest, Message as OllamaMessage } from 'ollama/browser';
import type { Image, Message, ModelInfo, ModelRequest, Sampling } from '../../model.ts';
import { normalizeHistory } from '../history.ts';
import { REASONING_ALLOWANCE } from '../sampling.ts';
import { MAX_REPLY_TOKENS } from './model-info.ts';
import { resolveThinking, type ThinkingSupport } from './thinking.ts';

/** The sampling settings to send. Ollama counts thinking tokens towards `num_predict`. */
export function resolveSampling(
  defaults: Sampling,
  requested: Sampling | undefined,
  support?: ThinkingSupport,
): Sampling {
  const { maxTokens = MAX_REPLY_TOKENS, ...sampling } = { ...defaults, ...requested };
  const thinking = resolveThinking(support, requested?.thinking);
  return { ...sampling, thinking, maxTokens: maxTokens + (thinking ? REASONING_ALLOWANCE : 0) };
}

export function buildRequestBody(
  model: string,
  info: ModelInfo,
  sampling: Sampling,
  request: ModelRequest,
): ChatRequest & { stream: true } {
  const tools = request.tools.map((tool) => ({ type: 'function', function: tool }));
  const truncationOptions = { truncate: false, shift: false };
  return {
    model,
    stream: true,
    messages: [
      { role: 'system', content: request.system },
      ...normalizeHistory(request.messages, info.id, () => info.vision).flatMap(toOllamaMessages),
    ],
    tools: tools.length > 0 ? tools : undefined,
    format: request.schema,
    think: sampling.thinking,
    ...truncationOptions,
    options: {
      // Constant across requests, since a change reloads the model.
      num_ctx: info.local ? info.contextLength : undefined,
      num_predict: sampling.maxTokens,
      temperature: sampling.temperature,
      top_p: sampling.topP,
      top_k: sampling.topK,
      repeat_penalty: sampling.repeatPenalty,
      seed: request.seed,
    },
  };
}

function toOllamaMessages(message: Message): OllamaMessage[] {
  if (message.role === 'user')
    return [{ role: 'user', content: message.text, images: toBase64Images(message.images) }];
  if (message.role === 'tool') {
    return message.results.map(({ name, text, images }) => ({
      role: 'tool',
      tool_name: name,
      content: text,
      images: toBase64Images(images),
    }));
  }
  const calls = message.calls.map(({ name, input }) => ({ function: { name, arguments: input } }));
  const thinking = message.raw && String(message.raw.content);
  return [
    { role: 'assistant', content: message.text, thinking, tool_calls: calls.length > 0 ? calls : undefined },
  ];
}

const toBase64Images = (images: Image[] = []): string[] | undefined =>
  images.length > 0 ? images.map((image) => image.base64) : undefined;
