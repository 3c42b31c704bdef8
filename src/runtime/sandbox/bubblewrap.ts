import { existsSync, realpathSync } from 'node:fs';
import type { Host } from '../host.ts';
import { isInside } from '../paths.ts';
import { createEnvironment } from './environment.ts';
import { runNative, WRAPPER_INPUT_FD } from './native.ts';
import { createForwarder } from './ports.ts';
import type { Sandbox } from './sandbox.ts';
import { findToolchains, SYSTEM_DIRECTORIES } from './toolchains.ts';

/** The entries of /etc that common programs need. The others can contain credentials. */
const ETC_ALLOWLIST = 'alternatives fonts group ld.so.cache mime.types nsswitch.conf passwd'.split(' ');

/** The host's own /etc/hosts can name private machines. */
const HOSTS_LINE = '127.0.0.1 localhost sandbox';

/** There is no network, so retries only delay the error, npm's by 70 s. pip prints the cause only when it retries. */
const RETRY_ENV = { npm_config_fetch_retries: '0', PIP_RETRIES: '1' };

const ISOLATION_ARGS = [
  ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL', '--hostname', 'sandbox'],
  ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
  ...['--file', String(WRAPPER_INPUT_FD), '/etc/hosts'],
];

const bindReadOnly = (paths: string[]): string[] => paths.flatMap((path) => ['--ro-bind-try', path, path]);

/** Each mount adds about 0.4 ms to every command, so a link into /usr stays a link. */
function mountSystemDirectory(path: string): string[] {
  const target = realpathSync(path);
  return target !== path && target.startsWith('/usr/') ? ['--symlink', target, path] : bindReadOnly([path]);
}

/** Removes each path that the mount of another already contains. A path through a symbolic link may lead out of it. */
function removeNestedPaths(paths: string[]): string[] {
  return paths.filter(
    (path) => realpathSync(path) !== path || !paths.some((other) => other !== path && isInside(path, other)),
  );
}

/** Bind-mounts an allowlist into an empty root. Mounting all of `/`, even read-only, would expose Unix sockets. */
export function createBubblewrapSandbox(program: string, host: Host): Sandbox {
  const toolchains = findToolchains(host);
  // Mask `home` and `cwd` if they are inside a system directory, as /usr/home/ann and /usr/src/app are.
  const maskedPaths = [host.home, host.cwd].filter(
    (path) =>
      existsSync(path) &&
      SYSTEM_DIRECTORIES.some((directory) => isInside(path, directory)) &&
      !['/usr/lib', '/usr/bin', '/bin', '/lib', '/lib64'].some((required) => isInside(required, path)),
  );
  const systemArgs = [
    ...ISOLATION_ARGS,
    ...SYSTEM_DIRECTORIES.filter(existsSync).flatMap(mountSystemDirectory),
    ...bindReadOnly(ETC_ALLOWLIST.map((name) => `/etc/${name}`)),
    ...maskedPaths.flatMap((path) => ['--tmpfs', path]),
    ...bindReadOnly(removeNestedPaths(toolchains.readable)),
  ];

  return {
    name: 'bubblewrap',
    run(command, { mounts, cwd, stubs, gitEnv, env: extraEnv, ports, path = [] }, options) {
      const mountArgs = mounts.flatMap(({ host, guest, writable, hides }) =>
        // A tmpfs, because a later mount may need to create its mount point inside the masked directory.
        hides === 'directory' ? ['--tmpfs', guest] : [writable ? '--bind' : '--ro-bind', host, guest],
      );
      const forwarder = createForwarder(ports);
      const wrapper = [
        ...[program, ...systemArgs, ...mountArgs, ...forwarder.mountArgs],
        ...['--remount-ro', '/', '--chdir', cwd, '--', ...forwarder.prefix],
      ];
      const env = {
        ...createEnvironment([stubs, ...path, ...toolchains.path], '/tmp', gitEnv),
        ...toolchains.env,
        ...RETRY_ENV,
        ...extraEnv,
      };
      const launch = { wrapper, wrapperInput: HOSTS_LINE, env, cwd: '/', scriptRoots: [cwd, '/tmp'] };
      return runNative(command, launch, options);
    },
  };
}
