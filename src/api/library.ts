import { basename, dirname, join } from 'node:path';
import { lintExportedCopies } from '../authoring/lint/copies.ts';
import { lintUnreadable } from '../authoring/lint/lint.ts';
import { createSkillLinter } from '../authoring/lint/targets.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { listOriginalSkills } from '../eval/suite/original-skill.ts';
import { createSkillIndex } from '../eval/suite/skill-index.ts';
import { createSuiteIndex } from '../eval/suite/suite-index.ts';
import { type Diagnostic, InputError } from '../runtime/errors.ts';
import { yieldIfSliceExpired } from '../runtime/event-loop.ts';
import type { Host } from '../runtime/host.ts';
import { isInside } from '../runtime/paths.ts';
import { removeShadowedSkills } from '../runtime/skills/discover.ts';
import { isSkillFile } from '../runtime/skills/scan.ts';
import type { Scope, Skill } from '../runtime/skills/skill.ts';
import { readRuleLevels } from './lint.ts';

export interface LibrarySkill {
  /** Its SKILL.md, or the directory that cannot be read. */
  path: string;
  name: string;
  description: string;
  /** `path`: outside the project, and the target of one of its suites. */
  scope: Scope;
  /** Another installed skill has its name, and takes precedence. */
  isShadowed: boolean;
}

export interface SkillCheck {
  findings: Diagnostic[];
  /** The first lint error, else the first warning that loading the file gave, such as invalid YAML. */
  problem?: Diagnostic;
  /** The number of cases of each kind in its suites. Absent if it has no suite. */
  caseCounts?: Record<'trigger' | 'follow', number>;
  suiteErrors: string[];
}

type HostContext = Pick<OperationContext, 'host'>;

/** The installed skills, the project's authored ones, and the targets of its suites. */
export async function findLibrarySkills(host: Host) {
  const skillIndex = createSkillIndex(host);
  const { projectRoot } = skillIndex;
  const installedSkills = await skillIndex.listInstalledSkills();
  await yieldIfSliceExpired();
  const authoredSkills = listOriginalSkills(projectRoot, skillIndex);
  const suites = await createSuiteIndex(skillIndex, () => true).listInDirectory(join(projectRoot, 'evals'));
  const skillsByDirectory = new Map<string, Skill>();
  for (const skill of [...installedSkills, ...authoredSkills, ...suites.flatMap(({ skill }) => skill ?? [])])
    skillsByDirectory.getOrInsert(skill.dir, skill);
  return { skillIndex, installedSkills, skills: [...skillsByDirectory.values()] };
}

/** Sorted by name. Includes the skills that cannot be read. */
export async function listLibrarySkills(_input: object, { host }: HostContext): Promise<LibrarySkill[]> {
  const { skillIndex, installedSkills, skills } = await findLibrarySkills(host);
  const shadowedFiles = new Set(removeShadowedSkills(installedSkills).diagnostics.map(({ file }) => file));
  const isInProject = (file: string): boolean => isInside(file, skillIndex.projectRoot);
  const unreadable = skillIndex.listUnreadable().map(({ file }) => ({
    file,
    name: basename(isSkillFile(basename(file)) ? dirname(file) : file),
    description: '',
    scope: 'path' as const,
  }));
  return [...skills, ...unreadable]
    .map(({ file, name, description, scope }) => ({
      path: file,
      name,
      description,
      scope: scope === 'path' && isInProject(file) ? ('project' as const) : scope,
      isShadowed: shadowedFiles.has(file),
    }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** Lints each skill and parses its suites. `checks` is keyed by `LibrarySkill.path`. */
export async function checkLibrary(
  _input: object,
  { host, signal }: Pick<OperationContext, 'host' | 'signal'>,
): Promise<{ checks: Record<string, SkillCheck>; warnings: string[] }> {
  const { skillIndex, skills } = await findLibrarySkills(host);
  const options = { rules: await readRuleLevels(host) };
  const lintInContext = createSkillLinter(skills, host, options);
  const suiteIndex = createSuiteIndex(skillIndex);
  const checks = new Map<string, SkillCheck>();
  const getCheck = (file: string): SkillCheck => checks.getOrInsert(file, { findings: [], suiteErrors: [] });
  const findings = [
    ...lintUnreadable(skillIndex.listUnreadable(), options),
    ...(await lintExportedCopies(skills, host, options)),
  ];
  for (const skill of skills) {
    await yieldIfSliceExpired();
    signal?.throwIfAborted();
    findings.push(...(await lintInContext(skill)).findings);
    const check = getCheck(skill.file);
    check.problem = skillIndex.getDiagnostics(skill).find(({ severity }) => severity !== 'info');
    for (const { draft } of await suiteIndex.listForSkill(skill)) {
      if (draft instanceof InputError) check.suiteErrors.push(draft.message);
      else if (!draft.isIncidental) {
        check.caseCounts ??= { trigger: 0, follow: 0 };
        for (const { kind } of draft.cases) check.caseCounts[kind]++;
      }
    }
  }
  for (const { file, line, rule, severity, message } of findings)
    getCheck(file).findings.push({ file, line, rule, severity, message });
  for (const check of checks.values())
    check.problem = check.findings.find(({ severity }) => severity === 'error') ?? check.problem;
  const assignedErrors = new Set(checks.values().flatMap(({ suiteErrors }) => suiteErrors));
  const warnings = [...suiteIndex.unresolvedEntries]
    .map(({ file, draft, ambiguity }) =>
      draft instanceof InputError
        ? draft.message
        : `${file}:${draft.skill?.line ?? 1}: ${ambiguity?.message ?? 'This suite matches no skill.'}`,
    )
    .filter((message) => !assignedErrors.has(message));
  return { checks: Object.fromEntries(checks), warnings };
}
