import { METRICS } from '../../eval/data/case.ts';
import {
  formatCost,
  formatDelta,
  formatDifference,
  formatPValue,
  formatRate,
  METRIC_NAMES,
  roundPercent,
} from '../../eval/data/number-format.ts';
import type { ModelRecord } from '../../eval/data/run.ts';
import {
  describeMethod,
  describeReviews,
  formatFailureCount,
  formatResultWarning,
  hasFailedThreshold,
  listResultWarnings,
  sortFailures,
} from '../../eval/report/warnings.ts';
import { type CaseFailure, labelSummary, type Result, type Summary } from '../../eval/score/summary.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { pluralize, truncateLine } from '../../runtime/text.ts';
import type { Colors } from '../io.ts';
import { renderBlock } from './block.ts';
import { formatViolationLines, renderInstructionTable } from './instructions.ts';
import { renderRouting } from './routing.ts';
import type { ShowCommandFormatter } from './show-command.ts';
import { formatTable } from './table.ts';

const MAX_FAILURES = 12;

/** Renders each skill's tables and per-model details, then the routing, then the method footer. */
export function renderRunSummary(
  runSummary: Summary,
  colors: Colors,
  formatShowCommand?: ShowCommandFormatter,
): string {
  const summary = labelSummary(runSummary);
  const skillBlocks = [...Map.groupBy(summary.results, ({ skill }) => skill)].flatMap(([skill, results]) => {
    return [
      renderRateTable(skill, results, summary.models, colors),
      ...renderInstructionTable(results, colors),
      ...results.flatMap((result) => renderDetails(result, colors, formatShowCommand)),
    ];
  });
  const routingBlocks = summary.routing.flatMap((routing) => renderRouting(routing, colors));
  const footer = ['Ranges are 95% confidence intervals over cases', ...describeMethod(summary)].join('\n');
  return [...skillBlocks, ...routingBlocks, colors.dim(escapeTerminal(footer))].join('\n\n');
}

function renderRateTable(skill: string, results: Result[], models: ModelRecord[], colors: Colors): string {
  const hasLift = results.some(({ lift }) => lift);
  const metricNames = METRICS.map((metric) => METRIC_NAMES[metric]);
  const header = [escapeTerminal(skill), ...metricNames, ...(hasLift ? ['lift'] : []), 'cost'];
  const rows = results.map((result) => {
    const rates = METRICS.map((metric) => {
      const text = formatRate(result[metric]).replace(/^\d+/, (digits) => digits.padStart(3));
      return hasFailedThreshold(result, metric) ? colors.red(`${text} ✗`) : text;
    });
    const notes = [
      formatCost(result.cost, models.find(({ id }) => id === result.model) as ModelRecord),
      result.protocol !== 'native' && `${result.protocol} tools`,
      result.repaired > 0 && `${result.repaired} repaired`,
      result.unmeasured > 0 && colors.yellow(`${result.unmeasured} unmeasured`),
      result.controls.some(({ status }) => status === 'fail') && colors.yellow('control failed'),
    ];
    const lift = hasLift ? [result.lift ? formatDelta(result.lift.delta) : '–'] : [];
    return [escapeTerminal(result.model), ...rates, ...lift, notes.filter(Boolean).join(' · ')];
  });
  const competitors = colors.dim(
    `Offered beside ${pluralize(results[0]?.competitors ?? 0, 'competing skill')}`,
  );
  return `${formatTable([header.map(colors.bold), ...rows])}\n${competitors}`;
}

function renderDetails(result: Result, colors: Colors, formatShowCommand?: ShowCommandFormatter): string[] {
  const failures = sortFailures(result);
  const omittedCount = failures.length - MAX_FAILURES;
  const lines = [
    ...listResultWarnings(result).map(formatResultWarning),
    ...describeReviews(result),
    ...formatLiftLines(result),
    ...formatViolationLines(result),
    ...failures
      .slice(0, MAX_FAILURES)
      .flatMap((failure) => [
        ...formatFailureLines(failure),
        ...(formatShowCommand ? [`    ${formatShowCommand({ ...result, caseId: failure.caseId })}`] : []),
      ]),
  ];
  if (omittedCount > 0)
    lines.push(`and ${pluralize(omittedCount, 'more failing case')}; --json lists them all`);
  return renderBlock(result.model, lines, colors);
}

function formatLiftLines({ lift }: Result): string[] {
  if (!lift) return [];
  const rates = `${roundPercent(lift.withSkill)}% with the skill, ${roundPercent(lift.withoutSkill)}% without`;
  const tokens = `${Math.abs(lift.tokens).toLocaleString('en')} ${lift.tokens < 0 ? 'fewer' : 'more'} tokens per trial`;
  return [
    `lift ${formatDifference(lift)}, p ${formatPValue(lift.p)}, over ${pluralize(lift.cases, 'case')}: ${rates}; ${tokens}`,
  ];
}

function formatFailureLines(failure: CaseFailure): string[] {
  const { metric, file, line, reasons } = failure;
  return [
    `${formatFailureCount(failure)}: "${truncateLine(failure.case, 70)}"  ${file}:${line}`,
    ...(metric === 'falseFires' ? [] : reasons.slice(0, 2).map(({ reason }) => `    ${reason}`)),
    ...(failure.failedCommands ?? []).flatMap(({ command, exitCode, outputTail }) => [
      `    \`${truncateLine(command)}\` exited with ${exitCode}`,
      ...outputTail
        .split('\n')
        .filter(Boolean)
        .map((text) => `      | ${text}`),
    ]),
  ];
}
