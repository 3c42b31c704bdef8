import { addUsage, computeCostUsd, NO_USAGE } from '../eval/data/cost.ts';
import { findModelPrice } from '../eval/plan/prices.ts';
import type { ModelCall } from '../runtime/chat/chat.ts';
import type { Host } from '../runtime/host.ts';
import type { Usage } from '../runtime/models/model.ts';
import { readConfig } from './config.ts';

export interface ModelCost {
  model: string;
  calls: number;
  usage: Usage;
  /** In US dollars. Null if the price is unknown. */
  cost: number | null;
}

/** Totals a chat's calls by model, with the `prices` of skillgauge.yaml. */
export async function computeChatCost(
  { modelCalls }: { modelCalls: ModelCall[] },
  { host }: { host: Host },
): Promise<ModelCost[]> {
  const { prices } = readConfig(host);
  return Array.fromAsync(
    Map.groupBy(modelCalls, ({ id }) => id),
    async ([model, calls]) => {
      const usage = calls.map((call) => call.usage).reduce(addUsage, NO_USAGE);
      const cost = computeCostUsd(usage, await findModelPrice(calls[0] as ModelCall, prices));
      return { model, calls: calls.length, usage, cost };
    },
  );
}
