import { Validator } from '@cfworker/json-schema';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { deriveSeed } from '../../src/runtime/hash.ts';
import { decodeReply } from '../../src/runtime/models/decoding/decode.ts';
import { createDrafter } from '../../src/runtime/models/decoding/draft.ts';
import {
  advanceState,
  createAutomatonState,
  isAcceptingState,
} from '../../src/runtime/models/schema-automaton.ts';

const RUNS = { seed: 1, numRuns: 60 };
const SAMPLING = { temperature: 1, topP: 0.95, topK: 40, maxTokens: 400 };

/** One token for each byte, an end token, and tokens that span JSON element boundaries. */
const END_TOKEN = 256;
const MERGED_TOKENS = ['"}', '", "', '"]', '1}', '\\n'];
const TOKEN_BYTES = [...Array.from({ length: 256 }, (_, byte) => [byte]), [], ...MERGED_TOKENS].map(
  (content) => Buffer.from(content),
);
const vocabulary = {
  getBytes: (token) => TOKEN_BYTES[token],
  tokenize: (text) => [...Buffer.from(text)],
  isEndToken: (token) => token === END_TOKEN,
};

/** A distribution that depends only on `context`, and is biased towards closing delimiters. */
async function predict({ context, fullVocabulary }) {
  const salt = deriveSeed(context);
  const getWeight = (token) =>
    (1 + ((Math.imul(salt + token, 2_654_435_761) >>> 8) % 97)) *
    (token >= END_TOKEN || '"\\]},'.includes(TOKEN_BYTES[token].toString()) ? 10 : 1);
  const ranked = TOKEN_BYTES.map((_, token) => [token, getWeight(token) / 30_000]).sort(
    (a, b) => b[1] - a[1],
  );
  const top = ranked.slice(0, fullVocabulary ? undefined : 20);
  return {
    tokens: Uint32Array.from(top, ([token]) => token),
    probabilities: Float32Array.from(top, ([, probability]) => probability),
  };
}

const generateReply = (request, sampling = {}, shortcuts = true) =>
  decodeReply(
    { predict, vocabulary, drafter: createDrafter(vocabulary) },
    [1, 2],
    { ...SAMPLING, ...sampling },
    { ...request, noShortcuts: !shortcuts },
  );

const { schema: schemas } = fc.letrec((tie) => ({
  schema: fc.oneof(
    { maxDepth: 3 },
    fc
      .constantFrom('string', 'integer', 'number', 'boolean', 'null', ['integer', 'null'])
      .map((type) => ({ type })),
    fc.subarray(['a', 'ab', 'ไทย', '"', 1, 12], { minLength: 1 }).map((values) => ({ enum: values })),
    fc.record({ type: fc.constant('array'), items: tie('schema') }),
    fc.record({ anyOf: fc.tuple(tie('schema'), tie('schema')) }),
    fc.record({
      type: fc.constant('object'),
      properties: fc.record({ a: tie('schema'), ab: tie('schema'), é: tie('schema') }),
      required: fc.subarray(['a', 'ab', 'é']),
      additionalProperties: fc.constant(false),
    }),
  ),
}));

test.each([true, false])(
  'a finished reply is valid against its schema (shortcuts: %s)',
  async (shortcuts) => {
    let finishedCount = 0;
    await fc.assert(
      fc.asyncProperty(schemas, fc.nat(), async (schema, seed) => {
        const { text, stop, tokenCount } = await generateReply({ schema, seed }, {}, shortcuts);
        if (stop !== 'done') return void expect([stop, tokenCount]).toEqual(['length', SAMPLING.maxTokens]);
        finishedCount++;
        expect(new Validator(structuredClone(schema)).validate(JSON.parse(text)).errors).toEqual([]);
      }),
      RUNS,
    );
    expect(finishedCount).toBeGreaterThan(RUNS.numRuns / 2);
  },
);

const matchesSchema = (schema, text) =>
  isAcceptingState(advanceState(createAutomatonState(schema), Buffer.from(text)));

test('the automaton accepts any JSON string', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (text) =>
      matchesSchema({ type: 'string' }, JSON.stringify(text)),
    ),
    RUNS,
  );
});

test.each([
  ['{"b": -10}', true],
  ['{"a": [0.5, 2], "b": 0}', true],
  ['{"a": []}', false],
  ['{"b": 01}', false],
  ['{"b": 1.5}', false],
  ['{"b": 1, "c": 2}', false],
])('%s matches the schema: %s', (text, expected) => {
  const properties = { a: { type: 'array', items: { type: 'number' } }, b: { type: 'integer' } };
  expect(matchesSchema({ type: 'object', properties, required: ['b'] }, text)).toBe(expected);
});

test('the seed determines the reply, except at temperature 0', async () => {
  const countDistinctReplies = async (seeds, temperature) => {
    const replies = await Promise.all(
      seeds.map((seed) => generateReply({ seed }, { temperature, maxTokens: 8 })),
    );
    return new Set(replies.map(({ text }) => text)).size;
  };
  expect([
    await countDistinctReplies([1, 1], 1),
    await countDistinctReplies([1, 2, 3], 1),
    await countDistinctReplies([1, 2, 3], 0),
  ]).toEqual([1, 3, 1]);
});

test('generation stops at maxTokens, on shouldStop, and on abort', async () => {
  const schema = { const: 'a long forced reply' };
  expect(await generateReply({ schema }, { maxTokens: 3 })).toMatchObject({ text: '"a ', stop: 'length' });
  expect(await generateReply({ schema, shouldStop: (text) => text.includes('a') }, {}, false)).toMatchObject({
    stop: 'cut',
  });
  await expect(generateReply({ schema, signal: AbortSignal.abort() })).rejects.toMatchObject({
    name: 'AbortError',
  });
});
