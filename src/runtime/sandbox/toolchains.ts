import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { type Host, readEnv } from '../host.ts';
import { isInside } from '../paths.ts';

export const SYSTEM_DIRECTORIES = '/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store'.split(' ');
const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin'];

/**
 * The sibling paths that the programs in a PATH directory need. This is an allowlist because the same
 * parent contains credentials: `~/.cargo/credentials.toml`, `~/.local/share`, a Node version's `etc/npmrc`.
 */
const SIBLING_ALLOWLIST = new Map([
  ['bin', ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg', 'Cellar', 'opt']],
  ['sbin', []],
  ['shims', ['bin', 'lib', 'libexec', 'versions', 'version', 'installs', 'plugins', 'pyenv.d', 'rbenv.d']],
]);

const RUSTUP_ENTRIES = ['toolchains', 'settings.toml', 'update-hashes', 'downloads', 'tmp'];

/** User-installed programs, such as nvm's Node or pyenv's Python. */
interface Toolchains {
  path: string[];
  /** Host paths outside `SYSTEM_DIRECTORIES` that those programs must be able to read. */
  readable: string[];
  env: Record<string, string>;
}

export function findToolchains(host: Host): Toolchains {
  const home = existsSync(host.home) ? realpathSync(host.home) : host.home;
  const isMountable = (path: string) => existsSync(path) && !isInside(home, realpathSync(path));
  const isSystemPath = (path: string) =>
    !isInside(path, host.home) && SYSTEM_DIRECTORIES.some((directory) => isInside(path, directory));

  const path: string[] = [];
  const readable: string[] = [];
  function addInstallation(directory: string): void {
    if (isSystemPath(directory)) return;
    readable.push(directory);
    if (isMountable(dirname(directory)))
      readable.push(
        ...(SIBLING_ALLOWLIST.get(basename(directory)) ?? []).map((name) => join(directory, '..', name)),
      );
  }
  for (const directory of new Set([...listPathDirectories(host), ...SYSTEM_PATH].filter(isMountable))) {
    const siblings = SIBLING_ALLOWLIST.get(basename(directory));
    if (siblings || isSystemPath(directory)) path.push(directory);
    if (siblings)
      for (const location of [directory, ...listLinkedInstallations(directory)]) addInstallation(location);
  }

  // The programs in ~/.cargo/bin are proxies that find the toolchain under HOME, which the sandbox overrides.
  const rustupHome = readEnv(host, 'RUSTUP_HOME') ?? join(host.home, '.rustup');
  const hasRust = path.some((directory) => existsSync(join(directory, 'rustup')));
  if (hasRust) readable.push(...RUSTUP_ENTRIES.map((name) => join(rustupHome, name)));
  const env: Toolchains['env'] = hasRust ? { RUSTUP_HOME: rustupHome } : {};
  return { path, readable: [...new Set(readable)].filter(isMountable), env };
}

/** The `bin` directories that `directory` reaches by links: a virtual environment's Python, or a linked pyenv version. */
function listLinkedInstallations(directory: string): string[] {
  const versions = join(directory, '..', 'versions');
  const links =
    basename(directory) === 'shims' && existsSync(versions)
      ? readdirSync(versions, { withFileTypes: true }).flatMap((entry) =>
          entry.isSymbolicLink() ? join(versions, entry.name, 'bin', 'python3') : [],
        )
      : [join(directory, 'python3')];
  return links
    .filter(existsSync)
    .map((link) => dirname(realpathSync(link)))
    .filter((target) => basename(target) === 'bin');
}

/** Lists the absolute directories on the user's PATH. */
export function listPathDirectories(host: Host): string[] {
  const directories = readEnv(host, 'PATH')?.split(':') ?? SYSTEM_PATH;
  return directories.filter((directory) => isAbsolute(directory)).map((directory) => resolve(directory));
}
