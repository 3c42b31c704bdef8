import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { listReferencedSteps } from '../../eval/checks/steps.ts';
import { parseSkillBody } from '../../eval/instructions/parse.ts';
import { isBareName } from '../../eval/suite/named-skill.ts';
import { InputError } from '../../runtime/errors.ts';
import type { Host } from '../../runtime/host.ts';
import { memoize } from '../../runtime/memoize.ts';
import { type FoundSkills, isSkillFile, scanSkills } from '../../runtime/skills/scan.ts';
import { loadSkill, SKILL_FILE, type Skill } from '../../runtime/skills/skill.ts';
import type { EditOptions, EditResult } from '../edit.ts';
import { findSkill } from '../target.ts';
import { lintExportedCopies } from './copies.ts';
import { type LintOptions, lintSkill, lintUnreadable } from './lint.ts';
import type { Finding } from './rules.ts';

export interface LintReport {
  skills: number;
  findings: Finding[];
  /** The number of findings that `fix` repaired. */
  fixed: number;
  /** The files that `fix` rewrote. */
  edits: EditResult[];
}

export interface FixOptions extends Pick<EditOptions, 'onDiff'> {
  /** Apply the repairs, none of which changes a skill's meaning. */
  fix?: boolean;
  /** With `fix`: changes no file. `edits` has the diffs, and `findings` is the same as without `fix`. */
  dryRun?: boolean;
  /** Stops `fix` after the current file. */
  signal?: AbortSignal;
  onWritten?: (edit: EditResult) => void;
}

/** A target is a skill's name, a SKILL.md, or a directory with skills at any depth. The default is `host.cwd`. */
export async function lintTargets(
  targets: string[],
  host: Host,
  options: LintOptions & FixOptions,
): Promise<LintReport> {
  const fixModule = options.fix ? await import('./fix.ts') : undefined;
  const paths = targets.length > 0 ? targets : ['.'];
  const scans = await Array.fromAsync(paths, (target) => scanTarget(target, host));
  const skillsByDirectory = new Map(scans.flatMap((scan) => scan.skills).map((skill) => [skill.dir, skill]));
  const skills = [...skillsByDirectory.values()];
  const lintInContext = createSkillLinter(skills, host, options);
  const findings = scans.flatMap(({ diagnostics }) => lintUnreadable(diagnostics, options));
  const report: LintReport = { skills: skills.length, findings, fixed: 0, edits: [] };
  // Signal handlers run only when the event loop does.
  const throwIfInterrupted = (): Promise<void> => setImmediate(undefined, { signal: options.signal });
  for (const skill of skills) {
    const linted = await lintInContext(skill);
    const skillOptions = { ...linted.skillOptions, onDiff: options.onDiff };
    let remaining = linted.findings;
    if (fixModule && options.dryRun) {
      const edit = fixModule.previewFix({ skill, findings: remaining }, host, skillOptions);
      if (edit.diff) report.edits.push(edit);
    } else if (fixModule && countFixable(remaining) > 0) {
      await throwIfInterrupted();
      const result = fixModule.fixSkill({ skill, findings: remaining }, host, skillOptions);
      report.fixed += countFixable(remaining) - countFixable(result.findings);
      remaining = result.findings;
      if (result.edit.written) {
        report.edits.push(result.edit);
        options.onWritten?.(result.edit);
      }
    }
    findings.push(...remaining);
  }
  if (fixModule) await throwIfInterrupted();
  findings.push(...(await lintExportedCopies(skills, host, options)));
  return report;
}

/**
 * Returns a function that lints one of `skills`, or an edited version of it, with its competitors and its suites.
 * The function reads each of those once.
 */
export function createSkillLinter(skills: Skill[], host: Host, options: LintOptions) {
  const siblingsByParent = groupSiblings(skills);
  const targetNames = new Set(skills.flatMap(listSkillNames));
  const loadReachableNames = memoize(async (root: string) => {
    const { discoverSkills } = await import('../../runtime/skills/discover.ts');
    const maxDepth = basename(root) === 'skills' ? undefined : 1;
    const reachable = [scanSkills(root, 'path', undefined, maxDepth), await discoverSkills(host)];
    return targetNames.union(new Set(reachable.flatMap((scan) => scan.skills).flatMap(listSkillNames)));
  });
  const stepReferencesByFile = new Map<string, Promise<Map<number, string>>>();
  return async (skill: Skill): Promise<{ findings: Finding[]; skillOptions: LintOptions }> => {
    const siblings = siblingsByParent.get(getParentDirectory(skill));
    const skillOptions = { ...options, siblings, skillNames: targetNames };
    let findings = lintSkill(skill, skillOptions);
    // Discovery is slow, so it runs only for a name that is not among the targets.
    if (findings.some(({ rule }) => rule === 'missing-skill')) {
      const reachableNames = await loadReachableNames(getCollectionDirectory(skill));
      skillOptions.skillNames = reachableNames.union(new Set(listSkillNames(skill)));
      findings = lintSkill(skill, skillOptions);
    }
    // Suites are slow to load, and only this repair can renumber steps.
    if (findings.some(({ rule, repair }) => rule === 'unnumbered-steps' && repair)) {
      skillOptions.stepReferences = await stepReferencesByFile.getOrInsertComputed(skill.file, () =>
        findStepReferences(skill, host),
      );
      findings = lintSkill(skill, skillOptions);
    }
    return { findings, skillOptions };
  };
}

const countFixable = (findings: Finding[]): number => findings.filter(({ repair }) => repair).length;

/** Maps each step number in the suites of `skill` to the location of a case that uses it. */
async function findStepReferences(skill: Skill, host: Host): Promise<Map<number, string>> {
  const { findSuites } = await import('../../eval/suite/find.ts');
  const references = new Map<number, string>();
  try {
    for (const { file, cases } of (await findSuites([skill.file], host)).suites)
      for (const { expect, line } of cases.filter((testCase) => testCase.kind === 'follow'))
        for (const step of listReferencedSteps(expect))
          references.getOrInsert(step, `${relative(host.cwd, file)}:${line}`);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // A suite that does not load may use any step.
    for (const { step } of error.code === 'no-suite' ? [] : parseSkillBody(skill).blocks)
      if (step) references.set(step, "the skill's suite, which has an error");
  }
  return references;
}

/** Groups `skills` by parent directory. A directory named `skills` also contributes those that are not targets. */
function groupSiblings(skills: Skill[]): Map<string, Skill[]> {
  const groups = Map.groupBy(skills, getParentDirectory);
  const visited = new Set(skills.map(({ dir }) => dir));
  for (const [parent, group] of groups)
    if (basename(parent) === 'skills') group.unshift(...scanSkills(parent, 'path', visited, 1).skills);
  return groups;
}

const getParentDirectory = ({ file }: Skill): string => dirname(dirname(file));

/** The nearest ancestor named `skills`, or else the parent directory. */
const getCollectionDirectory = (skill: Skill): string =>
  /^.*[\\/]skills(?=[\\/])/.exec(dirname(skill.file))?.[0] ?? getParentDirectory(skill);

const listSkillNames = ({ name, file }: Skill): string[] =>
  [name, basename(dirname(file))].map((text) => text.toLowerCase());

async function scanTarget(target: string, host: Host): Promise<FoundSkills> {
  const path = resolve(host.cwd, target);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile() && isSkillFile(basename(path))) {
    const { skill, diagnostics } = loadSkill(path, 'path');
    return { skills: skill ? [skill] : [], diagnostics };
  }
  // A directory with the skill's name may be an exported copy.
  const original =
    isBareName(target) && existsSync(join(path, SKILL_FILE)) && (await findSkill(target, host));
  const scan = scanSkills(original ? dirname(original.file) : path, 'path');
  if (scan.skills.length + scan.diagnostics.length > 0) return scan;
  if (stats?.isDirectory() && /[\\/.]/.test(target))
    throw new InputError(
      'no-skill',
      `There is no SKILL.md in or under ${path}.`,
      'Create one with `skillgauge new NAME`.',
    );
  return { skills: [await findSkill(target, host)], diagnostics: [] };
}
