import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, posix, relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { describeExclusions, type Exclusion } from '../../runtime/files/exclusion.ts';
import { createGitStatusReader, type GitStatusReader } from '../../runtime/files/git-ignore.ts';
import { findExclusionReason, listSharedFiles, type SharingRules } from '../../runtime/files/shared-files.ts';
import { redactGitConfig } from '../../runtime/git-config.ts';
import type { Host } from '../../runtime/host.ts';
import { memoize } from '../../runtime/memoize.ts';
import { isInside } from '../../runtime/paths.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import type { FileContent, FollowCase } from '../data/case.ts';
import { encodeFileContent } from '../data/content.ts';
import { createSuiteError } from './document.ts';
import type { Fixture, SuiteDraft } from './draft.ts';
import { inferWorkspacePaths } from './imported/workspace-paths.ts';
import { findEvalsDirectory } from './target-skill.ts';

const MAX_FIXTURE_BYTES = 32 * 1024 * 1024;
const SIZE_LIMIT_MESSAGE = "the case's fixtures are over the limit of 32 MB";
/** The files of a git directory that can contain a remote's URL or credentials. */
const GIT_REMOTE_FILE = /\.git[\\/]((modules|worktrees)[\\/].+[\\/])?(config[^\\/]*|FETCH_HEAD|logs[\\/].+)$/;

interface Source {
  isDirectory: boolean;
  bytes: number;
  /** Keyed by the path relative to the directory, or by the file name for a single file. */
  files: [string, FileContent][];
  exclusions: Exclusion[];
}

interface SourceContext {
  suiteFile: string;
  skill: Skill;
  gitStatusReader: GitStatusReader;
  readContent(realPath: string): FileContent;
}

type LoadedFixtures = Pick<FollowCase, 'files' | 'problem'>;
type FixtureLoader = (fixtures: Fixture[], prompt: string, line: number) => LoadedFixtures;

/**
 * Reads a suite's fixtures into its cases, so that a run is self-contained. Cases that share a file share one
 * `FileContent`. A warning about excluded files is added to `draft.warnings`.
 */
export function createFixtureLoader(draft: SuiteDraft, skill: Skill, { env }: Host): FixtureLoader {
  const sources = new Map<string, Source | string>();
  const context: SourceContext = {
    suiteFile: draft.rootFile ?? draft.file,
    skill,
    gitStatusReader: createGitStatusReader(env),
    readContent: memoize(readContent),
  };

  const loadSource = (path: string, line: number): Source | string =>
    sources.getOrInsertComputed(path, () => {
      const source = readSource(path, context);
      for (const description of typeof source === 'string' ? [] : describeExclusions(source.exclusions)) {
        const message = `The fixture ${path} is copied without ${description}.`;
        draft.warnings = [...(draft.warnings ?? []), { line, message }];
      }
      return source;
    });

  return (fixtures, prompt, line) => {
    const workspaceFiles: [string, FileContent][] = [];
    let bytes = 0;
    for (const { paths, keepsDirectories, destination } of fixtures) {
      const entries: [string, FileContent][] = [];
      for (const rawPath of paths) {
        const path = posix.normalize(rawPath.replaceAll('\\', '/'));
        const source = loadSource(path, line);
        if (typeof source === 'string') return { files: {}, problem: source };
        bytes += source.bytes;
        if (bytes > MAX_FIXTURE_BYTES) return { files: {}, problem: SIZE_LIMIT_MESSAGE };
        const directory = keepsDirectories ? (source.isDirectory ? path : posix.dirname(path)) : '';
        const isRenamed = destination && !source.isDirectory && !/(^|\/)\.?$/.test(destination);
        for (const [name, content] of source.files)
          entries.push([posix.join(destination ?? directory, isRenamed ? '' : name), content]);
      }
      const names = entries.map(([name]) => name);
      const isInferred = draft.imported && destination === undefined;
      const targets = isInferred ? inferWorkspacePaths(names, prompt, keepsDirectories === true) : names;
      for (const [index, [, content]] of entries.entries())
        workspaceFiles.push([targets[index] as string, content]);
    }
    const collision = findCollision(workspaceFiles);
    if (collision === undefined) return { files: Object.fromEntries(workspaceFiles) };
    const fixtureList = fixtures.flatMap(({ paths }) => paths).join(', ');
    const problem = `more than one of the fixtures ${fixtureList} would be copied to ${collision}`;
    if (draft.imported) return { files: {}, problem };
    const hint = 'Rename one, or list a directory that contains both: its subdirectories are kept.';
    throw createSuiteError(draft.file, line, `In this case, ${problem}.`, hint);
  };
}

/** Finds a workspace path that has two different contents, or is both a file and a directory. */
function findCollision(files: [string, FileContent][]): string | undefined {
  const contentByPath = new Map(files);
  for (const [path, content] of files) {
    if (!isDeepStrictEqual(contentByPath.get(path), content)) return path;
    const segments = path.split('/');
    for (let depth = segments.length - 1; depth > 0; depth--) {
      const parent = segments.slice(0, depth).join('/');
      if (contentByPath.has(parent)) return parent;
    }
  }
  return undefined;
}

function readContent(realPath: string): FileContent {
  const bytes = readFileSync(realPath);
  if (!GIT_REMOTE_FILE.test(realPath)) return encodeFileContent(bytes);
  // Latin-1 maps each byte to one character, so all other bytes are preserved.
  return encodeFileContent(Buffer.from(redactGitConfig(bytes.toString('latin1')), 'latin1'));
}

/** The real directory of `suiteFile`, and the directory that bounds its fixtures. */
function getSuiteDirectories(suiteFile: string, skill: Skill): { directory: string; evals: string } {
  const directory = realpathSync(dirname(suiteFile));
  return { directory, evals: (directory !== skill.dir && findEvalsDirectory(directory)) || directory };
}

/** The paths at which the fixture `path` is looked up, in order. Only the last may exist. */
export function listFixtureCandidates(path: string, suiteFile: string, skill: Skill): string[] {
  const { directory, evals } = getSuiteDirectories(suiteFile, skill);
  const roots = [
    directory,
    skill.dir,
    evals,
    dirname(evals),
    join(directory, 'fixtures'),
    join(directory, 'files'),
  ];
  const candidates = roots.map((root) => resolve(root, path.replaceAll('\\', '/')));
  return candidates.slice(0, candidates.findIndex(existsSync) + 1 || undefined);
}

/** Returns an error message on failure. Paths are confined, so a downloaded suite cannot send other files to a model. */
function readSource(
  path: string,
  { suiteFile, skill, gitStatusReader, readContent }: SourceContext,
): Source | string {
  const { directory, evals } = getSuiteDirectories(suiteFile, skill);
  const skillEvals = join(skill.dir, 'evals');
  const sourcePath = listFixtureCandidates(path, suiteFile, skill).find(existsSync);
  if (!sourcePath) return `the fixture ${path} is missing`;
  const realPath = realpathSync(sourcePath);
  const isInBounds = (target: string): boolean => isInside(target, evals) || isInside(target, skill.dir);
  const containsSuite = (target: string): boolean =>
    [realpathSync(suiteFile), skillEvals].some((suitePath) => isInside(suitePath, target));
  const isTestData = (target: string): boolean =>
    isInside(target, skill.dir)
      ? isInside(target, skillEvals)
      : /(^|[\\/])(evals|fixtures)([\\/]|$)/.test(relative(dirname(evals), target));
  if (!isInBounds(realPath)) return `the fixture ${path} lies outside the suite's and the skill's folders`;
  if (containsSuite(realPath)) return `the fixture ${path} holds the suite, and so its answers`;

  const readSkillStatus = gitStatusReader(skill.dir, join(skill.dir, basename(skill.file)));
  const readSuiteStatus = gitStatusReader(evals, join(directory, basename(suiteFile)));
  const rules: SharingRules = {
    readGitStatus: (file) => (isInside(file, skill.dir) ? readSkillStatus(file) : readSuiteStatus(file)),
    // Test data may contain credential files. A symlink from it must not extend that exception to the skill's files.
    allowsLinkTarget: (target) =>
      isInBounds(target) && !containsSuite(target) && (isTestData(target) || !isTestData(realPath)),
    isTestData: isTestData(realPath),
  };
  const isDirectory = statSync(realPath).isDirectory();
  const pathInRoot = relative(isInside(realPath, skill.dir) ? skill.dir : evals, realPath).replaceAll(
    '\\',
    '/',
  );
  const reason =
    !isDirectory || /(^|\/)\.git(\/|$)/.test(pathInRoot)
      ? findExclusionReason({ path: pathInRoot, realPath }, rules)
      : undefined;
  const { files, exclusions } = reason
    ? { files: [], exclusions: [{ path: basename(sourcePath), reason }] }
    : isDirectory
      ? listSharedFiles(realPath, rules)
      : { files: [{ path: basename(sourcePath), realPath }], exclusions: [] };
  if (files.length === 0 && exclusions.length > 0) return describeExcludedFixture(path, exclusions);
  const bytes = files.reduce((total, file) => total + statSync(file.realPath).size, 0);
  if (bytes > MAX_FIXTURE_BYTES) return SIZE_LIMIT_MESSAGE;
  return {
    isDirectory,
    bytes,
    exclusions,
    files: files.map((file) => [file.path, readContent(file.realPath)]),
  };
}

function describeExcludedFixture(path: string, exclusions: Exclusion[]): string {
  return exclusions.every(({ reason }) => reason === 'credential')
    ? `the fixture ${path} may hold real keys; put one with dummy values under evals/ and add it to git`
    : `the fixture ${path} has only ${describeExclusions(exclusions).join('; ')}`;
}
