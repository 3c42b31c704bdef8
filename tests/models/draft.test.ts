import { expect, test } from 'vitest';
import { createDrafter } from '../../src/runtime/models/decoding/draft.ts';
import { createAutomatonState } from '../../src/runtime/models/schema-automaton.ts';

const tokenize = (text) => [...Buffer.from(text)];
const vocabulary = { getBytes: (token) => Buffer.from([token]), tokenize, isEndToken: () => false };

function getDraftText(context, { schema, earlierReplies = [], endsGeneration = () => false } = {}) {
  const drafter = createDrafter(vocabulary);
  for (const [prompt, reply] of earlierReplies) drafter.recordReply(tokenize(prompt + reply), prompt.length);
  return Buffer.from(
    drafter.proposeDraft(tokenize(context), schema && createAutomatonState(schema), endsGeneration),
  ).toString();
}

test('forced text is drafted up to the first branch', () => {
  expect(getDraftText('?', { schema: { enum: ['push-one', 'push-two'] } })).toBe('"push-');
});

test('text is drafted from the prompt until its matches diverge', () => {
  expect(getDraftText('1 scripts/make.sh\n2 scripts/load.sh\n> scrip')).toBe('ts/');
});

test('a short match produces no draft', () => {
  expect(getDraftText('the cat sat; a hat')).toBe('');
});

test('an earlier reply is drafted until endsGeneration is true', () => {
  const earlierReplies = [['Case one. Result: built.', 'PUSH NOW']];
  expect(getDraftText('Case two. Result: built.', { earlierReplies })).toBe('PUSH NOW');
  expect(
    getDraftText('Case two. Result: built.', { earlierReplies, endsGeneration: ({ length }) => length > 4 }),
  ).toBe('PUSH');
});

test('copied text is drafted 14 tokens at a time, and forced text whole', () => {
  const [start, rest] = ['The first half is already written, ', 'and the second half may still differ.'];
  expect(getDraftText(`${start}${rest}\n${start}`)).toBe(rest.slice(0, 14));
  expect(getDraftText('?', { schema: { const: rest } })).toBe(`"${rest}`);
});
