import type { OperationContext } from '../eval/data/context.ts';
import { createOfflineRecord, type PlanRow } from '../eval/plan/dry-run.ts';
import type { Prices } from '../eval/plan/prices.ts';
import { sum } from '../eval/stats/rate.ts';
import type { Host } from '../runtime/host.ts';
import { validateModelId } from '../runtime/models/connect.ts';
import { type EvalInput, planEval } from './evaluate.ts';
import { type RunSettings, resolveOptions } from './options.ts';

export interface CostEstimate {
  /** One row for each runner, before reuse and caching. */
  rows: Pick<PlanRow, 'model' | 'agent' | 'trials' | 'tokens' | 'cost' | 'local'>[];
  /** The sum over `rows`, in US dollars. Null if the price of a model is unknown. */
  totalCost: number | null;
  /** The ids of the judge and the writer, if their calls may be billed. `totalCost` excludes them. */
  unestimatedModels: string[];
}

/** Resolves once `getEstimate` returns undefined, or the user has accepted its estimate. Rejects if they decline. */
export type ConfirmCost = (getEstimate: () => Promise<CostEstimate | undefined>) => Promise<void>;

/**
 * Estimates the trials of `createPlan`, without opening a model. Returns undefined if no call can be billed.
 * Throws `missing-key` for a paid model without a key, since the user could not run the estimate that they accept.
 */
export async function estimateCost(
  settings: RunSettings & { writer?: string },
  createPlan: (context: OperationContext) => Promise<{ plan: PlanRow[] }>,
  context: OperationContext,
): Promise<CostEstimate | undefined> {
  const { host } = context;
  const { models, judge, prices } = resolveOptions(settings, host).runner;
  const paidTargets = await listPaidModels(models, host, prices);
  const paidJudges = await listPaidModels([judge], host, prices);
  const paidWriters = await listPaidModels([settings.writer], host, prices);
  if (paidTargets.length + paidJudges.length + paidWriters.length === 0) return undefined;

  // The run itself reports the same warnings.
  const { plan } = await createPlan({ ...context, emitEvent: () => undefined, emitWarning: () => undefined });
  const isJudged = plan.some(({ followCases }) => followCases > 0);
  const unestimatedModels = [...new Set([...(isJudged ? paidJudges : []), ...paidWriters])];
  const paidModels = [...paidTargets, ...unestimatedModels];
  for (const id of paidModels) validateModelId(id, host);
  return paidModels.length > 0 ? { ...summarizePlan(plan), unestimatedModels } : undefined;
}

export function estimateEval(input: EvalInput, context: OperationContext): Promise<CostEstimate | undefined> {
  return estimateCost(input, (planContext) => planEval(input, planContext), context);
}

/** An upper bound, since `skill check` runs only the `should` cases. */
export function estimateSkillCheck(
  settings: RunSettings,
  context: OperationContext,
): Promise<CostEstimate | undefined> {
  return estimateEval({ ...settings, only: 'trigger' }, context);
}

/** Totals the rows of `plan` by runner. */
export function summarizePlan(plan: PlanRow[]): Pick<CostEstimate, 'rows' | 'totalCost'> {
  const rows = [...Map.groupBy(plan, ({ model, agent }) => `${model}\n${agent}`).values()].map((group) => {
    const { model, agent, local } = group[0] as PlanRow;
    const getTotal = (key: 'trials' | 'tokens'): number => sum(group.map((row) => row[key]));
    return {
      model,
      agent,
      local,
      trials: getTotal('trials'),
      tokens: getTotal('tokens'),
      cost: sumCosts(group),
    };
  });
  return { rows, totalCost: sumCosts(rows) };
}

/** The ids among `models` whose price is not known to be zero. */
async function listPaidModels(models: unknown[], host: Host, prices?: Prices): Promise<string[]> {
  const ids = models.filter((model) => typeof model === 'string');
  const records = await Promise.all(ids.map((id) => createOfflineRecord(id, host, prices)));
  return records.filter(({ price }) => price?.input !== 0 || price.output !== 0).map(({ id }) => id);
}

function sumCosts(rows: Pick<PlanRow, 'cost'>[]): number | null {
  return rows.some(({ cost }) => cost === null) ? null : sum(rows.map(({ cost }) => cost ?? 0));
}
