import type { RootContent, Table } from 'mdast';
import { pluralize } from '../../runtime/text.ts';
import { METRICS } from '../data/case.ts';
import {
  formatCost,
  formatDifference,
  formatLintRules,
  formatRate,
  METRIC_NAMES,
} from '../data/number-format.ts';
import type { InstructionResult } from '../score/steps/results.ts';
import { type CaseFailure, getSummaryExitCode, type Result, type Summary } from '../score/summary.ts';
import {
  createCode,
  createDisclosure,
  createHeading,
  createList,
  createNameCell,
  createParagraph,
  createTable,
  joinSections,
  type Line,
  MAX_ROWS,
  toPhrasingContent,
  truncateList,
} from './markdown-nodes.ts';
import {
  describeMethod,
  describeReviews,
  formatFailureCount,
  formatViolation,
  hasFailedThreshold,
  listResultWarnings,
  listViolatedInstructions,
  sortFailures,
} from './warnings.ts';

const MAX_WARNINGS = 5;

/** For a pull request or a job summary. */
export function renderMarkdown(summary: Summary, warnings: string[]): string {
  const { results } = summary;
  const rows =
    results.length > MAX_ROWS ? results.toSorted((a, b) => getSeverityRank(b) - getSeverityRank(a)) : results;
  const head = [
    createHeading(2, [`skillgauge: ${formatHeadline(summary)}`]),
    ...warnings.slice(0, MAX_WARNINGS).map((warning) => createParagraph(['⚠ ', createCode(warning, 500)])),
    createResultTable(rows.slice(0, MAX_ROWS), summary),
    createParagraph([
      rows.length > MAX_ROWS ? `The HTML report has ${pluralize(rows.length - MAX_ROWS, 'more row')}. ` : '',
      'Ranges are 95% confidence intervals over cases. Run ',
      createCode(summary.run),
      '.',
    ]),
  ];
  const method = createDisclosure('Method', [
    createList(describeMethod(summary).map((line) => [createCode(line)])),
  ]);
  return joinSections(head, rows.map(createDetails), method);
}

function getSeverityRank(result: Result): number {
  return listResultWarnings(result).length > 0 ? 2 : Math.min(1, result.failures.length);
}

function formatHeadline(summary: Summary): string {
  const thresholds = summary.results.flatMap((result) => result.thresholds);
  const failed = thresholds.filter(({ status }) => status === 'fail').length;
  const verdicts = [
    ...(getSummaryExitCode(summary) === 3 ? ['not everything was measured'] : []),
    ...(failed > 0 ? [`${pluralize(failed, 'threshold')} failed`] : []),
  ];
  return verdicts.join(', and ') || (thresholds.length > 0 ? 'every threshold passed' : 'results');
}

function createResultTable(results: Result[], { models }: Summary): Table {
  const hasLift = results.some(({ lift }) => lift);
  const metricNames = METRICS.map((metric) => METRIC_NAMES[metric]);
  const header = ['skill', 'model', ...metricNames, ...(hasLift ? ['lift'] : []), 'cost', 'notes'];
  const rows = results.map((result): Line[] => {
    const model = models.find(({ id }) => id === result.model);
    const { lift, unmeasured, repaired, controls, protocol } = result;
    const rates = METRICS.map((metric): Line => {
      const text = formatRate(result[metric]);
      return [
        hasFailedThreshold(result, metric)
          ? { type: 'strong', children: toPhrasingContent([`✗ ${text}`]) }
          : text,
      ];
    });
    const notes = [
      unmeasured > 0 && `⚠ ${unmeasured} unmeasured`,
      controls.some(({ status }) => status === 'fail') && '⚠ control failed',
      repaired > 0 && `${repaired} repaired`,
      protocol !== 'native' && `${protocol} tools`,
    ];
    return [
      createNameCell(result.skill),
      createNameCell(result.model),
      ...rates,
      ...(hasLift ? [[lift ? formatDifference(lift) : '–']] : []),
      [formatCost(result.cost, model)],
      [notes.filter(Boolean).join(' · ')],
    ];
  });
  return createTable(header, rows);
}

function createDetails(result: Result): RootContent[] {
  const findings = [
    ...listResultWarnings(result).map(
      ({ text, detail }): Line => (detail ? [`${text}: `, createCode(detail)] : [text]),
    ),
    ...describeReviews(result).map((text) => [text]),
    ...truncateList(listViolatedInstructions(result).map(formatViolationLine)),
  ];
  const failures = sortFailures(result);
  if (findings.length + failures.length === 0) return [];
  return [
    createHeading(3, [createCode(result.skill), ' on ', createCode(result.model)]),
    ...(findings.length > 0 ? [createList(findings)] : []),
    ...(failures.length > 0
      ? createDisclosure(pluralize(failures.length, 'failing case'), [
          createList(truncateList(failures.map(formatFailure))),
        ])
      : []),
  ];
}

function formatViolationLine(instruction: InstructionResult): Line {
  return [
    `The model ${formatViolation(instruction)}, at `,
    createCode(`${instruction.file}:${instruction.line}`),
    ...instruction.evidence.slice(0, 1).flatMap(({ reason }) => [': ', createCode(reason)]),
    ...(instruction.lint ? [' · ', createCode(formatLintRules(instruction))] : []),
  ];
}

function formatFailure(failure: CaseFailure): Line {
  return [
    `${formatFailureCount(failure)}: `,
    createCode(failure.case, 120),
    ...failure.reasons.slice(0, 1).flatMap(({ reason }) => [' → ', createCode(reason)]),
  ];
}
