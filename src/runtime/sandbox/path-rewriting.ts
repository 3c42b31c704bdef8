import { mkdirSync, symlinkSync } from 'node:fs';
import { platform } from 'node:os';
import { dirname, join } from 'node:path';
import { InputError } from '../errors.ts';
import type { Host } from '../host.ts';
import { isInside } from '../paths.ts';
import { createTemporaryDirectory, removeDirectory } from '../temporary-directory.ts';
import { createEnvironment } from './environment.ts';
import { runNative } from './native.ts';
import { toGuestPaths, toHostPaths } from './paths.ts';
import type { Mount, Sandbox, SandboxFilesystem, SandboxName } from './sandbox.ts';
import { findToolchains, listPathDirectories } from './toolchains.ts';

interface IsolationConfig {
  path: string[];
  env: Record<string, string>;
  /** Returns the sandbox's argv prefix. `tempDirectory` is a host directory that is removed after the command. */
  createWrapper(filesystem: SandboxFilesystem, tempDirectory: string): string[];
}

/** Throws on Windows, which has no `/bin/bash`. `feature` is the subject of the error message. */
export function assertHostShell(feature: string): void {
  if (platform() !== 'win32') return;
  const hint = 'Use --sandbox virtual, or run skillgauge in WSL.';
  throw new InputError('no-sandbox', `${feature} needs /bin/bash, which Windows does not have.`, hint);
}

/** Provides no isolation, except that the command does not inherit the user's environment. */
export function createUnsandboxedBackend(host: Host): Sandbox {
  const { env } = findToolchains(host);
  return createPathRewritingBackend('none', {
    path: listPathDirectories(host),
    env,
    createWrapper: () => [],
  });
}

/** The variables that programs such as `git push` and `ssh` need to act as the user. None is a secret. */
const USER_VARIABLES = ['PATH', 'HOME', 'USER', 'LOGNAME', 'LANG', 'TZ', 'TMPDIR', 'SSH_AUTH_SOCK'];

/** Runs commands with the user's identity, in a filesystem whose guest paths equal its host paths. */
export function createUserShell(host: Host): Sandbox {
  const variables = USER_VARIABLES.flatMap((name) => (host.env[name] ? [[name, host.env[name]]] : []));
  const env = { ...Object.fromEntries(variables), TERM: 'dumb' };
  return {
    name: 'none',
    run: (command, { cwd }, options) => runNative(command, { wrapper: [], env, cwd }, options),
  };
}

/** Creates a backend without mounts: it rewrites guest paths in the command and host paths in the output. */
export function createPathRewritingBackend(name: SandboxName, config: IsolationConfig): Sandbox {
  return {
    name,
    async run(command, filesystem, options) {
      using cleanup = new DisposableStack();
      const tempDirectory = cleanup.adopt(createTemporaryDirectory(), removeDirectory);
      const guestTmp = join(tempDirectory, 'tmp');
      mkdirSync(guestTmp);
      const mounts = filesystem.mounts.map((mount, index) =>
        toShellSafeMount(mount, `${tempDirectory}/${index}`),
      );
      const cwd = toHostPaths(filesystem.cwd, mounts);
      const path = [filesystem.stubs ?? [], filesystem.path ?? []]
        .flat()
        .map((guest) => toHostPaths(guest, mounts));
      const env = {
        ...createEnvironment([...path, ...config.path], guestTmp, filesystem.gitEnv),
        ...config.env,
        ...Object.fromEntries(
          Object.entries(filesystem.env ?? {}).map(([name, value]) => [name, toHostPaths(value, mounts)]),
        ),
      };
      const wrapper = config.createWrapper(filesystem, tempDirectory);
      const unsupported = new Set<string>();
      const translate = (text: string) => {
        for (const path of findUnmappedPaths(text, mounts))
          unsupported.add(`the path ${path} inside a script`);
        return toGuestPaths(text, mounts);
      };
      const result = await runNative(
        toHostPaths(command, mounts),
        { wrapper, env, cwd, translate, scriptRoots: [cwd, guestTmp] },
        { ...options, startDirectory: options.startDirectory && toHostPaths(options.startDirectory, mounts) },
      );
      return unsupported.size > 0 ? { ...result, unsupported: [...unsupported] } : result;
    },
  };
}

/** Only the command line is rewritten, so a guest path that fails in untranslated `output` came from a script. */
function findUnmappedPaths(output: string, mounts: Mount[]): string[] {
  const errorLines = output.split('\n').filter((line) => /no such file|not permitted/i.test(line));
  const paths = errorLines.flatMap((line) => line.match(/(?<![\w./-])\/[\w./-]+/g) ?? []);
  const unmappedPaths = paths.filter((path) => !mounts.some(({ host }) => isInside(path, dirname(host))));
  return mounts
    .filter(({ guest, host }) => guest !== host && unmappedPaths.some((path) => isInside(path, guest)))
    .map(({ guest }) => guest);
}

/** Replaces a host path that contains shell metacharacters, such as a space or a quote, with a symlink to it. */
function toShellSafeMount(mount: Mount, linkPath: string): Mount {
  if (mount.host === mount.guest || /^[\w./-]+$/.test(mount.host)) return mount;
  symlinkSync(mount.host, linkPath);
  return { ...mount, host: linkPath };
}
