import type { Comparison } from '../../eval/compare/compare.ts';
import { type Case, METRICS, type Metric, type Suite } from '../../eval/data/case.ts';
import type { OperationContext } from '../../eval/data/context.ts';
import { labelRow } from '../../eval/data/runner-id.ts';
import { evaluateSuites } from '../../eval/evaluate.ts';
import { scoreRun } from '../../eval/score/score.ts';
import { type Result, summarize } from '../../eval/score/summary.ts';
import { getTuningsDirectory } from '../../eval/store/tunings.ts';
import { createIgnoredDirectory } from '../../eval/store/write.ts';
import { openMeteredModel } from '../../eval/trial/runners/open.ts';
import { InputError } from '../../runtime/errors.ts';
import type { Model } from '../../runtime/models/model.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { createWriter, type DraftReport } from '../writer.ts';
import { replaceSource } from './candidates.ts';
import { mayReportProbabilities, scoreByProbability } from './probability.ts';
import type { Attempt, SearchContext } from './round.ts';
import type { Regression } from './score.ts';
import { confirmCandidate, searchCandidates, selectAffectedCases, type Verdict } from './search.ts';
import { countHeldOutUses, prepareTuning, type TuningOptions } from './setup.ts';
import { countCases } from './split.ts';
import { findRenumberedSteps, type RenumberedStep } from './steps.ts';

export interface Tuning {
  verdict: Verdict;
  attempts: Attempt[];
  /** The chosen SKILL.md. Absent if no candidate beat the original in training. */
  source?: string;
  /** The original compared with the chosen candidate, on the held-out cases. */
  comparisons: Comparison[];
  /** On the held-out cases. Any regression prevents the verdict `better`. */
  regressions: Regression[];
  /** The models whose held-out score is lower with the candidate. Any prevents the verdict `better`. */
  regressedModels: string[];
  /** The held-out cases that this tuning ran. */
  heldOutCaseIds: string[];
  /** The number of candidates that those cases have tested, including this one. */
  heldOutUses: number;
  renumberedSteps: RenumberedStep[];
  /** Training and held-out cases together. */
  caseCounts: Record<Metric, number>;
  trainingCases: Pick<Case, 'id' | 'kind'>[];
  writer?: DraftReport;
  runs: string[];
  spent: number;
}

class IncompleteError extends Error {}

/**
 * Searches on half the cases, then tests the chosen candidate once on the other half. It does not modify the skill.
 * `allSuites` is the result of `addCompetitorCases`.
 */
export async function runTuning(
  skill: Skill,
  allSuites: Suite[],
  options: TuningOptions,
  context: OperationContext,
): Promise<Tuning> {
  const { signal } = context;
  const { selection, runner, scheduler } = options;
  const { seed = 0 } = selection;
  const { budget } = scheduler;
  const { resolved, suites, heldOut, ...data } = prepareTuning(skill, allSuites, options, context);
  const { training, trainingCases, files } = data;
  const metered = options.writer && (await openMeteredModel(options.writer, runner, budget, context));
  const writer = metered ? createWriter(metered.model, seed, signal) : undefined;
  const caseCounts = Object.fromEntries(METRICS.map((metric) => [metric, countCases(suites, metric)]));
  const attempts: Attempt[] = [];
  const tuning: Omit<Tuning, 'spent'> = {
    verdict: 'no proven gain',
    attempts,
    comparisons: [],
    regressions: [],
    regressedModels: [],
    heldOutCaseIds: [],
    heldOutUses: 0,
    renumberedSteps: [],
    caseCounts: caseCounts as Tuning['caseCounts'],
    trainingCases: trainingCases.map(({ id, kind }) => ({ id, kind })),
    writer: writer?.report,
    runs: [],
  };
  const { reportsDirectory } = resolved;
  const search: SearchContext = {
    attempts,
    emitStatus: (message) => context.emitEvent({ type: 'status', message }),
    async measureSkill(selectedSuites, version, { fresh, ...overrides } = {}) {
      // A separate directory, so that `compare` does not select a candidate's run as the skill's latest.
      const storage = {
        reports: getTuningsDirectory(reportsDirectory),
        reuseFrom: [reportsDirectory],
        fresh,
      };
      const evaluation = await evaluateSuites(
        selectedSuites.map((suite) => ({ ...suite, skill: version })),
        { runner, scheduler, storage, selection: { ...selection, ...overrides, thresholds: {} } },
        context,
      );
      signal?.throwIfAborted();
      tuning.runs.push(evaluation.folder);
      if (evaluation.stopped) throw new IncompleteError();
      const scores = scoreRun(evaluation.run);
      return { run: evaluation.run, scores, results: summarize(evaluation.run, scores).results };
    },
  };

  try {
    search.emitStatus('Measuring the skill as it is, on the training cases');
    createIgnoredDirectory(reportsDirectory);
    const baseline = await search.measureSkill(training, skill);
    for (const result of baseline.results) assertValidBaseline(result);
    if (baseline.run.models.every(mayReportProbabilities))
      search.scoreDescriptions = await createDescriptionScorer(training, options, search.emitStatus, context);
    const chosen = await searchCandidates({ ...data, writer }, baseline, search);
    if (chosen.source !== skill.source) {
      tuning.source = chosen.source;
      search.emitStatus('Confirming on the held-out cases, with fresh trials');
      const affected = selectAffectedCases(heldOut, skill, chosen);
      Object.assign(tuning, await confirmCandidate(skill, chosen, affected, seed, search));
      tuning.heldOutCaseIds = affected.flatMap(({ cases }) => cases.map(({ id }) => id));
      tuning.heldOutUses = countHeldOutUses(options.earlierHeldOutIds, tuning.heldOutCaseIds) + 1;
    } else if (budget.isExhausted() || attempts.some(({ score }) => score === null))
      tuning.verdict = 'incomplete';
  } catch (error) {
    if (!(error instanceof IncompleteError)) throw error;
    tuning.verdict = 'incomplete';
  }
  if (tuning.source)
    tuning.renumberedSteps = findRenumberedSteps(
      allSuites,
      skill,
      replaceSource(skill, tuning.source),
      files,
    );
  return { ...tuning, spent: budget.getSpentUsd() };
}

/** Undefined if a target is a `Runner`, which has no `Model` to request probabilities from. */
async function createDescriptionScorer(
  training: Suite[],
  { runner, scheduler }: TuningOptions,
  emitStatus: SearchContext['emitStatus'],
  context: OperationContext,
): Promise<SearchContext['scoreDescriptions']> {
  const models = new Map<string, Model>();
  for (const input of runner.models) {
    if (typeof input === 'object' && 'runTrial' in input) return undefined;
    const { model } = await openMeteredModel(input, runner, scheduler.budget, context);
    models.set(model.info.id, model);
  }
  const options = { plain: runner.plain ?? false, signal: context.signal, emitStatus };
  return (current, candidates) =>
    scoreByProbability([...models.values()], training, current, candidates, options);
}

function assertValidBaseline(result: Result): void {
  const { model, controls, unmeasuredReasons } = labelRow(result);
  const control = controls.find(({ status }) => status !== 'pass');
  if (control) {
    const message = `${model} does not pass its controls (${control.probe}: ${control.reason}), so tuning for it would only fit noise.`;
    throw new InputError(
      'controls-failed',
      message,
      'Check the setup with `skillgauge eval`, or omit this model.',
    );
  }
  if (unmeasuredReasons[0]) {
    const message = `Some trials on ${model} cannot be measured: ${unmeasuredReasons[0].reason}`;
    throw new InputError('unmeasured', message, 'Tuning needs every case measured.');
  }
}
