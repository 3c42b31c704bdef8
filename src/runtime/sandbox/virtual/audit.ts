import {
  type Bash,
  defineCommand,
  type ExecResult,
  getCommandNames,
  type ResolvedCommandContext,
} from 'just-bash';
import { quote } from 'shell-quote';
import { getErrorMessage } from '../../errors.ts';
import { CORRECTIONS } from './corrections.ts';
import { findMatch, isInvalidOption, parseInvocation, type RunProgram } from './gaps/invocation.ts';
import { EMULATIONS } from './gaps/programs.ts';
import { FAILED_REDIRECTION, INTERPRETER_ERROR } from './gaps/shell.ts';
import { type PythonGaps, runPython } from './python.ts';
import type { ProgramScope } from './trace.ts';

/** just-bash's `read` and `mapfile` store one character for each byte. */
const UNDECODED_UTF8 = /[\xc2-\xf4][\x80-\xbf]/;
const REJECTED_OPTION = /(?<=^\w+: )(invalid option|unrecognized option|unknown predicate).*/m;

/**
 * Wraps every program of `bash` to report each invocation that is not verified to be emulated correctly. The
 * wrappers also intercept calls from scripts, `xargs` and `find`, and errors that a redirection discards.
 */
export function auditPrograms(bash: Bash, gaps: PythonGaps, withScope: ProgramScope): void {
  for (const name of [...getCommandNames(), 'python3', 'python', ...(gaps.hasHttp ? ['curl'] : [])]) {
    const execute = (args: string[], context: ResolvedCommandContext) => {
      const runOriginal: RunProgram = (finalArgs) =>
        context.origCommand?.(finalArgs) ?? Promise.reject(new Error(`just-bash has no ${name}`));
      if (name.startsWith('python')) return runPython(args, context, runOriginal, gaps);
      if (name === 'timeout') return runWithTimeout(args, context, gaps.report);
      const run: RunProgram = (finalArgs) => runAudited(name, finalArgs, context, runOriginal, gaps.report);
      return CORRECTIONS[name]?.(args, context, run) ?? run(args);
    };
    bash.registerCommand(
      defineCommand(name, (args, context) =>
        withScope([name, ...args], context.cwd, () => execute(args, context)),
      ),
    );
  }
}

async function runAudited(
  name: string,
  args: string[],
  context: ResolvedCommandContext,
  run: RunProgram,
  reportGap: (feature: string) => void,
): Promise<ExecResult> {
  const emulation = EMULATIONS[name];
  if (!emulation) {
    reportGap(name);
    return run(args);
  }
  const invocation = parseInvocation(omitSubcommand(name, args), emulation.options ?? '', context);
  const [unknownOption] = emulation.options === undefined ? [] : invocation.unknownOptions;
  const inputGap = unknownOption ?? (await emulation.checkInput?.(invocation));
  const result = await run(args).catch((error) => {
    // The exception terminates the whole script, whereas Bash would fail only this command.
    const failure = findMatch(getErrorMessage(error), INTERPRETER_ERROR);
    if (failure) reportGap(failure);
    if (/^(ba)?sh$/.test(name) && /^E[A-Z]+: /.test(getErrorMessage(error))) reportGap(FAILED_REDIRECTION);
    throw error;
  });
  if (unknownOption && result.exitCode !== 0 && isInvalidOption(name, unknownOption)) return result;
  const gap =
    inputGap ||
    emulation.checkResult?.(invocation, result) ||
    findMatch(result.stderr, INTERPRETER_ERROR) ||
    (result.stderr.startsWith(`${name}: `) && REJECTED_OPTION.test(result.stderr) && args.join(' '));
  if (gap) reportGap(`${name} ${gap}`);
  if (args.some((arg) => UNDECODED_UTF8.test(arg))) reportGap('read of non-ASCII text');
  return result;
}

/** Returns `args` without the command that `xargs` runs. */
function omitSubcommand(name: string, args: string[]): string[] {
  if (name !== 'xargs') return args;
  const end = args.findIndex(
    (arg, index) => !arg.startsWith('-') && !/^-[nIdP]$/.test(args[index - 1] ?? ''),
  );
  return end < 0 ? args : args.slice(0, end);
}

/** When just-bash's `timeout` expires, it throws an uncaught exception, which terminates this process. */
async function runWithTimeout(
  args: string[],
  { exec, cwd, stdin, signal: parentSignal }: ResolvedCommandContext,
  reportGap: (feature: string) => void,
): Promise<ExecResult> {
  const [duration = '', ...command] = args;
  const [, amount, unit] = /^(\d{1,4}(?:\.\d+)?)([sm]?)$/.exec(duration) ?? [];
  if (!exec || !Number(amount)) {
    reportGap(`timeout ${duration}`);
    return { stdout: '', stderr: `timeout: unsupported argument ${duration}\n`, exitCode: 125 };
  }
  const timeoutSignal = AbortSignal.timeout(Math.ceil(Number(amount) * (unit === 'm' ? 60_000 : 1000)));
  const signal = AbortSignal.any([timeoutSignal, ...(parentSignal ? [parentSignal] : [])]);
  const result = await exec(quote(command), { cwd, stdin: String(stdin), stdinKind: 'bytes', signal });
  if (!timeoutSignal.aborted) return result;
  reportGap('timeout that expires');
  return { ...result, exitCode: 124 };
}
