import { createSuiteEdit } from '../authoring/cases/append.ts';
import { draftCases } from '../authoring/cases/draft.ts';
import type { FollowDrafts } from '../authoring/cases/follow.ts';
import { type EditOutcome, tryEditFile } from '../authoring/edit.ts';
import { findSuitesIfAny } from '../authoring/suites.ts';
import { findSkill } from '../authoring/target.ts';
import { createWriter, type DraftReport, hasWriterFailed } from '../authoring/writer.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { Model } from '../runtime/models/model.ts';
import { type RunSettings, resolveOptions } from './options.ts';

/** The first of `models` writes the drafts. */
export interface CasesInput extends Pick<RunSettings, 'models' | 'defaultModel' | 'seed'> {
  target: string;
  /** The number of positive trigger cases, and of negative ones. */
  count: number;
  dryRun?: boolean;
}

export interface CasesOutput extends Omit<FollowDrafts, 'follow'> {
  writer: DraftReport;
  caseCount: number;
  /** Absent if no draft is valid. */
  edit?: EditOutcome;
  exitCode: 0 | 3;
}

/** `skillgauge cases`: has a model draft cases for a skill, and appends them to its YAML suite. */
export async function addCases(input: CasesInput, context: OperationContext): Promise<CasesOutput> {
  const { host, modelCache, signal } = context;
  const { runner } = resolveOptions(input, host);
  const skill = await findSkill(input.target, host);
  const suites = await findSuitesIfAny([skill.file], host);
  const model = await modelCache.open(runner.models[0] as string | Model, runner);
  // The seed changes with the suite's size, so that a second call returns other drafts.
  const triggerCount = suites.flatMap(({ cases }) => cases).filter(({ kind }) => kind === 'trigger').length;
  const writer = createWriter(model, (input.seed ?? 0) + triggerCount, signal);
  const { drafts, ...notes } = await draftCases(writer, { skill, suites, count: input.count }, context);
  const { report } = writer;
  if (report.accepted === 0) return { writer: report, caseCount: 0, ...notes, exitCode: 3 };
  const edit = tryEditFile(createSuiteEdit(skill, suites, drafts, report.id), host, !input.dryRun);
  const exitCode = edit.error || hasWriterFailed(report) ? 3 : 0;
  return { writer: report, caseCount: Object.values(drafts).flat().length, ...notes, edit, exitCode };
}
