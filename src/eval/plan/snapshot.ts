import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { InputError } from '../../runtime/errors.ts';
import { EXPORT_MARKER, isExportedCopy } from '../../runtime/export-marker.ts';
import { type Exclusion, isGeneratedFile } from '../../runtime/files/exclusion.ts';
import {
  createGitStatusReader,
  findRepositoryRoot,
  type GitStatusReader,
} from '../../runtime/files/git-ignore.ts';
import { listSharedFiles, type SharedFile, type SharingRules } from '../../runtime/files/shared-files.ts';
import { hashJson } from '../../runtime/hash.ts';
import type { Host } from '../../runtime/host.ts';
import { memoize } from '../../runtime/memoize.ts';
import { isInside } from '../../runtime/paths.ts';
import { findReferencedPlugin, PLUGIN_COPY_DIRECTORY } from '../../runtime/skills/plugin-root.ts';
import { isSkillFile } from '../../runtime/skills/scan.ts';
import { SKILL_FILE, type Skill } from '../../runtime/skills/skill.ts';
import { ADJACENT_SUITES_GLOB, readSuite } from '../suite/read.ts';

export interface SkillFile {
  path: string;
  bytes: Buffer;
  mode: number;
}

/** A skill's files as mounted in trials. They are read once, so an edit cannot affect a run in progress. */
export interface Snapshot {
  files: (SkillFile & { hash: string })[];
  /** Covers the body and the other files. The hash of the system prompt covers the frontmatter. */
  hash: string;
  /** The files withheld from trials, other than suites and generated files. */
  exclusions: Exclusion[];
}

export type SnapshotReader = (skill: Skill) => Snapshot;

const MAX_FILES = 10_000;
const MAX_BYTES = 256 * 1024 * 1024;
const hasSuiteName = picomatch(ADJACENT_SUITES_GLOB);

/** `hidden` lists additional files and directories to exclude from every snapshot. */
export function createSnapshotReader(
  hidden: string[],
  host: Host,
  gitStatusReader = createGitStatusReader(host.env),
): SnapshotReader {
  const getSnapshotsBySource = memoize((_directory: string) => new Map<string, Snapshot>());
  const hiddenPaths = new Set(hidden.map((path) => resolve(path)));
  return (skill) =>
    getSnapshotsBySource(skill.dir).getOrInsertComputed(skill.source, () =>
      createSnapshot(skill, listVisibleFiles(skill, hiddenPaths, gitStatusReader, host)),
    );
}

/** The path at which a skill is mounted in every trial. */
export const getGuestDirectory = memoize(({ name }: Pick<Skill, 'name'>): string => {
  const safeName = name.replace(/[^\p{L}\p{M}\d_-]+/gu, '-');
  return `/skills/${safeName === name ? name : `${safeName}-${hashJson(name).slice(0, 4)}`}`;
}, new WeakMap());

/** The files of `skill`, then those of its plugin if the body refers to it. */
function listVisibleFiles(
  skill: Skill,
  hidden: Set<string>,
  gitStatusReader: GitStatusReader,
  host: Host,
): ReturnType<typeof listSharedFiles> {
  const skillFile = join(skill.dir, basename(skill.file));
  const listing = listSharedFiles(
    skill.dir,
    createSharingRules(skill.dir, skillFile, hidden, gitStatusReader, host),
  );
  const root = findReferencedPlugin(skill);
  if (!root || root === skill.dir || isInside(resolveHome(host), root)) return listing;
  const rules = createSharingRules(root, skillFile, hidden, gitStatusReader, host);
  const { files, exclusions } = listSharedFiles(root, {
    ...rules,
    isSkipped: (file) =>
      file.realPath === skill.dir ||
      isSkillFile(basename(file.path)) ||
      basename(file.path) === 'evals' ||
      Boolean(rules.isSkipped?.(file)),
  });
  const addPrefix = <Entry extends { path: string }>(entry: Entry): Entry => ({
    ...entry,
    path: `${PLUGIN_COPY_DIRECTORY}/${entry.path}`,
  });
  return {
    files: [...listing.files, ...files.map(addPrefix)],
    exclusions: [...listing.exclusions, ...exclusions.map(addPrefix)],
  };
}

function resolveHome({ home }: Host): string {
  return existsSync(home) ? realpathSync.native(home) : home;
}

function createSharingRules(
  directory: string,
  skillFile: string,
  hidden: Set<string>,
  gitStatusReader: GitStatusReader,
  host: Host,
): SharingRules {
  const repositoryRoot = findRepositoryRoot(directory);
  // A repository of dotfiles would expose the whole home directory to a downloaded skill.
  const home = resolveHome(host);
  const isHomeRepository = repositoryRoot && isInside(directory, home) && isInside(home, repositoryRoot);
  const boundary = repositoryRoot && !isHomeRepository ? repositoryRoot : directory;
  // An ancestor of `directory` hides nothing.
  const isHidden = (path: string): boolean =>
    !isInside(directory, path) && (hidden.has(path) || (dirname(path) !== path && isHidden(dirname(path))));
  return {
    readGitStatus: gitStatusReader(directory, skillFile),
    allowsLinkTarget(realPath) {
      if (!isInside(realPath, boundary)) return false;
      const segments = relative(directory, realPath).split(sep);
      // The project's suites contain the expected answers.
      return segments[0] === '..' ? !segments.includes('evals') : segments[0] !== 'evals';
    },
    isSkipped: (file) =>
      isSkillFile(file.path) ||
      isGeneratedFile(file.path) ||
      ['.git', EXPORT_MARKER].includes(basename(file.path)) ||
      /^junit[^/]*\.xml$/.test(file.path) ||
      isHidden(file.realPath) ||
      isExportedCopy(file.realPath) ||
      isSuitePath(file),
  };
}

/** Whether this is the `evals` directory of a skill, or a suite beside its SKILL.md. Both contain the expected answers. */
function isSuitePath({ path, realPath }: SharedFile): boolean {
  if (path === 'evals') return true;
  const name = basename(realPath);
  if (name !== 'evals' && !hasSuiteName(name)) return false;
  if (path.includes('/') && !existsSync(join(dirname(realPath), SKILL_FILE))) return false;
  if (statSync(realPath).isDirectory()) return name === 'evals';
  try {
    return name !== 'evals' && readSuite(realPath, false) !== undefined;
  } catch (error) {
    // An invalid suite is still a suite.
    if (error instanceof InputError) return true;
    throw error;
  }
}

function createSnapshot(
  skill: Skill,
  { files: sharedFiles, exclusions }: ReturnType<typeof listSharedFiles>,
): Snapshot {
  const files = [
    { path: 'SKILL.md', bytes: Buffer.from(skill.source), mode: 0o644, hash: hashJson(skill.body) },
  ];
  let totalBytes = 0;
  for (const { path, realPath } of sharedFiles) {
    const stats = statSync(realPath);
    totalBytes += stats.size;
    if (files.length > MAX_FILES || totalBytes > MAX_BYTES) {
      const message = `${skill.dir} contains more than ${MAX_FILES} files or 256 MB.`;
      throw new InputError('skill-too-large', message, 'Move the skill to a dedicated directory.');
    }
    const [bytes, mode] = [readFileSync(realPath), stats.mode & 0o100 ? 0o755 : 0o644];
    const hash = createHash('sha256').update(String(mode)).update(bytes).digest('hex').slice(0, 24);
    files.push({ path, bytes, mode, hash });
  }
  return { files, exclusions, hash: hashJson(files.map(({ path, hash }) => [path, hash])) };
}
