import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentName } from '../agents/names.ts';
import type { Host } from '../host.ts';
import { listProjectDirectories } from '../project-root.ts';

export const LOCK_FILE_NAME = 'skills-lock.json';

/** The directory whose `skills` subdirectory each agent reads, in a project and, except for `builtin`, in the home directory. */
const CONFIG_DIRECTORIES: Record<AgentName, string> = {
  builtin: '.thclaws',
  'claude-code': '.claude',
  codex: '.agents',
  'gemini-cli': '.agents',
  opencode: '.agents',
  pi: '.agents',
};

/** A skills directory, and the lock file that records its installs. */
export interface SkillStore {
  root: string;
  lockFile: string;
  /** The project or home directory, against which relative sources in the lock file resolve. */
  base: string;
  /** The first agent that reads `root`. */
  agent: AgentName;
}

export interface StoreSelection {
  /** Selects the user's stores instead of the project's. */
  user?: boolean;
  agents?: AgentName[];
}

/** The stores of `agents`, by default those of every agent. A directory that several agents read is listed once. */
export function listStores({ user, agents }: StoreSelection, host: Host): [SkillStore, ...SkillStore[]] {
  const base = user ? host.home : findInstallBase(host);
  const storesByRoot = new Map<string, SkillStore>();
  const stores = (agents?.length ? agents : (Object.keys(CONFIG_DIRECTORIES) as AgentName[])).map((agent) => {
    const parent = join(base, user && agent === 'builtin' ? '.config/thclaws' : CONFIG_DIRECTORIES[agent]);
    return { agent, base, root: join(parent, 'skills'), lockFile: join(parent, LOCK_FILE_NAME) };
  });
  for (const store of stores) {
    // `.claude/skills` is often a symbolic link to `.agents/skills`. Each has its own lock file, so both are read.
    const key = agents?.length && existsSync(store.root) ? realpathSync(store.root) : store.root;
    storesByRoot.getOrInsert(key, store);
  }
  return [...storesByRoot.values()] as [SkillStore];
}

/** The nearest directory in the repository that has a store, else `cwd`. */
function findInstallBase(host: Host): string {
  const paths = Object.values(CONFIG_DIRECTORIES).flatMap((name) => [
    `${name}/skills`,
    `${name}/${LOCK_FILE_NAME}`,
  ]);
  const hasStore = (directory: string): boolean => paths.some((path) => existsSync(join(directory, path)));
  return listProjectDirectories(host).find(hasStore) ?? host.cwd;
}
