// Six judged statements about each of two transcripts, on a real model that is already loaded.
import { readFileSync } from 'node:fs';
import { Ollama } from 'ollama';
import { parse } from 'yaml';
import { hostOf } from '../src/api/host.ts';
import { queryByProbability } from '../src/eval/judge/probability.ts';
import { formatEntries, listEntries } from '../src/eval/judge/transcript.ts';
import { createModelCache } from '../src/runtime/models/cache.ts';
import { MODEL_NAME, withLocalFixture } from './local/fixture.ts';
import { formatRatio, formatSeconds, printTable } from './support/print.ts';
import { resolveRepoPath } from './support/process.ts';

const LABELS = ['pass', 'pass', 'pass', 'fail', 'fail', 'fail'];
const MAX_REASON_TOKENS = 30;
const WARM_UP = {
  input: { transcript: [{ user: 'Hi' }, { assistant: 'Hello.' }], files: {} },
  statements: ['Greets the user'],
};
const EXAMPLES = parse(readFileSync(resolveRepoPath('bench/judge/test-3.yaml'), 'utf8'))
  .slice(1, 3)
  .map(({ transcript, files = {}, pass, fail }) => ({
    input: { transcript, files },
    statements: [...pass.slice(0, 3), ...fail.slice(0, 3)],
  }));

export default ({ model = 'local', ...options }) =>
  withLocalFixture({ model, ...options }, async ({ url, modelIds }) => {
    const ollama = new Ollama({ host: url });
    const host = hostOf({ host: { env: { OLLAMA_BASE_URL: url } } });

    /** The transcript is first, so that Ollama caches it. */
    async function requestReason(input, statement) {
      const question = `Is this true of the assistant? ${statement}\nAnswer yes or no, then give a short reason.`;
      const { message } = await ollama.chat({
        model: MODEL_NAME,
        messages: [{ role: 'user', content: `${formatEntries(listEntries(input, 'all'))}\n\n${question}` }],
        options: { temperature: 0, num_predict: MAX_REASON_TOKENS + 1 },
      });
      return /^\W*yes/i.test(message.content) ? 'pass' : 'fail';
    }

    async function measureSkillgauge(engine) {
      await using modelCache = createModelCache(host);
      const judge = await modelCache.open(modelIds[engine]);
      return await measureJudge(`skillgauge, ${engine}`, async ({ input, statements }) => {
        const questions = statements.map((text) => ({ text, optional: false }));
        return (await queryByProbability(judge, input, questions)).verdicts.map(({ status }) => status);
      });
    }

    const results = [
      await measureJudge('One Ollama request for each statement', ({ input, statements }) =>
        Array.fromAsync(statements, (statement) => requestReason(input, statement)),
      ),
      await measureSkillgauge('Ollama'),
      await measureSkillgauge('embedded'),
    ];
    printTable(
      results.map(({ name, seconds, statuses }) => ({
        Tool: name,
        'Time for a transcript': formatSeconds(seconds),
        Speedup: formatRatio(results[0].seconds, seconds),
        'With a verdict': `${statuses.filter((status) => status !== 'unmeasured').length} of ${statuses.length}`,
        Correct: statuses.filter((status, index) => status === LABELS[index % LABELS.length]).length,
      })),
    );
  });

async function measureJudge(name, judgeExample) {
  await judgeExample(WARM_UP);
  const startTime = performance.now();
  const statuses = (await Array.fromAsync(EXAMPLES, judgeExample)).flat();
  return { name, seconds: (performance.now() - startTime) / 1000 / EXAMPLES.length, statuses };
}
