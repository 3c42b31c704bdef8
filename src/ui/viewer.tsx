import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { CASE_KIND_NAMES, truncateLine } from '../eval/data/number-format.ts';
import type { CaseRow, CaseTable, ReportPage } from '../eval/report/page-data.ts';
import { Button, Select, STATUS_ICONS } from './components.tsx';
import { type UrlParams, updateParams, useLocation } from './location.ts';
import { Pane } from './pane.tsx';
import { findRunSelection } from './run-selections.ts';
import {
  didNotPass,
  findComparisonSelection,
  getSeverityRank,
  listCountedTrials,
  type TrialSelection,
  VIEWER_STATE,
} from './selection.ts';

/** The URL parameters of each pane: its side's name, and its 1-based trial number. */
const PANE_PARAMS = [
  ['left', 'leftTrial'],
  ['right', 'rightTrial'],
] as const;
const VIEWER_PARAMS = ['open', 'of', 'on', 'item', 'at', ...PANE_PARAMS.flat()];

const getCaseKey = ({ skill, id }: CaseRow): string => `${skill}/${id}`;
/** Moving within the viewer adds no history entry. */
const replaceParams = (changes: UrlParams): void => updateParams(changes, { replace: true });

/** A dialog that shows the trials that the URL names, one case at a time, with two sides side by side. */
export function Viewer({ page }: { page: ReportPage }) {
  const { open, of, on, item } = useLocation().params;
  const selection = useMemo(() => {
    if (!open) return undefined;
    const query = { open, of, on, item };
    return page.kind === 'run' ? findRunSelection(page, query) : findComparisonSelection(page, query);
  }, [page, open, of, on, item]);
  if (!open) return null;
  return (
    <ViewerDialog title={selection?.title ?? 'Trials not found'}>
      {selection ? (
        <CaseStepper caseTable={page} selection={selection} />
      ) : (
        <p>The link names a skill, model or case that this report does not have.</p>
      )}
    </ViewerDialog>
  );
}

/** Open while it is mounted. Closing it changes the URL, which unmounts it. */
function ViewerDialog({ title, children }: { title: string; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const isClosing = useRef(false);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => {
      isClosing.current = true;
      // Returns the focus to the button that opened it.
      element?.close();
    };
  }, []);
  const closeViewer = (event: Event): void => {
    event.preventDefault();
    if (isClosing.current) return;
    isClosing.current = true;
    if (history.state === VIEWER_STATE) history.back();
    else replaceParams(Object.fromEntries(VIEWER_PARAMS.map((name) => [name, undefined])));
  };
  return (
    <dialog
      class="viewer"
      ref={dialog}
      aria-labelledby="viewer-title"
      onCancel={closeViewer}
      onClose={closeViewer}
    >
      <div class="viewer-head">
        <h2 id="viewer-title">{title}</h2>
        <Button onClick={closeViewer}>Close</Button>
      </div>
      {children}
    </dialog>
  );
}

function CaseStepper({ caseTable, selection }: { caseTable: CaseTable; selection: TrialSelection }) {
  const { at } = useLocation().params;
  const rows = useMemo(() => listSelectedCases(caseTable, selection, at), [caseTable, selection, at]);
  const caseIndex = Math.max(
    0,
    rows.findIndex(({ row }) => getCaseKey(row) === at),
  );
  const row = rows[caseIndex]?.row;
  if (!row) return <p>This metric has no trials.</p>;
  const selectCase = (index: number): void => {
    const next = rows.at(index % rows.length)?.row;
    replaceParams({ at: next && getCaseKey(next), leftTrial: undefined, rightTrial: undefined });
  };
  return (
    <>
      {rows.length > 1 && (
        <div class="stepper">
          <Button aria-label="Previous case" onClick={() => selectCase(caseIndex - 1)}>
            ←
          </Button>
          <Select
            label="Case"
            options={rows.map(({ title }) => title)}
            selectedIndex={caseIndex}
            onSelect={selectCase}
          />
          <Button aria-label="Next case" onClick={() => selectCase(caseIndex + 1)}>
            →
          </Button>
          <span class="muted" role="status">
            {caseIndex + 1} of {rows.length}
          </span>
        </div>
      )}
      <p class="muted">{formatCaption(row)}</p>
      <Panes key={getCaseKey(row)} {...{ caseTable, selection, row }} />
    </>
  );
}

function Panes({
  caseTable,
  selection,
  row,
}: {
  caseTable: CaseTable;
  selection: TrialSelection;
  row: CaseRow;
}) {
  const { params } = useLocation();
  const { sides } = caseTable;
  const countedSide = findCountedSide(selection, row) ?? selection.side;
  const defaultSides = selection.panes ?? [countedSide, findContrastingSide(countedSide, row, caseTable)];
  const panes = PANE_PARAMS.flatMap(([sideParam, trialParam], index) => {
    const namedSide = sides.indexOf(params[sideParam] ?? '');
    const side = namedSide >= 0 ? namedSide : defaultSides[index];
    if (side === undefined) return [];
    const namedIndex = Number(params[trialParam]) - 1;
    const trialIndex = row.trials[side]?.[namedIndex] ? namedIndex : findDefaultTrial(selection, row, side);
    return { sideParam, trialParam, side, trialIndex };
  });
  const sideParams = Object.fromEntries(panes.map(({ sideParam, side }) => [sideParam, sides[side]]));
  const trialParams = Object.fromEntries(
    panes.map(({ trialParam, trialIndex }) => [trialParam, trialIndex + 1]),
  );
  return (
    <div class="panes">
      {panes.map(({ sideParam, trialParam, side, trialIndex }) => (
        <Pane
          key={sideParam}
          {...{ row, side, sides, trialIndex, selection }}
          onSelectSide={(other) =>
            replaceParams({ ...sideParams, [sideParam]: sides[other], [trialParam]: undefined })
          }
          onSelectTrial={(index) => replaceParams({ at: getCaseKey(row), [trialParam]: index + 1 })}
          pinTrial={() => replaceParams({ at: getCaseKey(row), ...sideParams, ...trialParams })}
        />
      ))}
    </div>
  );
}

function formatCaption({ skill, kind, title, prompt, location }: CaseRow): string {
  const preloadNote = kind === 'follows' && 'the runtime makes the first Skill call for the model';
  return [prompt && title, skill, CASE_KIND_NAMES[kind], location, preloadNote].filter(Boolean).join(' · ');
}

function findCountedSide(selection: TrialSelection, row: CaseRow): number | undefined {
  return [selection.side, selection.otherSide].find(
    (side) => side !== undefined && listCountedTrials(selection, row, side).length > 0,
  );
}

/** Includes the case `currentKey` even if `selection` does not count it, as after a review of its verdict. */
function listSelectedCases({ cases }: CaseTable, selection: TrialSelection, currentKey?: string) {
  return cases
    .flatMap((row) => {
      const side = findCountedSide(selection, row);
      if (side === undefined)
        return getCaseKey(row) === currentKey
          ? { row, rank: -Infinity, title: truncateLine(row.title, 100) }
          : [];
      const trials = listCountedTrials(selection, row, side);
      const primaryCount = trials.filter((trial) => selection.isPrimaryTrial?.(trial, row, side)).length;
      const rank =
        selection.getRank?.(row) ?? (selection.isPrimaryTrial ? primaryCount : getSeverityRank(trials));
      const outcomes = trials.map((trial) => selection.getOutcome?.(row, trial) ?? trial);
      const icon = STATUS_ICONS[outcomes.find(didNotPass)?.status ?? 'pass'];
      return { row, rank, title: `${icon} ${truncateLine(row.title, 100)}` };
    })
    .sort((a, b) => b.rank - a.rank);
}

/** The side whose outcome differs most. A baseline is paired only with its own model. */
function findContrastingSide(side: number, { trials }: CaseRow, { sides, models = sides }: CaseTable) {
  const sideTrials = trials[side] ?? [];
  const getDistance = (other: number): number =>
    Math.abs(getSeverityRank(trials[other] ?? []) - getSeverityRank(sideTrials));
  const isComparable = (other: number): boolean =>
    Math.max(side, other) < models.length || Math.abs(other - side) === models.length;
  return [...trials.keys()]
    .filter((other) => other !== side && trials[other]?.length && isComparable(other))
    .sort((a, b) => getDistance(b) - getDistance(a))[0];
}

/** The index of the trial that best shows what `selection` counts. */
function findDefaultTrial(selection: TrialSelection, row: CaseRow, side: number): number {
  const trials = row.trials[side] ?? [];
  const counted = listCountedTrials(selection, row, side);
  const candidates = counted.length > 0 ? counted : trials;
  const trial =
    candidates.find((entry) => selection.isPrimaryTrial?.(entry, row, side) ?? didNotPass(entry)) ??
    candidates[0];
  return trial ? trials.indexOf(trial) : 0;
}
