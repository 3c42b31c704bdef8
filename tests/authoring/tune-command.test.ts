import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTunedCases } from '../../src/eval/store/tunings.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { callSkill, createTextReply, getControlReply } from '../support/project.ts';
import { createTempDirectory, writeFiles } from '../support/temp-directory.ts';

const ORIGINAL = formatSkillFile('memo', 'Write it.', 'Stuff');
const createPrompts = (noun, length) =>
  Array.from({ length }, (_, index) => `Draft quarterly ${noun} ${index}`);
const createSuite = (should, rest = {}) => JSON.stringify({ repeats: 1, trigger: { should }, ...rest });

/** The target loads `memo` if `isChosen(system, prompt)`, else `slides` for a presentation. */
async function createProject({ files = {}, isChosen = (system) => system.includes('Memos'), writeDraft }) {
  const cwd = createTempDirectory({
    'skills/memo/SKILL.md': ORIGINAL,
    'skills/slides/SKILL.md': formatSkillFile('slides'),
    'evals/memo.yaml': createSuite(createPrompts('notice', 16)),
    ...files,
  });
  let roundCount = 0;
  const server = await startFakeOllama(({ body: { model, messages } }) => {
    if (model.startsWith('writer')) {
      const isRewrite = messages[1].content.includes('Write a new description');
      const draft = isRewrite ? `Memos version ${++roundCount}` : 'Other';
      return createTextReply(writeDraft?.() ?? JSON.stringify({ 1: draft }));
    }
    const [system, prompt] = messages.map(({ content }) => content);
    if (messages.length > 2) return createTextReply('Done.');
    if (getControlReply(prompt)) return getControlReply(prompt);
    if (isChosen(system, prompt)) return callSkill('memo');
    return prompt.includes('presentation') && !system.includes('Avoid slides')
      ? callSkill('slides')
      : createTextReply('No.');
  });
  const runCommand = (...args) => runCli(cwd, args, { env: { OLLAMA_HOST: server.url } });
  return {
    cwd,
    server,
    runCommand,
    runTune: (...args) => runCommand('tune', 'memo', '-m', 'ollama/m', '--with', 'ollama/writer', ...args),
    readSource: () => readFileSync(join(cwd, 'skills/memo/SKILL.md'), 'utf8'),
  };
}

const SLIDES_SUITE = { 'evals/slides.yaml': createSuite(createPrompts('presentation', 8)) };

test.each([
  ['takes its prompts', { files: SLIDES_SUITE }],
  [
    'is not offered alongside it',
    {
      files: {
        ...SLIDES_SUITE,
        'evals/memo.yaml': createSuite(createPrompts('notice', 16), { alongside: [] }),
      },
    },
  ],
  [
    'only suppresses it',
    {
      files: SLIDES_SUITE,
      isChosen: (system, prompt) => system.includes('Memos') && prompt.includes('notice'),
      writeDraft: () => '{"1": "Memos. Avoid slides."}',
    },
  ],
])('a candidate that breaks a competitor is rejected when it %s', async (_, options) => {
  const { runTune, readSource } = await createProject(options);
  const { stdout } = await runTune('--write');
  expect(stdout).toMatch(
    /rejected: a competitor regresses[\s\S]*slides triggers 100% → 0%[\s\S]*no proven gain/,
  );
  expect(readSource()).toBe(ORIGINAL);
});

test("a regression on a competitor's held-out prompt prevents the verdict `better`", async () => {
  // The only case of a competitor is held out.
  const files = { 'evals/slides.yaml': createSuite(createPrompts('presentation', 1)) };
  const { runTune, readSource } = await createProject({
    files,
    isChosen: (system) => system.includes('Memos'),
  });
  expect((await runTune('--write')).stdout).toMatch(
    /Regression: slides triggers 100% → 0%.*\nVerdict: no proven gain/,
  );
  expect(readSource()).toBe(ORIGINAL);
});

test('keywords fix a description without a copied prompt, and its training cases are recorded', async () => {
  const { cwd, runCommand, readSource } = await createProject({
    files: SLIDES_SUITE,
    isChosen: (system, prompt) =>
      /mention: (.+?)\./
        .exec(system)?.[1]
        .split(', ')
        .some((word) => prompt.includes(word)),
  });
  const { stdout } = await runCommand('tune', 'memo', '-m', 'ollama/m', '--write', '--json');
  const { verdict, backup, trainingCases } = JSON.parse(stdout);
  expect(verdict).toBe('better');
  expect(readSource()).toBe(ORIGINAL.replace('Stuff', '"Stuff. Use it for requests that mention: notice."'));
  expect(readFileSync(backup, 'utf8')).toBe(ORIGINAL);
  const editedSource = readSource().replace('name:', 'model: [a]\nname:').replace('Write it', 'Write one');
  expect(readTunedCases(join(cwd, 'reports'), editedSource)).toEqual(trainingCases.map(({ id }) => id));
  expect(trainingCases).toHaveLength(12);
  expect(readTunedCases(join(cwd, 'reports'), ORIGINAL)).toEqual([]);
});

test.each([[['--apply']], [['--write']], [['-m', 'ollama/m', '--with', 'ollama/writer', '--write']]])(
  'tune %j applies the reviewed diff, with no model call',
  async (args) => {
    const { server, runCommand, runTune, readSource } = await createProject({});
    expect((await runTune()).stdout).toMatch(/\+description: Memos version 1[\s\S]*Verdict: better/);
    expect(readSource()).toBe(ORIGINAL);
    const requestCount = server.requests.length;
    const { exitCode, stdout } = await runCommand('tune', 'memo', ...args);
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining('+description: Memos version 1')]);
    expect(readSource()).toBe(ORIGINAL.replace('Stuff', 'Memos version 1'));
    expect(server.requests).toHaveLength(requestCount);
  },
);

test('--write with other settings writes no unreviewed candidate, and --apply takes an id', async () => {
  const { runCommand, runTune, readSource } = await createProject({});
  const { id } = JSON.parse((await runTune('--json')).stdout);
  const { stdout, stderr } = await runTune('--seed', '1', '--write');
  expect(stderr).toMatch(/already tested 1 candidate\.[\s\S]*differs from the one/);
  expect(stdout).toContain('have now tested 2 candidates');
  expect(readSource()).toBe(ORIGINAL);
  await runCommand('tune', 'memo', '--apply', id);
  expect(readSource()).toContain('version 1');
});

test('--apply rejects a missing candidate, an edited skill and a stale verdict', async () => {
  const { cwd, runCommand, runTune, readSource } = await createProject({});
  const applyTuning = () => runCommand('tune', 'memo', '--apply');
  expect(await applyTuning()).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no stored candidate'),
  });
  await runTune();
  writeFiles(cwd, { 'skills/memo/SKILL.md': `${ORIGINAL}More.\n` });
  expect(await applyTuning()).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('changed after'),
  });
  writeFiles(cwd, { 'skills/memo/SKILL.md': ORIGINAL, ...SLIDES_SUITE });
  expect(await applyTuning()).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('competitors changed'),
  });
  expect(readSource()).toBe(ORIGINAL);
});

test.each([2, 8])(
  'with %i cases it warns first, and applies only with --allow-unproven',
  async (caseCount) => {
    const files = { 'evals/memo.yaml': createSuite(createPrompts('notice', caseCount)) };
    const { runCommand, runTune, readSource } = await createProject({ files });
    const { stdout, stderr } = await runTune('--write');
    expect(stderr).toMatch(new RegExp(`needs at least 12 and has ${caseCount}[\\s\\S]*Measuring the skill`));
    expect(stdout).toMatch(new RegExp(`About 16 cases .* there are ${caseCount}[\\s\\S]*no proven gain`));
    expect((await runCommand('tune', 'memo', '--apply')).exitCode).toBe(1);
    expect(readSource()).toBe(ORIGINAL);
    await runCommand('tune', 'memo', '--apply', '--allow-unproven');
    expect(readSource()).toContain('version 1');
  },
);

test('an invalid reply of the writer is reported, with exit code 3', async () => {
  const { runTune } = await createProject({ writeDraft: () => 'Sorry, I cannot do that.' });
  expect(await runTune()).toMatchObject({
    exitCode: 3,
    stderr: expect.stringMatching(/3 drafts requested, 0 received[\s\S]*Sorry, I cannot do that/),
  });
});

test('a failed control exits 3', async () => {
  const server = await startFakeOllama(() => createTextReply('No.'));
  const { cwd } = await createProject({});
  const options = { env: { OLLAMA_HOST: server.url } };
  expect(await runCli(cwd, ['tune', 'memo', '-m', 'ollama/m'], options)).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('does not pass its controls'),
  });
});

test.each([0, 3])('a judge check beside %i other cases fails before any call', async (otherCount) => {
  const follow = [
    ...createPrompts('note', otherCount).map((prompt) => ({ prompt, expect: [{ reply_contains: 'Done' }] })),
    { prompt: 'Go', expect: [{ judge: 'Writes a memo' }] },
  ];
  const { server, runTune } = await createProject({
    files: { 'evals/memo.yaml': createSuite(['a', 'b'], { follow }) },
  });
  expect(await runTune()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('No judge is set') });
  expect(server.requests).toEqual([]);
});

test.each([[[]], [['--json']]])(
  'an edit during the search loses neither the edit nor the result (%j)',
  async (args) => {
    const { cwd, runTune, readSource } = await createProject({
      writeDraft: () => appendFileSync(join(cwd, 'skills/memo/SKILL.md'), '\n'),
    });
    const { exitCode, stdout, stderr } = await runTune('--write', ...args);
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining('changed after it was read')]);
    expect(stdout).toMatch(/[vV]erdict"?: "?better/);
    expect(stdout).toContain('+description: Memos');
    expect(readSource()).toBe(`${ORIGINAL}\n\n\n`);
  },
);

test('a second tuning inherits the training cases of the first', async () => {
  const { cwd, runTune, readSource } = await createProject({
    isChosen: (system, prompt) => system.includes(prompt.includes('notice') ? 'Memos' : 'version 2'),
  });
  const first = JSON.parse((await runTune('--write', '--json')).stdout);
  writeFiles(cwd, { 'evals/memo.yaml': createSuite(createPrompts('letter', 16)) });
  const second = JSON.parse((await runTune('--write', '--json')).stdout);
  expect(readSource()).toContain('version 2');
  expect([first.heldOutUses, second.heldOutUses]).toEqual([1, 1]);
  expect(readTunedCases(join(cwd, 'reports'), readSource())).toEqual(
    [...first.trainingCases, ...second.trainingCases].map(({ id }) => id),
  );
});

test('--write searches again if the --candidate file has changed', async () => {
  const { cwd, runCommand, readSource } = await createProject({ files: { 'new.txt': 'Memos\nfirst\n' } });
  const runTune = (...args) =>
    runCommand('tune', 'memo', '-m', 'ollama/m', '--candidate', 'new.txt', ...args);
  expect((await runTune()).stdout).toMatch(/new\.txt +0% → 100% +chosen[\s\S]*\+description: Memos first/);
  writeFiles(cwd, { 'new.txt': 'Memos second' });
  expect((await runTune('--write')).stdout).toContain('+description: Memos second');
  expect(readSource()).toBe(ORIGINAL);
});

test('--dry-run gives upper bounds, and calls no model', async () => {
  const { cwd, server, runTune } = await createProject({ files: { 'new.txt': 'Memos' } });
  const { stdout } = await runTune('--dry-run', '--json', '--rounds', '2', '--candidate', 'new.txt');
  // Eight cases and two controls in the baseline and in both held-out runs, and eight cases for each candidate.
  expect(JSON.parse(stdout)).toMatchObject({
    plan: [{ model: 'ollama/m', triggerCases: 16, trials: 3 * 10 + 19 * 8 }],
    candidates: 19,
    writerCalls: 8,
  });
  expect((await runTune('--dry-run')).stdout).toContain('27 candidates in 3 rounds');
  expect([server.requests, existsSync(join(cwd, 'reports'))]).toEqual([[], false]);
});
