import type { Block } from './blocks.ts';
import type { CommandClass, CommandReference } from './instruction.ts';

/** A class, with the words that decided it. */
export interface Reading {
  duty: CommandClass;
  reason: string;
}

/** A reference whose class the enclosing blocks and sections can still restrict. */
export interface Candidate extends Omit<CommandReference, 'choice'> {
  block: Block;
  option?: { group: symbol; index: number };
  /** An imperative such as "run" has it as its object. */
  isExplicit?: boolean;
  /** No imperative governs it. */
  isBare?: boolean;
  /** Its sentence says "always" or "must". */
  isStressed?: boolean;
}

/** One of several siblings: a sentence, block, list item, table row, commented part of a code block, or section. */
export interface Unit {
  candidates: Candidate[];
  /** A name that distinguishes it from its siblings, such as "Debian". */
  label?: string;
  /** It has a bold title or a comment, which need not be a name. */
  isTitled?: boolean;
  /** The words that make it a replacement for the previous unit. */
  substitution?: string;
  /** What it says of the unit before it, as "Skip this on Linux" and "Never run it" do. */
  override?: Reading;
}

export const isDemanded = ({ duty }: Pick<Reading, 'duty'>): boolean =>
  duty === 'required' || duty === 'alternative';

export const quoteWords = (words: string): string =>
  `"${words.replaceAll('\uE000', '…').replace(/\s+/g, ' ').trim().slice(0, 60)}"`;

export const createReading = (duty: CommandClass, words: string): Reading => ({
  duty,
  reason: quoteWords(words),
});

/** Gives `reading` to the demanded `candidates`. A prohibition that has a condition cannot be checked. */
export function restrictCandidates(candidates: Candidate[], reading: Reading): void {
  for (const candidate of candidates) {
    if (isDemanded(candidate)) Object.assign(candidate, reading, { option: undefined });
    else if (candidate.duty === 'forbidden' && reading.duty === 'conditional')
      Object.assign(candidate, { duty: 'unclear', reason: `a prohibition under ${reading.reason}` });
  }
}

/** Makes the demanded candidates of `options` one group. A nested group's options join it, and so does each step. */
export function groupCandidates(options: Candidate[][], reason: string): void {
  const group = Symbol();
  const members = options.flatMap((candidates) => [
    ...Map.groupBy(candidates.filter(isDemanded), ({ option, block }) => option ?? block.step).values(),
  ]);
  for (const [index, candidates] of members.entries()) {
    const option = { group, index };
    for (const candidate of candidates) Object.assign(candidate, { duty: 'alternative', reason, option });
  }
}
