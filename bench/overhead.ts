import { COMPARED_TOOLS, runSkillgauge } from './hosted/compared-tools.ts';
import { extractPrompt, replyCorrectly, withProject } from './hosted/project.ts';
import * as services from './hosted/services.ts';
import { computeMedian, formatRatio, formatSeconds, printTable } from './support/print.ts';

/** Trial count, and the number of rounds per tool. promptfoo is measured in the first round only. */
const SIZES = [
  [20, 5],
  [1000, 3],
  [10_000, 1],
];
const CONTROL_COUNT = 2;
const SANDBOX_ROUND_COUNT = 3;

const ADAPTERS = [
  ['Chat Completions', services.compatible, 'oai/fake'],
  ['Anthropic', services.anthropic, 'claude-sonnet-4-6'],
  ['OpenAI Responses', services.openai, 'gpt-5.6-terra'],
  ['Gemini', services.gemini, 'gemini-2.5-flash'],
  ['Ollama', services.ollama, 'ollama/fake'],
];

const createTriggerShape = (trialCount) => ({
  should: (trialCount - CONTROL_COUNT) / 2,
  shouldNot: (trialCount - CONTROL_COUNT) / 2,
});

/** The fake servers run in this process, and reply immediately. */
export default async function runOverheadBenchmark({ only = '' }) {
  const parts = [
    ...SIZES.map(([trialCount, roundCount]) => [
      `tools: ${trialCount} trials`,
      () => measureTools(trialCount, roundCount),
    ]),
    ['adapters: 1000 trials', () => measureAdapters(1000)],
    ['sandboxes: 100 follow trials of four commands', () => measureSandboxes(100)],
  ];
  for (const [name, measure] of parts.filter(([name]) => name.includes(only))) {
    console.log(`### ${name}\n`);
    printTable(await measure());
  }
}

/** Runs one tool, asserts that it completed every trial, and adds the requests that the server received. */
async function runAndVerify(server, trialCount, runTool) {
  server.requests.length = 0;
  const result = await runTool();
  if (result && result.correctCount !== trialCount)
    throw new Error(`${result.correctCount} of ${trialCount}: ${result.stdout}`);
  return result && { ...result, requests: server.requests.filter((request) => extractPrompt(request)) };
}

const formatMetrics = ({ seconds, megabytes, requests }) => ({
  Time: formatSeconds(seconds),
  'Peak memory': `${megabytes.toFixed(0)} MB`,
  Requests: requests.length,
  'Last request bytes': requests.at(-1).headers['content-length'],
});

function measureTools(trialCount, roundCount) {
  return withProject(createTriggerShape(trialCount), async (project) => {
    const server = await services.compatible(replyCorrectly);
    const timings = Object.fromEntries(
      ['skillgauge', ...Object.keys(COMPARED_TOOLS)].map((name) => [name, []]),
    );
    for (let round = 0; round < roundCount; round++) {
      const baseline = await runAndVerify(server, trialCount, () =>
        runSkillgauge(project, server, 'oai/fake'),
      );
      timings.skillgauge.push(baseline);
      for (const [name, runTool] of Object.entries(COMPARED_TOOLS)) {
        if (name === 'promptfoo' && round > 0) continue;
        const timing = await runAndVerify(server, trialCount, () =>
          runTool(project, server.url, baseline.requests),
        );
        if (timing) timings[name].push(timing);
      }
    }
    server.close();
    return createMedianRows(timings);
  });
}

function measureAdapters(trialCount) {
  return withProject(createTriggerShape(trialCount), async (project) => {
    const rows = [];
    for (const [name, startServer, model] of ADAPTERS) {
      const server = await startServer(
        replyCorrectly,
        startServer === services.ollama ? { models: ['fake'] } : {},
      );
      const result = await runAndVerify(server, trialCount, () => runSkillgauge(project, server, model));
      rows.push({ Adapter: name, ...formatMetrics(result) });
      server.close();
    }
    return rows;
  });
}

/** The sandboxes alternate, so that changes in system load affect them equally. */
function measureSandboxes(follow) {
  return withProject({ follow }, async (project) => {
    const server = await services.compatible(replyCorrectly);
    const timings = { virtual: [], system: [], none: [] };
    for (let round = 0; round < SANDBOX_ROUND_COUNT; round++) {
      for (const [choice, samples] of Object.entries(timings)) {
        const runTool = () => runSkillgauge(project, server, 'oai/fake', ['--sandbox', choice]);
        samples.push(await runAndVerify(server, follow + CONTROL_COUNT, runTool));
      }
    }
    server.close();
    return createMedianRows(timings);
  });
}

/** One row for each key of `timings` that has samples. The ratio is to the first. */
function createMedianRows(timings) {
  const rows = Object.entries(timings)
    .filter(([, samples]) => samples.length > 0)
    .map(([name, samples]) => ({
      ...samples[0],
      name,
      seconds: computeMedian(samples.map(({ seconds }) => seconds)),
    }));
  return rows.map((row) => ({
    '': row.name,
    ...formatMetrics(row),
    [`Relative to ${rows[0].name}`]: formatRatio(row.seconds, rows[0].seconds),
  }));
}
