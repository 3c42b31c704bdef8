import { type Case, getCaseMetric, getCaseTitle, isControl, type Metric } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import {
  createCaseLookup,
  listCaseTrialIds,
  type RunHeader,
  type SkillRecord,
  serializeTrialId,
  type Trial,
  type TrialId,
  type Verdict,
} from '../eval/data/run.ts';
import type { CaseRow } from '../eval/report/page-data.ts';
import { formatResultWarning, listResultWarnings } from '../eval/report/warnings.ts';
import { scoreRun, scoreTrial } from '../eval/score/score.ts';
import { labelSummary, type Result } from '../eval/score/summary.ts';
import { type EvalInput, runEval } from './evaluate.ts';
import { getRunOutcome, type RunOutcome } from './outcome.ts';
import { type RunResult, writeRunPage } from './result.ts';

export interface LiveTrial extends TrialId {
  /** `judging`: the trial has ended, and its verdict depends on the judge. */
  status: Verdict['status'] | 'pending' | 'running' | 'judging';
  reason?: string;
}

export type LiveEvalEvent =
  | {
      type: 'run-created';
      runId: string;
      cases: Pick<CaseRow, 'id' | 'kind' | 'title'>[];
      /** Every scheduled trial, as `pending`. */
      trials: LiveTrial[];
    }
  | { type: 'trial-status'; trial: LiveTrial };

export interface LiveEvalResult extends Pick<RunResult, 'spent' | 'stopped'>, RunOutcome {
  runId: string;
  results: (Pick<Result, 'model' | Metric> & { warnings: string[] })[];
  /** The final verdicts. A trial that did not run is omitted. */
  trials: LiveTrial[];
}

/**
 * Does what `skillgauge eval` does, and calls `emitLiveEvent` as each trial starts and ends. Transcripts are in the
 * stored run only.
 */
export async function runLiveEval(
  input: EvalInput,
  context: OperationContext,
  emitLiveEvent: (event: LiveEvalEvent) => void,
): Promise<LiveEvalResult> {
  const { emitEvent } = omitTranscripts(context);
  const startedIds = new Set<string>();
  let getLiveTrial: (trial: Trial) => LiveTrial;
  const result = await runEval(input, {
    ...context,
    onRunCreated(header) {
      getLiveTrial = createLiveScorer(header);
      emitLiveEvent(describeRun(header));
    },
    emitEvent(event) {
      if (event.type === 'trial-done' && event.trial)
        emitLiveEvent({ type: 'trial-status', trial: getLiveTrial(event.trial) });
      emitEvent(event);
      if (event.type === 'trial-event' && !startedIds.has(serializeTrialId(event.trialId))) {
        startedIds.add(serializeTrialId(event.trialId));
        emitLiveEvent({ type: 'trial-status', trial: { ...event.trialId, status: 'running' } });
      }
    },
  });
  await writeRunPage(result);
  const { run, summary, spent, stopped } = result;
  return {
    ...{ runId: run.id, spent, stopped, ...getRunOutcome(result) },
    results: labelSummary(summary).results.map((row) => {
      const { model, fires, falseFires, follows } = row;
      return {
        model,
        fires,
        falseFires,
        follows,
        warnings: listResultWarnings(row).map(formatResultWarning),
      };
    }),
    trials: scoreRun(run)
      .flatMap(({ cases }) => cases.flatMap(({ trials }) => trials))
      .flatMap(({ trial, ...verdict }) => (trial ? verdict : [])),
  };
}

/** Returns a context that emits no `trial-event`, and no `trial` in a `trial-done`, for a caller that retains events. */
export function omitTranscripts(context: OperationContext): OperationContext {
  return {
    ...context,
    emitEvent(event) {
      if (event.type === 'trial-done') context.emitEvent({ type: 'trial-done', progress: event.progress });
      else if (event.type !== 'trial-event') context.emitEvent(event);
    },
  };
}

function describeRun(header: RunHeader): LiveEvalEvent {
  const entries = header.suites.flatMap((suite) => suite.cases.map((testCase) => ({ suite, testCase })));
  return {
    type: 'run-created',
    runId: header.id,
    cases: entries.map(({ testCase }) => ({
      id: testCase.id,
      kind: isControl(testCase) ? 'control' : getCaseMetric(testCase),
      title: getCaseTitle(testCase),
    })),
    trials: header.models
      .flatMap(({ id }) =>
        entries.flatMap(({ suite, testCase }) => listCaseTrialIds(header, suite, testCase, id)),
      )
      .map((trialId) => ({ ...trialId, status: 'pending' })),
  };
}

function createLiveScorer(header: RunHeader): (trial: Trial) => LiveTrial {
  const findCase = createCaseLookup(header.suites);
  return (trial) => {
    const { skill, model, caseId, arm, repeat } = trial;
    const testCase = findCase(trial) as Case;
    const { status, reason } = scoreTrial(trial, testCase, header.skills[skill] as SkillRecord, header.judge);
    const isJudged =
      header.judge && testCase.kind === 'follow' && testCase.expect.some(({ type }) => type === 'judge');
    const isWaiting = isJudged && status === 'unmeasured' && !trial.unmeasured;
    return { skill, model, caseId, arm, repeat, ...(isWaiting ? { status: 'judging' } : { status, reason }) };
  };
}
