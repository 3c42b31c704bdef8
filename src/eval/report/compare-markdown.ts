import type { RootContent } from 'mdast';
import { pluralize } from '../../runtime/text.ts';
import type { Compared, Comparison } from '../compare/compare.ts';
import { describeOmission } from '../compare/omissions.ts';
import type { Takeover } from '../compare/takeovers.ts';
import {
  formatDifference,
  formatModels,
  formatPair,
  formatPValue,
  formatSubject,
  METRIC_NAMES,
  roundPercent,
} from '../data/number-format.ts';
import { labelPair } from '../data/runner-id.ts';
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
  truncateList,
} from './markdown-nodes.ts';
import { describeTuning } from './warnings.ts';

const VERDICT_ORDER = ['worse', 'better', 'inconclusive'];

/** For a pull request or a job summary. Regressions come first. */
export function renderComparisonMarkdown(compared: Compared): string {
  const { before, after, notCompared, changes, takeovers } = compared;
  const comparisons = compared.comparisons
    .map(labelPair)
    .toSorted((a, b) => VERDICT_ORDER.indexOf(a.verdict) - VERDICT_ORDER.indexOf(b.verdict));
  const omittedRowCount = comparisons.length - MAX_ROWS;
  const createSection = (title: string, lines: string[]): RootContent[] =>
    lines.length > 0
      ? createDisclosure(title, [createList(truncateList(lines.map((line) => [createCode(line)])))])
      : [];
  const header = ['skill', 'model', 'metric', 'before', 'after', 'difference', 'p', 'verdict'];
  const summary = [
    createHeading(2, [`skillgauge: ${formatHeadline(compared)}`]),
    createParagraph(before === after ? [createCode(after)] : [createCode(before), ' → ', createCode(after)]),
    createTable(header, comparisons.slice(0, MAX_ROWS).map(formatRow)),
    createParagraph([
      omittedRowCount > 0 ? `The HTML report has ${pluralize(omittedRowCount, 'more row')}. ` : '',
      'Ranges are 95% confidence intervals over cases, and p is Holm-adjusted. Inconclusive does not mean equal.',
    ]),
  ];
  return joinSections(
    summary,
    [...takeovers.map(createTakeoverDetails), ...comparisons.map(createDetails)],
    [
      ...createSection('Not compared', notCompared.map(describeOmission)),
      ...createSection('What changed', changes.notes),
    ],
  );
}

function formatHeadline({ comparisons, takeovers, notCompared }: Compared): string {
  const countVerdicts = (verdict: string): number =>
    comparisons.filter((row) => row.verdict === verdict).length;
  const counts = [
    [takeovers.filter(({ isSignificant }) => isSignificant).length, 'takeover'],
    [countVerdicts('worse'), 'regression'],
    [countVerdicts('better'), 'improvement'],
    [notCompared.filter(({ blocking }) => blocking).length, 'unmeasured comparison'],
  ] as const;
  const parts = counts.flatMap(([count, noun]) => (count > 0 ? pluralize(count, noun) : []));
  return parts.join(', ') || 'no significant difference';
}

function formatRow(comparison: Comparison): Line[] {
  const { skill, metric, before, after, adjustedP, verdict } = comparison;
  return [
    createNameCell(skill),
    createNameCell(formatModels(comparison)),
    [METRIC_NAMES[metric]],
    [`${roundPercent(before)}%`],
    [`${roundPercent(after)}%`],
    [formatDifference(comparison)],
    [formatPValue(adjustedP)],
    [verdict === 'worse' ? '✗ worse' : verdict],
  ];
}

function createTakeoverDetails({ takenBy, model, p, isSignificant, requests }: Takeover): RootContent[] {
  const lines = requests.map(
    (request): Line => [
      `${formatPair(request)}: `,
      createCode(request.prompt, 120),
      ', meant for ',
      createCode(request.skill),
    ],
  );
  const action = isSignificant ? ' takes requests on ' : ' may take requests on ';
  return [
    createHeading(3, [createCode(takenBy), action, createCode(model), ` (p ${formatPValue(p)})`]),
    createList(truncateList(lines)),
  ];
}

function createDetails(comparison: Comparison): RootContent[] {
  const lines = comparison.flipped
    .toSorted((a, b) => Number(a.improved) - Number(b.improved))
    .map(
      (changedCase): Line => [
        `${changedCase.improved ? 'better' : 'worse'}, ${formatPair(changedCase)}: `,
        createCode(changedCase.case, 120),
        ...(changedCase.improved || !changedCase.reason ? [] : [' → ', createCode(changedCase.reason)]),
      ],
    );
  if (lines.length === 0) return [];
  return [
    createHeading(3, [createCode(formatSubject(comparison))]),
    createList(truncateList(lines)),
    ...(comparison.tuned ? [createParagraph([describeTuning(comparison)])] : []),
  ];
}
