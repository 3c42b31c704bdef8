import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { globSync } from 'tinyglobby';
import { type Diagnostic, InputError } from '../../runtime/errors.ts';
import { yieldIfSliceExpired } from '../../runtime/event-loop.ts';
import { memoize } from '../../runtime/memoize.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import type { SuiteDraft } from './draft.ts';
import { assignCases } from './imported/assign.ts';
import { findPluginCaseFile } from './imported/plugin.ts';
import { AmbiguousSkillError } from './original-skill.ts';
import { peekTargetSkill } from './peek.ts';
import { ADJACENT_SUITES_GLOB, readSuite, SUITE_FILE_PATTERN } from './read.ts';
import type { SkillIndex } from './skill-index.ts';
import { resolveTargetSkill } from './target-skill.ts';

/** A parsed suite or its read error, with its target skill if that can be resolved. */
export interface SuiteEntry {
  file: string;
  draft: SuiteDraft | InputError;
  skill?: Skill;
  /** Set instead of `skill` if several skills match. The suite then runs only for a skill selected by path. */
  ambiguity?: AmbiguousSkillError;
  /** The file was not parsed, and `draft` has no cases. */
  isSkipped?: true;
  /** The user named the file. */
  isExplicit?: boolean;
}

/** Whether the caller does not need the cases in `file`, a suite of `skill`. */
export type SkipTest = (file: string, skill: Skill) => boolean;

/** Suite lookups. Each directory and file is read at most once. */
export interface SuiteIndex {
  /** A file in another tool's format has one entry for each skill that it tests. */
  readExplicitFile(file: string): Promise<SuiteEntry[]>;
  listInDirectory(directory: string): Promise<SuiteEntry[]>;
  /** The suites in the skill's directory, and those that target it in its project's or plugin's `evals`. */
  listForSkill(skill: Skill): Promise<SuiteEntry[]>;
  /** Suites that were read during lookups and have no target skill. */
  unresolvedEntries: Set<SuiteEntry>;
  /** Warnings for unreadable files that may be suites. */
  skippedFiles: Diagnostic[];
}

const IGNORED_GLOBS = ['**/{fixtures,files,node_modules,results,workspace,*-workspace,iteration-*}/**'];

export function createSuiteIndex(skillIndex: SkillIndex, canSkip?: SkipTest): SuiteIndex {
  const unresolvedEntries = new Set<SuiteEntry>();
  const skippedFiles: Diagnostic[] = [];
  const readEntry = memoize(async (file: string): Promise<SuiteEntry[]> => {
    await yieldIfSliceExpired();
    const skill = canSkip && (await peekTargetSkill(file, skillIndex));
    if (skill && canSkip(file, skill))
      return [{ file, skill, draft: { file, cases: [], thresholds: {} }, isSkipped: true }];
    return readSuiteEntries(file, false, skillIndex, (warning) => skippedFiles.push(warning));
  });
  const readEntries = async (directory: string, pattern: string): Promise<SuiteEntry[]> =>
    omitSourceFiles((await Array.fromAsync(listSuiteFiles(directory, pattern), readEntry)).flat());
  const listInDirectory = memoize(async (directory: string) =>
    statSync(directory, { throwIfNoEntry: false })?.isDirectory() ? readEntries(directory, '**') : [],
  );
  const listAdjacent = memoize((directory: string) => readEntries(directory, ADJACENT_SUITES_GLOB));

  /** Keys are the target skill's directory, and the name after `evals/`, which matches any copy of the skill. */
  const indexEntries = memoize((entries: SuiteEntry[]) => {
    const index = new Map<string, SuiteEntry[]>();
    for (const entry of entries) {
      const { file, draft, skill, ambiguity } = entry;
      const name = /.*[\\/]evals[\\/]([^\\/.]+)/.exec(file)?.[1];
      const isPinned =
        !(draft instanceof InputError) && !draft.imported && /[\\/]/.test(draft.skill?.ref ?? '');
      if (!skill) unresolvedEntries.add(entry);
      const keys = [skill, ...(ambiguity?.candidates ?? [])].map((candidate) => candidate?.dir);
      if (!isPinned && (!skill || skill.name === name)) keys.push(name);
      for (const key of keys) if (key) index.getOrInsert(key, []).push(entry);
    }
    return index;
  });

  async function listForSkill(skill: Skill): Promise<SuiteEntry[]> {
    await yieldIfSliceExpired();
    const nearby = [...(await listAdjacent(skill.dir)), ...(await listInDirectory(join(skill.dir, 'evals')))];
    const entries = nearby.filter((entry) => (entry.skill ?? skill).dir === skill.dir);
    const parent = dirname(skill.dir);
    const roots = listPossibleRoots(skill);
    const lookups = [...new Set([skillIndex.cwd, ...roots])].map((root) =>
      listInDirectory(join(root, 'evals')),
    );
    if (roots.length > 0 && basename(parent) === 'skills') lookups.push(listAdjacent(dirname(parent)));
    for (const lookup of lookups) {
      const index = indexEntries(await lookup);
      entries.push(...[skill.dir, skill.name, basename(skill.dir)].flatMap((key) => index.get(key) ?? []));
    }
    for (const entry of entries) unresolvedEntries.delete(entry);
    return [...new Set(entries)];
  }

  const readExplicitFile = (file: string) => readSuiteEntries(file, true, skillIndex);
  return { readExplicitFile, listInDirectory, listForSkill, unresolvedEntries, skippedFiles };
}

/** The possible roots of the skill's project or plugin. A skill in `.claude/skills` or similar is one level deeper. */
function listPossibleRoots({ dir, scope }: Skill): string[] {
  if (existsSync(join(dir, '.git'))) return [];
  const isInAgentDirectory = scope !== 'user' && /[\\/]\.[^\\/]+[\\/]skills$/.test(dirname(dir));
  return ['..', '../..', ...(isInAgentDirectory ? ['../../..'] : [])].map((ancestor) => join(dir, ancestor));
}

/** Returns a read error in the entry, so that one skill's invalid suite does not fail another skill's run. */
async function readSuiteEntries(
  file: string,
  isExplicit: boolean,
  skillIndex: SkillIndex,
  onSkip?: (warning: Diagnostic) => void,
): Promise<SuiteEntry[]> {
  let draft: SuiteDraft | undefined;
  try {
    draft = readSuite(file, isExplicit || (await isNamedAfterSkill(file, skillIndex)), onSkip);
    if (!draft) return [];
    if (!draft.imported)
      return [{ file: draft.file, draft, skill: await resolveTargetSkill(draft, skillIndex) }];
    return (await assignCases(draft, skillIndex)).map(([target, part]) => ({
      ...{ file: part.file, draft: part, isExplicit },
      ...(target instanceof AmbiguousSkillError ? { ambiguity: target } : { skill: target }),
    }));
  } catch (error) {
    if (!(error instanceof InputError) || isExplicit) throw error;
    if (draft && error instanceof AmbiguousSkillError) return [{ file: draft.file, draft, ambiguity: error }];
    const skill = await resolveTargetSkill({ file }, skillIndex).catch(ignoreInputError);
    return [{ file, draft: error, skill }];
  }
}

/** Omits the files that another suite lists and reads, such as waza's tasks. */
function omitSourceFiles(entries: SuiteEntry[]): SuiteEntry[] {
  const pathLists = new Set(
    entries.map(({ draft }) => (draft instanceof InputError ? [] : (draft.sourcePaths ?? []))),
  );
  const sourcePaths = new Set([...pathLists].flat());
  return entries.filter(({ file, draft }) => !(draft instanceof InputError && sourcePaths.has(file)));
}

function ignoreInputError(error: unknown): undefined {
  if (!(error instanceof InputError)) throw error;
}

/** `evals/<skill>.yaml` is treated as a suite regardless of its content. */
async function isNamedAfterSkill(file: string, skillIndex: SkillIndex): Promise<boolean> {
  const name = /[\\/]evals[\\/]([^\\/]+)\.ya?ml$/i.exec(file)?.[1];
  return !!name && (await resolveTargetSkill({ file }, skillIndex).catch(ignoreInputError))?.name === name;
}

/** Globbing omits dangling symlinks, although they may be intended as suites. */
function listDanglingLinks(directory: string): string[] {
  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isSymbolicLink() && !existsSync(join(directory, entry.name)))
    .map(({ name }) => name);
}

/** Returns one file per plugin case directory. The other files in that directory are its data. */
function listSuiteFiles(cwd: string, pattern: string): string[] {
  const files = globSync(pattern, { cwd, ignore: IGNORED_GLOBS, expandDirectories: false })
    .concat(pattern === '**' ? listDanglingLinks(cwd) : [])
    .filter((path) => SUITE_FILE_PATTERN.test(path))
    .sort()
    .map((path) => join(cwd, path));
  const caseFiles = new Set(files.flatMap((file) => findPluginCaseFile(file) ?? []));
  const caseDirectories = new Set(caseFiles.values().map(dirname));
  const isInCase = (file: string): boolean =>
    relative(cwd, file)
      .split(sep)
      .some((_, depth, segments) => caseDirectories.has(join(cwd, ...segments.slice(0, depth))));
  return files.filter((file) => caseFiles.has(file) || !(file.endsWith('.md') || isInCase(file)));
}
