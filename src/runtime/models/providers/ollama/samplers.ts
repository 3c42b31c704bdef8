import type { FullSampling, TokenProbability } from '../../model.ts';

/** The tolerated total variation distance between our sampler and any of Ollama's. */
const MAX_DISTANCE = 0.02;

/**
 * Whether each of Ollama's runners selects among `allowed` as `sampleToken` does. Some apply the temperature before
 * top-p. Most sample from all `tokens` first, and apply the schema only if it rejects that sample. Both lists are in
 * descending order of probability.
 */
export function isSamplerIndependent(
  tokens: TokenProbability[],
  allowed: TokenProbability[],
  sampling: FullSampling,
): boolean {
  if (sampling.temperature === 0) return true;
  const expected = computeSelection(allowed, sampling, false);
  return [false, true].every((isTemperatureFirst) => {
    const constrained = computeSelection(allowed, sampling, isTemperatureFirst);
    const unconstrained = computeSelection(tokens, sampling, isTemperatureFirst);
    const rejectedMass = 1 - sum(allowed.map(unconstrained));
    const twoStage = (token: TokenProbability): number =>
      unconstrained(token) + rejectedMass * constrained(token);
    return [constrained, twoStage].every(
      (actual) => sum(allowed.map((token) => Math.abs(actual(token) - expected(token)))) / 2 <= MAX_DISTANCE,
    );
  });
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Returns a function from a token to the probability that it is sampled from `tokens`. */
function computeSelection(
  tokens: TokenProbability[],
  { temperature, topK, topP }: FullSampling,
  isTemperatureFirst: boolean,
): (token: TokenProbability) => number {
  const getWeight = ({ probability }: TokenProbability): number =>
    (probability / (tokens[0]?.probability ?? 1)) ** (1 / temperature);
  const masses = tokens
    .slice(0, topK)
    .map((token) => (isTemperatureFirst ? getWeight(token) : token.probability));
  const nucleus = tokens.filter((_, rank) => rank === 0 || sum(masses.slice(0, rank)) < topP * sum(masses));
  const totalWeight = sum(nucleus.map(getWeight));
  return (token) => (nucleus.includes(token) ? getWeight(token) / totalWeight : 0);
}
