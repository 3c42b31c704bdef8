import type { Token } from 'node-llama-cpp';

/** The most probable next tokens in descending order, with their probabilities at temperature 1. */
export interface TokenDistribution {
  tokens: Uint32Array;
  probabilities: Float32Array;
  /** From a single-token pass. On a CPU it rounds differently, whereas all batch sizes give identical results. */
  approximate?: boolean;
}

export interface PredictionQuery {
  context: Token[];
  /** Draft tokens for speculative decoding. One batch evaluates them far faster than one forward pass each. */
  draft?: () => Token[];
  /** Returns the whole vocabulary instead of only the most probable tokens. */
  fullVocabulary?: boolean;
  /** Requires a distribution that is not `approximate`. */
  exact?: boolean;
  /** Ignores `draft`, and neither reads nor writes the distribution cache. */
  uncached?: boolean;
  repeatPenalty?: number;
  signal?: AbortSignal;
}

export type Predictor = (query: PredictionQuery) => Promise<TokenDistribution>;
