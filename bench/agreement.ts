// Measures whether shortcuts change verdicts: the same trials and seeds on a real model, with and without them.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { sum } from '../src/eval/stats/rate.ts';
import { withLocalFixture } from './local/fixture.ts';
import { copyProject, TRIGGER_SUITE, writeEditedCopy } from './local/project-copy.ts';
import { formatSeconds, printTable } from './support/print.ts';

const BUNDLED = ['deploy-to-staging', 'greet', 'hello', 'profile-csv', 'release-notes'];
const EVALS = BUNDLED.map((name) => `evals/${name}.yaml`);
/** Enough cases and repeats for 300 trials of each kind. */
const WORKLOADS = {
  trigger: { suites: [...EVALS, TRIGGER_SUITE], repeats: '5' },
  follow: {
    suites: [...EVALS, 'bench/local/follow.yaml', 'bench/tune/disk-report', 'bench/tune/rotate-logs'],
    repeats: '7',
  },
};

/** Ollama aborts a reply that repeats one token. That trial is unmeasured, and counts as a disagreement. */
const ALLOW_UNMEASURED = { allowedExitCode: 3 };

const listCalls = ({ trial }) =>
  trial.messages.flatMap(({ calls = [] }) => calls.map(({ name, input }) => [name, input]));
/** A trigger trial may stop before the end of a call that loads no skill. */
const getTrajectory = (scored) =>
  scored.testCase.kind === 'trigger' ? scored.trial.loaded : listCalls(scored);

const isAgreement = ([a, b]) => a.status === b.status && a.status !== 'unmeasured';
const formatAgreement = (pairs) => `${pairs.filter(isAgreement).length} of ${pairs.length}`;

export default (options) =>
  withLocalFixture(options, async (fixture) => {
    for (const kind of Object.keys(WORKLOADS)) {
      for (const engine of ['embedded', 'Ollama']) {
        if (`${engine} ${kind}`.includes(options.only ?? ''))
          await compareVerdicts(fixture, engine, kind, options);
      }
    }
  });

async function limitReplyTokens(suiteFile, maxTokens) {
  const text = (await readFile(suiteFile, 'utf8')).replace(/^sampling:.*/m, '');
  await writeFile(suiteFile, `sampling: { max_tokens: ${maxTokens} }\n${text}`);
}

async function compareVerdicts(fixture, engine, kind, options) {
  const { suites, repeats } = { ...WORKLOADS[kind], ...options };
  const directory = join(fixture.directory, 'project');
  await copyProject(directory);
  const targets = suites.map((path) => join(directory, path));
  // Under Ollama, the limit is in the Modelfile.
  if (engine === 'embedded' && options.maxTokens)
    for (const file of targets.filter((path) => path.endsWith('.yaml')))
      await limitReplyTokens(file, options.maxTokens);
  // The run with shortcuts then starts from the cached prefix of another description.
  if (engine === 'embedded')
    await fixture.runSkillgauge(engine, [await writeEditedCopy(fixture.directory), '--case', 'Deploy this*']);
  const args = [...targets, '--only', kind, '--repeats', repeats];
  const withShortcuts = await fixture.runSkillgauge(engine, args, ALLOW_UNMEASURED);
  const withoutShortcuts = await fixture.runSkillgauge(engine, [...args, '--no-shortcuts'], ALLOW_UNMEASURED);
  const allPairs = withShortcuts.scored.map((scored, index) => [scored, withoutShortcuts.scored[index]]);
  const pairs = allPairs.filter(([scored]) => !scored.testCase.control);
  printTable([
    {
      Trials: `${engine}, ${kind}`,
      'Same verdict': formatAgreement(pairs),
      Controls: formatAgreement(allPairs.filter(([scored]) => scored.testCase.control)),
      'Same trajectory': pairs.filter(([a, b]) => isDeepStrictEqual(getTrajectory(a), getTrajectory(b)))
        .length,
      Passed: pairs.filter(([, b]) => b.status === 'pass').length,
      With: formatSeconds(withShortcuts.seconds),
      Without: formatSeconds(withoutShortcuts.seconds),
    },
  ]);
  printCloseCases(allPairs);
}

/**
 * Prints the cases whose trials do not all have one verdict. Under Ollama, a trigger trial's names are sampled with
 * other random numbers than the server's, so only rates can agree. If they do, χ² is about the number of cases.
 */
function printCloseCases(pairs) {
  const cases = [...Map.groupBy(pairs, ([{ testCase }]) => testCase)]
    .filter(([, trials]) => new Set(trials.flat().map(({ status }) => status)).size > 1)
    .map(([{ prompt }, trials]) => {
      const [first, second] = [0, 1].map(
        (side) => trials.filter((pair) => pair[side].status === 'pass').length,
      );
      const rate = (first + second) / (2 * trials.length);
      const chiSquare = (first - second) ** 2 / (2 * trials.length * rate * (1 - rate)) || 0;
      console.log(`- "${prompt}": ${first} of ${trials.length} pass with, ${second} without`);
      return { first, second, chiSquare };
    });
  const [first, second, chiSquare] = ['first', 'second', 'chiSquare'].map((key) =>
    sum(cases.map((row) => row[key])),
  );
  console.log(
    `${cases.length} close cases: ${first} passes with, ${second} without, χ² ${chiSquare.toFixed(1)}`,
  );
}
