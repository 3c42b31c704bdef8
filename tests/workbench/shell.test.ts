import { beforeAll, describe, expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import { createWorkbenchHarness, NO_BROWSER } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();

describe.skipIf(NO_BROWSER)('the shell', () => {
  const releaseReplies = Promise.withResolvers();
  let workbench;
  beforeAll(async () => {
    workbench = await startWorkbench({
      files: {
        'skills/greet/SKILL.md': formatSkillFile('greet'),
        'evals/greet.yaml': 'trigger:\n  should: [Greet Ann]\n',
        'skillgauge.yaml': 'models: [oai/slow]\nprices: { oai/slow: { input: 0, output: 0 } }\n',
      },
      script: () => releaseReplies.promise,
    });
    return () => releaseReplies.resolve({ text: 'Hello' });
  });
  const getNavigationLink = (page, name) =>
    page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name });

  test('is usable by keyboard, remembers the theme, and returns to each view’s last URL', async () => {
    const page = await workbench.openPage('#/library?search=greet', { colorScheme: 'dark' });
    await page.getByRole('link', { name: 'greet' }).waitFor();
    await page.keyboard.press('Tab');
    await page.getByRole('button', { name: 'Skip to content' }).and(page.locator(':focus')).press('Enter');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.getByRole('dialog', { name: 'New skill' }).waitFor();
    await page.keyboard.press('Escape');
    await page.getByRole('button', { name: 'New skill' }).and(page.locator(':focus')).waitFor();

    const readBackground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const darkBackground = await readBackground();
    await page.getByRole('button', { name: 'Theme: system' }).click();
    await page.reload();
    await page.getByRole('button', { name: 'Theme: light' }).waitFor();
    await expect.poll(() => readBackground()).not.toBe(darkBackground);

    await getNavigationLink(page, 'Skill').click();
    await page.getByText('Choose a skill').waitFor();
    await expect.poll(() => page.title()).toBe('Skill · skillgauge');
    await getNavigationLink(page, 'Library').click();
    await expect
      .poll(() => page.getByLabel('Search skills').and(page.locator('.library-filters *')).inputValue())
      .toBe('greet');
    await page.goto(`${workbench.url}#/constructor`);
    await page.getByRole('heading', { name: 'Page not found' }).waitFor();
  });

  test('links a running job to its view after a reload, and stops it', async () => {
    const page = await workbench.openPage();
    await page.getByRole('link', { name: 'greet' }).click();
    await page.getByRole('button', { name: 'Remove oai/slow' }).waitFor();
    await page.getByRole('button', { name: 'Run', exact: true }).click();
    await page.getByRole('button', { name: '1 running' }).waitFor();
    await getNavigationLink(page, 'Library').click();
    await page.reload();
    await page.getByRole('button', { name: '1 running' }).click();
    const jobList = page.getByRole('region', { name: 'Running jobs' });
    await expect
      .poll(() => jobList.getByRole('link').getAttribute('href'))
      .toContain('skills/greet/SKILL.md');
    await jobList.getByRole('button', { name: 'Stop job' }).click();
    await page.getByRole('button', { name: '1 running' }).waitFor({ state: 'detached' });
    expect(await workbench.callRoute('listJobs')).toMatchObject([{ status: 'cancelled' }]);
  });

  test('keeps its content while the server is stopped, and catches up after a restart', async () => {
    const page = await workbench.openPage();
    await page.getByRole('link', { name: 'greet', exact: true }).waitFor();
    await workbench.stop();
    await page.getByText('The server stopped. Reconnecting…').waitFor();
    await expect.poll(() => page.getByRole('link', { name: 'greet', exact: true }).count()).toBe(1);
    workbench.writeFiles({ 'skills/added/SKILL.md': formatSkillFile('added') });
    await workbench.restart();
    await page.getByRole('link', { name: 'added', exact: true }).waitFor();
    await expect.poll(() => page.getByText('The server stopped').count()).toBe(0);
  });
});
