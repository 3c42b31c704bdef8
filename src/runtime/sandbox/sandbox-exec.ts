import { realpathSync } from 'node:fs';
import type { Host } from '../host.ts';
import { createPathRewritingBackend } from './path-rewriting.ts';
import { resolveGuestPath } from './paths.ts';
import type { Sandbox, SandboxFilesystem } from './sandbox.ts';
import { findToolchains } from './toolchains.ts';

const SYSTEM_PATHS = `/usr /bin /sbin /System/Library /System/Volumes/Preboot/Cryptexes /Library/Apple
  /Library/Developer /Library/Frameworks /Applications/Xcode.app /private/var/db/dyld /private/var/db/timezone
  /private/var/select /private/etc/ssl/openssl.cnf`.split(/\s+/);

export function createSandboxExec(program: string, host: Host): Sandbox {
  const { path, env, readable } = findToolchains(host);
  return createPathRewritingBackend('sandbox-exec', {
    path,
    // Homebrew's Node exits if it cannot read OpenSSL's configuration, but `etc` can contain credentials.
    env: { ...env, OPENSSL_CONF: '/dev/null' },
    createWrapper: (filesystem, tempDirectory) => [
      program,
      '-p',
      createProfile(filesystem, tempDirectory, readable),
    ],
  });
}

/** Returns a Seatbelt profile. The last matching rule applies, and rules match real paths only. */
export function createProfile(
  filesystem: SandboxFilesystem,
  tempDirectory: string,
  toolchainPaths: string[],
): string {
  const formatSubpath = (path: string) => `(subpath "${path.replace(/["\\]/g, '\\$&')}")`;
  const mountRules = filesystem.mounts.flatMap(({ host, guest, writable }, index) => {
    const realPath = realpathSync(host);
    // Seatbelt has no mounts, so access to the path that a later mount would shadow is denied instead.
    const earlierMounts = filesystem.mounts.slice(0, index);
    const shadowedPath = resolveGuestPath({ ...filesystem, mounts: earlierMounts }, guest).host ?? realPath;
    return [
      ...(shadowedPath === realPath ? [] : [`(deny file-read* file-write* ${formatSubpath(shadowedPath)})`]),
      `(allow file-read* ${formatSubpath(realPath)})`,
      `(${writable ? 'allow' : 'deny'} file-write* ${formatSubpath(realPath)})`,
    ];
  });
  return [
    '(version 1)',
    '(deny default)',
    '(allow process-exec process-fork file-read-metadata)',
    '(allow signal process-info* (target same-sandbox))',
    // Excludes kern.procargs2, which exposes the environment of other processes.
    '(allow sysctl-read (sysctl-name-regex #"^(hw|machdep|vm)\\.|^kern\\.(os|version|hostname|argmax|max|usrstack)"))',
    '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
    // Apple's git and python3 start through xcrun, which has a cache in the user's temporary directory.
    '(allow mach-lookup (global-name "com.apple.bsd.dirhelper"))',
    '(allow file-read* file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db[^/]*$"))',
    // For Python's multiprocessing.
    '(allow ipc-posix-sem ipc-posix-shm)',
    '(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))',
    '(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))',
    `(allow file-read* ${[...SYSTEM_PATHS, ...toolchainPaths.map((path) => realpathSync(path))].map(formatSubpath).join(' ')})`,
    `(allow file-read* file-write* ${formatSubpath(tempDirectory)})`,
    ...mountRules,
    ...(filesystem.ports ?? []).map(
      ({ port }) => `(allow network-outbound (remote tcp "localhost:${port}"))`,
    ),
  ].join('\n');
}
