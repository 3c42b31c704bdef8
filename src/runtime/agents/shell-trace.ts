import { closeSync, constants, fstatSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';
import type { CommandInvocation } from '../sandbox/sandbox.ts';
import { readTrace } from '../sandbox/trace.ts';
import { addTracing, createTracer, TRACE_FD } from '../sandbox/tracer.ts';
import type { Agent } from './agent.ts';

/** A `bash -c` process that the agent started. */
export interface TracedShell {
  /** The model's command, as the agent quoted it. */
  script: string;
  /** Reads the trace so far. `output` is the command's. `exitCode` is absent while the shell runs. */
  read(output: string): { executed: CommandInvocation[]; missing: string[]; exitCode?: number };
}

export const GUEST_TRACE_DIRECTORY = '/run/agent-trace';
/** The `export -p` output of a command in the built-in loop. */
export const COMMAND_ENVIRONMENT_FILE = `${GUEST_TRACE_DIRECTORY}/environment`;
const MAX_TRACE_BYTES = 4 * 1024 * 1024;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are the trace's separators.
const EXIT_RECORD = /\x1eexit\x1f(\d+)\n/;

/**
 * Bash code that makes a shell of the agent behave as a command of the built-in loop does: it gets the case's
 * environment and stubs instead of `agentVariables`, and writes its script, its trace and its exit code to a new file.
 */
export function renderShellTracer(agent: Agent, agentVariables: string[], scriptRoots: string[]): string {
  return [
    `__path=$PATH; unset ${agentVariables.join(' ')}; . ${COMMAND_ENVIRONMENT_FILE}; PATH=$PATH:$__path`,
    `__file=${GUEST_TRACE_DIRECTORY}/\${EPOCHREALTIME-}-$$; exec 3>"$__file.trace"`,
    `printf '%s\\0' "$BASH_EXECUTION_STRING" >&3`,
    `trap '__status=$?; set +x; printf "\\036exit\\037%s\\n" $__status >&${TRACE_FD}' EXIT`,
    agent.shellWrapper?.prelude ?? '',
    addTracing('', createTracer(scriptRoots, '$__file.env')),
  ].join('\n');
}

/** Returns a function that lists the shells started since its previous call. `directory` is a host path. */
export function createShellLister(agent: Agent, directory: string): () => TracedShell[] {
  const seenNames = new Set<string>();
  return () =>
    readdirSync(directory)
      .filter((name) => name.endsWith('.trace') && !seenNames.has(name))
      .sort()
      .flatMap((name) => {
        const readParts = (): string[] => readRegularFile(join(directory, name)).split('\0', 2);
        const [script = '', trace] = readParts();
        if (trace === undefined) return [];
        seenNames.add(name);
        return {
          script: agent.shellWrapper?.command.exec(script)?.[1] ?? script,
          read: (output) => parseShellTrace(agent, readParts()[1] ?? '', output),
        };
      });
}

function parseShellTrace({ shellWrapper }: Agent, trace: string, output: string) {
  const { executed, missing } = readTrace(trace, output);
  const matches = (pattern: RegExp | undefined, invocation?: CommandInvocation): boolean =>
    Boolean(invocation && pattern?.test(invocation.argv.join(' ')));
  while (matches(shellWrapper?.leading, executed[0])) executed.shift();
  while (matches(shellWrapper?.trailing, executed.at(-1))) executed.pop();
  const exitCode = EXIT_RECORD.exec(trace)?.[1];
  return { executed, missing, exitCode: exitCode ? Number(exitCode) : undefined };
}

/** Commands can write to the trace directory, so a symlink or FIFO in it reads as empty. */
function readRegularFile(path: string): string {
  let descriptor: number;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch {
    return '';
  }
  using _file = { [Symbol.dispose]: () => closeSync(descriptor) };
  const stats = fstatSync(descriptor);
  if (!stats.isFile()) return '';
  const readRange = (position: number, length: number): string => {
    const buffer = Buffer.alloc(length);
    return buffer.toString('utf8', 0, readSync(descriptor, buffer, 0, length, position));
  };
  const half = MAX_TRACE_BYTES / 2;
  return stats.size <= MAX_TRACE_BYTES
    ? readRange(0, stats.size)
    : `${readRange(0, half)}\n${readRange(stats.size - half, half)}`;
}
