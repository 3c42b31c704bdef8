import type { TuningPlan } from '../../authoring/tune/plan.ts';
import type { Attempt } from '../../authoring/tune/round.ts';
import type { Regression } from '../../authoring/tune/score.ts';
import type { Verdict } from '../../authoring/tune/search.ts';
import type { Tuning } from '../../authoring/tune/tune.ts';
import { formatUsd, roundPercent } from '../../eval/data/number-format.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { pluralize } from '../../runtime/text.ts';
import type { Colors } from '../io.ts';
import { colorizeDiff, renderComparisonDetails, renderComparisonTable } from './comparison.ts';
import { renderPlan } from './plan.ts';
import { formatTable } from './table.ts';

const VERDICT_TEXTS: Record<Verdict, string> = {
  better: 'better, on cases that the search did not use.',
  worse: 'worse on the held-out cases. Keep the original.',
  'no proven gain': 'no proven gain.',
  incomplete: 'incomplete: the cost limit or an outage stopped it. Finished training trials are stored.',
};

export function formatTuning(tuning: Tuning, diff: string, colors: Colors): string {
  const { attempts, comparisons, caseCounts, verdict, spent } = tuning;
  const noCandidateText =
    attempts.length > 0
      ? 'No acceptable candidate beat the original on the training cases.'
      : 'Nothing was tried: no training case fails, or no candidate could be made.';
  // Only half of a suite is held out, so the required size is given for the whole suite.
  const details = comparisons.map((comparison) =>
    comparison.casesToSettle
      ? { ...comparison, casesToSettle: 2 * comparison.casesToSettle, cases: caseCounts[comparison.metric] }
      : comparison,
  );
  return [
    ...(attempts.length > 0 ? [formatAttempts(attempts, colors)] : []),
    ...attempts.flatMap(formatTrainingRegressions),
    ...(diff ? [colorizeDiff(diff, colors)] : verdict === 'incomplete' ? [] : [noCandidateText]),
    ...(comparisons.length > 0
      ? [`${colors.bold('Held-out cases')}\n${renderComparisonTable(comparisons, colors)}`]
      : []),
    ...details.flatMap((comparison) => renderComparisonDetails(comparison, colors)),
    `${formatTuningVerdict(tuning, colors)}${spent > 0 ? ` It cost ${formatUsd(spent)}.` : ''}`,
  ].join('\n\n');
}

export function formatTuningVerdict(
  {
    verdict,
    regressions,
    regressedModels,
    heldOutUses,
  }: Pick<Tuning, 'verdict' | 'regressions' | 'regressedModels' | 'heldOutUses'>,
  colors: Colors,
): string {
  return [
    ...(heldOutUses > 1
      ? [`The held-out cases have now tested ${heldOutUses} candidates, and p is not corrected for that.`]
      : []),
    ...regressedModels.map(
      (model) => `${colors.bold('Regression:')} the held-out score is lower on ${escapeTerminal(model)}.`,
    ),
    ...regressions.map((regression) => `${colors.bold('Regression:')} ${formatRegression(regression)}`),
    `${colors.bold('Verdict:')} ${VERDICT_TEXTS[verdict]}`,
  ].join('\n');
}

export function formatTuningPlan({ plan, rounds, candidates, writerCalls }: TuningPlan): string {
  const writerNote =
    writerCalls > 0 ? ` They omit up to ${pluralize(writerCalls, 'call')} to the --with model.` : '';
  return `${renderPlan(plan)}\nThese are upper bounds, for ${pluralize(candidates, 'candidate')} in ${pluralize(rounds, 'round')}. The search ends with the first round that gains nothing.${writerNote}`;
}

function formatAttempts(attempts: Attempt[], colors: Colors): string {
  const hasProbabilities = attempts.some(({ probability }) => probability);
  const header = [
    'part',
    'round',
    'candidate',
    ...(hasProbabilities ? ['probability'] : []),
    'training score',
    '',
  ];
  const rows = attempts.map(
    ({ part, round, origin, probability, original, score, bestOfRound, chosen, rejection }) => [
      part,
      String(round),
      origin,
      ...(hasProbabilities
        ? [probability ? `${probability.before.toFixed(2)} → ${probability.after.toFixed(2)}` : '']
        : []),
      score === undefined
        ? ''
        : `${roundPercent(original)}% → ${score === null ? 'unmeasured' : `${roundPercent(score)}%`}`,
      chosen ? 'chosen' : rejection ? `rejected: ${rejection}` : bestOfRound ? 'best of its round' : '',
    ],
  );
  return formatTable([
    header.map(colors.bold),
    ...rows.map((row) => row.map((cell) => escapeTerminal(cell))),
  ]);
}

function formatTrainingRegressions({ origin, regressions }: Attempt): string[] {
  return regressions.map(
    (regression) => `With the candidate "${escapeTerminal(origin)}", ${formatRegression(regression)}`,
  );
}

function formatRegression({ competitor, model, cases, fires, falseFires }: Regression): string {
  const formatChange = ({ before, after }: Regression['fires']): string =>
    `${roundPercent(before)}% → ${roundPercent(after)}%`;
  return escapeTerminal(
    `${competitor} triggers ${formatChange(fires)} on ${pluralize(cases, 'prompt')} of its own, and this skill ${formatChange(falseFires)} (${model}).`,
  );
}
