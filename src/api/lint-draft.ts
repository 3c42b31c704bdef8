import { dirname } from 'node:path';
import { lintExportedCopies } from '../authoring/lint/copies.ts';
import { applyFileRepairs, applyRepairsOnce, repairSkill } from '../authoring/lint/fix.ts';
import type { Finding, Repair } from '../authoring/lint/rules.ts';
import { createSkillLinter } from '../authoring/lint/targets.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { Host } from '../runtime/host.ts';
import { loadSkill, parseSkill } from '../runtime/skills/skill.ts';
import { resolveWritablePath } from './file-access.ts';
import { readRuleLevels } from './lint.ts';

export interface DraftInput {
  /** The absolute path of a SKILL.md. */
  path: string;
  /** Its unsaved text. */
  text: string;
}

export interface DraftFinding extends Omit<Finding, 'repair'> {
  /** Absent if there is no automatic fix. */
  repairKind?: Repair['kind'];
}

/** The linter of the latest `lintDraft` call. Reading hundreds of competitors is too slow for each keystroke. */
let cachedLinter: { key: string; linter: ReturnType<typeof createDraftLinter> } | undefined;

/**
 * The findings that `skillgauge lint PATH` would report if the file contained `text`.
 * The rule levels, competitors and suites are read again only when `path` or `cacheKey` changes.
 */
export async function lintDraft(
  { path, text, cacheKey }: DraftInput & { cacheKey: string },
  { host }: Pick<OperationContext, 'host'>,
): Promise<DraftFinding[]> {
  const key = `${path}\n${cacheKey}`;
  if (cachedLinter?.key !== key) cachedLinter = { key, linter: createDraftLinter(path, host) };
  const { skill, findings, skillOptions } = await (await cachedLinter.linter)(text);
  const copyFindings = await lintExportedCopies([skill], host, skillOptions);
  return [...findings, ...copyFindings].map(({ repair, ...finding }) => ({
    ...finding,
    repairKind: repair?.kind,
  }));
}

/**
 * Applies the automatic fix of `finding`, or else every fix. Returns the fixed text, which it does not save.
 * A fix of a file's mode or name is applied on disk, so the returned `path` may differ.
 */
export async function fixDraft(
  { path, text, finding }: DraftInput & { finding?: Pick<Finding, 'line' | 'message'> },
  { host }: Pick<OperationContext, 'host'>,
): Promise<DraftInput> {
  await resolveWritablePath(path, host);
  const { skill, findings: allFindings, skillOptions } = await (await createDraftLinter(path, host))(text);
  const findings = allFindings.filter(
    ({ line, message }) => !finding || (line === finding.line && message === finding.message),
  );
  const { source } = finding ? applyRepairsOnce({ skill, findings }) : repairSkill(skill, skillOptions);
  return { path: applyFileRepairs({ skill, findings }).file, text: source };
}

async function createDraftLinter(file: string, host: Host) {
  const savedSkill = loadSkill(file, 'path').skill;
  const { dir = dirname(file), encodingWarning } = savedSkill ?? {};
  const parseDraft = (text: string) => parseSkill(text, { file, dir, scope: 'path', encodingWarning }).skill;
  const rules = await readRuleLevels(host);
  const lintInContext = createSkillLinter([savedSkill ?? parseDraft('')], host, { rules });
  return async (text: string) => {
    const skill = parseDraft(text);
    return { skill, ...(await lintInContext(skill)) };
  };
}
