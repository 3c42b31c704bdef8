import prettyBytes from 'pretty-bytes';
import {
  labelRun,
  listStoredRuns,
  type PruneInput,
  type PruneOutput,
  pruneRuns,
  type RunListing,
  removeLabel,
} from '../../api/manage-runs.ts';
import { formatUsd } from '../../eval/data/number-format.ts';
import { sum } from '../../eval/stats/rate.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { pluralize, truncateLine } from '../../runtime/text.ts';
import { runOperation } from '../context.ts';
import { askConfirmation, type Io } from '../io.ts';
import { formatTable } from '../views/table.ts';

type RunsFlags = { reports?: string; json?: boolean };

export async function runListCommand(flags: RunsFlags & { all?: boolean }, io: Io): Promise<void> {
  const { runs } = await runOperation(listStoredRuns, flags, io);
  if (flags.json) io.printJson({ runs });
  else
    io.print(
      runs.length > 0 ? formatRunTable(runs) : 'There is no stored run. `skillgauge eval` creates one.',
    );
}

export async function runLabelCommand(run: string, label: string, flags: RunsFlags, io: Io): Promise<void> {
  const output = await runOperation(labelRun, { ...flags, run, label }, io);
  if (flags.json) io.printJson(output);
  else io.print(`${output.id} is labelled ${output.labels.join(', ')}.`);
}

export async function runUnlabelCommand(label: string, flags: RunsFlags, io: Io): Promise<void> {
  const output = await runOperation(removeLabel, { ...flags, label }, io);
  if (flags.json) io.printJson(output);
  else io.print(`Removed the label ${label} from ${output.ids.join(', ')}.`);
}

export async function runPruneCommand(
  flags: RunsFlags & PruneInput & { yes?: boolean; dryRun?: boolean },
  io: Io,
): Promise<void> {
  const { json, yes, dryRun } = flags;
  const preview = await runOperation(pruneRuns, flags, io);
  const printText = json ? io.printStderr : io.print;
  printText(formatPrunePreview(preview));
  const isApproved =
    preview.runs.length > 0 && !dryRun && (yes || (await askConfirmation(io, 'Delete them?')));
  const approvedIds = preview.runs.map(({ id }) => id);
  const output = isApproved ? await runOperation(pruneRuns, { ...flags, approvedIds }, io) : preview;
  if (isApproved) printText(`Deleted ${pluralize(output.runs.length, 'run')}.`);
  else if (preview.runs.length > 0) printText('Nothing was deleted. --yes deletes these runs.');
  if (json) io.printJson(output);
}

function formatRunTable(runs: RunListing[]): string {
  const formatList = (items: string[]): string => escapeTerminal(truncateLine(items.join(', '), 50)) || '–';
  return formatTable([
    ['run', 'labels', 'skills', 'models', 'size'],
    ...runs.map(({ id, labels, skills, models, byteCount }) => [
      escapeTerminal(id),
      escapeTerminal(labels.join(', ')) || '–',
      ...[skills, models].map(formatList),
      prettyBytes(byteCount),
    ]),
  ]);
}

function formatPrunePreview({
  runs,
  protectedRuns,
  lostReuse: { trialCount, costUsd },
}: PruneOutput): string {
  const keptLines = protectedRuns.map(({ id, reason }) => `Keeping ${id}: ${reason}`);
  if (runs.length === 0) return [...keptLines, 'There is no run to prune.'].join('\n');
  return [
    `${formatRunTable(runs)}\n`,
    ...keptLines,
    `Pruning removes ${pluralize(runs.length, 'run')}, ${prettyBytes(sum(runs.map(({ byteCount }) => byteCount)))}.`,
    trialCount > 0
      ? `Reuse lost: ${pluralize(trialCount, 'trial')} that no remaining run contains${costUsd > 0 ? `, which cost ${formatUsd(costUsd)}` : ''}.`
      : 'No reuse is lost: the remaining runs contain all their trials.',
  ].join('\n');
}
