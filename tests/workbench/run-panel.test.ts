import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import { REPOSITORY, startFakeHub } from '../support/fakes/hub.ts';
import { callSkill } from '../support/project.ts';
import { createWorkbenchHarness, NO_BROWSER, waitUntil } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();

const CONFIG = `models: [oai/good, oai/weak]
repeats: 2
prices:
  oai/good: { input: 0, output: 0 }
  oai/weak: { input: 0, output: 0 }
  oai/paid: { input: 100, output: 100 }
`;
const SHIP_SUITE = `trigger:
  should: [Ship it, ส่งขึ้นเว็บ, Deploy <b>now</b>]
  should_not: [Ship a box]
follow:
  - prompt: Ship the site
    expect: [reply_contains: shipped]
`;
const SUITES = {
  ship: SHIP_SUITE,
  slow: 'trigger:\n  should: [Quick, Blocked]\n',
  paid: 'trigger:\n  should: [Pay]\n',
  broken: 'trigger:\n  should: [Go]\n  shoud_not: [Stop]\n',
  judged: 'follow:\n  - { prompt: Greet, expect: [judge: It is polite] }\n',
};
const FILES = {
  'skillgauge.yaml': CONFIG,
  ...Object.fromEntries(Object.entries(SUITES).map(([name, text]) => [`evals/${name}.yaml`, text])),
  ...Object.fromEntries(
    [...Object.keys(SUITES), 'untested'].map((name) => [`skills/${name}/SKILL.md`, formatSkillFile(name)]),
  ),
};

function getReply({ prompt, model }) {
  if (prompt === 'Blocked') return new Promise(() => undefined);
  if (prompt === 'Ship the site') return { text: model === 'good' ? 'It is shipped.' : 'No.' };
  const isTriggered = model === 'good' ? prompt !== 'Ship a box' : prompt.startsWith('Ship');
  return isTriggered ? callSkill('ship') : { text: 'I cannot <i>help</i>.' };
}

describe.skipIf(NO_BROWSER)('the run panel', () => {
  let workbench;
  beforeAll(async () => {
    workbench = await startWorkbench({ files: FILES, script: getReply });
  });
  const getSkillPath = (name, { directory } = workbench) => join(directory, 'skills', name, 'SKILL.md');
  async function openSkill(name, owner = workbench) {
    const page = await owner.openPage(`#/skill?path=${getSkillPath(name, owner)}`);
    const panel = page.getByRole('region', { name: 'Run', exact: true });
    await panel
      .getByRole('button', { name: /^Remove / })
      .first()
      .waitFor();
    return { page, panel, clickRun: () => panel.getByRole('button', { name: 'Run', exact: true }).click() };
  }
  const countRequests = (model) =>
    workbench.modelServer.requests.filter(({ body }) => body?.model === model).length;

  test('saves the edits, shows the metrics of `eval --json`, and opens a transcript', async () => {
    const { page, panel, clickRun } = await openSkill('ship');
    await page.getByRole('textbox', { name: 'SKILL.md' }).fill(formatSkillFile('ship', 'Say shipped.'));
    await clickRun();
    await panel.getByText('Finished').waitFor();
    expect(readFileSync(getSkillPath('ship'), 'utf8')).toContain('Say shipped.');

    const requestCount = countRequests('good');
    const { results } = JSON.parse((await workbench.runCli(['eval', 'ship', '--json'])).stdout);
    expect(countRequests('good') - requestCount).toBeLessThanOrEqual(1);
    expect(results.map(({ fires }) => fires.rate)).toEqual([1, 1 / 3]);
    const [{ id }] = await workbench.callRoute('listJobs');
    expect(results).toMatchObject(
      (await workbench.waitForJob(id)).result.results.map(({ warnings, ...rates }) => rates),
    );
    for (const { model, fires, falseFires, follows } of results) {
      const row = panel.getByRole('listitem', { name: model });
      const percentages = (await row.locator('.chip').allTextContents()).map((text) =>
        Number(/(\d+)%/.exec(text)[1]),
      );
      expect(percentages).toEqual([fires, falseFires, follows].map(({ rate }) => Math.round(rate * 100)));
      await expect.poll(() => row.getByRole('link').count()).toBe(14);
    }

    await panel.getByRole('link', { name: 'Deploy <b>now</b>, trial 2 on oai/weak: fail' }).click();
    await page.locator('.turn.model').getByText('I cannot <i>help</i>.').waitFor();
  });

  test('shows trials as they end, is found again in a new tab, and can be cancelled', async () => {
    const first = await openSkill('slow');
    await first.panel.getByRole('button', { name: 'Remove oai/weak' }).click();
    await first.panel.getByRole('button', { name: 'Options' }).click();
    await first.panel.getByLabel('Repeats').fill('1');
    await first.clickRun();
    await first.panel.getByText(/^3 of 4 trials · about .* left$/).waitFor();
    await first.page.close();

    const { page, panel, clickRun } = await openSkill('slow');
    await panel.getByRole('link', { name: 'Quick, trial 1 on oai/good: fail' }).click();
    await page.locator('.turn.call').first().waitFor();
    await panel.getByRole('button', { name: 'Cancel' }).click();
    await panel.getByText('The finished trials are stored').waitFor();
    await panel.getByRole('img', { name: 'Blocked, trial 1 on oai/good: pending' }).waitFor();

    await clickRun();
    await panel.getByRole('button', { name: 'Cancel' }).waitFor();
    await workbench.stop('SIGKILL');
    await workbench.restart();
    await panel.getByText('The server stopped before this finished.').waitFor();
  });

  test('a paid run calls no model until its estimate is accepted', async () => {
    for (const [model, answer] of [
      ['oai/paid', 'true'],
      ['oai/unpriced', false],
    ]) {
      const { id } = await workbench.callRoute('runEval', { target: getSkillPath('paid'), models: [model] });
      const questionId = await waitUntil(
        async () => (await workbench.callRoute('getJob', { id })).question.id,
      );
      await workbench.callRoute('answerJob', { id, questionId, answer });
      expect((await workbench.waitForJob(id)).error.code).toBe('declined');
    }
    const { page, panel, clickRun } = await openSkill('paid');
    await panel.getByRole('combobox', { name: 'Models' }).fill('oai/paid');
    await page.keyboard.press('Enter');
    await clickRun();
    const dialog = page.getByRole('dialog', { name: 'Start a paid run?' });
    await dialog.getByRole('row', { name: /^oai\/paid 6 / }).waitFor();
    await page.reload();
    // The estimate that is on screen is now too low.
    workbench.writeFiles({ 'evals/paid.yaml': 'trigger:\n  should: [Pay, Pay more]\n' });
    await dialog.getByRole('button', { name: /^Run for about \$/ }).click();
    await dialog.getByRole('row', { name: /^oai\/paid 8 / }).waitFor();
    expect(countRequests('paid') + countRequests('unpriced')).toBe(0);
    await dialog.getByRole('button', { name: /^Run for about \$/ }).click();
    await panel.getByText(/\$[\d.]+ spent/).waitFor();
  });

  test('an error says what to do next', async () => {
    const { page, panel, clickRun } = await openSkill('broken');
    await clickRun();
    await panel.getByRole('link', { name: 'Go to line 3' }).click();
    await page.getByRole('textbox', { name: 'evals/broken.yaml' }).waitFor();
    for (const [name, hint] of [
      ['untested', 'Create one in the Cases tab.'],
      ['judged', 'Under Options, name a judge'],
    ]) {
      await page.goto(`${workbench.url}#/skill?path=${getSkillPath(name)}`);
      await page.getByRole('heading', { name, exact: true }).waitFor();
      await clickRun();
      await panel.getByRole('alert').getByText(hint).waitFor();
    }
    const { id } = await workbench.callRoute('runEval', {
      target: join(workbench.directory, '..'),
      models: ['oai/good'],
    });
    expect((await workbench.waitForJob(id)).error.code).toBe('forbidden-path');
  });

  test('a download shows its size, waits for consent, and shows its progress', async () => {
    const stallDownload = ({ part }, response) =>
      part.length > 1 && Boolean(response.write(part.subarray(0, part.length / 2)) || true);
    const hub = await startFakeHub({ 'a-Q4_K_M.gguf': Buffer.alloc(4_000_000) }, stallDownload);
    const files = { ...FILES, 'skillgauge.yaml': `models: [local/${REPOSITORY}]\n` };
    const { page, panel, clickRun } = await openSkill(
      'ship',
      await startWorkbench({ files, env: { HF_ENDPOINT: hub.url } }),
    );
    await clickRun();
    await page.getByRole('dialog').getByText(`${REPOSITORY} (4 MB)`).waitFor();
    expect(hub.ranges).toEqual([]);
    await page.getByRole('button', { name: 'Download', exact: true }).click();
    await panel.getByText(/^Downloading owner\/tiny: .* of 4 MB$/).waitFor();
    await panel.getByRole('button', { name: 'Cancel' }).click();
    await panel.getByText('Cancelled.').waitFor();
  });
});
