import { formatUsd } from '../../eval/data/number-format.ts';
import { formatRunnerId } from '../../eval/data/runner-id.ts';
import type { PlanRow } from '../../eval/plan/dry-run.ts';
import { sum } from '../../eval/stats/rate.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { formatPackages } from '../../runtime/sandbox/packages/specifiers.ts';
import { formatTable } from './table.ts';

export function renderPlan(plan: PlanRow[]): string {
  const getTotal = (key: 'trials' | 'calls' | 'tokens'): number => sum(plan.map((row) => row[key]));
  const cost = plan.some((row) => row.cost === null) ? null : sum(plan.map((row) => row.cost ?? 0));
  const formatCells = (...values: (string | number)[]): string[] =>
    values.map((value) => escapeTerminal(value.toLocaleString('en')));
  const table = formatTable([
    ['skill', 'model', 'competitors', 'trigger cases', 'follow cases', 'trials', 'calls', 'tokens', 'cost'],
    ...plan.map((row) =>
      formatCells(
        row.skill,
        formatRunnerId(row),
        row.competitors,
        row.triggerCases,
        row.followCases,
        row.trials,
        row.calls,
        row.tokens,
        row.local ? 'local' : formatUsd(row.cost),
      ),
    ),
    ...(plan.length > 1
      ? [
          formatCells(
            'total',
            '',
            '',
            '',
            '',
            getTotal('trials'),
            getTotal('calls'),
            getTotal('tokens'),
            formatUsd(cost),
          ),
        ]
      : []),
  ]);
  const packageLines = new Set(
    plan.flatMap(({ skill, packages }) =>
      packages ? `\n\n${skill} needs ${formatPackages(packages)}. A run asks before it installs them.` : [],
    ),
  );
  return `${table}${[...packageLines].join('')}\n\nCalls, tokens and cost are rough estimates, without a judge. Stored trials and caching lower them; reasoning raises them.`;
}
