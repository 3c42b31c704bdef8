import { beforeAll, describe, expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import {
  createFollowCases,
  createShipFiles,
  formatConfig,
  openSkill,
  replyAsShipModel,
} from './skill-project.ts';
import { createWorkbenchHarness, NO_BROWSER } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
const MODELS = ['a', 'b', 'c', 'd', 'e', 'llama-3.3-70b-instruct-turbo', 'weak-1', 'weak-2'].map(
  (name) => `oai/${name}`,
);

describe.skipIf(NO_BROWSER)('the Skill view with eight models', { timeout: 180_000 }, () => {
  let workbench;
  beforeAll(async () => {
    const suite = {
      trigger: { should: ['deploy it'], should_not: ['write a poem about the release of the site'] },
      follow: createFollowCases(1, '1-2'),
    };
    const files = { ...createShipFiles(suite), 'skillgauge.yaml': formatConfig(MODELS.toReversed()) };
    workbench = await startWorkbench({ files, script: replyAsShipModel });
    await workbench.runCli(['eval', 'ship', '--sandbox', 'virtual']);
  }, 180_000);

  test("the case table shows every model in the gutter's order, and the legend fits a phone", async () => {
    const page = await openSkill(workbench, 'ship', { params: { tab: 'cases' } });
    const listColumns = (selector) =>
      page.locator(selector).evaluateAll((cells) => cells.map((cell) => `${cell.textContent} ${cell.title}`));
    await page.getByRole('link', { name: 'oai/weak-2: 1 of 1 passed' }).waitFor();
    await page.locator('.verdict-legend').waitFor();
    const expected = MODELS.map((model, index) => `${index + 1} ${model}`);
    await expect.poll(() => listColumns('.case-table thead [title]')).toEqual(expected);
    await expect.poll(() => listColumns('.verdict-header [title]')).toEqual(expected);
    for (const width of [1440, 390]) {
      await page.setViewportSize({ width, height: 900 });
      const table = page.locator('.case-table');
      await expect
        .poll(() => table.evaluate((element) => element.scrollWidth - element.clientWidth), {
          timeout: 10_000,
        })
        .toBe(0);
    }
    expect((await page.locator('.verdict-legend').boundingBox()).height).toBeLessThan(20);
  });

  test('the rate table is one tab stop, and the arrow keys move within it', async () => {
    const page = await openSkill(workbench);
    const tabStops = page.locator('.skill-rates a:not([tabindex="-1"])');
    await tabStops.focus();
    for (const [key, expected] of [
      ['ArrowRight', 'oai/b: trigger rate'],
      ['ArrowDown', 'oai/b: false-positive rate'],
      ['ArrowLeft', 'oai/a: false-positive rate'],
      ['ArrowLeft', 'oai/a: false-positive rate'],
      ['ArrowUp', 'oai/a: trigger rate'],
    ]) {
      await page.keyboard.press(key);
      await expect.poll(() => page.locator(':focus').getAttribute('title')).toContain(expected);
    }
    await expect.poll(() => tabStops.count()).toBe(1);
  });

  test('a new competitor marks the results of cases as stale', async () => {
    const page = await openSkill(workbench, 'ship', { params: { tab: 'cases' } });
    const link = page.getByRole('link', { name: 'oai/weak-2: 1 of 1 passed' });
    await expect.poll(() => link.getAttribute('title')).not.toContain('stale');
    workbench.writeFiles({ 'skills/other/SKILL.md': formatSkillFile('other') });
    await link.and(page.locator('.stale')).waitFor();
  });
});
