import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { formatRate } from '../../src/eval/data/number-format.ts';
import { formatSkillFile } from '../support/cli.ts';
import { callSkill } from '../support/project.ts';
import { createWorkbenchHarness, NO_BROWSER, waitUntil } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
const SUITE = `repeats: 1
trigger:
  should: [Greet Ann, Greet Bo, Welcome Cy]
  should_not: [Add two numbers]
follow:
  - prompt: Greet Di
    fixtures: [names.txt]
    expect:
      - reply_contains: Hello
`;
const FILES = {
  'skills/greet/SKILL.md': formatSkillFile(
    'greet',
    'Say hello.',
    'Greets a person. Use when asked to greet.',
  ),
  'skills/greet/notes.txt': 'Be brief.\n',
  'evals/greet.yaml': SUITE,
  'evals/names.txt': 'Di\n',
  'skills/thai/SKILL.md': formatSkillFile('thai', 'Reply.', 'สรุปรายงาน <img src=x onerror=alert(1)> 議事録'),
  'skills/broken/SKILL.md': '---\nname: broken\ndescription: [a\nname: "x\n---\nBody.\n',
  'evals/thai.yaml': 'trigger:\n  should: [a]\n  shuold_not: [b]\n',
  'evals/fixtures/target/SKILL.md': formatSkillFile('target'),
  'evals/fixtures/competitor/SKILL.md': formatSkillFile('competitor'),
  'evals/other.yaml': 'skill: ./fixtures/target\ntrigger:\n  should: [a]\n',
  'evals/orphan.yaml': 'skill: absent\ntrigger:\n  should: [a]\n',
  '.claude/skills/mine/SKILL.md': formatSkillFile('mine'),
  '.home/.claude/skills/mine/SKILL.md': formatSkillFile('mine'),
};
const script = ({ prompt, step, model }) =>
  step === 0 && (prompt.startsWith('Greet') || model === 'eager') ? callSkill('greet') : { text: 'Hello' };

let workbench;
let results;
const getPath = (name) => join(workbench.directory, `skills/${name}/SKILL.md`);
const readResults = async () => (await workbench.callRoute('readLibraryRates')).results[getPath('greet')];
async function runEval(args) {
  const { stdout, stderr } = await workbench.runCli([
    'eval',
    'greet',
    '--json',
    '--sandbox',
    'virtual',
    ...args,
  ]);
  expect(stdout, stderr).toContain('"results"');
  return JSON.parse(stdout).results;
}

beforeAll(async () => {
  workbench = await startWorkbench({ files: FILES, script });
  results = await runEval(['-m', 'oai/plain', '-m', 'oai/eager']);
});

test('lists installed, authored and targeted skills, but no fixture', async () => {
  const skills = await workbench.callRoute('listLibrarySkills');
  expect(
    skills.map(({ name, scope, isShadowed }) => `${name} ${scope}${isShadowed ? ' shadowed' : ''}`),
  ).toEqual([
    'broken project',
    'extract-and-save built-in',
    'greet project',
    'mine project',
    'mine user shadowed',
    'target project',
    'thai project',
  ]);
});

test('reports the findings of `lint`, and the suites that cannot be used', async () => {
  const { checks, warnings } = await workbench.callRoute('checkLibrary');
  const { diagnostics } = JSON.parse((await workbench.runCli(['lint', 'skills', '--json'])).stdout);
  const describeFinding = ({ line, rule, severity }) => `${line} ${rule} ${severity}`;
  const findings = ['broken', 'greet', 'thai'].flatMap((name) => checks[getPath(name)].findings);
  expect(findings.map(describeFinding)).toEqual(diagnostics.map(describeFinding));
  expect(checks[getPath('greet')].caseCounts).toEqual({ trigger: 4, follow: 1 });
  expect(checks[getPath('thai')].suiteErrors).toEqual([expect.stringContaining('thai.yaml:3')]);
  expect(warnings).toEqual([expect.stringContaining('orphan.yaml:1')]);
});

test.each([
  ['skills/greet/SKILL.md', (text) => `${text}Smile.\n`, 'skills/greet/SKILL.md'],
  ['skills/greet/notes.txt', () => 'Be long.\n', 'skills/greet/notes.txt'],
  ['evals/names.txt', () => 'Eve\n', 'evals/greet.yaml'],
  ['skills/new/SKILL.md', () => formatSkillFile('new'), 'the competitor new (added)'],
  ['evals/greet.yaml', (text) => text.replace('Ann', 'Eve'), 'evals/greet.yaml'],
  ['skills/thai/SKILL.md', (text) => text.replace('議事録', 'minutes'), 'the description of thai'],
  ['skills/thai/SKILL.md', (text) => `${text}More.\n`, undefined],
])(
  'an edit of %s determines whether rates are stale, until it is reverted (%#)',
  async (file, edit, expected) => {
    workbench.writeFiles({ [file]: edit(FILES[file]) });
    const editedResults = await readResults();
    const { runs } = await workbench.callRoute('readSkillVerdicts', { path: getPath('greet') });
    if (file in FILES) workbench.writeFiles({ [file]: FILES[file] });
    else rmSync(dirname(join(workbench.directory, file)), { recursive: true });
    expect(Object.values(runs).map(({ staleness }) => staleness)).toEqual([
      expected && expect.stringContaining(expected),
    ]);
    expect(editedResults.map(({ changed }) => changed)).toEqual(Array(4).fill(expected));
    expect((await readResults()).filter(({ changed }) => changed)).toEqual([]);
  },
);

describe.skipIf(NO_BROWSER)('the view', () => {
  const listNames = (page) => page.locator('.library-name').allTextContents();

  test('shows the rates of the CLI’s JSON, and marks them stale after a save elsewhere', async () => {
    const page = await workbench.openPage();
    const names = { fires: 'trigger rate', falseFires: 'false-positive rate', follows: 'follow rate' };
    expect(results.map(({ fires }) => fires.rate)).toEqual([2 / 3, 1]);
    for (const result of results)
      for (const [metric, name] of Object.entries(names)) {
        const link = page.getByRole('link', {
          name: `greet on ${result.model}: ${name} ${formatRate(result[metric])}`,
        });
        const icon = { 'oai/plain fires': '! ', 'oai/eager falseFires': '✗ ' }[`${result.model} ${metric}`];
        await expect
          .poll(() => link.textContent())
          .toBe(`${icon ?? ''}${Math.round(result[metric].rate * 100)}%`);
      }
    await page.locator('.library-rates a[tabindex="0"]').press('ArrowDown');
    await expect.poll(() => page.locator(':focus').getAttribute('title')).toContain('false-positive rate');
    workbench.writeFiles({ 'skills/greet/SKILL.md': `${FILES['skills/greet/SKILL.md']}Smile.\n` });
    await page.getByText('Stale. Changed: SKILL.md').waitFor();
    workbench.writeFiles({ 'skills/greet/SKILL.md': FILES['skills/greet/SKILL.md'] });
  });

  test('keeps the search, filters and order in the URL', async () => {
    const page = await workbench.openPage('#/library?sort=fires');
    const expectNames = (expected) => waitUntil(async () => expect(await listNames(page)).toEqual(expected));
    await waitUntil(async () => expect((await listNames(page))[0]).toBe('greet'));
    await page.getByLabel('Status').selectOption('broken');
    await expectNames(['broken', 'thai']);
    await page.getByLabel('Search skills').fill('議事録 รายงาน');
    await page.reload();
    await expectNames(['thai']);
    await page.getByText('<img src=x onerror=alert(1)>').waitFor();
    await page.getByLabel('Scope').selectOption('user');
    await page.getByRole('heading', { name: 'No skill matches' }).waitFor();
    await page.goBack();
    await expectNames(['thai']);
  });

  test('opens a broken SKILL.md at its line, and creates a skill from a template', async () => {
    const page = await workbench.openPage();
    await page
      .getByRole('row', { name: 'broken' })
      .getByRole('link', { name: / Line \d+:/ })
      .click();
    await page.getByText('description: [a').first().waitFor();
    expect(page.url()).toMatch(/skills\/broken\/SKILL\.md&line=\d+$/);

    await page.getByRole('link', { name: 'Library' }).first().click();
    await page.getByRole('button', { name: 'New skill' }).click();
    await page.getByLabel('Example requests').fill('変換して\nConvert this');
    await page.getByRole('radio', { name: 'script' }).check();
    await page.reload();
    for (const [name, message] of [
      ['My Skill', 'such as "my-skill"'],
      ['greet', 'already exists'],
    ]) {
      await page.getByLabel('Name', { exact: true }).fill(name);
      await page.keyboard.press('Enter');
      await page.getByText(message).waitFor();
    }
    await page.getByLabel('Name', { exact: true }).fill('convert');
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'convert', level: 1 }).waitFor();
    expect(readFileSync(getPath('convert'), 'utf8')).toContain('scripts/');
    expect(readFileSync(join(workbench.directory, 'evals/convert.yaml'), 'utf8')).toContain('変換して');
  });
});

test('a later run replaces only the kinds and models that it ran, and a corrupt run is reported', async () => {
  const [firstRun] = new Set((await readResults()).map(({ run }) => run));
  await runEval(['-m', 'oai/plain', '--only', 'trigger']);
  workbench.writeFiles({ 'reports/2099-01-01-000000/run.json': '{' });
  const replaced = (await readResults()).filter(({ run }) => run !== firstRun);
  expect(replaced).toMatchObject([{ model: 'oai/plain', kind: 'trigger' }]);
  expect(await readResults()).toHaveLength(4);
  expect((await workbench.callRoute('readLibraryRates')).warnings).toEqual([
    expect.stringContaining('corrupt'),
  ]);
});

test('a run of only some cases is not stale', async () => {
  rmSync(join(workbench.directory, 'reports/2099-01-01-000000'), { recursive: true, force: true });
  await runEval(['-m', 'oai/plain', '--case', 'Greet Ann']);
  const [latest] = await readResults();
  expect([latest.caseCount, latest.changed]).toEqual([1, undefined]);
});

test('lists a SKILL.md that cannot be read', async () => {
  rmSync(getPath('broken'));
  symlinkSync('absent.md', getPath('broken'));
  expect((await workbench.callRoute('listLibrarySkills'))[0]).toMatchObject({
    name: 'broken',
    scope: 'project',
  });
  expect((await workbench.callRoute('checkLibrary')).checks[getPath('broken')].findings).toMatchObject([
    { rule: 'unreadable', severity: 'error' },
  ]);
});
