import type { CaseRow, TrialRow } from '../eval/report/page-data.ts';
import { Button, Select, STATUS_ICONS } from './components.tsx';
import { listCountedTrials, type TrialOutcome, type TrialSelection } from './selection.ts';
import { TranscriptView } from './transcript.tsx';

interface PaneProps {
  row: CaseRow;
  side: number;
  sides: string[];
  /** An index of the side's trials. */
  trialIndex: number;
  selection: TrialSelection;
  onSelectSide(side: number): void;
  onSelectTrial(trialIndex: number): void;
  pinTrial(): void;
}

/** One side's trials of one case. */
export function Pane({
  row,
  side,
  sides,
  trialIndex,
  selection,
  onSelectSide,
  onSelectTrial,
  pinTrial,
}: PaneProps) {
  const trials = row.trials[side] ?? [];
  const trial = trials[trialIndex];
  const counted = listCountedTrials(selection, row, side);
  const getOutcome = (candidate: TrialRow): TrialOutcome =>
    (counted.includes(candidate) && selection.getOutcome?.(row, candidate)) || candidate;
  return (
    <article class="pane" aria-label={sides[side]}>
      <div class="pane-head">
        {sides.length > 1 ? (
          <Select label="Model" options={sides} selectedIndex={side} onSelect={onSelectSide} />
        ) : (
          <b>{sides[0]}</b>
        )}
        <fieldset class="choice" aria-label="Trial">
          {trials.map((candidate, index) => {
            const { status } = getOutcome(candidate);
            return (
              <Button
                key={index}
                class=""
                aria-pressed={candidate === trial}
                aria-label={`Trial ${index + 1}: ${status}`}
                onClick={() => onSelectTrial(index)}
              >
                <span class={`toned ${status}`}>{STATUS_ICONS[status]}</span> {index + 1}
              </Button>
            );
          })}
        </fieldset>
      </div>
      {trial ? (
        <TranscriptView
          key={`${side} ${trialIndex}`}
          trial={trial}
          outcome={getOutcome(trial)}
          pinTrial={pinTrial}
        />
      ) : (
        <p class="muted">This model has no trial of this case.</p>
      )}
    </article>
  );
}
