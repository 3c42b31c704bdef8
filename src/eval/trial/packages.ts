import { symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getErrorMessage } from '../../runtime/errors.ts';
import {
  ECOSYSTEMS,
  type Ecosystem,
  formatPackages,
  type PackageSpecifiers,
} from '../../runtime/sandbox/packages/specifiers.ts';
import type { Sandbox, SandboxFilesystem } from '../../runtime/sandbox/sandbox.ts';
import type { OperationContext } from '../data/context.ts';
import type { SuiteRecord } from '../data/run.ts';
import { groupCasesByPackages } from '../plan/packages.ts';

/** The host directories of one suite's installed packages. */
export type PackageDirectories = Partial<Record<Ecosystem, string>>;

type Preparation = { directories: PackageDirectories; versions: string[] } | { problem: string };

/** Node searches every ancestor directory for `node_modules`, so one in the root serves all scripts. */
const GUEST_DIRECTORIES = { python: '/packages/python', npm: '/node_modules' };

/**
 * Finds or installs the packages of `suites`, and sets each case's `packageVersions`, or else its `problem`.
 * Returns the directories by the hash of a case's `packages`.
 */
export async function preparePackages(
  suites: SuiteRecord[],
  sandbox: Sandbox,
  context: OperationContext,
): Promise<Map<string, PackageDirectories>> {
  const directories = new Map<string, PackageDirectories>();
  for (const [key, cases] of groupCasesByPackages(suites)) {
    const packages = cases[0]?.packages ?? {};
    const result = await installPackages(packages, sandbox, context).catch((error) => {
      context.signal?.throwIfAborted();
      return { problem: `cannot install ${formatPackages(packages)}: ${getErrorMessage(error)}` };
    });
    if ('directories' in result) directories.set(key, result.directories);
    for (const testCase of cases)
      Object.assign(testCase, 'problem' in result ? result : { packageVersions: result.versions });
  }
  return directories;
}

async function installPackages(
  packages: PackageSpecifiers,
  sandbox: Sandbox,
  { host, signal, approvePackages, emitEvent }: OperationContext,
): Promise<Preparation> {
  if (sandbox.name === 'virtual')
    return {
      problem:
        "the virtual sandbox cannot use the suite's `packages`; install bubblewrap (Linux), or pass --sandbox none",
    };
  const { openCacheEntry } = await import('../../runtime/sandbox/packages/cache.ts');
  const entries = await Array.fromAsync(
    ECOSYSTEMS.filter((name) => packages[name]),
    async (name) => ({
      name,
      ...(await openCacheEntry(name, packages[name] ?? [], { sandbox, host, signal })),
    }),
  );
  const pending = entries.filter(({ readVersions }) => !readVersions());
  if (pending.length > 0) {
    const missing = Object.fromEntries(pending.map(({ name }) => [name, packages[name]]));
    if (!(await approvePackages?.(missing)))
      return {
        problem: `the suite needs ${formatPackages(missing)}; pass --install-packages to install them`,
      };
    emitEvent({ type: 'status', message: `Installing ${formatPackages(missing)}` });
    for (const entry of pending) await entry.install();
  }
  return {
    directories: Object.fromEntries(entries.map(({ name, directory }) => [name, directory])),
    versions: entries.flatMap(({ readVersions }) => readVersions() ?? []),
  };
}

/**
 * Mounts `directories` read-only in `filesystem`. With `usesHostPaths` there is no guest root, so `node_modules` is
 * linked beside each existing mount, whose parent directory must belong to this trial alone.
 */
export function attachPackages(
  filesystem: SandboxFilesystem,
  { python, npm }: PackageDirectories,
  usesHostPaths: boolean,
): void {
  const { mounts, env } = filesystem;
  filesystem.path = [];
  if (npm) {
    const parents = usesHostPaths ? new Set(mounts.map(({ host }) => dirname(host))) : [];
    for (const parent of parents) symlinkSync(npm, join(parent, 'node_modules'));
    mounts.push({ host: npm, guest: GUEST_DIRECTORIES.npm, writable: false });
    filesystem.path.push(`${GUEST_DIRECTORIES.npm}/.bin`);
  }
  if (python) {
    mounts.push({ host: python, guest: GUEST_DIRECTORIES.python, writable: false });
    filesystem.path.push(`${GUEST_DIRECTORIES.python}/bin`);
    const searchPath = [env?.PYTHONPATH ?? [], GUEST_DIRECTORIES.python].flat();
    filesystem.env = { ...env, PYTHONPATH: searchPath.join(':') };
  }
}
