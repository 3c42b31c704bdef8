import { realpathSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Exclusion, ExclusionReason } from '../files/exclusion.ts';
import { createStoredRunTest, describeExclusions } from '../files/exclusion.ts';
import { createGitStatusReader, type GitStatusReader } from '../files/git-ignore.ts';
import { findExclusionReason } from '../files/shared-files.ts';
import type { Host } from '../host.ts';
import { isEnvFile, isInside } from '../paths.ts';
import { isSkillFile } from '../skills/scan.ts';
import { decodeText } from '../text-file.ts';
import { assertWithinLimits, createSizeLimiter } from './limits.ts';
import { type SourceTree, type TreeEntry, toPrefix } from './tree.ts';

export interface SkillFile {
  path: string;
  bytes: Buffer;
  executable: boolean;
}

export interface UnpackedSkill {
  /** The skill's directory in the source. Empty for the root. */
  subpath: string;
  files: SkillFile[];
  /** Reads the excluded files that version 0.1 installed, and that a content hash in its lock file therefore covers. */
  readExcludedFiles(): Promise<SkillFile[]>;
}

const MAX_LINK_HOPS = 8;
const MAX_LINK_BYTES = 4096;
/** An entry that is still a link after `resolveLink` has no valid target. */
const UNSUPPORTED_KINDS = {
  link: 'a symbolic link with no target in the source',
  other: 'a submodule or a special file',
};

/** The text of the SKILL.md at each of `subpaths`. It is empty for a broken symbolic link. */
export async function readSkillTexts(tree: SourceTree, subpaths: string[]): Promise<string[]> {
  const skillEntries = tree.entries.filter(({ path }) => isSkillFile(posix.basename(path)));
  const entriesByDirectory = new Map(skillEntries.map((entry) => [posix.dirname(entry.path), entry]));
  let entries = subpaths.map((subpath) => entriesByDirectory.get(subpath || '.') as TreeEntry);
  if (entries.some(({ kind }) => kind === 'link')) {
    const resolveLink = await createLinkResolver(tree, new Map());
    entries = entries.map((entry) => resolveLink(entry)[0] as TreeEntry);
  }
  const files = await readFiles(
    tree,
    entries.filter(({ kind }) => kind === 'file'),
  );
  return entries.map(({ kind }) => (kind === 'file' ? decodeText((files.shift() as SkillFile).bytes) : ''));
}

/** Reads the skills at `subpaths`. A symbolic link becomes a copy of its target in the source, or is skipped. */
export async function unpackSkills(
  tree: SourceTree,
  subpaths: string[],
  { host, emitWarning }: { host: Host; emitWarning(message: string): void },
): Promise<UnpackedSkill[]> {
  const entriesByAncestor = indexByAncestor(tree.entries);
  const resolveLink = await createLinkResolver(tree, entriesByAncestor);
  const gitStatusReader = createGitStatusReader(host.env);
  const isStoredRun = createStoredRunTest(tree.entries.map(({ path }) => path));
  const runFileIds = new Set(tree.entries.filter(({ path }) => isStoredRun(path)).map(({ id }) => id));
  const addEntrySize = createSizeLimiter();
  const skills = subpaths.map((subpath) => {
    const includedEntries: TreeEntry[] = [];
    const excludedEntries: TreeEntry[] = [];
    const exclusions: Exclusion[] = [];
    const skillEntries = entriesByAncestor.get(subpath) ?? [];
    const findLocalReason = createLocalRule(tree, subpath, skillEntries, gitStatusReader);
    for (const entry of skillEntries) {
      const isLink = entry.kind === 'link';
      for (const target of isLink ? resolveLink(entry) : [entry]) {
        const path = target.path.slice(toPrefix(subpath).length);
        addEntrySize(path, 0);
        const isRunFile = isLink ? runFileIds.has(target.id) && target.size > 0 : isStoredRun(target.path);
        const reason = isRunFile
          ? 'stored-run'
          : target.hasInvalidName
            ? 'invalid-name'
            : (findLocalReason(path, entry) ?? findLocalReason(path, target));
        if (reason) {
          exclusions.push({ path: target.path, reason });
          if (target.kind === 'file' && !(tree.source.kind === 'folder' && isEnvFile(path)))
            excludedEntries.push({ ...target, path });
        } else if (target.kind === 'file') includedEntries.push({ ...target, path });
        else emitWarning(`${target.path} is skipped: it is ${UNSUPPORTED_KINDS[target.kind]}.`);
      }
    }
    for (const phrase of describeExclusions(exclusions)) emitWarning(`Excluded ${phrase}.`);
    return { subpath, includedEntries, excludedEntries };
  });
  const allEntries = skills.flatMap(({ includedEntries }) => includedEntries);
  const files = await readFiles(tree, allEntries);
  return skills.map(({ subpath, includedEntries, excludedEntries }) => ({
    subpath,
    files: files.splice(0, includedEntries.length),
    readExcludedFiles: () => readFiles(tree, excludedEntries),
  }));
}

/** A local directory may contain private files, whereas those of a repository or an archive are already published. */
function createLocalRule(
  { source }: SourceTree,
  subpath: string,
  skillEntries: TreeEntry[],
  gitStatusReader: GitStatusReader,
): (path: string, entry: TreeEntry) => ExclusionReason | undefined {
  const skillFile = skillEntries.find(({ path }) => isSkillFile(path.slice(toPrefix(subpath).length)));
  if (source.kind !== 'folder' || !skillFile) return () => undefined;
  const readGitStatus = gitStatusReader(join(realpathSync(source.location), subpath), skillFile.id);
  // The user requested this skill, so its SKILL.md is included even if git ignores it.
  return (path, { id }) =>
    id === skillFile.id ? undefined : findExclusionReason({ path, realPath: id }, { readGitStatus });
}

async function readFiles(tree: SourceTree, entries: TreeEntry[]): Promise<SkillFile[]> {
  assertWithinLimits(entries);
  const contents = await tree.read(entries);
  return entries.map(({ path, executable }, index) => {
    const bytes = contents[index] as Buffer;
    return { path, bytes, executable: executable ?? bytes.toString('latin1', 0, 2) === '#!' };
  });
}

function indexByAncestor(entries: TreeEntry[]): Map<string, TreeEntry[]> {
  const index = new Map<string, TreeEntry[]>();
  for (const entry of entries) {
    const segments = entry.path.split('/');
    for (const length of segments.keys())
      index.getOrInsert(segments.slice(0, length).join('/'), []).push(entry);
  }
  return index;
}

/** Resolves links in the tree's listing, never on disk. An unresolvable link is returned unchanged. */
async function createLinkResolver(tree: SourceTree, entriesByAncestor: Map<string, TreeEntry[]>) {
  const entriesByPath = new Map(tree.entries.map((entry) => [entry.path, entry]));
  const links = tree.entries.filter(({ kind, size }) => kind === 'link' && size <= MAX_LINK_BYTES);
  const contents = await tree.read(links);
  const targets = new Map(
    links.map(({ path }, index) => {
      const target = String(contents[index]);
      return [path, posix.isAbsolute(target) ? target : posix.join(path, '..', target, '.')];
    }),
  );
  return (link: TreeEntry): TreeEntry[] => {
    let path = link.path;
    for (let hop = 0; hop < MAX_LINK_HOPS; hop++) {
      const target = targets.get(path);
      if (!target || isInside(link.path, target)) break;
      path = target;
      const file = entriesByPath.get(path);
      const entries = file?.kind === 'file' ? [file] : entriesByAncestor.get(path);
      if (entries)
        return entries.map((entry) => ({ ...entry, path: link.path + entry.path.slice(path.length) }));
    }
    return [link];
  };
}
