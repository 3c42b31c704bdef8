import { useMemo } from 'preact/hooks';
import type { RunEntry, RunTotals } from '../../../api/run-index.ts';
import { METRICS, pluralize } from '../../../eval/data/number-format.ts';
import { formatDate, Table } from '../../components.tsx';
import { createHref, useParam } from '../../location.ts';
import { CaseTotals, sumCaseCounts } from '../../matrix.tsx';
import { useRowLimit } from '../../paging.tsx';
import { RateChip } from '../../rate.tsx';
import { createSearchTest, normalizeText, SearchInput } from '../../search.tsx';
import { useQuery } from '../client.ts';
import { Badge, Button, Checkbox, LinkButton } from '../controls.tsx';
import { EmptyState, ErrorState, Page, QueryView } from '../page.tsx';

const MAX_NAMES = 3;

export function RunList() {
  const [all, setAll] = useParam('all');
  const query = useQuery('listRunEntries', { all: Boolean(all) }, { kinds: ['runs'], keepPrevious: true });
  return (
    <Page
      title="Runs"
      description="Open a run, follow a skill’s history, or select two runs to compare them."
    >
      <div class="row runs-search">
        <SearchInput
          label="Search runs"
          placeholder="Search skills, models, labels and dates"
          param="search"
          limitParam="rows"
        />
        <Checkbox
          label="Include tuning and single prompts"
          checked={Boolean(all)}
          onChange={(isChecked) => setAll(isChecked ? '1' : '')}
        />
      </div>
      <QueryView query={query}>
        {(entries) =>
          entries.length > 0 ? (
            <RunTable entries={entries} />
          ) : (
            <EmptyState
              title="No runs yet"
              actions={<LinkButton href="#/library">Open the library</LinkButton>}
            >
              Open a skill and run its cases, or run <code>skillgauge eval</code>. Each run appears here.
            </EmptyState>
          )
        }
      </QueryView>
    </Page>
  );
}

/** The two runs to compare, each in a URL parameter. A third selection replaces the second. */
function useSelectedRuns(entries: RunEntry[]) {
  const [[first, setFirst], [second, setSecond]] = [
    useParam('first', '', { replace: true }),
    useParam('second', '', { replace: true }),
  ];
  const selected = entries.filter(({ id }) => id === first || id === second);
  const toggleRun = (id: string): void => {
    if (id === first) setFirst('');
    else if (id === second) setSecond('');
    else if (selected.some((entry) => entry.id === first)) setSecond(id);
    else setFirst(id);
  };
  return { selected, toggleRun };
}

function RunTable({ entries }: { entries: RunEntry[] }) {
  const [search] = useParam('search');
  const texts = useMemo(
    () =>
      entries.map(({ id, startedAt, labels, skills, models, error }) =>
        normalizeText(
          [id, startedAt && formatDate(startedAt), labels, skills, models, error].flat().join('\n'),
        ),
      ),
    [entries],
  );
  const matchesSearch = createSearchTest(search);
  const matches = entries.filter((_, index) => matchesSearch(texts[index] ?? ''));
  const { limit, showMoreButton } = useRowLimit(matches.length, 'rows');
  const rows = matches.slice(0, limit);
  const ids = rows.flatMap(({ id, error }) => (error ? [] : id));
  const totals = useQuery('getRunTotals', { ids }, { kinds: ['runs'], keepPrevious: true });
  const { selected, toggleRun } = useSelectedRuns(entries);
  return (
    <>
      <ErrorState error={totals.error} onRetry={totals.refetch} />
      <div class="paged">
        {rows.length > 0 && (
          <Table isCard class="data runs-table" minWidth={50} header={['Run', 'Skills', 'Models', 'Result']}>
            {rows.map((entry) => (
              <RunRow
                key={entry.id}
                entry={entry}
                totals={totals.data?.[entry.id]}
                isSelected={selected.includes(entry)}
                onToggle={() => toggleRun(entry.id)}
              />
            ))}
          </Table>
        )}
        <p class="more after">
          <span class="muted small" role="status">
            {rows.length > 0
              ? `${rows.length} of ${pluralize(matches.length, 'run')}`
              : 'No run matches. Try fewer words.'}
          </span>
          {showMoreButton}
        </p>
      </div>
      {selected.length > 0 && (
        <CompareBar selected={selected} onClear={() => selected.map(({ id }) => toggleRun(id))} />
      )}
    </>
  );
}

function CompareBar({ selected, onClear }: { selected: RunEntry[]; onClear(): void }) {
  const [earlier, later] = selected
    .toReversed()
    .toSorted((a, b) => (a.startedAt ?? '').localeCompare(b.startedAt ?? ''));
  return (
    <div class="card row runs-compare">
      <span class="spacer" role="status">
        {earlier?.id} → {later?.id ?? <span class="muted">select a second run</span>}
      </span>
      <Button variant="quiet" onClick={onClear}>
        Clear
      </Button>
      {later && (
        <LinkButton variant="primary" href={createHref('runs', { run: later.id, against: earlier?.id })}>
          Compare
        </LinkButton>
      )}
    </div>
  );
}

function RunRow(props: { entry: RunEntry; totals?: RunTotals; isSelected: boolean; onToggle(): void }) {
  const { entry, totals, isSelected, onToggle } = props;
  const { id, startedAt, labels, skills, models, error } = entry;
  if (error)
    return (
      <tr>
        <th scope="row">
          <div class="runs-name runs-unreadable">{id}</div>
        </th>
        <td colSpan={3} class="runs-wide">
          <Corruption error={error} />
        </td>
      </tr>
    );
  return (
    <tr class={isSelected ? 'runs-selected' : ''}>
      <th scope="row">
        <div class="runs-name">
          <input type="checkbox" aria-label={`Select ${id}`} checked={isSelected} onChange={onToggle} />
          <div>
            <a href={createHref('runs', { run: id })}>{formatDate(startedAt ?? '')}</a>{' '}
            {labels.map((label) => (
              <Badge key={label} tone="info">
                {label}
              </Badge>
            ))}
            <span class="detail">{id}</span>
          </div>
        </div>
      </th>
      <td>
        {skills.slice(0, MAX_NAMES).map((skill) => (
          <div key={skill} class="runs-item">
            <a class="runs-skill" href={createHref('runs', { history: skill })} title={`History of ${skill}`}>
              {skill}
            </a>
          </div>
        ))}
        <OmittedCount names={skills} />
      </td>
      <td>
        {models.slice(0, MAX_NAMES).map((model) => (
          <div key={model} class="runs-item">
            {model}
          </div>
        ))}
        <OmittedCount names={models} />
      </td>
      <td class="runs-wide">{totals && <Totals {...totals} />}</td>
    </tr>
  );
}

function OmittedCount({ names }: { names: string[] }) {
  return names.length > MAX_NAMES ? <span class="detail">and {names.length - MAX_NAMES} more</span> : null;
}

function Corruption({ error }: { error: string }) {
  return (
    <p class="small">
      <Badge tone="fail">damaged</Badge> {error}
    </p>
  );
}

/** Rates are shown only for one skill on one model: several cannot be averaged. */
function Totals({ results, error }: RunTotals) {
  const [result] = results;
  return (
    <>
      {result && <CaseTotals {...sumCaseCounts(results)} />}
      {result && results.length === 1 && (
        <div class="badges">
          {METRICS.map((metric) => (
            <RateChip
              key={metric}
              metric={metric}
              rate={result[metric]}
              unmeasured={result.trialCounts[metric].unmeasured}
            />
          ))}
        </div>
      )}
      {error && <Corruption error={error} />}
    </>
  );
}
