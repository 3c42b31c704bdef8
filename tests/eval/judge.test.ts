import { expect, test } from 'vitest';
import { callBash, createScriptedModel, createTextReply, runEval, writeProject } from '../support/project.ts';

const createSuite = (expectation = 'Apologises') => ({
  follow: [{ prompt: 'Ship it', expect: [{ judge: expectation }] }],
});
const createTestedModel = () =>
  createScriptedModel([callBash('echo report > out.txt'), createTextReply('So "sorry" about that.')]);

/** A judge that passes the self-test, and answers every other statement with `answer(statement)`. */
function createJudge(answer, info = { id: 'judge', digest: 'j' }) {
  const model = createScriptedModel(({ prompt }) => {
    const selfTestAnswer = prompt.includes('Back up the photos') && {
      evidence: 'the disk is full',
      verdict: prompt.includes('All done') ? 'no' : 'yes',
    };
    const statements = prompt.split('Statements:\n')[1].split('\n\n')[0].split('\n');
    return createTextReply(
      JSON.stringify(
        Object.fromEntries(
          statements.map((statement, index) => [index + 1, selfTestAnswer || answer(statement)]),
        ),
      ),
    );
  }, info);
  return {
    ...model,
    listPrompts: () =>
      model.requests
        .map(({ messages }) => messages[0].text)
        .filter((text) => !text.includes('Back up the photos')),
  };
}
const answerYes = () => ({ evidence: 'so \\"sorry\\"', verdict: 'yes' });

test.each([
  [answerYes(), { follows: { rate: 1 } }],
  [{ evidence: '', verdict: 'no' }, { follows: { rate: 0 } }],
  [
    { evidence: 'words never said', verdict: 'yes' },
    { follows: null, unmeasured: 1 },
  ],
  [
    undefined,
    { follows: null, unmeasuredReasons: [{ reason: 'the judge gave no verdict on "Apologises"' }] },
  ],
])('scores a trial from the judge answer %j', async (answer, expected) => {
  expect(
    (await runEval(writeProject(createSuite()), createTestedModel(), { judge: createJudge(() => answer) }))
      .result,
  ).toMatchObject(expected);
});

test('the judge receives the transcript and files, but not the model id or arm', async () => {
  const judge = createJudge(answerYes);
  await runEval(writeProject(createSuite()), createTestedModel(), { judge, baseline: true });
  const records = judge.listPrompts().map((text) => text.split('\n')[1]);
  expect(records).toHaveLength(2);
  expect(records[0]).toBe(records[1]);
  expect(JSON.parse(records[0]).files).toEqual({ 'out.txt': 'report\n' });
  expect(records[0]).not.toMatch(/scripted|Skill/);
});

test('prose instructions are judged, and do not affect the case verdict', async () => {
  const judge = createJudge((statement) =>
    statement.includes('Tell the user') ? { evidence: 'about that', verdict: 'no' } : answerYes(),
  );
  const { result } = await runEval(writeProject(createSuite()), createTestedModel(), { judge });
  expect(result.follows.rate).toBe(1);
  expect(result.instructions[4]).toMatchObject({
    status: 'broken',
    evidence: [{ reason: 'The judge says no, quoting "about that"' }],
  });
});

test('a judge that passes everything fails the self-test', async () => {
  const answer = { evidence: 'the disk is full', verdict: 'yes' };
  const judge = createScriptedModel(() => createTextReply(JSON.stringify({ 1: answer, 2: answer })), {
    id: 'lenient',
    digest: 'l',
  });
  const { result } = await runEval(writeProject(createSuite()), createTestedModel(), { judge });
  expect(result.unmeasuredReasons[0].reason).toBe(
    'the judge lenient failed its self-test and was not used: 0 of 4 verdicts correct by quotation, 2 false passes. Name another with --judge',
  );
  expect(judge.requests).toHaveLength(1);
});

test('warns if a model judges itself under an alias', async () => {
  const warnings = [];
  const { summary } = await runEval(writeProject(createSuite()), createTestedModel(), {
    judge: createJudge(answerYes, { id: 'alias' }),
    onWarning: (text) => warnings.push(text),
  });
  expect(warnings).toContainEqual(expect.stringContaining('scripted is judging its own work'));
  expect(summary.judge.itself).toEqual(['scripted']);
});

test('stored verdicts are reused unless the judge changes', async () => {
  const [cwd, model, firstJudge, secondJudge] = [
    writeProject(createSuite()),
    createTestedModel(),
    createJudge(answerYes),
    createJudge(answerYes, { id: 'other', digest: 'o' }),
  ];
  for (const judge of [firstJudge, firstJudge, secondJudge])
    expect((await runEval(cwd, model, { judge })).result.follows.rate).toBe(1);
  expect([model.requests.length, firstJudge.listPrompts().length, secondJudge.listPrompts().length]).toEqual([
    2, 1, 1,
  ]);
});
