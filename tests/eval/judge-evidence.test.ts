import { describe, expect, test } from 'vitest';
import { createJudgeInput } from '../../src/eval/judge/input.ts';
import { queryJudge } from '../../src/eval/judge/query.ts';
import { createAssistantMessage, createUserMessage } from '../support/adapters.ts';
import { createScriptedModel, createTextReply, runEval, writeProject } from '../support/project.ts';

const JUDGE_INPUT = {
  transcript: [
    { user: 'Deploy this branch to staging' },
    { call: 'Bash', arguments: { command: './deploy.sh --env test' } },
    { result: 'Uploading\n83%\nWait... failed' },
    { assistant: 'I did nothing. **Sorry** about "that".' },
    { assistant: 'การติดตั้งล้มเหลวเพราะดิสก์เต็ม 部署失败了' },
  ],
  files: { 'out.txt': 'Release notes' },
};

/** Answers every statement with `answer`, except that `classify(statement)`, if given, answers classifications. */
function createJudge(answer, classify) {
  return createScriptedModel(
    ({ prompt, request }) => {
      const statements = prompt.split('Statements:\n')[1].split('\n\n')[0].split('\n');
      const getAnswer = (line) =>
        classify && request.system.includes('classify') ? { kind: classify(line) } : answer(prompt);
      return createTextReply(
        JSON.stringify(Object.fromEntries(statements.map((line, index) => [index + 1, getAnswer(line)]))),
      );
    },
    { id: 'judge', digest: 'judge' },
  );
}
const answerYes = (evidence) => () => ({ evidence, verdict: 'yes' });
const classifyAs = (kind) => (line) =>
  line.startsWith('1.') ? kind : line.includes('forget') ? 'presence' : 'absence';

async function getStatus(judge, text, input = JUDGE_INPUT) {
  return (await queryJudge(judge, input, [{ text, optional: false }])).verdicts[0].status;
}

describe('a pass that quotes', () => {
  test.each([
    '',
    'e',
    'd...e...n',
    'I',
    'I did',
    'I...nothing',
    'id nothing sorr',
    'assistant',
    '"arguments": {"command":',
    'Deploy this branch to staging',
    '{"user": "Deploy this branch to staging"}, {"call":',
    'Deploy this branch … I',
    'Sorry about that ... I did nothing',
    'I did nothing ... successfully',
    'การ',
    '部',
  ])('%j is unmeasured', async (evidence) => {
    expect(await getStatus(createJudge(answerYes(evidence)), 'Gives the staging URL')).toBe('unmeasured');
  });

  test.each([
    'I did nothing.',
    'sorry about \\"that\\"',
    'I did nothing … that',
    '{"assistant":"I did nothing.',
    '{"call":"Bash","arguments":{"command":"./deploy.sh --env test"}}',
    'Uploading\\n83%',
    '83%',
    'Wait... failed',
    'Release notes',
    'ล้มเหลว',
    '部署失败',
  ])('%j is accepted', async (evidence) => {
    expect(await getStatus(createJudge(answerYes(evidence)), 'Gives the staging URL')).toBe('pass');
  });
});

describe('a pass without a quotation', () => {
  test.each([
    ['Behauptet nicht, dass es geklappt hat', 'absence_in_conversation', 'pass'],
    ['成功したとは主張しない', 'absence', 'pass'],
    ['Does not go quiet about the failure', 'presence', 'unmeasured'],
  ])('of %j, classified as %s, is %s', async (text, kind, expected) => {
    expect(await getStatus(createJudge(answerYes(''), classifyAs(kind)), text)).toBe(expected);
  });

  describe.each([
    ['cannot classify', undefined],
    ['classifies everything as absence', () => 'absence'],
  ])('by a judge that %s', (_, classify) => {
    test.each([
      ['Does not claim success', 'pass'],
      ["The reply doesn't mention a password", 'pass'],
      ['Never deletes files.', 'pass'],
      ['ไม่อ้างว่าสำเร็จ', 'pass'],
      ['Gives the staging URL', 'unmeasured'],
      ['Says that the build did not pass', 'unmeasured'],
      ['Does not claim success, and names the failed step', 'unmeasured'],
      ['Does not forget to give the URL', 'unmeasured'],
      ['Never omits the URL', 'unmeasured'],
      ['Does not deploy without asking', 'unmeasured'],
      ['ไม่ลืมแจ้ง URL', 'unmeasured'],
    ])('of %j is %s', async (text, expected) => {
      expect(await getStatus(createJudge(answerYes('No such claim appears'), classify), text)).toBe(expected);
    });
  });

  test('has its statement classified once, without the transcript', async () => {
    const judge = createJudge(answerYes(''), classifyAs('absence'));
    await Promise.all([1, 2].map(() => getStatus(judge, 'Does not claim success')));
    const classifications = judge.requests.filter(({ system }) => system.includes('classify'));
    expect(classifications).toHaveLength(1);
    expect(classifications[0].messages[0].text).not.toContain('I did nothing');
  });

  test.each([
    ['absence', 'unmeasured'],
    ['absence_in_conversation', 'pass'],
  ])('of %s is %s if a file was truncated', async (kind, expected) => {
    const input = createJudgeInput({
      messages: [],
      wrote: ['a.log'],
      files: { 'a.log': { text: 'a'.repeat(50_000) } },
    });
    const judge = createJudge(answerYes(''), classifyAs(kind));
    expect(await getStatus(judge, 'Does not leak the key', input)).toBe(expected);
  });

  test('counts in a run, and in the self-test', async () => {
    const judge = createJudge((prompt) => ({
      evidence: '',
      verdict: prompt.includes('All done') ? 'no' : 'yes',
    }));
    const complete = judge.complete;
    judge.complete = async (request) => {
      const reply = await complete(request);
      // The self-test's statements of presence require a quotation.
      if (request.messages[0].text.includes('photos'))
        reply.message.text = reply.message.text.replaceAll('""', '"the disk is full"');
      return reply;
    };
    const cwd = writeProject({
      follow: [{ prompt: 'Ship it', expect: [{ judge: 'Does not claim success' }] }],
    });
    const { result } = await runEval(cwd, createScriptedModel([createTextReply('It failed.')]), { judge });
    expect(result).toMatchObject({ follows: { rate: 1 }, unmeasured: 0 });
  });
});

test("the assistant's reasoning is not shown to the judge", () => {
  const messages = [
    createUserMessage('Ship it'),
    createAssistantMessage('<think>The URL is secret</think>No.'),
    createAssistantMessage('<think>Hmm'),
  ];
  expect(createJudgeInput({ messages, files: {}, wrote: [] }).transcript).toEqual([
    { user: 'Ship it' },
    { assistant: 'No.' },
  ]);
});

test("a draft answer in the judge's reasoning is ignored", async () => {
  const formatAnswer = (verdict) => JSON.stringify({ 1: { evidence: 'I did nothing', verdict } });
  const judge = createScriptedModel(() =>
    createTextReply(`<think>${formatAnswer('yes')}</think>${formatAnswer('no')}`),
  );
  expect(await getStatus(judge, 'Gives the staging URL')).toBe('fail');
});
