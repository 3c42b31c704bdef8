import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import {
  createFollowCases,
  createShipFiles,
  formatConfig,
  getEditor,
  getSkillPath,
  openSkill,
  replyAsShipModel,
} from './skill-project.ts';
import { createWorkbenchHarness, NO_BROWSER } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
const HEDGED_SOURCE = formatSkillFile(
  'ship',
  '1. You might consider running `{skill_dir}/scripts/check.sh`.',
);
let workbench;
let replyGate;
const readSource = () => readFileSync(getSkillPath(workbench), 'utf8');
const openTuneTab = () => openSkill(workbench, 'ship', { params: { tab: 'tune' } });

describe.skipIf(NO_BROWSER)('in a browser', { timeout: 300_000 }, () => {
  beforeAll(async () => {
    workbench = await startWorkbench({
      files: createShipFiles({ follow: createFollowCases(14, '1') }, HEDGED_SOURCE),
      async script(turn) {
        await replyGate?.promise;
        return replyAsShipModel(turn);
      },
    });
  }, 120_000);

  test('a paid tuning shows its estimate before any model call, survives a reload, and can be cancelled', async () => {
    workbench.writeFiles({ 'skillgauge.yaml': formatConfig(['oai/paid'], 5) });
    replyGate = Promise.withResolvers();
    const page = await openTuneTab();
    await page.getByText(/^At most/).waitFor();
    await page.getByRole('button', { name: 'Start tuning' }).click();
    await page
      .getByRole('dialog')
      .getByRole('row', { name: /^oai\/paid .*\$\d/ })
      .waitFor();
    expect(workbench.modelServer.requests.filter(({ body }) => body?.messages)).toEqual([]);
    await page.getByRole('button', { name: /^Run for about/ }).click();
    await page.getByText('Measuring the skill as it is').waitFor();
    await page.reload();
    await page.getByRole('tabpanel').getByRole('button', { name: 'Cancel' }).click();
    await page.getByText('Tuning was cancelled').waitFor();
    replyGate.resolve();
    expect(readSource()).toBe(HEDGED_SOURCE);
  });

  test('the server calls no paid target or writer without an accepted estimate', async () => {
    workbench.writeFiles({ 'skillgauge.yaml': formatConfig(['oai/strong']) });
    const requestCount = workbench.modelServer.requests.length;
    for (const [settings, unestimatedModels] of [
      [{ models: ['oai/unpriced'] }, []],
      [{ models: ['oai/strong'], writer: 'oai/unpriced' }, ['oai/unpriced']],
    ]) {
      const { id } = await workbench.callRoute('tuneSkill', { path: getSkillPath(workbench), ...settings });
      const question = await workbench.waitForQuestion(id);
      expect(question).toMatchObject({ kind: 'cost', details: { unestimatedModels } });
      await workbench.callRoute('answerJob', { id, questionId: question.id, answer: false });
      expect((await workbench.waitForJob(id)).error.code).toBe('declined');
    }
    expect(workbench.modelServer.requests).toHaveLength(requestCount);
  });

  test('a candidate is shown with its diff and held-out result, and is saved only if it is accepted', async () => {
    workbench.writeFiles({ 'skillgauge.yaml': formatConfig(['oai/strong']) });
    const page = await openTuneTab();
    const pane = page.getByRole('tabpanel');
    await pane.getByText(/^At most .* trials\.$/).waitFor();
    await pane.getByRole('button', { name: 'Start tuning' }).click();
    await pane.getByText('Better, on cases that the search did not use').waitFor({ timeout: 200_000 });
    await pane.locator('.cm-deletedChunk', { hasText: 'You might consider' }).waitFor();
    await pane.getByRole('table', { name: 'Held-out result' }).getByText('0% → 100%').waitFor();
    expect(readSource()).toBe(HEDGED_SOURCE);

    const acceptButton = pane.getByRole('button', { name: 'Accept', exact: true });
    await getEditor(page).press('x');
    await pane.getByText('SKILL.md has changes that this candidate lacks').waitFor();
    await expect.poll(() => acceptButton.isDisabled()).toBe(true);
    await page.keyboard.press('Control+z');
    await acceptButton.click();
    await pane.getByText('The candidate is saved').waitFor();
    expect(readSource()).toContain('1. Run `{skill_dir}/scripts/check.sh`.');

    // The stored candidate applies to the original text, so it is offered again.
    workbench.writeFiles({ 'skills/ship/SKILL.md': HEDGED_SOURCE });
    await pane.getByRole('button', { name: 'Reject' }).click();
    await pane.getByText('The candidate is rejected').waitFor();
    await page.reload();
    await pane.getByText('have already tested 1 candidate').waitFor();
    await expect.poll(() => pane.getByRole('button', { name: 'Reject' }).count()).toBe(0);
    expect(readSource()).toBe(HEDGED_SOURCE);
  });

  test('a suite with a `judge` check can be tuned with the case type or the judge under Options', async () => {
    const listPrompts = (prefix) => Array.from({ length: 14 }, (_, index) => `${prefix} ${index}`);
    workbench.writeFiles({
      'skillgauge.yaml': formatConfig(['oai/strong']),
      'skills/judged/SKILL.md': formatSkillFile('judged'),
      'evals/judged.yaml': JSON.stringify({
        trigger: { should: listPrompts('deploy'), should_not: listPrompts('poem') },
        follow: [{ prompt: 'job', expect: [{ judge: 'It is polite' }] }],
      }),
    });
    const page = await openSkill(workbench, 'judged', { params: { tab: 'tune' } });
    const pane = page.getByRole('tabpanel');
    await page.getByRole('button', { name: 'Options' }).click();
    for (const [setOption, value] of [
      [(option) => page.getByLabel('Case type').selectOption(option), 'trigger'],
      [(text) => page.getByLabel('Judge', { exact: true }).fill(text), 'oai/strong'],
    ]) {
      await pane.getByText('Under Options, name a judge').waitFor();
      await setOption(value);
      await pane.getByText(/^At most/).waitFor();
      await setOption('');
    }
  });
});
