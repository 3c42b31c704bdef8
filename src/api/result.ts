import { addLintCitations } from '../authoring/lint/citations.ts';
import { type Compared, compareRuns } from '../eval/compare/compare.ts';
import { getGateResult } from '../eval/compare/gate.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { FORMAT, type Run } from '../eval/data/run.ts';
import { createShardFilter } from '../eval/data/shard.ts';
import type { Evaluation } from '../eval/evaluate.ts';
import { readReviewedRun } from '../eval/judge/reviews.ts';
import { type SkillModelScore, scoreRun } from '../eval/score/score.ts';
import { getSummaryExitCode, type Summary, summarize } from '../eval/score/summary.ts';
import { countReasons, type ReasonCount } from '../eval/stats/counts.ts';
import { findRun, resolveReportsDirectory } from '../eval/store/list.ts';
import { InputError } from '../runtime/errors.ts';
import { findProjectRoot } from '../runtime/project-root.ts';
import type { Config } from './config.ts';

export interface RunResult extends Evaluation {
  summary: Summary;
  /** With `against`: the comparison. */
  compared?: Compared;
  /** Why `against` or `requireSuites` affects `exitCode`. */
  gateReasons?: string[];
  /** Present if the run is one shard of an eval. */
  shard?: { trialCount: number; totalCount: number; unmeasuredReasons: ReasonCount[] };
  /** The command's exit code: 1 if a threshold failed or a metric regressed, 3 if anything is unmeasured. */
  exitCode: 0 | 1 | 3;
}

/** Reads the run that `against` names. Call it before the first trial, so that a mistake costs nothing. */
export async function readBaselineRun(
  { against, reports }: { against?: string; reports?: string },
  skills: { name: string }[],
  { host, emitWarning }: OperationContext,
): Promise<Run | undefined> {
  if (!against) return undefined;
  const run = await readReviewedRun(findRun(against, resolveReportsDirectory(host, reports), host.cwd), host);
  for (const warning of run.warnings ?? []) emitWarning(warning);
  if (Object.values(run.skills).some(({ name }) => skills.some((skill) => skill.name === name))) return run;
  throw new InputError('nothing-to-compare', `The run ${run.id} has none of these skills.`);
}

/** Scores a run, cites lint, compares it with `baselineRun`, and decides the exit code. */
export async function concludeRun(
  evaluation: Evaluation,
  { config, baselineRun, isMerged }: { config: Config; baselineRun?: Run; isMerged?: boolean },
  { host }: OperationContext,
): Promise<RunResult> {
  const { run } = evaluation;
  const scores = scoreRun(run);
  if (run.shards && !isMerged)
    return { ...evaluation, summary: summarize(run, scores), ...concludeShard(run, scores) };
  const summary = await addLintCitations(summarize(run, scores), run, findProjectRoot(host), config);
  if (evaluation.stopped === 'bail') return { ...evaluation, summary, exitCode: 1 };
  if (!baselineRun) return { ...evaluation, summary, exitCode: getSummaryExitCode(summary) };
  const compared = compareRuns({ run: baselineRun }, { run });
  const gate = getGateResult(compared);
  const exitCode = Math.max(getSummaryExitCode(summary), gate.exitCode) as RunResult['exitCode'];
  return { ...evaluation, summary, compared, gateReasons: gate.reasons, exitCode };
}

/** The result of an eval that selected no case. Nothing is stored, so its run has no id. */
export function createEmptyResult(): RunResult {
  const run: Run = {
    ...{ format: FORMAT, id: '', startedAt: new Date().toISOString(), sandbox: 'none' },
    ...{ seed: 0, plain: false, baseline: false },
    ...{ models: [], skills: {}, descriptions: {}, suites: [], trials: [] },
  };
  return { run, folder: '', spent: 0, summary: summarize(run), exitCode: 0 };
}

/** A shard's rates would mislead, so it succeeds if it measured its own trials. `merge` applies the thresholds. */
function concludeShard(run: Run, scores: SkillModelScore[]): Pick<RunResult, 'shard' | 'exitCode'> {
  const isInShard = createShardFilter(run);
  const allTrials = scores.flatMap(({ cases }) =>
    cases.flatMap(({ trials, baseline }) => [...trials, ...baseline]),
  );
  const shardTrials = allTrials.filter(isInShard);
  const unmeasuredReasons = countReasons(
    shardTrials.map(({ status, reason }) => (status === 'unmeasured' ? reason : undefined)),
  );
  return {
    shard: { trialCount: shardTrials.length, totalCount: allTrials.length, unmeasuredReasons },
    exitCode: unmeasuredReasons.length > 0 ? 3 : 0,
  };
}

/** Writes the run's HTML page into its directory, and returns the path. */
export async function writeRunPage({ run, folder, summary }: RunResult): Promise<string> {
  return (await import('../eval/report/write.ts')).writeReport(run, folder, summary);
}
