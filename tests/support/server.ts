import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * Starts a loopback server that closes when the current test ends. `handleRequest` receives `{ method, path, headers,
 * body }`, with `body` parsed as JSON, and the raw response. It returns `{ status?, headers?, json }`, or writes the
 * response itself and returns undefined. With `outlivesTest`, the caller closes the server.
 */
export async function startHttpServer(handleRequest, { outlivesTest = false } = {}) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const rawBody = await text(incoming);
    const { method, url: path, headers } = incoming;
    const request = { method, path, headers, body: rawBody ? JSON.parse(rawBody) : undefined };
    requests.push(request);
    const result = await handleRequest(request, response);
    if (!result) return;
    response.writeHead(result.status ?? 200, { 'content-type': 'application/json', ...result.headers });
    response.end(JSON.stringify(result.json));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  // Benchmarks run outside vitest, and call `close` themselves.
  if (process.env.VITEST && !outlivesTest) onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}
