import type { HistoryPoint } from '../../../eval/report/page-data.ts';
import { formatDate } from '../../components.tsx';
import { HistoryCharts, HistoryTable } from '../../history.tsx';
import { createHref } from '../../location.ts';
import { useQuery } from '../client.ts';
import { LinkButton } from '../controls.tsx';
import { Callout, EmptyState, Page, QueryView } from '../page.tsx';

export function HistoryPage({ skill }: { skill: string }) {
  const query = useQuery('getSkillHistory', { skill }, { kinds: ['runs'] });
  return (
    <Page
      title={`History of ${skill}`}
      description="The stored runs, each scored on its own cases."
      actions={<LinkButton href={createHref('runs', { search: skill })}>List its runs</LinkButton>}
    >
      <QueryView query={query}>
        {({ skills: [history], skipped }) =>
          history ? (
            <>
              <HistoryCharts history={history} />
              <HistoryTable
                history={history}
                renderRun={(point, index) => <RunLinks point={point} previous={history.points[index - 1]} />}
              />
              {skipped.map((reason) => (
                <Callout key={reason} tone="warn" title="Skipped a damaged run">
                  {reason}
                </Callout>
              ))}
            </>
          ) : (
            <EmptyState
              title="No run has this skill"
              actions={<LinkButton href="#/library">Open the library</LinkButton>}
            >
              Open the skill and run its cases. Each run adds a point to its history.
            </EmptyState>
          )
        }
      </QueryView>
    </Page>
  );
}

function RunLinks({ point: { run, startedAt }, previous }: { point: HistoryPoint; previous?: HistoryPoint }) {
  return (
    <>
      <a href={createHref('runs', { run })}>{formatDate(startedAt)}</a>
      {previous && (
        <>
          {' · '}
          <a class="small" href={createHref('runs', { run, against: previous.run })}>
            compare with previous
          </a>
        </>
      )}
    </>
  );
}
