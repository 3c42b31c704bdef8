import { expect, test } from 'vitest';
import { predictForcedReply } from '../../src/runtime/models/embedded/candidates.ts';
import { computeReplyProbability } from '../../src/runtime/models/protocol/skill-probability.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { startFakeOllama } from '../support/fakes/ollama.ts';
import { getControlReply } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

/** The first key of each distribution is the generated token. */
const toReplyTokens = (distributions) =>
  distributions.map((distribution) => {
    const alternatives = Object.entries(distribution).map(([text, probability]) => ({ text, probability }));
    return { ...alternatives[0], alternatives };
  });

test.each([
  ['ignores disallowed tokens', [{ '"pdf"': 0.1, '"doc"': 0.3, Sure: 0.6 }], 0.25],
  ['sums tokenizations', [{ '"pd': 0.2, ' "p': 0.2, '"d': 0.4, ' ': 0.2 }, { 'f"': 0.5 }], 0.5],
  [
    'separates a name from a longer one',
    [
      { '"pdf': 0.5, '"doc': 0.5 },
      { '"': 0.2, '-': 0.8 },
    ],
    0.1,
  ],
  ['skips whitespace', [{ '\n': 0.1, '"doc"': 0.9 }, { '"pdf"': 1 }], 1],
  ['is undefined for a truncated reply', [{ '"pd': 1 }], undefined],
  ['is undefined for another reply', [{ '"doc"': 0.9, '"pdf"': 0.1 }], undefined],
])('the probability of a reply %s', (_, distributions, expected) => {
  const probability = computeReplyProbability(toReplyTokens(distributions), '"pdf"', ['"pdf-edit"', '"doc"']);
  expect(probability).toEqual(expected && expect.closeTo(expected));
});

test('the embedded engine drafts a forced reply, and bounds the probability of an unlisted token', async () => {
  const drafts = [];
  const vocabulary = {
    tokenize: (text) => [...Buffer.from(text)],
    getBytes: (token) => Uint8Array.of(token),
  };
  const predict = async ({ draft }) => {
    drafts.push(Buffer.from(draft()).toString());
    return { tokens: Uint32Array.from(Buffer.from('ab')), probabilities: Float32Array.of(0.5, 0.25) };
  };
  const { tokens } = await predictForcedReply({ predict, vocabulary }, [0], { forcedReply: 'aza' });
  expect(tokens.map(({ text, probability }) => `${text} ${probability}`)).toEqual([
    'a 0.5',
    'z 0.25',
    'a 0.5',
  ]);
  expect(drafts[0]).toBe('az');
});

const createPrompts = (noun, length) => Array.from({ length }, (_, index) => `Draft ${noun} ${index}`);
const isForced = ({ body }) => body.format?.anyOf?.length === 1;

/** Tunes `memo` on models without tools, which load it if `getProbability(skillList, prompt, model)` is over 0.5. */
async function runTune(getProbability, { args = [], hasLogprobs = true } = {}) {
  const trigger = { should: createPrompts('notice', 12), should_not: createPrompts('poem', 2) };
  const cwd = createTempDirectory({
    'skills/memo/SKILL.md': formatSkillFile('memo', 'Write it.', 'Stuff'),
    'evals/memo.yaml': JSON.stringify({ repeats: 1, trigger }),
    'new.txt': 'Memos',
  });
  const callText = '{"name": "Skill", "arguments": {"name": "memo"}}';
  const server = await startFakeOllama(
    (request) => {
      const { messages, model } = request.body;
      const prompt = messages.at(-1).content;
      const control = getControlReply(prompt);
      const probability = control
        ? Number(!!control.calls)
        : getProbability(messages.at(-3).content, prompt, model);
      if (!isForced(request))
        return { text: probability > 0.5 ? callText : '{"name": "Reply", "arguments": {"text": "No."}}' };
      const tokens = [
        { '{"name": "': 1 },
        { Skill: probability, Reply: 1 - probability },
        { [callText.slice(15)]: 1 },
      ];
      return { text: callText, tokens: hasLogprobs ? tokens : undefined };
    },
    { tools: false },
  );
  const env = { OLLAMA_HOST: server.url };
  const { stdout } = await runCli(cwd, ['tune', 'memo', '-m', 'ollama/m', ...args], { env });
  return { stdout, probes: server.requests.filter((request) => request.body && isForced(request)) };
}

/** Neither edit passes a trial alone. */
function getAdditiveProbability(skillList, prompt) {
  if (!prompt.includes('notice')) return 0.1;
  return 0.1 + (skillList.includes('mention: notice') ? 0.3 : 0) + (skillList.includes('Always') ? 0.2 : 0);
}

test('probabilities guide the search while no trial passes, and read no held-out case', async () => {
  const { stdout, probes } = await runTune(getAdditiveProbability, { args: ['--json'] });
  const { verdict, attempts, comparisons } = JSON.parse(stdout);
  expect(attempts).toMatchObject([
    { round: 1, probability: { before: expect.closeTo(0.5), after: expect.closeTo(0.65) }, score: 0.5 },
    { round: 1, origin: 'an order to use it', bestOfRound: false },
    { round: 2, origin: 'an order to use it', score: 1, chosen: true },
  ]);
  expect(attempts[1]).not.toHaveProperty('score');
  expect([verdict, comparisons[0].delta]).toEqual(['better', 1]);
  const prompts = probes.map(({ body }) => body.messages.at(-1).content);
  expect(new Set(prompts).size).toBe(7);
  // The incumbent is scored on all seven training cases in each round, and each candidate on five.
  expect(prompts).toHaveLength(2 * 7 + 3 * 5);
});

test('without logprobs, every candidate gets trials', async () => {
  const { stdout, probes } = await runTune(getAdditiveProbability, { hasLogprobs: false });
  expect(stdout).toMatch(/candidate +training score\n.*50% → 50%\n.*50% → 50%\n[\s\S]*no proven gain/);
  expect(probes).toHaveLength(1);
});

test("a probability loss on one model rejects a candidate, and a user's candidate still gets trials", async () => {
  const getProbability = (skillList, prompt, model) => {
    if (!prompt.includes('notice') || skillList.includes('Memos')) return 0.01;
    const hasKeywords = skillList.includes('mention');
    return model === 'm' ? (hasKeywords ? 0.9 : 0.1) : hasKeywords ? 0.6 : 0.9;
  };
  const { stdout } = await runTune(getProbability, {
    args: ['-m', 'ollama/other', '--candidate', 'new.txt'],
  });
  expect(stdout).toMatch(/new\.txt +0\.7\d → 0\.50 +75% → 50% +rejected/);
  expect(stdout).toMatch(
    /keywords of missed requests +0\.7\d → 0\.87 +rejected: it regresses on ollama\/other/,
  );
  expect(stdout).toContain('no proven gain');
});
