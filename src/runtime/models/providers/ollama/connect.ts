import type { ChatRequest, Logprob } from 'ollama/browser';
import { sumCandidateProbabilities } from '../../candidates.ts';
import type { Model, ModelReply, ModelRequest, ReplyToken, Sampling } from '../../model.ts';
import { createAdapterModel } from '../adapter.ts';
import { getAnsweredBy } from '../answered-by.ts';
import type { Connection } from '../connection.ts';
import { matchesServiceError, toModelError } from '../service-error.ts';
import { parseTokenCount } from '../usage.ts';
import { createClient } from './client.ts';
import { findDeterministicOffset, MAX_TOP_LOGPROBS } from './determinism.ts';
import { fetchModelInfo } from './model-info.ts';
import { createNextTokenReader } from './next-token.ts';
import { toOrderedSchema } from './ordered-schema.ts';
import { parseOllamaReply, readOllamaStream } from './reply.ts';
import { buildRequestBody, resolveSampling } from './request.ts';

export async function listOllamaModels(server: Pick<Connection, 'baseUrl' | 'signal'>): Promise<string[]> {
  const { models } = await createClient({ id: 'ollama', provider: 'ollama', name: '', ...server }).list();
  return models.map(({ name }) => name);
}

export async function connectOllama(connection: Connection, contextLimit: number): Promise<Model> {
  const { info, hasPenalties, hasOtherSamplers, isGguf, thinking } = await fetchModelInfo(
    connection,
    contextLimit,
  ).catch((error) => {
    throw toModelError(error, connection);
  });
  const readNextToken = createNextTokenReader();
  let supportsLogprobs = true;

  function buildBody(sampling: Sampling, request: ModelRequest): ChatRequest & { stream: true } {
    const schema = request.schema && isGguf ? toOrderedSchema(request.schema) : request.schema;
    return buildRequestBody(connection.name, model.info, sampling, { ...request, schema });
  }

  async function sendRequest(request: ModelRequest, allowsTopLogprobs: boolean): Promise<ModelReply> {
    const { schema, tools, mayRepeat, candidates, forcedReply } = request;
    const sampling = resolveSampling(info.sampling, request.sampling, thinking);
    // Only a schema makes the end of a reply deterministic: Ollama returns no logprob for the end token.
    const needsOffset = schema && mayRepeat && allowsTopLogprobs;
    const needsTopLogprobs = needsOffset || ((candidates || forcedReply) && supportsLogprobs);
    // Closing the connection stops generation on the server when `shouldStop` ends the stream.
    const controller = new AbortController();
    const signal = AbortSignal.any([controller.signal, ...(request.signal ? [request.signal] : [])]);
    const chunks = await createClient({ ...connection, signal }).chat({
      ...buildBody(sampling, request),
      logprobs: needsTopLogprobs || (supportsLogprobs && tools.length > 0),
      top_logprobs: needsTopLogprobs ? MAX_TOP_LOGPROBS : undefined,
    });
    const streamed = await readOllamaStream(chunks, request).finally(() => controller.abort());
    const reply = parseOllamaReply(streamed, model.info, sampling, request);
    reply.answeredBy = getAnsweredBy(connection.name, streamed.model);
    // The text's probabilities are conditional on the thinking, which depends on the seed.
    if (needsOffset && (!streamed.thinking || sampling.temperature === 0))
      reply.deterministicFromOffset = findDeterministicOffset(streamed, schema, sampling);
    if (streamed.thinking || !(candidates || forcedReply)) return reply;
    const tokens = streamed.logprobs.map(toReplyToken);
    if (!tokens[0]?.alternatives.length) return reply;
    if (candidates) reply.probabilities = sumCandidateProbabilities(candidates, tokens[0].alternatives);
    // A token accepted from a draft model has no alternatives.
    else if (tokens.every(({ alternatives }) => alternatives.length > 0)) reply.tokens = tokens;
    return reply;
  }

  async function predictNextToken(request: ModelRequest, replyPrefix: string): Promise<ModelReply> {
    const sampling = resolveSampling(info.sampling, request.sampling, thinking);
    const body = buildBody(sampling, request);
    const client = createClient({ ...connection, signal: request.signal });
    const response = hasOtherSamplers ? undefined : await readNextToken(client, body, replyPrefix);
    return {
      message: { role: 'assistant', text: response?.response ?? '', calls: [] },
      stop: 'length',
      usage: { input: parseTokenCount(response?.prompt_eval_count), output: 0 },
      tokens: response?.logprobs?.map(toReplyToken).filter(({ alternatives }) => alternatives.length > 0),
    };
  }

  const model: Model = createAdapterModel(connection, info, (request) => {
    if (request.replyPrefix !== undefined) return predictNextToken(request, request.replyPrefix);
    return sendRequest(request, !hasPenalties).catch((error) => {
      // If llama-server renders the model's template, a streamed request with tools cannot have logprobs.
      if (!matchesServiceError(error, /logprobs/i)) throw error;
      supportsLogprobs = false;
      return sendRequest(request, false);
    });
  });
  return model;
}

function toReplyToken({ token, logprob, top_logprobs: alternatives = [] }: Logprob): ReplyToken {
  return { text: token, probability: Math.exp(logprob), alternatives: alternatives.map(toReplyToken) };
}
