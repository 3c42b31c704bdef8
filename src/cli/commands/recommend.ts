import { recommendModels } from '../../api/recommend.ts';
import type { ModelRank } from '../../authoring/recommend.ts';
import { METRICS } from '../../eval/data/case.ts';
import { formatCost, formatRate, METRIC_NAMES } from '../../eval/data/number-format.ts';
import { formatRunnerId } from '../../eval/data/runner-id.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { printDiff, printEditOutcome } from '../views/edit.ts';
import { formatTable } from '../views/table.ts';
import { type EvalFlags, parseEvalFlags } from './eval-options.ts';

type RecommendFlags = EvalFlags & { write?: boolean };

export async function runRecommendCommand(target: string, flags: RecommendFlags, io: Io): Promise<void> {
  const input = { ...parseEvalFlags(flags), target, write: flags.write };
  const output = await runOperation(recommendModels, input, io);
  const { exitCode, error, ...result } = output;
  const header = ['model', ...METRICS.map((metric) => METRIC_NAMES[metric]), 'per 100 trials', ''];
  io.setExitCode(exitCode);
  if (flags.json) io.printJson(result);
  else
    io.print(`${formatTable([header, ...result.standings.map((rank) => formatRow(rank, result.models))])}\n`);
  for (const warning of result.warnings) io.printStderr(`warning: ${warning}`);
  if (!flags.json) printDiff(result.diff, io);
  printEditOutcome(output, io);
  if (result.models.length === 0) io.printStderr('No model meets the thresholds, so nothing was written.');
  else if (!result.diff) io.printStderr('`model:` is up to date.');
  else if (!flags.write) io.printStderr('Nothing was written. Pass --write to apply this diff.');
}

function formatRow(rank: ModelRank, models: string[]): string[] {
  const rates = METRICS.map((metric) => formatRate(rank[metric]));
  const cost = formatCost(rank.cost && rank.cost * 100, rank);
  return [
    formatRunnerId(rank),
    ...rates,
    cost,
    rank.shortfall ?? (models.includes(rank.model) ? 'recommended' : 'fails in another agent'),
  ].map(escapeTerminal);
}
