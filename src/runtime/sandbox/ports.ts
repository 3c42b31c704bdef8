import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { AddressInfo, Server } from 'node:net';
import { join } from 'node:path';
import type { ForwardedPort, SandboxName } from './sandbox.ts';

const GUEST_SOCKET_DIRECTORY = '/run/ports';

/**
 * Takes comma-separated ports, then a command. It listens before the command starts, and exits with its status.
 * Its title is not `node`, so a command's `pkill node` does not match it.
 */
const FORWARDER_SCRIPT = `
const { connect, createServer } = require('node:net');
const [ports, program, ...args] = process.argv.slice(1);
process.title = 'forwarder';
const forwardPort = (port) => new Promise((resolve) => createServer({ allowHalfOpen: true }, (client) => {
  const server = connect({ path: '${GUEST_SOCKET_DIRECTORY}/' + port, allowHalfOpen: true });
  client.on('error', () => server.destroy()).pipe(server);
  server.on('error', () => client.destroy()).pipe(client);
}).listen(Number(port), '127.0.0.1', resolve));
Promise.all(ports.split(',').map(forwardPort)).then(() =>
  require('node:child_process').spawn(program, args, { stdio: [0, 1, 2, 3] })
    .on('exit', (code, signal) => process.exit(code ?? 128 + require('node:os').constants.signals[signal])));`;

/** Returns bubblewrap's arguments that mount the sockets of `ports`, and the argv prefix that forwards to them. */
export function createForwarder(ports: ForwardedPort[] = []): { mountArgs: string[]; prefix: string[] } {
  if (ports.length === 0) return { mountArgs: [], prefix: [] };
  // biome-ignore lint/style/noRestrictedGlobals: the forwarder must run even if PATH has no Node.
  const node = process.execPath;
  const socketArgs = ports.flatMap(({ port, socket }) =>
    socket ? ['--ro-bind', socket, `${GUEST_SOCKET_DIRECTORY}/${port}`] : [],
  );
  return {
    mountArgs: ['--ro-bind', node, node, ...socketArgs],
    prefix: [node, '-e', FORWARDER_SCRIPT, ports.map(({ port }) => port).join()],
  };
}

/**
 * Returns an alias of `directory` on Linux, valid until `resources` is disposed of. A socket's address is limited to
 * 107 bytes, which a path in a long TMPDIR exceeds. Close the server first, since it then unlinks its address.
 */
export function openShortPath(directory: string, resources: AsyncDisposableStack): string {
  return `/proc/self/fd/${resources.adopt(openSync(directory, 'r'), closeSync)}`;
}

/**
 * Makes `server` listen where the commands of a native `backend` can connect. For bubblewrap, that is a socket in
 * `directory`, forwarded from `preferredPort`. The others share the host's loopback, and get an ephemeral port.
 */
export async function listenForSandbox(
  server: Server,
  backend: SandboxName,
  preferredPort: number,
  directory: string,
): Promise<ForwardedPort> {
  if (backend !== 'bubblewrap') {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { port: (server.address() as AddressInfo).port };
  }
  const name = `${preferredPort}.sock`;
  await using resources = new AsyncDisposableStack();
  await once(server.listen(join(openShortPath(directory, resources), name)), 'listening');
  const owned = resources.move();
  server.once('close', () => owned.disposeAsync());
  return { port: preferredPort, socket: join(directory, name) };
}
