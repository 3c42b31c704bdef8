import { formatModels, formatRateChange, METRIC_NAMES, truncateLine } from '../eval/data/number-format.ts';
import type { CaseRow, ComparePage, TrialRow } from '../eval/report/page-data.ts';
import { updateParams } from './location.ts';

/** The URL parameters that name a `TrialSelection`. They use names and not indexes, so a link survives an update. */
export type TrialQuery = {
  /** On a run page: `rate`, `line`, `flag`, `case` or `route`. On a comparison: `change` or `changed-case`. */
  open: string;
  /** The skill. For a route, the expected one. */
  of?: string;
  /** The side, or the models of a comparison. */
  on?: string;
  /** The metric, line, flag, case id or loaded skill. */
  item?: string;
};

/** The `history.state` of an entry that `openTrials` added. */
export const VIEWER_STATE = 'viewer';

/** The trials that a metric counts, which the viewer displays. */
export interface TrialSelection {
  title: string;
  /** The index in `CaseTable.sides` of the counted side. */
  side: number;
  /** A second counted side, such as the baseline. */
  otherSide?: number;
  /** The sides of the left and right panes. Defaults to the counted side and the side that differs most from it. */
  panes?: [number, number];
  includesTrial(row: CaseRow, trial: TrialRow, side: number): boolean;
  /** The trials to show first. By default those that did not pass. */
  isPrimaryTrial?(trial: TrialRow, row: CaseRow, side: number): boolean;
  /** Cases are sorted by descending rank. Defaults to the number of primary trials. */
  getRank?(row: CaseRow): number;
  /** Overrides the outcome of a counted trial, if the metric is not based on the case's verdict. */
  getOutcome?(row: CaseRow, trial: TrialRow): TrialOutcome;
}

export interface TrialOutcome extends Pick<TrialRow, 'status' | 'reason'> {
  label?: string;
}

/** Opens the viewer in a new history entry, so that Back closes it. */
export function openTrials(query: TrialQuery): void {
  updateParams(query, { state: VIEWER_STATE });
}

export const didNotPass = ({ status }: TrialRow): boolean => status !== 'pass';
export const isMeasured = ({ status }: TrialRow): boolean => status !== 'unmeasured';

/** A sort key: failed trials rank above unmeasured ones. */
export function getSeverityRank(trials: TrialRow[]): number {
  const weights = { pass: 0, unmeasured: 0.001, fail: 1 };
  return trials.reduce((total, { status }) => total + weights[status] / trials.length, 0);
}

/**
 * Selects the measured trials of two sides, in the cases that `includes` accepts. Cases that changed in `direction` (1
 * for better, −1 for worse) come first, and each pane starts with a trial that shows the change.
 */
function createPairedSelection(
  title: string,
  panes: [number, number],
  includes: (row: CaseRow) => boolean,
  direction: number,
): TrialSelection {
  const getPassRate = ({ trials }: CaseRow, side: number): number => {
    const measured = (trials[side] ?? []).filter(isMeasured);
    return measured.filter(({ status }) => status === 'pass').length / measured.length;
  };
  // NaN if either side has no measured trial.
  const getGain = (row: CaseRow): number => getPassRate(row, panes[1]) - getPassRate(row, panes[0]);
  return {
    title,
    side: panes[1],
    otherSide: panes[0],
    panes,
    includesTrial: (row, trial) => includes(row) && isMeasured(trial) && !Number.isNaN(getGain(row)),
    isPrimaryTrial: ({ status }, row, side) => {
      const isBetterSide = getGain(row) * (side === panes[1] ? 1 : -1) > 0;
      return status === (isBetterSide ? 'pass' : 'fail');
    },
    getRank: (row) => (direction === 0 ? Math.abs(getGain(row)) : direction * getGain(row)),
  };
}

export function listCountedTrials(selection: TrialSelection, row: CaseRow, side: number): TrialRow[] {
  if (side !== selection.side && side !== selection.otherSide) return [];
  return row.trials[side]?.filter((trial) => selection.includesTrial(row, trial, side)) ?? [];
}

/** Returns the trials that `query` names, or undefined if `page` does not have them. */
export function findComparisonSelection(
  page: ComparePage,
  { open, of, on, item }: TrialQuery,
): TrialSelection | undefined {
  for (const [index, comparison] of page.comparisons.entries()) {
    const { skill, metric, delta } = comparison;
    if (skill !== of || formatModels(comparison) !== on) continue;
    const panes = page.pairs[index] as [number, number];
    const isCounted = (row: CaseRow): boolean => row.skill === skill && row.kind === metric;
    if (open === 'change' && metric === item) {
      const title = `${skill}: ${METRIC_NAMES[metric]} ${formatRateChange(comparison)}`;
      return createPairedSelection(
        title,
        panes,
        isCounted,
        Math.sign(metric === 'falseFires' ? -delta : delta),
      );
    }
    const row = open === 'changed-case' && page.cases.find((other) => isCounted(other) && other.id === item);
    if (row) return createPairedSelection(truncateLine(row.title, 200), panes, (other) => other === row, 0);
  }
  return undefined;
}
