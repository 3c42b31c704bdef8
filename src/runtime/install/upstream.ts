import { posix } from 'node:path';
import {
  type BundleSkill,
  filterSkillsByName,
  isInternalSkill,
  listSkillSubpaths,
  omitAgentCopies,
  readBundleSkills,
} from './bundle.ts';
import { readLock } from './lock.ts';
import { type LockEntry, readInstalledName } from './records.ts';
import type { InstallContext } from './store.ts';
import type { SourceTree } from './tree.ts';

/** The skills of a bundle that no lock record covers. */
export interface AvailableSkills {
  /** As the lock file records it. */
  source: string;
  ref?: string;
  names: string[];
}

export interface Upstream {
  /** For each entry: its path in the tree, or why it has none. */
  locations: { subpath?: string; isMoved?: boolean; reason?: string }[];
  availableNames: string[];
}

/** Locates `entries`, which share a source, in its current `tree`, and finds the other skills of their bundles. */
export async function inspectUpstream(
  tree: SourceTree,
  entries: LockEntry[],
  { store, host }: InstallContext,
): Promise<Upstream> {
  const resolvePath = (path = ''): string => tree.resolveSubpath?.(path) ?? path;
  const source = entries[0]?.[1].source;
  const lock = readLock(store.lockFile);
  const siblingRecords = [...lock.values()].filter((record) => record.source === source);
  const recordedPaths = new Set(siblingRecords.map(({ subpath }) => resolvePath(subpath)));
  const readUnrecorded = (subpaths: string[]): Promise<BundleSkill[]> =>
    readBundleSkills(
      tree,
      [...new Set(subpaths)].filter((subpath) => !recordedPaths.has(subpath)),
    );
  const { members, all } = listSkillSubpaths(tree, '');
  const skillPaths = new Set(all);

  let moveTargets: BundleSkill[] | undefined;
  const locations = await Array.fromAsync(entries, async ([directoryName, record]) => {
    const subpath = resolvePath(record.subpath);
    if (skillPaths.has(subpath) || listSkillSubpaths(tree, subpath).members[0] === subpath)
      return { subpath };
    moveTargets ??= omitAgentCopies(await readUnrecorded(members));
    const skills = moveTargets;
    const names = [
      !record.renamed && readInstalledName(store, directoryName),
      posix.basename(subpath) || directoryName,
    ];
    const matches = names
      .map((name) => (name ? filterSkillsByName(skills, name) : []))
      .find(({ length }) => length > 0);
    if (!matches) return { reason: 'its source no longer contains it.' };
    if (matches.length === 1) return { subpath: matches[0]?.subpath, isMoved: true };
    const paths = matches.map((match) => match.subpath).join(', ');
    return {
      reason: `it moved in its source, where ${matches.length} skills have its name: ${paths}. Install one by its path, with --force.`,
    };
  });

  // Without `bundlePath`, only several records from one source show that it was installed as a bundle.
  const defaultBundlePath = siblingRecords.length > 1 ? '.' : undefined;
  const bundlePaths = entries.flatMap(([, { bundlePath = defaultBundlePath, subpath }]) =>
    !bundlePath || !subpath || bundlePath === subpath
      ? []
      : [bundlePath === '.' ? '' : resolvePath(bundlePath)],
  );
  const installedNames = new Set(
    [...lock].flatMap(([name, record]) =>
      record.source === source ? [name, posix.basename(record.subpath ?? '')] : name,
    ),
  );
  const movedPaths = new Set(locations.map(({ subpath }) => subpath));
  const others = await readUnrecorded(
    [...new Set(bundlePaths)].flatMap((path) => listSkillSubpaths(tree, path).members),
  );
  const availableNames = others
    .filter(({ subpath, directoryName }) => !movedPaths.has(subpath) && !installedNames.has(directoryName))
    .filter(({ skill }) => !installedNames.has(skill.name) && !isInternalSkill(skill, host))
    .map(({ skill }) => skill.name);
  return { locations, availableNames: [...new Set(availableNames)] };
}
