import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { formatSkillFile } from '../../tests/support/cli.ts';
import { writeFiles } from '../../tests/support/temp-directory.ts';
import { createPromptfooCommand, resolvePeerFile } from '../support/peers.ts';
import { resolveRepoPath } from '../support/process.ts';
import { replyCorrectly } from './project.ts';

export const CONCURRENCY = 16;

// Each tool replays the requests that skillgauge sent, and checks whether each reply loads a skill. It returns its
// timing and `correctCount`, or undefined if it is not installed.

const extractQueries = (requests) =>
  requests.map((request) => ({
    content: request.body.messages[1].content,
    seed: request.body.seed,
    fires: Boolean(replyCorrectly(request).calls),
  }));

async function runSdkLoop({ cwd, runNode }, baseURL, requests) {
  const queries = extractQueries(requests);
  const workload = { baseURL, concurrency: CONCURRENCY, template: requests[0].body, queries };
  writeFiles(cwd, { 'loop.json': JSON.stringify(workload) });
  const timing = await runNode([resolveRepoPath('bench/hosted/loop.js'), 'loop.json']);
  const mismatchCount = Math.abs(queries.filter(({ fires }) => fires).length - Number(timing.stdout));
  return { ...timing, correctCount: queries.length - mismatchCount };
}

/** This tool uses a skill's body as the system prompt, so the body is set to skillgauge's system prompt. */
async function runAgentSkillsEval({ cwd, runNode }, url, requests) {
  const cli = resolvePeerFile('agent-skills-eval/dist/cli.js');
  if (!cli) return undefined;
  const { model, messages, tools } = requests[0].body;
  const evals = extractQueries(requests).map(({ content, fires }, id) => ({
    id,
    prompt: content,
    tool_assertions: [{ type: fires ? 'tool-called' : 'tool-not-called', name: 'Skill' }],
  }));
  writeFiles(cwd, {
    'peer/router/SKILL.md': formatSkillFile('router', messages[0].content),
    'peer/router/evals/evals.json': JSON.stringify({ skill_name: 'router', defaults: { tools }, evals }),
  });
  const flags = ['--target', model, '--base-url', url, '--log-format', 'jsonl', '--log-file', '/dev/null'];
  const timing = await runNode([cli, 'peer', ...flags, '--concurrency', String(CONCURRENCY)], {
    OPENAI_API_KEY: 'bench',
  });
  // skillgauge would find this suite in the next round.
  rmSync(join(cwd, 'peer'), { recursive: true });
  return { ...timing, correctCount: JSON.parse(timing.stdout).passed };
}

async function runPromptfoo({ cwd, runNode }, apiBaseUrl, requests) {
  const command = createPromptfooCommand(cwd, 'promptfooconfig.json', CONCURRENCY);
  if (!command) return undefined;
  const { model, messages, tools } = requests[0].body;
  writeFiles(cwd, {
    'prompt.json': JSON.stringify([messages[0], { role: 'user', content: '{{ask}}' }]),
    'promptfooconfig.json': JSON.stringify({
      providers: [{ id: `openai:chat:${model}`, config: { apiBaseUrl, apiKey: 'bench', tools } }],
      prompts: ['file://prompt.json'],
      tests: extractQueries(requests).map(({ content, fires }) => ({
        vars: { ask: content },
        assert: [{ type: fires ? 'contains' : 'not-contains', value: 'Skill' }],
      })),
    }),
  });
  const timing = await runNode(command.args, command.env);
  return { ...timing, correctCount: Number(/([\d,]+) passed/.exec(timing.stdout)?.[1].replaceAll(',', '')) };
}

export const COMPARED_TOOLS = {
  'bare SDK loop': runSdkLoop,
  'agent-skills-eval': runAgentSkillsEval,
  promptfoo: runPromptfoo,
};

/** The timing includes storing the run and writing its HTML report. */
export async function runSkillgauge({ cwd, evaluate }, { env }, model, flags = []) {
  const timing = await evaluate(
    ['-m', model, '--fresh', '--concurrency', String(CONCURRENCY), ...flags],
    env,
  );
  const directory = join(cwd, 'reports', JSON.parse(timing.stdout).run);
  if (!existsSync(join(directory, 'report.html'))) throw new Error('No report was written.');
  return {
    ...timing,
    correctCount: readFileSync(join(directory, 'trials.jsonl'), 'utf8').trim().split('\n').length,
  };
}
