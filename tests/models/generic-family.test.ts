import * as engine from 'node-llama-cpp';
import { afterEach, expect, test, vi } from 'vitest';
import { selectFamily } from '../../src/runtime/models/embedded/families/registry.ts';
import { createUserMessage } from '../support/adapters.ts';

const REQUEST = { system: 'Be brief.', messages: [createUserMessage('Hi')], tools: [] };
const THINKING_REQUEST = { ...REQUEST, sampling: { thinking: true } };

/** A model without weights. `type` forces a wrapper, in place of the published template that would select it. */
async function createFormat(template, type, settings = {}) {
  const metadata = { general: { architecture: 'unknown' }, tokenizer: { chat_template: template } };
  vi.doMock('../../src/runtime/models/embedded/import-engine.ts', () => ({
    importEngine: async () => ({
      ...engine,
      resolveChatWrapper: (_, { customWrapperSettings }) =>
        engine.resolveChatWrapper({
          type,
          fileInfo: { metadata },
          customWrapperSettings: { ...customWrapperSettings, ...settings },
        }),
    }),
  }));
  vi.resetModules();
  const { GENERIC_FAMILY } = await import('../../src/runtime/models/embedded/families/generic.ts');
  const { renderPrompt, thoughtEnd } = await GENERIC_FAMILY.createFormat({ fileInfo: { metadata } });
  return { thoughtEnd, renderText: (...args) => engine.LlamaText.fromJSON(renderPrompt(...args)).toString() };
}
afterEach(() => vi.useRealTimers());

const createTemplate = (header, generationPrompt) =>
  `${header}{% for m in messages %}[{{ m.role }}]{{ m.content }}[end]{% endfor %}{% if add_generation_prompt %}[assistant]${generationPrompt}{% endif %}`;

test('an unknown model uses its chat template, without native tools or thinking', async () => {
  const template = createTemplate('', '');
  const metadata = { general: { architecture: 'granite' }, tokenizer: { chat_template: template } };
  const family = selectFamily(metadata);
  expect([family.callMarkers, family.supportsThinking(metadata)]).toEqual([[], false]);
  expect((await createFormat(template)).renderText(REQUEST)).toBe(
    '[system]Be brief.[end][user]Hi[end][assistant]',
  );
});

test.each([
  ['llama3.1', '', '1 Jan 2026'],
  ['llama3.2-lightweight', '', '1 Jan 2026'],
  ['harmony', '', '2026-01-01'],
  ['muse', '', '2026-01-01'],
  ['auto', createTemplate('{{ strftime_now("%d %B %Y") }}', ''), '01 January 2026'],
  [
    'auto',
    createTemplate("{% if strftime_now is defined %}{{ strftime_now('%Y-%m-%d') }}{% endif %}", ''),
    '2026-01-01',
  ],
])('the date is fixed for the %s wrapper (%#)', async (type, template, expectedDate) => {
  vi.useFakeTimers({ now: new Date(2031, 5, 9), toFake: ['Date'] });
  const prompt = (await createFormat(template, type)).renderText({
    ...REQUEST,
    system: type === 'muse' ? '' : 'Be brief.',
  });
  expect(prompt).not.toContain('2031');
  if (type !== 'muse') expect(prompt).toContain(expectedDate);
});

const QWEN_ENDINGS = [
  'assistant\n<think>\n\n</think>\n\n',
  'assistant\n<think>\n',
  '<think>\nHm\n</think>\n\n',
];
test.each([
  ['qwen', 'enable_thinking', {}, QWEN_ENDINGS],
  ['qwen', 'enable_thinking', { qwen: { variation: '3.5' } }, QWEN_ENDINGS],
  [
    'harmony',
    '<|channel|>',
    {},
    [
      '<|start|>assistant<|channel|>final<|message|>',
      '<|start|>assistant<|channel|>analysis<|message|>',
      '<|start|>assistant<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>',
    ],
  ],
  [
    'gemma4',
    'enable_thinking',
    {},
    ['model\n<|channel>thought\n<channel|>', 'model\n<|channel>thought\n', 'thought\nHm<channel|>'],
  ],
  [
    'deepSeek',
    'add_generation_prompt <think>',
    {},
    ['｜><think></think>\n\n', '｜><think>', '<think>Hm</think>\n\n'],
  ],
  [
    'auto',
    createTemplate('{# </think> #}', '<think>\n'),
    {},
    ['[assistant]<think></think>\n\n', '[assistant]<think>', '[assistant]<think>Hm</think>\n\n'],
  ],
])(
  'the %s prompt ends where the reply or the thought starts (%#)',
  async (type, template, settings, expectedEndings) => {
    const { renderText } = await createFormat(template, type, settings);
    const prompts = [renderText(REQUEST), renderText(THINKING_REQUEST), renderText(THINKING_REQUEST, 'Hm')];
    expect(prompts.map((prompt, index) => prompt.slice(-expectedEndings[index].length))).toEqual(
      expectedEndings,
    );
    expect(prompts.map((prompt) => prompt.includes('<|think|>'))).toEqual([
      false,
      type === 'gemma4',
      type === 'gemma4',
    ]);
  },
);

test('a Qwen model that cannot think gets no empty thought', async () => {
  expect((await createFormat('add_generation_prompt', 'qwen')).renderText(REQUEST)).toMatch(/assistant\n$/);
});
