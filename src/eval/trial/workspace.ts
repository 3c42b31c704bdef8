import { mkdirSync, readdirSync, rmSync, statfsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hashJson } from '../../runtime/hash.ts';
import type { HttpExchange, HttpResponder } from '../../runtime/sandbox/http/responder.ts';
import type { CommandResult, SandboxFilesystem } from '../../runtime/sandbox/sandbox.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { removeDirectory } from '../../runtime/temporary-directory.ts';
import { WORKSPACE } from '../checks/command.ts';
import type { Environment } from '../data/case.ts';
import { decodeFileContent } from '../data/content.ts';
import { type Attribution, attributeOutcome, SetupError } from './attribution.ts';
import { type ChangeTracker, trackChanges, type WorkspaceChanges } from './changes.ts';
import type { TrialContext } from './context.ts';
import { attachHttpStubs } from './http.ts';
import { createMountPool, STUB_STATE_DIRECTORY, STUBS_DIRECTORY, writeFiles } from './mount-pool.ts';
import { describeUnmatchedRequest } from './network-gaps.ts';
import { attachPackages } from './packages.ts';
import { scanDirectory } from './scan.ts';

/** One trial's directory and mounts. They are created on first use, and removed on disposal. */
export interface Workspace extends Disposable {
  /** The mounted skills. */
  skills: Skill[];
  getFilesystem(): Promise<SandboxFilesystem>;
  /** Runs a command from the suite, in the same sandbox as the model's commands. */
  runCommand(command: string): Promise<CommandResult & Attribution>;
  /** Call before each call of `WRITING_TOOLS`, and `endCall` after it. */
  beginCall(): Promise<void>;
  endCall(): Promise<void>;
  /** Treats the changes so far, those of a skill's inline commands, as those of `setup`. */
  resetBaseline(): void;
  /** Returns the HTTP requests since the previous call, other than those of `runCommand`. */
  takeExchanges(): HttpExchange[];
  /** Undefined if the workspace does not exist yet. */
  getFreeBytes(): number | undefined;
  getChanges(): Promise<WorkspaceChanges>;
}

/** The tools that can change a workspace. */
export const WRITING_TOOLS = ['Bash', 'Write', 'Edit'];

const AUTHOR_COMMAND_TIMEOUT_MS = 120_000;

/** Mounts `skills`. A stub can replace a script of `targetSkill`, which a baseline trial's `skills` lacks. */
export function createWorkspace(
  { files, setup, stubs, env, http, packages }: Environment,
  skills: Skill[],
  targetSkill: Skill,
  context: TrialContext,
): Workspace {
  const { mountPool, sandbox, signal } = context;
  const resources = new DisposableStack();
  let root: string | undefined;
  let tracker: ChangeTracker | undefined;
  let responder: HttpResponder | undefined;
  let creation: Promise<SandboxFilesystem> | undefined;

  const getFreeBytes = (): number | undefined => (root ? readFreeBytes(root) : undefined);
  const takeExchanges = (): HttpExchange[] => responder?.takeExchanges() ?? [];

  async function runCommand(
    command: string,
    filesystem: SandboxFilesystem,
  ): Promise<CommandResult & Attribution> {
    const result = await sandbox.run(command, filesystem, { timeoutMs: AUTHOR_COMMAND_TIMEOUT_MS, signal });
    const execution = { ...result, input: command, failed: result.exitCode !== 0, freeBytes: getFreeBytes() };
    const getAuthorText = (): string => `${command}\n${JSON.stringify(stubs)}`;
    const unmatched = takeExchanges().find((exchange) => exchange.unmatched);
    if (unmatched && execution.failed)
      return { ...result, harnessError: describeUnmatchedRequest(unmatched) };
    return { ...result, ...attributeOutcome({ executions: [execution], getAuthorText }, context) };
  }

  async function createFilesystem(): Promise<SandboxFilesystem> {
    // If removal fails, disposing of the mount pool retries it and reports the error.
    const parent = resources.adopt(mountPool.createDirectory(), removeDirectory);
    root = parent;
    const hasState = Object.values(stubs).some(Array.isArray);
    const hostState = join(parent, STUB_STATE_DIRECTORY);
    const mounts = [WORKSPACE, '/tmp', ...(hasState ? [STUB_STATE_DIRECTORY] : [])].map((guest) => ({
      host: join(parent, guest),
      guest,
      writable: true,
    }));
    for (const { host } of mounts) mkdirSync(host);
    const directory = join(parent, WORKSPACE);
    const fixtures = Object.entries(files).map(([path, content]) => {
      const bytes = decodeFileContent(content) ?? Buffer.alloc(0);
      return { path, bytes, mode: bytes.subarray(0, 2).toString() === '#!' ? 0o755 : 0o644 };
    });
    writeFiles(directory, fixtures);
    // These backends have no mounts, and do not rewrite the guest paths inside a script.
    const usesHostPaths = ['sandbox-exec', 'none'].includes(sandbox.name);
    const packageDirectories = packages && context.packageDirectories?.get(hashJson(packages));
    // `attachPackages` then writes beside the skills, so they cannot be shared with other trials.
    const pool =
      usesHostPaths && packageDirectories?.npm
        ? resources.use(createMountPool(context.getSnapshot, () => undefined))
        : mountPool;
    mounts.push(
      ...resources.use(
        pool.acquire(skills, targetSkill, stubs, hasState && usesHostPaths ? hostState : undefined),
      ).mounts,
    );
    const filesystem = { mounts, cwd: WORKSPACE, stubs: STUBS_DIRECTORY, env };
    if (packageDirectories) attachPackages(filesystem, packageDirectories, usesHostPaths);
    if (http)
      responder = await attachHttpStubs(
        filesystem,
        http,
        { backend: sandbox.name, directory: parent },
        resources,
      );
    const fixtureScan = scanDirectory(directory);
    const result = setup ? await runCommand(setup, filesystem) : undefined;
    if (result && (result.exitCode !== 0 || result.harnessError)) throw new SetupError(result);
    // The model's first call gets a list's first item, even if `setup` called that stub.
    responder?.resetCounts();
    if (hasState)
      for (const name of readdirSync(hostState)) rmSync(join(hostState, name), { recursive: true });
    const setupScan = result ? scanDirectory(directory, fixtureScan) : fixtureScan;
    tracker = resources.use(trackChanges(directory, fixtureScan, setupScan));
    return filesystem;
  }

  function getFilesystem(): Promise<SandboxFilesystem> {
    creation ??= createFilesystem();
    return creation;
  }

  return {
    skills,
    getFilesystem,
    runCommand: async (command) => runCommand(command, await getFilesystem()),
    beginCall: () => getFilesystem().then(() => tracker?.beginCall()),
    endCall: async () => tracker?.endCall(),
    resetBaseline: () => tracker?.resetBaseline(),
    takeExchanges,
    getFreeBytes,
    async getChanges() {
      if (creation || setup) await getFilesystem();
      const workspace = { entries: {}, written: [], touched: [], unlisted: [] };
      return tracker?.getChanges() ?? { files: {}, wrote: [], workspace };
    },
    [Symbol.dispose]: () => resources.dispose(),
  };
}

/** Returns 0 if no inode is free, and Infinity if the file system reports no totals. */
function readFreeBytes(directory: string): number {
  const { blocks, bavail, bfree, bsize, files, ffree } = statfsSync(directory);
  if (files > 0 && ffree === 0) return 0;
  // Only root may use the reserved blocks. This process created `directory`, so it has the same uid.
  return blocks > 0 ? (statSync(directory).uid === 0 ? bfree : bavail) * bsize : Number.POSITIVE_INFINITY;
}
