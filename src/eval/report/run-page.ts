import type { Run, SkillRecord } from '../data/run.ts';
import { getRoutingAxes } from '../score/routing.ts';
import { type ScoredCase, type ScoredTrial, type SkillModelScore, scoreRun } from '../score/score.ts';
import type { InstructionVerdict } from '../score/steps/instruction-verdict.ts';
import { traceTrial } from '../score/steps/trace.ts';
import { labelSummary, type Summary, summarize } from '../score/summary.ts';
import { createCaseRow, createNotice, createTrialRow } from './case-table.ts';
import { renderHtml } from './html.ts';
import type { CaseRow, PageData, RunPage, Transcript, TrialRow } from './page-data.ts';
import { splitSourceRanges } from './source-ranges.ts';
import { countTrials } from './trial-counts.ts';
import { describeMethod, formatStepErrors, listResultWarnings } from './warnings.ts';

interface PageOptions {
  summary?: Summary;
  warnings?: string[];
}

export function renderRunPage(run: Run, options?: PageOptions): string {
  const { page, transcripts } = createRunPage(run, options);
  return renderHtml(page, transcripts);
}

export function createRunPage(run: Run, options: PageOptions = {}): PageData<RunPage> {
  const scores = scoreRun(run);
  const summary = labelSummary(options.summary ?? summarize(run, scores));
  const transcripts: Transcript[] = [];
  const modelIds = run.models.map(({ id }) => id);
  const page: RunPage = {
    kind: 'run',
    id: run.id,
    startedAt: run.startedAt,
    trials: run.trials.length,
    warnings: options.warnings ?? [],
    models: run.models.map(({ id, local, price, protocol }) => ({ id, local, price, protocol })),
    sides: [...modelIds, ...(run.baseline ? modelIds.map((id) => `${id}, without the skill`) : [])],
    skills: Object.entries(run.skills).map(([label, skill]) => ({
      label,
      file: skill.file,
      sourceRanges: splitSourceRanges(skill),
    })),
    results: summary.results.map((result, index) => ({
      ...result,
      failures: undefined,
      stepErrors: formatStepErrors(result),
      trialCounts: countTrials(scores[index] as SkillModelScore),
    })),
    notices: summary.results.flatMap((result) =>
      listResultWarnings(result).map((warning) => createNotice(warning, result)),
    ),
    routing: summary.routing.map((routing) => ({ ...routing, axes: getRoutingAxes(routing) })),
    judge: run.judge && { id: run.judge.id, agreement: run.judgeAgreement },
    method: describeMethod(summary),
    cases: Object.keys(run.skills).flatMap((label) =>
      createCaseRows(
        scores.filter(({ skill }) => skill === label),
        run,
        transcripts,
      ),
    ),
  };
  return { page, transcripts };
}

/** `scores` belong to one skill, so they have the same cases in the same order. */
function createCaseRows(scores: SkillModelScore[], run: Run, transcripts: Transcript[]): CaseRow[] {
  return (scores[0]?.cases ?? []).map((scoredCase, index) => {
    const { suite, testCase } = scoredCase;
    const skill = run.skills[suite.skill] as SkillRecord;
    const casesByModel = scores.map(({ cases }) => cases[index] as ScoredCase);
    const row = createCaseRow(scoredCase, [
      ...casesByModel.map(({ trials }) =>
        trials.map((trial) => ({
          ...createTrialRow(trial, scoredCase, run, transcripts),
          ...getTrialLinks(trial, scoredCase, skill, run),
        })),
      ),
      ...(run.baseline ? casesByModel : []).map(({ baseline }) =>
        baseline.map((trial) => createTrialRow(trial, scoredCase, run, transcripts)),
      ),
    ]);
    return testCase.kind === 'trigger' && !testCase.control
      ? { ...row, expectedSkill: testCase.shouldFire ? skill.name : (testCase.instead ?? null) }
      : row;
  });
}

/** The fields that link a trial to a cell of the routing matrix, or to instructions. */
function getTrialLinks(
  { trial, status }: ScoredTrial,
  { testCase }: ScoredCase,
  skill: SkillRecord,
  { judge }: Run,
): Partial<TrialRow> {
  if (!trial || trial.unmeasured) return {};
  if (testCase.kind === 'trigger') return { loadedSkill: trial.loaded[0] ?? null };
  const { findings } = traceTrial({ trial, testCase, skill, judge }, status !== 'fail');
  const listLines = (expected: InstructionVerdict['status']): number[] =>
    skill.instructions.flatMap(({ line }, index) => (findings[index]?.status === expected ? line : []));
  return { followedLines: listLines('followed'), violatedLines: listLines('broken') };
}
