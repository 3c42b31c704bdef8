import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, posix, relative } from 'node:path';
import { quote } from 'shell-quote';
import which from 'which';
import { InputError } from '../errors.ts';
import type { Host } from '../host.ts';
import { chooseSandbox, type SandboxChoice } from '../sandbox/choose.ts';
import type { Mount, Sandbox } from '../sandbox/sandbox.ts';
import { findToolchains, listPathDirectories } from '../sandbox/toolchains.ts';
import { truncateLine } from '../text.ts';
import type { Agent } from './agent.ts';

/** The user's installation of an agent. */
export interface AgentProgram {
  agent: Agent;
  version: string;
  /** A guest path. */
  executable: string;
  /** Its files, read-only. */
  mount: Mount;
  /** Its `PATH`, which lacks a case's stubs. */
  searchPath: string[];
}

/** Fixed, because agents put their own paths in the prompt. */
const GUEST_DIRECTORY = '/opt/agent';
const VERSION_TIMEOUT_MS = 120_000;

/** Agent programs need mounts and a private loopback, which only bubblewrap has. */
export async function chooseAgentSandbox(choice: SandboxChoice, host: Host): Promise<Sandbox> {
  const createError = (reason: string, hint?: string): InputError =>
    new InputError('no-sandbox', `Agent programs run only in bubblewrap, on Linux. ${reason}`, hint);
  if (choice === 'virtual' || choice === 'none')
    throw createError(`They cannot use --sandbox ${choice}.`, 'Omit --sandbox.');
  const sandbox = await chooseSandbox('system', host).catch((error) => {
    if (!(error instanceof InputError)) throw error;
    throw createError(error.message, error.hint?.replace(/ ?--sandbox virtual.*/, '') || undefined);
  });
  if (sandbox.name === 'bubblewrap') return sandbox;
  throw createError(
    `This machine has ${sandbox.name}.`,
    'Run skillgauge in a Linux container or virtual machine.',
  );
}

export function formatInstallHint({ packageName }: Agent): string {
  return `Install it with \`npm install --global --allow-scripts=${packageName} ${packageName}\`.`;
}

/** Returns undefined if `agent.command` is not on PATH. Throws an `InputError` if it does not start in `sandbox`. */
export async function findAgentProgram(
  agent: Agent,
  sandbox: Sandbox,
  host: Host,
  signal?: AbortSignal,
): Promise<AgentProgram | undefined> {
  const path = await which(agent.command, {
    path: listPathDirectories(host).join(':') || '/',
    nothrow: true,
  });
  if (!path) return undefined;
  const realPath = realpathSync(path);
  const root = findInstallationRoot(realPath, agent);
  const mount = { host: root, guest: posix.join(GUEST_DIRECTORY, basename(root)), writable: false };
  const executable = posix.join(mount.guest, relative(root, realPath));
  const { output, exitCode } = await sandbox.run(
    `GEMINI_CLI_NO_RELAUNCH=true ${quote([executable])} --version`,
    { mounts: [mount], cwd: '/tmp' },
    { timeoutMs: VERSION_TIMEOUT_MS, signal },
  );
  const version = /^(?:[\w-]+ )?v?(\d+\.\d+\.\d+[\w.+-]*)/m.exec(output)?.[1];
  if (exitCode === 0 && version)
    return { agent, version, executable, mount, searchPath: findToolchains(host).path };
  throw new InputError(
    'agent-failed',
    `${agent.name} cannot start in the sandbox: \`${path} --version\` exited with ${exitCode}: ${truncateLine(output, 300)}`,
    `If that file is a version manager's shim, put the real program's directory first on PATH. Otherwise: ${formatInstallHint(agent)}`,
  );
}

/**
 * The smallest tree that the executable needs: the `node_modules` with its dependencies, its own package, or itself.
 * Never a mere parent directory, which can contain the user's credentials.
 */
function findInstallationRoot(executable: string, { packageName }: Agent): string {
  const modulesDirectory = /^.*?\/node_modules(?=\/)/.exec(executable)?.[0];
  if (modulesDirectory) return modulesDirectory;
  const isPackage = (directory: string): boolean => {
    const manifest = join(directory, 'package.json');
    return (
      existsSync(join(directory, 'codex-package.json')) ||
      (existsSync(manifest) && new RegExp(`"name":\\s*"${packageName}"`).test(readFileSync(manifest, 'utf8')))
    );
  };
  return [dirname(executable), dirname(dirname(executable))].find(isPackage) ?? executable;
}
