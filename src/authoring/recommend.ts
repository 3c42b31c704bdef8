import { METRICS, type Metric } from '../eval/data/case.ts';
import type { Price } from '../eval/data/cost.ts';
import { formatRate, METRIC_NAMES } from '../eval/data/number-format.ts';
import type { ModelRecord, Run, SkillRecord } from '../eval/data/run.ts';
import { formatRunnerId } from '../eval/data/runner-id.ts';
import { findCurrentEvidence } from '../eval/plan/evidence.ts';
import type { ResolvedSuites } from '../eval/plan/resolve.ts';
import { type Result, summarize } from '../eval/score/summary.ts';
import { InputError } from '../runtime/errors.ts';

export interface ModelRank extends Pick<Result, 'model' | 'agent' | 'minimal' | Metric> {
  run: string;
  /** US dollars per trial; null if the price is unknown. */
  cost: number | null;
  price?: Price;
  local: boolean;
  /** Why the model is not recommended. Absent if it is. */
  shortfall?: string;
}

export interface Recommendation {
  /** The models that meet the thresholds, cheapest first. */
  models: string[];
  standings: ModelRank[];
  warnings: string[];
}

/**
 * Ranks each model by its newest run that measured every case with a threshold. Only the trials that `eval` would
 * reuse now are counted, and they are scored with the current checks and thresholds.
 */
export async function rankModels(
  resolved: ResolvedSuites,
  emitWarning: (message: string) => void,
): Promise<Recommendation> {
  const { skills, suites } = resolved.records;
  const { name } = Object.values(skills)[0] as SkillRecord;
  if (!suites.some(({ thresholds }) => METRICS.some((metric) => thresholds[metric] !== undefined))) {
    const hint = 'Add `thresholds` to its suite, or pass --min-fires, --max-false-fires or --min-follows.';
    throw new InputError('no-threshold', `${name} has no threshold for a model to meet.`, hint);
  }

  const newestByModel = new Map<string, { result: Result; run: Run }>();
  for await (const run of findCurrentEvidence(resolved, emitWarning)) {
    for (const result of summarize(run).results) {
      const newest = newestByModel.get(formatRunnerId(result));
      if (!newest || (!isMeasured(newest.result) && isMeasured(result)))
        newestByModel.set(formatRunnerId(result), { result, run });
    }
  }
  if (newestByModel.size === 0) {
    throw new InputError(
      'no-run',
      `No stored run measured ${name} with its current text, competitors and settings.`,
      `Run \`skillgauge eval ${name} -m MODEL\` on the models that you would recommend.`,
    );
  }
  const standings = [...newestByModel.values()].map(createModelRank).sort(compareRanks);
  // `model:` applies in every agent, so the model must meet the thresholds in each one that was measured.
  const recommended = standings.filter(
    ({ model }) => !standings.some((rank) => rank.model === model && rank.shortfall),
  );
  const warnings = [...new Set(recommended.flatMap(listWarnings))];
  return { models: [...new Set(recommended.map(({ model }) => model))], standings, warnings };
}

function listWarnings({ model, fires }: ModelRank): string[] {
  return [
    fires?.rate === 0 &&
      `The skill never fires on ${model} (fires is 0%). Set --min-fires to exclude that model.`,
    model.startsWith('oai/') &&
      `${model} is valid only for the server in OPENAI_COMPAT_BASE_URL. Other users and agents cannot resolve it.`,
  ].filter((warning) => warning !== false);
}

const isMeasured = ({ thresholds }: Result): boolean =>
  thresholds.every(({ status }) => status !== 'unmeasured');

function createModelRank({ result, run }: { result: Result; run: Run }): ModelRank {
  const { model, agent, minimal, fires, falseFires, follows } = result;
  const { local, price } = run.models.find(({ id }) => id === formatRunnerId(result)) as ModelRecord;
  const unmet = result.thresholds.find(({ status }) => status !== 'pass');
  const shortfall = result.controls.some(({ status }) => status === 'fail')
    ? 'a control failed'
    : unmet &&
      `${METRIC_NAMES[unmet.metric]} ${unmet.status === 'fail' ? `${formatRate(result[unmet.metric])} misses the threshold` : 'not measured on every case'}`;
  const cost = result.cost === null ? null : result.cost / Math.max(1, result.trials - result.unmeasured);
  return { model, agent, minimal, run: run.id, local, price, fires, falseFires, follows, cost, shortfall };
}

/** Sorts by cost, with an unknown cost last, then by descending follow rate and trigger rate. */
function compareRanks(a: ModelRank, b: ModelRank): number {
  return (
    (a.cost ?? Number.MAX_VALUE) - (b.cost ?? Number.MAX_VALUE) ||
    (b.follows?.rate ?? 0) - (a.follows?.rate ?? 0) ||
    (b.fires?.rate ?? 0) - (a.fires?.rate ?? 0)
  );
}
