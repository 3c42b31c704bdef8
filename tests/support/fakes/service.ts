import { startHttpServer } from '../server.ts';

class RequestError extends Error {
  status: number;

  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Rejects the request in the service's error format unless `condition` is truthy. */
export function assertRequest(condition, message, status = 400) {
  if (!condition) throw new RequestError(message, status);
}

export function assertKnownFields(object, allowed) {
  for (const field of Object.keys(object)) assertRequest(allowed.includes(field), `Unknown field: ${field}`);
}

/** Splits `text` into stream chunks of up to 4 characters. */
export const splitIntoChunks = (text = '') => text.match(/.{1,4}/gsu) ?? [];

export const serializeArguments = ({ input = {} }) =>
  typeof input === 'string' ? input : JSON.stringify(input);

/** The token counts that every fake reports, in its service's format. */
export const USAGE = { input: 100, output: 20, cacheRead: 60 };

/**
 * Returns `startFake(script, options?)` for a service definition.
 *
 * `script(request, index)` handles each valid completion request, and returns one of:
 * - `{ text?, calls?: [{ name, input }], stop?, model?, endEarly?, pause? }`. `stop` is the service's finish reason, `model`
 *   is the reported model name, a string `input` is sent as raw arguments, `endEarly` halves the stream, and the
 *   promise `pause` suspends it halfway;
 * - `{ status?, headers?, json }` or `{ events }`, which are sent unchanged.
 *
 * Options: `key`, the only valid API key (default: any); `models`, the names or entries to list (default: no listing,
 * and any name is valid); `lookup(request)`, which returns a raw response for a metadata request;
 * `outlivesTest`, as for `startHttpServer`.
 *
 * `startFake` returns `url`, the base URL for the service's SDK; `requests`, the completion requests; and `lookups`,
 * the metadata requests.
 */
export function defineFakeService(service) {
  return async (script, options = {}) => {
    const [requests, lookups] = [[], []];
    const issued = new Map(); // call id → the reasoning that must be replayed with the call
    const models = options.models?.map((model) => (typeof model === 'string' ? { id: model } : model));
    let turnCount = 0;

    async function handleRequest(request, response) {
      const isLookup = service.isLookup?.(request) ?? request.method === 'GET';
      (isLookup ? lookups : requests).push(request);
      const customResponse = isLookup && options.lookup?.(request);
      if (customResponse) return customResponse;
      const key = service.getKey(request);
      const isAuthorized = options.key ? key === options.key : key || service.keyOptional;
      if (!isAuthorized) return service.rejectKey(key);
      if (isLookup)
        return { json: service.handleLookup?.(request, models) ?? describeModels(service, request, models) };

      service.validateRequest(request, issued);
      const index = turnCount++;
      const turn = await script(request, index);
      if (turn.events) return writeStream(service, response, turn.events);
      if ('json' in turn || turn.status) return turn;
      const reply = service.createReply({ calls: [], ...turn }, { request, index, issued });
      if (!service.isStreaming(request)) return { json: reply };
      const events = service.toEvents(reply, request);
      return writeStream(
        service,
        response,
        turn.endEarly ? events.slice(0, events.length / 2) : events,
        turn.pause,
      );
    }

    const { url, close } = await startHttpServer(
      (request, response) =>
        handleRequest(request, response).catch((error) => {
          if (!(error instanceof RequestError)) throw error;
          return { status: error.status, json: service.createError(error.message, error.status) };
        }),
      options,
    );
    return { url: url + (service.basePath ?? ''), requests, lookups, close };
  };
}

function describeModels(service, { path }, models) {
  const [matched, encoded] = /^\/v1(?:beta)?\/models(?:\/([^?]+))?(?:\?|$)/.exec(path) ?? [];
  assertRequest(matched && (encoded || models), 'Not found', 404);
  if (!encoded) return service.createListing?.(models) ?? { object: 'list', data: models };
  const id = decodeURIComponent(encoded);
  const model = models ? models.find((model) => model.id === id) : { id };
  assertRequest(model, `No such model: ${id}`, 404);
  return model;
}

function formatServerSentEvent(event) {
  const data = typeof event === 'string' ? event : JSON.stringify(event);
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`;
}

async function writeStream(
  { streamType = 'text/event-stream', formatEvent = formatServerSentEvent },
  response,
  events,
  pause?,
) {
  response.writeHead(200, { 'content-type': streamType });
  for (const [index, event] of events.entries()) {
    if (pause && index === Math.floor(events.length / 2)) await pause;
    response.write(formatEvent(event));
  }
  response.end();
}
