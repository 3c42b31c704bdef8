import { type EvalInput, type EvalPlan, planEval, runEval } from '../../api/evaluate.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { renderPlan } from '../views/plan.ts';
import { renderReading } from '../views/reading.ts';
import { type EvalFlags, getModelContextOptions, parseEvalFlags } from './eval-options.ts';
import { formatNothingAffected, printRunResult } from './eval-results.ts';

export async function runEvalCommand(targets: string[], flags: EvalFlags, io: Io): Promise<void> {
  let input: EvalInput = { ...parseEvalFlags(flags), targets };
  if (flags.useLogin) input = await (await import('./eval-login.ts')).approveLogin(input, flags, io);
  if (flags.prompt !== undefined)
    return (await import('./eval-prompt.ts')).runPromptCommand(input, flags.prompt, flags, io);
  if (flags.watch) return (await import('./eval-watch.ts')).runWatchCommand(input, flags, io);
  if (flags.dryRun) return printPlan(await runOperation(planEval, input, io), flags, io);
  const result = await runOperation(runEval, input, io, {
    ...getModelContextOptions(flags, io),
    quiet: flags.quiet,
  });
  io.setExitCode(await printRunResult(result, flags, io));
}

function printPlan({ failures, ...result }: EvalPlan, { json, changed }: EvalFlags, io: Io): void {
  const { plan, readings } = result;
  if (json) io.printJson(result);
  else if (plan.length > 0) io.print([...readings.map(renderReading), renderPlan(plan)].join('\n\n'));
  else if (changed) io.print(formatNothingAffected(changed));
  for (const failure of failures) io.printStderr(failure);
  if (failures.length > 0) io.setExitCode(1);
}
