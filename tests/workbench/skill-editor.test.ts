import { chmodSync, existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { lint } from '../../src/api/lint.ts';
import { formatSkillFile } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';
import { getEditor, getSkillPath, moveCursor, openSkill, readEditorText } from './skill-project.ts';
import { createWorkbenchHarness, NO_BROWSER } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
let workbench;
beforeAll(async () => {
  workbench = await startWorkbench({
    files: {
      'skillgauge.yaml': 'lint:\n  rules: { hedged-instruction: error }\n',
      'skills/notes/SKILL.md': formatSkillFile(
        'notes',
        'Take notes.',
        'Writes meeting notes. Use when a meeting ends.',
      ),
    },
  });
}, 120_000);

const formatSource = (name, body = 'Say hello.') =>
  formatSkillFile(name, body, `Handles ${name}. Use when the user asks for ${name}.`);
const writeSkill = (name, source = formatSource(name)) =>
  workbench.writeFiles({ [`skills/${name}/SKILL.md`]: source });
const readSkill = (name) => readFileSync(getSkillPath(workbench, name), 'utf8');
const waitForStatus = (page, text) =>
  page.locator('.skill-source .document-status', { hasText: new RegExp(`${text}$`) }).waitFor();

async function appendText(page, text, name) {
  await getEditor(page, name).focus();
  await page.keyboard.press('Control+End');
  await page.keyboard.insertText(text);
}

test('the findings for unsaved text equal those of `lint` for a file with that text', async () => {
  const drafts = {
    hedged: formatSource(
      'hedged',
      'You might consider running `scripts/missing.sh`.\n\nUse the absent skill.',
    ),
    colon:
      '---\nname: colon\ndescription: Use when: the user asks\n---\n\nFirst open it. Then read it. Finally close it.\n',
    unclosed: '---\nname: other\ndescription: "ทดสอบ\n\n本文\n',
    duplicate: formatSkillFile('notes'),
    similar: formatSkillFile('similar', 'Go.', 'Writes meeting notes. Use when a meeting ends.'),
    renamed: formatSource('renamed').replace('name: renamed', 'name: new-name'),
    empty: '',
  };
  const names = Object.keys(drafts);
  const findings = [];
  for (const name of names) {
    const [path, text] = [getSkillPath(workbench, name), drafts[name]];
    writeSkill(name);
    findings.push(await workbench.callRoute('lintDraft', { path, text, cacheKey: name }));
    expect(readSkill(name)).toBe(formatSource(name));
    writeSkill(name, text);
    const { diagnostics } = await lint({ targets: [path], host: createTestHost(workbench.directory) });
    expect(diagnostics).not.toEqual([]);
    expect(
      findings.at(-1).map(({ repairKind, ...finding }) => ({ ...finding, fixable: Boolean(repairKind) })),
    ).toEqual(diagnostics);
    rmSync(dirname(path), { recursive: true });
  }
  expect(findings[0]).toContainEqual(
    expect.objectContaining({ rule: 'hedged-instruction', severity: 'error' }),
  );
});

test.each(['readSkillOutline', 'lintDraft', 'fixDraft', 'readSkillVerdicts', 'findPendingCandidate'])(
  '%s refuses a path that is not a SKILL.md of the project',
  async (name) => {
    const callWithPath = (path) => workbench.callRoute(name, { path, text: '', cacheKey: '' });
    await expect(callWithPath('../outside/SKILL.md')).rejects.toMatchObject({ code: 'forbidden-path' });
    await expect(callWithPath('skillgauge.yaml')).rejects.toThrow('must name a SKILL.md');
  },
);

describe.skipIf(NO_BROWSER)('in a browser', { timeout: 180_000 }, () => {
  test('a draft with Thai and composed Japanese survives a reload and navigation, and Ctrl-S saves it', async () => {
    writeSkill('draft', formatSource('draft').replaceAll('\n', '\r\n'));
    const page = await openSkill(workbench, 'draft');
    await appendText(page, 'น้ำที่ดื่ม ');
    const session = await page.context().newCDPSession(page);
    for (const text of ['に', 'にほ', 'にほん'])
      await session.send('Input.imeSetComposition', {
        text,
        selectionStart: text.length,
        selectionEnd: text.length,
      });
    await session.send('Input.insertText', { text: '日本' });
    const expected = `${formatSource('draft')}น้ำที่ดื่ม 日本`;
    await expect.poll(() => readEditorText(page)).toBe(expected);
    await page.reload();
    await page.getByRole('link', { name: 'Playground' }).click();
    await page.goBack();
    await waitForStatus(page, 'Unsaved');
    await expect.poll(() => readEditorText(page)).toBe(expected);

    await getEditor(page).press('Control+s');
    await waitForStatus(page, '^Saved');
    expect(readSkill('draft')).toBe(expected.replaceAll('\n', '\r\n'));
    await page.keyboard.press('Tab');
    await expect.poll(() => page.locator('.cm-focused').count()).toBe(0);
    await expect.poll(() => readEditorText(page)).toBe(expected);
  });

  test('a clean document follows the disk, and a draft never overwrites a changed or deleted file', async () => {
    writeSkill('conflict');
    const page = await openSkill(workbench, 'conflict');
    writeSkill('conflict', formatSource('conflict', 'Second version.'));
    await getEditor(page).getByText('Second version.').waitFor();

    await appendText(page, 'Mine.');
    const thirdVersion = formatSource('conflict', 'Third version.');
    writeSkill('conflict', thirdVersion);
    await page.keyboard.press('Control+s');
    await page.getByText('This file changed on disk').waitFor();
    await page.reload();
    await page.locator('.cm-deletedChunk', { hasText: 'Third version.' }).waitFor();
    await page.locator('.cm-changedLine', { hasText: 'Mine.' }).waitFor();
    expect(readSkill('conflict')).toBe(thirdVersion);
    await page.getByRole('button', { name: 'Use the version on disk' }).click();
    await expect.poll(() => readEditorText(page)).toBe(thirdVersion);

    for (const changeFile of [
      () => writeSkill('conflict'),
      () => rmSync(getSkillPath(workbench, 'conflict')),
    ]) {
      await appendText(page, 'Mine.');
      const draft = await readEditorText(page);
      changeFile();
      await page.getByRole('button', { name: 'Save my version' }).click();
      await waitForStatus(page, '^Saved');
      expect(readSkill('conflict')).toBe(draft);
    }
  });

  test('a broken SKILL.md is shown with its line, and findings follow typing and are fixed in place', async () => {
    writeSkill('broken', '---\nname:broken\ndescription: Use when: it breaks\n---\n\nSay hello.\n');
    const page = await openSkill(workbench, 'broken');
    const list = page.getByRole('region', { name: 'Lint findings' });
    await list.getByRole('button', { name: /^Line 2 / }).click();
    await page.locator('.cm-focused .cm-lint-marker-error').first().waitFor();
    await list.getByRole('button', { name: 'Fix invalid-yaml at line 2' }).click();
    await getEditor(page).getByText('name: broken').waitFor();

    await moveCursor(page, 6);
    await page.keyboard.type('You might consider running `make`. ');
    await list.getByText('hedged-instruction').waitFor();
    await list
      .getByRole('button', { name: /^Fix (all|unquoted-colon)/ })
      .first()
      .click();
    await getEditor(page).getByText('"Use when: it breaks"').waitFor();
    expect(readSkill('broken')).toContain('name:broken');
    await page.getByRole('button', { name: 'Discard', exact: true }).click();
    await page.getByRole('button', { name: 'Discard changes' }).click();
    await getEditor(page).getByText('name:broken').waitFor();
  });

  test("the skill's other files open in the editor, and a fix of a file's mode or name is applied on disk", async () => {
    const source = formatSource('files', '1. Run `{skill_dir}/scripts/go.sh`.');
    const directory = join(workbench.directory, 'skills/files');
    workbench.writeFiles({ 'skills/files/skill.md': source, 'skills/files/scripts/go.sh': '#!/bin/sh\n' });
    chmodSync(join(directory, 'scripts/go.sh'), 0o644);
    const page = await openSkill(workbench, 'files', { params: { path: join(directory, 'skill.md') } });
    await page.getByRole('button', { name: /^Fix file-name-case/ }).click();
    await getEditor(page).waitFor();
    expect(existsSync(join(directory, 'SKILL.md'))).toBe(true);
    await page.getByRole('button', { name: /^Fix .* at line 6/ }).click();
    await page.getByText('No lint findings').waitFor();

    await page.getByRole('combobox', { name: 'File' }).selectOption('scripts/go.sh');
    await appendText(page, 'echo go\n', 'scripts/go.sh');
    await page.getByRole('button', { name: 'Save', exact: true }).click();
    await waitForStatus(page, '^Saved');
    expect(readFileSync(join(directory, 'scripts/go.sh'), 'utf8')).toBe('#!/bin/sh\necho go\n');
    expect(statSync(join(directory, 'scripts/go.sh')).mode & 0o100).toBe(0o100);
    expect(readSkill('files')).toBe(source);
  });
});
