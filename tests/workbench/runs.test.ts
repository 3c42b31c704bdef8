import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  formatDifference,
  formatPValue,
  formatRate,
  formatRateChange,
  METRIC_NAMES,
  METRICS,
  roundPercent,
} from '../../src/eval/data/number-format.ts';
import { formatSkillFile } from '../support/cli.ts';
import { createJudgeReply } from '../support/judge.ts';
import { createWorkbenchHarness, NO_BROWSER, waitUntil } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
const SUITE = {
  repeats: 1,
  trigger: { should: ['ทักทายหน่อย', '挨拶して'], should_not: ['What is <b>2+2</b>?'] },
  follow: ['Greet Ann', 'Greet Bo'].map((prompt) => ({ prompt, expect: [{ judge: 'Is warm' }] })),
};
const EVAL_ARGS = 'eval -m oai/good -m oai/weak --judge oai/judge --sandbox virtual --plain'.split(' ');
const expectText = (locator) => expect.poll(() => locator.innerText());

/** `weak` never loads the skill. The judge passes only "Welcome", which `weak` says only once the skill asks for it. */
function script({ prompt, step, model, request }) {
  if (model === 'judge')
    return createJudgeReply(prompt, () =>
      prompt.includes('Welcome') ? { evidence: 'Welcome', verdict: 'yes' } : { evidence: '', verdict: 'no' },
    );
  if (prompt.includes('Greet '))
    return { text: model === 'good' || JSON.stringify(request).includes('warmly') ? 'Welcome!' : 'Hi.' };
  return model === 'good' && step === 0 && !prompt.includes('2+2')
    ? { calls: [{ name: 'Skill', input: { name: 'greet' } }] }
    : { text: 'No.' };
}

describe.skipIf(NO_BROWSER)('the Runs view', { timeout: 400_000 }, () => {
  let workbench;
  const readJson = async (...args) => JSON.parse((await workbench.runCli(args)).stdout);
  beforeAll(async () => {
    const files = {
      'skills/greet/SKILL.md': formatSkillFile('greet', '1. Greet the user.'),
      'evals/greet.yaml': JSON.stringify(SUITE),
    };
    workbench = await startWorkbench({ files, script });
  }, 200_000);

  test('lists a run of the CLI without a reload, labels it, and overrules its judge', async () => {
    const page = await workbench.openPage('#/runs');
    await expectText(page.locator('main')).toContain('No runs yet');
    await workbench.runCli(EVAL_ARGS);
    await expectText(page.locator('.runs-table')).toContain('✗ 4 of 10 cases failed');
    await page.getByRole('link', { name: 'UTC' }).click();
    await page.getByRole('button', { name: 'Add label' }).click();
    await page.getByLabel('New label').fill('not valid');
    await page.keyboard.press('Enter');
    await expectText(page.getByRole('dialog')).toContain('is not a valid label');
    await page.getByLabel('New label').fill('first');
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'Labels: first' }).waitFor();

    await page.getByRole('button', { name: 'greet on oai/weak: follow rate 0%' }).click();
    const pane = page.getByRole('article', { name: 'oai/weak' });
    const controls = pane.getByRole('group', { name: 'Review: Is warm' });
    await controls.getByLabel('Note').fill('<i>Warm</i> enough');
    await controls.getByRole('button', { name: 'Overrule: passed' }).click();
    const overruled =
      /✓ Passed.*on 0 of 1 reviewed verdict.*The user overruled this verdict: <i>Warm<\/i> enough.*Greet Ann/s;
    await expectText(pane).toMatch(overruled);
    await controls.getByRole('button', { name: 'Undo' }).click();
    await expectText(pane).toMatch(/✗ Failed.*Greet Ann/s);
    await controls.getByRole('button', { name: 'Overrule: passed' }).click();
    await expectText(pane).toMatch(overruled);
    await page.reload();
    await expectText(pane).toMatch(overruled);
    await page
      .getByRole('article', { name: 'oai/good' })
      .getByRole('button', { name: 'Confirm: passed' })
      .first()
      .click();
    await expectText(pane).toContain('on 1 of 2 reviewed verdicts');
    await page.goBack();
    await expectText(page.locator('.matrix')).toMatch(/✎ 1 confirmed.*✎ 1 overruled/s);
    await expect.poll(() => page.getByRole('dialog').count()).toBe(0);
  });

  test("shows the metrics of the CLI's JSON, with the reviews applied", async () => {
    workbench.writeFiles({ 'skills/greet/SKILL.md': formatSkillFile('greet', '1. Greet the user warmly.') });
    const { stdout } = await workbench.runCli(EVAL_ARGS);
    expect(stdout).toMatch(
      /the user confirmed \d verdict.*agrees with the user on 1 of 2 reviewed verdicts/s,
    );
    const [summary, compared] = [
      await readJson('report', 'first', '--format', 'json'),
      await readJson('compare', '--json'),
    ];
    expect(summary.results.map(({ follows }) => follows.rate)).toEqual([1, 0.5]);
    const { page: runPage } = await workbench.callRoute('getReportPage', { run: 'first' });
    expect(runPage).toMatchObject({
      results: summary.results.map(({ failures, ...result }) => result),
      routing: summary.routing,
    });
    const { page: comparePage } = await workbench.callRoute('getReportPage', {
      run: compared.after,
      against: 'first',
    });
    expect(comparePage).toMatchObject({ comparisons: compared.comparisons, changes: compared.changes });

    const page = await workbench.openPage('#/runs?run=first');
    const formatValue = (rate) =>
      `${roundPercent(rate.rate)}%${roundPercent(rate.low)}–${roundPercent(rate.high)}`;
    await waitUntil(async () =>
      expect(await page.locator('.matrix .value').allTextContents()).toEqual(
        summary.results.flatMap((result) => METRICS.map((metric) => formatValue(result[metric]))),
      ),
    );
    await page.getByRole('link', { name: 'History' }).click();
    const historyCells = page.locator('.history-table td[data-side]');
    await waitUntil(async () =>
      expect((await historyCells.allTextContents()).slice(6)).toEqual(
        summary.results.flatMap((result) => METRICS.map((metric) => formatRate(result[metric]))),
      ),
    );
    await page.getByRole('link', { name: 'List its runs' }).click();
    await expectText(page.locator('.runs-table tbody tr').last()).toContain('✗ 3 of 10 cases failed');
    for (const id of [compared.after, compared.before]) await page.getByLabel(`Select ${id}`).check();
    await page.getByRole('link', { name: 'Compare', exact: true }).click();
    for (const row of compared.comparisons) {
      const change = `${METRIC_NAMES[row.metric]} ${formatRateChange(row)}`;
      const text = await page
        .locator('.verdicts tr', { hasText: row.model })
        .filter({ hasText: change })
        .innerText();
      for (const expected of [row.verdict, formatDifference(row), formatPValue(row.p)])
        expect(text).toContain(expected);
    }
    await page.getByRole('button', { name: 'follow rate 50% → 100%' }).click();
    await expectText(page.getByRole('article', { name: 'Before: oai/weak' })).toMatch(/✗ Failed.*Greet Bo/s);
  });

  test('pages and searches 500 runs, and gives the reason for each damaged one', async () => {
    const reports = join(workbench.directory, 'reports');
    const [{ id }] = await workbench.callRoute('listRunEntries');
    for (let index = 0; index < 495; index++)
      for (const name of ['run.json', 'trials.jsonl'])
        cpSync(join(reports, id, name), join(reports, `copy-${index}`, name));
    const header = readFileSync(join(reports, id, 'run.json'), 'utf8');
    workbench.writeFiles({
      'reports/bad-header/run.json': '{',
      'reports/bad-format/run.json': '{"format": 99}',
      'reports/bad-trial/run.json': header,
      'reports/bad-trial/trials.jsonl': '{"key": 1}',
    });
    const page = await workbench.openPage('#/runs');
    await expectText(page.locator('.more')).toContain('30 of 500 runs');
    await page.getByLabel('Search runs').fill('bad-');
    for (const expected of [
      'bad-header/run.json is corrupt',
      'is in format 99',
      'bad-trial/trials.jsonl:1 is corrupt',
    ])
      await expectText(page.locator('.runs-table')).toContain(expected);
    await page.getByLabel('Search runs').fill('copy-494');
    await page.getByRole('link', { name: 'UTC' }).click();
    await expectText(page.locator('h1')).toBe('greet on 2 models');
    workbench.writeFiles({ 'skillgauge-reviews.jsonl': '\n{' });
    await expectText(page.getByRole('alert')).toContain('skillgauge-reviews.jsonl:2: This is not valid JSON');
    workbench.writeFiles({ 'skillgauge-reviews.jsonl': '' });
    await expectText(page.locator('h1')).toBe('greet on 2 models');
    for (const run of [join(reports, id), '..', 'missing'])
      await expect(workbench.callRoute('getReportPage', { run })).rejects.toMatchObject({ code: 'no-run' });
  });
});
