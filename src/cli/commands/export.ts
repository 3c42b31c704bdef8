import { checkExports, type ExportInput, exportSkills } from '../../api/export.ts';
import { pluralize } from '../../runtime/text.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { formatDisplayPath } from '../views/diagnostics.ts';

type ExportFlags = Omit<ExportInput, 'targets'> & {
  for?: ExportInput['agents'];
  check?: boolean;
  json?: boolean;
};

const ORPHAN_HINT = 'its original was removed or renamed. Delete the copy.';
const STATUS_HINTS = {
  missing: 'run the command without --check.',
  stale: 'the original has changed. Run the command without --check.',
  modified: 'it is not an unmodified export. Move its edits to the original, then export with --force.',
  orphaned: ORPHAN_HINT,
};

export async function runExportCommand(targets: string[], flags: ExportFlags, io: Io): Promise<void> {
  const input = { ...flags, targets, agents: flags.for };
  if (flags.check) return runCheck(input, io);
  const result = await runOperation(exportSkills, input, io);
  if (flags.json) return io.printJson(result);
  for (const { path, fileCount, notes, losses } of result.copies) {
    io.print(
      `${losses ? 'replaced' : 'wrote'} ${formatDisplayPath(path, io)} (${pluralize(fileCount, 'file')})`,
    );
    for (const line of losses ?? []) io.print(`  ${line}`);
    for (const note of notes) io.printStderr(`  ${note}`);
  }
  for (const path of result.orphans)
    io.printStderr(`warning: ${formatDisplayPath(path, io)} is orphaned: ${ORPHAN_HINT}`);
  if (!result.marketplace) return;
  const { file, written, backup } = result.marketplace;
  io.print(written ? `wrote ${formatDisplayPath(file, io)}` : `${formatDisplayPath(file, io)} is up to date`);
  if (backup) io.print(`  backup: ${backup}`);
}

async function runCheck(input: ExportInput & ExportFlags, io: Io): Promise<void> {
  const { copies, exitCode } = await runOperation(checkExports, input, io);
  io.setExitCode(exitCode);
  if (input.json) return io.printJson({ copies });
  const problems = copies.flatMap(({ path, status }) =>
    status === 'current' ? [] : `${status}: ${formatDisplayPath(path, io)}: ${STATUS_HINTS[status]}`,
  );
  io.print(
    [
      ...problems,
      `${copies.length - problems.length} of ${pluralize(copies.length, 'export')} up to date.`,
    ].join('\n'),
  );
}
