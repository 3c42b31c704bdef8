import { createHref, useParam } from '../../location.ts';
import { useQuery } from '../client.ts';
import { LinkButton, SearchField } from '../controls.tsx';
import { EmptyState, Page, Panel, QueryView } from '../page.tsx';
import { matchesSearch, SCOPE_LABELS } from './rows.ts';

/** The Skill view while its URL names no skill. */
export function View() {
  const query = useQuery('listLibrarySkills', {}, { kinds: ['skills', 'suites'] });
  const [search, setSearch] = useParam('search', '', { replace: true });
  const skills = query.data?.filter((skill) => matchesSearch(skill, search)) ?? [];
  const newButton = <LinkButton href={createHref('library', { dialog: 'new' })}>New skill</LinkButton>;
  return (
    <Page title="Skill" description="Choose a skill to edit, run and tune." actions={newButton}>
      <div class="row">
        <SearchField label="Search skills" value={search} onInput={setSearch} />
      </div>
      <QueryView query={query}>
        {() => (
          <Panel>
            {skills.map(({ path, name, description, scope }) => (
              <a key={path} class="list-link" href={createHref('skill', { path })}>
                <b>{name}</b> <span class="muted small">{SCOPE_LABELS[scope]}</span>
                <span class="detail truncate">{description}</span>
              </a>
            ))}
            {skills.length === 0 && <EmptyState title="No skill matches">Try fewer words.</EmptyState>}
          </Panel>
        )}
      </QueryView>
    </Page>
  );
}
