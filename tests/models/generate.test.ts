import { expect, test } from 'vitest';
import { createDrafter } from '../../src/runtime/models/decoding/draft.ts';
import { generateReply } from '../../src/runtime/models/embedded/generate.ts';
import { noop } from '../support/adapters.ts';

const END_TOKEN = 256;
const vocabulary = {
  getBytes: (token) => Uint8Array.from(token === END_TOKEN ? [] : [token]),
  tokenize: (text) => [...Buffer.from(text)],
  isEndToken: (token) => token === END_TOKEN,
};
const TOOLS = [{ name: 'Ls', description: '', parameters: {} }];

/** Runs a model with one token for each byte, which writes `thought` after "T:" and `reply` after "R:". */
async function generate({ thought = '', reply, contextLength = 9999 }, { sampling, ...fields } = {}) {
  async function predict({ context }) {
    const [, phase, written] = /.*([TR]):(.*)/s.exec(Buffer.from(context).toString());
    const token = Buffer.from(phase === 'T' ? thought : reply)[written.length] ?? END_TOKEN;
    return { tokens: Uint32Array.of(token), probabilities: Float32Array.of(1) };
  }
  const decoder = { predict, vocabulary, drafter: createDrafter(vocabulary) };
  const thoughts = [];
  const generator = {
    ...{ id: 'local', contextLength, decoder, markupDecoder: decoder, context: { reserve: noop } },
    ...{ callMarkers: ['<|tool_call|>', '<tool_call>'], thoughtEnd: '</think>', replyEnd: '</response>' },
    tokenizePrompt(request, text) {
      if (text !== undefined) thoughts.push(text);
      return vocabulary.tokenize(request.sampling.thinking && text === undefined ? 'T:' : `${text ?? ''}R:`);
    },
  };
  let streamed = '';
  const result = await generateReply(generator, {
    messages: [],
    tools: [],
    sampling: { temperature: 0, topP: 1, topK: 1, maxTokens: 200, ...sampling },
    onText(delta) {
      streamed += delta;
    },
    ...fields,
  });
  return { ...result, ...result.message, streamed, thoughts };
}

test.each([
  ['Yes</response>', undefined, 'Yes'],
  ['a <', undefined, 'a <'],
  ['true', { type: 'boolean' }, 'true'],
])('a thought is unconstrained, and is not part of the reply %j', async (reply, schema, text) => {
  const result = await generate(
    { thought: 'Hm {</think>ignored', reply },
    { sampling: { thinking: true }, schema },
  );
  expect(result).toMatchObject({ text, streamed: text, stop: 'done', thoughts: ['Hm {'] });
  expect(result.usage.output).toBe('Hm {</think>'.length + reply.length);
});

test('a thought is closed at its budget, and does not count towards maxTokens', async () => {
  const result = await generate(
    { thought: 'x'.repeat(2000), reply: 'Yes' },
    { sampling: { thinking: 'low', maxTokens: 5 } },
  );
  expect([result.text, result.thoughts[0].length]).toEqual(['Yes', 1024]);
});

test.each([true, false])('a context that fills is too-long, with thinking %s', async (thinking) => {
  const script = { thought: 'x'.repeat(99), reply: 'y'.repeat(99), contextLength: 50 };
  await expect(generate(script, { sampling: { thinking } })).rejects.toMatchObject({ kind: 'too-long' });
});

const formatCall = (path) => JSON.stringify({ name: 'Ls', arguments: { path } });
test.each([
  [`<|tool_call|>[${formatCall('a')}, ${formatCall('b')}]`, '', ['a', 'b']],
  [
    `Sure.<tool_call>\n${formatCall('a')}\n</tool_call>\n<tool_call>${formatCall('b')}</tool_call>`,
    'Sure.',
    ['a', 'b'],
  ],
  [
    `<tool_call>[${formatCall('"</tool_call><tool_call>')}]</tool_call> Result`,
    '',
    ['"</tool_call><tool_call>'],
  ],
  ['<tool_call>[]</tool_call>', '', []],
  ['1 < 2', '1 < 2', []],
])('native calls are parsed from %j, and not streamed', async (reply, text, paths) => {
  const result = await generate({ reply }, { tools: TOOLS });
  expect(result).toMatchObject({
    text,
    streamed: text,
    calls: paths.map((path) => ({ name: 'Ls', input: { path } })),
  });
});

test('an invalid call stays text, with a marker that the protocol layer recognizes', async () => {
  const result = await generate({ reply: "<|tool_call|>[{'name': 'Ls'}]" }, { tools: TOOLS });
  expect(result).toMatchObject({ text: "<tool_call>[{'name': 'Ls'}]", calls: [] });
});

test('a truncated reply has no calls', async () => {
  const reply = `<tool_call>${formatCall('a')}</tool_call><tool_call>${formatCall('b')}</tool_call>`;
  expect(await generate({ reply }, { tools: TOOLS, sampling: { maxTokens: 60 } })).toMatchObject({
    stop: 'length',
    calls: [],
  });
});
