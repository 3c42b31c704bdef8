import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compareRuns } from '../../src/eval/compare/compare.ts';
import { writeComparison, writeReport } from '../../src/eval/report/write.ts';
import { readRun } from '../../src/eval/store/read.ts';
import { createRun } from '../../src/eval/store/write.ts';
import { createTextReply } from '../support/project.ts';
import { createPageOpener, NO_BROWSER } from './browser.ts';
import { createModel, createProject, range, respond } from './runs.ts';

const openPage = createPageOpener();
const expectText = (locator) => expect.poll(() => locator.innerText());
const getButton = (within, name) => within.getByRole('button', { name }).first();
const MODEL_PREFIX = 'openrouter/an-organisation-with-a-long-name/model-instruct-2027-';
const SKILL_PREFIX = 'generate-the-quarterly-financial-report-for-region-';

/** Every model passes, except the last two. */
function createModels(count) {
  const failRequests = (index) => () => createTextReply(`excuse${index}`);
  return range(count).map((index) =>
    createModel(MODEL_PREFIX + index, index < count - 2 ? respond : failRequests(index)),
  );
}

/** Copies the only skill of `run` under `count` long names. */
function copySkill(run, count) {
  const names = range(count).map((index) => SKILL_PREFIX + index);
  const copyTrial = (trial, skill) => ({ ...trial, skill, loaded: trial.loaded.map(() => skill) });
  return {
    ...run,
    skills: Object.fromEntries(names.map((name) => [name, { ...run.skills.demo, name }])),
    suites: names.map((skill) => ({ ...run.suites[0], skill })),
    trials: names.flatMap((skill) => run.trials.map((trial) => copyTrial(trial, skill))),
  };
}

/** The table cells that extend beyond the viewport, or whose content extends beyond the cell. */
function listClippedCells(page) {
  return page.evaluate(() =>
    [...document.querySelectorAll(':is(th, td, .totals li)')]
      .filter(
        (cell) => cell.getBoundingClientRect().right > innerWidth || cell.scrollWidth > cell.clientWidth + 1,
      )
      .map((cell) => `${innerWidth} px, ${cell.closest('section').id}: ${cell.textContent}`)
      .slice(0, 5),
  );
}

describe.skipIf(NO_BROWSER)('report pages', () => {
  test('keep filters, theme, section and transcripts in the URL', async () => {
    const suite = { repeats: 2, trigger: { should: ['load demo', 'load demo csv ไทย & #1', 'csv other'] } };
    const { run, folder } = await createProject().evaluate({ suite, models: createModels(3) });
    const { page } = await openPage(await writeReport(run, folder));
    const readState = () =>
      page.evaluate(() => ({
        search: document.querySelector('#cases input').value,
        outcome: document.querySelector('[aria-label="Filter by outcome"]').selectedOptions[0].text,
        rowCount: document.querySelectorAll('.cases tbody tr').length,
        theme: document.documentElement.dataset.theme,
        trial: document.querySelector('dialog[open] .pane [aria-pressed=true]')?.ariaLabel,
      }));
    const initial = { search: '', outcome: 'Any outcome', rowCount: 5, theme: '' };
    const searched = { ...initial, search: 'csv', rowCount: 2 };
    const filtered = { ...searched, outcome: 'failed' };
    const dark = { ...filtered, theme: 'dark' };
    const opened = { ...dark, trial: 'Trial 2: fail' };
    await page.getByLabel('Search cases').pressSequentially('csv');
    await page.getByLabel('Filter by outcome').selectOption({ label: 'failed' });
    await getButton(page, 'Switch between').click();
    await getButton(page.locator('.cases'), 'ไทย & #1').click();
    await getButton(page, 'Trial 2').click();
    await page.reload();
    await expect.poll(readState).toEqual(opened);
    const link = page.url();
    for (const expected of [dark, filtered, searched, initial]) {
      await page.goBack();
      await expect.poll(readState).toEqual(expected);
    }
    await page.goForward();
    await expect.poll(readState).toEqual(searched);

    await page.goto(link);
    await expectText(page.locator('.pane').first()).toMatch(/ไทย & #1.*excuse1/s);
    await getButton(page, 'Close').click();
    await expect.poll(readState).toEqual(dark);
    await page.getByRole('link', { name: 'Cases' }).click();
    await page.getByLabel('Filter by model').selectOption({ label: `${MODEL_PREFIX}1` });
    for (const [search, rowCount] of [
      ['excuse1', 3],
      ['excuse2', 0],
    ]) {
      await page.getByLabel('Search cases').fill(search);
      await expect.poll(readState).toMatchObject({ rowCount });
    }
    await page.evaluate(() =>
      location.assign('#/?open=rate&of=gone&on=gone&item=fires&outcome=x&caseRows=x'),
    );
    await expectText(page.getByRole('dialog')).toContain('does not have');
  });

  test('fit eight models and 100 long skill names at every width', async () => {
    const suite = {
      trigger: { should: ['load demo'] },
      follow: [{ prompt: 'task', expect: [{ steps: 1 }] }],
    };
    const { run, folder } = await createProject().evaluate({
      body: '1. Run `ls`.',
      suite,
      models: createModels(8),
    });
    const { page } = await openPage(await writeReport(copySkill(run, 100), folder));
    for (const width of [1920, 1280, 820, 360]) {
      await page.setViewportSize({ width, height: 740 });
      await expect.poll(() => listClippedCells(page)).toEqual([]);
      const totals = page.locator('.totals li');
      await expectText(totals.nth(1)).toMatch(/-7\s+✗ 200 of 200 cases failed/);
      expect((await totals.nth(1).boundingBox()).y).toBeLessThan(500);
    }
    await expectText(page.locator('.route-list')).toContain(`${SKILL_PREFIX}1\t`);
    await expect
      .poll(() => page.locator('.matrix thead th').allTextContents())
      .toEqual(['Skill', ...range(8).map((index) => `…2027-${index} `)]);
    await page.getByLabel('Search skills').fill('region-99');
    await expect.poll(() => page.locator('.matrix tbody th').allInnerTexts()).toEqual([`${SKILL_PREFIX}99`]);
    await getButton(page.locator('#routing'), 'Show more').press('Enter');
    await expect
      .poll(() => page.evaluate(() => document.activeElement.closest('tr')?.sectionRowIndex))
      .toBe(30);
    await expect.poll(() => page.locator('#routing').getByText('Show more').count()).toBe(0);
  });

  test('mark compared and partly measured runs in a history, and keep verdicts and controls in view', async () => {
    const { cwd, evaluate } = createProject();
    const suite = { trigger: { should: ['load demo 1', 'load demo 2'] } };
    const { trials, id, format, ...draft } = copySkill(
      (await evaluate({ suite, models: createModels(3) })).run,
      2,
    );
    const reports = join(cwd, 'history');
    const directories = range(23).map((index) => {
      const writer = createRun(
        reports,
        { ...draft, startedAt: `2027-01-${10 + (index >> 1)}T0${index % 2}:00:00.000Z` },
        [],
      );
      const omittedCase = index === 15 && draft.suites[0].cases.at(-1).id;
      for (const trial of trials) if (trial.caseId !== omittedCase) writer.appendTrial(trial);
      return writer.directory;
    });
    const [before, after] = await Promise.all([directories[0], directories[22]].map(readRun));
    const compared = compareRuns({ run: before }, { run: after });
    compared.changes.diffs.push({ skill: `${SKILL_PREFIX}1`, file: 'SKILL.md', diff: '+line\n'.repeat(60) });
    const { page } = await openPage(await writeComparison(compared, before, after, reports, readRun));
    const chart = page.locator('.history-model figure').first();
    await expect.poll(() => chart.locator('.point').count()).toBe(21);
    await expect.poll(() => chart.locator('.compared text').allTextContents()).toEqual(['A', 'B']);
    await expect
      .poll(() => chart.locator('.partial title').allTextContents())
      .toEqual([expect.stringContaining('1 of 2 trials unmeasured')]);
    await expectText(page.locator('.history')).toContain('Older runs are omitted');

    const control = page.locator('#history').getByLabel('Skill', { exact: true });
    await control.scrollIntoViewIfNeeded();
    const position = await control.boundingBox();
    await control.selectOption({ index: 0 });
    await expectText(page.locator('#history .subject')).toBe(`${SKILL_PREFIX}0`);
    await expect.poll(() => control.boundingBox()).toEqual(position);
    await page.getByText('Metrics by run').click();
    for (const width of [1280, 820, 360]) {
      await page.setViewportSize({ width, height: 740 });
      await expect.poll(() => listClippedCells(page)).toEqual([]);
    }
  });
});
