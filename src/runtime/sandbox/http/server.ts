import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { memoize } from '../../memoize.ts';
import type { CertificateAuthority } from './certificates.ts';
import { MAX_BODY_BYTES, type RequestHandler } from './responder.ts';

const TLS_HANDSHAKE_BYTE = 0x16;

/**
 * Returns a connection listener that acts as a proxy and as an origin server, over HTTP and HTTPS. It terminates
 * every tunnel itself, and opens no connection.
 */
export function createConnectionListener(
  respond: RequestHandler,
  authority: CertificateAuthority,
): (socket: Socket) => void {
  const getContext = memoize(authority.createContext);
  const server = createServer((request, response) => {
    handleRequest(request, response, respond).catch(() => response.destroy());
  });

  function acceptConnection(socket: Socket, hostname: string): void {
    socket.on('error', () => socket.destroy());
    socket.once('data', (chunk: Buffer) => {
      socket.pause().unshift(chunk);
      if (chunk[0] !== TLS_HANDSHAKE_BYTE) {
        server.emit('connection', socket);
        socket.resume();
        return;
      }
      getContext(hostname)
        .then((secureContext) =>
          server.emit('connection', new TLSSocket(socket, { isServer: true, secureContext })),
        )
        .catch(() => socket.destroy());
    });
  }

  server.on('connect', ({ url = '' }, socket: Socket, head) => {
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    socket.unshift(head);
    acceptConnection(socket, url.replace(/^\[|\]?:\d+$/g, ''));
  });
  return (socket) => acceptConnection(socket, 'localhost');
}

async function handleRequest(
  request: IncomingMessage,
  response: ServerResponse,
  respond: RequestHandler,
): Promise<void> {
  const { method = 'GET', url: target = '/', socket } = request;
  const origin = `${socket instanceof TLSSocket ? 'https' : 'http'}://${request.headers.host}`;
  const chunks: Buffer[] = [];
  let byteCount = 0;
  for await (const chunk of request) {
    if (byteCount <= MAX_BODY_BYTES) chunks.push(chunk);
    byteCount += chunk.length;
  }
  const url = new URL(target.startsWith('/') ? origin + target : target).href;
  const { status, headers, body } = respond({ method, url }, Buffer.concat(chunks));
  response.statusCode = status;
  response.sendDate = false;
  response.setHeaders(new Map(Object.entries(headers))).end(body);
}
