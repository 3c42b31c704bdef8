import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeReport } from '../../src/eval/report/write.ts';
import { runCli } from '../support/cli.ts';
import { createTempDirectory, writeFiles } from '../support/temp-directory.ts';
import { createPageOpener, NO_BROWSER } from './browser.ts';
import { createReportProject, enlargeRun, JAPANESE, THAI } from './project.ts';

const { root, evaluateOnce } = createReportProject();
const openPage = createPageOpener();
const openReport = async (options) =>
  openPage(join((await evaluateOnce()).directory, 'report.html'), options);
const expectText = (locator) => expect.poll(() => locator.innerText());
const getButton = (within, name) => within.getByRole('button', { name }).first();
const getPanes = (page) => [0, 1].map((index) => page.locator('.pane').nth(index));
const getOverflowWidth = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);

describe.skipIf(NO_BROWSER)('the report of a run', () => {
  test('shows each rate, its interval and its warnings above the fold', async () => {
    const { page } = await openReport();
    const weak = page.locator('.matrix td').nth(1);
    const fires = getButton(weak, 'trigger rate 25% (5–70)');
    const [track, range] = await Promise.all(
      ['.track', '.range'].map((part) => fires.locator(part).boundingBox()),
    );
    expect((range.x - track.x) / track.width).toBeCloseTo(0.046, 2);
    expect((range.x + range.width - track.x) / track.width).toBeCloseTo(0.699, 2);
    await expectText(weak).toMatch(/✗ control failed\s+\? 2 unmeasured/);
    await expectText(page.locator('.matrix td').first()).not.toMatch(/control|unmeasured/);
    const notices = page.locator('.notices');
    await expectText(notices).toContain('Threshold failed: follow rate at least 80%');
    expect((await notices.boundingBox()).y).toBeLessThan(page.viewportSize().height);
  });

  test('opens and closes the transcripts of a metric by keyboard', async () => {
    const { page } = await openReport();
    const rateButton = getButton(page, 'deploy on ollama/weak: follow rate 0%');
    await rateButton.focus();
    await page.keyboard.press('Enter');
    const [weak, good] = getPanes(page);
    await expectText(weak).toMatch(/✗ Failed.*command: echo build/s);
    await expectText(good).toMatch(/✓ Passed.*command: echo upload/s);
    await good.getByLabel('Model').selectOption({ label: 'ollama/good, without the skill' });
    await expectText(good).not.toContain('Be brief');
    await page.keyboard.press('Escape');
    await expect.poll(() => page.getByRole('dialog').count()).toBe(0);
    await expect.poll(() => rateButton.evaluate((element) => element === document.activeElement)).toBe(true);
  });

  test.each([
    ['ollama/weak, step 2: ✗ violated 2/2', 'Violated SKILL.md at line 7'],
    ['? 2 unmeasured', 'Cause an outage'],
    ['✗ control failed', 'without loading a skill'],
    ['2 trials that expected deploy loaded notes', THAI],
  ])('opens the trials of "%s"', async (name, expectedText) => {
    const { page } = await openReport();
    await getButton(page, name).click();
    await expectText(getPanes(page)[0]).toContain(expectedText);
  });

  test('lists failures first, and filters and searches', async () => {
    const { page } = await openReport();
    const rows = page.locator('.cases tbody tr');
    await expectText(rows.first()).toContain('✗');
    await expectText(rows.last()).not.toMatch(/✗|\?\s+\?/);
    await page.getByRole('searchbox').fill('ﾃﾞﾌﾟﾛｲ');
    await expect.poll(() => rows.locator('.link').allInnerTexts()).toEqual([JAPANESE]);
    await page.getByRole('searchbox').fill('');
    await page.getByLabel('Filter by outcome').selectOption({ label: 'unmeasured' });
    await expect.poll(() => rows.locator('.link').allInnerTexts()).toEqual(['Cause an outage']);
    await page.getByLabel('Filter by model').selectOption({ label: 'ollama/good' });
    await expectText(page.locator('#cases')).toContain('No case matches');
  });

  test('keeps markup in a skill, a prompt and a reply as text', async () => {
    const { page } = await openReport();
    await expectText(page.locator('.source')).toContain('</script><b>bold</b> ]]> ␛[31m');
    await getButton(page.locator('.cases'), 'deploy </script>').click();
    for (const turn of ['.turn.user', '.turn.model'])
      await expectText(getPanes(page)[0].locator(turn)).toContain(
        '<img src=x onerror=alert(1)><!-- ]]> &nbsp; ␛[31m␁',
      );
    await expect.poll(() => page.locator('img').count()).toBe(0);
  });

  test('has a Content Security Policy that blocks every request', async () => {
    const { page, errors } = await openReport();
    const isBlocked = await page.evaluate(() =>
      fetch('data:,x').then(
        () => false,
        () => true,
      ),
    );
    expect(isBlocked).toBe(true);
    await expect.poll(() => errors.join()).toContain("default-src 'none'");
    page.removeAllListeners('console');
    errors.length = 0;
  });

  test('fits a mobile viewport, and can override the system dark theme', async () => {
    const { page } = await openReport({ viewport: { width: 360, height: 740 }, colorScheme: 'dark' });
    const getBackgroundColor = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await expect.poll(() => getOverflowWidth(page)).toBe(0);
    await expect.poll(() => getBackgroundColor()).toBe('rgb(15, 18, 22)');
    await getButton(page, 'Switch between light and dark').click();
    await expect.poll(() => getBackgroundColor()).toBe('rgb(246, 247, 249)');
  });

  test('renders only a page of 10,000 trials, and still finds and opens the last', async () => {
    const run = enlargeRun((await evaluateOnce()).run, 10_000);
    const { page } = await openPage(await writeReport(run, createTempDirectory()));
    await expectText(page.locator('main > p')).toContain(`${run.trials.length} trials`);
    await expect.poll(() => page.locator('#app *').count()).toBeLessThan(2000);
    const last = `copy${run.trials.at(-1).caseId.split('-').at(-1)}.`;
    await page.getByRole('searchbox').fill(`${THAI} ${last}`);
    await getButton(page.locator('.cases'), `${THAI} ${last}`).click();
    await expectText(getPanes(page)[0]).toContain(`Message of ${last}`);
  });

  test('shows a run that stopped before its first trial as unmeasured', async () => {
    const { page } = await openPage(
      await writeReport({ ...(await evaluateOnce()).run, trials: [] }, createTempDirectory()),
    );
    await expectText(page.locator('.matrix')).not.toContain('%');
    await getButton(page, '? 16 unmeasured').click();
    await expectText(getPanes(page)[0]).toContain('the run stopped before this trial');
  });
});

describe.skipIf(NO_BROWSER)('the page of a comparison', () => {
  async function openComparison(...args) {
    await evaluateOnce();
    await evaluateOnce('Ships the site <b>now</b>');
    const { stdout } = await runCli(root, ['compare', ...args]);
    return (await openPage(join(root, /^Report: (.+)$/m.exec(stdout)[1]))).page;
  }

  test('shows the diff and the changed cases, and charts the history', async () => {
    const page = await openComparison();
    await expectText(page.locator('.diff .pass')).toBe('+description: Ships the site <b>now</b>');
    await expectText(page.locator('.verdicts')).toContain('trigger rate 25% → 75%');
    const chart = page.locator('.history-model', { hasText: 'ollama/weak' }).locator('figure').first();
    await expect
      .poll(() => chart.locator('.point title').allTextContents())
      .toEqual([expect.stringContaining('25% (5–70)'), expect.stringContaining('75% (30–95)')]);
    await expect.poll(() => chart.locator('.edit').count()).toBe(1);
    await page.setViewportSize({ width: 360, height: 740 });
    await expect.poll(() => getOverflowWidth(page)).toBe(0);
    await getButton(page.locator('.changed-cases'), JAPANESE).click();
    const [before, after] = getPanes(page);
    await expectText(before).toContain('✗ Failed');
    await expectText(after).toMatch(/✓ Passed.*name: deploy/s);
  });

  test('compares two models of one run, and names a stored run that it cannot read', async () => {
    writeFiles(root, { 'reports/damaged/run.json': '{' });
    const page = await openComparison('-m', 'ollama/good', '-m', 'ollama/weak');
    await expectText(page.locator('#history')).toMatch(/Skipped.*damaged/);
    await getButton(page.locator('.changed-cases'), 'clean tree').click();
    await expectText(page.getByRole('article', { name: 'ollama/good' })).toContain('✓ Passed');
    await expectText(page.getByRole('article', { name: 'ollama/weak' })).toContain('✗ Failed');
  });
});
