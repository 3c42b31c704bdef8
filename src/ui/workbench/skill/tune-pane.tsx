import { useEffect, useState } from 'preact/hooks';
import type { SkillOutline } from '../../../api/skill-outline.ts';
import type { TuningPreview } from '../../../api/tune-preview.ts';
import type { Tuning } from '../../../authoring/tune/tune.ts';
import { formatUsd, pluralize } from '../../../eval/data/number-format.ts';
import { useAction, useQuery } from '../client.ts';
import { Button, Checkbox, Field } from '../controls.tsx';
import type { FileDocument } from '../editor/use-document.ts';
import { isJobActive, type JobState, startJob, useLatestJob } from '../jobs.ts';
import { ModelPicker, useModelChoice } from '../model-picker.tsx';
import { Callout, ErrorState, LoadingState, QueryView } from '../page.tsx';
import { JobProgress } from '../run-panel/job-status.tsx';
import { toEvalSettings, useRunOptions } from '../run-panel/options.tsx';
import { RunError } from '../run-panel/run-error.tsx';
import { AttemptTable, CandidateReview } from './candidate-review.tsx';

interface TunePaneProps {
  skill: SkillOutline;
  /** Of SKILL.md. */
  document: FileDocument;
  /** Resolves to false if any unsaved file could not be saved. */
  saveDocuments(): Promise<boolean>;
}

/** Shows the running tuning, else the candidate that awaits a decision, else the form that starts a tuning. */
export function TunePane(props: TunePaneProps) {
  const { skill, document } = props;
  const { path } = skill;
  const job = useLatestJob('tuneSkill', (input) => input.path === path);
  const candidate = useQuery('findPendingCandidate', isJobActive(job) ? undefined : { path });
  const [decision, setDecision] = useState<string>();
  useEffect(() => setDecision(undefined), [job?.id]);

  if (job && isJobActive(job)) return <TuningProgress job={job} />;
  if (candidate.data === undefined && !candidate.error) return <LoadingState />;
  if (candidate.data && !candidate.error) {
    const finishReview = (message: string): void => {
      setDecision(message);
      candidate.refetch();
    };
    return <CandidateReview candidate={candidate.data} document={document} onDecision={finishReview} />;
  }
  return (
    <div class="stack">
      {decision && <Callout tone="info">{decision}</Callout>}
      {job?.status === 'cancelled' && (
        <Callout>Tuning was cancelled. Its finished training trials are stored.</Callout>
      )}
      {job?.status === 'failed' && <ErrorState error={job.error} />}
      {job?.result && !job.result.id && <NoCandidateNotice tuning={job.result.tuning} />}
      <TuningForm {...props} />
    </div>
  );
}

function TuningProgress({ job }: { job: JobState<'tuneSkill'> }) {
  const steps = job.events.flatMap((event) => (event.type === 'status' ? event.message : []));
  return (
    <div class="stack">
      <h2 aria-live="polite">{steps.at(-1) ?? 'Tuning'}</h2>
      <JobProgress job={job} label="Opening the models…" />
      <ol class="muted small">
        {steps.slice(0, -1).map((step, index) => (
          <li key={index}>{step}</li>
        ))}
      </ol>
    </div>
  );
}

function NoCandidateNotice({ tuning: { verdict, attempts } }: { tuning: Tuning }) {
  return (
    <>
      <Callout title="No candidate">
        {verdict === 'incomplete'
          ? 'The cost limit or an outage stopped the search. Its finished training trials are stored.'
          : attempts.length > 0
            ? 'No acceptable candidate beat the original on the training cases.'
            : 'Nothing was tried: no training case fails, or no candidate could be made.'}
      </Callout>
      <AttemptTable attempts={attempts} />
    </>
  );
}

function TuningForm({ skill: { path }, saveDocuments }: TunePaneProps) {
  const [models, setModels] = useModelChoice('eval');
  const [writers, setWriters] = useModelChoice('writer');
  const [hasWriter, setHasWriter] = useState(false);
  const [maxCost, setMaxCost] = useState('');
  const [runOptions] = useRunOptions();
  const { only, judge } = toEvalSettings(runOptions);
  const input = { path, models, only, judge, writer: hasWriter ? writers[0] : undefined };
  const preview = useQuery('previewTuning', models.length > 0 ? input : undefined, {
    kinds: ['skills', 'suites', 'settings'],
  });
  const start = useAction(async () => {
    if (!(await saveDocuments()))
      throw new Error('A file could not be saved. Resolve the conflict or error in its editor.');
    await startJob('tuneSkill', { ...input, maxCost: maxCost ? Number(maxCost) : undefined });
  });
  return (
    <>
      <p>
        Tuning tries rewrites of SKILL.md on half of the cases, and tests the best one on the other half.
        Nothing changes until you accept it. It uses the case type and the judge under Options.
      </p>
      <ModelPicker label="Tune for" models={models} onChange={setModels} />
      <Checkbox label="Let a model write candidates too" checked={hasWriter} onChange={setHasWriter} />
      {hasWriter && <ModelPicker single label="Writer" models={writers} onChange={setWriters} />}
      {preview.error?.code === 'no-judge' ? (
        <RunError error={preview.error} />
      ) : (
        models.length > 0 && (
          <QueryView query={preview}>
            {(data) => (
              <>
                <p class="muted small">{formatPreview(data)}</p>
                {data.warnings.map((warning) => (
                  <Callout key={warning} tone="warn">
                    {warning}
                  </Callout>
                ))}
              </>
            )}
          </QueryView>
        )
      )}
      <Field label="Cost limit (USD)">
        <input
          type="number"
          min={0}
          step="any"
          placeholder="None"
          value={maxCost}
          onInput={(event) => setMaxCost(event.currentTarget.value)}
        />
      </Field>
      <ErrorState error={start.error} />
      <div>
        <Button disabled={models.length === 0} isPending={start.isPending} onClick={start.run}>
          Start tuning
        </Button>
      </div>
    </>
  );
}

function formatPreview({ candidates, rounds, trialCount, cost, writerCalls }: TuningPreview): string {
  const costText =
    cost === 0 ? '' : cost === null ? ', at an unknown price' : `, for about ${formatUsd(cost)}`;
  const writerText = writerCalls > 0 ? ` The writer gets up to ${pluralize(writerCalls, 'call')} more.` : '';
  return `At most ${pluralize(candidates, 'candidate')} in ${pluralize(rounds, 'round')}: ${pluralize(trialCount, 'trial')}${costText}.${writerText}`;
}
