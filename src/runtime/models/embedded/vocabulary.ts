import type { LlamaModel, Token } from 'node-llama-cpp';
import type { Vocabulary } from '../decoding/vocabulary.ts';

/** Byte-level BPE maps these bytes to code points from U+0100, and every other byte to itself. */
const UNPRINTABLE_BYTES = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173,
);

export function createVocabulary(model: LlamaModel, { decodesControlTokens = false } = {}): Vocabulary {
  const { tokens: tokenStrings, model: tokenizerType } = model.fileInfo.metadata.tokenizer.ggml;
  const bytesByToken = new Map<Token, Uint8Array>();
  // A token that is decoded without preceding tokens may lose its leading space.
  const precedingTokens = model.tokenize('a');

  function decodeToken(token: Token): Uint8Array {
    // `detokenize` removes the space before punctuation for many byte-level vocabularies: "git add." for "git add .".
    if (tokenizerType !== 'gpt2' || !model.getTokenAttributes(token).normal) {
      const text = model.detokenize([token], decodesControlTokens, precedingTokens);
      if (!text.includes('\uFFFD')) return Buffer.from(text);
    }
    // The vocabulary entry has the exact bytes, even of an incomplete UTF-8 sequence.
    const tokenString = tokenStrings[token] ?? '';
    const hex = /^<0x(\w\w)>$/.exec(tokenString)?.[1];
    if (hex) return Buffer.from(hex, 'hex');
    return Uint8Array.from(
      tokenString,
      (character) => UNPRINTABLE_BYTES[character.charCodeAt(0) - 256] ?? character.charCodeAt(0),
    );
  }

  return {
    getBytes: (token) => bytesByToken.getOrInsertComputed(token, decodeToken),
    tokenize: (text) => model.tokenize(text, false, 'trimLeadingSpace'),
    isEndToken: (token) => model.isEogToken(token),
  };
}
