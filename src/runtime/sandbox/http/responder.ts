import { getSpecificity, matchesRequest, parseRequestPattern, type RequestLine } from './pattern.ts';

export interface HttpStub {
  status?: number;
  headers?: Record<string, string>;
  body?: string;
  json?: unknown;
}

/** By request pattern. A list has one item per request, and its last item repeats. */
export type HttpStubs = Record<string, HttpStub | HttpStub[]>;

export interface HttpResponse {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: string;
}

export interface HttpExchange extends RequestLine {
  /** The request's body. */
  body: string;
  /** `body` is only the first `MAX_BODY_BYTES`. */
  truncated?: true;
  status: number;
  /** No stub matched the request. */
  unmatched?: true;
}

export type RequestHandler = (request: RequestLine, body: Buffer) => HttpResponse;

export interface HttpResponder {
  respond: RequestHandler;
  /** Returns the requests since the previous call, up to `MAX_EXCHANGES` plus one. */
  takeExchanges(): HttpExchange[];
  /** Restarts every list at its first item. */
  resetCounts(): void;
}

export const MAX_BODY_BYTES = 64 * 1024;
export const MAX_EXCHANGES = 1000;
const UNMATCHED_STATUS = 501;

/** Answers each request from the most specific matching stub. It never forwards a request. */
export function createResponder(stubs: HttpStubs): HttpResponder {
  const routes = Object.entries(stubs)
    .flatMap(([key, responses]) => {
      const pattern = parseRequestPattern(key);
      return pattern ? { pattern, responses: [responses].flat(), count: 0 } : [];
    })
    .sort((a, b) => getSpecificity(b.pattern) - getSpecificity(a.pattern));
  const findRoute = (request: RequestLine) => routes.find(({ pattern }) => matchesRequest(pattern, request));
  const exchanges: HttpExchange[] = [];

  function selectStub(request: RequestLine): HttpStub | undefined {
    const route = findRoute(request);
    if (route) return route.responses[Math.min(route.count++, route.responses.length - 1)];
    // HEAD previews the next response to GET.
    const getRoute = request.method === 'HEAD' ? findRoute({ ...request, method: 'GET' }) : undefined;
    return getRoute && (getRoute.responses[getRoute.count] ?? getRoute.responses.at(-1));
  }

  return {
    respond(request, body) {
      const stub = selectStub(request);
      const message = `The sandbox has no network, and no response for ${request.method} ${request.url}\n`;
      const response = renderResponse(stub ?? { status: UNMATCHED_STATUS, body: message });
      if (exchanges.length <= MAX_EXCHANGES)
        exchanges.push({
          ...request,
          body: body.toString('utf8', 0, MAX_BODY_BYTES),
          ...(body.length > MAX_BODY_BYTES && { truncated: true }),
          status: response.status,
          ...(!stub && { unmatched: true }),
        });
      return response;
    },
    takeExchanges: () => exchanges.splice(0),
    resetCounts() {
      for (const route of routes) route.count = 0;
    },
  };
}

function renderResponse({ status = 200, headers = {}, body = '', json }: HttpStub): HttpResponse {
  const isJson = json !== undefined;
  return {
    status,
    headers: {
      'content-type': isJson ? 'application/json' : 'text/plain; charset=utf-8',
      ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
    },
    body: isJson ? JSON.stringify(json) : body,
  };
}
