import { getRunOutcome } from '../../api/outcome.ts';
import { type RunResult, writeRunPage } from '../../api/result.ts';
import type { Coverage } from '../../api/selection.ts';
import { formatUsd } from '../../eval/data/number-format.ts';
import { pluralize } from '../../runtime/text.ts';
import { EXIT_INTERRUPTED, type Io } from '../io.ts';
import { renderComparison } from '../views/comparison.ts';
import { formatDisplayPath } from '../views/diagnostics.ts';
import { renderOutcome } from '../views/outcome.ts';
import { createShowCommandFormatter } from '../views/show-command.ts';
import { renderRunSummary } from '../views/summary.ts';
import type { EvalFlags } from './eval-options.ts';

/** Prints `result`, then writes its page, so that a failed write loses no output. Returns the exit code. */
export async function printRunResult(
  result: RunResult & Partial<Coverage>,
  { json, changed, quiet, verbose, summary: summaryFile }: EvalFlags,
  io: Io,
): Promise<number> {
  const { run, summary, compared, shard, spent, stopped, untested, affected } = result;
  const printText = json ? io.printStderr : io.print;
  const isEmpty = run.suites.length === 0;
  if (json)
    io.printJson({
      ...summary,
      ...(isEmpty && { run: null }),
      ...compared,
      spent,
      stopped,
      untested,
      affected,
    });
  if (summaryFile) (await import('../../api/job-summary.ts')).appendJobSummary(summaryFile, result, io.host);
  if (isEmpty) {
    if (changed) printText(formatNothingAffected(changed));
    for (const reason of result.gateReasons ?? []) io.printStderr(reason);
    return result.exitCode;
  }
  if (!json && !shard && !quiet) await printDetails(result, verbose, io);
  if (shard) {
    const size = `${shard.trialCount} of ${pluralize(shard.totalCount, 'trial')}`;
    printText(
      `Shard ${run.shards?.held}/${run.shards?.count} has ${size}. \`skillgauge merge\` computes the metrics.`,
    );
    for (const { reason, trials } of shard.unmeasuredReasons)
      printText(`  ${pluralize(trials, 'trial')} unmeasured: ${reason}`);
  }
  const reusedCount = run.trials.filter(({ reusedFrom }) => reusedFrom).length;
  const cost = spent > 0 ? `, ${formatUsd(spent)} spent` : '';
  printText(
    `Run: ${formatDisplayPath(result.folder, io)} (${pluralize(run.trials.length, 'trial')} with the controls, ${reusedCount} reused${cost})`,
  );
  if (!shard) printText(`Report: ${formatDisplayPath(await writeRunPage(result), io)}`);
  if (stopped && stopped !== 'bail') {
    const cause = stopped === 'max-cost' ? 'Stopped at the cost limit' : 'Interrupted';
    io.printStderr(`${cause}. All finished trials are stored, and the same command resumes from here.`);
  }
  if (!shard && !compared && stopped !== 'bail') warnOfUngatedFailures(result, io);
  const outcome = {
    ...getRunOutcome(result),
    ...(stopped === 'interrupted' && { exitCode: EXIT_INTERRUPTED, reasons: ['the run was interrupted'] }),
  };
  if (stopped !== 'interrupted') for (const reason of result.gateReasons ?? []) io.printStderr(reason);
  if (!json && !shard) io.printStyled(`\n${renderOutcome(summary, outcome, io.colors)}`);
  return outcome.exitCode;
}

async function printDetails(
  { run, folder, summary, compared }: RunResult,
  verbose = false,
  io: Io,
): Promise<void> {
  if (verbose) {
    const { listFailedTrials } = await import('../../api/show.ts');
    const { renderTrial } = await import('../views/trial.ts');
    for (const details of listFailedTrials(run)) io.printStyled(`${renderTrial(details, io.colors)}\n`);
  }
  const formatShowCommand = folder ? createShowCommandFormatter(run, folder, io) : undefined;
  io.printStyled(`${renderRunSummary(summary, io.colors, formatShowCommand)}\n`);
  if (compared) io.printStyled(`${renderComparison(compared, io.colors)}\n`);
}

export function formatNothingAffected(ref: string): string {
  return `Nothing to run: the changes since ${ref} affect no selected case.`;
}

function warnOfUngatedFailures({ summary }: RunResult, io: Io): void {
  const ungated = summary.results.flatMap(({ failures, thresholds }) =>
    failures.filter((failure) => !thresholds.some(({ metric }) => metric === failure.metric)),
  );
  if (ungated.length === 0) return;
  io.printStderr(
    `warning: ${pluralize(ungated.length, 'case')} failed, and no threshold applies, so the exit code does not reflect it. Set \`thresholds\` in the suite or in skillgauge.yaml.`,
  );
}
