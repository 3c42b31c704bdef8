import { applyTuning, planTuning, type TuneInput, type TuneOutput, tuneSkill } from '../../api/tune.ts';
import { InputError } from '../../runtime/errors.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { formatDisplayPath } from '../views/diagnostics.ts';
import { printDiff, printDraftReport, printEditOutcome } from '../views/edit.ts';
import { formatTuning, formatTuningPlan, formatTuningVerdict } from '../views/tuning.ts';
import { type EvalFlags, getModelContextOptions, parseEvalFlags } from './eval-options.ts';

interface TuneFlags extends EvalFlags {
  with?: string;
  rounds?: number;
  candidate?: string[];
  write?: boolean;
  apply?: string | true;
  allowUnproven?: boolean;
}

export async function runTuneCommand(target: string, flags: TuneFlags, io: Io): Promise<void> {
  if (flags.dryRun) {
    const plan = await runOperation(planTuning, createTuneInput(target, flags), io);
    return flags.json ? io.printJson(plan) : io.print(formatTuningPlan(plan));
  }
  const output = await runTuneOperation(target, flags, io);
  const { id, tuning, file, diff, written, backup, error } = output;
  io.setExitCode(output.exitCode);
  if (!output.isStored && output.tuning.writer) printDraftReport(output.tuning.writer, io);
  if (flags.json) io.printJson({ id, ...tuning, file, diff, written, backup });
  else if (!output.isStored) io.printStyled(formatTuning(output.tuning, diff, io.colors));
  else if (diff) {
    printDiff(diff, io);
    io.printStyled(formatTuningVerdict(tuning, io.colors));
  }
  printEditOutcome(output, io);
  const stepChanges = tuning.renumberedSteps
    .map(({ from, to }) => `step ${from} ${to ? `becomes step ${to}` : 'is reworded, split or merged'}`)
    .join(', ');
  if (stepChanges)
    io.printStderr(`warning: With this edit, ${stepChanges}. Update \`step\` and \`steps\` in the suite.`);
  if (!id || written || error) return;
  if (!diff) return io.printStderr(`The candidate ${id} is already applied.`);
  const command = `skillgauge tune ${target} --apply ${id}${flags.reports ? ` --reports ${flags.reports}` : ''}`;
  const hint =
    tuning.verdict === 'better'
      ? ` To apply this diff: ${command}`
      : ` To apply this diff anyway: ${command} --allow-unproven`;
  io.printStderr(`${formatDisplayPath(file, io)} is unchanged.${tuning.verdict === 'worse' ? '' : hint}`);
}

function createTuneInput(target: string, flags: TuneFlags): TuneInput {
  const { rounds, candidate: candidates } = flags;
  return { ...parseEvalFlags(flags), target, writer: flags.with, rounds, candidates };
}

function runTuneOperation(target: string, flags: TuneFlags, io: Io): Promise<TuneOutput> {
  // Only the flags in `searchSettings` can change which candidate is found.
  const { write, json, yes, reports, maxCost, price, timeout, concurrency, ...searchSettings } = flags;
  const { apply, allowUnproven } = flags;
  const id = apply === true ? undefined : apply;
  if (apply) return runOperation(applyTuning, { target, reports, id, allowUnproven }, io);
  if (allowUnproven)
    throw new InputError('bad-usage', '--allow-unproven needs --apply.', 'Run `tune`, and read its diff.');
  const input = { ...createTuneInput(target, flags), write, searchSettings };
  return runOperation(tuneSkill, input, io, getModelContextOptions(flags, io));
}
