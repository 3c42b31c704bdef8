import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { getDefaultModels, listModelChoices } from '../../src/api/model-choices.ts';
import { setModelOverride } from '../../src/api/settings.ts';
import { loadSettings } from '../../src/runtime/settings.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { createTestHost, writeProject } from '../support/project.ts';
import { writeFiles } from '../support/temp-directory.ts';
import { createWorkbenchHarness, NO_BROWSER } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
const PROJECT_FILE = '.thclaws/settings.json';
const FIELD = '"extract_save_skill_models"';
const OVERRIDE = { skill: 'extract-and-save', scope: 'project', models: ['gpt-4o', 'oai/a'] };

const createHost = (files, env) => createTestHost(writeProject('', files), env);
const readSettingsText = (directory) => readFileSync(join(directory, PROJECT_FILE), 'utf8');

describe('setModelOverride', () => {
  test.each([
    ['comments', '{\n  // Why\n  "model": "local", // Cheap\n  "other": [1,   2] /* Last */\n}\n'],
    ['an earlier value', `{\n\t"model": "local", // Cheap\n\t${FIELD}: "haiku",\n\t"ชื่อ": "値",\n}\n`],
    ['a BOM and CRLF', '\uFEFF{\r\n    "model": "local"\r\n}\r\n'],
    ['no text', ''],
  ])('keeps the other lines of a file with %s', async (_, text) => {
    const host = createHost({ [PROJECT_FILE]: text });
    const otherLines = text.split(/(?<=\n)/).filter((line) => !line.includes(FIELD));
    for (const models of [OVERRIDE.models, []]) {
      await setModelOverride({ ...OVERRIDE, models }, { host });
      expect(loadSettings(host).skillModels[OVERRIDE.skill] ?? []).toEqual(models);
      for (const line of otherLines) expect(readSettingsText(host.cwd)).toContain(line);
    }
  });

  test('a new file inherits the settings that were read from Claude Code’s', async () => {
    const host = createHost({ '.claude/settings.json': '{ "model": "opus", "maxIterations": 7 }' });
    await setModelOverride(OVERRIDE, { host });
    expect(loadSettings(host)).toEqual({
      maxIterations: 7,
      skillModels: { [OVERRIDE.skill]: OVERRIDE.models },
    });
  });

  test.each([
    ['{\n  "model": \n}', OVERRIDE, /settings\.json:3: /],
    ['{}', { ...OVERRIDE, models: ['sonet'] }, /Did you mean "sonnet"/],
    ['{}', { ...OVERRIDE, skill: 'ship' }, /no settings field/],
  ])('leaves %j unchanged on invalid input (%#)', async (text, input, message) => {
    const host = createHost({ [PROJECT_FILE]: text });
    await expect(setModelOverride(input, { host })).rejects.toThrow(message);
    expect(readSettingsText(host.cwd)).toBe(text);
  });
});

test('each model choice says what it needs, and the default needs no key', async () => {
  const ollama = await startFakeOllama([], { models: ['qwen3:latest'] });
  const host = createHost({}, { OLLAMA_BASE_URL: ollama.url, OPENAI_API_KEY: 'sk-test' });
  const expected = {
    'ollama/qwen3': /^ready/,
    'ollama/gemma3': /^unavailable .*ollama pull gemma3/,
    'gpt-4o': /^ready .*billed/,
    sonnet: /^unavailable .*ANTHROPIC_API_KEY/,
    'oai/a': /^unavailable .*OPENAI_COMPAT_BASE_URL/,
    'local:3b': /^download .*6\.15 GB/,
    sonet: /^unavailable .*Did you mean "sonnet"/,
  };
  const choices = await listModelChoices({ ids: Object.keys(expected) }, { host });
  for (const [id, pattern] of Object.entries(expected)) {
    const { status, note } = choices.find((choice) => choice.id === id);
    expect(`${status} ${note}`).toMatch(pattern);
  }
  expect(await getDefaultModels({ isChat: false }, { host })).toEqual(['ollama/qwen3:latest']);
  writeFiles(host.cwd, {
    'skillgauge.yaml': 'models: [haiku, local]',
    [PROJECT_FILE]: '{ "model": "oai/a" }',
  });
  expect(await getDefaultModels({ isChat: false }, { host })).toEqual(['haiku', 'local']);
  expect(await getDefaultModels({ isChat: true }, { host })).toEqual(['oai/a']);
});

test.skipIf(NO_BROWSER)(
  'the view shows what works, never a key, and edits an override by keyboard',
  async () => {
    const key = 'sk-secret-0123456789abcdef';
    const ollama = await startFakeOllama([], { models: ['qwen3:8b'] });
    const workbench = await startWorkbench({
      files: { [PROJECT_FILE]: '{\n  "other": 1 // Keep\n}\n' },
      env: { OPENAI_API_KEY: key, OLLAMA_BASE_URL: ollama.url, PATH: '/usr/bin:/bin' },
    });
    const page = await workbench.openPage('#/settings');
    const readRow = (name) =>
      page.locator('.settings-row', { has: page.getByText(name, { exact: true }) }).textContent();
    await expect.poll(() => readRow('OpenAI')).toContain('Configured');
    await expect.poll(() => readRow('Anthropic')).toMatch(/Not available.*ANTHROPIC_API_KEY/);
    await expect.poll(() => readRow('Ollama')).toMatch(/Ready.*ollama\/qwen3:8b/);
    await expect.poll(() => readRow('codex')).toMatch(/npm install|Version|bubblewrap/);
    await expect.poll(() => page.content()).not.toContain(key);

    const form = page.getByRole('group', { name: 'Override for this project' });
    await form.getByRole('combobox').fill('qwen');
    await form.getByRole('option', { name: 'ollama/qwen3:8b' }).waitFor();
    await page.keyboard.press('Enter');
    await page.keyboard.type('haiku');
    await page.keyboard.press('ArrowUp');
    await page.keyboard.press('Enter');
    await form.getByText('ANTHROPIC_API_KEY').waitFor();
    await page.reload();
    await form.getByRole('button', { name: 'Save' }).press('Enter');
    await form.getByText('In effect').waitFor();
    expect(readSettingsText(workbench.directory)).toMatch(
      /"ollama\/qwen3:8b",\s+"haiku"[^}]*"other": 1 \/\/ Keep/,
    );

    workbench.writeFiles({ [PROJECT_FILE]: '{\n\n  "model": 1 }' });
    await expect.poll(() => form.getByRole('alert').textContent()).toContain('settings.json:3');
  },
);
