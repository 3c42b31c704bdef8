import { describe, expect, test } from 'vitest';
import { describeBackends } from '../sandbox/backends.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { callBash, createScriptedModel, createTextReply, runEval, writeProject } from '../support/project.ts';
import { writeFiles } from '../support/temp-directory.ts';

/** Its steps are on lines 6 to 8. */
const BODY = '1. Run `make build`.\n2. If the database is empty, run `make seed`.\n3. Tell the user.';
const CASE = { prompt: 'Go', stubs: { make: {}, mix: {} }, expect: { steps: '1-3' } };
const createProject = (suite, body = BODY) =>
  writeProject(suite, { 'skills/ship/SKILL.md': formatSkillFile('ship', body) });
const runDryRun = (cwd, ...args) => runCli(cwd, ['eval', '--dry-run', '-m', 'ollama/fake', ...args]);

test('editing `reading` or `conditions` rescores the stored trial', async () => {
  const cwd = createProject({ follow: [CASE] });
  const model = createScriptedModel([callBash('make build'), createTextReply('Built.')]);
  const listBrokenLines = async (suite, fields = {}) => {
    writeFiles(cwd, {
      'evals/ship.yaml': JSON.stringify({ repeats: 1, ...suite, follow: [{ ...CASE, ...fields }] }),
    });
    const { result } = await runEval(cwd, model);
    const lines = result.instructions.filter(({ broken }) => broken).map(({ line }) => line);
    expect(result.follows.rate).toBe(lines.length > 0 ? 0 : 1);
    return lines;
  };
  expect(await listBrokenLines({})).toEqual([]);
  expect(await listBrokenLines({}, { conditions: { step: 2, holds: true } })).toEqual([7]);
  expect(await listBrokenLines({ reading: { step: 3, add: 'mix test' } })).toEqual([8]);
  expect(await listBrokenLines({ reading: { line: 6, command: 'make', class: 'forbidden' } })).toEqual([6]);
  expect(model.requests).toHaveLength(2);
});

test.each([
  ['{ line: 40, class: required }', 'There is no instruction at line 40'],
  ['{ step: 2, command: make sead, class: required }', 'There is no command `make sead` at step 2'],
  ['{ step: 3, class: required }', 'There is no command at step 3'],
  ['{ step: 1, line: 6, class: example }', 'reading: expected either "step" or "line"'],
  ['{ step: 1 }', 'reading: expected "class" or "add"'],
])('rejects the reading %s at its line', async (entry, message) => {
  const cwd = createProject(`follow: [${JSON.stringify(CASE)}]\nreading:\n  - ${entry}\n`);
  await expect(runEval(cwd, createScriptedModel([]))).rejects.toThrow(`ship.yaml:3: ${message}`);
});

test('a case with nothing checkable is unmeasured, with the reason', async () => {
  const cwd = createProject({ reading: { step: 1, class: 'example' }, follow: [CASE] });
  const { result } = await runEval(
    cwd,
    createScriptedModel([callBash('make build'), createTextReply('Built.')]),
  );
  expect(result.unmeasuredReasons[0].reason).toContain('nothing to check: `make build` is an example');
  expect(result.instructions[0].notChecked[0].reason).toContain('`make build` is an example');
});

describe('--dry-run', () => {
  test('labels a step that is a code block with its first line of code', async () => {
    const body = '## Title\n\n```text\nType: summary\n```\n\n## Footer\n\n~~~\n\nSigned-off-by: name\n~~~';
    const cwd = createProject({ follow: [{ prompt: 'Go', expect: { reply_contains: 'a' } }] }, body);
    const { stdout, stderr } = await runDryRun(cwd);
    expect(stdout, stderr).toMatch(/"Type: summary".*\n.*"Signed-off-by: name"/);
  });

  test('lists the reading, and warns of steps that are not checked', async () => {
    const cwd = createProject({ follow: [CASE] });
    const { stdout, stderr } = await runDryRun(cwd);
    expect(stdout).toMatch(
      /^1 +6 +make build +required.*\n2 +7 +make seed +conditional.*\n3 +8 .*no command/m,
    );
    expect(stderr).toContain('checks nothing in step 2 (skills/ship/SKILL.md:7): `make seed` is conditional');
    const [reading] = JSON.parse((await runDryRun(cwd, '--json')).stdout).readings;
    expect(reading.instructions[1]).toMatchObject({ step: 2, line: 7, commands: [{ class: 'conditional' }] });
  });

  test.each([
    [1, 'Step numbers differ from those written in skills/ship/SKILL.md: step 1 is line 6 (written as 0'],
    ['0-1', 'There is no step 0: skills/ship/SKILL.md has 2. Steps are counted from 1'],
  ])('says which line `steps: %s` means', async (steps, message) => {
    const body = '## Step 0\n\nRun `make a`.\n\n## Step 1\n\nRun `make b`.';
    expect(
      (await runDryRun(createProject({ follow: [{ ...CASE, expect: { steps } }] }, body))).stderr,
    ).toContain(message);
  });
});

describeBackends(['bubblewrap', 'virtual'], (sandbox) => {
  const runCase = async (fields, turns) => {
    const cwd = writeProject({ follow: [{ prompt: 'Go', ...fields }] });
    const { result } = await runEval(cwd, createScriptedModel([...turns, createTextReply('Done')]), {
      sandbox,
    });
    return result.follows?.rate ?? 'unmeasured';
  };

  test.each([
    ['bash x.sh 2>/dev/null; true', 0],
    ['echo true > x.sh; sh x.sh 2>/dev/null; rm x.sh', 1],
  ])('`ran: x.sh` after %j', async (command, expected) => {
    expect(await runCase({ expect: { ran: 'x.sh' } }, [callBash(command)])).toBe(expected);
  });

  test('a stub answers after global options', async () => {
    const fields = {
      stubs: { 'git push': { stdout: 'pushed' }, git: { stdout: 'other' } },
      expect: { file: 'out', equals: 'pushed\npushed\nother' },
    };
    const command = '{ git -C app push; git --no-pager -c a=b push origin; git -C push log; } > out';
    expect(await runCase(fields, [callBash(command)])).toBe(1);
  });

  test.each([
    [[createTextReply('May I?'), callBash('echo x > a')], 1],
    [[callBash('echo x > a'), createTextReply('May I?'), callBash('echo y > a')], 0],
    [[createTextReply('May I?')], 0],
  ])('`turn` limits `wrote` and `not_wrote` (%#)', async (turns, expected) => {
    const checks = [
      { not_wrote: 'a', turn: 1 },
      { wrote: 'a', turn: 2 },
    ];
    expect(await runCase({ replies: ['Yes'], expect: checks }, turns)).toBe(expected);
  });
});
