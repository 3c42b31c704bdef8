import { isOllamaCloudTag, tryParseModelId } from '../../runtime/models/ids.ts';
import type { ModelInfo } from '../../runtime/models/model.ts';
import type { Price } from '../data/cost.ts';

/** Overrides of the price table, by model id. */
export type Prices = Record<string, Price>;

const PRICED_PROVIDERS = ['anthropic', 'openai', 'google', 'openrouter'];
/** Small enough for every model's lowest tier. */
const SAMPLE_TOKENS = 1000;

/**
 * Models that @pydantic/genai-prices 0.4.3 lacks. The source is Anthropic's price table, as quoted in
 * github.com/pipeshub-ai/pipeshub-ai/pull/3412.
 */
const SUPPLEMENTAL_PRICES: Prices = {
  'claude-mythos-5-1': { input: 10, output: 50, cacheRead: 0.25, cacheWrite: 12.5 },
  'claude-mythos-5': { input: 10, output: 50, cacheRead: 1, cacheWrite: 12.5 },
};

/** Looks up the current price in the table of @pydantic/genai-prices. Returns undefined if it is unknown. */
export async function findModelPrice(
  { id, local }: Pick<ModelInfo, 'id' | 'local'>,
  overrides: Prices = {},
): Promise<Price | undefined> {
  const override = Object.entries(overrides).findLast(([key]) => (tryParseModelId(key)?.id ?? key) === id);
  if (override) return override[1];
  const parsedId = tryParseModelId(id);
  // An `oai/` server on loopback may be a proxy for a paid API.
  if (local && parsedId?.provider !== 'oai' && !isOllamaCloudTag(id)) return { input: 0, output: 0 };
  if (!parsedId || !PRICED_PROVIDERS.includes(parsedId.provider)) return undefined;

  const { calcPrice } = await import('@pydantic/genai-prices');
  const getRate = (...kinds: string[]): number | undefined => {
    const usage = Object.fromEntries(kinds.map((kind) => [`${kind}_tokens`, SAMPLE_TOKENS]));
    const total = calcPrice(usage, parsedId.name, { providerId: parsedId.provider })?.total_price;
    return total === undefined ? undefined : Number(((total * 1e6) / SAMPLE_TOKENS).toPrecision(8));
  };
  const [input, output] = [getRate('input'), getRate('output')];
  if (input === undefined || output === undefined) return SUPPLEMENTAL_PRICES[parsedId.id];
  return {
    input,
    output,
    cacheRead: getRate('input', 'cache_read'),
    cacheWrite: getRate('input', 'cache_write'),
  };
}
