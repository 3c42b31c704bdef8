import type { Token } from 'node-llama-cpp';
import { sumCandidateProbabilities } from '../candidates.ts';
import type { Decoder } from '../decoding/decode.ts';
import type { TokenDistribution } from '../decoding/prediction.ts';
import type { Vocabulary } from '../decoding/vocabulary.ts';
import type { ModelReply, ModelRequest, ReplyToken, TokenProbability } from '../model.ts';

/** Reads the probabilities of `candidates` from one forward pass. The reply's text is the most probable token. */
export async function predictCandidates(
  { predict, vocabulary }: Decoder,
  prompt: Token[],
  { candidates = [], signal, noShortcuts }: ModelRequest,
): Promise<ModelReply> {
  const distribution = await predict({ context: prompt, exact: true, uncached: noShortcuts, signal });
  const tokens = listTokenProbabilities(distribution, vocabulary);
  return {
    message: { role: 'assistant', text: tokens[0]?.text ?? '', calls: [] },
    stop: 'length',
    usage: { input: prompt.length, output: 1 },
    probabilities: sumCandidateProbabilities(candidates, tokens),
  };
}

/** Reads the distribution before each token of `forcedReply`. The tokens are evaluated in one batch, as a draft. */
export async function predictForcedReply(
  { predict, vocabulary }: Decoder,
  prompt: Token[],
  { forcedReply = '', signal, noShortcuts }: ModelRequest,
): Promise<ModelReply> {
  const replyTokens = vocabulary.tokenize(forcedReply);
  const tokens: ReplyToken[] = [];
  for (const [index, token] of replyTokens.entries()) {
    const context = [...prompt, ...replyTokens.slice(0, index)];
    const draft = (): Token[] => replyTokens.slice(index, -1);
    const distribution = await predict({ context, draft, exact: true, uncached: noShortcuts, signal });
    tokens.push({
      text: Buffer.from(vocabulary.getBytes(token)).toString(),
      // For a token that is not listed, the lowest listed probability is an upper bound.
      probability: distribution.probabilities.at(distribution.tokens.indexOf(token)) ?? 0,
      alternatives: listTokenProbabilities(distribution, vocabulary),
    });
  }
  return {
    message: { role: 'assistant', text: forcedReply, calls: [] },
    stop: 'done',
    usage: { input: prompt.length, output: replyTokens.length },
    tokens,
  };
}

function listTokenProbabilities(
  { tokens, probabilities }: TokenDistribution,
  vocabulary: Vocabulary,
): TokenProbability[] {
  return Array.from(tokens, (token, rank) => ({
    text: Buffer.from(vocabulary.getBytes(token as Token)).toString(),
    probability: probabilities[rank] as number,
  }));
}
