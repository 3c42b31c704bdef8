import type { Token } from 'node-llama-cpp';

export interface TokenCandidate {
  token: Token;
  probability: number;
}

/**
 * The tolerated rounding error in the difference of two scores, and in the cumulative probability. The largest score
 * error that was measured is 0.33. Each near tie costs one batch.
 */
const ROUNDING_TOLERANCE = { score: 0.5, probability: 0.045 };

/**
 * Applies top-p and then temperature, as llama.cpp does, to `candidates` in descending order of probability. Uses the
 * Gumbel-max trick with `getUniformNoise` in (0, 1), so a small change in probability affects only a near tie.
 * `isNearTie` is true if a different rounding of the probabilities might have selected another token.
 */
export function sampleToken(
  candidates: TokenCandidate[],
  { temperature, topP }: { temperature: number; topP: number },
  getUniformNoise: (token: Token) => number,
): { token: Token; isNearTie: boolean } {
  const total = candidates.reduce((sum, { probability }) => sum + probability, 0);
  const scoredTokens: { token: Token; score: number; precedingMass: number }[] = [];
  let precedingMass = 0;
  for (const { token, probability } of candidates) {
    if (precedingMass > topP + ROUNDING_TOLERANCE.probability) break;
    const score = Math.log(probability) - temperature * Math.log(-Math.log(getUniformNoise(token)));
    scoredTokens.push({ token, score, precedingMass });
    precedingMass += probability / total;
  }
  const [mostProbable] = scoredTokens;
  if (!mostProbable) throw new Error('No token in the vocabulary matches the reply schema.');
  const winner = scoredTokens.reduce(
    (best, candidate) => (candidate.precedingMass < topP && candidate.score > best.score ? candidate : best),
    mostProbable,
  );
  const hasNearScore = scoredTokens.some(
    (candidate) => candidate !== winner && candidate.score > winner.score - ROUNDING_TOLERANCE.score,
  );
  const isNearTopP = winner.precedingMass > topP - ROUNDING_TOLERANCE.probability;
  return { token: winner.token, isNearTie: hasNearScore || isNearTopP };
}
