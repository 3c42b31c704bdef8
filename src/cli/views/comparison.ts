import type { Compared, Comparison } from '../../eval/compare/compare.ts';
import { describeOmission } from '../../eval/compare/omissions.ts';
import { describeTakeover, type Takeover } from '../../eval/compare/takeovers.ts';
import {
  formatDifference,
  formatModels,
  formatPair,
  formatPValue,
  formatRateChange,
  formatSubject,
  METRIC_NAMES,
  roundPercent,
} from '../../eval/data/number-format.ts';
import { describeTuning } from '../../eval/report/warnings.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { pluralize, truncateLine } from '../../runtime/text.ts';
import type { Colors } from '../io.ts';
import { renderBlock } from './block.ts';
import { formatTable } from './table.ts';

const MAX_CHANGED_CASES = 10;
const MAX_UNCHANGED_DETAILS = 6;

export function renderComparison(compared: Compared, colors: Colors): string {
  const { before, after, comparisons, takeovers, notCompared, changes } = compared;
  const omissions = notCompared.map(describeOmission);
  const changeLines = [
    ...changes.notes.map((note) => escapeTerminal(`  ${note}`)),
    ...changes.diffs.map(({ diff }) => colorizeDiff(diff, colors)),
  ];
  if (changeLines.length === 0 && before !== after)
    changeLines.push(omissions.length > 0 ? '  nothing in what was compared' : '  nothing');
  return [
    colors.bold(escapeTerminal(before === after ? after : `${before} → ${after}`)),
    renderComparisonTable(comparisons, colors),
    ...renderAllDetails(comparisons, colors),
    ...takeovers.flatMap((takeover) => renderTakeover(takeover, colors)),
    ...renderBlock('Not compared', omissions, colors),
    ...(changeLines.length > 0 ? [[colors.bold('What changed'), ...changeLines].join('\n')] : []),
  ].join('\n\n');
}

/** In a library most comparisons have no changed case, and those share one line. */
function renderAllDetails(comparisons: Comparison[], colors: Colors): string[] {
  const changed = comparisons.filter(
    ({ flipped, unpaired, tuned }) => flipped.length > 0 || unpaired > 0 || tuned,
  );
  const unchangedCount = comparisons.length - changed.length;
  if (unchangedCount <= MAX_UNCHANGED_DETAILS)
    return comparisons.flatMap((comparison) => renderComparisonDetails(comparison, colors));
  return [
    ...changed.flatMap((comparison) => renderComparisonDetails(comparison, colors)),
    `No case changed in ${unchangedCount} comparisons. That does not show that they are equal: see the intervals.`,
  ];
}

function renderTakeover(takeover: Takeover, colors: Colors): string[] {
  const { requests, isSignificant } = takeover;
  const lines = requests
    .slice(0, MAX_CHANGED_CASES)
    .map(
      (request) =>
        `${formatPair(request)}  "${truncateLine(request.prompt, 60)}"  ${request.file}:${request.line}`,
    );
  if (requests.length > lines.length)
    lines.push(`and ${requests.length - lines.length} more; --json lists them all`);
  if (!isSignificant) lines.push('This is not significant. More --repeats would settle it.');
  return renderBlock(describeTakeover(takeover), lines, colors);
}

export function renderComparisonTable(comparisons: Comparison[], colors: Colors): string {
  const verdictColors = { better: colors.green, worse: colors.red, inconclusive: String };
  const header = ['skill', 'model', '', 'before', 'after', 'difference', 'p', 'verdict'].map(colors.bold);
  const rows = comparisons.map((comparison) => [
    escapeTerminal(comparison.skill),
    escapeTerminal(formatModels(comparison)),
    METRIC_NAMES[comparison.metric],
    `${roundPercent(comparison.before)}%`,
    `${roundPercent(comparison.after)}%`,
    formatDifference(comparison),
    formatPValue(comparison.p) +
      (comparison.adjustedP > comparison.p ? ` (Holm ${formatPValue(comparison.adjustedP)})` : ''),
    verdictColors[comparison.verdict](comparison.verdict),
  ]);
  return formatTable([header, ...rows]);
}

/** The watch-mode comparison with the previous save: only the metrics that have a changed case. */
export function renderChangedCases({ comparisons }: Compared, colors: Colors): string {
  const changedComparisons = comparisons.filter(({ flipped }) => flipped.length > 0);
  if (comparisons.length === 0) return 'No case was measured both now and at the last save.';
  if (changedComparisons.length === 0) return 'No result changed since the last save.';
  const blocks = changedComparisons.map((comparison) => {
    const [title, ...caseLines] = renderComparisonDetails(comparison, colors).join('\n').split('\n');
    return [`${title}  ${formatRateChange(comparison)}, ${comparison.verdict}`, ...caseLines].join('\n');
  });
  return [colors.bold('Changed since the last save'), ...blocks].join('\n');
}

export function colorizeDiff(diff: string, colors: Colors): string {
  const colorizeLine = (line: string): string =>
    line.startsWith('+') ? colors.green(line) : line.startsWith('-') ? colors.red(line) : line;
  return escapeTerminal(diff).split('\n').map(colorizeLine).join('\n');
}

export function renderComparisonDetails(comparison: Comparison, colors: Colors): string[] {
  const { metric, flipped, verdict, casesToSettle, cases, unpaired, tuned } = comparison;
  const sortedCases = flipped.toSorted((a, b) => Number(a.improved) - Number(b.improved));
  const powerNote = casesToSettle
    ? `About ${casesToSettle} cases are needed to detect a difference of this size; there are ${cases}.`
    : `No net difference in ${pluralize(cases, 'case')}. That does not show that they are equal: see the interval.`;
  const lines = sortedCases
    .slice(0, MAX_CHANGED_CASES)
    .flatMap(({ improved, file, line, reason, ...pair }) => [
      `${improved ? 'better' : 'worse '}  ${formatPair(pair)}  "${truncateLine(pair.case, 60)}"  ${file}:${line}`,
      ...(improved || metric === 'falseFires' ? [] : [`        ${reason}`]),
    ]);
  const omittedCount = flipped.length - MAX_CHANGED_CASES;
  if (omittedCount > 0) lines.push(`and ${omittedCount} more; --json lists them all`);
  if (unpaired > 0) lines.push(`${pluralize(unpaired, 'case')} excluded: measured on one side only.`);
  if (tuned) lines.push(describeTuning(comparison));
  else if (verdict === 'inconclusive') lines.push(powerNote);
  return renderBlock(formatSubject(comparison), lines, colors);
}
