import type { LlamaContextSequence, Token } from 'node-llama-cpp';
import type { PredictionQuery, Predictor, TokenDistribution } from '../decoding/prediction.ts';
import { canRollBack, createEvaluator, TOP_TOKENS } from './forward-pass.ts';

interface TrieNode {
  distribution?: TokenDistribution;
  children: Map<Token, TrieNode>;
}

const MAX_TRIE_NODES = 200_000;

/**
 * Computes next-token distributions, and caches them in a trie of contexts. A distribution does not depend on the
 * seed, so repeats of a case share every forward pass until their sampled tokens diverge.
 */
export function createPredictor(sequence: LlamaContextSequence): Predictor {
  let root: TrieNode = { children: new Map() };
  let nodeCount = 0;
  const evaluate = createEvaluator(sequence);

  function getChildNode(parent: TrieNode, token: Token): TrieNode {
    return parent.children.getOrInsertComputed(token, () => {
      nodeCount++;
      return { children: new Map() };
    });
  }

  return async (query) => {
    if (nodeCount > MAX_TRIE_NODES) [root, nodeCount] = [{ children: new Map() }, 0];
    if (query.uncached || query.repeatPenalty) return (await evaluate(query, []))[0] as TokenDistribution;
    const contextNode = query.context.reduce(getChildNode, root);
    if (contextNode.distribution && satisfiesQuery(contextNode.distribution, query))
      return contextNode.distribution;

    const draft = (canRollBack(sequence) && query.draft?.()) || [];
    const [distribution, ...draftDistributions] = await evaluate(query, draft);
    draft.reduce((parent, token, index) => {
      const node = getChildNode(parent, token);
      node.distribution = draftDistributions[index];
      return node;
    }, contextNode);
    contextNode.distribution = distribution;
    return distribution as TokenDistribution;
  };
}

function satisfiesQuery(
  { tokens, approximate }: TokenDistribution,
  { fullVocabulary, exact }: PredictionQuery,
): boolean {
  return !(fullVocabulary && tokens.length <= TOP_TOKENS) && !(exact && approximate);
}
