import { formatAgreement, METRICS, pluralize } from '../eval/data/number-format.ts';
import type { RunPage } from '../eval/report/page-data.ts';
import type { CaseCounts } from '../eval/score/summary.ts';
import { abbreviateNames } from './column-names.ts';
import { Notices, Section, Table, TrialsButton } from './components.tsx';
import { useParam } from './location.ts';
import { useRowLimit } from './paging.tsx';
import { RateButton } from './rate.tsx';
import { listFlags, type PageResult } from './run-selections.ts';
import { createSearchTest, normalizeText, SearchInput } from './search.tsx';

/** Above this skill count, the matrix has a search field and lists failures first. */
const MAX_UNSORTED_SKILLS = 6;
/** Above this cell count, the first screen of a phone cannot show every result, so each model gets a total. */
const MAX_CELLS_WITHOUT_TOTALS = 2;

export function Matrix({ page }: { page: RunPage }) {
  const { models, skills, results, judge } = page;
  const [search] = useParam('skills');
  const isLong = skills.length > MAX_UNSORTED_SKILLS;
  const matchesSearch = createSearchTest(search);
  const rows = [...Map.groupBy(results, ({ skill }) => skill)].filter(
    ([skill]) => !isLong || matchesSearch(normalizeText(skill)),
  );
  if (isLong) rows.sort(([, a], [, b]) => compareCaseCounts(sumCaseCounts(a), sumCaseCounts(b)));
  const { limit, showMoreButton } = useRowLimit(rows.length, 'skillRows');
  const headings = abbreviateNames(models.map(({ id }) => id));
  const modelLabels = models.map(({ id, protocol }, side) => (
    <>
      <span title={id}>{headings[side]}</span>{' '}
      {protocol !== 'native' && <span class="chip">{protocol} tools</span>}
    </>
  ));
  return (
    <Section
      id="results"
      title="Results"
      hint="Each rate has its 95% confidence interval, and a tick marks a threshold. Select a rate to open its transcripts."
    >
      {results.length > MAX_CELLS_WITHOUT_TOTALS && <ModelTotals results={results} />}
      {isLong && (
        <div class="filters">
          <SearchInput
            label="Search skills"
            placeholder={`Search ${skills.length} skills, failures first`}
            param="skills"
            limitParam="skillRows"
          />
        </div>
      )}
      <div class="paged">
        <Table
          isCard
          class="matrix"
          minWidth={Math.max(30, 11 + 7.5 * models.length)}
          header={['Skill', ...modelLabels]}
        >
          {rows.slice(0, limit).map(([skill, skillResults]) => (
            <tr key={skill}>
              <th scope="row">{skill}</th>
              {skillResults.map((result, side) => (
                <td key={result.model} data-side={headings[side]}>
                  <ResultCell {...{ page, result, side }} />
                </td>
              ))}
            </tr>
          ))}
        </Table>
        {rows.length === 0 && (
          <p class="muted after" role="status">
            No skill matches.
          </p>
        )}
        {showMoreButton && <p class="after">{showMoreButton}</p>}
      </div>
      {judge?.agreement && (
        <p class="muted after">
          ✎ The judge {judge.id} {formatAgreement(judge.agreement)} in this project.
        </p>
      )}
      <Notices title="Controls, thresholds, unmeasured trials and warnings" notices={page.notices} />
    </Section>
  );
}

function ResultCell({ page, result, side }: { page: RunPage; result: PageResult; side: number }) {
  // A dense matrix omits a metric that the skill has no case for.
  const metrics = METRICS.filter(
    (metric) => page.models.length < 3 || result.trialCounts[metric].planned > 0,
  );
  const flags = listFlags(page, result, side).filter(({ isEmpty }) => !isEmpty);
  return (
    <div class="cell">
      <div class="rates">
        {metrics.map((metric) => (
          <RateButton key={metric} {...{ result, metric }} />
        ))}
      </div>
      <div class="badges">
        {flags.map(({ id, text, tone = '' }) => (
          <TrialsButton
            key={id}
            class={`chip ${tone}`}
            query={{ open: 'flag', of: result.skill, on: result.model, item: id }}
          >
            {text}
          </TrialsButton>
        ))}
      </div>
    </div>
  );
}

export function sumCaseCounts(results: { cases: CaseCounts }[]): CaseCounts {
  const sumCounts = (name: keyof CaseCounts): number =>
    results.reduce((total, { cases }) => total + cases[name], 0);
  return { passed: sumCounts('passed'), failed: sumCounts('failed'), unmeasured: sumCounts('unmeasured') };
}

const compareCaseCounts = (a: CaseCounts, b: CaseCounts): number =>
  b.failed - a.failed || b.unmeasured - a.unmeasured;

/** Each model's cases over all skills, failures first. */
function ModelTotals({ results }: { results: PageResult[] }) {
  const totals = [...Map.groupBy(results, ({ model }) => model)]
    .map(([model, modelResults]) => ({ model, counts: sumCaseCounts(modelResults) }))
    .sort((a, b) => compareCaseCounts(a.counts, b.counts));
  return (
    <>
      <p class="muted small">Cases by model, failures first</p>
      <ul class="totals">
        {totals.map(({ model, counts }) => (
          <li key={model} class="card">
            <b>{model}</b>
            <CaseTotals {...counts} />
          </li>
        ))}
      </ul>
    </>
  );
}

export function CaseTotals({ passed, failed, unmeasured }: CaseCounts) {
  const total = pluralize(passed + failed + unmeasured, 'case');
  return (
    <span class="case-totals">
      {failed > 0 && (
        <span class="toned fail">
          ✗ {failed} of {total} failed
        </span>
      )}
      {unmeasured > 0 && (
        <span class="toned unmeasured">
          ? {unmeasured} {failed === 0 && `of ${total} `}unmeasured
        </span>
      )}
      {failed + unmeasured === 0 && (
        <span class={passed > 0 ? 'toned pass' : 'muted'}>
          {passed > 0 ? `✓ ${total} passed` : 'No cases'}
        </span>
      )}
    </span>
  );
}
