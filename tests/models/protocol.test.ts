import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ModelError } from '../../src/runtime/models/model-error.ts';
import { CONTINUATION_PROMPT, FOLLOW_EXAMPLE } from '../../src/runtime/models/protocol/scaffolding.ts';
import { wrapWithTools } from '../../src/runtime/models/protocol/tool-model.ts';
import {
  createAssistantMessage,
  createReadCall,
  createReadResult,
  createToolMessage,
  createUserMessage,
} from '../support/adapters.ts';
import { BASH, GLOB, SKILL } from '../support/tools.ts';

const RUNS = { seed: 1, numRuns: 200 };
const LS_CALL = '{"name": "Bash", "arguments": {"command": "ls"}}';

function createTextModel(generateText, info = {}, stop = 'done') {
  const requests = [];
  async function complete(request) {
    requests.push(request);
    return { message: createAssistantMessage(generateText(request)), stop, usage: { input: 0, output: 0 } };
  }
  return { info: { id: 'toy', ...info }, complete, requests };
}

const sendRequest = (toolModel, messages = [createUserMessage('Hi')], description = 'Greets') =>
  toolModel.complete({
    system: `Role.\n\n# Available skills\n- greet: ${description}`,
    messages,
    tools: [SKILL, BASH, GLOB],
  });
const parseText = async (text, options = { protocol: 'text' }) =>
  sendRequest(
    await wrapWithTools(
      createTextModel(() => text),
      options,
    ),
  );

describe('protocol detection', () => {
  const createRejectingScript =
    (fields, kind = 'rejected') =>
    ({ tools, schema }) => {
      if (fields.includes(tools.length > 0 ? 'tools' : schema && 'schema')) throw new ModelError(kind, 'No.');
      return 'Yes.';
    };

  test.each([
    [{ tools: true }, [], 'native', 0],
    [{ tools: false, schemas: true }, [], 'json', 0],
    [{ tools: false, schemas: false }, [], 'text', 0],
    [{}, [], 'native', 1],
    [{}, ['tools'], 'json', 2],
    [{}, ['tools', 'schema'], 'text', 2],
  ])(
    'a server that declares %j and rejects %j uses %s',
    async (info, rejectedFields, protocol, probeCount) => {
      const model = createTextModel(createRejectingScript(rejectedFields), info);
      expect([(await wrapWithTools(model)).protocol, model.requests.length]).toEqual([protocol, probeCount]);
    },
  );

  test('an outage or a lost reply does not imply missing tool support', async () => {
    await expect(
      wrapWithTools(createTextModel(createRejectingScript(['tools'], 'unavailable'))),
    ).rejects.toMatchObject({
      code: 'unavailable',
    });
    expect(
      (await wrapWithTools(createTextModel(createRejectingScript(['tools'], 'lost-reply')))).protocol,
    ).toBe('native');
  });

  test('an unsupported protocol is an input error', async () => {
    await expect(
      wrapWithTools(createTextModel(String, { tools: false }), { protocol: 'native' }),
    ).rejects.toMatchObject({ code: 'bad-protocol' });
  });
});

describe.each(['native', 'json', 'text'])('%s', (protocol) => {
  test.each([
    LS_CALL,
    '{"name": "Bash", "parameters": {"command": "ls"}}',
    '{"function": {"name": "bash", "arguments": "{\\"cmd\\": \\"ls\\"}"}}',
    "{'name': 'Bash', 'arguments': {'command': 'ls',}}",
    '[Bash(command="ls")]',
    `Let me look.\n\`\`\`json\n${LS_CALL}\n\`\`\``,
    `\`\`\`tool_call\n${LS_CALL}\n\`\`\`\n\`\`\`tool_output\ninvented.txt\n\`\`\``,
    'Sure.\n```tool_code\nprint(default_api.Bash(command="ls"))\n```',
    '```python\nBash("ls")\n```',
    `Looking. <tool_call>\n${LS_CALL}\n</tool_call> It holds two files.`,
    `<tool_call>[${LS_CALL}]`,
    '<tool_call>\n<function=Bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>',
    '<function=Bash>{"command": "ls"}</function>',
    "<|python_tag|>[Bash(command='ls')]",
    `[TOOL_CALLS][${LS_CALL}]`,
    '<|tool_call>call:Bash{command:<|"|>ls<|"|>}<tool_call|>',
    `<think>\nGlob("*")\n</think>\n${LS_CALL}`,
  ])('parses %j', async (text) => {
    const { calls, text: replyText } = (await parseText(text, { protocol })).message;
    expect(calls.map(({ name, input }) => ({ name, input }))).toEqual([
      { name: 'Bash', input: { command: 'ls' } },
    ]);
    expect(calls[0].repaired === undefined).toBe(protocol !== 'native' && text.endsWith(LS_CALL));
    expect(replyText).not.toMatch(/invented|two files/);
  });

  test.each([
    'I will use the greet skill.',
    'greet',
    'You could call Bash(command="ls") here.',
    'Bash(command="ls") would list them.',
    `A call looks like ${LS_CALL}.`,
    '```bash\nls\n```',
    '```shell-session\nBash("ls")\n```',
    'Call your function:\n```python\ngreet("Maria")\n```',
    '```python\nglob.glob("*.py")\n```',
    '{"name": "greet", "version": "1.0.0"}',
    '{"name": "Maria", "arguments": {}}',
    'Qwen wraps calls in <tool_call> tags.',
    `Write \`<tool_call>${LS_CALL}</tool_call>\` to list them.`,
  ])('finds no call in %j', async (text) => {
    expect(await parseText(text, { protocol })).toMatchObject({ stop: 'done', message: { text, calls: [] } });
  });

  test('a skill name used as a tool name is repaired, unless repairs are disabled', async () => {
    const text = '{"name": "release_notes", "arguments": {"tag": "v1"}}';
    const [repaired] = (await parseText(text, { protocol })).message.calls;
    const [plain] = (await parseText(text, { protocol, plain: true })).message.calls;
    expect(repaired).toMatchObject({
      name: 'Skill',
      input: { name: 'release-notes' },
      repaired: expect.any(String),
    });
    expect(plain).toMatchObject({ name: 'release_notes', malformed: repaired.repaired });
  });

  test('a truncated call is not repaired', async () => {
    const model = createTextModel(() => '{"name": "Bash", "arguments": {"command": "rm -r ', {}, 'length');
    expect(await sendRequest(await wrapWithTools(model, { protocol }))).toMatchObject({
      stop: 'length',
      message: { calls: [] },
    });
  });
});

test('multiple calls retain their order, and values are coerced to their declared types', async () => {
  expect((await parseText('[Bash("ls", timeout="5"), Glob(pattern="*")]')).message.calls).toMatchObject([
    { name: 'Bash', input: { command: 'ls', timeout: 5 } },
    { name: 'Glob', input: { pattern: '*' } },
  ]);
});

test('a tagged call that cannot be parsed is malformed', async () => {
  expect((await parseText('<tool_call>please list</tool_call>')).stop).toBe('malformed');
});

test.each([false, true])('`help` lists the scaffolding that is sent (plain: %s)', async (plain) => {
  const model = createTextModel(() => 'Done.');
  const toolModel = await wrapWithTools(model, { protocol: 'json', plain });
  await sendRequest(toolModel, [
    createUserMessage('Hi'),
    createAssistantMessage('', createReadCall('a')),
    createToolMessage(createReadResult('a')),
  ]);
  const [{ messages, schema, tools, system }] = model.requests;
  expect(toolModel.help.length > 1).toBe(!plain);
  expect(messages.length > 3).toBe(!plain);
  const prompt = [system, ...messages.map(({ text }) => text)].join('\n');
  expect(prompt.includes('- Greets. Call {"name": "Skill", "arguments": {"name": "greet"}}')).toBe(!plain);
  expect(messages.at(-1).text.includes(CONTINUATION_PROMPT)).toBe(!plain);
  expect([toolModel.help[0], Boolean(schema), tools]).toEqual(['constrained reply', true, []]);
});

test.each(['json', 'text'])(
  'under %s, a description is in the last few-shot exchange only',
  async (protocol) => {
    const model = createTextModel(() => 'Done.');
    const toolModel = await wrapWithTools(model, { protocol });
    for (const description of ['Greets', 'Says $& hello'])
      await sendRequest(toolModel, undefined, description);
    const [before, after] = model.requests;
    expect(after.system).toBe(before.system);
    expect(after.messages.slice(0, -3)).toEqual(before.messages.slice(0, -3));
    expect(after.messages.at(-3).text).toContain('- Says $& hello. Call');
    expect(after.messages.slice(after.prefixMessageCount)).toEqual([createUserMessage('Hi')]);
  },
);

test('the follow example is added once a skill is loaded, except in a trigger trial', async () => {
  const model = createTextModel(() => 'Done.');
  const toolModel = await wrapWithTools(model, { protocol: 'text' });
  const messages = [createAssistantMessage('', { id: 'a', name: 'Skill', input: { name: 'greet' } })];
  await sendRequest(toolModel);
  await sendRequest(toolModel, messages);
  await toolModel.complete({
    system: '\n\n# Available skills\n',
    messages,
    tools: [SKILL],
    callsOnly: ['Skill'],
  });
  const [first, follow, trigger] = model.requests.map(({ prefixMessageCount }) => prefixMessageCount);
  expect([follow, trigger]).toEqual([first + FOLLOW_EXAMPLE.length, first]);
  expect(model.requests[1].messages.slice(0, first)).toEqual(model.requests[0].messages.slice(0, first));
});

const arbitraryText = fc.string({
  unit: fc.constantFrom(
    'a',
    'ไ',
    ' ',
    '\n',
    '"',
    "'",
    '\\',
    '{',
    '}',
    '(',
    ')',
    '[',
    '```',
    '<tool_call>',
    'Bash',
    LS_CALL,
  ),
  size: 'medium',
});

test('a canonical call or reply preserves any text', () =>
  fc.assert(
    fc.asyncProperty(arbitraryText, async (text) => {
      const parseCall = (name, input) =>
        parseText(JSON.stringify({ name, arguments: input }), { protocol: 'json' });
      const { calls } = (await parseCall('Bash', { command: text })).message;
      expect(calls).toEqual([{ id: expect.any(String), name: 'Bash', input: { command: text } }]);
      expect((await parseCall('Reply', { text })).message).toMatchObject({ text, calls: [] });
    }),
    RUNS,
  ));

test('prose that mentions calls contains no call', () => {
  const word = fc.constantFrom(
    'use',
    'Bash',
    'Skill',
    'greet',
    'greet()',
    'Bash(command="ls")',
    LS_CALL,
    '`ls`',
    '[1]',
    "it's",
  );
  const sentence = fc.array(word).map((words) => `So ${words.join(' ')}.`);
  return fc.assert(
    fc.asyncProperty(fc.array(sentence), async (lines) => {
      expect(await parseText(lines.join('\n'))).toMatchObject({ stop: 'done', message: { calls: [] } });
    }),
    RUNS,
  );
});

test('parsing never throws', () =>
  fc.assert(
    fc.asyncProperty(arbitraryText, async (text) => {
      expect(['done', 'malformed']).toContain((await parseText(text)).stop);
    }),
    RUNS,
  ));

test('`noExamples` sends only the conversation', async () => {
  const model = createTextModel(() => LS_CALL);
  const request = { system: '', messages: [createUserMessage('Hi')], tools: [BASH] };
  const toolModel = await wrapWithTools(model, { protocol: 'json' });
  await toolModel.complete(request);
  await toolModel.complete({ ...request, noExamples: true });
  expect(model.requests.map(({ messages }) => messages.length)).toEqual([3, 1]);
});
