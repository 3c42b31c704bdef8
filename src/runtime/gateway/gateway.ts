import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { stream } from 'hono/streaming';
import * as z from 'zod';
import { getErrorMessage } from '../errors.ts';
import type { ModelReply, ModelRequest } from '../models/model.ts';
import { ModelError } from '../models/model-error.ts';
import { estimateTokens } from '../models/providers/usage.ts';
import { truncateLine } from '../text.ts';
import { decodeAnthropic } from './codecs/anthropic.ts';
import { decodeChatCompletions } from './codecs/chat-completions.ts';
import type { Codec, Exchange } from './codecs/codec.ts';
import { decodeGemini } from './codecs/gemini.ts';
import { decodeResponses } from './codecs/responses.ts';
import { buildHistory, registerReply, type SentCalls } from './history.ts';

const MAX_REQUEST_MEGABYTES = 32;
/** Gemini CLI has the shortest idle timeout, about 60 seconds. */
const KEEP_ALIVE_INTERVAL_MS = 10_000;
const HOSTED_TOOL_REPLY = 'This tool is unavailable: there is no network access.';

const CODECS_BY_ROUTE: Record<string, Codec> = {
  '/v1/chat/completions': decodeChatCompletions,
  '/v1/messages': decodeAnthropic,
  '/v1/responses': decodeResponses,
  '/:version/models/:method{.+Content}': decodeGemini,
};

const TOKEN_COUNT_FIELDS_BY_ROUTE = {
  '/v1/messages/count_tokens': 'input_tokens',
  '/:version/models/:method{.+countTokens}': 'totalTokens',
};

export interface GatewayRequest {
  /** `messages` is the agent's whole history. `signal` is aborted if the agent disconnects or the gateway closes. */
  request: ModelRequest;
  /** `utility`: a request without tools, such as one that compacts the history. */
  origin: 'main' | 'subagent' | 'utility';
  /** The model name that the agent requested. */
  modelName: string;
}

export interface GatewayOptions {
  socketPath: string;
  /** Called for each model request, concurrently if subagents run. Returning undefined ends the trial. */
  onRequest(request: GatewayRequest): Promise<ModelReply | undefined>;
}

export interface Gateway {
  /**
   * Resolves when `onRequest` returns undefined. Rejects with the error that it throws, or with a `ModelError` if a
   * request cannot be decoded. After that, no request is answered: the agent can neither act nor read an error message.
   */
  ended: Promise<void>;
  /** Closes all connections, and waits for pending `onRequest` calls. */
  close(): Promise<void>;
}

/** Serves the wire formats of agent programs on a Unix socket. It ignores credentials in requests, and holds none. */
export async function startGateway({ socketPath, onRequest }: GatewayOptions): Promise<Gateway> {
  const ended = Promise.withResolvers<void>();
  ended.promise.catch(() => undefined);
  const closeController = new AbortController();
  const sentCalls: SentCalls = new Map();
  const pendingReplies: Promise<unknown>[] = [];
  let hasEnded = false;

  function endTrial(error?: unknown): undefined {
    hasEnded = true;
    if (error === undefined) ended.resolve();
    else ended.reject(error);
  }

  async function requestReply(gatewayRequest: GatewayRequest): Promise<ModelReply | undefined> {
    try {
      const reply = hasEnded ? undefined : await onRequest(gatewayRequest);
      return reply && !hasEnded ? registerReply(reply, sentCalls) : endTrial();
    } catch (error) {
      // After an abort, the agent's exit status or its next request determines the outcome.
      return gatewayRequest.request.signal?.aborted ? undefined : endTrial(error);
    }
  }

  async function handleRequest(context: Context, decodeRequest: Codec): Promise<Response> {
    const signal = AbortSignal.any([context.req.raw.signal, closeController.signal]);
    const exchange = decodeRequest(await context.req.json(), context.req.raw);
    const tools = [...new Map(exchange.tools.flatMap((tool) => (tool ? [[tool.name, tool]] : []))).values()];
    const sideReply =
      exchange.tools.length > 0 && tools.length === 0 ? HOSTED_TOOL_REPLY : exchange.sideReply;
    if (sideReply) return sendReply(context, exchange, Promise.resolve(createTextReply(sideReply)), signal);
    const reply = requestReply({
      request: { ...buildHistory(exchange.messages, sentCalls), tools, signal },
      origin: tools.length === 0 ? 'utility' : exchange.isSubagent ? 'subagent' : 'main',
      modelName: exchange.modelName,
    });
    pendingReplies.push(reply);
    return sendReply(context, exchange, reply, signal);
  }

  const app = createApp(handleRequest).onError(async (error, context) => {
    const signal = AbortSignal.any([context.req.raw.signal, closeController.signal]);
    if (!signal.aborted) endTrial(createDecodeError(error, context.req.path));
    await waitForAbort(signal);
    return context.body(null, 400);
  });
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(socketPath), 'listening');

  return {
    ended: ended.promise,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      closeController.abort();
      await Promise.all([closed, ...pendingReplies]);
    },
  };
}

function createApp(handleRequest: (context: Context, codec: Codec) => Promise<Response>): Hono {
  const app = new Hono().use(
    bodyLimit({
      maxSize: MAX_REQUEST_MEGABYTES * 2 ** 20,
      onError() {
        throw new Error(`The body exceeds ${MAX_REQUEST_MEGABYTES} MB`);
      },
    }),
  );
  for (const [route, field] of Object.entries(TOKEN_COUNT_FIELDS_BY_ROUTE))
    app.post(route, async (context) => context.json({ [field]: estimateTokens(await context.req.text()) }));
  for (const [route, codec] of Object.entries(CODECS_BY_ROUTE))
    app.post(route, (context) => handleRequest(context, codec));
  return app;
}

/** Sends the headers immediately, then keep-alive data until `pendingReply` has a value or `signal` is aborted. */
function sendReply(
  context: Context,
  exchange: Exchange,
  pendingReply: Promise<ModelReply | undefined>,
  signal: AbortSignal,
): Response {
  const { isStreamed } = exchange;
  context.header('content-type', isStreamed ? 'text/event-stream' : 'application/json');
  return stream(context, async (output) => {
    // JSON allows leading whitespace.
    await output.write(isStreamed ? exchange.openingEvent : ' ');
    const timer = setInterval(
      () => output.write(isStreamed ? exchange.keepAliveEvent : ' '),
      KEEP_ALIVE_INTERVAL_MS,
    );
    const reply = (await pendingReply) ?? (await waitForAbort(signal));
    clearInterval(timer);
    if (reply)
      await output.write(
        isStreamed ? exchange.encodeEvents(reply).join('') : JSON.stringify(exchange.encodeResponse(reply)),
      );
  });
}

async function waitForAbort(signal: AbortSignal): Promise<undefined> {
  if (!signal.aborted) await once(signal, 'abort');
}

function createTextReply(text: string): ModelReply {
  return { message: { role: 'assistant', text, calls: [] }, stop: 'done', usage: { input: 0, output: 0 } };
}

function createDecodeError(error: unknown, path: string): ModelError {
  const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
  const reason = issue ? `${['body', ...issue.path].join('.')}: ${issue.message}` : getErrorMessage(error);
  return new ModelError(
    'rejected',
    truncateLine(`Cannot decode the agent's request to ${path}: ${reason}.`, 400),
  );
}
