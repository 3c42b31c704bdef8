import { formatUsd, pluralize } from '../../../eval/data/number-format.ts';
import type { RouteOutput } from '../../../server/routes/index.ts';
import { Table } from '../../components.tsx';
import { useAction } from '../client.ts';
import { Button } from '../controls.tsx';
import { isJobActive, startJob, useLatestJob } from '../jobs.ts';
import { ModelPicker, useModelChoice } from '../model-picker.tsx';
import { Callout, ErrorState, Panel } from '../page.tsx';
import { JobProgress, JobWarnings } from '../run-panel/job-status.tsx';
import { SourceError } from './source-error.tsx';

const NO_CASES_HINT = 'Open one of your skills from the Library, and add requests in its Cases tab.';

export function CollisionCheck({ source }: { source: string }) {
  const [models, setModels] = useModelChoice('eval');
  const job = useLatestJob('checkCollisions', (input) => input.source === source);
  const start = useAction(() => startJob('checkCollisions', { source, models }));
  const error = job?.error;
  return (
    <Panel padded title="Collisions">
      <p class="muted">
        Runs your skills’ trigger cases with this one among the competitors. It installs nothing.
      </p>
      <div class="run-controls row">
        <ModelPicker label="Models" models={models} onChange={setModels} />
        <Button
          disabled={models.length === 0}
          isPending={start.isPending || isJobActive(job)}
          onClick={start.run}
        >
          Check for collisions
        </Button>
      </div>
      <ErrorState error={start.error} />
      <SourceError
        error={error && /^no-(suite|case)$/.test(error.code) ? { ...error, hint: NO_CASES_HINT } : error}
      />
      {job && isJobActive(job) && <JobProgress job={job} label="Opening the models…" />}
      {job?.result && <Collisions result={job.result} />}
      {job && <JobWarnings job={job} />}
    </Panel>
  );
}

function Collisions({ result }: { result: RouteOutput<'checkCollisions'> }) {
  const { candidates, collisions, requestCount, exitCode, spent } = result;
  const takenCount = new Set(collisions.map(({ prompt }) => prompt)).size;
  const isIncomplete = exitCode === 3;
  const title = `${candidates.join(', ')} took ${takenCount} of ${pluralize(requestCount, 'request')}${isIncomplete ? ', but not every trial was measured' : ''}.`;
  return (
    <>
      <Callout tone={takenCount > 0 ? 'fail' : isIncomplete ? 'warn' : 'pass'} title={title}>
        {spent > 0 && `${formatUsd(spent)} spent.`}
      </Callout>
      {collisions.length > 0 && (
        <Table
          isCard
          class="data market-table"
          aria-label="Collisions"
          header={['Request', 'Meant for', 'Taken by', 'Model', 'Trials']}
        >
          {collisions.map(({ prompt, skill, takenBy, model, trials, measured }, index) => (
            <tr key={index}>
              <td dir="auto">{prompt}</td>
              <td data-label="Meant for">{skill}</td>
              <td data-label="Taken by">{takenBy}</td>
              <td data-label="Model">{model}</td>
              <td data-label="Trials">
                {trials} of {measured}
              </td>
            </tr>
          ))}
        </Table>
      )}
    </>
  );
}
