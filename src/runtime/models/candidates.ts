import type { Model, ModelRequest, Usage } from './model.ts';

export type CandidateRequest = Pick<ModelRequest, 'system' | 'messages' | 'signal'> & {
  candidates: string[];
};

/**
 * Returns, for each of `request.candidates`, the probability that the reply starts with it. Generates one token.
 * `probabilities` is undefined unless `model` runs on the embedded engine or in an Ollama that returns logprobs.
 */
export async function requestProbabilities(
  model: Model,
  request: CandidateRequest,
): Promise<{ probabilities?: number[]; usage: Usage }> {
  const sampling = { temperature: 0, maxTokens: 1, thinking: false };
  const { probabilities, usage } = await model.complete({ ...request, tools: [], sampling });
  return { probabilities, usage };
}

/** Sums the `tokens` that are a prefix of exactly one candidate, ignoring case and surrounding whitespace. */
export function sumCandidateProbabilities(
  candidates: string[],
  tokens: { text: string; probability: number }[],
): number[] {
  const totals = candidates.map((candidate) => ({ text: candidate.toLowerCase(), probability: 0 }));
  for (const { text, probability } of tokens) {
    const prefix = text.trim().toLowerCase();
    const [match, ...others] = totals.filter((total) => prefix && total.text.startsWith(prefix));
    if (match && others.length === 0) match.probability += probability;
  }
  return totals.map(({ probability }) => probability);
}
