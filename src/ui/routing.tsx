import { pluralize, truncateLine } from '../eval/data/number-format.ts';
import type { RunPage } from '../eval/report/page-data.ts';
import type { Route } from '../eval/score/routing.ts';
import { Section, Table, TrialsButton, useSegmentedControl } from './components.tsx';
import { useRowLimit } from './paging.tsx';
import { formatRouteTitle, getRouteTone } from './run-selections.ts';
import { useIsNarrow } from './width.ts';

type PageRouting = RunPage['routing'][number];

const MAX_COLLISIONS = 8;

const getRouteKey = (meant: string | null, took: string | null): string => JSON.stringify([meant, took]);

export function RoutingMap({ page }: { page: RunPage }) {
  const modelIds = page.models.map(({ id }) => id);
  const firstCollision = page.routing.findIndex(({ collisions }) => collisions.length > 0);
  const [side, modelControl] = useSegmentedControl(
    'Model',
    'routingModel',
    modelIds,
    modelIds[firstCollision],
  );
  const routing = page.routing[side];
  const [ref, isNarrow] = useIsNarrow(12 + 4 * (routing?.axes.took.length ?? 0));
  if (!routing) return null;
  const { routes, collisions, unmeasured } = routing;
  return (
    <Section
      id="routing"
      title="Routing"
      hint="Trigger trials, by the skill that was loaded first."
      tools={modelControl}
    >
      <div ref={ref} class="card routing">
        {isNarrow ? <RouteList routing={routing} /> : <RouteMatrix routing={routing} />}
        <ul class="notes">
          {collisions.slice(0, MAX_COLLISIONS).map(({ meant, took, trials, of: totalCount, example }) => (
            <li key={getRouteKey(meant, took)}>
              <b>{took}</b> was loaded in {trials} of {totalCount} trials that expected{' '}
              {meant ?? 'no specific skill'}
              <span class="detail">“{truncateLine(example)}”</span>
            </li>
          ))}
          {collisions.length > MAX_COLLISIONS && (
            <li>and {collisions.length - MAX_COLLISIONS} more, marked ✗ in the table</li>
          )}
          {unmeasured > 0 && (
            <li class="toned unmeasured">
              ? {pluralize(unmeasured, 'trial')} unmeasured, and not in this table.
            </li>
          )}
          {collisions.length === 0 && routes.length > 0 && (
            <li>
              {unmeasured > 0 ? 'No measured trial loaded a wrong skill.' : 'No trial loaded a wrong skill.'}
            </li>
          )}
        </ul>
      </div>
    </Section>
  );
}

function RouteMatrix({ routing }: { routing: PageRouting }) {
  const { axes } = routing;
  const routes = new Map(routing.routes.map((route) => [getRouteKey(route.meant, route.took), route]));
  const columnLabels = axes.took.map((name) => <span key={name}>{name ?? <i>no skill</i>}</span>);
  const corner = (
    <>
      Loaded →<br />
      Expected ↓
    </>
  );
  return (
    <Table class="heat" header={[corner, ...columnLabels]}>
      {axes.meant.map((meant) => {
        const row = axes.took.map((took) => routes.get(getRouteKey(meant, took)));
        const maxTrials = Math.max(...row.map((route) => route?.trials ?? 0));
        return (
          <tr key={meant}>
            <th scope="row">{meant ?? <i>unspecified</i>}</th>
            {row.map((route, column) => (
              <td key={column}>
                {route && <RouteButton {...{ route, routing }} heat={route.trials / maxTrials} />}
              </td>
            ))}
          </tr>
        );
      })}
    </Table>
  );
}

/** The matrix's non-empty cells, failures first, for when its columns do not fit. */
function RouteList({ routing }: { routing: PageRouting }) {
  const { limit, showMoreButton } = useRowLimit(routing.routes.length, 'routeRows');
  const getRank = (route: Route): number => ['fail', 'neutral', 'pass'].indexOf(getRouteTone(routing, route));
  const routes = routing.routes.toSorted((a, b) => getRank(a) - getRank(b) || b.trials - a.trials);
  return (
    <div class="paged route-list">
      <Table class="metrics" header={['Expected', 'Loaded', 'Trials']}>
        {routes.slice(0, limit).map((route) => (
          <tr key={getRouteKey(route.meant, route.took)}>
            <th scope="row">{route.meant ?? <i>unspecified</i>}</th>
            <td>{route.took ?? <i>no skill</i>}</td>
            <td>
              <RouteButton {...{ route, routing }} heat={0.2} />
            </td>
          </tr>
        ))}
      </Table>
      {showMoreButton && <p class="padded">{showMoreButton}</p>}
    </div>
  );
}

/** `heat` is the intensity of its color, from 0 to 1. */
function RouteButton({ route, routing, heat }: { route: Route; routing: PageRouting; heat: number }) {
  const tone = getRouteTone(routing, route);
  return (
    <TrialsButton
      class={`route ${tone}`}
      style={{ '--heat': `${Math.round(12 + 33 * heat)}%` }}
      aria-label={formatRouteTitle(routing, route)}
      query={{ open: 'route', of: route.meant ?? '', on: routing.model, item: route.took ?? '' }}
    >
      {{ pass: '✓ ', fail: '✗ ', neutral: '' }[tone]}
      {route.trials}
    </TrialsButton>
  );
}
