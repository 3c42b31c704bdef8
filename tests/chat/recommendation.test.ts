import { expect, onTestFinished, test } from 'vitest';
import { openChat } from '../../src/api/chat.ts';
import { startFakeAnthropic } from '../support/fakes/anthropic.ts';
import { startFakeGemini } from '../support/fakes/gemini.ts';
import { startFakeOpenAI } from '../support/fakes/openai.ts';
import { startHttpServer } from '../support/server.ts';
import { createCallReply, createReplyScript, startDefaultModel, writeChatProject } from './support.ts';

const formatSwitchNotice = (id) => `[model → ${id} (skill recommendation, reverts at end of turn)]`;
const REVERT_NOTICE = '[model → oai/own (skill ended)]';
const formatNoKeyNotice = (id) =>
  `[skill recommends ${id}; you don't have a key for that provider — using current model]`;
const MODEL_LIST = '[claude-sonnet-4-6, gpt-4o, gemini-2.5-pro]';
const ERROR_RESPONSE = { status: 400, json: { error: { message: 'Not today' } } };

const createSkillFiles = (model) => ({
  '.thclaws/skills/namecard/SKILL.md': `---\nname: namecard\ndescription: Cards\nmodel: ${model}\n---\nRead it.`,
});
const skillCall = createCallReply('Skill', { name: 'namecard' });

const PROVIDERS = {
  anthropic: [startFakeAnthropic, 'ANTHROPIC_API_KEY', 'ANTHROPIC_BASE_URL'],
  openai: [startFakeOpenAI, 'OPENAI_API_KEY', 'OPENAI_BASE_URL'],
  google: [startFakeGemini, 'GEMINI_API_KEY', 'GOOGLE_GEMINI_BASE_URL'],
};
async function startHostedModel(provider, ...turns) {
  const [startFake, keyVariable, url] = PROVIDERS[provider];
  const server = await startFake(createReplyScript(...turns));
  return { ...server, env: { [keyVariable]: 'test-key-0123456789', [url]: server.url } };
}

async function openTestChat({ createHost }, ...servers) {
  const env = Object.assign({}, ...servers.map(({ env }) => env));
  const approvals = { grantedAccess: new Set(), ask: async () => false };
  const chat = await openChat({
    host: createHost(env),
    model: 'oai/own',
    sandbox: 'virtual',
    approvals,
    approveHosted: () => true,
    firstBackoffMs: 1,
  });
  onTestFinished(chat.close);
  const notices = [];
  const onEvent = (event) => event.type === 'notice' && notices.push(event.text);
  return { notices, send: (prompt, signal?) => chat.send(prompt, { onEvent, signal }) };
}

test('a switch lasts one turn, and the history transfers between providers mid-turn', async () => {
  const defaultModel = await startDefaultModel(skillCall, { text: 'Back on my own.' });
  const claude = await startHostedModel('anthropic', createCallReply('Ls', {}), { text: 'Saved.' });
  const { runChat } = writeChatProject(createSkillFiles('claude-sonnet-4-6'));
  const { stdout } = await runChat(
    ['--allow-hosted'],
    { ...defaultModel.env, ...claude.env },
    { input: 'add this card\nthanks\n' },
  );
  expect(stdout.split('\n')).toEqual([
    '[tool: Skill: namecard] ✓',
    formatSwitchNotice('claude-sonnet-4-6'),
    '[tool: Ls] ✓',
    'Saved.',
    REVERT_NOTICE,
    'Back on my own.',
  ]);
  expect(JSON.stringify(claude.requests[0].body.messages)).toContain('Read it.');
  expect(defaultModel.getToolResults()).toEqual(['Read it.', '.thclaws/']);
});

test.each([
  ['openai', 'gpt-4o'],
  ['google', 'gemini-2.5-pro'],
])('the first candidate with an API key is selected: %s', async (provider, id) => {
  const hostedModel = await startHostedModel(provider, createCallReply('Ls', {}));
  const { notices, send } = await openTestChat(
    writeChatProject(createSkillFiles(MODEL_LIST)),
    await startDefaultModel(skillCall),
    hostedModel,
  );
  expect([await send('go'), await send('again')]).toEqual(['done', 'done']);
  expect(notices).toEqual([formatSwitchNotice(id), REVERT_NOTICE]);
  expect(hostedModel.requests).toHaveLength(2);
});

test.each([
  [MODEL_LIST, [formatNoKeyNotice('claude-sonnet-4-6')]],
  ['inherit', []],
  ['[oai/own, oai/other]', []],
  ['local', ['[skipped local: it is not downloaded]', expect.stringContaining('local; it is unavailable')]],
  [
    'ollama/gemma3',
    [expect.stringContaining('Ollama is not running'), expect.stringContaining('it is unavailable')],
  ],
])('model: %s does not switch the model', async (model, expected) => {
  const defaultModel = await startDefaultModel(skillCall);
  const unavailableServer = await startHttpServer(() => ({ status: 503, json: {} }));
  const ollama = { env: { OLLAMA_BASE_URL: unavailableServer.url } };
  const { notices, send } = await openTestChat(
    writeChatProject(createSkillFiles(model)),
    defaultModel,
    ollama,
  );
  await send('go');
  expect(notices).toEqual(expected);
  expect(defaultModel.getRequests().map(({ model }) => model)).toEqual(['own', 'own']);
});

test('a failing model falls back to the next candidate, then to the default model', async () => {
  const defaultModel = await startDefaultModel(skillCall);
  const claude = await startHostedModel('anthropic', createCallReply('Ls', {}), ERROR_RESPONSE);
  const gpt = await startHostedModel('openai', ...Array(4).fill({ ...ERROR_RESPONSE, status: 503 }));
  const { notices, send } = await openTestChat(
    writeChatProject(createSkillFiles(MODEL_LIST)),
    defaultModel,
    claude,
    gpt,
  );
  expect(await send('go')).toBe('done');
  expect(notices).toEqual([
    formatSwitchNotice('claude-sonnet-4-6'),
    expect.stringMatching(/^\[model → gpt-4o \(claude-sonnet-4-6 failed: .*Not today/),
    expect.stringMatching(/^\[model → oai\/own \(gpt-4o failed: /),
  ]);
  expect(defaultModel.getToolResults()).toEqual(['Read it.', '.thclaws/']);
});

test('a cancelled turn reverts the model, and leaves a valid message history', async () => {
  const controller = new AbortController();
  const defaultModel = await startDefaultModel(skillCall);
  const claude = await startHostedModel('anthropic', () => {
    controller.abort();
    return { text: 'Too late.' };
  });
  const { notices, send } = await openTestChat(
    writeChatProject(createSkillFiles('sonnet')),
    defaultModel,
    claude,
  );
  await expect(send('go', controller.signal)).rejects.toThrow();
  expect(notices).toEqual([formatSwitchNotice('claude-sonnet-4-6'), REVERT_NOTICE]);
  await send('next');
  expect(
    defaultModel
      .getRequests()[1]
      .messages.map(({ role }) => role)
      .join(' '),
  ).toBe('system user assistant tool assistant user');
});

test.each([
  [{}, {}, 'gpt-5.6-luna'],
  [{}, { extract_save_skill_models: 'claude-sonnet-4-6' }, 'claude-sonnet-4-6'],
  [
    { extract_save_skill_models: ['gemini-2.5-pro', 'gpt-4o'] },
    { extract_save_skill_models: 'haiku' },
    'gpt-4o',
  ],
])(
  'project settings %j over user settings %j over the built-in skill',
  async (projectSettings, userSettings, id) => {
    const project = writeChatProject(
      { '.thclaws/settings.json': `// the project's\n${JSON.stringify(projectSettings)}` },
      { '.config/thclaws/settings.json': JSON.stringify(userSettings) },
    );
    const defaultModel = await startDefaultModel(createCallReply('Skill', { name: 'extract-and-save' }));
    const { notices, send } = await openTestChat(
      project,
      defaultModel,
      await startHostedModel('anthropic'),
      await startHostedModel('openai'),
    );
    await send('go');
    expect(notices).toEqual([formatSwitchNotice(id), REVERT_NOTICE]);
  },
);
