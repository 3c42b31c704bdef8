import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { quote } from 'shell-quote';
import { hashJson } from '../../hash.ts';
import type { Host } from '../../host.ts';
import { removeDirectory } from '../../temporary-directory.ts';
import { truncateLine } from '../../text.ts';
import type { Sandbox } from '../sandbox.ts';
import { findToolchains } from '../toolchains.ts';
import { INSTALLERS } from './installers.ts';
import type { Ecosystem } from './specifiers.ts';

const VERSIONS_FILE = 'versions.txt';
const TIMEOUT_MS = 15 * 60 * 1000;

/** The cache directory of one list of specifiers, for the interpreter that the sandbox has. */
export interface CacheEntry {
  /** The host directory to mount. */
  directory: string;
  /** The resolved versions, dependencies included. Undefined if the entry is not installed. */
  readVersions(): string[] | undefined;
  install(): Promise<void>;
}

export async function openCacheEntry(
  ecosystem: Ecosystem,
  specifiers: string[],
  { sandbox, host, signal }: { sandbox: Sandbox; host: Host; signal?: AbortSignal },
): Promise<CacheEntry> {
  const { probe, subdirectory, install } = INSTALLERS[ecosystem];
  const PATH = findToolchains(host).path.join(':');
  // A version manager can select a different interpreter inside the sandbox.
  const { output, exitCode } = await sandbox.run(
    quote(probe),
    { mounts: [], cwd: '/' },
    { timeoutMs: TIMEOUT_MS, signal },
  );
  if (exitCode !== 0) throw new Error(`${probe[0]} does not run in the sandbox`);
  const [interpreter = '', abi] = output.trimEnd().split('\n').slice(-2);
  const root = join(
    host.cacheDir,
    'packages',
    `${ecosystem}-${hashJson([specifiers.toSorted(), interpreter, abi])}`,
  );
  const versionsPath = join(root, VERSIONS_FILE);

  return {
    directory: join(root, subdirectory),
    readVersions: () =>
      existsSync(versionsPath) ? readFileSync(versionsPath, 'utf8').split('\n') : undefined,
    async install() {
      mkdirSync(join(root, '..'), { recursive: true });
      using cleanup = new DisposableStack();
      // Not the project's directory, so a cloned `.npmrc` does not apply.
      const cwd = cleanup.adopt(mkdtempSync(`${root}.partial-`), removeDirectory);
      const versions = await install(
        specifiers,
        cwd,
        (name, installArgs, env) =>
          runProgram(name, installArgs, { cwd, env: { ...host.env, HOME: host.home, PATH, ...env }, signal }),
        interpreter,
      );
      writeFileSync(join(cwd, VERSIONS_FILE), versions.sort().join('\n'));
      try {
        renameSync(cwd, root);
      } catch (error) {
        // Otherwise a concurrent installation finished first, and both processes use that one.
        if (!existsSync(versionsPath)) throw error;
      }
    },
  };
}

/** The error has no URL, because it is stored in the run and a registry's URL can contain a credential. */
async function runProgram(
  program: string,
  args: string[],
  { signal, ...options }: { cwd: string; env: Host['env']; signal?: AbortSignal },
): Promise<string> {
  const { failed, stdout, stderr, code, timedOut } = await execa(program, args, {
    ...{ ...options, cancelSignal: signal, timeout: TIMEOUT_MS },
    ...{ extendEnv: false, reject: false },
    stdin: 'ignore',
  });
  if (!failed) return stdout;
  if (code === 'ENOENT') throw new Error(`${program} is not on PATH`);
  if (timedOut) throw new Error(`${program} timed out`);
  const lines = stderr
    .split('\n')
    .filter((line) => !/^(npm warn|WARNING)|complete log|also install from|tarball, folder/.test(line))
    .map((line) => line.replace(/^npm error( \d{3}\b)?/, ''));
  throw new Error(truncateLine(lines.join(' ').replace(/\b[\w+]{1,20}:\/\/\S+/g, '<URL>'), 300));
}
