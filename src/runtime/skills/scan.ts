import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Diagnostic, getErrorCode, getErrorMessage } from '../errors.ts';
import { createFileCache } from '../file-cache.ts';
import { isInactiveDirectory } from './inactive.ts';
import { createReadDiagnostic, loadSkill, type Scope, SKILL_FILE, type Skill } from './skill.ts';

export interface FoundSkills {
  skills: Skill[];
  diagnostics: Diagnostic[];
}

interface QueuedDirectory {
  directory: string;
  /** Derived from the parent's, which saves a system call. Absent for the root and for a symbolic link. */
  realPath?: string;
  depth: number;
  isInCollection: boolean;
  isInSkill: boolean;
}

const getCachedEntries = createFileCache<Dirent[]>();

const MAX_DEPTH = 12;
/** Version control, dependencies, an install's staging directory, and our temporary directories in TMPDIR. */
export const SKIPPED_DIRECTORY =
  /^(\.git|node_modules|\.?venv|__pycache__|__MACOSX|\.thclaws-install-.*|skillgauge-[\w-]{8}-\d+-\w{6})$/;

export const isSkillFile = (name: string): boolean => name.toLowerCase() === SKILL_FILE.toLowerCase();

/** Scans `roots` in order. A directory that is under several of them is read once. */
export function scanRoots(roots: { path: string; scope: Scope }[]): FoundSkills {
  const visitedPaths = new Set<string>();
  const results = roots.map(({ path, scope }) => scanSkills(path, scope, visitedPaths));
  const skills = results.flatMap((result) => result.skills);
  return { skills, diagnostics: results.flatMap((result) => result.diagnostics) };
}

/** Finds the skills at or under `root`, breadth first. Follows symbolic links, and skips real paths in `visitedPaths`. */
export function scanSkills(
  root: string,
  scope: Scope,
  visitedPaths = new Set<string>(),
  maxDepth = MAX_DEPTH,
): FoundSkills {
  const { skills, diagnostics }: FoundSkills = { skills: [], diagnostics: [] };
  const queue: QueuedDirectory[] = [
    { directory: root, depth: 0, isInCollection: scope !== 'path', isInSkill: false },
  ];
  for (const { directory, depth, ...parent } of queue) {
    const listing = listUnvisited(directory, parent.realPath, visitedPaths, diagnostics);
    if (!listing) continue;
    const { entries, realPath } = listing;
    const files = entries.filter((entry) => isSkillFile(entry.name) && !entry.isDirectory());
    const skillFile = files.find(({ name }) => name === SKILL_FILE) ?? files[0];
    if (skillFile) {
      const loaded = loadSkill(join(directory, skillFile.name), scope, realPath);
      if (loaded.skill) skills.push(loaded.skill);
      diagnostics.push(...loaded.diagnostics);
    }
    if (depth === maxDepth) continue;
    const isSkillsEntry = basename(directory) === 'skills';
    const ancestry = {
      isInCollection: parent.isInCollection || isSkillsEntry,
      isInSkill: parent.isInSkill || Boolean(skillFile),
    };
    for (const entry of entries) {
      if (entry.isFile()) continue;
      const path = join(directory, entry.name);
      const isBrokenLink = entry.isSymbolicLink() && !existsSync(path);
      if (isBrokenLink && isSkillsEntry)
        diagnostics.push(
          createReadDiagnostic(path, 'The target directory of this symbolic link does not exist.'),
        );
      const isTestData = skillFile && entry.name === 'evals';
      const isBackups = entry.name === 'backups' && basename(directory) === 'skillgauge';
      if (isBrokenLink || isTestData || isBackups || SKIPPED_DIRECTORY.test(entry.name)) continue;
      const isInactive = isInactiveDirectory(entry.name, {
        ...ancestry,
        isSkillsEntry,
        skipsTests: scope !== 'path',
        hasSkillFile: () => existsSync(join(path, SKILL_FILE)),
        hasSkillsDirectory: () => existsSync(join(path, 'skills')),
      });
      if (!isInactive && (entry.isSymbolicLink() ? statSync(path) : entry).isDirectory())
        queue.push({
          directory: path,
          realPath: entry.isSymbolicLink() ? undefined : join(realPath, entry.name),
          depth: depth + 1,
          ...ancestry,
        });
    }
  }
  return { skills, diagnostics };
}

function listUnvisited(
  directory: string,
  knownRealPath: string | undefined,
  visitedPaths: Set<string>,
  diagnostics: Diagnostic[],
): { entries: Dirent[]; realPath: string } | undefined {
  try {
    const realPath = knownRealPath ?? realpathSync.native(directory);
    if (visitedPaths.has(realPath)) return undefined;
    visitedPaths.add(realPath);
    const entries = getCachedEntries(directory, () =>
      readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1)),
    );
    return { entries, realPath };
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR'].includes(getErrorCode(error)))
      diagnostics.push(createReadDiagnostic(directory, `Cannot be read: ${getErrorMessage(error)}`));
    return undefined;
  }
}
