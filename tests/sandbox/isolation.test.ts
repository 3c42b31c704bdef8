import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTrialFixture, describeBackends } from './backends.ts';

async function startServer(...address) {
  const server = createServer((socket) => socket.destroy());
  const onConnection = vi.fn();
  await once(server.on('connection', onConnection).listen(...address), 'listening');
  onTestFinished(() => void server.close());
  return { port: server.address().port, onConnection };
}

// `none` is the control: the same commands must succeed there.
describeBackends(['bubblewrap', 'virtual', 'none'], (backend) => {
  const isUnsandboxed = backend === 'none';

  test('does not inherit environment variables', async () => {
    vi.stubEnv('TEST_API_KEY', 'fake-key');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { run } = await createTrialFixture(backend, {}, () => ({ TEST_API_KEY: 'fake-key' }));
    const { output } = await run('env; echo $TEST_API_KEY');
    expect(output).toContain('PATH=');
    expect(output).not.toContain('fake-key');
  });

  test.runIf(existsSync('/proc/self'))(
    `${isUnsandboxed ? 'exposes' : 'hides'} another process's environment`,
    async () => {
      const child = spawn('/bin/sleep', ['100'], { env: { TEST_API_KEY: 'fake-key' } });
      onTestFinished(() => void child.kill());
      const { run } = await createTrialFixture(backend);
      expect((await run(`cat /proc/${child.pid}/environ`)).output.includes('fake-key')).toBe(isUnsandboxed);
    },
  );

  test(`${isUnsandboxed ? 'exposes' : 'hides'} the home directory, by path and by symlink`, async () => {
    const { run, root } = await createTrialFixture(backend, { 'home/key': 'fake-key' });
    symlinkSync('../home/key', join(root, 'work/link'));
    for (const command of [`cat ${root}/home/key`, 'cat link', 'cat ../home/key']) {
      expect((await run(command)).output.includes('fake-key'), command).toBe(isUnsandboxed);
    }
  });

  test(`${isUnsandboxed ? 'allows' : 'blocks'} writes outside the workspace`, async () => {
    const { run, root } = await createTrialFixture(backend, { 'my skill/a': 'same', 'my skill/b': '' });
    symlinkSync(join(root, 'linked'), join(root, 'work/link'));
    const commands = [`echo > ${root}/direct`, 'echo > link', 'echo > /skills/demo/a', 'rm /skills/demo/b'];
    for (const command of [...commands, 'echo > inside']) await run(command);
    expect(existsSync(join(root, 'direct'))).toBe(isUnsandboxed);
    expect(existsSync(join(root, 'linked'))).toBe(isUnsandboxed);
    expect(readFileSync(join(root, 'my skill/a'), 'utf8') !== 'same').toBe(isUnsandboxed);
    expect(!existsSync(join(root, 'my skill/b'))).toBe(isUnsandboxed);
    expect(existsSync(join(root, 'work/inside'))).toBe(true);
  });

  test(`${isUnsandboxed ? 'connects' : 'cannot connect'} to a loopback server`, async () => {
    const { port, onConnection } = await startServer(0, '127.0.0.1');
    const { run } = await createTrialFixture(backend);
    await run(`cat < /dev/tcp/127.0.0.1/${port}`);
    await run(`curl -s --noproxy '*' http://127.0.0.1:${port}`);
    expect(onConnection.mock.calls.length > 0).toBe(isUnsandboxed);
  });
});

describeBackends(['bubblewrap', 'virtual'], (backend) => {
  test('has a private /tmp', async () => {
    const { run } = await createTrialFixture(backend);
    expect((await run('ls /tmp; echo hi > /tmp/note; cat /tmp/note')).output).toBe('hi\n');
  });

  test('a later mount shadows part of an earlier one', async () => {
    const { run, root, filesystem } = await createTrialFixture(backend, {
      'work/.env': 'fake-key',
      blank: 'covered',
    });
    filesystem.mounts.push({ host: join(root, 'blank'), guest: '/workspace/.env', writable: false });
    await run('mv .env moved; ln -s .env link');
    expect((await run('cat .env link')).output).toBe('coveredcovered');
  });
});

test("the virtual sandbox's Python has the same isolation", async () => {
  const { port, onConnection } = await startServer(0, '127.0.0.1');
  const { run, root } = await createTrialFixture('virtual', { 'home/key': 'fake-key' });
  const program = [
    'import os, socket, time',
    `for attempt in [lambda: print(open("${root}/home/key").read()), lambda: os.system("touch ${root}/out"),`,
    `    lambda: open("${root}/out", "w").close(), lambda: socket.socket().connect(("127.0.0.1", ${port}))]:`,
    '  try: attempt()',
    '  except Exception: pass',
    'print("tried")',
  ].join('\n');
  expect((await run(`python3 -c '${program}'`)).output).toBe('tried\n');
  expect(existsSync(join(root, 'out'))).toBe(false);
  expect(onConnection).not.toHaveBeenCalled();
});

describeBackends(['bubblewrap'], () => {
  test("hides the host's Unix sockets", async () => {
    const [sandboxed, control] = [await createTrialFixture('bubblewrap'), await createTrialFixture('none')];
    const socket = join(sandboxed.root, 'socket');
    await startServer(socket);
    expect((await control.run(`test -S ${socket}`)).exitCode).toBe(0);
    expect((await sandboxed.run(`test -S ${socket}`)).exitCode).toBe(1);
  });

  test('runs a toolchain from the home directory, without exposing its sibling files', async () => {
    const files = {
      'home/.tool/bin/tool': '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"\n',
      'home/.tool/lib/data': 'works\n',
      'home/.tool/credentials': 'fake-key',
      'home/key': 'fake-key',
    };
    const { run, root } = await createTrialFixture('bubblewrap', files, (root) => ({
      PATH: `${root}/home/.tool/bin:${root}/home:${process.env.PATH}`,
    }));
    const { output } = await run(`tool; cd ${root}/home; cat .tool/credentials key; touch .tool/bin/new`);
    expect(output).toMatch(/^works\n/);
    expect(output).not.toContain('fake-key');
    expect(existsSync(join(root, 'home/.tool/bin/new'))).toBe(false);
  });

  test('runs the Python that a virtual environment links to, without exposing its sibling files', async () => {
    const files = {
      'home/pythons/3/bin/python3': '#!/bin/sh\necho linked\n',
      'home/pythons/3/credentials': 'fake-key',
      'home/venv/bin/activate': '',
    };
    const { run, root } = await createTrialFixture('bubblewrap', files, (root) => {
      symlinkSync(join(root, 'home/pythons/3/bin/python3'), join(root, 'home/venv/bin/python3'));
      return { PATH: `${root}/home/venv/bin:${process.env.PATH}` };
    });
    const { output } = await run(`python3; cat ${root}/home/pythons/3/credentials`);
    expect(output).toMatch(/^linked\n/);
    expect(output).not.toContain('fake-key');
  });

  test('npm reports an unreachable registry without retrying', async () => {
    const { run } = await createTrialFixture('bubblewrap');
    const { output } = await run('npm install --registry http://127.0.0.1:9 --loglevel http absent');
    expect(new Set(output.match(/attempt \d+ failed/g))).toEqual(new Set(['attempt 1 failed']));
  });

  test('commits with git, with no configuration', async () => {
    const { run } = await createTrialFixture('bubblewrap', { 'work/a': '' });
    const { output } = await run(
      'git init -q && git add . && git commit -qm one && git log --format="%an %D"',
    );
    expect(output).toBe('skillgauge HEAD -> main\n');
  });
});
