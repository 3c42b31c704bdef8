import type { ControlledEvaluateInputItem, LlamaContextSequence, Token } from 'node-llama-cpp';
import type { PredictionQuery, TokenDistribution } from '../decoding/prediction.ts';

export const TOP_TOKENS = 128;
/** The abort signal is checked between batches. */
const BATCH_TOKENS = 256;
/** The CPU kernel's tile size. A partial tile costs an extra pass over the weights. */
const TILE_TOKENS = 4;
const PENALTY_WINDOW = 64;

/** Returns the distributions after `context` and after each draft token. Evaluates only tokens not in the KV cache. */
export function createEvaluator(
  sequence: LlamaContextSequence,
): (query: PredictionQuery, draft: Token[]) => Promise<TokenDistribution[]> {
  /** The context up to the first token that was evaluated alone. The KV cache is approximate from that token on. */
  let approximatePrefix: Token[] | undefined;
  const supportsRollback = canRollBack(sequence);

  return async ({ context, fullVocabulary, exact, repeatPenalty: penalty, signal }, draft) => {
    const prefix = context.slice(0, -1);
    if (approximatePrefix?.some((token, index) => token !== prefix[index])) approximatePrefix = undefined;
    const isPrefilled = sequence.compareContextTokens(prefix).firstDifferentIndex >= prefix.length;
    const approximate = supportsRollback && isPrefilled && draft.length === 0 && !exact;
    // A batch evaluates the approximate tokens again.
    if (approximatePrefix && !approximate) await rollBackState(sequence, approximatePrefix.slice(0, -1));
    approximatePrefix = approximate ? (approximatePrefix ?? [...context]) : undefined;
    await prefillTokens(sequence, prefix, signal, BATCH_TOKENS);

    const options = {
      temperature: 1,
      topP: 1,
      topK: fullVocabulary ? 0 : TOP_TOKENS,
      repeatPenalty: penalty ? { penalty, punishTokens: context.slice(-PENALTY_WINDOW) } : undefined,
    };
    const logitInputs = [...context.slice(-1), ...draft].map(
      (token): ControlledEvaluateInputItem => [token, { generateNext: { probabilities: true, options } }],
    );
    const pendingTokens = prefix.slice(sequence.nextTokenIndex);
    const padding =
      supportsRollback && !approximate
        ? createPadding(pendingTokens.length + logitInputs.length, sequence)
        : [];
    const results = await sequence.controlledEvaluate([...pendingTokens, ...logitInputs, ...padding]);
    return results.slice(pendingTokens.length, pendingTokens.length + logitInputs.length).map((result) => {
      const ranked = result?.next.probabilities ?? new Map();
      return {
        tokens: Uint32Array.from(ranked.keys()),
        probabilities: Float32Array.from(ranked.values()),
        approximate,
      };
    });
  };
}

/** Padding that fills the batch's last tile, limited by the context size. The next pass discards it. */
function createPadding(batchSize: number, { contextSize, nextTokenIndex }: LlamaContextSequence): Token[] {
  const length =
    Math.min(Math.ceil(batchSize / TILE_TOKENS) * TILE_TOKENS, contextSize - 1 - nextTokenIndex) - batchSize;
  return Array.from({ length }, () => 0 as Token);
}

/** Evaluates `tokens` into the KV cache, until at most `maxPendingCount` of them remain. */
export async function prefillTokens(
  sequence: LlamaContextSequence,
  tokens: Token[],
  signal?: AbortSignal,
  maxPendingCount = 0,
): Promise<void> {
  await rollBackState(sequence, tokens);
  while (tokens.length - sequence.nextTokenIndex > maxPendingCount) {
    signal?.throwIfAborted();
    const pendingTokens = tokens.slice(sequence.nextTokenIndex);
    // Equal batch sizes, so that no batch has a single token.
    const batchSize = Math.ceil(pendingTokens.length / Math.ceil(pendingTokens.length / BATCH_TOKENS));
    await sequence.evaluateWithoutGeneratingNewTokens(pendingTokens.slice(0, batchSize));
  }
}

/** A recurrent model has one state for its whole context, so removing a token means evaluating all the others again. */
export function canRollBack({ model: { fileInsights } }: LlamaContextSequence): boolean {
  return !fileInsights.isRecurrent && !fileInsights.isHybrid;
}

/** Truncates the KV cache to its common prefix with `tokens`. */
async function rollBackState(sequence: LlamaContextSequence, tokens: Token[]): Promise<void> {
  await sequence.adaptStateToTokens(tokens, false);
  // With sliding-window attention, evicted tokens may be inside the window again after the rollback.
  const { swaSize } = sequence.model.fileInsights;
  if (swaSize && sequence.stateCellsStartIndex > Math.max(0, sequence.nextTokenIndex - swaSize))
    await sequence.clearHistory();
}
