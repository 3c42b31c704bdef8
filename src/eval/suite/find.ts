import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Diagnostic, InputError } from '../../runtime/errors.ts';
import { yieldIfSliceExpired } from '../../runtime/event-loop.ts';
import type { Host } from '../../runtime/host.ts';
import { isInside } from '../../runtime/paths.ts';
import { CONFIG_NAMES } from '../../runtime/project-root.ts';
import { isSkillFile } from '../../runtime/skills/scan.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { formatSuggestion } from '../../runtime/suggest.ts';
import { formatItemList } from '../checks/verdict.ts';
import type { Suite } from '../data/case.ts';
import { createSuiteError, ForeignFileError } from './document.ts';
import type { SuiteDraft } from './draft.ts';
import { createLinker } from './link.ts';
import { findSkillByName, findSuiteFile, isBareName } from './named-skill.ts';
import { isOriginal, listOriginalSkills } from './original-skill.ts';
import { SUITE_FILE_PATTERN } from './read.ts';
import { createSkillIndex, type SkillIndex } from './skill-index.ts';
import { createSuiteIndex, type SkipTest, type SuiteEntry, type SuiteIndex } from './suite-index.ts';
import { findEvalsDirectory } from './target-skill.ts';
import { listSkippedFiles, listSuiteWarnings } from './warnings.ts';

export interface FoundSuites {
  suites: Suite[];
  /** Diagnostics for the skills under test, and for the parts of their suites that cannot run. */
  diagnostics: Diagnostic[];
  /** The skills that the targets cover and that have no suite. */
  untestedSkills: Skill[];
}

export interface FindOptions {
  /** A target whose skills have no suite is not an error. */
  allowUntested?: boolean;
  /** Omits suites without parsing them. Their skills do not count as untested. */
  canSkip?: SkipTest;
  /** Treats the working directory as a project, even if it has no marker of one. */
  isProject?: boolean;
  /** An index of `host`, so that several calls share its scans. */
  skillIndex?: SkillIndex;
}

/** A lookup appends the skills that its target covers to `coveredSkills`. */
type Indexes = { skillIndex: SkillIndex; suiteIndex: SuiteIndex; coveredSkills: Skill[] };

/** A target is a skill name or directory, a suite file, or a directory of either. The default is the project. */
export async function findSuites(
  targets: string[],
  host: Host,
  { allowUntested, canSkip, isProject, skillIndex: cwdIndex = createSkillIndex(host) }: FindOptions = {},
): Promise<FoundSuites> {
  const { cwd, projectRoot } = cwdIndex;
  const usesProjectRoot = targets.length === 0 && cwd !== projectRoot && !cwdIndex.getSkillAt(cwd);
  const skillIndex = usesProjectRoot ? createSkillIndex({ ...host, cwd: projectRoot }) : cwdIndex;
  const suiteIndex = createSuiteIndex(skillIndex, canSkip);
  const coveredSkills: Skill[] = [];
  const indexes = { skillIndex, suiteIndex, coveredSkills };
  const linkSuite = createLinker(skillIndex);
  const entries: SuiteEntry[] = [];
  for (const target of targets.length > 0 ? targets : [undefined]) {
    const coveredCount = coveredSkills.length;
    try {
      entries.push(
        ...(await (target === undefined
          ? findDefaultSuites(indexes, isProject)
          : findTargetSuites(target, indexes))),
      );
    } catch (error) {
      const isUntested =
        error instanceof InputError && error.code === 'no-suite' && coveredSkills.length > coveredCount;
      if (!isUntested || !allowUntested) throw addUnreadFiles(error, suiteIndex);
    }
  }

  const suites = new Map<string, Suite>();
  const diagnostics: Diagnostic[] = [];
  for (const { file, draft, skill, ambiguity, isSkipped } of omitForeignErrors(
    entries,
    suiteIndex,
    allowUntested,
  )) {
    if (draft instanceof InputError) throw draft;
    if (!skill) throw ambiguity ?? createNoTargetError(draft, skillIndex);
    const key = `${realpathSync(file)} ${skill.dir}`;
    if (isSkipped || suites.has(key)) continue;
    await yieldIfSliceExpired();
    const suite = await linkSuite(draft, skill);
    suites.set(key, suite);
    diagnostics.push(...skillIndex.getDiagnostics(skill), ...listSuiteWarnings(suite, draft, skillIndex));
  }
  const skippedFiles = listSkippedFiles(suiteIndex, skillIndex);
  const untestedSkills = omitCopies(
    coveredSkills,
    entries.flatMap(({ skill, draft }) =>
      draft instanceof InputError || draft.isIncidental ? [] : (skill ?? []),
    ),
  );
  // The suites of several skills can share a file, and so its warnings.
  const distinct = new Map([...diagnostics, ...skippedFiles].map((item) => [JSON.stringify(item), item]));
  return { suites: [...suites.values()], diagnostics: [...distinct.values()], untestedSkills };
}

/** Moves other tools' files that cannot run to `unresolvedEntries`, unless nothing would be left to run. */
function omitForeignErrors(entries: SuiteEntry[], suiteIndex: SuiteIndex, allowEmpty = false): SuiteEntry[] {
  const { foreign = [], other = [] } = Object.groupBy(entries, ({ draft, skill, ambiguity, isExplicit }) =>
    (
      draft instanceof InputError
        ? draft instanceof ForeignFileError
        : draft.imported && !skill && !ambiguity && !isExplicit
    )
      ? 'foreign'
      : 'other',
  );
  if (other.length === 0 && !allowEmpty) return entries;
  const resolvedDrafts = new Set(other.map(({ draft }) => draft));
  for (const entry of foreign) if (!resolvedDrafts.has(entry.draft)) suiteIndex.unresolvedEntries.add(entry);
  return other;
}

/** Adds the files that were seen and cannot run to a `no-suite` error. */
function addUnreadFiles(error: unknown, { unresolvedEntries }: SuiteIndex): unknown {
  if (!(error instanceof InputError) || error.code !== 'no-suite' || unresolvedEntries.size === 0)
    return error;
  const files = formatItemList([...new Set([...unresolvedEntries].map(({ file }) => file))]);
  return new InputError(
    error.code,
    `${error.message} These files cannot run; pass one for details: ${files}.`,
    error.hint,
  );
}

/** Returns `skills` without the copies of an earlier one, or of one in `originals`. */
function omitCopies(skills: Skill[], originals: Skill[]): Skill[] {
  const getIdentity = ({ name, description }: Skill): string => `${name}\n${description}`;
  const identities = new Set(originals.map(getIdentity));
  return skills.filter((skill) => !identities.has(getIdentity(skill)) && identities.add(getIdentity(skill)));
}

async function findTargetSuites(target: string, indexes: Indexes): Promise<SuiteEntry[]> {
  const { skillIndex, suiteIndex } = indexes;
  const path = resolve(skillIndex.cwd, target);
  const stats = statSync(path, { throwIfNoEntry: false });
  const skillAtPath = skillIndex.getSkillAt(path);
  if (!skillAtPath) skillIndex.assertReadable(path);
  // `./demo` may be a copy of the skill that is named `demo`.
  const skill = skillAtPath && isBareName(target) ? await findSkillByName(target, skillIndex) : skillAtPath;
  if (skill) indexes.coveredSkills.push(skill);
  if (stats?.isFile() && !skill) return suiteIndex.readExplicitFile(path);
  const entries = skill ? await findSkillSuites(skill, suiteIndex) : [];
  if (entries.length === 0 && stats?.isDirectory())
    entries.push(...(await findDirectorySuites(path, indexes)));
  if (entries.length > 0) return entries;
  if (!skill && (/[\\/]|^\.\.?$/.test(target) || SUITE_FILE_PATTERN.test(target))) {
    const message = stats
      ? `There is no suite in ${target === '.' ? 'this directory' : target}.`
      : `${target} does not exist.`;
    throw new InputError('no-suite', message, 'Pass a skill name, a skill directory or a suite file.');
  }

  // `evals/<name>.yaml` may be for a skill with another name.
  const suiteFile = skill ? undefined : findSuiteFile(target, skillIndex);
  const [namedEntry] = suiteFile
    ? await suiteIndex.readExplicitFile(suiteFile).catch(ignoreForeignError)
    : [];
  const targetSkill = skill ?? namedEntry?.skill ?? (await findSkillByName(target, skillIndex));
  indexes.coveredSkills.push(targetSkill);
  const skillEntries = await findSkillSuites(targetSkill, suiteIndex);
  if (skillEntries.length > 0) return skillEntries;
  throw new InputError(
    'no-suite',
    `The skill "${targetSkill.name}" has no suite.`,
    `Write one as evals/${targetSkill.name}.yaml, or in ${join(targetSkill.dir, 'evals')}. \`skillgauge cases\` drafts one.`,
  );
}

function ignoreForeignError(error: unknown): SuiteEntry[] {
  if (error instanceof ForeignFileError) return [];
  throw error;
}

async function findDefaultSuites(indexes: Indexes, isProject?: boolean): Promise<SuiteEntry[]> {
  const { cwd, listProjectSkills, listInstalledSkills } = indexes.skillIndex;
  const installedSkills = (await listInstalledSkills()).filter(({ scope }) => scope === 'project');
  const skills = [...listProjectSkills(), ...installedSkills];
  const hasMarker = ['.git', 'evals', ...CONFIG_NAMES].some((name) => existsSync(join(cwd, name)));
  const otherSkills =
    isProject || hasMarker ? omitCopies(listOriginalSkills(cwd, indexes.skillIndex), skills) : [];
  const entries = await findProjectSuites(cwd, [...skills, ...otherSkills], indexes);
  if (entries.length > 0) return entries;
  const names = new Set(indexes.coveredSkills.map(({ name }) => name));
  if (names.size > 0) {
    const message = `There is no suite in this directory. These skills have none: ${[...names].join(', ')}.`;
    throw new InputError('no-suite', message, '`skillgauge init` writes starter suites.');
  }
  throw new InputError(
    'no-suite',
    'There is no suite in this directory.',
    'Pass a skill or a suite file, or create evals/NAME.yaml. `skillgauge demo` runs a bundled one.',
  );
}

/** `directory` contains skills, or else suites. In the second case any skill in it is a fixture or a competitor. */
async function findDirectorySuites(directory: string, indexes: Indexes): Promise<SuiteEntry[]> {
  const { skillIndex, suiteIndex } = indexes;
  const skills = basename(directory) === 'evals' ? [] : skillIndex.listSkillsUnder(directory);
  if (skills.length === 0) return suiteIndex.listInDirectory(directory);
  const entries = await findProjectSuites(directory, skills, indexes);
  return entries.length > 0 || !findEvalsDirectory(directory)
    ? entries
    : suiteIndex.listInDirectory(directory);
}

/** The suites in `directory/evals`, and those of `skills`. A suite runs for its original skill only, not for copies. */
async function findProjectSuites(
  directory: string,
  skills: Skill[],
  { skillIndex, suiteIndex, coveredSkills }: Indexes,
): Promise<SuiteEntry[]> {
  const root = isInside(directory, skillIndex.cwd) ? skillIndex.cwd : directory;
  coveredSkills.push(...skills.filter((skill) => isOriginal(skill, root)));
  for (const { file } of skillIndex.listUnreadable()) {
    const hasSuites = isSkillFile(basename(file)) && existsSync(join(dirname(file), 'evals'));
    if (hasSuites && isInside(file, directory)) skillIndex.assertReadable(file);
  }
  const entries = [...(await suiteIndex.listInDirectory(join(directory, 'evals')))];
  const selectedDirectories = new Set(
    [...skills, ...entries.map(({ skill }) => skill)].map((skill) => skill?.dir),
  );
  for (const skill of skills) {
    for (const entry of await suiteIndex.listForSkill(skill)) {
      const targetSkills = [entry.skill ?? [], entry.ambiguity?.candidates ?? []].flat();
      const isOtherSelected = targetSkills.some(
        ({ dir }) => dir !== skill.dir && selectedDirectories.has(dir),
      );
      if (!isOtherSelected) entries.push({ ...entry, skill });
      else if (entry.ambiguity) entries.push(entry);
    }
  }
  return entries;
}

async function findSkillSuites(skill: Skill, suiteIndex: SuiteIndex): Promise<SuiteEntry[]> {
  return (await suiteIndex.listForSkill(skill)).map((entry) => ({ ...entry, skill }));
}

function createNoTargetError({ file, skill }: SuiteDraft, skillIndex: SkillIndex): InputError {
  const names = skillIndex.listProjectSkills().map(({ name }) => name);
  const message = skill
    ? `There is no skill named "${skill.ref}".${formatSuggestion(skill.ref, names)}`
    : 'Cannot tell which skill this suite is for.';
  const hint = "Move it to the skill's evals directory, or set `skill:` in a YAML suite to the skill's path.";
  return createSuiteError(file, skill?.line ?? 1, message, hint);
}
