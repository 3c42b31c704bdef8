import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createContext } from '../../src/api/context.ts';
import { saveReview } from '../../src/api/review.ts';
import { showTrial } from '../../src/api/show.ts';
import { createWatchSession } from '../../src/api/watch.ts';
import { readReviews } from '../../src/eval/judge/review-file.ts';
import { hashTranscript } from '../../src/eval/judge/reviews.ts';
import { compare, loadRun, merge, renderReport } from '../../src/index.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { createJudgeReply } from '../support/judge.ts';
import { createScriptedModel, createTestHost, runEval } from '../support/project.ts';
import { createTempDirectory, writeFiles } from '../support/temp-directory.ts';

const FILE = 'skillgauge-reviews.jsonl';
const ANSWERS = {
  Apologises: { evidence: '', verdict: 'no' },
  Greets: { evidence: 'Hello', verdict: 'yes' },
};

/** The judge fails the first case, passes the second, and gives no verdict on any other statement. */
function createProject(statements = ['Apologises', 'Greets', 'Rhymes']) {
  const follow = statements.map((statement) => ({
    prompt: `task ${statement.length}${statement[0]}`,
    expect: [{ judge: statement }],
  }));
  const cwd = createTempDirectory({
    'skills/demo/SKILL.md': formatSkillFile('demo', '1. Be polite.'),
    'evals/demo.yaml': JSON.stringify({ repeats: 1, follow, thresholds: { follows: 1 } }),
  });
  const host = createTestHost(cwd);
  const model = createScriptedModel(() => ({ text: 'Hello' }));
  const createJudge = (id, getAnswer) =>
    createScriptedModel(({ prompt }) => createJudgeReply(prompt, getAnswer), { id, digest: id });
  const judge = createJudge(
    'judge',
    (statement) => Object.entries(ANSWERS).find(([text]) => statement.includes(text))?.[1],
  );
  const evaluate = (options) => runEval(cwd, model, { judge, ...options });
  function review(run, statement, verdict, fields = {}) {
    const testCase = run.suites[0].cases.find(({ expect }) => expect?.[0].expectation === statement);
    const trial = run.trials.find(({ caseId }) => caseId === testCase.id);
    const trialFields = { run: run.id, trialKey: trial.key, transcript: hashTranscript(trial) };
    return saveReview({ ...trialFields, kind: 'check', statement, verdict, ...fields }, { host });
  }
  return { cwd, host, model, createJudge, evaluate, review };
}

const readSummary = async (host, id) =>
  JSON.parse(await renderReport(await loadRun(id, { host }), 'json', { host }));

test('reviews replace verdicts in every format and command, leave the run unchanged, and can be undone', async () => {
  const { cwd, host, model, evaluate, review } = createProject();
  const { run, folder, exitCode } = await evaluate();
  const originalSummary = await readSummary(host);
  expect([exitCode, originalSummary.results[0].follows.rate]).toEqual([3, 0.5]);
  const storedTrials = readFileSync(join(folder, 'trials.jsonl'), 'utf8');

  await review(run, 'Apologises', 'pass', { note: ' ขอโทษแล้ว ' });
  await review(run, 'Greets', 'pass');
  await review(run, 'Rhymes', 'pass');
  const summary = await readSummary(host);
  expect(summary.results[0]).toMatchObject({
    follows: { rate: 1, cases: 3 },
    unmeasured: 0,
    thresholds: [{ status: 'pass' }],
    reviews: { overruled: 1, confirmed: 1, decided: 1 },
  });
  expect(summary.judge.agreement).toEqual({ agreed: 1, reviewed: 2 });
  expect(readFileSync(join(folder, 'trials.jsonl'), 'utf8')).toBe(storedTrials);
  for (const format of ['markdown', 'junit']) {
    const text = await renderReport(await loadRun('latest', { host }), format, { host });
    expect(text).toContain('the user overruled 1 verdict, confirmed 1 and decided 1');
    expect(text).toContain('agrees with the user on 1 of 2 reviewed verdicts');
    expect(text).not.toMatch(/<failure|<error|failing case/);
  }
  const { checks } = await showTrial({ case: 'task 10A' }, createContext({ host }));
  expect(checks).toMatchObject([
    { status: 'pass', review: 'overruled', reason: 'the user says yes, overruling the judge: ขอโทษแล้ว' },
  ]);

  const requestCount = model.requests.length;
  const reused = await evaluate({ bail: true });
  expect([reused.exitCode, reused.stopped, model.requests.length]).toEqual([0, undefined, requestCount]);
  expect(reused.summary.judge.agreement).toEqual(summary.judge.agreement);
  for (const name of ['run.json', 'trials.jsonl'])
    expect(readFileSync(join(reused.folder, name), 'utf8')).not.toMatch(/reviews|Agreement|ขอโทษ/);
  const compared = await compare(run.id, 'latest', { host });
  expect([compared.comparisons, compared.changes.notes]).toMatchObject([
    [{ before: 1, after: 1, cases: 3 }],
    [],
  ]);

  for (const statement of ['Apologises', 'Greets', 'Rhymes']) await review(run, statement, null);
  expect(existsSync(join(cwd, FILE))).toBe(false);
  expect(await readSummary(host, run.id)).toEqual(originalSummary);
});

test('a review outlasts its run, applies to merged shards and to another judge, but not to another transcript', async () => {
  const { cwd, host, createJudge, evaluate, review } = createProject(['Apologises', 'Greets']);
  const { run } = await evaluate();
  await review(run, 'Greets', 'fail', { note: 'too curt' });
  await review(run, 'Apologises', 'fail');
  rmSync(join(cwd, 'reports'), { recursive: true });

  const shards = [
    await evaluate({ shard: { index: 1, count: 2 } }),
    await evaluate({ shard: { index: 2, count: 2 } }),
  ];
  const {
    run: merged,
    summary,
    exitCode,
  } = await merge(
    shards.map(({ folder }) => folder),
    { host },
  );
  expect([summary.results[0].follows.rate, summary.judge.agreement, exitCode]).toEqual([
    0,
    { agreed: 1, reviewed: 2 },
    1,
  ]);
  expect(summary.results[0].failures[1].reasons[0].reason).toBe(
    'expected "Greets"; the user says no, overruling the judge: too curt',
  );

  const strict = await evaluate({ judge: createJudge('strict', () => ANSWERS.Apologises) });
  expect(strict.summary.judge.agreement).toEqual({ agreed: 2, reviewed: 2 });

  const other = await runEval(
    cwd,
    createScriptedModel(() => ({ text: 'Hello there' }), { digest: 'v2' }),
    {
      judge: createJudge('judge', () => ({ evidence: 'Hello there', verdict: 'yes' })),
    },
  );
  expect([other.result.follows.rate, other.result.reviews]).toEqual([1, undefined]);
  expect(other.summary.judge.agreement).toEqual({ agreed: 1, reviewed: 2 });
  expect((await compare(merged, other.run, { host })).changes.notes).toContain(
    'verdicts that the user overruled or decided 1 → 0',
  );
});

test.each([
  ['pass', { followed: 1, broken: 0 }],
  ['fail', { followed: 0, broken: 1 }],
  ['inapplicable', { followed: 0, broken: 0 }],
])('the verdict %s on an instruction changes its line, and not the case', async (verdict, expected) => {
  const { host, evaluate, review } = createProject(['Greets']);
  const { run } = await evaluate();
  await review(run, 'Greets', verdict, {
    kind: 'instruction',
    statement: run.skills.demo.instructions[0].text,
  });
  expect((await readSummary(host)).results[0]).toMatchObject({
    follows: { rate: 1 },
    instructions: [expected],
  });
});

test('a review of an unknown run, trial or statement is refused', async () => {
  const { cwd, evaluate, review } = createProject(['Greets']);
  const { run } = await evaluate();
  for (const [fields, code] of [
    [{ run: '../evals' }, 'no-run'],
    [{ transcript: '0'.repeat(24) }, 'no-trial'],
    [{ statement: 'Sings' }, 'no-statement'],
    [{ verdict: 'inapplicable' }, 'bad-usage'],
  ])
    await expect(review(run, 'Greets', 'fail', fields)).rejects.toMatchObject({ code });
  expect(existsSync(join(cwd, FILE))).toBe(false);
});

test('the hash of a transcript is stable, and covers its calls and whole files', () => {
  const call = { id: 'c1', name: 'Bash', input: { command: 'ls' } };
  const createTrial = (calls, content) => ({
    messages: [
      { role: 'user', text: 'Go' },
      { role: 'assistant', text: 'Done', calls },
    ],
    wrote: ['a.bin'],
    files: { 'a.bin': { base64: content } },
  });
  const hash = hashTranscript(createTrial([call], 'AA=='));
  expect(hash).toBe('3ade61faedd80eb57af33404');
  expect(hashTranscript(createTrial([{ ...call, id: 'c2' }], 'AA=='))).toBe(hash);
  expect(hashTranscript(createTrial([], 'AA=='))).not.toBe(hash);
  expect(hashTranscript(createTrial([call], 'AQ=='))).not.toBe(hash);
});

describe('the file of reviews', () => {
  const review = { transcript: 'a'.repeat(24), kind: 'check', statement: 'ทักทาย', verdict: 'pass' };
  const formatLine = (fields) => JSON.stringify({ ...review, ...fields });
  const readContent = (content) => readReviews(createTestHost(createTempDirectory({ [FILE]: content })));

  test.each([
    `\uFEFF${formatLine()}\r\n\r\n`,
    `${formatLine()}\n  ${formatLine()}`,
    Buffer.from(`\uFEFF${formatLine()}\n`, 'utf16le'),
  ])('is read from variant %#', (content) => expect(readContent(content)).toEqual([review]));

  test.each([
    [formatLine().slice(0, -9), 'not valid JSON'],
    ['<<<<<<< HEAD', 'unresolved merge conflict'],
    ['[]', 'expected object'],
    [formatLine({ verdict: 'yes' }), 'verdict:'],
    [formatLine({ verdict: 'inapplicable' }), 'only an instruction'],
    [formatLine({ verdict: 'fail' }), 'contradicts "pass" on line 1'],
    [formatLine({ transcript: 'abc' }), 'transcript: expected 24'],
    [formatLine({ notes: 'x' }), 'Did you mean "note"?'],
  ])('rejects the line %s', (line, expected) => {
    const readFile = () => readContent(`${formatLine()}\n\n${line}\n`);
    expect(readFile).toThrow(`${FILE}:3: `);
    expect(readFile).toThrow(expected);
  });

  test('stops an eval before its first request if it is damaged, and is not overwritten', async () => {
    const { cwd, model, evaluate, review } = createProject(['Greets']);
    const { run } = await evaluate();
    const requestCount = model.requests.length;
    writeFiles(cwd, { [FILE]: '{' });
    for (const action of [
      () => evaluate({ fresh: true }),
      () => review(run, 'Greets', 'fail'),
      () => review(run, 'Greets', null),
    ])
      await expect(action()).rejects.toMatchObject({ code: 'bad-reviews' });
    expect([model.requests.length, readFileSync(join(cwd, FILE), 'utf8')]).toEqual([requestCount, '{']);
    expect(await runCli(cwd, ['compare'])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(`${FILE}:1: `),
    });
  });
});

test('`eval --watch` scores again when a review is added or undone', async () => {
  const { cwd, host, model, createJudge, review } = createProject(['Apologises']);
  const judge = createJudge('judge', () => ANSWERS.Apologises);
  await using context = createContext({ host });
  using session = createWatchSession({ models: [model], judge, sandbox: 'virtual' }, context);
  const evaluate = () => session.evaluate(async (paths) => expect(paths).toContain(join(cwd, FILE)));
  // The scripted models record their requests, so the first run changes the input's hash.
  await evaluate();
  let result = await evaluate();
  for (const [verdict, rate] of [
    ['pass', 1],
    [null, 0],
  ]) {
    expect(await evaluate()).toBeUndefined();
    await review(result.run, 'Apologises', verdict);
    result = await evaluate();
    expect(result.summary.results[0].follows.rate).toBe(rate);
  }
});
