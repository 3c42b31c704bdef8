import type { Token } from 'node-llama-cpp';
import { deriveSeed } from '../../hash.ts';
import type { FullSampling, ModelRequest, StopReason } from '../model.ts';
import { advanceState, createAutomatonState, isFinalState } from '../schema-automaton.ts';
import { type Drafter, getForcedTokens } from './draft.ts';
import type { Predictor, TokenDistribution } from './prediction.ts';
import { sampleToken, type TokenCandidate } from './sample.ts';
import { isTokenAllowed, type Vocabulary } from './vocabulary.ts';

export interface Decoder {
  predict: Predictor;
  vocabulary: Vocabulary;
  drafter?: Drafter;
}

/** The full vocabulary is ranked if a token outside the top ones could be sampled this often, relative to the best. */
const NEGLIGIBLE_PROBABILITY_RATIO = 0.01;

/** Generates one reply, constrained by `request.schema` if it is set. */
export async function decodeReply(
  { predict, vocabulary, drafter }: Decoder,
  prompt: Token[],
  sampling: FullSampling,
  request: ModelRequest,
): Promise<{ text: string; tokenCount: number; stop: StopReason }> {
  const { signal, seed = Math.random(), noShortcuts, shouldStop } = request;
  const context = [...prompt];
  const textDecoder = new TextDecoder();
  let state = request.schema && createAutomatonState(request.schema);
  let text = '';
  let byteCount = 0;

  const concatBytes = (tokens: Token[]): Buffer => Buffer.concat(tokens.map(vocabulary.getBytes));
  const getRemainingTokens = (): number => sampling.maxTokens - (context.length - prompt.length);
  const endsGeneration = (draft: Token[]): boolean =>
    draft.length >= getRemainingTokens() || !!shouldStop?.(text + concatBytes(draft));

  function appendToken(token: Token): void {
    const bytes = vocabulary.getBytes(token);
    const delta = textDecoder.decode(bytes, { stream: true });
    context.push(token);
    state &&= advanceState(state, bytes);
    text += delta;
    byteCount += bytes.length;
    request.onText?.(delta);
  }

  function filterCandidates({ tokens, probabilities }: TokenDistribution): TokenCandidate[] {
    const candidates: TokenCandidate[] = [];
    for (let rank = 0; rank < tokens.length && candidates.length < sampling.topK; rank++) {
      const token = tokens[rank] as Token;
      if (isTokenAllowed(token, state, vocabulary))
        candidates.push({ token, probability: probabilities[rank] as number });
    }
    return candidates;
  }

  async function sampleNextToken(exact = false): Promise<Token> {
    const query = { context, signal, exact, uncached: noShortcuts, repeatPenalty: sampling.repeatPenalty };
    const draft = (): Token[] => drafter?.proposeDraft(context, state, endsGeneration) ?? [];
    let distribution = await predict({ ...query, draft });
    let candidates = filterCandidates(distribution);
    const ratio = NEGLIGIBLE_PROBABILITY_RATIO ** Math.min(1, sampling.temperature);
    const threshold = (candidates[0]?.probability ?? 0) * ratio;
    const mayMissCandidate = (distribution.probabilities.at(-1) ?? 0) >= threshold;
    if (mayMissCandidate && candidates.length < sampling.topK) {
      distribution = await predict({ ...query, fullVocabulary: true });
      candidates = filterCandidates(distribution);
    }
    // The noise depends on the byte offset, not on the number of forward passes, so shortcuts do not change it.
    const getNoise = (token: Token): number => (deriveSeed([seed, byteCount, token]) + 0.5) / 2 ** 28;
    const { token, isNearTie } = sampleToken(candidates, sampling, getNoise);
    const needsExact = isNearTie && distribution.approximate && request.seed !== undefined;
    return needsExact ? sampleNextToken(true) : token;
  }

  function finishReply(stop: StopReason) {
    drafter?.recordReply(context, prompt.length);
    return { text, tokenCount: context.length - prompt.length, stop };
  }

  for (;;) {
    signal?.throwIfAborted();
    if (state && isFinalState(state)) return finishReply('done');
    if (shouldStop?.(text)) return finishReply('cut');
    if (getRemainingTokens() <= 0) return finishReply('length');

    // No later token depends on how a forced suffix is tokenized, so it needs no forward pass.
    const forcedTokens = state && !noShortcuts ? getForcedTokens(state, vocabulary) : [];
    const endsReply = state && isFinalState(advanceState(state, concatBytes(forcedTokens)));
    if (endsReply && forcedTokens.length <= getRemainingTokens()) {
      forcedTokens.forEach(appendToken);
      continue;
    }

    const token = await sampleNextToken();
    if (vocabulary.isEndToken(token)) return finishReply('done');
    appendToken(token);
  }
}
