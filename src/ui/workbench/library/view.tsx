import './library.css';
import { pluralize } from '../../../eval/data/number-format.ts';
import { createHref, updateParams, useLocation, useParam } from '../../location.ts';
import { useRowLimit } from '../../paging.tsx';
import { useQuery } from '../client.ts';
import { shortenPaths } from '../connection.ts';
import { Button, LinkButton, SearchField } from '../controls.tsx';
import { Callout, EmptyState, ErrorState, Page, Panel, QueryView } from '../page.tsx';
import { NewSkillDialog } from './new-skill.tsx';
import {
  type LibraryRow,
  listModels,
  SCOPE_LABELS,
  SORT_ORDERS,
  STATUS_FILTERS,
  selectRows,
} from './rows.ts';
import { LibraryTable } from './table.tsx';

const MAX_WARNINGS = 5;

export function View() {
  // Three queries, so that the list does not wait for the linter or for the runs.
  const skills = useQuery('listLibrarySkills', {}, { kinds: ['skills', 'suites', 'settings'] });
  const input = skills.data && {};
  const checks = useQuery('checkLibrary', input, { kinds: ['skills', 'suites', 'settings'] });
  const rates = useQuery('readLibraryRates', input);
  const [dialog, setDialog] = useParam('dialog', '', { replace: true });
  const rows = (skills.data ?? []).map((skill) => ({
    ...skill,
    check: checks.data?.checks[skill.path],
    results: rates.data && (rates.data.results[skill.path] ?? []),
  }));
  const warnings = [...(checks.data?.warnings ?? []), ...(rates.data?.warnings ?? [])];
  const newButton = (
    <Button variant="primary" onClick={() => setDialog('new')}>
      New skill
    </Button>
  );
  return (
    <Page title="Library" description="Every skill, with its latest rates on each model." actions={newButton}>
      <ErrorState error={checks.error} onRetry={checks.refetch} />
      <ErrorState error={rates.error} onRetry={rates.refetch} />
      {warnings.length > 0 && (
        <Callout tone="warn" title="Some files cannot be used">
          {shortenPaths(warnings.slice(0, MAX_WARNINGS).join('\n'))}
          {warnings.length > MAX_WARNINGS && (
            <details>
              <summary>{warnings.length - MAX_WARNINGS} more</summary>
              {shortenPaths(warnings.slice(MAX_WARNINGS).join('\n'))}
            </details>
          )}
        </Callout>
      )}
      {skills.data?.every(({ scope }) => scope === 'built-in') && (
        <Panel>
          <EmptyState
            title="This project has no skills yet"
            actions={
              <>
                <Button onClick={() => setDialog('new')}>Start from a template</Button>
                <LinkButton href={createHref('marketplace')}>Browse the marketplace</LinkButton>
              </>
            }
          >
            A template comes with a suite, so you can run it at once.
          </EmptyState>
        </Panel>
      )}
      <QueryView query={skills} loadingLabel="Finding skills…">
        {() => <SkillList rows={rows} />}
      </QueryView>
      {dialog === 'new' && <NewSkillDialog onClose={() => setDialog('')} />}
    </Page>
  );
}

function SkillList({ rows }: { rows: LibraryRow[] }) {
  const { params } = useLocation();
  const [search, setSearch] = useParam('search', '', { replace: true });
  const selectedRows = selectRows(rows, params);
  const { limit, showMoreButton } = useRowLimit(selectedRows.length, 'rows');
  const models = listModels(rows);
  const scopes = Object.entries(SCOPE_LABELS).filter(([scope]) => rows.some((row) => row.scope === scope));
  const toOptions = (entries: Record<string, { label: string }>, prefix = ''): [string, string][] =>
    Object.entries(entries).map(([value, { label }]) => [value, prefix + label]);
  const clearFilters = (): void => updateParams({ search: '', scope: '', status: '', model: '' });
  return (
    <div class="stack paged">
      <div class="row library-filters">
        <SearchField label="Search skills" value={search} onInput={setSearch} />
        <ParamSelect name="scope" label="Scope" options={[['', 'All scopes'], ...scopes]} />
        <ParamSelect
          name="status"
          label="Status"
          options={[['', 'Any status'], ...toOptions(STATUS_FILTERS)]}
        />
        <ParamSelect
          name="model"
          label="Model"
          options={[['', 'All models'], ...models.map((model): [string, string] => [model, model])]}
        />
        <ParamSelect name="sort" label="Sort" options={toOptions(SORT_ORDERS, 'Sort: ')} />
      </div>
      {selectedRows.length > 0 ? (
        <LibraryTable rows={selectedRows.slice(0, limit)} models={listModels(selectedRows)} />
      ) : (
        <Panel>
          <EmptyState
            title="No skill matches"
            actions={<Button onClick={clearFilters}>Clear filters</Button>}
          />
        </Panel>
      )}
      <div class="row">
        {showMoreButton}
        <span class="muted small spacer" role="status">
          {Math.min(limit, selectedRows.length)} of {pluralize(rows.length, 'skill')}
        </span>
        {models.length > 0 && (
          <span class="muted small">
            ✗ poor · ! moderate · * stale · † only some cases ran · ? unmeasured trials
          </span>
        )}
      </div>
    </div>
  );
}

/** The first option is the default. A value in the URL that is not among `options` is added. */
function ParamSelect({ name, label, options }: { name: string; label: string; options: [string, string][] }) {
  const [value, setValue] = useParam(name, options[0]?.[0]);
  return (
    <select aria-label={label} value={value} onChange={(event) => setValue(event.currentTarget.value)}>
      {(options.some(([id]) => id === value) ? options : [...options, [value, value]]).map(([id, text]) => (
        <option key={id} value={id}>
          {text}
        </option>
      ))}
    </select>
  );
}
