import type { ChatRequest, GenerateResponse, Ollama } from 'ollama/browser';
import { MAX_TOP_LOGPROBS } from './determinism.ts';

/** Undefined if the server or the model's template does not allow it. */
type NextTokenReader = (
  client: Ollama,
  body: ChatRequest,
  replyPrefix: string,
) => Promise<GenerateResponse | undefined>;

/** Enough for the start of the reply's first key. */
const PROBE_TOKENS = 4;
const MAX_PROBE_ERRORS = 3;

/**
 * Returns a function that generates the one token after `replyPrefix`, with its alternatives, as a raw completion of
 * the prompt that Ollama renders for `body`. The field that requests that prompt is undocumented, so the first call
 * compares the raw completion with a chat request. If they differ, no later call sends a request.
 */
export function createNextTokenReader(): NextTokenReader {
  let isSupported: boolean | undefined;
  let errorCount = 0;
  let rendered: { key: string; prompt?: string } | undefined;

  async function renderPrompt(client: Ollama, body: ChatRequest): Promise<string | undefined> {
    const key = JSON.stringify(body.messages);
    if (rendered?.key === key) return rendered.prompt;
    const request = { ...body, stream: false as const, _debug_render_only: true };
    const response: object = await client.chat(request);
    const { _debug_info: info } = response as { _debug_info?: { rendered_template?: string } };
    rendered = { key, prompt: info?.rendered_template };
    return rendered.prompt;
  }

  async function generateToken(client: Ollama, body: ChatRequest, replyPrefix: string) {
    const prompt = await renderPrompt(client, body);
    if (!prompt) return undefined;
    const { messages: _, format: __, options, ...fields } = body;
    return client.generate({
      ...fields,
      prompt: prompt + replyPrefix,
      raw: true,
      stream: false,
      logprobs: true,
      top_logprobs: MAX_TOP_LOGPROBS,
      options: { ...options, num_predict: 1 },
    });
  }

  /** A model may prefer other whitespace than that of `replyPrefix`. */
  async function probeServer(client: Ollama, body: ChatRequest, replyPrefix: string): Promise<boolean> {
    const raw = await generateToken(client, body, '');
    if (!raw) return false;
    const { message, prompt_eval_count: promptTokens } = await client.chat({ ...body, stream: false });
    const hasSameStart = message.content.startsWith(replyPrefix) || replyPrefix.startsWith(message.content);
    return raw.prompt_eval_count === promptTokens && message.content !== '' && hasSameStart;
  }

  return async (client, chatBody, replyPrefix) => {
    if (errorCount >= MAX_PROBE_ERRORS || chatBody.messages?.some(({ images }) => images)) return undefined;
    const body = { ...chatBody, options: { ...chatBody.options, num_predict: PROBE_TOKENS, temperature: 0 } };
    // An ordinary request follows an error, and reports its cause if it has the same one.
    isSupported ??= await probeServer(client, body, replyPrefix).catch((error) => {
      if (error.name === 'AbortError') throw error;
      errorCount++;
      return undefined;
    });
    return isSupported ? generateToken(client, body, replyPrefix) : undefined;
  };
}
