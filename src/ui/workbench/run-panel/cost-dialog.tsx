import type { CostEstimate } from '../../../api/cost-estimate.ts';
import { formatModels, formatUsd } from '../../../eval/data/number-format.ts';
import type { Job } from '../../../server/protocol.ts';
import { Table } from '../../components.tsx';
import { callRoute, useAction } from '../client.ts';
import { Button, Dialog } from '../controls.tsx';
import { cancelJob } from '../jobs.ts';
import { Callout, ErrorState } from '../page.tsx';

/** Shown while `job` has a `cost` question. Closing it cancels the job. */
export function CostDialog({ job: { id, question } }: { job: Job }) {
  const questionId = question?.id ?? '';
  const reply = useAction(async (isAccepted: boolean) => {
    if (isAccepted) await callRoute('answerJob', { id, questionId, answer: true });
    else await cancelJob(id);
  });
  if (question?.kind !== 'cost') return null;
  const { rows, totalCost, unestimatedModels } = question.details as CostEstimate;
  const actions = (
    <>
      <Button onClick={() => reply.run(false)}>Cancel</Button>
      <Button variant="primary" isPending={reply.isPending} onClick={() => reply.run(true)}>
        {totalCost === null || unestimatedModels.length > 0
          ? 'Run anyway'
          : `Run for about ${formatUsd(totalCost)}`}
      </Button>
    </>
  );
  return (
    <Dialog key={questionId} title="Start a paid run?" actions={actions} onClose={() => reply.run(false)}>
      <Table isCard class="data cost-table" header={['Model', 'Trials', 'Tokens', 'Cost']}>
        {rows.map((row) => (
          <tr key={formatModels(row)}>
            <th scope="row">{formatModels(row)}</th>
            <td class="number">{row.trials.toLocaleString('en')}</td>
            <td class="number">{row.tokens.toLocaleString('en')}</td>
            <td class="number">{row.local ? 'local' : formatUsd(row.cost)}</td>
          </tr>
        ))}
      </Table>
      {totalCost === null && (
        <Callout tone="warn" title="A model has no known price">
          Set it under <code>prices</code> in skillgauge.yaml. A model with an input and output price of 0
          runs without this question.
        </Callout>
      )}
      {unestimatedModels.length > 0 && (
        <Callout tone="warn">
          Calls to {unestimatedModels.join(' and ')} may be billed too, and are not in the estimate.
        </Callout>
      )}
      <p class="muted small">
        This is a rough estimate. Stored trials and caching lower it; reasoning raises it.
      </p>
      <ErrorState error={reply.error} />
    </Dialog>
  );
}
