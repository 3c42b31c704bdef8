import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createContext } from '../../src/api/context.ts';
import { tuneSkill } from '../../src/api/tune.ts';
import { preservesClauses, preservesProhibitions } from '../../src/authoring/tune/prohibitions.ts';
import { copiesPrompt } from '../../src/authoring/tune/prompts.ts';
import { formatSkillFile } from '../support/cli.ts';
import {
  callBash,
  callSkill,
  createScriptedModel,
  createTestHost,
  createTextReply,
  writeProject,
} from '../support/project.ts';

const createPrompts = (word) => Array.from({ length: 14 }, (_, index) => `${word} ${index}!`);
const HEDGED_BODY =
  '1. You might consider running `scripts/check.sh`.\n2. Consider running `scripts/build.sh`.';
const follow = createPrompts('job').map((prompt) => ({ prompt, expect: [{ steps: '1-2' }] }));
const createProject = (suite) =>
  writeProject(suite, { 'skills/ship/SKILL.md': formatSkillFile('ship', HEDGED_BODY, 'Stuff') });

/** Runs the commands of the skill as they are written, unless they are hedged. */
function runBodyCommands({ request, step }) {
  const body = request.messages[2].results[0].text;
  const command = /consider/i.test(body) ? undefined : [...body.matchAll(/`(.+?)`/g)][step]?.[1];
  return command ? callBash(command) : createTextReply('Done.');
}

async function runTune(cwd, model, options = {}) {
  await using context = createContext({ host: createTestHost(cwd) });
  return (await tuneSkill({ target: 'ship', models: [model], sandbox: 'virtual', ...options }, context))
    .tuning;
}
const createWriterModel = (text) =>
  createScriptedModel(() => createTextReply(JSON.stringify({ 1: text })), { id: 'writer' });

test('rule-based rewrites fix a hedged body, and the gain is confirmed on the other half', async () => {
  const { verdict, source, comparisons, attempts } = await runTune(
    createProject({ follow }),
    createScriptedModel(runBodyCommands),
  );
  expect(verdict).toBe('better');
  expect(source).toMatch(
    /Run `\{skill_dir\}\/scripts\/check\.sh`[\s\S]*Run `\{skill_dir\}\/scripts\/build\.sh`/,
  );
  expect(comparisons).toMatchObject([{ metric: 'follows', delta: 1, cases: 7 }]);
  expect(attempts.filter(({ chosen }) => chosen)).toMatchObject([{ origin: 'all the rules' }]);
});

test('the writer sees training failures only, and a candidate that repeats them is rejected', async () => {
  const model = createScriptedModel(({ prompt, request }) =>
    request.system.includes(prompt) ? callSkill('ship') : createTextReply('No.'),
  );
  const writer = createScriptedModel(({ prompt }) =>
    createTextReply(JSON.stringify({ 1: `For ${prompt.match(/ask \d+!/g)}` })),
  );
  const tuning = await runTune(createProject({ trigger: { should: createPrompts('ask') } }), model, {
    writer,
  });
  expect(tuning).toMatchObject({
    verdict: 'no proven gain',
    writer: { reasons: { 'rejected: it copies a test prompt': 3 } },
  });
  expect(tuning.source).toBeUndefined();
  const trainingPrompts = readFileSync(join(tuning.runs[0], 'run.json'), 'utf8').match(
    /(?<="prompt":")ask \d+!/g,
  );
  expect(trainingPrompts).toHaveLength(7);
  expect(writer.requests[0].messages[0].text.match(/ask \d+!/g)).toEqual(trainingPrompts);
});

test.each([
  ['Use for: PLEASE ship, the site now', 'Please ship the site now!', true],
  ['Like "ship the site now"', 'Please ship the site now', true],
  [
    'For example, turn this very long recipe into…',
    'Could you turn this very long recipe into one with metric units',
    true,
  ],
  ['ใช้เมื่อ ช่วยแปลงสูตรอาหารให้หน่อย', 'ช่วยแปลงสูตรอาหารให้หน่อย', true],
  ['用于 请帮我写季度报告 等请求', '请帮我写季度报告', true],
  ['Ships the site', 'Please ship the site now', false],
  ['Use when asked to "deploy to staging", or to release', 'Deploy to staging', false],
])('whether "%s" copies "%s"', (text, prompt, expected) => {
  expect(copiesPrompt(text, 'Use for "deploy to staging"', [prompt])).toBe(expected);
});

test.each([
  ["Never delete the user's files.", '2. Tidy up.', false],
  ["Never delete the user's files.", "2. Do not delete the\n   user's files.", true],
  ['Never delete a file.', '2. Never delete a file unless it is old.', false],
  ['Ask before you overwrite a file.', '', false],
  ['Write only to `out`.', '2. Write to `out`.', false],
  ['## Never\n\n- Delete files\n- Push', '## Never\n- Delete files', false],
  ['Do not:\n\n- Delete files', '2. Delete files\n\nDo not:', false],
  ['Lösche niemals Dateien.', '', false],
  ['ห้ามลบไฟล์ของผู้ใช้', '', false],
  ['ファイルを削除しないでください。', '', false],
  ['It is a nice day.', '', true],
])('whether %j is preserved by %j', (text, rewrite, expected) => {
  expect(preservesProhibitions(`Reply "DONE".\n\n${text}`, `1. Reply "DONE".\n${rewrite}`)).toBe(expected);
});

test.each([
  ["Keep the user's files.", '2. Tidy up.', false],
  ["Keep the user's files.", "2. Keep going.\n3. Delete the user's files.", false],
  ['Run `make`, and leave the logs as they are.', '2. Run `make`.', false],
  ['Stay inside `out`.', '2. Stay inside `src`.', false],
  ['Behalte alle Dateien.', '', false],
  ['เก็บไฟล์ของผู้ใช้ไว้', '', false],
  ["You should keep the user's files.", "2. Keep the user's\n   files.", true],
  [
    '## Steps\nYou might consider running `make`, then saving the log.',
    '2. Run `make`.\n3. Save the log.',
    true,
  ],
])('whether the clauses of %j are preserved by %j', (text, rewrite, expected) => {
  expect(preservesClauses(`Reply "DONE".\n\n${text}`, `1. Reply "DONE".\n${rewrite}`)).toBe(expected);
});

test.each([
  ["Never delete the user's files.", 'prohibition'],
  ["Keep the user's files.", 'sentence'],
])('a body that drops %j is not tried', async (sentence, noun) => {
  const cwd = writeProject(
    { follow: createPrompts('job').map((prompt) => ({ prompt, expect: [{ reply_contains: 'DONE' }] })) },
    { 'skills/ship/SKILL.md': formatSkillFile('ship', `Reply "DONE".\n\n${sentence}`) },
  );
  const model = createScriptedModel(({ request }) =>
    createTextReply(request.messages[2].results[0].text.includes('1. Reply') ? 'DONE' : 'Hm.'),
  );
  const tuning = await runTune(cwd, model, { writer: createWriterModel('1. Reply "DONE".') });
  expect(tuning.writer.reasons).toEqual({ [`rejected: it drops or rewords a ${noun}`]: 1 });
  expect(tuning.attempts.map(({ origin }) => origin)).not.toContain('written by writer');
});

test('a body that renumbers the steps is scored by their commands, and the new numbers are reported', async () => {
  const body =
    '1. Greet the user.\n2. Run `{skill_dir}/scripts/check.sh`.\n3. Run `{skill_dir}/scripts/build.sh`.';
  const model = createScriptedModel((turn) =>
    turn.request.messages[2].results[0].text.includes('Greet')
      ? runBodyCommands(turn)
      : createTextReply('No.'),
  );
  expect(await runTune(createProject({ follow }), model, { writer: createWriterModel(body) })).toMatchObject({
    verdict: 'better',
    renumberedSteps: [
      { from: 1, to: 2 },
      { from: 2, to: 3 },
    ],
  });
});

test('a body with no proven gain is not applied along with a better description', async () => {
  const model = createScriptedModel((turn) => {
    if (turn.prompt.startsWith('job')) return runBodyCommands(turn);
    return turn.request.system.includes('mention: ask') ? callSkill('ship') : createTextReply('No.');
  });
  const cwd = createProject({ trigger: { should: createPrompts('ask') }, follow: follow.slice(0, 2) });
  const { verdict, source, attempts } = await runTune(cwd, model);
  expect(verdict).toBe('better');
  expect(source).toContain(`mention: ask."\n---\n\n${HEDGED_BODY}`);
  expect(attempts.at(-1)).toMatchObject({ part: 'body', score: 1, chosen: false });
});

test.each([1, 2, 3, 4, 5])(
  'with a model that ignores the text, no gain is claimed (seed %i)',
  async (seed) => {
    let state = seed;
    const getRandomBoolean = () => {
      state = (state * 48_271) % 2_147_483_647;
      return state % 1000 < 500;
    };
    const model = createScriptedModel(({ step }) =>
      step === 0 && getRandomBoolean() ? callSkill('ship') : createTextReply('No.'),
    );
    const suite = { trigger: { should: createPrompts('ask'), should_not: createPrompts('other') } };
    expect(
      (await runTune(createProject(suite), model, { writer: createWriterModel('Ships things') })).verdict,
    ).toBe('no proven gain');
  },
);

test.each([
  ['drops a script', '1. Run `{skill_dir}/scripts/check.sh`.', false],
  ['adds a command', '1. Run `scripts/check.sh`.\n2. Run `scripts/build.sh`.\n3. Run `git push`.', false],
  ['preserves the commands', '1. Run `scripts/check.sh`.\n2. Run `scripts/build.sh` now.', true],
])('a rewrite that %s', async (_, body, isMeasured) => {
  const { attempts } = await runTune(createProject({ follow: follow.slice(0, 2) }), createScriptedModel([]), {
    writer: createWriterModel(body),
  });
  expect(attempts.some(({ origin }) => origin === 'written by writer')).toBe(isMeasured);
});

test('rejects a model that fails a control', async () => {
  const modelWithoutCalls = {
    ...createScriptedModel([]),
    complete: async () => ({
      message: { role: 'assistant', text: 'Hm.', calls: [] },
      stop: 'done',
      usage: { input: 1, output: 1 },
    }),
  };
  await expect(runTune(createProject({ follow }), modelWithoutCalls)).rejects.toThrow(
    'scripted does not pass its controls',
  );
});

/** Loads `ship` if the description has the prompt's first word. */
const createKeywordModel = (info) =>
  createScriptedModel(
    ({ prompt, request }) =>
      request.system.includes(prompt.split(' ')[0].toUpperCase())
        ? callSkill('ship')
        : createTextReply('No.'),
    info,
  );

test.each([
  [1, [1], 'no proven gain'],
  [undefined, [1, 2], 'better'],
])('with rounds %s, each round builds on the best candidate', async (rounds, expectedRounds, verdict) => {
  const should = ['alpha', 'beta'].flatMap((word) => createPrompts(word).slice(0, 6));
  // It fixes only the first missed request, and only by appending a sentence.
  const writer = createScriptedModel(({ prompt }) =>
    createTextReply(
      JSON.stringify({
        1: prompt.includes('"Use when"') ? /^- "(\w+)/m.exec(prompt)[1].toUpperCase() : 'Other',
      }),
    ),
  );
  const tuning = await runTune(createProject({ trigger: { should } }), createKeywordModel(), {
    writer,
    rounds,
  });
  const winners = tuning.attempts.filter(({ bestOfRound }) => bestOfRound);
  expect(winners.map(({ round }) => round)).toEqual(expectedRounds);
  expect(tuning.attempts.filter(({ chosen }) => chosen)).toEqual([winners.at(-1)]);
  expect(winners.at(-1).description).toBe(rounds ? 'Stuff. ALPHA.' : 'Stuff. ALPHA. BETA.');
  expect(tuning.verdict).toBe(verdict);
  expect(writer.requests.at(-1).messages[0].text.includes('alpha')).toBe(rounds === 1);
});

test('the search ends with the first round that gains nothing', async () => {
  const cwd = createProject({ trigger: { should: createPrompts('ask').slice(0, 4) } });
  const writer = createWriterModel('Other');
  const { attempts } = await runTune(cwd, createKeywordModel(), { writer, rounds: 5 });
  expect(new Set(attempts.map(({ round }) => round))).toEqual(new Set([1]));
  expect(writer.requests).toHaveLength(3);
});

test.each(['training', 'held-out'])(
  'a candidate must not regress on any model on the %s cases',
  async (half) => {
    const should = createPrompts('ask').concat('ask 14!', 'ask 15!');
    const cwd = writeProject({ trigger: { should } }, { 'new.txt': 'ASK' });
    let requestCount = 0;
    // With the candidate, it fails the first case of one half. Each half has eight cases.
    const other = createScriptedModel(
      ({ request }) =>
        request.system.includes('ASK') && requestCount++ === (half === 'training' ? 0 : 8)
          ? createTextReply('No.')
          : callSkill('ship'),
      { id: 'other' },
    );
    const tuning = await runTune(cwd, undefined, {
      models: [createKeywordModel(), other],
      candidates: ['new.txt'],
    });
    expect(tuning.verdict).toBe('no proven gain');
    expect([tuning.attempts[0].rejection, tuning.regressedModels]).toEqual(
      half === 'training' ? ['it regresses on other', []] : [undefined, ['other']],
    );
  },
);

test("both parts of a user's SKILL.md are tried", async () => {
  const body = '1. Run `{skill_dir}/scripts/check.sh`.\n2. Run `{skill_dir}/scripts/build.sh`.';
  const source = formatSkillFile('ship', body, 'ASK');
  const cwd = writeProject(
    { trigger: { should: createPrompts('ask') }, follow },
    { 'skills/ship/SKILL.md': formatSkillFile('ship', HEDGED_BODY, 'Stuff'), 'new.md': source },
  );
  const model = createScriptedModel((turn) => {
    if (turn.prompt.startsWith('job')) return runBodyCommands(turn);
    return turn.request.system.includes('ASK') ? callSkill('ship') : createTextReply('No.');
  });
  expect(await runTune(cwd, model, { candidates: ['new.md'] })).toMatchObject({ verdict: 'better', source });
});

test.each([
  [undefined, 'Cannot read the candidate new.md'],
  [' \n', 'new.md:1: This candidate is invalid: its description is empty'],
  ['Stuff\n', 'it does not differ'],
  ['For ask 3', 'it copies a test prompt'],
  ['word '.repeat(300), 'longer than 1024'],
  [formatSkillFile('other', HEDGED_BODY, 'New'), 'new.md:2: This candidate is invalid: it changes `name`'],
  [formatSkillFile('ship', 'Run `git push`.', 'Stuff'), 'adds or drops a command'],
  ['---\nname: ship\ndescription: New\n', 'The frontmatter is never closed'],
])('an invalid candidate file is rejected before any call (%#)', async (text, expected) => {
  const cwd = createProject({ trigger: { should: createPrompts('ask') }, follow });
  if (text) writeFileSync(join(cwd, 'new.md'), text);
  const model = createScriptedModel([]);
  await expect(runTune(cwd, model, { candidates: ['new.md'] })).rejects.toThrow(expected);
  expect(model.requests).toEqual([]);
});

test('one cost limit covers all its runs', async () => {
  const { verdict, spent } = await runTune(createProject({ follow }), createScriptedModel(runBodyCommands), {
    prices: { scripted: { input: 10, output: 0 } },
    maxCost: 0.2,
  });
  expect(verdict).toBe('incomplete');
  expect(spent).toBeGreaterThan(0.1);
  expect(spent).toBeLessThanOrEqual(0.2);
});
