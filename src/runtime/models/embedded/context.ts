import type { LlamaContextSequence, Token } from 'node-llama-cpp';
import type { Predictor } from '../decoding/prediction.ts';
import { createPredictor } from './predictor.ts';
import { createPrefixCache, type PrefixCache } from './prefix-cache.ts';

export interface GrowingContext {
  /** Makes room for `prompt` and a short reply. */
  reserve(prompt: Token[]): Promise<void>;
  predict: Predictor;
  restorePrefix: PrefixCache;
}

interface ContextOptions {
  createSequence(contextSize: number): Promise<LlamaContextSequence>;
  maxSize: number;
  cacheDirectory: string;
  engineKey: unknown;
}

const INITIAL_SIZE = 8192;
const REPLY_TOKENS = 512;
/** More than a draft and its padding. */
const BATCH_MARGIN_TOKENS = 64;

/**
 * A context whose size doubles on demand, up to `maxSize`, since its KV cache is allocated in full when it is created.
 * A larger context starts empty, so the tokens so far are evaluated again.
 */
export function createGrowingContext({
  createSequence,
  maxSize,
  cacheDirectory,
  engineKey,
}: ContextOptions): GrowingContext {
  let current:
    | ({ size: number; sequence: LlamaContextSequence } & Omit<GrowingContext, 'reserve'>)
    | undefined;

  async function ensureCapacity(tokenCount: number) {
    const size = Math.min(maxSize, Math.max(INITIAL_SIZE, 2 ** Math.ceil(Math.log2(tokenCount))));
    if (current && current.size >= size) return current;
    await current?.sequence.context.dispose();
    current = undefined;
    const sequence = await createSequence(size);
    const restorePrefix = createPrefixCache(sequence, cacheDirectory, engineKey);
    current = { size, sequence, predict: createPredictor(sequence), restorePrefix };
    return current;
  }

  return {
    reserve: async (prompt) => void (await ensureCapacity(prompt.length + REPLY_TOKENS)),
    predict: async (query) =>
      (await ensureCapacity(query.context.length + BATCH_MARGIN_TOKENS)).predict(query),
    restorePrefix: async (prefix, signal) =>
      (await ensureCapacity(prefix.length + 1)).restorePrefix(prefix, signal),
  };
}
