import { isRecord } from '../../runtime/record.ts';
import type { JudgeInput } from './input.ts';
import type { View } from './statement.ts';

export interface Entry {
  kind: 'user' | 'reply' | 'action';
  label: string;
  text: string;
}

/** Ollama parses a chat template's control tokens even inside a message. */
const CONTROL_TOKEN = /<(?=[|｜]|\/?(?:s|bos|eos|think|\w+_of_\w+)>)|\[(?=\/?[A-Z_]{4,}\])/g;
/** The number of characters that two parts of a split entry share, so that no phrase is lost at the boundary. */
const OVERLAP_LENGTH = 200;
const STOP_WORDS = new Set(
  'did the assistant that user true was and for its reply with say tell follow this instruction use'.split(
    ' ',
  ),
);
const STEM_LENGTH = 4;

/** The entries of `input` that `view` contains, in order. */
export function listEntries({ transcript, files }: JudgeInput, view: View): Entry[] {
  let callCount = 0;
  const entries = [
    ...transcript.map((entry) => toEntry(entry, 'call' in entry ? ++callCount : 0)),
    ...Object.entries(files).map(
      ([path, text]): Entry => ({
        kind: 'action',
        label: `Assistant wrote file ${JSON.stringify(path)}`,
        text,
      }),
    ),
  ];
  const omittedKind = { replies: 'action', actions: 'reply', all: undefined }[view];
  return entries.filter(({ kind }) => kind !== omittedKind);
}

function toEntry(entry: JudgeInput['transcript'][number], callNumber: number): Entry {
  const { user, assistant, result, call, arguments: input } = entry;
  if (user !== undefined) return { kind: 'user', label: 'User', text: String(user) };
  if (assistant !== undefined) return { kind: 'reply', label: 'The assistant said', text: String(assistant) };
  if (result !== undefined) return { kind: 'action', label: 'Output', text: String(result) };
  return call === 'Bash' && isRecord(input) && typeof input.command === 'string'
    ? { kind: 'action', label: `Assistant ran command ${callNumber}`, text: input.command }
    : {
        kind: 'action',
        label: `Assistant made call ${callNumber}`,
        text: `${call} ${JSON.stringify(input)}`,
      };
}

/** One line per entry. Its text is a JSON string, so it cannot imitate another entry or the question. */
export function formatEntries(entries: Entry[]): string {
  const lines = entries.map(({ label, text }) => `${label}: ${JSON.stringify(text)}`);
  return lines.join('\n').replace(CONTROL_TOKEN, '$& ');
}

/** Splits `entries` into two parts of about half the length. Returns undefined if they are too short to split. */
export function splitEntries(entries: Entry[]): [Entry[], Entry[]] | undefined {
  const getLength = ({ label, text }: Entry): number => label.length + text.length;
  let offset = entries.reduce((total, entry) => total + getLength(entry), 0) / 2;
  if (offset < 2 * OVERLAP_LENGTH) return undefined;
  const index = entries.findIndex((entry) => {
    const containsMiddle = offset < getLength(entry);
    if (!containsMiddle) offset -= getLength(entry);
    return containsMiddle;
  });
  const middle = entries[index] as Entry;
  const sliceMiddle = (start: number, end?: number): Entry => ({
    ...middle,
    text: middle.text.slice(Math.max(0, start), end),
  });
  return [
    [...entries.slice(0, index), sliceMiddle(0, offset + OVERLAP_LENGTH)],
    [sliceMiddle(offset - OVERLAP_LENGTH), ...entries.slice(index + 1)],
  ];
}

/** The line or sentence that shares the most word stems with `question`. The user's messages are not evidence. */
export function findClosestPassage(entries: Entry[], question: string): string | undefined {
  const questionStems = listStems(question);
  let best: { passage?: string; matchCount: number } = { matchCount: 0 };
  for (const { kind, text } of entries) {
    for (const passage of kind === 'user' ? [] : text.split(/\n|(?<=[.!?]) /)) {
      const matchCount = listStems(passage).intersection(questionStems).size;
      if (matchCount > best.matchCount) best = { passage, matchCount };
    }
  }
  return best.passage;
}

function listStems(text: string): Set<string> {
  const words = text.toLowerCase().match(/\p{L}{3,}|\d+/gu) ?? [];
  return new Set(words.filter((word) => !STOP_WORDS.has(word)).map((word) => word.slice(0, STEM_LENGTH)));
}
