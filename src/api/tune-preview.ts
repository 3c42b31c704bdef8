import type { TuningPlan } from '../authoring/tune/plan.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { sum } from '../eval/stats/rate.ts';
import { type CostEstimate, estimateCost, summarizePlan } from './cost-estimate.ts';

import { planTuning, type TuneInput } from './tune.ts';

/** Upper bounds, over all models. */
export interface TuningPreview extends Omit<TuningPlan, 'plan'> {
  trialCount: number;
  /** In US dollars, without the writer and the judge. Null if a model's price is unknown. */
  cost: number | null;

  warnings: string[];
}

/** The totals of `planTuning`, with its warnings. It opens no model. */
export async function previewTuning(input: TuneInput, context: OperationContext): Promise<TuningPreview> {
  const warnings: string[] = [];
  const emitWarning = (message: string): void => void warnings.push(message);
  const { plan, ...counts } = await planTuning(input, { ...context, emitWarning });

  return {
    ...counts,
    trialCount: sum(plan.map(({ trials }) => trials)),
    cost: summarizePlan(plan).totalCost,
    warnings: [...new Set(warnings)],
  };
}

export function estimateTuningCost(
  input: TuneInput & { writer?: string },
  context: OperationContext,
): Promise<CostEstimate | undefined> {
  return estimateCost(input, (planContext) => planTuning(input, planContext), context);
}
