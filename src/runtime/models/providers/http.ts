import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { getProxyAgent, type ProxySettings } from '../../proxy.ts';
import { ModelError } from '../model-error.ts';

/** Some hosts respond to a slow request with this status and the URL of its result. */
const SEE_OTHER = 303;
const REDIRECT_STATUSES = [301, 302, SEE_OTHER, 307, 308];
const MAX_REDIRECTS = 10;
const NULL_BODY_STATUSES = [204, 205, 304];
const PROXY_AUTHENTICATION_REQUIRED = 407;
const DEFAULT_HEADERS = { 'user-agent': 'skillgauge', 'accept-encoding': 'identity' };
const MAX_BODY_MEGABYTES = 32;
const MAX_ERROR_BODY_MEGABYTES = 1;

interface HttpRequestOptions extends Pick<RequestInit, 'method' | 'signal'> {
  body?: string;
  headers: Record<string, string>;
  /** Additional headers, which are dropped on a cross-origin redirect. */
  credentials: Record<string, string>;
  proxy?: ProxySettings;
}

/**
 * The subset of `fetch` that the SDKs use. Node's `fetch` times out after 300 s without data, which a slow model can
 * exceed, and uses more CPU for each request than the rest of a trial.
 */
export async function sendHttpRequest(
  url: URL,
  options: HttpRequestOptions,
  redirectCount = 0,
): Promise<Response> {
  const incoming = await openResponse(url, options);
  const { statusCode: status = 0, headers } = incoming;
  if (status === PROXY_AUTHENTICATION_REQUIRED) {
    incoming.destroy();
    throw new Error(`the proxy answered HTTP ${status}`);
  }
  if (REDIRECT_STATUSES.includes(status) && headers.location && redirectCount < MAX_REDIRECTS) {
    incoming.destroy();
    const nextUrl = new URL(headers.location, url);
    const credentials = nextUrl.origin === url.origin ? options.credentials : {};
    const methodOverride = status === SEE_OTHER && { method: 'GET', body: undefined };
    return sendHttpRequest(nextUrl, { ...options, ...methodOverride, credentials }, redirectCount + 1);
  }
  const isEmpty = NULL_BODY_STATUSES.includes(status);
  if (isEmpty) incoming.resume();
  const body = isEmpty ? null : limitBody(incoming, status);
  // The DOM types, with which the workbench checks this file, lack the async iterable bodies that Node accepts.
  return new Response(body as ReadableStream | null, { status, headers: headers as Record<string, string> });
}

/**
 * Yields the body, and closes the connection with a `response-too-large` error once it exceeds its limit. Chunks
 * are buffered until a newline arrives, since the SDKs' stream parsers rescan an incomplete line for each chunk.
 */
async function* limitBody(incoming: IncomingMessage, status: number): AsyncGenerator<Uint8Array> {
  const megabytes = status < 300 ? MAX_BODY_MEGABYTES : MAX_ERROR_BODY_MEGABYTES;
  const pending: Buffer[] = [];
  let byteCount = 0;
  for await (const chunk of incoming) {
    byteCount += chunk.length;
    if (byteCount > megabytes * 2 ** 20)
      throw new ModelError(
        'response-too-large',
        `The response exceeds the ${megabytes} MB limit (HTTP ${status}).`,
      );
    pending.push(chunk);
    if (chunk.includes('\n')) yield Buffer.concat(pending.splice(0));
  }
  if (pending.length > 0) yield Buffer.concat(pending);
}

function openResponse(url: URL, options: HttpRequestOptions): Promise<IncomingMessage> {
  const { method, body, headers, credentials, proxy, signal } = options;
  const { request } = url.protocol === 'https:' ? https : http;
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const allHeaders = { ...DEFAULT_HEADERS, ...headers, ...credentials };
    const outgoing = request(url, { method, headers: allHeaders, agent: getProxyAgent(url, proxy) }, resolve);
    // With the `signal` option, the abort error can be emitted on a pooled socket and crash the process.
    const destroyRequest = (): void => void outgoing.destroy();
    signal?.addEventListener('abort', destroyRequest);
    outgoing.on('error', (error) => reject(signal?.aborted ? signal.reason : error));
    outgoing.on('close', () => signal?.removeEventListener('abort', destroyRequest));
    outgoing.end(body);
  });
}
