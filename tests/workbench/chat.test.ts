import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import { createWorkbenchHarness, NO_BROWSER, waitUntil } from './support.ts';

const { startWorkbench } = createWorkbenchHarness();
const createCall = (name, input) => ({ calls: [{ name, input }] });
const createWrite = (path, content = 'text\n') => createCall('Write', { path, content });

const MARKDOWN = [
  '**สวัสดี** <img src=x onerror=alert(1)> <script>alert(2)</script>',
  '[docs](https://example.com/docs) [run](javascript:alert(3)) [local](../api/listJobs)',
  '![pixel](https://example.com/pixel.png)',
  '| 列 |\n| - |\n| 値 |',
].join('\n\n');
const QUESTION = { question: 'Which tone?', options: [{ label: 'Formal' }, { label: '/clear' }] };
/** The replies to each first message, by step. */
const REPLIES = {
  markdown: [{ text: MARKDOWN }],
  'write a memo': [createCall('Skill', { name: 'memo' }), { text: 'Dear Sam' }],
  'write files': ['a', 'b', 'c', 'd'].map((name) => createWrite(`${name}.txt`, `${name}\u202Etext\n`)),
  'write later': [createWrite('later.txt')],
  unsandboxed: [createCall('Bash', { command: 'touch outside.txt', access: 'unsandboxed' })],
  ask: [createCall('AskUserQuestion', { questions: [QUESTION] })],
};

describe.skipIf(NO_BROWSER)('chat', { timeout: 180_000 }, () => {
  let workbench;
  let slowReply;
  const hasFile = (path) => existsSync(join(workbench.directory, path));
  const getLastRequest = () => workbench.modelServer.requests.at(-1).body;

  beforeAll(async () => {
    workbench = await startWorkbench({
      files: {
        '.home/.config/thclaws/settings.json': JSON.stringify({ model: 'oai/own' }),
        'skillgauge.yaml': 'prices:\n  oai/own: { input: 1000, output: 1000 }\n',
        'skills/memo/SKILL.md': '---\nname: memo\ndescription: Memos\n---\nUse AskUserQuestion if unsure.',
        'skills/card/SKILL.md': '---\nname: card\ndescription: <b>Cards</b>\nmodel: oai/other\n---\nRead it.',
      },
      models: ['own', 'other'],
      script: ({ prompt, step, model }) =>
        prompt === 'slow' && step === 0
          ? slowReply
          : (REPLIES[prompt]?.[step] ?? { text: `Done by ${model}.` }),
    });
  }, 120_000);

  async function openChat(hash = '#/chat', server = workbench) {
    const page = await server.openPage(hash);
    const input = page.getByRole('textbox', { name: 'Message' });
    const log = page.getByRole('log');
    const getButton = (name) => page.getByRole('button', { name, exact: true });
    const waitForText = (text) => log.getByText(text).last().waitFor();
    async function sendLine(text) {
      await input.fill(text);
      await getButton('Send').click();
    }
    await input.waitFor();
    return { page, input, log, getButton, waitForText, sendLine };
  }

  test('`/skill check` calls a paid model only after its estimate is accepted', async () => {
    const server = await startWorkbench({
      files: {
        '.home/.config/thclaws/settings.json': JSON.stringify({ model: 'oai/own' }),
        'skillgauge.yaml': 'prices:\n  oai/own: { input: 1000, output: 1000 }\n',
        'skills/memo/SKILL.md': formatSkillFile('memo'),
        'evals/memo.yaml': 'repeats: 1\ntrigger: { should: [Write a memo] }',
        '.source/note/SKILL.md': formatSkillFile('note'),
      },
      script: () => createCall('Skill', { name: 'memo' }),
    });
    const { page, getButton, sendLine, waitForText } = await openChat('#/chat', server);
    const dialog = page.getByRole('dialog', { name: 'Start a paid run?' });
    await sendLine('/skill check ./.source/note -m oai/own');
    await dialog.getByRole('button', { name: 'Cancel' }).click();
    await waitForText('Stopped.');
    expect(server.modelServer.requests.filter(({ body }) => body?.messages)).toEqual([]);
    await sendLine('/skill check ./.source/note -m oai/own');
    await getButton(/^Run for about/).click();
    await waitForText('note took 0 of 1 request');
  });

  test('renders a reply as Markdown without HTML, images or unsafe links', async () => {
    const { page, log, sendLine, waitForText } = await openChat();
    await sendLine('markdown');
    await log.getByRole('cell', { name: '値' }).waitFor();
    await waitForText('<script>alert(2)</script>');
    await expect.poll(() => log.locator('strong').textContent()).toBe('สวัสดี');
    await expect.poll(() => log.locator('img, script').count()).toBe(0);
    await expect
      .poll(() => log.getByRole('link').evaluateAll((links) => links.map(({ href, rel }) => [href, rel])))
      .toEqual([
        ['https://example.com/docs', 'noopener noreferrer'],
        ['https://example.com/pixel.png', 'noopener noreferrer'],
      ]);
    await page.getByText('$0.12').waitFor();
  });

  test('asks before each write, also after a reload, until all writes are allowed', async () => {
    const { page, input, getButton, sendLine, waitForText } = await openChat();
    await sendLine('write files');
    await waitForText('Allow the model to create a.txt?');
    await input.fill('ยังไม่ได้ส่ง');
    await page.reload();
    await waitForText('a\uFFFDtext');
    await expect.poll(() => input.inputValue()).toBe('ยังไม่ได้ส่ง');
    expect(hasFile('a.txt')).toBe(false);
    await getButton('Allow').click();
    await waitForText('Allow the model to create b.txt?');
    await getButton('Deny').click();
    await waitForText('Allow the model to create c.txt?');
    await getButton('Allow all writes in this chat').click();
    await waitForText('Done by own.');
    expect(['a', 'b', 'c', 'd'].map((name) => hasFile(`${name}.txt`))).toEqual([true, false, true, true]);
    await page.getByText('writes allowed').waitFor();

    await getButton('New conversation').click();
    await page.getByText('read-only').waitFor();
    await sendLine('write later');
    await waitForText('Allow the model to create later.txt?');
    await getButton('Stop').click();
    await waitForText('Stopped.');
    expect(hasFile('later.txt')).toBe(false);
    await page.getByLabel('Other conversations').selectOption({ label: 'write files' });
    await waitForText('Done by own.');
  });

  test.each(['always', true, 'yes'])(
    'the answer %j does not allow a command outside the sandbox',
    async (answer) => {
      const { id } = await workbench.callRoute('openChat');
      const job = await workbench.callRoute('sendChatLine', { id, text: 'unsandboxed' });
      const question = await waitUntil(async () => {
        const details = await workbench.callRoute('getJob', { id: job.id });
        expect(details.question?.details).toEqual({
          question: expect.any(String),
          detail: 'touch outside.txt',
        });
        return details.question;
      });
      const secondJob = await workbench.callRoute('sendChatLine', { id, text: 'again' });
      expect((await workbench.waitForJob(secondJob.id)).error.code).toBe('chat-busy');
      await workbench.callRoute('answerJob', { id: job.id, questionId: question.id, answer });
      expect((await workbench.waitForJob(job.id)).events).toContainEqual(
        expect.objectContaining({ decision: 'deny' }),
      );
      expect(hasFile('outside.txt')).toBe(false);
    },
  );

  test('a streaming reply survives a reload, reaches a second tab, and can be stopped', async () => {
    const { promise, resolve } = Promise.withResolvers();
    slowReply = { text: 'First half, and the second half.', pause: promise };
    const { page, log, getButton, sendLine, waitForText } = await openChat();
    await sendLine('slow');
    await waitForText('First half');
    await getButton('Stop').click();
    await waitForText('Stopped.');
    await sendLine('slow');
    await log.getByText('First half').nth(1).waitFor();
    await page.reload();
    await log.getByText('First half').nth(1).waitFor();
    const secondTab = await openChat(new URL(page.url()).hash);
    resolve();
    await Promise.all([waitForText('second half.'), secondTab.waitForText('second half.')]);
    await expect
      .poll(() => log.getByRole('listitem').allTextContents())
      .toEqual([
        'You: slow',
        expect.stringMatching(/^First half[^.]*$/),
        'Stopped.',
        'You: slow',
        slowReply.text,
      ]);
  });

  test('completes skills as they change on disk, and shows model switches', async () => {
    const { page, input, log, waitForText } = await openChat();
    const option = page.getByRole('option', { name: /^\/café/ });
    await input.fill('/ca');
    await page.getByRole('option', { name: '/card <b>Cards</b>' }).waitFor();
    workbench.writeFiles({ 'skills/café/SKILL.md': formatSkillFile('café') });
    await option.waitFor();
    rmSync(join(workbench.directory, 'skills/café'), { recursive: true });
    await option.waitFor({ state: 'detached' });
    await input.press('Tab');
    await expect.poll(() => input.inputValue()).toBe('/card ');

    for (const eventInit of [{ isComposing: true }, { keyCode: 229 }])
      await input.dispatchEvent('keydown', { key: 'Enter', ...eventInit });
    await expect.poll(() => input.inputValue()).toBe('/card ');
    workbench.writeFiles({
      'skills/card/SKILL.md': '---\nname: card\ndescription: Cards\nmodel: oai/other\n---\nEdited.',
    });
    await input.pressSequentially('for Sam\n');
    await waitForText('model → oai/own (skill ended)');
    await expect.poll(() => log.textContent()).toMatch(/Skill.*Edited.*model → oai\/other.*Done by other/s);
  });

  test("answers the model's question, and never runs an option as a command", async () => {
    const { page, getButton, sendLine, waitForText } = await openChat();
    await sendLine('ask');
    await page.getByRole('radio', { name: '/clear' }).check();
    await getButton('Send answer').click();
    await waitForText('Done by own.');
    expect(getLastRequest().messages.at(-1).content).toBe('Answer: /clear');
  });

  test('runs the slash commands', async () => {
    const { page, sendLine, waitForText } = await openChat();
    workbench.writeFiles({ 'vendor/poem/SKILL.md': formatSkillFile('poem') });
    for (const [line, expected] of [
      ['write a memo', 'Dear Sam'],
      ['/save', 'Wrote skills/memo/evals/drafted.yaml'],
      ['/skill install ./vendor/poem', "installed skill 'poem'"],
      ['/skills', /poem +—/],
      ['/skill show', "missing required argument 'name'"],
      ['/memp', 'There is no command or skill named /memp'],
      ['/model oai/other', 'model: oai/other'],
      ['/cost', /oai\/own +2 calls/],
      ['/help', 'Shift+Enter adds a line'],
      ['/clear', '(conversation cleared)'],
      ['hello', 'Done by other.'],
    ]) {
      await sendLine(line);
      await waitForText(expected);
    }
    expect(JSON.stringify(getLastRequest().messages)).not.toContain('write a memo');
    await expect.poll(() => page.getByText('Dear Sam').count()).toBe(0);
    expect(readFileSync(join(workbench.directory, 'skills/memo/evals/drafted.yaml'), 'utf8')).toContain(
      'write a memo',
    );
    await sendLine('/quit');
    await page.getByText('This conversation has ended').waitFor();
  });

  test("a new conversation still asks before it uses a project's hosted model", async () => {
    const hosted = await startWorkbench({
      files: {
        '.home/.config/thclaws/settings.json': JSON.stringify({ model: 'oai/own' }),
        '.thclaws/settings.json': JSON.stringify({ model: 'gpt-4o' }),
      },
      env: { OPENAI_API_KEY: 'placeholder', OPENAI_BASE_URL: 'http://127.0.0.1:1' },
      script: ({ model }) => ({ text: `Done by ${model}.` }),
    });
    const { page, input, getButton, sendLine, waitForText } = await openChat('#/chat', hosted);
    await input.fill('a draft of the first conversation');
    await getButton('New conversation').click();
    await expect.poll(() => input.inputValue()).toBe('');
    await sendLine('hello');
    await waitForText('Send this conversation to the hosted model gpt-4o?');
    await getButton('Deny').click();
    await waitForText('Done by own.');
    await page.locator('.model-token', { hasText: 'oai/own' }).waitFor();
  });

  test('after a restart, a new conversation keeps the unsent message', async () => {
    const { page, input, getButton } = await openChat();
    await input.fill('unsent');
    await workbench.stop();
    await workbench.restart();
    await page.getByText('This conversation no longer exists').waitFor();
    await getButton('New conversation').click();
    await expect.poll(() => input.inputValue()).toBe('unsent');
  });
});
