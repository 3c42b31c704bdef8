import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRunDraft } from '../../src/eval/plan/draft.ts';
import { planTrials } from '../../src/eval/plan/plan.ts';
import { resolveSuites } from '../../src/eval/plan/resolve.ts';
import { findSuites } from '../../src/eval/suite/find.ts';
import { createScriptedModel, createTestHost, runEval } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

// A changed key makes users pay for every stored trial again. If that is intended, increment HARNESS_REVISION.

function copyPinnedProject() {
  const cwd = createTempDirectory();
  cpSync(join(import.meta.dirname, '../fixtures/pinned'), cwd, { recursive: true });
  return cwd;
}

test.for([
  ['claude-sonnet-4-6', 'anthropic', 'native', ['91c3c07090bc41beb2986bbf', 'ceeb7db079dac794da0f6646']],
  ['gpt-5.6-luna', 'openai', 'native', ['00156bd442ee9221ac03b274', '6504f622e4c7813b44f799c7']],
  ['gemini-3.8-flash', 'google', 'native', ['bd98025d5e97deca44af1117', '7a3c5c0849a704cf16a27fdf']],
  ['openrouter/a/b', 'openrouter', 'native', ['3df53acc4354a73072109cf4', 'f66e587154a4586d5407f37b']],
  ['oai/m', 'oai', 'text', ['c377aa2db2ec96668aff3d8e', '947d889c078cd484db50b037']],
  ['ollama/m', 'ollama', 'json', ['e3f3e15fbba6c10036d48539', 'aab1148e736eca9385e71de0']],
  ['local/m.gguf', 'local', 'json', ['10e045fa466e01f992fd3953', '27933c8ecea2a3b04d0481a8']],
])('the keys and seeds of %s are unchanged', async ([id, provider, protocol, keys]) => {
  const host = createTestHost(copyPinnedProject());
  const resolved = resolveSuites((await findSuites([], host)).suites, { controls: false }, {}, { host });
  const model = {
    id,
    provider,
    protocol,
    help: ['call repairs'],
    endpoint: 'https://example.test',
    digest: 'd',
    local: false,
    vision: false,
    contextLength: 8192,
    sampling: { topP: 0.9 },
  };
  const plan = planTrials(
    resolved,
    createRunDraft(resolved, {}, { models: [model], sandbox: 'virtual', plain: false }),
  );
  expect(plan.map(({ key }) => key)).toEqual(keys);
  expect(plan.map(({ seed }) => seed)).toEqual([107570553, 109524702]);
});

test('a stored run of this revision replays offline', async () => {
  const { result, exitCode } = await runEval(copyPinnedProject(), createScriptedModel([]), { offline: true });
  expect(result).toMatchObject({ fires: { rate: 1 }, follows: { rate: 1 }, reused: 2, unmeasured: 0 });
  expect(exitCode).toBe(0);
});
