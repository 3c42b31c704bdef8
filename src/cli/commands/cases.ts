import { stringify } from 'yaml';
import { addCases } from '../../api/cases.ts';
import { pluralize } from '../../runtime/text.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { formatDisplayPath } from '../views/diagnostics.ts';
import { printDiff, printDraftReport, printEditOutcome } from '../views/edit.ts';
import { type EvalFlags, getModelContextOptions, parseEvalFlags } from './eval-options.ts';

type CasesFlags = EvalFlags & { with?: string; count: number };

export async function runCasesCommand(target: string, flags: CasesFlags, io: Io): Promise<void> {
  const { count, dryRun } = flags;
  const modelFlags = { ...flags, model: flags.with ? [flags.with] : flags.model };
  const input = { ...parseEvalFlags(modelFlags), target, count, dryRun };
  const output = await runOperation(addCases, input, io, getModelContextOptions(modelFlags, io));
  const { writer, caseCount, rejected, reading, edit, exitCode } = output;
  io.setExitCode(exitCode);
  printDraftReport(writer, io);
  for (const { name, reason } of rejected)
    io.printStderr(`The follow case "${name}" is not added: ${reason}`);
  if (reading.length > 0) {
    io.print(
      `${writer.id} proposes this reading of unclear commands. It counts only if you add it to the suite:`,
    );
    io.print(stringify({ reading }, { lineWidth: 0 }));
  }
  if (!edit) return io.print('No draft is valid, so no case was added.');
  printDiff(edit.diff, io);
  printEditOutcome(edit, io);
  if (!edit.written && !dryRun) return;
  io.print(
    `${dryRun ? 'Would add' : 'Added'} ${pluralize(caseCount, 'case')} to ${formatDisplayPath(edit.file, io)}. They are model-labelled: read them, and delete any whose label is wrong.`,
  );
}
