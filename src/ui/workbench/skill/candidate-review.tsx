import type { PendingCandidate } from '../../../api/tune.ts';
import type { Attempt } from '../../../authoring/tune/round.ts';
import type { Tuning } from '../../../authoring/tune/tune.ts';
import {
  formatDifference,
  formatModels,
  formatRateChange,
  METRIC_NAMES,
  pluralize,
  roundPercent,
} from '../../../eval/data/number-format.ts';
import { VERDICTS } from '../../comparison.tsx';
import { Table } from '../../components.tsx';
import { callRoute, useAction } from '../client.ts';
import { Button } from '../controls.tsx';
import { LazyCodeEditor } from '../editor/file-editor.tsx';
import type { FileDocument } from '../editor/use-document.ts';
import { Callout, ErrorState } from '../page.tsx';

const VERDICT_STYLES = {
  better: { tone: 'pass', title: 'Better, on cases that the search did not use' },
  worse: { tone: 'fail', title: 'Worse on the held-out cases. Keep the original' },
  'no proven gain': { tone: 'warn', title: 'No proven gain on the held-out cases' },
  incomplete: { tone: 'warn', title: 'Incomplete: the cost limit or an outage stopped the test' },
} as const;

interface ReviewProps {
  candidate: PendingCandidate;
  document: FileDocument;
  onDecision(message: string): void;
}

export function CandidateReview({ candidate, document, onDecision }: ReviewProps) {
  const { id, originalSource, tuning } = candidate;
  const { verdict, source, comparisons, attempts } = tuning;
  const isEdited = document.text !== originalSource && document.text !== source;
  const accept = useAction(async () => {
    document.setText(source);
    if (await document.save()) onDecision('The candidate is saved. Run the cases to update the verdicts.');
  });
  const reject = useAction(async () => {
    await callRoute('rejectCandidate', { path: document.path, id });
    onDecision('The candidate is rejected. SKILL.md is unchanged.');
  });
  return (
    <div class="stack">
      <Callout {...VERDICT_STYLES[verdict]}>
        {listCaveats(candidate).map((caveat) => (
          <p key={caveat}>{caveat}</p>
        ))}
      </Callout>
      <div class="card skill-diff">
        <LazyCodeEditor
          path={document.path}
          label="Candidate's diff"
          text={source}
          originalText={originalSource}
        />
      </div>
      {comparisons.length > 0 && <HeldOutTable comparisons={comparisons} />}
      {isEdited && (
        <Callout tone="warn">
          SKILL.md has changes that this candidate lacks. Discard them to accept it.
        </Callout>
      )}
      <ErrorState error={reject.error} />
      <div class="row">
        {verdict !== 'worse' && (
          <Button disabled={isEdited} isPending={accept.isPending} onClick={() => accept.run()}>
            {verdict === 'better' ? 'Accept' : 'Accept without proof'}
          </Button>
        )}
        <Button isPending={reject.isPending} onClick={() => reject.run()}>
          Reject
        </Button>
      </div>
      <AttemptTable attempts={attempts} />
    </div>
  );
}

function listCaveats({ tuning, isEvidenceStale }: PendingCandidate): string[] {
  const { heldOutUses, regressedModels, regressions, renumberedSteps } = tuning;
  return [
    ...(isEvidenceStale
      ? ["The skill's files, cases or competitors changed after this candidate was measured."]
      : []),
    ...(heldOutUses > 1
      ? [`The held-out cases have now tested ${heldOutUses} candidates, and p is not corrected for that.`]
      : []),
    ...regressedModels.map((model) => `Regression: the held-out score is lower on ${model}.`),
    ...regressions.map(
      ({ competitor, model, fires }) =>
        `Regression: ${competitor} triggers ${formatRateChange(fires)} on its own prompts (${model}).`,
    ),
    ...renumberedSteps.map(
      ({ from, to }) =>
        `Step ${from} ${to ? `becomes step ${to}` : 'is reworded, split or merged'}: update the cases that name it.`,
    ),
  ];
}

function HeldOutTable({ comparisons }: Pick<Tuning, 'comparisons'>) {
  return (
    <Table isCard class="data" aria-label="Held-out result" header={['Held-out cases', 'Rate', 'Verdict']}>
      {comparisons.map((comparison, index) => (
        <tr key={index}>
          <th scope="row">
            {formatModels(comparison)}
            <span class="detail">
              {METRIC_NAMES[comparison.metric]}, {pluralize(comparison.cases, 'case')}
            </span>
          </th>
          <td>
            {formatRateChange(comparison)}
            <span class="detail">{formatDifference(comparison)}</span>
          </td>
          <td>
            <span class={`chip ${VERDICTS[comparison.verdict].tone}`}>
              {VERDICTS[comparison.verdict].text}
            </span>
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function AttemptTable({ attempts }: { attempts: Attempt[] }) {
  if (attempts.length === 0) return null;
  return (
    <details>
      <summary class="muted small">
        {pluralize(attempts.length, 'candidate')} tried on the training cases
      </summary>
      <Table class="data" header={['Candidate', 'Training score']}>
        {attempts.map(({ part, round, origin, original, score, chosen, rejection }, index) => (
          <tr key={index}>
            <th scope="row">
              {origin}
              <span class="detail">
                {part}, round {round}
                {chosen && ', chosen'}
                {rejection && `, rejected: ${rejection}`}
              </span>
            </th>
            <td>
              {typeof score === 'number'
                ? `${roundPercent(original)}% → ${roundPercent(score)}%`
                : 'unmeasured'}
            </td>
          </tr>
        ))}
      </Table>
    </details>
  );
}
