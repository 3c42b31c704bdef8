import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compareRuns } from '../../src/eval/compare/compare.ts';
import { writeComparison, writeReport } from '../../src/eval/report/write.ts';
import { readRun } from '../../src/eval/store/read.ts';
import { ModelError } from '../../src/runtime/models/model-error.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { callBash, callSkill, createTextReply } from '../support/project.ts';
import { createPageOpener, NO_BROWSER } from './browser.ts';
import { createModel, createProject, range, respond } from './runs.ts';

const openPage = createPageOpener();
const expectText = (locator) => expect.poll(() => locator.innerText());
const getButton = (within, name) => within.getByRole('button', { name }).first();
const getPane = (page, index) => page.locator('.pane').nth(index);
const getPaneName = (page, index) => getPane(page, index).getAttribute('aria-label');
const failRequest = () => Promise.reject(new ModelError('unavailable', 'Down.'));
const isBaseline = ({ request }) => !request.system.includes('Does demo');
const openRun = async ({ run, folder }) => (await openPage(await writeReport(run, folder))).page;
const follow = [{ prompt: 'task', expect: [{ reply_contains: 'Done' }] }];

describe.skipIf(NO_BROWSER)('the page of a run', () => {
  test('has one count for a collision, and its transcripts say what was counted', async () => {
    const { evaluate } = createProject({
      'skills/greet/SKILL.md': formatSkillFile('greet'),
      'evals/greet.yaml': 'repeats: 1\ntrigger: { should_not: [load greet 1, load greet 2] }',
    });
    const suite = { trigger: { should_not: ['load greet 0', 'nothing'] } };
    const page = await openRun(await evaluate({ suite }));
    await expectText(page.locator('.routing .notes')).toContain('greet was loaded in 3 of 4 trials');
    const cell = getButton(page, '3 trials that expected no specific skill loaded greet');
    await expectText(cell).toBe('✗ 3');
    await cell.click();
    await page.getByLabel('Case', { exact: true }).selectOption({ label: '✗ load greet 0' });
    await expectText(getPane(page, 0)).toMatch(/✗ Loaded greet first.*case of demo/s);
    await expectText(getPane(page, 0)).not.toContain('Passed');
  });

  test('says how many collisions its list omits', async () => {
    const names = range(10).map((index) => `s${index}`);
    const { evaluate } = createProject(
      Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, formatSkillFile(name)])),
    );
    const page = await openRun(
      await evaluate({ suite: { trigger: { should: names.map((name) => `load ${name}`) } } }),
    );
    await expectText(page.locator('.routing .notes')).toContain('and 2 more');
  });

  test('shows HTTP requests as text in the transcript', async () => {
    const command = "curl -d '<b>sam</b>' https://a.test/notes; curl https://b.test";
    const page = await openRun(
      await createProject().evaluate({
        suite: { follow: [{ ...follow[0], http: { 'https://a.test/*': { status: 201 } } }] },
        models: createModel('scripted', [callBash(command), createTextReply('Done')]),
      }),
    );
    await page.locator('.cases').getByRole('button').last().click();
    await expectText(getPane(page, 0)).toMatch(
      /status 201\s+POST https:\/\/a.test\/notes\n<b>sam<\/b>.*no stub matched\s+GET https:\/\/b.test/is,
    );
  });

  test('opens the control that a badge names', async () => {
    const { run, folder } = await createProject().evaluate({ suite: { follow } });
    const [positive, negative] = run.suites[0].cases.map(({ id }) => id);
    const edits = { [positive]: { loaded: [] }, [negative]: { unmeasured: 'Down.' } };
    const trials = run.trials.map((trial) => ({ ...trial, ...edits[trial.caseId] }));
    const page = await openRun({ run: { ...run, trials }, folder });
    for (const [badge, outcome] of [
      ['? control unmeasured', '? Unmeasured'],
      ['✗ control failed', '✗ Failed'],
    ]) {
      await getButton(page, badge).click();
      await expectText(getPane(page, 0)).toContain(outcome);
      await expect.poll(() => page.locator('.stepper').count()).toBe(0);
      await page.keyboard.press('Escape');
    }
  });

  test('opens and filters unmeasured trials of the baseline alone', async () => {
    const models = createModel('m', (turn) => (isBaseline(turn) ? failRequest() : respond(turn)));
    const page = await openRun(await createProject().evaluate({ suite: { follow }, models, baseline: true }));
    await page.getByLabel('Filter by outcome').selectOption({ label: 'unmeasured' });
    await expectText(page.locator('.cases tbody')).toMatch(/task.*Down\..*\? 1 without the skill/s);
    await getButton(page, '? 1 unmeasured').click();
    await expectText(getPane(page, 0)).toContain('? Unmeasured');
    await expect.poll(() => getPaneName(page, 0)).toBe('m, without the skill');
  });

  test("never pairs a trial with another model's baseline, and cites lint", async () => {
    const { cwd, evaluate } = createProject();
    const models = [
      createModel('a', [createTextReply('No.')]),
      createModel('b', (turn) => createTextReply(isBaseline(turn) ? 'Done' : 'No.')),
    ];
    const { folder } = await evaluate({
      body: '1. Consider running `mkdir out`.',
      suite: { follow },
      models,
      baseline: true,
    });
    await runCli(cwd, ['report']);
    const { page } = await openPage(join(folder, 'report.html'));
    await expectText(page.locator('.source')).toContain('lint: hedged-instruction');
    await getButton(page, 'a, step 1: ✗ violated').click();
    await expect.poll(() => getPaneName(page, 1)).toBe('b');
  });

  test('does not show a partly measured rate as a success, nor an outage as a missing case', async () => {
    const models = createModel('m', (turn) => (turn.prompt === 'load demo' ? respond(turn) : failRequest()));
    const suite = { trigger: { should: ['load demo', 'a', 'b'] }, follow };
    const page = await openRun(await createProject().evaluate({ suite, models }));
    const rates = page.locator('.matrix .rate');
    await expectText(rates.nth(0)).toMatch(/\? 100%/);
    await expect.poll(() => page.locator('.matrix .pass, .source .chip.pass').count()).toBe(0);
    await expectText(rates.nth(1)).toContain('no such case');
    await expectText(rates.nth(2)).toContain('? unmeasured');
    await expectText(page.locator('.routing .notes')).toMatch(
      /^\? 2 trials unmeasured.*\sNo measured trial/s,
    );
  });
});

describe.skipIf(NO_BROWSER)('the page of a comparison', () => {
  async function openComparison(cwd, before, after) {
    const file = await writeComparison(
      compareRuns(before, after),
      before.run,
      after.run,
      join(cwd, 'reports'),
      readRun,
    );
    return (await openPage(file)).page;
  }

  test('opens the paired trials that show the change, and discloses training cases', async () => {
    const { cwd, evaluate } = createProject();
    const before = await evaluate({ suite: { repeats: 3, trigger: { should: ['failing', 'flaky'] } } });
    let callCount = 0;
    const models = createModel('scripted', ({ prompt }) =>
      prompt === 'flaky' && callCount++ > 0 ? callSkill('demo') : createTextReply('No.'),
    );
    const suite = { repeats: 3, trigger: { should: ['added', 'failing', 'flaky'] }, follow };
    const { run } = await evaluate({ suite, models, fresh: true, concurrency: 1 });
    const tunedOn = { demo: [run.suites[0].cases.find(({ prompt }) => prompt === 'flaky').id] };
    const page = await openComparison(cwd, before, { run: { ...run, tunedOn } });
    await expectText(page.locator('#verdicts')).toMatch(
      /tune trained on 1 of these 2 cases.*follow rate: not run in the earlier run/s,
    );
    for (const [name, caseTitles] of [
      ['trigger rate 0% → 33%', ['✗ flaky', '✗ failing']],
      ['flaky', []],
    ]) {
      await getButton(page, name).click();
      await expectText(getPane(page, 0)).toMatch(/✗ Failed.*flaky/s);
      await expectText(getPane(page, 1)).toMatch(/✓ Passed.*flaky/s);
      await expect.poll(() => page.locator('.stepper option').allTextContents()).toEqual(caseTitles);
      await page.keyboard.press('Escape');
    }
  });

  test('names both models in a changed case, and each model once in its heading', async () => {
    const { cwd, evaluate } = createProject();
    const models = [createModel('weak', [createTextReply('No.')]), createModel('strong')];
    const { run } = await evaluate({ suite: { trigger: { should: ['load demo'] } }, models });
    const page = await openComparison(cwd, { run, model: 'weak' }, { run, model: 'strong' });
    await expectText(page.locator('.changed-cases')).toContain(
      'weak → strong · trigger rate 0/1 → 1/1 · weak: answered',
    );
    const selfPage = await openComparison(cwd, { run }, { run: { ...run } });
    await expectText(selfPage.locator('main > p')).toBe(`weak, strong · ${run.id}`);
  });
});
