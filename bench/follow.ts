// One trial of each of six follow cases of a skill with four commands and a reply, on a real model.
import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { parse } from 'yaml';
import { mean, sum } from '../src/eval/stats/rate.ts';
import { withLocalFixture } from './local/fixture.ts';
import { formatRatio, formatSeconds, printTable } from './support/print.ts';
import { resolveRepoPath } from './support/process.ts';

const SUITE = resolveRepoPath('bench/local/follow.yaml');
const CASE_COUNT = 6;

export default (options) =>
  withLocalFixture(options, async (fixture) => {
    const { skill, alongside, follow, max_steps: steps } = parse(await readFile(SUITE, 'utf8'));
    const suite = await fixture.writeJson('follow.yaml', {
      skill: resolve(dirname(SUITE), skill),
      alongside: alongside.map((pattern) => resolve(dirname(SUITE), pattern)),
      repeats: 1,
      max_steps: steps,
      follow: follow.slice(0, CASE_COUNT),
    });
    const outputs = Object.entries(follow[0].stubs).map(([script, { stdout }]) => [script, stdout]);
    const requests = await fixture.recordFirstRequests(suite);

    async function runPlainLoop() {
      const { seconds, trials } = await fixture.runPlainLoop(requests, { steps, outputs });
      const isFollowed = ({ replies }) =>
        outputs.every(([script], step) => replies[step]?.includes(script)) &&
        /"Reply".*https:\/\/staging\.example\.com/s.test(replies.at(-1));
      return {
        seconds,
        trials: trials.map((trial) => ({ ...trial, steps: trial.replies.length, passed: isFollowed(trial) })),
      };
    }

    async function runEmbedded() {
      const { seconds, scored } = await fixture.runSkillgauge('embedded', [suite]);
      const trials = scored.filter(({ testCase }) => !testCase.control);
      return {
        seconds,
        trials: trials.map(({ trial, status }) => ({ ...trial, passed: status === 'pass' })),
      };
    }

    const tools = { 'Plain loop, Ollama': runPlainLoop, 'skillgauge, embedded': runEmbedded };
    const results = [];
    for (const [name, run] of Object.entries(tools))
      if (name.includes(options.only ?? '')) results.push({ name, ...(await run()) });

    // Trial 0 is excluded: it prefills the prefix.
    const getNewCaseSeconds = ({ trials }) => mean(trials.slice(1).map(({ ms }) => ms)) / 1000;
    printTable(
      results.map((result) => ({
        Tool: result.name,
        Time: formatSeconds(result.seconds),
        Speedup: formatRatio(results[0].seconds, result.seconds),
        'A new case': `${formatSeconds(getNewCaseSeconds(result))}, ${formatRatio(getNewCaseSeconds(results[0]), getNewCaseSeconds(result))}`,
        'Model calls': sum(result.trials.map((trial) => trial.steps)),
        Followed: `${result.trials.filter(({ passed }) => passed).length} of ${result.trials.length}`,
      })),
    );
  });
