import { join } from 'node:path';
import { formatSkillFile } from '../support/cli.ts';
import { callScript, callSkill, createTextReply } from '../support/project.ts';

const STEPS = ['check', 'build', 'push'];

/** The description is on line 3, and the instructions are on lines 6 to 9. */
export const SHIP_SOURCE = formatSkillFile(
  'ship',
  `${STEPS.map((step, index) => `${index + 1}. Run \`{skill_dir}/scripts/${step}.sh\`.`).join('\n')}
4. Be polite to the user.`,
  'Ships the site. Use when the user asks to deploy or publish it.',
);

export function createShipFiles(suite, source = SHIP_SOURCE) {
  return {
    'skills/ship/SKILL.md': source,
    ...Object.fromEntries(
      STEPS.map((step) => [`skills/ship/scripts/${step}.sh`, `#!/bin/sh\necho ${step} ok\n`]),
    ),
    'evals/ship.yaml': JSON.stringify({ repeats: 1, ...suite }),
  };
}

/** A skillgauge.yaml. `price` is in dollars per million tokens. */
export function formatConfig(models, price = 0) {
  const prices = Object.fromEntries(models.map((model) => [model, { input: price, output: price }]));
  return JSON.stringify({ models, prices });
}

export const createFollowCases = (count, steps) =>
  Array.from({ length: count }, (_, index) => ({ prompt: `job ${index}!`, expect: [{ steps }] }));

/**
 * Every model runs the scripts that the skill names, except hedged ones. A model named `weak…` also omits build.sh
 * unless its step says "Always", and loads the skill for every prompt.
 */
export function replyAsShipModel({ prompt, step, model, request }) {
  const isWeak = model.startsWith('weak');
  if (!prompt.startsWith('job'))
    return step === 0 && (isWeak || prompt.startsWith('deploy')) ? callSkill('ship') : createTextReply('No.');
  const body = request.messages.find(({ role }) => role === 'tool').content;
  const scripts = [...body.matchAll(/^\d\. (.*)scripts\/(\w+)\.sh/gm)]
    .filter(
      ([, text, name]) => !/consider/i.test(text) && !(isWeak && name === 'build' && !/Always/.test(text)),
    )
    .map(([, , name]) => name);
  // The runtime makes the first call.
  const script = scripts[step - 1];
  return script ? callScript(script) : createTextReply('<b>Shipped</b> เรียบร้อย 完了');
}

export const getSkillPath = ({ directory }, name = 'ship') => join(directory, 'skills', name, 'SKILL.md');

/** Opens the Skill view, and waits for its editor. */
export async function openSkill(workbench, name = 'ship', { params, ...options } = {}) {
  const query = new URLSearchParams({ path: getSkillPath(workbench, name), ...params });
  const page = await workbench.openPage(`#/skill?${query}`, options);
  await page.locator('.skill-source .cm-content').waitFor();
  return page;
}

export const getEditor = (page, name = 'SKILL.md') => page.getByRole('textbox', { name, exact: true });

export async function readEditorText(page, name) {
  return (await getEditor(page, name).locator('.cm-line').allTextContents()).join('\n');
}

/** Moves the cursor to the start of the clicked row of `line`. */
export async function moveCursor(page, line) {
  await getEditor(page)
    .locator('.cm-line')
    .nth(line - 1)
    .click();
  await page.keyboard.press('Home');
}
