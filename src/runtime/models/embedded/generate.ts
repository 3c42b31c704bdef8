import type { Token } from 'node-llama-cpp';
import { type Decoder, decodeReply } from '../decoding/decode.ts';
import type { FullSampling, ModelReply, ModelRequest } from '../model.ts';
import { ModelError } from '../model-error.ts';
import { THINKING_BUDGETS } from '../providers/sampling.ts';
import { predictCandidates, predictForcedReply } from './candidates.ts';
import type { GrowingContext } from './context.ts';
import type { ChatFormat } from './families/family.ts';
import { parseNativeCalls, streamUntilMarker } from './native-calls.ts';
import type { PromptTokenizer } from './prompt.ts';

export interface ReplyGenerator extends Pick<ChatFormat, 'thoughtEnd' | 'replyEnd'> {
  id: string;
  contextLength: number;
  callMarkers: string[];
  context: Pick<GrowingContext, 'reserve' | 'restorePrefix'>;
  decoder: Decoder;
  /** Decodes control tokens as their text, since they may mark a call or the end of a thought. */
  markupDecoder: Decoder;
  tokenizePrompt(request: ModelRequest, thought?: string): Token[];
  findPrefix: PromptTokenizer;
}

type ResolvedRequest = ModelRequest & { sampling: FullSampling };

/** Generates the thought, if `request` enables thinking, and then the reply. The schema applies only to the reply. */
export async function generateReply(
  generator: ReplyGenerator,
  request: ResolvedRequest,
): Promise<ModelReply> {
  const { id, contextLength, context, decoder, markupDecoder, replyEnd } = generator;
  const { sampling, tools, onText } = request;
  const prompt = generator.tokenizePrompt(request);
  const countFreeTokens = (tokens: Token[]): number => contextLength - tokens.length - 1;
  const usage = { input: prompt.length, output: 0 };
  const overflowError = new ModelError(
    'too-long',
    `The prompt of ${prompt.length} tokens and its reply do not fit ${id}'s context of ${contextLength}.`,
  );
  if (countFreeTokens(prompt) <= 0) throw overflowError;
  await context.reserve(prompt);
  if (request.prefixMessageCount !== undefined && !request.noShortcuts)
    await context.restorePrefix(generator.findPrefix(request), request.signal);
  if (request.candidates) return predictCandidates(decoder, prompt, request);
  if (request.forcedReply) return predictForcedReply(decoder, prompt, request);

  async function decode(source: Decoder, tokens: Token[], limit: number, fields: Partial<ModelRequest>) {
    const maxTokens = Math.min(limit, countFreeTokens(tokens));
    const result = await decodeReply(source, tokens, { ...sampling, maxTokens }, { ...request, ...fields });
    usage.output += result.tokenCount;
    if (result.stop === 'length' && maxTokens < limit) throw Object.assign(overflowError, { usage });
    return result;
  }

  let replyPrompt = prompt;
  const { thoughtEnd } = generator;
  if (sampling.thinking && thoughtEnd) {
    const budget = THINKING_BUDGETS[sampling.thinking === true ? 'high' : sampling.thinking];
    const shouldStop = (text: string): boolean => text.includes(thoughtEnd);
    const { text } = await decode(markupDecoder, prompt, budget, {
      schema: undefined,
      onText: undefined,
      shouldStop,
    });
    replyPrompt = generator.tokenizePrompt(request, text.split(thoughtEnd)[0]);
  }

  const callMarkers = tools.length > 0 ? generator.callMarkers : [];
  const endMarkers = sampling.thinking && replyEnd && !request.schema ? [replyEnd] : [];
  const streamText = onText && streamUntilMarker([...callMarkers, ...endMarkers], onText);
  const reply = await decode(tools.length > 0 ? markupDecoder : decoder, replyPrompt, sampling.maxTokens, {
    onText: streamText,
  });
  streamText?.('', true);
  const replyText = endMarkers.reduce((text, marker) => text.split(marker)[0] as string, reply.text);
  // A truncated reply may lack some of its calls.
  const hasCalls = callMarkers.length > 0 && reply.stop === 'done';
  const { text, calls } = hasCalls
    ? parseNativeCalls(replyText, callMarkers)
    : { text: replyText, calls: [] };
  const callsWithIds = calls.map((call, index) => ({
    id: `call_${request.messages.length}_${index}`,
    ...call,
  }));
  return { message: { role: 'assistant', text, calls: callsWithIds }, stop: reply.stop, usage };
}
