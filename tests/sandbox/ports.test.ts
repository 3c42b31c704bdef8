import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listenForSandbox } from '../../src/runtime/sandbox/ports.ts';
import { createTrialFixture, describeBackends } from './backends.ts';

describeBackends(['bubblewrap', 'none'], (backend) => {
  test('forwards each port to its server, and preserves the exit code and the trace', async () => {
    const { run, root, filesystem } = await createTrialFixture(backend);
    filesystem.ports = [];
    // Longer than a socket's address.
    const directory = join(root, 'a'.repeat(120));
    mkdirSync(directory);
    for (const port of [4001, 4002]) {
      const server = createServer((_request, response) => response.end(`server ${port}\n`));
      onTestFinished(() => void server.close());
      filesystem.ports.push(await listenForSandbox(server, backend, port, directory));
    }
    const urls = filesystem.ports.map(({ port }) => `http://127.0.0.1:${port}/`);
    expect(await run(`curl -s ${urls.join(' ')}; exit 7`)).toMatchObject({
      output: 'server 4001\nserver 4002\n',
      exitCode: 7,
      executed: [{ argv: ['curl', '-s', ...urls] }],
    });
  });
});

describeBackends(['bubblewrap'], (backend) => {
  test("a command reaches its own server by name, and sees none of the host's names", async () => {
    const { run } = await createTrialFixture(backend);
    const script = `http.createServer((_, response) => response.end("ok")).listen(4000, "localhost", () =>
      http.get("http://localhost:4000", (response) => process.exit(console.log(response.statusCode))))`;
    const resolveHostname = 'import socket; print(socket.gethostbyname(socket.gethostname()))';
    const { output } = await run(`node -e '${script}'; python3 -c '${resolveHostname}'; cat /etc/hosts`);
    expect(output).toBe('200\n127.0.0.1\n127.0.0.1 localhost sandbox\n');
  });
});
