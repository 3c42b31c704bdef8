import { alignRuns } from '../compare/align.ts';
import type { Compared } from '../compare/compare.ts';
import { describeOmission } from '../compare/omissions.ts';
import { describeTakeover, type Takeover } from '../compare/takeovers.ts';
import { formatReviewCounts, formatSubject } from '../data/number-format.ts';
import type { Run } from '../data/run.ts';
import { labelPair, labelRow } from '../data/runner-id.ts';
import { type ScoredCase, scoreRun } from '../score/score.ts';
import { summarize } from '../score/summary.ts';
import { createCaseRow, createNotice, createTrialRow } from './case-table.ts';
import { renderHtml } from './html.ts';
import type { ComparePage, History, Notice, PageData, Transcript } from './page-data.ts';
import { describeTuning, listResultWarnings } from './warnings.ts';

/** One model of one run. */
interface Column {
  name: string;
  run: Run;
  /** Keyed by skill label and case id. */
  cases: Map<string, ScoredCase>;
  notices: Notice[];
  reviewNotices: Notice[];
}

export function renderComparisonPage(compared: Compared, before: Run, after: Run, history: History): string {
  const { page, transcripts } = createComparisonPage(compared, before, after, history);
  return renderHtml(page, transcripts);
}

export function createComparisonPage(
  compared: Compared,
  before: Run,
  after: Run,
  history: History,
): PageData<ComparePage> {
  const comparisons = compared.comparisons.map(labelPair);
  const skills = new Set(comparisons.map(({ skill }) => skill));
  const earlier = [...new Set(comparisons.map(({ model, againstModel }) => againstModel ?? model))];
  const later = [...new Set(comparisons.map(({ model }) => model))];
  const isSingleRun = before.id === after.id && comparisons.some(({ againstModel }) => againstModel);
  const aligned = alignRuns(before, after);
  const columns = [
    ...createColumns(aligned.before, earlier, skills, isSingleRun ? '' : 'Before: '),
    ...createColumns(aligned.after, later, skills, isSingleRun ? '' : 'After: '),
  ];
  const transcripts: Transcript[] = [];
  const laterCases = new Map(columns.slice(earlier.length).flatMap(({ cases }) => [...cases]));
  const createTrialRows = (column: Column, key: string) => {
    const scoredCase = column.cases.get(key);
    return (
      scoredCase?.trials.map((trial) => createTrialRow(trial, scoredCase, column.run, transcripts)) ?? []
    );
  };
  const cases = [...laterCases].map(([key, scoredCase]) =>
    createCaseRow(
      scoredCase,
      columns.map((column) => createTrialRows(column, key)),
    ),
  );
  const page: ComparePage = {
    kind: 'compare',
    ...compared,
    comparisons,
    sides: columns.map(({ name }) => name),
    pairs: comparisons.map(({ model, againstModel }) => [
      earlier.indexOf(againstModel ?? model),
      earlier.length + later.indexOf(model),
    ]),
    cases,
    notices: [...compared.takeovers.map(createTakeoverNotice), ...columns.flatMap(({ notices }) => notices)],
    omissions: compared.notCompared.map((omission) => ({ text: describeOmission(omission) })),
    tuningNotices: comparisons.flatMap((comparison) =>
      comparison.tuned ? { subject: formatSubject(comparison), text: describeTuning(comparison) } : [],
    ),
    reviewNotices: columns.flatMap(({ reviewNotices }) => reviewNotices),
    history,
  };
  return { page, transcripts };
}

function createTakeoverNotice(takeover: Takeover): Notice {
  return { status: takeover.isSignificant ? 'fail' : 'unmeasured', text: describeTakeover(takeover) };
}

function createColumns(run: Run, models: string[], skills: Set<string>, prefix: string): Column[] {
  const scores = scoreRun(run).filter(({ skill }) => skills.has(skill));
  const results = summarize(run, scores).results.map(labelRow);
  return models.map((model) => ({
    name: prefix + model,
    run,
    reviewNotices: results.flatMap(({ skill, reviews, ...result }) =>
      reviews && result.model === model
        ? { subject: `${prefix}${skill} on ${model}`, text: formatReviewCounts(reviews) }
        : [],
    ),
    cases: new Map(
      scores
        .filter((score) => score.model === model)
        .flatMap(({ skill, cases }) =>
          cases.map((scoredCase) => [`${skill}\n${scoredCase.testCase.id}`, scoredCase]),
        ),
    ),
    notices: results
      .filter((result) => result.model === model)
      .flatMap((result) =>
        listResultWarnings(result)
          .filter(({ topic }) => topic !== 'threshold')
          .map((warning) => createNotice(warning, result, prefix)),
      ),
  }));
}
