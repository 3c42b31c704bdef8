import type { RunOutcome } from '../../api/outcome.ts';
import { labelSummary, type Result, type Summary } from '../../eval/score/summary.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { Colors } from '../io.ts';
import { formatTable } from './table.ts';

const MAX_REASONS = 10;

/** The end of `eval`'s output: a skill × model table, the case counts, and the reasons for the exit code. */
export function renderOutcome(
  summary: Summary,
  { caseCounts, exitCode, reasons }: Omit<RunOutcome, 'exitCode'> & { exitCode: number },
  colors: Colors,
): string {
  const header = ['Cases passed', ...summary.models.map(({ id }) => escapeTerminal(id))];
  const rows = Array.from(
    Map.groupBy(labelSummary(summary).results, ({ skill }) => skill),
    ([skill, results]) => [escapeTerminal(skill), ...results.map((result) => formatCell(result, colors))],
  );
  const reasonLines = reasons
    .slice(0, MAX_REASONS)
    .map((reason) => escapeTerminal(truncateLine(reason, 300)));
  if (reasons.length > MAX_REASONS) reasonLines.push(`and ${reasons.length - MAX_REASONS} more`);
  const title = (exitCode === 0 ? colors.green : colors.red)(`Exit code ${exitCode}:`);
  return [
    formatTable([header.map(colors.bold), ...rows]),
    '',
    `Cases: ${caseCounts.passed} passed, ${caseCounts.failed} failed, ${caseCounts.unmeasured} unmeasured`,
    [title, ...reasonLines].join(reasonLines.length > 1 ? '\n  ' : ' '),
  ].join('\n');
}

function formatCell({ cases: { passed, failed, unmeasured }, thresholds, controls }: Result, colors: Colors) {
  return [
    `${passed}/${passed + failed + unmeasured}`,
    thresholds.some(({ status }) => status === 'fail') && colors.red('✗ threshold'),
    unmeasured > 0 && colors.yellow(`? ${unmeasured} unmeasured`),
    controls.some(({ status }) => status === 'fail') && colors.yellow('! control failed'),
  ]
    .filter(Boolean)
    .join(' ');
}
