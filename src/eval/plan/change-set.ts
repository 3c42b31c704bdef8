import { existsSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import picomatch from 'picomatch';
import { spawnGit } from '../../runtime/git-query.ts';
import { memoize } from '../../runtime/memoize.ts';
import { isInside } from '../../runtime/paths.ts';
import { type ChangedFile, listChangedFiles } from '../../runtime/revision/changed-files.ts';
import type { Repository } from '../../runtime/revision/repository.ts';
import { findReferencedPlugin } from '../../runtime/skills/plugin-root.ts';
import { buildSystemPrompt } from '../../runtime/skills/prompt.ts';
import { isSkillFile } from '../../runtime/skills/scan.ts';
import { loadSkill, parseSkill, SKILL_FILE, type Skill } from '../../runtime/skills/skill.ts';
import { decodeText } from '../../runtime/text-file.ts';
import type { Suite } from '../data/case.ts';

/** A skill whose entry in the system prompt may have changed. */
export interface ListingChange extends ChangedFile {
  directory: string;
  /** False if a skill of the same name is in `directory` in both versions. */
  isAddedOrRemoved: boolean;
}

/** The differences between a commit and the working tree. */
export interface ChangeSet {
  files: ChangedFile[];
  listingChanges: ListingChange[];
}

/** Codex reads this file of each skill before the model opens one. */
const AGENT_METADATA_FILE = /[\\/]agents[\\/]openai\.yaml$/;

/** With `hasAgentProgram`, all of a skill's frontmatter and its `AGENT_METADATA_FILE` count as its listing. */
export function readChangeSet(repository: Repository, commit: string, hasAgentProgram = false): ChangeSet {
  const renderListing = (skills: Skill[]): string =>
    hasAgentProgram
      ? skills.map(({ name, source, body }) => name + source.slice(0, source.length - body.length)).join()
      : buildSystemPrompt(skills);
  const files = listChangedFiles(repository, commit);
  const readCommittedText = memoize((gitPath: string) => {
    const args = ['cat-file', 'blob', `${commit}:${gitPath}`];
    const { status, stdout } = spawnGit(repository.root, args, repository.env);
    return status === 0 ? decodeText(stdout) : undefined;
  });
  const listingChanges = files.flatMap((file): ListingChange[] => {
    const { path, gitPath, isOpaque } = file;
    if (hasAgentProgram && AGENT_METADATA_FILE.test(path))
      return [{ ...file, directory: dirname(dirname(path)), isAddedOrRemoved: false }];
    if (!isSkillFile(basename(path)))
      return isOpaque ? [{ ...file, directory: path, isAddedOrRemoved: true }] : [];
    const directory = dirname(path);
    const text = readCommittedText(gitPath);
    const before =
      text === undefined ? [] : [parseSkill(text, { file: path, dir: directory, scope: 'path' }).skill];
    const after = [loadSkill(path, 'path').skill ?? []].flat();
    if (renderListing(before) === renderListing(after)) return [];
    return [{ ...file, directory, isAddedOrRemoved: before[0]?.name !== after[0]?.name }];
  });
  return { files, listingChanges };
}

/** A change at or under one of `paths`, or of a link or submodule above it. */
export function findChangeAt(paths: string[], { files }: ChangeSet): ChangedFile | undefined {
  return files.find((file) => paths.some((path) => isInside(file.path, path) || isInside(path, file.path)));
}

/** A change to a file that trials of `skill` can read. */
export function findSkillChange(skill: Skill, changeSet: ChangeSet): ChangedFile | undefined {
  const pluginRoot = findReferencedPlugin(skill);
  const isPluginFile = ({ path }: ChangedFile): boolean =>
    pluginRoot !== undefined &&
    isInside(path, pluginRoot) &&
    !isSkillFile(basename(path)) &&
    !path.slice(pluginRoot.length).split(sep).includes('evals');
  return findChangeAt([skill.dir, dirname(skill.file)], changeSet) ?? changeSet.files.find(isPluginFile);
}

const compileGlob = memoize((glob: string) => picomatch(glob, { dot: true, windows: sep === '\\' }));

/** The changes to the skills that compete in `suite` now, or that competed before. */
export function listCompetitorChanges(suite: Suite, { listingChanges }: ChangeSet): ListingChange[] {
  const matchesGlob = (path: string): boolean =>
    (suite.listSources?.().competitorGlobs ?? []).some((glob) => compileGlob(glob)(path));
  return listingChanges.filter(({ directory, isAddedOrRemoved, isOpaque }) => {
    const contains = (path: string): boolean => (isOpaque ? isInside(path, directory) : path === directory);
    if (suite.alongside.some(({ dir, file }) => contains(dir) || contains(dirname(file)))) return true;
    const parent = dirname(directory);
    // A glob matches skills, or directories of skills.
    return (
      isAddedOrRemoved &&
      (matchesGlob(directory) || (matchesGlob(parent) && !existsSync(join(parent, SKILL_FILE))))
    );
  });
}
