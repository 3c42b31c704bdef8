import { cpSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { formatRate } from '../../src/eval/data/number-format.ts';
import {
  createFollowCases,
  createShipFiles,
  formatConfig,
  getEditor,
  getSkillPath,
  moveCursor,
  openSkill,
  replyAsShipModel,
  SHIP_SOURCE,
} from './skill-project.ts';
import { createWorkbenchHarness, NO_BROWSER } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
let workbench;
let summary;
const runJsonCommand = async (...args) => JSON.parse((await workbench.runCli([...args, '--json'])).stdout);
const readVerdicts = (input) =>
  workbench.callRoute('readSkillVerdicts', { path: getSkillPath(workbench), ...input });
const getVerdict = (page, name) => page.locator('.marker-gutter').getByRole('link', { name });

beforeAll(async () => {
  const suite = {
    trigger: { should: ['deploy it', 'publish it'], should_not: ['write a poem'] },
    follow: createFollowCases(2, '1-3'),
  };
  const files = { ...createShipFiles(suite), 'skillgauge.yaml': formatConfig(['oai/strong', 'oai/weak']) };
  workbench = await startWorkbench({ files, script: replyAsShipModel });
  summary = await runJsonCommand('eval', 'ship');
}, 180_000);

test("each model's rates and instruction verdicts equal the CLI's JSON", async () => {
  const { models } = await readVerdicts();
  expect(models.map(({ id }) => id)).toEqual(['oai/strong', 'oai/weak']);
  for (const [index, { fires, falseFires, follows, instructions }] of summary.results.entries()) {
    expect(models[index].trigger).toMatchObject({ run: summary.run, result: { fires, falseFires } });
    expect(models[index].follow.result).toMatchObject({ follows, instructions });
  }
  expect(await readVerdicts({ startedBefore: 0 })).toMatchObject({ models: [] });
});

test('a run is identified by its directory, which must be in the reports directory', async () => {
  const path = getSkillPath(workbench);
  const directory = join(workbench.directory, 'reports', summary.run);
  const readTrials = (run) =>
    workbench.callRoute('readSkillTrials', { path, run, model: 'oai/weak', verdict: 'fires' });
  cpSync(directory, join(workbench.directory, 'copy'), { recursive: true });
  for (const run of ['copy', '../copy'])
    await expect(readTrials(run)).rejects.toMatchObject({ code: 'no-run' });

  const renamed = join(workbench.directory, 'reports', 'renamed');
  renameSync(directory, renamed);
  onTestFinished(() => renameSync(renamed, directory));
  expect((await readVerdicts()).models[0].trigger.run).toBe('renamed');
  expect((await workbench.callRoute('listCaseResults', { target: path }))[0].runId).toBe('renamed');
  expect((await workbench.callRoute('readLibraryRates')).results[path][0].run).toBe('renamed');
  expect((await readTrials('renamed')).trials).toHaveLength(2);
});

test("a case's result is stale after an edit of any file of the skill", async () => {
  const readStaleness = async () =>
    (await workbench.callRoute('listCaseResults', { target: getSkillPath(workbench) }))[0].isStale;
  for (const file of ['skills/ship/scripts/push.sh', 'skills/ship/SKILL.md']) {
    const text = readFileSync(join(workbench.directory, file), 'utf8');
    workbench.writeFiles({ [file]: `${text}# Edited\n` });
    expect(await readStaleness()).toBe(true);
    workbench.writeFiles({ [file]: text });
    expect(await readStaleness()).toBe(false);
  }
});

describe.skipIf(NO_BROWSER)('in a browser', { timeout: 240_000 }, () => {
  test('a verdict opens its reason and transcript, by mouse or keyboard, and the URL keeps it', async () => {
    const page = await openSkill(workbench);
    for (const { model, fires, falseFires, follows } of summary.results)
      for (const [name, rate] of Object.entries({
        trigger: fires,
        'false-positive': falseFires,
        follow: follows,
      }))
        await page
          .getByRole('link', { name: `${model}: ${name} rate ${formatRate(rate)}`, exact: true })
          .first()
          .waitFor();
    await getVerdict(page, 'Line 7, oai/strong: followed 2 of 2').waitFor();
    await getVerdict(page, /^Line 9, oai\/strong: not checked: \w/).waitFor();
    const violation = getVerdict(page, 'Line 7, oai/weak: violated 2 of 2');
    await expect.poll(() => violation.textContent()).toBe('✗2/2');

    await violation.click();
    await page.reload();
    const pane = page.getByRole('tabpanel');
    await pane.getByText(summary.results[1].instructions[1].evidence[0].reason).first().waitFor();
    await pane.getByText('<b>Shipped</b> เรียบร้อย 完了').waitFor();
    await pane.getByRole('button', { name: 'Next trial' }).click();
    await pane.locator('.turn.user', { hasText: 'job 1!' }).waitFor();

    await violation.press('ArrowLeft');
    await page.keyboard.press('ArrowUp');
    await page.keyboard.press('Enter');
    await pane.getByRole('heading', { name: /step 1 ✓ followed 2 of 2/i }).waitFor();
    await moveCursor(page, 3);
    await page.keyboard.press('Alt+Enter');
    await pane.getByText('loaded the skill').waitFor();
    await page.goBack();
    await pane.getByRole('heading', { name: /step 1/i }).waitFor();

    await page.setViewportSize({ width: 260, height: 800 });
    await violation.waitFor({ state: 'detached' });
    await page.getByRole('combobox', { name: 'Models in the gutter' }).selectOption('2 oai/weak');
    await violation.waitFor();
  });

  test("a verdict follows its line, is stale once the line is edited, and is replaced by the next run's", async () => {
    const page = await openSkill(workbench);
    await getVerdict(page, 'Line 7, oai/weak: violated').click();
    await moveCursor(page, 5);
    await page.keyboard.insertText('\n# Steps\n');
    await getVerdict(page, 'Line 9, oai/weak: violated 2 of 2').waitFor();
    await moveCursor(page, 9);
    for (let count = 0; count < 3; count++) await page.keyboard.press('ArrowRight');
    await page.keyboard.press('Delete');
    await page.keyboard.type('Always r');
    await getVerdict(page, 'Line 9, oai/weak: stale').waitFor();
    await page.getByRole('tabpanel').getByText('Stale: edited after this run').waitFor();
    await expect.poll(() => getVerdict(page, /stale/).count()).toBe(2);

    await page.getByRole('button', { name: 'Run', exact: true }).click();
    await getVerdict(page, 'Line 9, oai/weak: followed 2 of 2').waitFor();
    await page.getByRole('heading', { name: /step 2 ✓ followed 2 of 2/i }).waitFor();
    expect(readFileSync(getSkillPath(workbench), 'utf8')).toContain('2. Always run');
    await page.getByRole('link', { name: /^oai\/weak: follow rate 0% → 100% with the last edit/ }).waitFor();
    const { comparisons } = await runJsonCommand('compare');
    const { models } = await readVerdicts();
    expect(
      models.flatMap(({ trigger, follow }) => [...trigger.change.comparisons, ...follow.change.comparisons]),
    ).toEqual(comparisons);

    await page.getByRole('link', { name: '← All results' }).click();
    const editEffect = page
      .getByRole('tabpanel')
      .getByText(/the last edit/i)
      .first();
    await editEffect.waitFor();
    await getEditor(page).press('x');
    await editEffect.waitFor({ state: 'detached' });
    await page.keyboard.press('Control+z');
    await editEffect.waitFor();

    // A run of one model and one kind of case replaces only those verdicts.
    workbench.writeFiles({ 'skills/ship/SKILL.md': SHIP_SOURCE.replace('Ships the site', 'Ships it') });
    await getVerdict(page, 'Line 3, oai/weak: stale').first().waitFor();
    await workbench.runCli(['eval', 'ship', '-m', 'oai/weak', '--only', 'trigger']);
    await getVerdict(page, 'Line 3, oai/weak: trigger rate 100%').waitFor();
    await expect.poll(() => getVerdict(page, 'Line 3, oai/strong: stale').count()).toBe(2);
    await getVerdict(page, 'Line 6, oai/weak: followed').waitFor();
    await getVerdict(page, 'Line 7, oai/weak: stale').waitFor();
    await expect.poll(() => getEditor(page).textContent()).toContain('Ships it');
  });
});
