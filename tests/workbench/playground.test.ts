import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { formatSkillFile } from '../support/cli.ts';
import { createWorkbenchHarness, NO_BROWSER } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
const createCall = (name, input) => ({ calls: [{ name, input }] });
const createHash = (params) => `#/playground?${new URLSearchParams(params)}`;

/** Each model's replies, by step. */
const REPLIES = {
  memo: [
    createCall('Skill', { name: 'memo' }),
    createCall('Write', { path: 'memo.txt', content: 'text' }),
    { text: 'เรียน <b>Sam</b>' },
  ],
  slides: [createCall('Skill', { name: 'slides' }), { text: 'Slide one.' }],
  outsider: [createCall('Skill', { name: 'outsider' })],
  hanging: [new Promise(() => undefined)],
};
const MODEL_NAMES = [...Object.keys(REPLIES), 'plain', 'paid', `long-${'name'.repeat(20)}`, 'a', 'b'];
const PRICES = Object.fromEntries(
  MODEL_NAMES.map((name) => [`oai/${name}`, { input: name === 'paid' ? 100 : 0, output: 0 }]),
);

describe.skipIf(NO_BROWSER)('playground', { timeout: 180_000 }, () => {
  let workbench;
  const getRequestCount = () => workbench.modelServer.requests.filter(({ body }) => body?.messages).length;
  const readSuite = () => readFileSync(join(workbench.directory, 'evals/memo.yaml'), 'utf8');

  beforeAll(async () => {
    workbench = await startWorkbench({
      files: {
        'skills/memo/SKILL.md': formatSkillFile('memo'),
        'skills/slides/SKILL.md': formatSkillFile('slides'),
        '.thclaws/skills/outsider/SKILL.md': formatSkillFile('outsider'),
        'evals/memo.yaml':
          '# A comment.\nskill: ../skills/memo\ntrigger:\n  should:\n    - An existing prompt\n',
        'skillgauge.yaml': JSON.stringify({ prices: PRICES }),
      },
      models: MODEL_NAMES,
      script: ({ model, step }) => REPLIES[model]?.[step] ?? { text: 'Done.' },
    });
  }, 120_000);

  async function openPlayground(params, options?) {
    const page = await workbench.openPage(createHash(params), options);
    const getButton = (name) => page.getByRole('button', { name, exact: true });
    const waitForText = (model, text) =>
      page.getByRole('region', { name: model, exact: true }).getByText(text).first().waitFor();
    return { page, getButton, waitForText };
  }

  test('shows each model beside a failed one, and saves the prompt as each kind of case', async () => {
    const { page, getButton, waitForText } = await openPlayground({
      models: 'oai/memo,oai/slides,oai/plain,nope/x',
    });
    const input = page.getByRole('textbox', { name: 'Prompt' });
    await input.fill('เขียนบันทึก & 送る');
    await input.dispatchEvent('keydown', { key: 'Enter', isComposing: true });
    await page.reload();
    await expect.poll(() => input.inputValue()).toBe('เขียนบันทึก & 送る');
    expect(await workbench.callRoute('listJobs')).toEqual([]);
    await input.press('Enter');
    await waitForText('oai/plain', 'No skill loaded');
    await waitForText('oai/memo', 'เรียน <b>Sam</b>');
    await waitForText('oai/slides', 'Slide one.');
    await getButton('Run').waitFor();

    const requestCount = getRequestCount();
    await page.reload();
    await waitForText('oai/memo', 'Loaded memo');
    await waitForText('oai/slides', 'Loaded slides');
    await waitForText('nope/x', 'Error:');
    await waitForText('oai/memo', / · local$/);
    expect(getRequestCount()).toBe(requestCount);
    expect(existsSync(join(workbench.directory, 'memo.txt'))).toBe(false);

    await getButton('Should trigger').click();
    await page.getByText('Saved as a should case in evals/memo.yaml').waitFor();
    await getButton('Should not trigger').click();
    await page.getByText('already has this prompt').waitFor();
    await getButton('Should follow…').click();
    await page.getByLabel('The reply contains').fill('Sam');
    await getButton('Save').click();
    await page.getByText('Saved as a follow case').waitFor();
    await page.getByLabel('Save as a case of').selectOption('slides');
    await getButton('Should not trigger').click();
    await page.getByRole('link', { name: 'skills/slides/evals/drafted.yaml' }).click();
    await page.getByRole('textbox', { name: 'SKILL.md', exact: true }).waitFor();
    await page.getByRole('table', { name: 'Cases' }).getByText('เขียนบันทึก & 送る').waitFor();
    expect(readSuite()).toContain('# A comment.');
    expect(parse(readSuite())).toMatchObject({
      trigger: { should: ['An existing prompt', 'เขียนบันทึก & 送る'] },
      follow: [{ prompt: 'เขียนบันทึก & 送る', expect: [{ reply_contains: 'Sam' }] }],
    });
  });

  test.each([
    ['slides', { prompt: 'not for memo: slides', instead: 'slides' }],
    ['outsider', 'not for memo: outsider'],
  ])('a should_not case names %s only if it is a competitor', async (loadedSkill, expected) => {
    const input = {
      prompt: `not for memo: ${loadedSkill}`,
      skillName: 'memo',
      loadedSkills: [loadedSkill],
      not: true,
    };
    await workbench.callRoute('savePlaygroundCase', input);
    expect(parse(readSuite()).trigger.should_not.at(-1)).toEqual(expected);
  });

  test.each(['..', './skills/memo', 'skills\\memo', 'SKILL.md'])(
    'the path %s is not a skill name',
    async (path) => {
      for (const [route, input] of [
        ['runPlayground', { models: ['oai/plain'], skill: path }],
        ['savePlaygroundCase', { skillName: path, loadedSkills: [] }],
      ])
        await expect(workbench.callRoute(route, { prompt: 'text', ...input })).rejects.toThrow('not a path');
    },
  );

  test("with a skill, the first request is that of the skill's eval", async () => {
    const input = { prompt: 'same request', models: ['oai/plain'], skill: 'memo' };
    const { events } = await workbench.waitForJob((await workbench.callRoute('runPlayground', input)).id);
    expect(events).toContainEqual({ type: 'offered', skillNames: ['memo', 'slides'] });
    await workbench.runCli(['eval', 'memo', '--prompt', 'same request', '-m', 'oai/plain', '--repeats', '1']);
    const bodies = workbench.modelServer.requests.map(({ body }) => body);
    const [playgroundBody, evalBody] = bodies.filter(
      (body) => body?.messages?.at(-1).content === 'same request',
    );
    expect(playgroundBody).toMatchObject({ messages: evalBody.messages, tools: evalBody.tools });
  });

  test('a paid model is not called before its estimate is accepted', async () => {
    const requestCount = getRequestCount();
    const { page, getButton, waitForText } = await openPlayground({ prompt: 'paid', models: 'oai/paid' });
    const dialog = page.getByRole('dialog');
    await getButton('Run').click();
    await dialog.getByText(/\$\d/).first().waitFor();
    await dialog.getByRole('button', { name: 'Cancel' }).click();
    await page.getByText('No model was called.').waitFor();
    expect(getRequestCount()).toBe(requestCount);
    await getButton('Run').click();
    await dialog.getByRole('button', { name: /^Run/ }).click();
    await waitForText('oai/paid', 'No skill loaded');
  });

  test('eight models fit a phone, and Cancel keeps the finished results', async () => {
    const models = MODEL_NAMES.filter((name) => name !== 'paid' && name !== 'hanging').map(
      (name) => `oai/${name}`,
    );
    const { page, getButton, waitForText } = await openPlayground(
      { prompt: 'cancel', models: models.join(',') },
      { viewport: { width: 390, height: 800 } },
    );
    await getButton('Run').click();
    for (const model of models.slice(3)) await waitForText(model, 'No skill loaded');
    await page.getByRole('combobox', { name: 'Models' }).fill('oai/hanging');
    await page.keyboard.press('Enter');
    await getButton('Run').click();
    await waitForText('oai/hanging', 'Waiting for the model');
    await getButton('Cancel').click();
    await waitForText('oai/hanging', 'Cancelled');
    await waitForText('oai/memo', 'Loaded memo');
    await expect
      .poll(() => page.evaluate(() => document.documentElement.scrollWidth))
      .toBeLessThanOrEqual(390);
  });
});
