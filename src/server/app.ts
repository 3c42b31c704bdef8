import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { streamSSE } from 'hono/streaming';
import { getErrorCode, InputError } from '../runtime/errors.ts';
import { PACKAGE_ROOT } from '../runtime/package.ts';
import { toErrorInfo } from './errors.ts';
import type { EventHub } from './events.ts';
import { createGuard } from './guards.ts';
import type { ServerState } from './route.ts';

const ASSET_DIRECTORY = join(PACKAGE_ROOT, 'dist/workbench');
const MAX_BODY_MEGABYTES = 32;
const STATUS_BY_ERROR_CODE: Record<string, 403 | 404 | 413 | 500> = {
  'forbidden-path': 403,
  'not-found': 404,
  'body-too-large': 413,
  internal: 500,
};

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>skillgauge</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="assets/main.css">
<script type="module" src="assets/main.js"></script>
<div id="root"></div>
<noscript>The workbench needs JavaScript.</noscript>
</html>
`;

interface AppOptions {
  token: string;
  server: ServerState;
  events: EventHub;
  /** `JSON.stringify` with API keys redacted. */
  serializeJson(value: unknown): string;
}

export function createApp({ token, server, events, serializeJson }: AppOptions): Hono {
  const sendJson = (context: Context, value: unknown, status: 200 | 400 | 403 | 404 | 413 | 500): Response =>
    context.body(serializeJson(value ?? null), status, { 'content-type': 'application/json' });
  // Loads while the browser starts, instead of delaying the URL or the first call.
  const dispatchModule = setImmediate().then(() => import('./dispatch.ts'));
  // The first view's operation. A failed import is reported by the call that needs it.
  dispatchModule.then(() => import('../api/library.ts')).catch(() => undefined);
  const limitBody = bodyLimit({
    maxSize: MAX_BODY_MEGABYTES * 2 ** 20,
    onError() {
      throw new InputError('body-too-large', `The request body exceeds ${MAX_BODY_MEGABYTES} MB.`);
    },
  });

  return new Hono()
    .use(createGuard(token))
    .get(`/${token}`, (context) => context.redirect(`/${token}/`))
    .get(`/${token}/`, (context) => context.html(PAGE))
    .get(`/${token}/assets/:name{[\\w-]+\\.(?:js|css)}`, (context) =>
      sendAsset(context, context.req.param('name')),
    )
    .get(`/${token}/events`, (context) =>
      streamSSE(context, async (stream) => {
        using _subscription = events.subscribe((json) => stream.write(`data: ${json}\n\n`));
        await new Promise<void>((resolve) => stream.onAbort(resolve));
      }),
    )
    .post(`/${token}/api/:name`, limitBody, async (context) => {
      const { req } = context;
      const body = await req.json().catch(() => {
        throw new InputError('bad-request', 'The request body is not JSON.');
      });
      const { dispatchRequest } = await dispatchModule;
      const request = { name: req.param('name'), body, signal: req.raw.signal };
      return sendJson(context, await dispatchRequest(request, server), 200);
    })
    .all('*', () => {
      throw new InputError('not-found', 'There is nothing at this URL.');
    })
    .onError((cause, context) => {
      const error = toErrorInfo(cause);
      return sendJson(context, { error }, STATUS_BY_ERROR_CODE[error.code] ?? 400);
    });
}

async function sendAsset(context: Context, name: string): Promise<Response> {
  const text = await readFile(join(ASSET_DIRECTORY, name), 'utf8').catch((error) => {
    throw getErrorCode(error) === 'ENOENT'
      ? new InputError('not-found', `There is no asset ${name}.`)
      : error;
  });
  const type = name.endsWith('.js') ? 'text/javascript' : 'text/css';
  return context.body(text, 200, { 'content-type': `${type}; charset=utf-8` });
}
