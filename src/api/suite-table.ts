import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import {
  applyCaseEdit,
  type CaseEdit,
  listNativeCases,
  type NativeCase,
  type Section,
} from '../authoring/cases/case-edit.ts';
import { renderStarterSuite } from '../authoring/init/starter-suite.ts';
import { findSkill } from '../authoring/target.ts';
import { type Case, getCaseEnvironment, type Suite } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { resolveSuites } from '../eval/plan/resolve.ts';
import { describeCheck } from '../eval/report/trial-details.ts';
import { locateError } from '../eval/suite/document.ts';
import type { SuiteDraft } from '../eval/suite/draft.ts';
import { assignCases } from '../eval/suite/imported/assign.ts';
import { createLinker } from '../eval/suite/link.ts';
import { readSuiteText } from '../eval/suite/read.ts';
import { createSkillIndex, type SkillIndex } from '../eval/suite/skill-index.ts';
import { createSuiteIndex, type SuiteEntry } from '../eval/suite/suite-index.ts';
import { isYamlFile } from '../eval/suite/syntax.ts';
import { listSuiteWarnings } from '../eval/suite/warnings.ts';
import { type Diagnostic, InputError } from '../runtime/errors.ts';
import { isInside } from '../runtime/paths.ts';
import type { Skill } from '../runtime/skills/skill.ts';
import { hashChecks } from './case-results.ts';
import { resolveAllowedPath, resolveRealPath } from './file-access.ts';

type Context = Pick<OperationContext, 'host'>;

export interface SkillSuites {
  /** Invalid suites are included. */
  paths: string[];
  /** Present if the skill has no suite and can get one: what `skillgauge init` would write. */
  starter?: SuiteText;
}

/** The `text` of the suite `path`, which need not be saved. */
export interface SuiteText {
  path: string;
  text: string;
}

export interface SuiteRow extends NativeCase {
  line: number;
  /** The case's id. Absent if the suite cannot be linked. */
  id?: string;
  checksHash?: string;
}

export interface SuiteTable {
  /** Absent if the text is not a valid suite. */
  rows?: SuiteRow[];
  /** Only a YAML suite in skillgauge's format has rows that `editSuiteText` accepts. */
  isEditable: boolean;
  /** About this file only. */
  problems: Pick<Diagnostic, 'line' | 'severity' | 'message'>[];
}

/** The suites that `skillgauge eval` would read for the skill `target`. */
export async function listSkillSuites(
  { target }: { target: string },
  { host }: Context,
): Promise<SkillSuites> {
  const skill = await findSkill(target, host);
  const skillIndex = createSkillIndex(host);
  const { projectRoot } = skillIndex;
  const entries = await listSuiteEntries(skill, skillIndex);
  const paths = [...new Set(entries.map(({ file }) => file))];
  if (paths.length > 0 || skill.scope === 'built-in') return { paths };
  const projectPath = join(projectRoot, 'evals', `${basename(skill.dir)}.yaml`);
  const path =
    isInside(skill.file, projectRoot) && !existsSync(projectPath)
      ? projectPath
      : join(skill.dir, 'evals', 'cases.yaml');
  return { paths, starter: { path, text: renderStarterSuite(skill, path, skillIndex.listProjectSkills()) } };
}

/** Lists the cases of `text`, with the errors and warnings that `skillgauge eval` would report for it. */
export async function inspectSuite(
  { target, path, text }: SuiteText & { target: string },
  { host }: Context,
): Promise<SuiteTable> {
  const table: SuiteTable = { isEditable: false, problems: [] };
  function addProblem(error: InputError, severity: Diagnostic['severity']): void {
    const { file, line, message } = locateError(error, '');
    // An error in a file that this one lists is shown with that file's location.
    const isOwn = file === path;
    if (!isOwn && (severity !== 'error' || table.rows)) return;
    table.problems.push({
      line: isOwn ? line : 1,
      severity,
      message: `${isOwn ? message : error.message} ${error.hint ?? ''}`.trim(),
    });
  }
  const skill = await findSkill(target, host);
  const skillIndex = createSkillIndex(host);
  try {
    const wholeDraft = readSuiteText(path, text);
    // An imported suite may list case files outside the project, and their prompts would be shown.
    for (const sourcePath of wholeDraft.sourcePaths ?? [])
      if (!isInside(resolveRealPath(sourcePath) ?? sourcePath, skillIndex.projectRoot))
        await resolveAllowedPath(sourcePath, host);
    const draft = await selectDraft(wholeDraft, skill, skillIndex);
    table.isEditable = !draft.imported && isYamlFile(path);
    const nativeCases = table.isEditable ? listNativeCases(path, text) : [];
    const createRow = (testCase: SuiteDraft['cases'][number], index: number): SuiteRow => ({
      ...(nativeCases[index] ?? describeCase(testCase as Case, index)),
      line: testCase.line,
    });
    table.rows = draft.cases.map(createRow);
    const { suite, suites } = await linkSuites(draft, skill, skillIndex);
    table.rows = suite.cases.map((testCase, index) => ({
      ...createRow(testCase, index),
      id: testCase.id,
      checksHash: hashChecks(testCase),
    }));
    table.problems.push(...listSuiteWarnings(suite, draft, skillIndex).filter(({ file }) => file === path));
    const emitWarning = (message: string): void =>
      addProblem(new InputError('bad-suite', message), 'warning');
    if (existsSync(path)) resolveSuites(suites, {}, { fresh: true }, { host, emitWarning });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    addProblem(error, 'error');
  }
  return table;
}

/** Returns `text` after `edit`. Throws if the result is not a valid suite. It writes nothing. */
export function editSuiteText({ path, text, edit }: SuiteText & { edit: CaseEdit }): { text: string } {
  if (!isYamlFile(path) || readSuiteText(path, text).imported)
    throw new InputError(
      'cannot-edit',
      `${path} is not a YAML suite in skillgauge's format.`,
      'Edit it as text.',
    );
  try {
    const newText = applyCaseEdit(path, text, edit);
    readSuiteText(path, newText);
    return { text: newText };
  } catch (error) {
    if (!(error instanceof InputError) || error.code !== 'bad-suite') throw error;
    // The line is in a text that the user never sees.
    const { file, message } = locateError(error, path);
    throw new InputError(error.code, file === path ? message : error.message, error.hint);
  }
}

/** The suites of `skill`. Those of other skills are not parsed, since a project may have hundreds. */
function listSuiteEntries(skill: Skill, skillIndex: SkillIndex): Promise<SuiteEntry[]> {
  const names = [skill.name, basename(skill.dir)];
  const canSkip = (_: string, target: Skill): boolean =>
    target.dir !== skill.dir && !names.includes(target.name);
  return createSuiteIndex(skillIndex, canSkip).listForSkill(skill);
}

/** A file in another tool's format may test several skills. Returns its part for `skill`. */
async function selectDraft(draft: SuiteDraft, skill: Skill, skillIndex: SkillIndex): Promise<SuiteDraft> {
  if (!draft.imported) return draft;
  const parts = await assignCases(draft, skillIndex);
  const ownParts = parts.filter(
    ([target]) => !target || target instanceof Error || target.name === skill.name,
  );
  return (
    (ownParts.find(([, { file }]) => file === draft.file) ?? ownParts[0])?.[1] ?? { ...draft, cases: [] }
  );
}

/** Links the skill's valid suites in the order of a run, since ids and thresholds depend on the other suites. */
async function linkSuites(
  draft: SuiteDraft,
  skill: Skill,
  skillIndex: SkillIndex,
): Promise<{ suite: Suite; suites: Suite[] }> {
  const linkSuite = createLinker(skillIndex);
  const entries = await listSuiteEntries(skill, skillIndex);
  const drafts = new Set([
    ...entries.map((entry) => (entry.file === draft.file ? draft : entry.draft)),
    draft,
  ]);
  const suites: Suite[] = [];
  for (const other of drafts) {
    try {
      if (!(other instanceof InputError)) suites.push(await linkSuite(other, skill));
    } catch (error) {
      if (other === draft || !(error instanceof InputError)) throw error;
    }
  }
  return { suite: suites.find(({ file }) => file === draft.file) as Suite, suites };
}

function describeCase(testCase: Case, index: number): NativeCase {
  const isFollow = testCase.kind === 'follow';
  const section: Section = isFollow ? 'follow' : testCase.shouldFire ? 'should' : 'should_not';
  const { files, setup, stubs } = getCaseEnvironment(testCase);
  const otherKeys = {
    files: Object.keys(files).join('\n'),
    setup,
    stubs: Object.keys(stubs).join('\n'),
    tags: testCase.tags?.join('\n'),
  };
  return {
    ...{ section, index, prompt: testCase.prompt, name: testCase.name ?? '' },
    instead: (!isFollow && testCase.instead) || '',
    checks: isFollow ? testCase.expect.map((check) => ({ key: '', value: describeCheck(check) })) : [],
    otherKeys: Object.fromEntries(
      Object.entries(otherKeys).flatMap(([key, value]) => (value ? [[key, value]] : [])),
    ),
  };
}
