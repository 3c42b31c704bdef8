import type { Pair } from './pair.ts';
import { sum } from './rate.ts';

export function sumPairs(pairs: Pair[]): Pair {
  return {
    before: sum(pairs.map(({ before }) => before)),
    after: sum(pairs.map(({ after }) => after)),
    trials: sum(pairs.map(({ trials }) => trials)),
    beforeTrials: sum(pairs.map(({ trials, beforeTrials = trials }) => beforeTrials)),
  };
}

/** The one-sided p-value for an increase, from the exact conditional test on 2×2 `strata`. With one, it is Fisher's. */
export function computeStratifiedP(strata: Pair[]): number {
  // distribution[k]: the probability that the later counts sum to k, given each stratum's margins.
  let distribution = [1];
  for (const stratum of strata) {
    const probabilities = listHypergeometricProbabilities(stratum);
    const next = new Array<number>(distribution.length + probabilities.length - 1).fill(0);
    for (const [total, totalProbability] of distribution.entries())
      for (const [count, probability] of probabilities.entries())
        next[total + count] = (next[total + count] as number) + totalProbability * probability;
    distribution = next;
  }
  return Math.min(1, sum(distribution.slice(sumPairs(strata).after)));
}

/** By count, the probability that this many of the stratum's hits are among its later trials. */
function listHypergeometricProbabilities({ before, after, trials, beforeTrials = trials }: Pair): number[] {
  const hitCount = before + after;
  const logTotal = computeLogBinomial(beforeTrials + trials, hitCount);
  return Array.from({ length: Math.min(hitCount, trials) + 1 }, (_, count) =>
    Math.exp(
      computeLogBinomial(trials, count) + computeLogBinomial(beforeTrials, hitCount - count) - logTotal,
    ),
  );
}

function computeLogBinomial(n: number, k: number): number {
  if (k > n) return Number.NEGATIVE_INFINITY;
  return sum(Array.from({ length: k }, (_, index) => Math.log((n - index) / (index + 1))));
}
