import { isUtf8 } from 'node:buffer';
import type { Token } from 'node-llama-cpp';
import { type AutomatonState, advanceState, getForcedBytes, isFinalState } from '../schema-automaton.ts';
import type { TokenCandidate } from './sample.ts';
import { isTokenAllowed, type Vocabulary } from './vocabulary.ts';

// Speculative decoding by n-gram lookup. One batch evaluates a draft at about a quarter of the cost of one forward
// pass for each token. Every token is still sampled from the model, so a wrong draft affects only speed.

export interface Drafter {
  /** Excludes the token for which `endsGeneration` is true, since no token is sampled after it. */
  proposeDraft(
    context: Token[],
    state: AutomatonState | undefined,
    endsGeneration: (draft: Token[]) => boolean,
  ): Token[];
  /** Stores a finished reply as a lookup source: other cases often produce the same reply at the same step. */
  recordReply(context: Token[], replyStart: number): void;
}

const MAX_DRAFT_TOKENS = 48;
const MAX_MATCH_TOKENS = 64;
const MAX_REPLIES = 64;
/** A draft ends before its estimated probability falls below this. */
const MIN_DRAFT_PROBABILITY = 0.55;
/** Each drafted token lengthens its own match, so without this limit a wrong draft runs to `MAX_DRAFT_TOKENS`. */
const MAX_LOOKUP_PROBABILITY = 0.96;

export function createDrafter(vocabulary: Vocabulary): Drafter {
  const replies = new Map<string, Token[]>();

  function predictToken(tokens: Token[], state: AutomatonState | undefined): TokenCandidate | undefined {
    const isAllowed = (token: Token): boolean => isTokenAllowed(token, state, vocabulary);
    const lookup = lookUpNgram(tokens, [tokens, ...replies.values()], isAllowed);
    const [forcedToken] = state ? getForcedTokens(state, vocabulary) : [];
    // The model may tokenize forced text differently from the tokenizer, so a lookup takes precedence.
    return forcedToken === undefined ? lookup : { token: lookup?.token ?? forcedToken, probability: 1 };
  }

  return {
    proposeDraft(context, initialState, endsGeneration) {
      const tokens = [...context];
      let [state, probability] = [initialState, 1];
      while (tokens.length - context.length < MAX_DRAFT_TOKENS) {
        const prediction = predictToken(tokens, state);
        probability *= prediction?.probability ?? 0;
        if (!prediction || probability < MIN_DRAFT_PROBABILITY) break;
        state &&= advanceState(state, vocabulary.getBytes(prediction.token));
        if (state && isFinalState(state)) break;
        if (endsGeneration([...tokens.slice(context.length), prediction.token])) break;
        tokens.push(prediction.token);
      }
      // A batch of two tokens is no faster than two single-token passes.
      return tokens.length - context.length > 1 ? tokens.slice(context.length) : [];
    },
    recordReply(context, replyStart) {
      const replyTokens = context.slice(Math.max(0, replyStart - MAX_MATCH_TOKENS));
      replies.set(replyTokens.join(), replyTokens);
      const [oldestKey = ''] = replies.keys();
      if (replies.size > MAX_REPLIES) replies.delete(oldestKey);
    },
  };
}

/** The tokenization of the bytes that the schema forces from `state`. */
export function getForcedTokens(state: AutomatonState, vocabulary: Vocabulary): Token[] {
  const bytes = Buffer.from(getForcedBytes(state));
  const tokens = isUtf8(bytes) ? vocabulary.tokenize(bytes.toString()) : [];
  return bytes.equals(Buffer.concat(tokens.map(vocabulary.getBytes))) ? tokens : [];
}

/** The token that follows a suffix of `tokens` in `sources`, weighted by the fourth power of the match length. */
function lookUpNgram(tokens: Token[], sources: Token[][], isAllowed: (token: Token) => boolean) {
  const weights = new Map<Token, number>();
  // A prior for all other tokens, so that a short match has a low probability even if it is the only one.
  let totalWeight = 3 ** 4;
  for (const source of sources) {
    for (let index = 1; index < source.length; index++) {
      const maxLength = Math.min(index, MAX_MATCH_TOKENS);
      let length = 0;
      while (length < maxLength && source[index - 1 - length] === tokens.at(-1 - length)) length++;
      const token = source[index] as Token;
      if (length < 2 || !isAllowed(token)) continue;
      weights.set(token, (weights.get(token) ?? 0) + length ** 4);
      totalWeight += length ** 4;
    }
  }
  const [best] = [...weights].sort((a, b) => b[1] - a[1]);
  return best && { token: best[0], probability: (MAX_LOOKUP_PROBABILITY * best[1]) / totalWeight };
}
