import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import which from 'which';
import { parse } from 'yaml';
import { createMarkdownStream } from '../../src/cli/chat/markdown.ts';
import { CLI_PATH, formatSkillFile } from '../support/cli.ts';
import { createCallReply, startDefaultModel, writeChatProject } from './support.ts';

const loadMemo = createCallReply('Skill', { name: 'memo' });
const done = { text: 'Done.' };

test('/save adds each kind of case, preserves comments, and rejects a duplicate', async () => {
  const { cwd, runRepl } = writeChatProject({
    'skills/memo/SKILL.md': formatSkillFile('memo'),
    'skills/slides/SKILL.md': formatSkillFile('slides'),
    'evals/memo.yaml': '# header\ntrigger:\n  should:\n    - First # inline\n',
    'skillgauge.yaml': 'prices: { oai/own: { input: 1000, output: 1000 } }',
  });
  const { env } = await startDefaultModel(loadMemo, done);
  const { stdout, stderr } = await runRepl(
    [
      ...[
        '/save',
        'Write: a #memo',
        '/save',
        '/save',
        '/save slides --not',
        '007',
        '/save',
        '/save memo --not',
      ],
      ...['/memo for Sam', '/save', '/save --contains "Dear Sam"', '/cost', '/a'],
    ],
    env,
  );
  const suiteText = readFileSync(join(cwd, 'evals/memo.yaml'), 'utf8');
  expect(suiteText).toMatch(/^# header\n.*First # inline/s);
  expect(parse(suiteText)).toEqual({
    trigger: { should: ['First', 'Write: a #memo'], should_not: ['007'] },
    follow: [{ prompt: 'for Sam', expect: [{ reply_contains: 'Dear Sam' }] }],
  });
  expect(parse(readFileSync(join(cwd, 'skills/slides/evals/drafted.yaml'), 'utf8')).trigger).toEqual({
    should_not: [{ prompt: 'Write: a #memo', instead: 'memo' }],
  });
  expect(stderr).toMatch(/no turn to save.*already has this prompt.*loaded no skill.*not a trigger case/s);
  expect(stderr).not.toMatch(/"[hq?]"/);
  expect(stdout).toMatch(/oai\/own +4 calls .*\$\d/);
});

test('--skills adds a directory, and --resume continues a conversation up to a sensitive prompt', async () => {
  const { cwd, runChat } = writeChatProject({
    'library/memo/SKILL.md': formatSkillFile('memo', 'Run {skill_dir}/a.sh'),
  });
  const { env, getRequests } = await startDefaultModel(done, done, loadMemo, { text: 'Resumed.' });
  expect((await runChat(['--resume'], env)).exitCode).toBe(2);
  const input = '/skills\n/skill show memo\nFirst\nOpen https://example.test/?token=1\n';
  const first = await runChat(['--skills', 'library'], env, { input });
  expect(first.stdout).toMatch(/memo +— Does memo/);
  expect(first.stdout).toContain(`Run ${cwd}/library/memo/a.sh`);
  const second = await runChat(['--skills', 'library', '--resume', '-p', 'Second', '--json'], env);
  expect(JSON.parse(second.stdout)).toMatchObject({
    reply: 'Resumed.',
    end: 'done',
    loadedSkills: ['memo'],
    models: [{ model: 'oai/own', calls: 2, cost: null }],
  });
  const prompts = getRequests()
    .at(-1)
    .messages.filter(({ role }) => role === 'user');
  expect(prompts.map(({ content }) => content)).toEqual(['First', 'Second']);
});

test.each([
  ['**bold** and `a*b*c`', 'bold and a*b*c'],
  ['Use <file> here', 'Use <file> here'],
  ['<div>text</div>', '<div>text</div>'],
  ['- <answer>\n  42', '42'],
  ['[1]: https://example.test/b', 'https://example.test/b'],
  ['[docs](https://example.test/a)', 'https://example.test/a'],
  [`| a |\n| - |\n| ${'x'.repeat(70)} end |`, 'end'],
  ['```sh\necho **a**\n```', 'echo **a**'],
  ['a&#27;[2Jb', '[2Jb'],
])('streamed Markdown retains the text of %j', (markdown, expected) => {
  const stream = createMarkdownStream(60);
  const output = [...markdown].map((character) => stream.push(character)).join('') + stream.finish();
  expect(stripVTControlCharacters(output)).toContain(expected);
});

test.skipIf(process.platform !== 'linux' || !which.sync('script', { nothrow: true }))(
  'a terminal shows a spinner, and then the rendered reply',
  async () => {
    const { cwd, home } = writeChatProject();
    const { env } = await startDefaultModel(() => setTimeout(1000, { text: 'A **bold** reply' }));
    const command = `stty cols 80 rows 24; "${process.execPath}" "${CLI_PATH}" chat -m oai/own`;
    const subprocess = execa('script', ['-qec', command, '/dev/null'], {
      cwd,
      extendEnv: false,
      env: { ...env, PATH: process.env.PATH, HOME: home, TERM: 'xterm' },
    });
    subprocess.stdout.on('data', (chunk) => {
      if (String(chunk).includes('❯') && subprocess.stdin.writable) subprocess.stdin.end('Hello\r/quit\r');
    });
    const { stdout } = await subprocess;
    expect(stripVTControlCharacters(stdout)).toMatch(/\d s · Waiting for the model.*A bold reply/s);
  },
);
