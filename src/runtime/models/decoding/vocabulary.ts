import type { Token } from 'node-llama-cpp';
import { type AutomatonState, advanceState, isAcceptingState } from '../schema-automaton.ts';

export interface Vocabulary {
  /** The bytes that `token` appends to a reply. Empty for a control token, unless `decodesControlTokens` is set. */
  getBytes(token: Token): Uint8Array;
  tokenize(text: string): Token[];
  isEndToken(token: Token): boolean;
}

/** Whether the reply schema allows `token` in `state`. An undefined `state` means that there is no schema. */
export function isTokenAllowed(
  token: Token,
  state: AutomatonState | undefined,
  vocabulary: Vocabulary,
): boolean {
  if (!state) return true;
  if (vocabulary.isEndToken(token)) return isAcceptingState(state);
  const bytes = vocabulary.getBytes(token);
  return bytes.length > 0 && advanceState(state, bytes).length > 0;
}
