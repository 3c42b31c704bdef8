import { homedir } from 'node:os';
import envPaths from 'env-paths';
import { expect } from 'vitest';
import { ensureWeights } from '../../src/runtime/models/embedded/weights.ts';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

export const REPOSITORY = 'HuggingFaceTB/SmolLM2-360M-Instruct';

const cacheDir = process.env.SKILLGAUGE_CACHE_DIR || envPaths('skillgauge', { suffix: '' }).cache;
export const host = { cwd: process.cwd(), home: homedir(), cacheDir, env: process.env };

/** The model's GGUF file in the user's cache directory. Downloads it if it is absent. */
export const ensureTestWeights = () => ensureWeights(REPOSITORY, host, {});

/** Under `json`, the 360M model seldom loads a skill, so rates are tested on this one. */
export const ensureLargerWeights = () => ensureWeights('HuggingFaceTB/SmolLM2-1.7B-Instruct', host, {});

/** Enough for one call, but below Ollama's repeat limit, which aborts a reply after 30 identical tokens. */
const MAX_TOKENS = 28;

async function evaluateSuite(model, cases, env, ...flags) {
  const suite = {
    skill: './hello',
    repeats: 1,
    max_steps: 2,
    sampling: { temperature: 0, max_tokens: MAX_TOKENS },
  };
  const cwd = createTempDirectory({
    'hello/SKILL.md': formatSkillFile('hello', 'Answer with exactly: HELLO!', 'Shouts hello at the user'),
    'suite.yaml': JSON.stringify({ ...suite, ...cases }),
  });
  const args = ['eval', 'suite.yaml', '-m', model, '--json', ...flags];
  const { stdout, stderr, exitCode } = await runCli(cwd, args, {
    env: { SKILLGAUGE_CACHE_DIR: cacheDir, ...env },
  });
  expect(stdout, stderr).not.toBe('');
  return { exitCode, ...JSON.parse(stdout).results[0] };
}

/** At temperature 0 a rate is reproducible. These bounds fail a model that never, or always, loads the skill. */
const [minFires, maxFalseFires, minFollows] = [0.5, 0.5, 0.5];

/** Asserts that every trial is measured, and that each rate is within its bound. */
export async function expectRates(
  model,
  protocol,
  env = {},
  prompts = ['Shout hello at me', 'Please shout hello'],
) {
  const result = await evaluateSuite(
    model,
    {
      trigger: { should: prompts, should_not: ['What is the capital of France?', 'Why is the sky blue?'] },
      follow: prompts.map((prompt) => ({ prompt, expect: [{ reply_contains: 'HELLO' }] })),
    },
    env,
  );
  expect(result).toMatchObject({ exitCode: 0, protocol, unmeasuredReasons: [] });
  expect.soft(result.fires.rate, 'trigger rate').toBeGreaterThanOrEqual(minFires);
  expect.soft(result.falseFires.rate, 'false-positive rate').toBeLessThanOrEqual(maxFalseFires);
  expect.soft(result.follows.rate, 'follow rate').toBeGreaterThanOrEqual(minFollows);
}

export async function expectTooLongUnmeasured(model, env = {}) {
  const cases = { trigger: { should: [`Shout hello ${'very '.repeat(3000)}loudly`] } };
  expect(await evaluateSuite(model, cases, env, '--context', '2048')).toMatchObject({
    exitCode: 3,
    fires: null,
    unmeasuredReasons: [{ trials: 1, reason: expect.stringContaining('context') }],
  });
}
