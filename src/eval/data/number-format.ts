import type { Usage } from '../../runtime/models/model.ts';
import { pluralize } from '../../runtime/text.ts';
import type { Pair } from '../stats/pair.ts';
import type { Difference } from '../stats/paired.ts';
import type { Rate } from '../stats/rate.ts';
import type { Metric } from './case.ts';
import type { Price } from './cost.ts';
import type { JudgeAgreement, ReviewEffect } from './review.ts';
import { labelPair, type RunnerPair } from './runner-id.ts';

// Formatting for every report. It is the only module that ui/ imports values from, so it must not depend on Node.
export { pluralize, truncateLine } from '../../runtime/text.ts';
export { METRICS } from './case.ts';

export const METRIC_NAMES: Record<Metric, string> = {
  fires: 'trigger rate',
  falseFires: 'false-positive rate',
  follows: 'follow rate',
};

export const CASE_KIND_NAMES: Record<Metric | 'control', string> = {
  fires: 'should trigger',
  falseFires: 'should not trigger',
  follows: 'should follow',
  control: 'control',
};

/** Display names of the stored values of `Control.probe` and `ModelRecord.help`. */
const TERM_NAMES: Record<string, string> = {
  'asked outright': 'positive control',
  'asked for nothing': 'negative control',
  'constrained reply': 'constrained decoding',
  'worked exchange': 'few-shot examples',
  'go-on line': 'continuation prompt',
  'call repairs': 'tool-call repair',
};

export const formatStoredTerm = (value: string): string => TERM_NAMES[value] ?? value;

/** Returns 0 or 100 only if `fraction` is exactly 0 or 1. */
export function roundPercent(fraction: number): number {
  return fraction > 0 && fraction < 1
    ? Math.min(99, Math.max(1, Math.round(fraction * 100)))
    : Math.round(fraction * 100);
}

export function formatRate(rate: Rate | null): string {
  return rate ? `${roundPercent(rate.rate)}% (${roundPercent(rate.low)}–${roundPercent(rate.high)})` : '–';
}

/** A difference in percentage points, with its sign. */
export function formatDelta(difference: number): string {
  const percentagePoints = Math.round(difference * 100);
  return percentagePoints === 0 ? '0' : `${percentagePoints > 0 ? '+' : '−'}${Math.abs(percentagePoints)}`;
}

export function formatDifference({ delta, low, high }: Difference): string {
  return `${formatDelta(delta)} (${formatDelta(low)} to ${formatDelta(high)})`;
}

export const formatPair = ({ before, after, trials, beforeTrials = trials }: Pair): string =>
  `${before}/${beforeTrials} → ${after}/${trials}`;

export const formatRateChange = ({ before, after }: Record<'before' | 'after', number>): string =>
  `${roundPercent(before)}% → ${roundPercent(after)}%`;

export function formatDuration(durationMs: number): string {
  const seconds = Math.ceil(durationMs / 1000);
  return seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}

export function formatPValue(p: number): string {
  return p < 0.001 ? '<0.001' : p.toFixed(3);
}

export function formatUsd(costUsd: number | null): string {
  if (costUsd === null) return 'unknown';
  return costUsd > 0 && costUsd < 0.1
    ? `$${Number(costUsd.toPrecision(2)).toFixed(Math.ceil(-Math.log10(costUsd)) + 1)}`
    : `$${costUsd.toFixed(2)}`;
}

/** The cost label of every command and report: "local" needs a local model whose price is known to be zero. */
export function formatCost(costUsd: number | null, model?: { local: boolean; price?: Price }): string {
  const isFree = model?.price?.input === 0 && model.price.output === 0;
  return isFree && model.local ? 'local' : formatUsd(costUsd);
}

/** The model of a comparison, or its two models. */
export function formatModels(pair: RunnerPair): string {
  const { model, againstModel } = labelPair(pair);
  return againstModel ? `${againstModel} → ${model}` : model;
}

/** "skill · model · metric", with the parts that are defined. */
export function formatSubject(subject: Partial<RunnerPair> & { skill?: string; metric?: Metric }): string {
  const { skill, model, metric } = subject;
  return [skill, model && formatModels({ ...subject, model }), metric && METRIC_NAMES[metric]]
    .filter(Boolean)
    .join(' · ');
}

export function formatUsage({ input, output, cacheRead, estimated }: Usage): string {
  const formatCount = (tokens: number): string => tokens.toLocaleString('en');
  return `${formatCount(input)} tokens in${cacheRead ? ` (${formatCount(cacheRead)} cached)` : ''}, ${formatCount(output)} out${estimated ? ' (estimated)' : ''}`;
}

/** "step 2", or "line 14" for an instruction that is not a step. */
export function formatInstructionName({ step, line }: { step?: number; line: number }): string {
  return step ? `step ${step}` : `line ${line}`;
}

/** "lint: hedged-instruction", or an empty string if no rule is cited. */
export function formatLintRules({ lint = [] }: { lint?: { rule: string }[] }): string {
  return lint.length > 0 ? `lint: ${[...new Set(lint.map(({ rule }) => rule))].join(', ')}` : '';
}

/** "the user overruled 2 verdicts and confirmed 1". */
export function formatReviewCounts(counts: Record<ReviewEffect, number>): string {
  const clauses = Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([effect, count], index) => `${effect} ${index === 0 ? pluralize(count, 'verdict') : count}`);
  return `the user ${new Intl.ListFormat('en-GB').format(clauses)}`;
}

export function formatAgreement({ agreed, reviewed }: JudgeAgreement): string {
  return `agrees with the user on ${agreed} of ${pluralize(reviewed, 'reviewed verdict')}`;
}
