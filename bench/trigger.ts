// 20 trigger cases × 3 repeats among ten skills, on a real model. The peers make one call a trial.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from '../src/eval/stats/rate.ts';
import { withLocalFixture } from './local/fixture.ts';
import { TRIGGER_SKILL, TRIGGER_SUITE, writeEditedCopy } from './local/project-copy.ts';
import { createPromptfooCommand } from './support/peers.ts';
import { formatRatio, formatSeconds, printTable } from './support/print.ts';
import { resolveRepoPath } from './support/process.ts';

const SUITE = resolveRepoPath(TRIGGER_SUITE);
const LOADS_SKILL = new RegExp(`"Skill"[^]*"${TRIGGER_SKILL}"`);

/** Each returns its duration, its output token count, and whether each trial triggered the skill. */
const TOOLS = {
  'Plain loop': runPlainLoop,
  promptfoo: runPromptfoo,
  'skillgauge, Ollama': (fixture) => runSkillgauge(fixture, 'Ollama'),
  'skillgauge, embedded, first run': (fixture) => runSkillgauge(fixture, 'embedded'),
  'skillgauge, embedded, later run': (fixture) => runSkillgauge(fixture, 'embedded'),
  'skillgauge, embedded, one description edited': async (fixture) =>
    runSkillgauge(fixture, 'embedded', await writeEditedCopy(fixture.directory)),
};

export default (options) =>
  withLocalFixture(options, async (fixture) => {
    const requests = await fixture.recordFirstRequests(SUITE);
    const results = [];
    for (const [name, run] of Object.entries(TOOLS)) {
      const result = new RegExp(options.only ?? '').test(name) && (await run(fixture, requests));
      if (!result) continue;
      results.push({ name, ...result });
      console.error(`${name}: ${formatSeconds(result.seconds)}`);
    }
    const [first] = results;
    const peers = results.filter(({ name }) => !name.startsWith('skillgauge'));
    const fastest = Math.min(...peers.map(({ seconds }) => seconds));
    printTable(
      results.map(({ name, seconds, tokens, fired }) => ({
        Tool: name,
        Time: formatSeconds(seconds),
        Speedup: peers.length > 0 ? formatRatio(fastest, seconds) : '',
        'Output tokens': tokens,
        Fired: `${fired.filter(Boolean).length} of ${fired.length}`,
        'Verdicts as in the first row': fired.filter((didFire, index) => didFire === first.fired[index])
          .length,
      })),
    );
    const skillgaugeResults = results.filter(({ trials }) => trials);
    const plainLoop = peers.find(({ caseTrials }) => caseTrials);
    if (skillgaugeResults.length > 0)
      printTable(skillgaugeResults.map((result) => createProfileRow(result, plainLoop)));
  });

/**
 * Breaks down skillgauge's time. The first trial loads the model and prefills the shared prompt prefix. The peers stop
 * after one call, so the last column omits, on both sides, the trials in which skillgauge made more.
 */
function createProfileRow({ name, seconds, trials: [, ...trials], caseTrials }, plainLoop) {
  const parts = {
    'One call, first repeats': trials.filter(({ repeat, steps }) => steps === 1 && repeat === 0),
    'One call, later repeats': trials.filter(({ repeat, steps }) => steps === 1 && repeat > 0),
    'More calls': trials.filter(({ steps }) => steps > 1),
  };
  const sumSeconds = (group) => sum(group.map(({ ms }) => ms)) / 1000;
  const cells = Object.entries(parts).map(([part, group]) => [
    part,
    `${formatSeconds(sumSeconds(group))} for ${group.length}`,
  ]);
  const sumOmittedSeconds = (group) => sumSeconds(group.filter((_, index) => caseTrials[index].steps > 1));
  return {
    Tool: name,
    'Start, load and prefill': formatSeconds(seconds - sumSeconds(trials)),
    ...Object.fromEntries(cells),
    'Speedup over the plain loop, without more calls': plainLoop
      ? formatRatio(
          plainLoop.seconds - sumOmittedSeconds(plainLoop.caseTrials),
          seconds - sumOmittedSeconds(caseTrials),
        )
      : '',
  };
}

async function runPlainLoop(fixture, requests) {
  const { seconds, trials } = await fixture.runPlainLoop(requests, { steps: 1 });
  const fired = trials.map(({ replies }) => LOADS_SKILL.test(replies[0]));
  return { seconds, fired, caseTrials: trials, tokens: sum(trials.map(({ tokens }) => tokens)) };
}

/** promptfoo's Ollama provider has no per-test seed, so its samples differ from the other tools'. */
async function runPromptfoo(fixture, requests) {
  const [{ model, format, messages }] = requests;
  const prompt = await fixture.writeJson('prompt.json', [
    ...messages.slice(0, -1),
    { role: 'user', content: '{{ask}}' },
  ]);
  const config = await fixture.writeJson('promptfooconfig.json', {
    providers: [{ id: `ollama:chat:${model}`, config: { format } }],
    prompts: [`file://${prompt}`],
    tests: requests.map((request) => ({ vars: { ask: request.messages.at(-1).content } })),
    outputPath: join(fixture.directory, 'promptfoo.json'),
  });
  const command = createPromptfooCommand(fixture.directory, config, 1);
  if (!command) return undefined;
  const { seconds } = await fixture.measureColdRun(command.args, { env: command.env });
  const { results } = JSON.parse(await readFile(join(fixture.directory, 'promptfoo.json'), 'utf8')).results;
  const replies = results.sort((a, b) => a.testIdx - b.testIdx).map(({ response }) => response);
  const fired = replies.map(({ output }) => LOADS_SKILL.test(output));
  return { seconds, fired, tokens: sum(replies.map(({ tokenUsage }) => tokenUsage.completion)) };
}

async function runSkillgauge(fixture, engine, suite = SUITE) {
  const { seconds, scored } = await fixture.runSkillgauge(engine, [suite]);
  const caseTrials = scored.filter(({ testCase }) => !testCase.control).map(({ trial }) => trial);
  const fired = caseTrials.map(({ loaded }) => loaded.includes(TRIGGER_SKILL));
  const trials = scored.map(({ trial }) => trial);
  const tokens =
    engine === 'Ollama' ? sum(trials.map(({ usage }) => usage.output - (usage.sharedOutput ?? 0))) : '';
  return { seconds, fired, trials, caseTrials, tokens };
}
