import { getRoutingAxes, type Routing } from '../../eval/score/routing.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { pluralize, truncateLine } from '../../runtime/text.ts';
import type { Colors } from '../io.ts';
import { formatTable } from './table.ts';

/** A wider table would not fit a terminal. `--json` has every route. */
const MAX_COLUMNS = 20;
const MAX_COLLISIONS = 5;

/** The confusion matrix and its top collisions. Empty unless two skills were loaded, or a wrong one was. */
export function renderRouting(routing: Routing, colors: Colors): string[] {
  const { model, routes, collisions, unmeasured } = routing;
  const loadedSkills = new Set(routes.flatMap(({ took }) => took ?? []));
  if (loadedSkills.size < 2 && !collisions.some(({ meant }) => meant)) return [];
  const { meant: expectedNames, took: skillNames } = getRoutingAxes(routing);
  const trialCounts = new Map(routes.map((route) => [`${route.meant}\n${route.took}`, route.trials]));
  const formatIndex = (name: string | null): string =>
    name === null ? 'none' : String(skillNames.indexOf(name) + 1);
  const rows = expectedNames.map((expected) => [
    escapeTerminal(expected === null ? '   unspecified' : `${formatIndex(expected).padStart(2)} ${expected}`),
    ...skillNames.map((name) => String(trialCounts.get(`${expected}\n${name}`) ?? '·')),
  ]);
  const header = ['expected ↓  loaded →', ...skillNames.map(formatIndex)].map(colors.dim);
  const lines = [colors.bold(escapeTerminal(`Routing on ${model}`))];
  if (skillNames.length <= MAX_COLUMNS) lines.push(formatTable([header, ...rows]));
  for (const { meant, took, trials, of, example } of collisions.slice(0, MAX_COLLISIONS)) {
    const text = `${took} was loaded in ${trials} of ${of} trials that expected ${meant ?? 'no specific skill'}`;
    lines.push(escapeTerminal(`  ${text}, such as "${truncateLine(example, 60)}"`));
  }
  const omittedCount = collisions.length - MAX_COLLISIONS;
  if (omittedCount > 0) lines.push(`  and ${omittedCount} more; --json lists them all`);
  if (unmeasured > 0) lines.push(`  ${pluralize(unmeasured, 'trial')} unmeasured and excluded`);
  return [lines.join('\n')];
}
