import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { listenForSandbox } from '../ports.ts';
import type { ForwardedPort, SandboxFilesystem, SandboxName } from '../sandbox.ts';
import { type CertificateAuthority, createCertificateAuthority } from './certificates.ts';
import { listLoopbackPorts } from './pattern.ts';
import type { HttpStubs, RequestHandler } from './responder.ts';
import { createConnectionListener } from './server.ts';

const PROXY_PORT = 3128;
const FIRST_UNPRIVILEGED_PORT = 1024;
const GUEST_DIRECTORY = '/etc/proxy';
const CA_VARIABLES =
  'SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO AWS_CA_BUNDLE'.split(
    ' ',
  );

let authority: Promise<CertificateAuthority> | undefined;

/**
 * Serves `respond` to the commands of a native `backend` until `resources` is disposed of. Writes its socket and
 * public files in `directory`, which must not be mounted. Returns the additions to the sandbox's filesystem.
 */
export async function startProxy(
  { stubs, respond }: { stubs: HttpStubs; respond: RequestHandler },
  backend: SandboxName,
  directory: string,
  resources: DisposableStack,
): Promise<Required<Pick<SandboxFilesystem, 'mounts' | 'env' | 'ports'>>> {
  authority ??= createCertificateAuthority();
  const { certificate } = await authority;
  const sockets = new Set<Socket>();
  const server = createServer(createConnectionListener(respond, await authority));
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  resources.defer(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const proxy = await listenForSandbox(server, backend, PROXY_PORT, directory);

  const isMounted = backend === 'bubblewrap';
  const hostDirectory = join(directory, 'proxy');
  // Other backends rewrite the guest paths in variables, but not in files.
  const visibleDirectory = isMounted ? GUEST_DIRECTORY : hostDirectory;
  mkdirSync(hostDirectory);
  writeFileSync(join(hostDirectory, 'ca.pem'), certificate);
  writeFileSync(join(hostDirectory, 'wgetrc'), `ca_certificate = ${visibleDirectory}/ca.pem\n`);

  // Loopback bypasses the proxy if every stubbed port can be forwarded, so that a command's own servers work.
  const stubbedPorts = listLoopbackPorts(Object.keys(stubs));
  const forwardedPorts = stubbedPorts.filter((port) => isMounted && port >= FIRST_UNPRIVILEGED_PORT);
  const proxyUrl = `http://127.0.0.1:${proxy.port}`;
  const proxyVariables = Object.entries({
    http_proxy: proxyUrl,
    https_proxy: proxyUrl,
    no_proxy: forwardedPorts.length === stubbedPorts.length ? 'localhost,127.0.0.1' : '',
  }).flatMap(([name, value]) => [name, name.toUpperCase()].map((spelling) => [spelling, value]));
  return {
    mounts: [{ host: hostDirectory, guest: GUEST_DIRECTORY, writable: false }],
    ports: [...new Set([proxy.port, ...forwardedPorts])].map((port): ForwardedPort => ({ ...proxy, port })),
    env: {
      ...Object.fromEntries(proxyVariables),
      ...Object.fromEntries(CA_VARIABLES.map((name) => [name, `${GUEST_DIRECTORY}/ca.pem`])),
      SYSTEM_WGETRC: `${GUEST_DIRECTORY}/wgetrc`,
      NODE_USE_ENV_PROXY: '1',
    },
  };
}
