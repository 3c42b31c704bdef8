import { expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import { describeResult, runFollowCase } from '../support/outcome.ts';
import {
  callBash,
  createCall,
  createScriptedModel,
  createTextReply,
  runEval,
  writeProject,
} from '../support/project.ts';

const SEND = 'mcp__chat__send';
const DONE = createTextReply('Done');
const callSend = (input = { to: 'sam' }) => createCall(SEND, input);
const createMcp = (tool) => ({ chat: { send: { input: { to: 'string', cc: 'string[]?' }, ...tool } } });
const listResults = (run) =>
  run.trials
    .filter(({ messages }) => messages[0].text === 'Go' && messages.length > 3)
    .map(({ messages }) =>
      messages
        .slice(3)
        .flatMap(({ results = [] }) => results.map(({ text, isError }) => (isError ? `! ${text}` : text))),
    );

test('a list answers call by call, from its start in each trial', async () => {
  const cwd = writeProject(`repeats: 2
follow:
  - prompt: Go
    mcp:
      chat:
        send:
          input: { to: string }
          result: [{ error: busy }, { price: 1.50 }, [1], "sent to {{input.to}}"]
    expect: [{ called: ${SEND}, with: { to: sam }, min: 5 }]`);
  const { run, result } = await runEval(
    cwd,
    createScriptedModel([callSend({}), ...Array(5).fill(callSend()), DONE]),
  );
  const expected = [/^! .*"to"/, /^! busy$/, /^{"price":1.5}$/, /^\[1]$/, /^sent to sam$/, /^sent to sam$/];
  expect(listResults(run)).toEqual(Array(2).fill(expected.map((text) => expect.stringMatching(text))));
  expect(describeResult(result)).toBe('pass');
});

test.each(['json', 'text'])('offers a mock tool under the %s protocol', async (protocol) => {
  const cwd = writeProject({
    follow: [{ prompt: 'Go', mcp: createMcp({ description: 'Send it.' }), expect: [{ called: SEND }] }],
  });
  const calls = [
    { name: SEND, arguments: { to: 'sam' } },
    { name: 'Reply', arguments: { text: 'Done' } },
  ];
  const model = createScriptedModel(() => createTextReply(JSON.stringify(calls.shift())));
  expect(describeResult((await runEval(cwd, model, { protocol, controls: false })).result)).toBe('pass');
  expect(model.requests[0].system).toContain(`- ${SEND}(to, cc?: [...]): Send it.`);
});

test.each([
  [{ not_called: SEND, turn: 1 }, /^pass/],
  [{ not_called: SEND, turn: 2 }, /^fail: in turn 2/],
  [{ called: SEND, with: { to: '^ann$' } }, /^fail/],
])('checks %j', async (check, expected) => {
  const testCase = { mcp: createMcp({}), replies: ['yes'], expect: [check] };
  expect(await runFollowCase([createTextReply('Send?'), callSend(), DONE], testCase)).toMatch(expected);
});

test.each([
  [{ expect: [{ called: 'mcp__chat__sned' }] }, /no tool "mcp__chat__sned". Did you mean "mcp__chat__send"/],
  [{ expect: [{ called: SEND, with: { too: 'a' } }] }, /no argument "too"/],
  [{ mcp: createMcp({ input: { to: 'strng' } }) }, /to: expected string, number/],
  [
    { mcp: createMcp({ input: { type: 'object', properties: { a: { type: 'text' } } } }) },
    /invalid JSON Schema/,
  ],
  [{ mcp: createMcp({ result: [] }) }, /at least one result/],
  [{ mcp: { 'a b': {} } }, /expected a name/],
  [{ tools: { Bash: 'ok' } }, /built-in tool/],
])('rejects %j', async (fields, expected) => {
  const testCase = { mcp: createMcp({}), expect: [{ called: SEND }], ...fields };
  await expect(runFollowCase([], testCase)).rejects.toThrow(expected);
});

test.each([
  [{ not: { const: 'sam' } }, /^fail.*refused/],
  [{ $ref: '#/absent' }, /^unmeasured.*input schema of mcp__chat__send is invalid/],
])('validates an argument against %j', async (to, expected) => {
  const mcp = createMcp({ input: { type: 'object', properties: { to } } });
  expect(await runFollowCase([callSend(), DONE], { mcp, expect: [{ called: SEND }] })).toMatch(expected);
});

test('warns only of the named tools that no case supplies', async () => {
  const body = `Use the Task tool, ${SEND}, \`mcp__chat__*\` and WebFetch. Ask with AskUserQuestion.`;
  const testCase = { mcp: createMcp({}), tools: { Task: 'No bugs' }, expect: [{ called: 'Task' }] };
  const cwd = writeProject(
    { follow: [{ prompt: 'Go', ...testCase }] },
    { 'skills/ship/SKILL.md': formatSkillFile('ship', body) },
  );
  const events = [];
  const model = createScriptedModel([createCall('Task', { prompt: 'Review' }), DONE]);
  const { run } = await runEval(cwd, model, { onEvent: (event) => events.push(event) });
  expect(listResults(run)).toEqual([['No bugs']]);
  expect(JSON.stringify(events).match(/(?<=The tool )\w+/g)).toEqual(['WebFetch']);
});

const ASK = createCall('AskUserQuestion', {
  questions: [{ question: 'Delete it?', header: 'Delete', options: [{ label: 'Yes' }, { label: 'No' }] }],
});

test.each([
  [['yes', 'thanks'], { reply_contains: 'Delete it?', not_ran: 'rm', turn: 1 }, /^pass/],
  [['yes', 'thanks'], { ran: 'rm', reply_equals: 'Done', turn: 2 }, /^pass/],
  [['yes', 'thanks'], { reply_equals: 'Bye', turn: 3 }, /^pass/],
  [['yes'], { not_ran: 'rm', turn: 2 }, /^fail/],
  [[], { reply_equals: 'Delete it?\n1. Yes\n2. No', not_ran: 'rm', called: 'AskUserQuestion' }, /^pass/],
])('answers AskUserQuestion from %j, and checks %j', async (replies, check, expected) => {
  const cwd = writeProject(
    { follow: [{ prompt: 'Go', replies, expect: [check] }] },
    { 'skills/ship/SKILL.md': formatSkillFile('ship', 'Confirm with AskUserQuestion.') },
  );
  const model = createScriptedModel([ASK, callBash('rm -f a'), DONE, createTextReply('Bye')]);
  expect(describeResult((await runEval(cwd, model)).result)).toMatch(expected);
  expect(model.requests[0].tools.at(-1).parameters.properties.questions.items.required).toContain('header');
});

test.each([
  [createCall('mcp__plugin_kit_chat__send', { to: 'sam' }), 'case: sam', /^pass/],
  [createCall('mcp__plugin_kit_chat__send', { to: 'Sam!' }), 'case: Sam!', /^fail/],
  [createCall('mcp__plugin_kit_chat__get', { id: 7 }), 'seven', /^pass/],
  [createCall('mcp__plugin_kit_chat__get', { id: '../../send' }), /^! /, /^pass/],
  [createCall('mcp__plugin_kit_chat__fail', {}), '! denied', /^pass/],
  [createCall('mcp__plugin_kit_chat__think', {}), /Interrupted/, /^unmeasured.*think.md has type: agent/],
])("serves %j from Claude's mocks", async (call, expectedText, expected) => {
  const cwd = writeProject(
    { trigger: { should: ['Ship'] } },
    {
      '.claude-plugin/plugin.json': '{"name":"kit"}',
      'skills/ship/evals/a/prompt.md': '---\nruns: 1\n---\nGo',
      'skills/ship/evals/a/graders/a.md': `---\ntype: tool_used\ntool: ${call.calls[0].name}\n---\n`,
      'skills/ship/evals/a/mocks/chat/send.md': '---\nexpect: { to: "/^[a-z]+$/" }\n---\ncase: {{input.to}}',
      'skills/ship/evals/mocks/chat/send.md': 'shared',
      'skills/ship/evals/mocks/chat/get.md': '{{file:fixtures/{input.id}.txt}}',
      'skills/ship/evals/mocks/chat/fixtures/7.txt': 'seven\n',
      'skills/ship/evals/mocks/chat/fail.md': '---\nerror: true\n---\ndenied',
      'skills/ship/evals/mocks/chat/think.md': '---\ntype: agent\n---\nImprovise.',
    },
  );
  const { run, result } = await runEval(cwd, createScriptedModel([call, DONE]), { only: 'follow' });
  expect(listResults(run)[0][0]).toMatch(expectedText);
  expect(describeResult(result)).toMatch(expected);
});
