import { useMemo } from 'preact/hooks';
import { CASE_KIND_NAMES, pluralize, truncateLine } from '../eval/data/number-format.ts';
import type { CaseRow, RunPage, TrialRow } from '../eval/report/page-data.ts';
import { abbreviateNames } from './column-names.ts';
import { Section, Select, StatusIcons, Table, TrialsButton } from './components.tsx';
import { updateParams, useParam } from './location.ts';
import { useRowLimit } from './paging.tsx';
import { createSearchTest, normalizeText, SearchInput } from './search.tsx';
import { didNotPass, getSeverityRank, type TrialQuery } from './selection.ts';

const OUTCOME_TESTS: Record<string, (trials: TrialRow[]) => boolean> = {
  failed: (trials) => trials.some(({ status }) => status === 'fail'),
  unmeasured: (trials) => trials.some(({ status }) => status === 'unmeasured'),
  'all passed': (trials) => !trials.some(didNotPass),
  reviewed: (trials) => trials.some(({ reviews }) => reviews),
};

/** Returns the selected option, which is undefined for any, and its control. */
function useFilter(name: string, param: string, options: string[]) {
  const index = options.indexOf(useParam(param)[0]);
  const control = options.length > 1 && (
    <Select
      label={`Filter by ${name}`}
      options={[`Any ${name}`, ...options]}
      selectedIndex={index + 1}
      onSelect={(selected) => updateParams({ [param]: options[selected - 1], caseRows: undefined })}
    />
  );
  return [options[index], control] as const;
}

export function Cases({ page }: { page: RunPage }) {
  const hasReviews = page.results.some(({ reviews }) => reviews);
  const outcomes = Object.keys(OUTCOME_TESTS).filter((name) => hasReviews || name !== 'reviewed');
  const [search] = useParam('search');
  const [skill, skillControl] = useFilter(
    'skill',
    'caseSkill',
    page.skills.map(({ label }) => label),
  );
  const [model, modelControl] = useFilter(
    'model',
    'model',
    page.models.map(({ id }) => id),
  );
  const [kind, kindControl] = useFilter('kind', 'kind', Object.values(CASE_KIND_NAMES));
  const [outcome, outcomeControl] = useFilter('outcome', 'outcome', outcomes);
  const sides = useMemo(() => (model ? [page.sides.indexOf(model)] : [...page.models.keys()]), [page, model]);
  const entries = useMemo(() => indexCases(page, sides), [page, sides]);
  const headings = abbreviateNames(sides.map((side) => page.sides[side] ?? ''));
  const matchesSearch = createSearchTest(search);
  const rows = entries.filter(
    ({ row, text, trials }) =>
      (!skill || skill === row.skill) &&
      (!kind || kind === CASE_KIND_NAMES[row.kind]) &&
      (!outcome || OUTCOME_TESTS[outcome]?.(trials)) &&
      matchesSearch(text),
  );
  const { limit, showMoreButton } = useRowLimit(rows.length, 'caseRows');
  return (
    <Section
      id="cases"
      title="Cases"
      hint={`Failures first. Each icon is a trial: ✓ passed, ✗ failed, ? unmeasured.${hasReviews ? ' ✎ marks a verdict that the user reviewed.' : ''}`}
    >
      <div class="filters">
        <SearchInput
          label="Search cases"
          placeholder="Search prompts and reasons"
          param="search"
          limitParam="caseRows"
        />
        {skillControl}
        {modelControl}
        {kindControl}
        {outcomeControl}
      </div>
      <div class="paged">
        <Table isCard class="cases" minWidth={18 + 7 * sides.length} header={['Case', ...headings]}>
          {rows.slice(0, limit).map(({ row }) => (
            <CaseTableRow key={`${row.skill} ${row.id}`} {...{ page, row, sides, headings }} />
          ))}
        </Table>
        <p class="more after">
          <span class="muted" role="status">
            {rows.length > 0
              ? `${Math.min(limit, rows.length)} of ${pluralize(rows.length, 'case')}`
              : 'No case matches.'}
          </span>
          {showMoreButton}
        </p>
      </div>
    </Section>
  );
}

/** A model's trials and its unmeasured baseline trials. Baseline failures are expected, and are not listed. */
function listVisibleTrials({ models }: RunPage, { trials }: CaseRow, side: number): TrialRow[] {
  const baseline = trials[side + models.length] ?? [];
  return [...(trials[side] ?? []), ...baseline.filter(({ status }) => status === 'unmeasured')];
}

/** Each case with the trials of `sides` and their searchable text, failures first. */
function indexCases(page: RunPage, sides: number[]) {
  return page.cases
    .map((row) => {
      const trials = sides.flatMap((side) => listVisibleTrials(page, row, side));
      const reasons = new Set(trials.map(({ reason }) => reason));
      const text = normalizeText([row.skill, row.title, row.prompt, ...reasons].join('\n'));
      return { row, trials, text, rank: getSeverityRank(trials) };
    })
    .sort((a, b) => b.rank - a.rank);
}

function CaseTableRow({
  page,
  row,
  sides,
  headings,
}: {
  page: RunPage;
  row: CaseRow;
  sides: number[];
  headings: string[];
}) {
  const createQuery = (side: number): TrialQuery => ({
    open: 'case',
    of: row.skill,
    on: page.sides[side],
    item: row.id,
  });
  const listTrials = (side: number): TrialRow[] => listVisibleTrials(page, row, side);
  const worstSide =
    sides.toSorted((a, b) => getSeverityRank(listTrials(b)) - getSeverityRank(listTrials(a)))[0] ?? 0;
  const reason = listTrials(worstSide).find(didNotPass)?.reason;
  const details = [row.skill, CASE_KIND_NAMES[row.kind], reason && truncateLine(reason, 200)];
  const countUnmeasuredBaseline = (side: number): number =>
    listTrials(side).length - (row.trials[side]?.length ?? 0);
  return (
    <tr>
      <th scope="row">
        <TrialsButton dir="auto" query={createQuery(worstSide)}>
          {truncateLine(row.title, 200)}
        </TrialsButton>
        <span class="detail">{details.filter(Boolean).join(' · ')}</span>
      </th>
      {sides.map((side, index) => (
        <td key={side} data-side={headings[index]}>
          <TrialsButton class="" query={createQuery(side)}>
            <StatusIcons trials={row.trials[side] ?? []} />
          </TrialsButton>
          {countUnmeasuredBaseline(side) > 0 && (
            <TrialsButton class="chip unmeasured" query={createQuery(side + page.models.length)}>
              ? {countUnmeasuredBaseline(side)} without the skill
            </TrialsButton>
          )}
        </td>
      ))}
    </tr>
  );
}
