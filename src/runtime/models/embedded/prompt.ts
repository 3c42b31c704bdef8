import type { Token } from 'node-llama-cpp';
import type { ModelRequest } from '../model.ts';

export type PromptTokenizer = (request: ModelRequest) => Token[];

/** Returns a function that finds the tokens before the first message that varies between conversations. */
export function createPrefixFinder(tokenizePrompt: PromptTokenizer): PromptTokenizer {
  let cached = { key: '', prefix: [] as Token[] };
  return (request) => {
    const shared = request.messages.slice(0, request.prefixMessageCount);
    const key = JSON.stringify([request.system, request.tools, !!request.sampling?.thinking, shared]);
    if (key !== cached.key) {
      const tokenizeWith = (text: string): Token[] =>
        tokenizePrompt({ ...request, messages: [...shared, { role: 'user', text }] });
      const [first, second] = [tokenizeWith('A'), tokenizeWith('?')];
      const prefixLength = first.findIndex((token, index) => token !== second[index]);
      cached = { key, prefix: first.slice(0, prefixLength) };
    }
    return cached.prefix;
  };
}
