import { Bash, type ExecResult } from 'just-bash';
import type { Host } from '../../host.ts';
import { createEnvironment } from '../environment.ts';
import { capOutput } from '../output.ts';
import type { CommandOptions, CommandResult, SandboxFilesystem } from '../sandbox.ts';
import { auditPrograms } from './audit.ts';
import { FileError, VirtualFilesystem } from './filesystem.ts';
import { findMatch } from './gaps/invocation.ts';
import { ABSENT_BUILTINS, FAILED_REDIRECTION, INTERPRETER_ERROR } from './gaps/shell.ts';
import { createStubFetch } from './http.ts';
import { findInstalledModules } from './python.ts';
import { traceCommands } from './trace.ts';

const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;

/** Runs a command line in just-bash, a Bash written in TypeScript, which starts no process and has no network. */
export async function runVirtual(
  command: string,
  filesystem: SandboxFilesystem,
  { timeoutMs, signal, startDirectory }: CommandOptions,
  host: Host,
): Promise<CommandResult> {
  signal?.throwIfAborted();
  const fs = new VirtualFilesystem(filesystem);
  const unsupported = new Set<string>();
  const report = (feature: string) => void unsupported.add(feature);
  const bash = new Bash({
    fs,
    cwd: startDirectory ?? filesystem.cwd,
    env: { ...createEnvironment([filesystem.stubs, '/usr/bin', '/bin'], '/tmp'), ...filesystem.env },
    python: true,
    fetch: filesystem.respond && createStubFetch(filesystem.respond, report),
    // A busy loop blocks timers, so the interpreter must enforce the timeout itself.
    executionLimits: {
      maxExecutionTimeMs: timeoutMs,
      maxPythonTimeoutMs: timeoutMs,
      maxOutputSize: MAX_OUTPUT_BYTES,
    },
  });
  const absentModules = new Set<string>();
  // Skills and stubs are read-only mounts.
  const isTracedScript = (path: string) =>
    filesystem.mounts.findLast(({ guest }) => `${path}/`.startsWith(`${guest}/`))?.writable ??
    path.startsWith('/tmp/');
  const { executed, withScope } = traceCommands(bash, report, isTracedScript);
  auditPrograms(bash, { report, absentModules, hasHttp: filesystem.respond !== undefined }, withScope);

  const startTime = Date.now();
  const { stdout, stderr, exitCode, env } = await bash
    .exec(command, { signal, rawScript: true })
    .catch((error) => {
      if (/[;|\n]/.test(command.trim()) || executed.length > 0) report(FAILED_REDIRECTION);
      return toFailedResult(error);
    });
  signal?.throwIfAborted();
  const timedOut = exitCode !== 0 && Date.now() - startTime >= timeoutMs;
  const modules = await findInstalledModules([...absentModules], host);
  const features = [
    ...unsupported,
    ...ABSENT_BUILTINS.intersection(fs.missing),
    ...fs.systemFilesRead,
    ...modules.map((name) => `Python's ${name} module`),
    findMatch(stderr, INTERPRETER_ERROR) ?? [],
  ].flat();
  return {
    output: capOutput(stdout + stderr),
    exitCode: timedOut ? 124 : exitCode,
    timedOut,
    finalDirectory: env?.PWD,
    executed,
    missing: [...fs.missing],
    ...(features.length > 0 && { unsupported: features }),
  };
}

/** In just-bash, a failed redirection throws and terminates the whole command line. */
function toFailedResult(error: unknown): ExecResult {
  if (!(error instanceof FileError)) throw error;
  return { stdout: '', stderr: `bash: ${error.message}\n`, exitCode: 1 };
}
