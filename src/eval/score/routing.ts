import type { Run } from '../data/run.ts';
import type { RunnerIdentity } from '../data/runner-id.ts';
import type { SkillModelScore } from './score.ts';

/** The number of trigger trials that expected `meant` and loaded `took` first. Null means no skill. */
export interface Route {
  meant: string | null;
  took: string | null;
  trials: number;
}

export interface Collision extends Route {
  /** The number of measured trials that expected `meant`. */
  of: number;
  example: string;
}

export interface Routing extends RunnerIdentity {
  routes: Route[];
  /** The routes on which a wrong skill was loaded, the most frequent first. */
  collisions: Collision[];
  /** The number of unmeasured trigger trials, which `routes` excludes. */
  unmeasured: number;
}

/**
 * Counts trigger trials by expected and loaded skill. A `should_not` case without `instead` rules out only its target
 * skill, so loading another skill is not a collision.
 */
export function computeRouting(model: string, scores: SkillModelScore[], run: Run): Routing {
  const routes = new Map<string, Route & { collisionCount: number; example: string }>();
  const totals = new Map<string | null, number>();
  let unmeasured = 0;
  for (const { skill, cases } of scores.filter((score) => score.model === model)) {
    const name = run.skills[skill]?.name ?? skill;
    for (const { testCase, trials } of cases) {
      if (testCase.kind !== 'trigger' || testCase.control) continue;
      const expectedSkill = testCase.shouldFire ? name : (testCase.instead ?? null);
      for (const { trial } of trials) {
        if (!trial || trial.unmeasured) {
          unmeasured++;
          continue;
        }
        const took = trial.loaded[0] ?? null;
        const meant = took !== null && testCase.alternatives?.includes(took) ? took : expectedSkill;
        const key = JSON.stringify([meant, took]);
        const route = routes.getOrInsert(key, { meant, took, trials: 0, collisionCount: 0, example: '' });
        route.trials++;
        if (took !== null && (meant === null ? took === name : took !== meant)) {
          route.collisionCount++;
          route.example ||= testCase.prompt;
        }
        totals.set(meant, (totals.get(meant) ?? 0) + 1);
      }
    }
  }
  const allRoutes = [...routes.values()];
  const collisions = allRoutes
    .filter(({ collisionCount }) => collisionCount > 0)
    .sort((a, b) => b.collisionCount - a.collisionCount)
    .map(({ collisionCount, example, ...route }) => ({
      ...route,
      of: totals.get(route.meant) ?? 0,
      example,
    }));
  const routeCounts = allRoutes.map(({ meant, took, trials }) => ({ meant, took, trials }));
  return { model, routes: routeCounts, collisions, unmeasured };
}

/** The rows and columns of the confusion matrix, with null (no skill) last. */
export function getRoutingAxes({ routes }: Routing): Record<'meant' | 'took', (string | null)[]> {
  const sortNames = (names: (string | null)[]): (string | null)[] =>
    [...new Set(names)].sort((a, b) => (a === null ? 1 : b === null ? -1 : a.localeCompare(b)));
  const meant = sortNames(routes.map((route) => route.meant));
  return { meant, took: sortNames([...meant, ...routes.map((route) => route.took)]) };
}
