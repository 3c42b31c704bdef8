import type { ArgumentValue } from '../arguments.ts';

/** `<name>`, `{name}`, `[optional]`, `a|b`, an ellipsis, or a path under `path/to`. */
const NOTATION =
  /<[^<>]+>|(?<!\$)\{[^{}]*\}|^\[.*\]$|^[\w-]+(\|[\w-]+)+$|\.{3}$|…|(^|\/)path\/to(\/|$)|X\.Y\b|YYYY|NNN|^N$/s;
/** The shell replaces a variable, a substitution, a glob or `~` before the trace records the word. */
const EXPANSION = /[$`*?]|^~/;
const UPPERCASE_SEGMENT = /(^|[/:@#])(?!(HEAD|GET|POST|PUT|PATCH|DELETE)\b)[A-Z][A-Z\d_-]+($|[/:@#])/;
const SAMPLE_NAME =
  /-your-|(^|[/:@.])((your|my|some)[-_]|my(app|project|file|repo)|(foo|bar|baz|xxx+|abc123\w*|filename|example\.(com|org|net))\b)|^(\.\/)?(input|output|file|example|sample|document)\d?\.\w+$|^(owner|org|user)\/repo$/i;
const MESSAGE_FLAG = /^--(message|title|body|notes|description|comment|subject|reason|summary|prompt)$/;
const CODE_FLAG = /^(-[ce]|--(command|eval))$/;
const PROSE = /^[\p{L}\d][\p{L}\p{M}\d\s.,:!'()#/-]*$/u;

/** The part of `NAME=value` after the name, or else all of `word`. */
const stripName = (word: string): string => word.replace(/^\w+=/, '');

/** Whether `word` is notation for a value, and not a value. */
export const isPlaceholder = (word: string): boolean =>
  NOTATION.test(word) || UPPERCASE_SEGMENT.test(stripName(word));

export const isPathLike = (word: string): boolean => /^[\w.~/-]*(\w\/|\/\w|\w\.[a-z]\w*$)/i.test(word);

export const isExpanded = (word: string): boolean => EXPANSION.test(word);

/** Whether `word` stands for any word in a command that a skill requires. */
export const isWildcard = (word: string): boolean =>
  isPlaceholder(word) || isExpanded(word) || SAMPLE_NAME.test(stripName(word));

/** Whether a value of `program` is free text, such as a commit message. */
export function isMessage({ text, flag = '' }: ArgumentValue, program: string): boolean {
  if (MESSAGE_FLAG.test(flag) || (program === 'git' && flag === '-m')) return true;
  return /\s/.test(text) && PROSE.test(text) && !CODE_FLAG.test(flag);
}
