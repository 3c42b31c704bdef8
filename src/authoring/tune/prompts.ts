const MAX_KEYWORDS = 6;
/** A text copies a prompt if it has this fraction of its words in sequence, or `COPIED_WORD_COUNT` of them. */
const COPIED_FRACTION = 0.8;
const COPIED_WORD_COUNT = 6;
const STOP_WORDS = new Set(
  `about all and any are but can could for from have help how into just need not now our out please should some that
  the them then these this want was what when will with would you your
  after also been before does don each get give has here its know let like look make more one only over take than their
  there they thing think those use using very way were where which who why`.split(/\s+/),
);

const segmenter = new Intl.Segmenter('en', { granularity: 'word' });

/** Lower-case words, also of scripts that are written without spaces. */
export function splitWords(text: string): string[] {
  return [...segmenter.segment(text.normalize('NFKC').toLowerCase().replaceAll('’', "'"))].flatMap(
    ({ segment, isWordLike }) => (isWordLike ? [segment] : []),
  );
}

/** Whether `text` copies one of `prompts`, ignoring case and punctuation. Phrases of `original` are exempt. */
export function copiesPrompt(text: string, original: string, prompts: string[]): boolean {
  const joinWords = (words: string[]): string => ` ${words.join(' ')} `;
  const [newWords, oldWords] = [joinWords(splitWords(text)), joinWords(splitWords(original))];
  return prompts.map(splitWords).some((words) => {
    const length = Math.min(COPIED_WORD_COUNT, Math.ceil(words.length * COPIED_FRACTION));
    return words.slice(length - 1).some((_, index) => {
      const phrase = joinWords(words.slice(index, index + length));
      return newWords.includes(phrase) && !oldWords.includes(phrase);
    });
  });
}

/** The most frequent words that occur in at least two of `prompts` and in none of `excludedTexts`, sorted. */
export function findKeywords(prompts: string[], excludedTexts: string[]): string[] {
  const excludedWords = STOP_WORDS.union(new Set(excludedTexts.flatMap(splitWords)));
  const words = prompts
    .flatMap((prompt) => [...new Set(splitWords(prompt))])
    // Three bytes are three Latin letters, or one Chinese character.
    .filter(
      (word) => /^[\p{L}\p{M}]+$/u.test(word) && Buffer.byteLength(word) >= 3 && !excludedWords.has(word),
    );
  return [...Map.groupBy(words, (word) => word)]
    .filter(([, occurrences]) => occurrences.length >= 2)
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MAX_KEYWORDS)
    .map(([word]) => word)
    .sort();
}
