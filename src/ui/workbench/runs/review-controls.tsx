import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { ReviewVerdict } from '../../../eval/data/review.ts';
import type { ReviewControlsProps } from '../../host.ts';
import { callRoute, useAction } from '../client.ts';
import { Button, isComposing } from '../controls.tsx';
import { ErrorState } from '../page.tsx';
import { useDraft } from '../storage.ts';

const VERDICT_NAMES = { pass: 'passed', fail: 'failed', inapplicable: 'not applicable' };

/** Loads the open report again. */
export const RefetchContext = createContext<() => void>(() => undefined);

/** Confirms, overrules or decides one verdict. The pressed button is the user's verdict. */
export function ReviewControls({ judgement, statement: judged, pinTrial }: ReviewControlsProps) {
  const { run, trialKey, transcript } = judgement;
  const { kind, statement, judgeVerdict, review } = judged;
  const refetch = useContext(RefetchContext);
  const [draft, setDraft, clearDraft] = useDraft<string | null>(
    `review:${transcript}:${kind}:${statement}`,
    null,
  );
  const note = draft ?? review?.note ?? '';
  const save = useAction(async (verdict: ReviewVerdict | null) => {
    pinTrial();
    await callRoute('saveReview', { run, trialKey, transcript, kind, statement, verdict, note });
    // After an undo the note remains as a draft, so that the undo loses no text.
    if (verdict === null && note) setDraft(note);
    else clearDraft();
    refetch();
  });
  const verdicts: ReviewVerdict[] = kind === 'check' ? ['pass', 'fail'] : ['pass', 'fail', 'inapplicable'];
  const getAction = (verdict: ReviewVerdict): string =>
    judgeVerdict === 'unmeasured' ? 'Decide' : judgeVerdict === verdict ? 'Confirm' : 'Overrule';
  return (
    <fieldset class="row runs-review" aria-label={`Review: ${statement}`}>
      <input
        aria-label="Note"
        placeholder="Note (optional)"
        maxLength={2000}
        dir="auto"
        value={note}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onKeyDown={(event) =>
          event.key === 'Enter' && !isComposing(event) && review && save.run(review.verdict)
        }
      />
      {verdicts.map((verdict) => (
        <Button
          key={verdict}
          small
          aria-pressed={review?.verdict === verdict}
          onClick={() => save.run(verdict)}
        >
          {getAction(verdict)}: {VERDICT_NAMES[verdict]}
        </Button>
      ))}
      {review && note !== (review.note ?? '') && (
        <Button small onClick={() => save.run(review.verdict)}>
          Save note
        </Button>
      )}
      {review && (
        <Button
          small
          variant="quiet"
          onClick={({ currentTarget }) => {
            // This button is about to be removed.
            currentTarget.parentElement?.querySelector('button')?.focus();
            save.run(null);
          }}
        >
          Undo
        </Button>
      )}
      <ErrorState error={save.error} />
    </fieldset>
  );
}
