import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import { callSkill } from '../support/project.ts';
import { startHttpServer } from '../support/server.ts';
import { createWorkbenchHarness, NO_BROWSER } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();

const createEntry = (name, description, fields) => ({
  name,
  description,
  license: 'MIT',
  license_tier: 'open',
  install_url: `./${name}`,
  ...fields,
});
const CATALOGUE = {
  schema: 1,
  skills: [
    createEntry('deploy', 'Deploys <img src=x> anything'),
    createEntry('minutes', 'สรุปการประชุม'),
    createEntry('closed', 'Not free', { license_tier: 'proprietary' }),
  ],
};
const formatSettings = (marketplaceUrl) => ({ '.thclaws/settings.json': JSON.stringify({ marketplaceUrl }) });
const FILES = {
  'skillgauge.yaml': 'models: [oai/good]\nrepeats: 1\nprices: { oai/good: { input: 0, output: 0 } }\n',
  'skills/ship/SKILL.md': formatSkillFile('ship'),
  'evals/ship.yaml': 'trigger:\n  should: [Ship it, Deploy it]\n',
  ...formatSettings('.vendor/marketplace.json'),
  '.vendor/marketplace.json': JSON.stringify(CATALOGUE),
  '.vendor/deploy/SKILL.md': formatSkillFile('deploy', 'Run <script>alert(1)</script>.'),
  '.vendor/deploy/scripts/run.sh': 'echo deployed\n',
  '.vendor/bundle/first/SKILL.md': formatSkillFile('first'),
  '.vendor/bundle/second/SKILL.md': formatSkillFile('second'),
};

describe.skipIf(NO_BROWSER)('the Marketplace view', () => {
  let workbench;
  beforeAll(async () => {
    workbench = await startWorkbench({
      files: FILES,
      script: ({ prompt }) => callSkill(prompt === 'Ship it' ? 'ship' : 'deploy'),
    });
  });
  const hasFile = (path) => existsSync(join(workbench.directory, path));
  const clickButton = (page, name) => page.getByRole('button', { name, exact: true }).click();

  test('searches, reads, checks and installs a skill, which appears in another open view', async () => {
    const page = await workbench.openPage('#/marketplace');
    const catalogue = page.getByRole('list', { name: 'Catalogue' });
    await catalogue.getByRole('link', { name: 'closed' }).click();
    await page.getByText('only "open" is installable').waitFor();
    await page.getByRole('searchbox').fill('ประชุม');
    await catalogue.getByRole('link', { name: 'closed' }).waitFor({ state: 'detached' });
    await expect
      .poll(() => catalogue.getByRole('link').allTextContents())
      .toEqual([expect.stringContaining('minutes')]);
    await page.getByRole('searchbox').fill('ANYTHING');
    await catalogue.getByRole('link', { name: 'Deploys <img src=x>' }).click();
    await page.getByText('Run <script>alert(1)</script>.').waitFor();
    await page.getByRole('combobox', { name: 'File' }).selectOption({ label: 'deploy/scripts/run.sh' });
    await page.getByText('echo deployed').waitFor();

    await clickButton(page, 'Check for collisions');
    await page.getByText('deploy took 1 of 2 requests.').waitFor();
    await page.reload();
    await page
      .getByRole('table', { name: 'Collisions' })
      .getByRole('row', { name: 'Deploy it ship deploy oai/good 1 of 1' })
      .waitFor();
    expect(hasFile('.thclaws/skills')).toBe(false);

    const otherPage = await workbench.openPage('#/marketplace?tab=installed');
    await otherPage.getByText('No skill is installed').waitFor();
    await clickButton(page, 'Install');
    await otherPage.getByRole('link', { name: 'deploy' }).waitFor();
    expect(hasFile('.thclaws/skills/deploy/scripts/run.sh')).toBe(true);

    await page.getByText(/^Installed deploy in/).waitFor();
    await clickButton(page, 'Install');
    await page.getByText("'deploy' is already installed").waitFor();
    await clickButton(page, 'Replace');
    await page.getByText(/^Replaced deploy in/).waitFor();
  });

  test('installs part of a bundle for the user, updates it from a diff, and backs up local edits', async () => {
    const directory = '.home/.config/thclaws/skills';
    const page = await workbench.openPage('#/marketplace');
    await page.getByLabel('URL or path').fill('./.vendor/bundle');
    await clickButton(page, 'Read');
    await page.getByRole('checkbox', { name: 'second' }).uncheck();
    await page.getByLabel('Scope').selectOption('user');
    await clickButton(page, 'Install 1 skill');
    await page.getByText(/^Installed first in/).waitFor();
    expect(['first', 'second'].map((name) => hasFile(`${directory}/${name}`))).toEqual([true, false]);

    workbench.writeFiles({ '.vendor/bundle/first/SKILL.md': formatSkillFile('first', 'Version two.') });
    await page.getByRole('tab', { name: 'Installed' }).click();
    await clickButton(page, 'Check for updates');
    const row = page.getByRole('row', { name: /^first/ });
    await row.getByText('update available').waitFor();
    await clickButton(page, 'Update first');
    await page.getByText('+Version two.').waitFor();
    await clickButton(page, 'Update');
    await page.getByText('Updated first.').waitFor();
    expect(readFileSync(join(workbench.directory, directory, 'first/SKILL.md'), 'utf8')).toContain(
      'Version two.',
    );

    // The dialog has not warned of this edit, so the removal is refused.
    await clickButton(page, 'Remove first');
    workbench.writeFiles({ [`${directory}/first/notes.md`]: 'Mine' });
    await clickButton(page, 'Remove');
    await page.getByText('first was not changed: it has local edits').waitFor();
    await row.getByText('edited').waitFor();
    await clickButton(page, 'Remove first');
    await clickButton(page, 'Back up and remove');
    await page.getByRole('status').filter({ hasText: 'Removed first.' }).getByText('notes.md').waitFor();
    expect(hasFile(`${directory}/first`)).toBe(false);
  });

  test('says what to do if a catalogue or a source cannot be reached', async () => {
    const server = await startHttpServer(() => ({ json: CATALOGUE }));
    workbench.writeFiles(formatSettings(`${server.url}/catalogue.json`));
    const page = await workbench.openPage('#/marketplace');
    await page.getByRole('link', { name: 'minutes' }).waitFor();
    server.close();
    const waitForNetworkError = (text) =>
      page.getByRole('alert').filter({ hasText: text }).getByText('Check the network connection').waitFor();
    await clickButton(page, 'Refresh');
    await waitForNetworkError('stored copy');
    for (const name of ['skill.zip', 'skill.git']) {
      await page.getByLabel('URL or path').fill(`${server.url}/${name}`);
      await clickButton(page, 'Read');
      await waitForNetworkError(name);
    }
    workbench.writeFiles(formatSettings(`${server.url}/uncached.json`));
    await waitForNetworkError('uncached.json');
  });
});
