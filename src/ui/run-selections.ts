import type { Metric } from '../eval/data/case.ts';
import {
  CASE_KIND_NAMES,
  formatDifference,
  formatInstructionName,
  formatRate,
  METRIC_NAMES,
  METRICS,
  pluralize,
  truncateLine,
} from '../eval/data/number-format.ts';
import type { RunPage } from '../eval/report/page-data.ts';
import type { Route, Routing } from '../eval/score/routing.ts';
import type { InstructionResult } from '../eval/score/steps/results.ts';
import { isMeasured, type TrialQuery, type TrialSelection } from './selection.ts';

export type PageResult = RunPage['results'][number];

type TrialFilter = TrialSelection['includesTrial'];

/** A chip below a result's rates, which opens the trials that it counts. */
export interface Flag extends Omit<TrialSelection, 'title' | 'side'> {
  id: string;
  text: string;
  tone?: string;
}

/** Returns the trials that `query` names, or undefined if `page` does not have them. */
export function findRunSelection(
  page: RunPage,
  { open, of = '', on = '', item = '' }: TrialQuery,
): TrialSelection | undefined {
  const side = page.sides.indexOf(on);
  if (side < 0) return undefined;
  if (open === 'case') {
    const row = page.cases.find(({ skill, id }) => skill === of && id === item);
    return row && { title: truncateLine(row.title, 120), side, includesTrial: (other) => other === row };
  }
  if (open === 'route') {
    const routing = page.routing[side];
    const route = routing?.routes.find(({ meant, took }) => (meant ?? '') === of && (took ?? '') === item);
    return routing && route && createRouteSelection(routing, route, side);
  }
  const result = page.results.find(({ skill, model }) => skill === of && model === on);
  if (!result) return undefined;
  const createSelection = (
    title: string,
    { includesTrial, ...options }: Omit<Flag, 'id' | 'text'>,
  ): TrialSelection => ({
    ...options,
    title,
    side,
    includesTrial: (row, ...rest) => row.skill === of && includesTrial(row, ...rest),
  });
  if (open === 'rate') {
    const metric = METRICS.find((name) => name === item);
    return (
      metric &&
      createSelection(formatRateTitle(result, metric), { includesTrial: ({ kind }) => kind === metric })
    );
  }
  if (open === 'line') {
    const line = Number(item);
    const instruction = result.instructions.find((candidate) => candidate.line === line);
    return (
      instruction &&
      createSelection(formatInstructionTitle(result, instruction), {
        includesTrial: (_, trial) =>
          [trial.violatedLines, trial.followedLines].some((lines) => lines?.includes(line)),
        isPrimaryTrial: ({ violatedLines }) => violatedLines?.includes(line) === true,
      })
    );
  }
  const flag = open === 'flag' ? listFlags(page, result, side).find(({ id }) => id === item) : undefined;
  return flag && createSelection(`${of} on ${on}: ${flag.text}`, flag);
}

export function createRateQuery({ skill, model }: PageResult, metric: Metric): TrialQuery {
  return { open: 'rate', of: skill, on: model, item: metric };
}

export function formatRateTitle(result: PageResult, metric: Metric): string {
  return `${result.skill} on ${result.model}: ${METRIC_NAMES[metric]} ${formatRate(result[metric])}`;
}

export function formatInstructionCounts({ followed, broken }: InstructionResult): string {
  return broken > 0 ? `✗ violated ${broken}/${followed + broken}` : `✓ followed ${followed}/${followed}`;
}

export function formatInstructionTitle({ model }: PageResult, instruction: InstructionResult): string {
  return `${model}, ${formatInstructionName(instruction)}: ${formatInstructionCounts(instruction)}`;
}

/** Every flag of `result`. Those with a count of zero have `isEmpty`, so that a review cannot close an open one. */
export function listFlags(page: RunPage, result: PageResult, side: number): (Flag & { isEmpty: boolean })[] {
  const baseline = side + page.models.length;
  const { skill, lift, unmeasured, repaired, controls, reviews } = result;
  const createControlFlag = (status: 'fail' | 'unmeasured', text: string) => {
    const includesTrial: TrialFilter = (row, trial) => {
      if (row.kind !== 'control' || trial.status !== status) return false;
      // In the order of `controls`.
      const controlRows = page.cases.filter((other) => other.skill === skill && other.kind === 'control');
      return controls[controlRows.indexOf(row)]?.status === status;
    };
    const isEmpty = !controls.some((control) => control.status === status);
    return { id: `control-${status}`, text, tone: status, isEmpty, includesTrial };
  };
  const createCountFlag = (
    id: string,
    icon: string,
    count: number,
    includesTrial: TrialFilter,
    tone?: string,
  ) => ({
    ...{ id, text: `${icon}${count} ${id}`, tone, isEmpty: count === 0 },
    ...{ includesTrial, otherSide: baseline },
  });
  return [
    createControlFlag('fail', '✗ control failed'),
    createControlFlag('unmeasured', '? control unmeasured'),
    createCountFlag(
      'unmeasured',
      '? ',
      unmeasured,
      ({ kind }, trial) => kind !== 'control' && !isMeasured(trial),
      'unmeasured',
    ),
    {
      id: 'lift',
      text: `lift ${lift ? formatDifference(lift) : '–'}`,
      isEmpty: !lift,
      includesTrial: ({ trials }, trial) => isMeasured(trial) && !!trials[baseline]?.some(isMeasured),
      panes: page.sides[baseline] ? [side, baseline] : undefined,
    },
    createCountFlag(
      'repaired',
      '',
      repaired,
      ({ kind }, trial) => kind !== 'control' && trial.repaired === true,
    ),
    ...(['overruled', 'decided', 'confirmed'] as const).map((effect) =>
      createCountFlag(
        effect,
        '✎ ',
        reviews?.[effect] ?? 0,
        (_, trial) => trial.reviews?.includes(effect) === true,
        'reviewed',
      ),
    ),
  ];
}

export function getRouteTone({ collisions }: Routing, { meant, took }: Route): 'pass' | 'fail' | 'neutral' {
  if (meant === took) return 'pass';
  return took === null || collisions.some((other) => other.meant === meant && other.took === took)
    ? 'fail'
    : 'neutral';
}

export function formatRouteTitle({ model }: Routing, { meant, took, trials }: Route): string {
  return `${model}: ${pluralize(trials, 'trial')} that expected ${meant ?? 'no specific skill'} loaded ${took ?? 'no skill'}`;
}

function createRouteSelection(routing: Routing, route: Route, side: number): TrialSelection {
  const { meant, took } = route;
  const tone = getRouteTone(routing, route);
  return {
    title: formatRouteTitle(routing, route),
    side,
    includesTrial: (row, trial) => row.expectedSkill === meant && trial.loadedSkill === took,
    getOutcome: ({ skill, kind }, { status }) => ({
      status: tone === 'neutral' ? status : tone,
      label: took === null ? 'Loaded no skill' : `Loaded ${took} first`,
      reason: `Expected ${meant ?? 'no specific skill'}. It is a "${CASE_KIND_NAMES[kind]}" case of ${skill}, and counts as a ${status === 'pass' ? 'success' : 'failure'} in that skill's rate.`,
    }),
  };
}
