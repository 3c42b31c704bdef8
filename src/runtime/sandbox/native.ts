import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { quote } from 'shell-quote';
import { capOutput, collectOutput } from './output.ts';
import type { CommandOptions, CommandResult } from './sandbox.ts';
import { addTracing, createTracer } from './tracer.ts';
import { readFinalDirectory, trackDirectory } from './working-directory.ts';

const BASH = '/bin/bash';
/** The file descriptor from which a wrapper reads `wrapperInput`. */
export const WRAPPER_INPUT_FD = 4;
const OUTPUT_BUFFER_BYTES = 256 * 1024;
const TRACE_BUFFER_BYTES = 2 * 1024 * 1024;
/** Timeout for EOF on the output, which a daemon that left its process group can delay indefinitely. */
const DRAIN_TIMEOUT_MS = 2000;

/**
 * Runs its arguments as a process group, and kills the group when they finish or when standard input
 * closes, which happens on a timeout, on an abort and if this process dies. The output is piped through
 * `cat` because Node's pipes are sockets, on which `> /dev/stderr` fails.
 */
const SUPERVISOR_SCRIPT = `
exec > >(exec cat 3>&-)
set -m
"$@" </dev/null 2>&1 & job=$!
{ read -r; kill -KILL -- -$job; } >/dev/null 3>&- & guard=$!
wait $job; status=$?
kill -KILL -- -$job -$guard
exit $status`;

/** The options with which a backend spawns Bash. */
interface LaunchOptions {
  /** The argv prefix that runs the remaining arguments in the sandbox. */
  wrapper: string[];
  /** One line, without its newline. */
  wrapperInput?: string;
  env: Record<string, string>;
  cwd: string;
  /** The directories whose scripts are traced. Requires a private `env.TMPDIR`. */
  scriptRoots?: string[];
  /** Rewrites host paths to guest paths, for backends whose commands see host paths. */
  translate?: (text: string) => string;
}

export async function runNative(
  command: string,
  { wrapper, wrapperInput, env, cwd, scriptRoots, translate = (text) => text }: LaunchOptions,
  { timeoutMs, signal, startDirectory }: CommandOptions,
): Promise<CommandResult> {
  const { findMissingPrograms, readTrace } = await import('./trace.ts');
  signal?.throwIfAborted();

  // Without `--norc`, Bash reads ~/.bashrc when stdin is a socket.
  const getBashArgs = (script: string) => ['--norc', '-c', script, 'bash'];
  // Only the sandboxed shell receives `env`: a stub or a workspace file must never run outside the wrapper.
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const argv = [
    ...wrapper,
    '/usr/bin/env',
    '-i',
    ...variables,
    BASH,
    ...getBashArgs(addTracing(command, trackDirectory(startDirectory) + createTracer(scriptRoots))),
  ];
  const redirection = wrapperInput ? `exec ${WRAPPER_INPUT_FD}<<<${quote([wrapperInput])}` : '';
  const child = spawn(BASH, [...getBashArgs(redirection + SUPERVISOR_SCRIPT), ...argv], {
    cwd,
    env: { PATH: '/usr/bin:/bin' },
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore', 'pipe'],
  });
  const getOutput = collectOutput(child.stdout as Readable, OUTPUT_BUFFER_BYTES);
  const getTrace = collectOutput(child.stdio[3] as Readable, TRACE_BUFFER_BYTES);
  const closed = new Promise((resolve) => child.once('close', resolve));

  let timedOut = false;
  const killCommand = () => child.stdin?.destroy();
  const timer = setTimeout(() => {
    timedOut = true;
    killCommand();
  }, timeoutMs);
  signal?.addEventListener('abort', killCommand);
  const [code] = await once(child, 'exit').finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', killCommand);
  });
  await Promise.race([closed, delay(DRAIN_TIMEOUT_MS, undefined, { ref: false })]);
  for (const stream of child.stdio) stream?.destroy();
  signal?.throwIfAborted();

  const rawOutput = getOutput();
  const output = translate(rawOutput);
  const { executed, missing } = readTrace(getTrace(), rawOutput);
  return {
    output: capOutput(output),
    exitCode: timedOut ? 124 : (code ?? 1),
    timedOut,
    finalDirectory: readFinalDirectory(getTrace(), translate),
    executed: executed.map(({ argv, cwd, ...flags }) => ({
      ...flags,
      argv: argv.map(translate),
      cwd: translate(cwd),
    })),
    missing: [...new Set([...missing, ...findMissingPrograms(output)])],
  };
}
