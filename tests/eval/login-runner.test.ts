import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { isProcessRunning } from '../../src/runtime/temporary-directory.ts';
import { runCli } from '../support/cli.ts';
import { writeProject } from '../support/project.ts';

const ARGS = [
  'eval',
  '--agent',
  'claude-code',
  '--only',
  'trigger',
  '--use-login',
  '-m',
  'sonnet',
  '--yes',
  '--json',
];

/** Starts the CLI with a mock `claude`, which runs the shell `script` in each trial. */
function startCli(script, args = [], variables = {}) {
  const cwd = writeProject(
    { trigger: { should: ['Publish it'] } },
    {
      'bin/claude': `#!/bin/sh\ncase $1 in --version | auth) echo 2.0.0; exit ;; esac\n${script}\n`,
      '.home/file': '',
    },
  );
  chmodSync(join(cwd, 'bin/claude'), 0o755);
  const env = { PATH: `${join(cwd, 'bin')}:${process.env.PATH}`, ...variables };
  return { cwd, subprocess: runCli(cwd, [...ARGS, ...args], { env }) };
}

test.each([
  [
    `echo '{"type":"system","subtype":"init","tools":["Bash","Skill"]}'; exec sleep 60`,
    /offers: Bash, Skill/,
  ],
  ['echo Updating; exec sleep 60', /Cannot decode .*Updating/],
  ['echo crashed >&2; exit 1', /failed: crashed/],
  [`echo '{"type":"result","is_error":false}'`, /exited with 0/],
  ['exec sleep 60', /did not finish in 1 s/, ['--timeout', '1']],
])('a trial in which Claude Code runs %j is unmeasured', async (script, expected, args) => {
  const { exitCode, stdout } = await startCli(script, args).subprocess;
  const [{ fires, controls, unmeasuredReasons }] = JSON.parse(stdout).results;
  expect([exitCode, fires]).toEqual([3, null]);
  expect([...controls, ...unmeasuredReasons].map(({ reason }) => reason).join()).toMatch(expected);
});

test.each(['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'])(
  '%s is removed, and its endpoint does not receive the login',
  async (name) => {
    const script = 'env > ~/variables';
    const withEndpoint = startCli(script, [], { [name]: 'key', ANTHROPIC_BASE_URL: 'http://127.0.0.1:9' });
    const { exitCode, stdout, stderr } = await withEndpoint.subprocess;
    expect([exitCode, stdout + stderr]).toEqual([2, expect.stringContaining(`in place of ${name}`)]);
    expect(existsSync(join(withEndpoint.cwd, '.home/variables'))).toBe(false);

    const { cwd, subprocess } = startCli(script, [], { [name]: 'key' });
    await subprocess;
    expect(readFileSync(join(cwd, '.home/variables'), 'utf8')).not.toContain(name);
  },
);

test('Ctrl-C ends Claude Code and removes its project', async () => {
  const { cwd, subprocess } = startCli('echo "$$ $PWD" > ~/new; mv ~/new ~/state; exec sleep 60', [
    '--concurrency',
    '1',
  ]);
  const stateFile = join(cwd, '.home/state');
  await vi.waitUntil(() => existsSync(stateFile), 60_000);
  subprocess.kill('SIGINT');
  expect((await subprocess).exitCode).toBe(130);
  const [pid, directory] = readFileSync(stateFile, 'utf8').trim().split(' ');
  expect([isProcessRunning(Number(pid)), existsSync(directory)]).toEqual([false, false]);
});
