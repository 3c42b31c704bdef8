import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { withDir } from 'tmp-promise';
import which from 'which';
import { evaluate } from '../src/api/evaluate.ts';
import { AGENTS } from '../src/runtime/agents/registry.ts';
import { startGateway } from '../src/runtime/gateway/gateway.ts';
import { formatSkillFile } from '../tests/support/cli.ts';
import { writeFiles } from '../tests/support/temp-directory.ts';
import { compatible } from './hosted/services.ts';
import { computeMedian, formatSeconds, printTable } from './support/print.ts';

/** The two ways alternate, so that changes in system load affect them equally. */
const ROUND_COUNT = 4;
const TRIAL_COUNT = 3;
const PROMPT = 'Greet Ann';
const REPLY = {
  message: { role: 'assistant', text: 'Hello.', calls: [] },
  stop: 'done',
  usage: { input: 1, output: 1 },
};

/** Times a trial that runs the agent to its exit, against the same launch with no sandbox, forwarder or recording. */
export default async function runAgentsBenchmark({ only = '' }) {
  const rows = [];
  for (const agent of Object.values(AGENTS).filter(({ name }) => name.includes(only))) {
    if (!which.sync(agent.command, { nothrow: true })) {
      console.log(`${agent.command} is not on PATH.`);
      continue;
    }
    const measureAgent = async ({ path }) => {
      const project = join(path, 'project');
      writeFiles(project, {
        'skills/greet/SKILL.md': formatSkillFile('greet'),
        'evals/greet.yaml': JSON.stringify({
          follow: [{ prompt: PROMPT, expect: { reply_contains: 'Hello' } }],
        }),
      });
      return [await measureBareLaunch(agent, path), await measureTrial(agent, project)];
    };
    const rounds = [];
    while (rounds.length < ROUND_COUNT) rounds.push(await withDir(measureAgent, { unsafeCleanup: true }));
    const [bare, trial] = [0, 1].map((index) => computeMedian(rounds.flatMap((round) => round[index])));
    rows.push({
      Agent: agent.name,
      Bare: formatSeconds(bare),
      Trial: formatSeconds(trial),
      Overhead: formatSeconds(trial - bare),
    });
  }
  if (rows.length > 0) printTable(rows);
}

/** The seconds between finished trials, which include each one's set-up, storage and cleanup. */
async function measureTrial({ name }, cwd) {
  const server = await compatible(() => ({ text: 'Hello.' }));
  const endTimes = [];
  const { summary } = await evaluate({
    ...{
      cwd,
      host: { env: { PATH: process.env.PATH, ...server.env } },
      models: ['oai/fake'],
      agents: [name],
    },
    ...{ repeats: TRIAL_COUNT + 1, concurrency: 1, controls: false },
    onProgress: ({ done }) => done > 0 && endTimes.push(performance.now()),
  }).finally(server.close);
  if (summary.results[0].follows?.rate !== 1)
    throw new Error(JSON.stringify(summary.results[0].unmeasuredReasons));
  return endTimes.slice(1).map((time, index) => (time - endTimes[index]) / 1000);
}

/** Each launch has a new home, as a trial does. The gateway serves as the instant server. */
async function measureBareLaunch(agent, directory) {
  const socketPath = join(directory, 'gateway');
  const gateway = await startGateway({ socketPath, onRequest: async () => REPLY });
  const server = createServer((client) =>
    client
      .on('error', () => client.destroy())
      .pipe(connect(socketPath))
      .pipe(client),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { args, env, files, stdin } = agent.createLaunch({
    ...{ baseUrl: `http://127.0.0.1:${server.address().port}`, modelName: 'fake', mcpServers: {} },
    ...{ shellStartupFile: '/dev/null', prompt: PROMPT, skillName: 'greet' },
  });
  const durations = [];
  for (let index = 0; index < TRIAL_COUNT; index++) {
    const home = join(directory, `.home-${index}`);
    writeFiles(home, { ...files, 'workspace/.keep': '', '.tmp/.keep': '' });
    cpSync(join(directory, 'project/skills'), join(home, agent.skillsDirectory), { recursive: true });
    const options = { input: stdin, cwd: join(home, 'workspace'), extendEnv: false };
    const launchEnv = { ...env, HOME: home, TMPDIR: join(home, '.tmp'), PATH: process.env.PATH };
    durations.push((await execa(agent.command, args, { ...options, env: launchEnv })).durationMs);
  }
  server.close();
  await gateway.close();
  return durations.map((duration) => duration / 1000);
}
