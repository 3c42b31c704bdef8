import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import { callSkill } from '../support/project.ts';
import { createWorkbenchHarness, NO_BROWSER, waitUntil } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();

const SHIP_SUITE = `# Cases from tickets
trigger:
    should:
    - 'Ship it'   # ticket 1

    - Ship a <b>box</b>
    should_not: [ Old ]
follow:
- prompt: Ship the site
  setup:   git init
  expect:
  - reply_contains: shipped # required
`.replaceAll('\n', '\r\n');

const FILES = {
  'skillgauge.yaml': 'models: [oai/good]\nrepeats: 1\nprices: { oai/good: { input: 0, output: 0 } }\n',
  ...Object.fromEntries(
    ['ship', 'notes', 'broken', 'untested', 'multi'].map((name) => [
      `skills/${name}/SKILL.md`,
      formatSkillFile(name),
    ]),
  ),
  'evals/ship.yaml': SHIP_SUITE,
  'evals/notes.yaml': 'trigger:\n  should:\n    - Take notes\n    - メモを取って\n',
  'evals/broken.yaml': 'trigger:\n  should:\n    - Go\n  shoud_not: [Stop]\n',
  'evals/multi.yaml': 'trigger:\n  should: [Native]\n',
  'skills/multi/evals/evals.json': JSON.stringify({
    skill_name: 'multi',
    evals: [{ id: 1, prompt: 'Imported', expectations: ['It is polite'] }],
  }),
};

describe.skipIf(NO_BROWSER)('the Cases tab', () => {
  let workbench;
  const delayedReply = Promise.withResolvers();
  beforeAll(async () => {
    const script = async ({ prompt }) => {
      if (prompt === 'Delayed') await delayedReply.promise;
      return prompt === 'Take notes' ? callSkill('notes') : { text: 'Sorry.' };
    };
    workbench = await startWorkbench({ files: FILES, script });
  });
  const readFile = (path) => readFileSync(join(workbench.directory, path), 'utf8');
  async function openCases(name) {
    const page = await workbench.openPage(
      `#/skill?tab=cases&path=${join(workbench.directory, 'skills', name, 'SKILL.md')}`,
    );
    const panel = page.getByRole('tabpanel', { name: 'Cases' });
    return {
      page,
      panel,
      clickButton: (buttonName) => panel.getByRole('button', { name: buttonName, exact: true }).click(),
    };
  }

  test('adds, edits, moves and deletes cases, and keeps the other bytes of the file', async () => {
    const { page, panel, clickButton } = await openCases('ship');
    await clickButton('Delete: Old');
    await panel.getByText('Add near misses').waitFor();
    await clickButton('Move to should not trigger: Ship a <b>box</b>');
    await panel
      .getByRole('rowgroup', { name: 'Should not trigger' })
      .getByText('Ship a <b>box</b>')
      .waitFor();

    await clickButton('Add case: should trigger');
    await page.getByLabel('Prompt').fill('ส่งขึ้นเว็บ: now');
    await page.reload();
    await clickButton('Add case');
    await panel.getByRole('rowheader', { name: 'ส่งขึ้นเว็บ: now' }).waitFor();

    await clickButton('Edit: Ship the site');
    await page.getByLabel('Name', { exact: true }).fill('Release');
    await page.getByLabel('Value of check 1').fill('live');
    await clickButton('Add check');
    await page.getByLabel('Type of check 2').selectOption('reply_matches');
    await page.getByLabel('Value of check 2').fill('(');
    await clickButton('Apply');
    await page.getByRole('dialog').getByRole('alert').getByText('reply_matches:').waitFor();
    await page.getByLabel('Value of check 2').fill('v\\d');
    await clickButton('Apply');
    await panel
      .getByRole('rowheader', { name: /Release.*reply_matches/ })
      .getByText('setup', { exact: true })
      .waitFor();

    expect(readFile('evals/ship.yaml')).toBe(SHIP_SUITE);
    await clickButton('Save');
    const expected = `# Cases from tickets
trigger:
    should:
    - 'Ship it'   # ticket 1
    - "ส่งขึ้นเว็บ: now"

    should_not:
      - Ship a <b>box</b>
follow:
- prompt: Ship the site
  setup:   git init
  expect:
  - reply_contains: live # required
  - reply_matches: v\\d
  name: Release
`;
    await waitUntil(() => expect(readFile('evals/ship.yaml')).toBe(expected.replaceAll('\n', '\r\n')));
  });

  test('shows the latest results, and edits the intended case after the file changes on disk', async () => {
    const { page, panel, clickButton } = await openCases('notes');
    await workbench.runCli(['eval', 'notes']);
    await panel
      .getByRole('row', { name: 'Take notes' })
      .getByRole('link', { name: 'oai/good: 1 of 1 passed' })
      .waitFor();

    await clickButton('Edit: Take notes');
    workbench.writeFiles({
      'evals/notes.yaml': FILES['evals/notes.yaml'].replace('    -', '    - Inserted\n    -'),
      'skills/notes/SKILL.md': formatSkillFile('notes', 'Changed.'),
    });
    await panel.getByText('Inserted').waitFor();
    await page.getByLabel('Prompt').fill('Take minutes');
    await clickButton('Apply');
    await clickButton('Save');
    await waitUntil(() =>
      expect(readFile('evals/notes.yaml')).toContain('- Inserted\n    - Take minutes\n    - メモ'),
    );

    await panel.getByRole('link', { name: 'oai/good: 0 of 1 passed, stale' }).click();
    await page.locator('.turn.model').getByText('Sorry.').waitFor();
  });

  test("a trigger case's result is stale once its `instead` changes", async () => {
    const [target, path] = ['skills/rival/SKILL.md', 'evals/rival.yaml'].map((file) =>
      join(workbench.directory, file),
    );
    const formatSuite = (instead) =>
      JSON.stringify({ trigger: { should_not: [{ prompt: 'Take notes', instead }] } });
    workbench.writeFiles({
      'skills/rival/SKILL.md': formatSkillFile('rival'),
      'evals/rival.yaml': formatSuite('notes'),
    });
    await workbench.runCli(['eval', 'rival']);
    const results = await workbench.callRoute('listCaseResults', { target });
    for (const instead of ['notes', 'ship', undefined]) {
      const { rows } = await workbench.callRoute('inspectSuite', {
        target,
        path,
        text: formatSuite(instead),
      });
      const result = results.find(({ caseId }) => caseId === rows[0].id);
      expect(result?.checksHash === rows[0].checksHash).toBe(instead === 'notes');
    }
  });

  test('Run saves the open suite, even if its text on disk names another skill', async () => {
    const suite = join(workbench.directory, 'evals/detached.yaml');
    const formatSuite = (name) => `{ skill: ../skills/${name}, trigger: { should: [Take notes] } }`;
    workbench.writeFiles({
      'skills/lone/SKILL.md': formatSkillFile('lone'),
      'evals/detached.yaml': formatSuite('absent'),
    });
    const { page, panel } = await openCases('lone');
    await page.goto(`${page.url()}&suite=${suite}&suiteView=text`);
    await panel.getByRole('textbox', { name: 'evals/detached.yaml' }).fill(formatSuite('lone'));
    await page.getByRole('button', { name: 'Run', exact: true }).click();
    await page.getByText('Finished', { exact: true }).waitFor();
    expect(readFile('evals/detached.yaml')).toBe(formatSuite('lone'));
  });

  test("shows the trials that end after a run's header is written", async () => {
    workbench.writeFiles({
      'skills/slow/SKILL.md': formatSkillFile('slow'),
      'evals/slow.yaml': 'trigger: { should: [Immediate], should_not: [Delayed] }',
    });
    const { panel } = await openCases('slow');
    const evaluation = workbench.runCli(['eval', 'slow']);
    await panel.getByRole('link', { name: 'oai/good: 0 of 1 passed' }).waitFor();
    delayedReply.resolve();
    await evaluation;
    await panel.getByRole('link', { name: 'oai/good: 1 of 1 passed' }).waitFor();
  });

  test('an invalid suite opens as text with its line, and is checked as it is typed', async () => {
    const { panel, clickButton } = await openCases('broken');
    const problems = panel.getByRole('list', { name: 'Suite problems' });
    await problems.getByText(/Line 4.*Did you mean "should_not"/).waitFor();
    const editor = panel.getByRole('textbox', { name: 'evals/broken.yaml' });
    for (const [text, expected] of [
      ['trigger:\n  should: [Go\n', /Line \d.*Flow sequence/],
      ['trigger:\n  should: [Go]\n  should_not: [Go]\n', /Line 3.*listed both/],
      ['follow:\n  - prompt: Go\n    expect: [steps: 9]\n', /Line 2.*There is no step 9/],
    ]) {
      await editor.fill(text);
      await problems.getByText(expected).waitFor();
    }
    await editor.fill('trigger:\n  should: [Fixed]\n');
    await problems.waitFor({ state: 'detached' });
    await clickButton('Save');
    await clickButton('Table');
    await panel.getByRole('rowheader', { name: 'Fixed' }).waitFor();
    await waitUntil(() => expect(readFile('evals/broken.yaml')).toBe('trigger:\n  should: [Fixed]\n'));
  });

  test('a skill with no suite gets one', async () => {
    const { panel, clickButton } = await openCases('untested');
    await clickButton('Create a suite');
    await panel
      .getByRole('button', { name: /^Edit: / })
      .first()
      .waitFor();
    expect(readFile('evals/untested.yaml')).toContain('skill: ../skills/untested');
  });

  test("of several suites, one in another tool's format has a read-only table and an editable text", async () => {
    const { panel, clickButton } = await openCases('multi');
    await panel.getByText('judge: It is polite').waitFor();
    await expect.poll(() => panel.getByRole('button', { name: /^(Edit|Add case)/ }).count()).toBe(0);
    await clickButton('Text');
    await panel.getByRole('textbox').fill(FILES['skills/multi/evals/evals.json'].replace('polite', 'brief'));
    await clickButton('Table');
    await panel.getByText('judge: It is brief').waitFor();
    await expect
      .poll(() => panel.getByRole('option').allTextContents())
      .toEqual(['…/evals/evals.json', 'evals/multi.yaml']);
    await panel.getByRole('combobox', { name: 'Suite' }).selectOption({ label: 'evals/multi.yaml' });
    await panel.getByRole('button', { name: 'Edit: Native' }).waitFor();

    const input = { target: 'skills/multi/SKILL.md', path: '../outside.yaml', text: '' };
    await expect(workbench.callRoute('inspectSuite', input)).rejects.toMatchObject({
      code: 'forbidden-path',
    });
  });
});
