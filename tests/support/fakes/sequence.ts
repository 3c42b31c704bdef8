import { readFile, writeFile } from 'node:fs/promises';

export const createTokens = (length) => Array.from({ length }, (_, index) => index + 1);

/** A `LlamaContextSequence` that caches only its last `cacheSize` tokens, and predicts that token n is followed by n + 1. */
export function createFakeSequence(fileInsights = {}, { cacheSize = Infinity, contextSize = 100 } = {}) {
  const tokens = [];
  const batches = [];
  const sequence = {
    model: { fileInsights },
    contextSize,
    stateCellsStartIndex: 0,
    get nextTokenIndex() {
      return tokens.length;
    },
    compareContextTokens: (context) => ({
      firstDifferentIndex: [...tokens, NaN].findIndex((token, index) => token !== context[index]),
    }),
    adaptStateToTokens: (context) =>
      tokens.splice(sequence.compareContextTokens(context).firstDifferentIndex),
    clearHistory: () => tokens.splice(0),
    get contextTokens() {
      return [...tokens];
    },
    saveStateToFile: (file) => writeFile(file, JSON.stringify(tokens)),
    loadStateFromFile: async (file) => tokens.push(...JSON.parse(await readFile(file, 'utf8'))),
    evaluateWithoutGeneratingNewTokens: (items) => sequence.controlledEvaluate(items),
    controlledEvaluate(items) {
      batches.push(items.length);
      tokens.push(...items.map((item) => item[0] ?? item));
      sequence.stateCellsStartIndex = Math.max(0, tokens.length - cacheSize);
      return items.map((item) => item[0] && { next: { probabilities: new Map([[item[0] + 1, 1]]) } });
    },
  };
  return { sequence, batches };
}
