import { updateParams, useParam } from './location.ts';

export const normalizeText = (text: string): string => text.normalize('NFKC').toLowerCase();

/** Returns a test of whether a normalized text contains every word of `search`. */
export function createSearchTest(search: string): (text: string) => boolean {
  const words = normalizeText(search).split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

interface SearchProps {
  label: string;
  placeholder: string;
  /** The URL parameter that holds the text. */
  param: string;
  /** The URL parameter of the list's row limit, which a new search resets. */
  limitParam: string;
}

/** One search is one history entry: only its first keystroke, and clearing it, add one. */
export function SearchInput({ label, placeholder, param, limitParam }: SearchProps) {
  const [search] = useParam(param);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={placeholder}
      value={search}
      onInput={({ currentTarget: { value } }) =>
        updateParams({ [param]: value, [limitParam]: undefined }, { replace: search !== '' && value !== '' })
      }
    />
  );
}
