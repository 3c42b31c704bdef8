import type { EntryDetails, MarketplaceListing } from '../../../api/marketplace.ts';
import { pluralize } from '../../../eval/data/number-format.ts';
import { createParamsHref, useParam } from '../../location.ts';
import { useRowLimit } from '../../paging.tsx';
import { callRoute, useAction, useQuery } from '../client.ts';
import { formatPath } from '../connection.ts';
import { Badge, Button, SearchField } from '../controls.tsx';
import { Callout, EmptyState, LoadingState, Panel } from '../page.tsx';
import { useDraft } from '../storage.ts';
import { useInstalledSkills } from './installed.tsx';
import { SourceDetails } from './source-details.tsx';
import { SourceError } from './source-error.tsx';

const DAY_MS = 86_400_000;

/** URL parameters: `q` is the search text, and `source` the selected marketplace name, URL or path. */
export function Browse() {
  const [query, setQuery] = useParam('q', '', { replace: true });
  const [source, setSource] = useParam('source');
  const catalogue = useQuery('listMarketplace', {}, { kinds: ['settings'] });
  const search = useQuery('searchMarketplace', query && catalogue.data ? { query } : undefined, {
    kinds: ['settings'],
    keepPrevious: true,
  });
  const entries = search.data ?? catalogue.data?.entries;
  function refetchAll(): void {
    catalogue.refetch();
    search.refetch();
  }
  return (
    <div class={source ? 'market-layout selected' : 'market-layout'}>
      <div class="stack">
        <Panel>
          <div class="market-search row">
            <SearchField label="Search the marketplace" value={query} onInput={setQuery} />
          </div>
          {catalogue.isLoading && <LoadingState label="Loading the catalogue…" />}
          <SourceError error={catalogue.error ?? search.error} onRetry={refetchAll} />
          {entries && <EntryList entries={entries} selectedName={source} />}
          {catalogue.data && <CatalogueStatus catalogue={catalogue.data} onRefreshed={refetchAll} />}
        </Panel>
        <SourceForm onSubmit={setSource} />
      </div>
      {!source ? (
        <Panel>
          <EmptyState title="Select a skill to read it">
            Nothing is installed until you choose Install.
          </EmptyState>
        </Panel>
      ) : (
        <SourceDetails
          key={source}
          source={source}
          entry={catalogue.data?.entries.find(({ name }) => name === source)}
        />
      )}
    </div>
  );
}

function SourceForm({ onSubmit }: { onSubmit(source: string): void }) {
  const [text, setText] = useDraft('install-source', '');
  return (
    <form
      class="row"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(text.trim());
      }}
    >
      <input
        class="spacer"
        required
        aria-label="URL or path"
        placeholder="Git URL, owner/repo, zip or ./directory"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <Button type="submit">Read</Button>
    </form>
  );
}

function EntryList({ entries, selectedName }: { entries: EntryDetails[]; selectedName: string }) {
  const installedNames = new Set(useInstalledSkills().skills.map(({ name }) => name));
  const { limit, showMoreButton } = useRowLimit(entries.length, 'rows');
  if (entries.length === 0)
    return (
      <EmptyState title="No skill matches">Try other words, or read a skill from its URL or path.</EmptyState>
    );
  return (
    <ul class="market-entries paged" aria-label="Catalogue">
      {entries
        .slice(0, limit)
        .map(({ name, short_description, description, category, uninstallableReason }, index) => (
          <li key={index}>
            <a href={createParamsHref({ source: name })} aria-current={name === selectedName || undefined}>
              <span class="row">
                <b class="spacer">{name}</b>
                {installedNames.has(name) && <Badge tone="pass">Installed</Badge>}
                {uninstallableReason ? <Badge tone="warn">Not installable</Badge> : <Badge>{category}</Badge>}
              </span>
              <span class="muted small" dir="auto">
                {short_description || description}
              </span>
            </a>
          </li>
        ))}
      {showMoreButton && <li class="padded">{showMoreButton}</li>}
    </ul>
  );
}

function CatalogueStatus({ catalogue, onRefreshed }: { catalogue: MarketplaceListing; onRefreshed(): void }) {
  const { source, entries, ageMs, warnings } = catalogue;
  const refresh = useAction(async () => {
    const refreshed = await callRoute('listMarketplace', { refresh: true });
    // A failed refresh returns the cached copy with a warning.
    const failure = refreshed.warnings.find((warning) => warning.startsWith('refresh failed'));
    if (failure) throw new Error(`The list above is the stored copy, because the ${failure}`);
    onRefreshed();
  });
  const dayCount = Math.floor((ageMs ?? 0) / DAY_MS);
  const age =
    ageMs !== undefined && ` · fetched ${dayCount > 0 ? `${pluralize(dayCount, 'day')} ago` : 'today'}`;
  return (
    <div class="market-status stack">
      <div class="row">
        <span class="spacer muted small">
          {entries.length} in {formatPath(source)}
          {age}
        </span>
        <Button small isPending={refresh.isPending} onClick={refresh.run}>
          Refresh
        </Button>
      </div>
      <SourceError error={refresh.error} />
      {warnings.length > 0 && <Callout tone="warn">{warnings.join('\n')}</Callout>}
    </div>
  );
}
