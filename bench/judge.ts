// Measures the judge for small models on the labelled statements in judge/. `--only` selects sets by name.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { hostOf } from '../src/api/host.ts';
import { queryByProbability } from '../src/eval/judge/probability.ts';
import { selfTestJudge } from '../src/eval/judge/self-test.ts';
import { createModelCache } from '../src/runtime/models/cache.ts';
import { printTable } from './support/print.ts';
import { resolveRepoPath } from './support/process.ts';

/** The prompt was chosen on `development` alone. */
const SETS = ['development', 'test-1', 'test-2', 'test-3', 'thai'];
const LABELS = ['pass', 'fail', 'inapplicable'];

export default async function measureJudge({ judge: id = 'local', only = '' }) {
  await using modelCache = createModelCache(hostOf());
  const judge = await modelCache.open(id);
  if ('self-test'.startsWith(only)) console.log(await selfTestJudge(judge, 'probability'));
  const rows = [];
  for (const name of SETS.filter((set) => set.startsWith(only))) {
    const examples = parse(readFileSync(resolveRepoPath(`bench/judge/${name}.yaml`), 'utf8'));
    const results = await Array.fromAsync(examples, (example) => judgeExample(judge, example));
    rows.push({ Set: name, ...countResults(results.flat()) });
  }
  if (rows.length > 0) printTable(rows);
}

/** Prints each statement whose verdict differs from its label. */
async function judgeExample(judge, example) {
  const questions = LABELS.flatMap((label) =>
    (example[label] ?? []).map((entry) => ({
      label,
      text: entry.instruction ?? entry,
      optional: entry.instruction !== undefined,
    })),
  );
  const { verdicts } = await queryByProbability(judge, { files: {}, ...example }, questions);
  return questions.map(({ label, text }, index) => {
    const status = verdicts[index].inapplicable ? 'inapplicable' : verdicts[index].status;
    if (status !== label) console.log(`- expected ${label}, got ${status}: ${text}`);
    return { label, status };
  });
}

function countResults(results) {
  const measured = results.filter(({ status }) => status !== 'unmeasured');
  const negatives = results.filter(({ label }) => label === 'fail');
  return {
    Statements: results.length,
    'With a verdict': measured.length,
    Correct: measured.filter(({ label, status }) => label === status).length,
    'False passes': `${negatives.filter(({ status }) => ['pass', 'inapplicable'].includes(status)).length} of ${negatives.length}`,
  };
}
