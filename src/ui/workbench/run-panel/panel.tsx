import { useState } from 'preact/hooks';
import type { LiveEvalResult } from '../../../api/live-eval.ts';
import { formatUsd, pluralize } from '../../../eval/data/number-format.ts';
import { createHref } from '../../location.ts';
import { useAction } from '../client.ts';
import { Badge, Button, LinkButton } from '../controls.tsx';
import { isJobActive, type JobState, startJob, useLatestJob } from '../jobs.ts';
import { ModelPicker, useModelChoice } from '../model-picker.tsx';
import { ErrorState } from '../page.tsx';
import { useDraft } from '../storage.ts';
import { JobProgress, JobWarnings } from './job-status.tsx';
import { OptionFields, toEvalSettings, useRunOptions } from './options.tsx';
import { RunError } from './run-error.tsx';
import { findRunOutline, TrialGrid } from './trial-grid.tsx';
import './run-panel.css';

interface RunPanelProps {
  skill: { path: string };
  /** Resolves to false if a file could not be saved. */
  saveDocuments(): Promise<boolean>;
}

export function RunPanel({ skill, saveDocuments }: RunPanelProps) {
  const [models, setModels] = useModelChoice('eval');
  const [options, setOptions] = useRunOptions();
  const [dismissedId, setDismissedId] = useDraft(`dismissed-run:${skill.path}`, '');
  const [showsOptions, setShowsOptions] = useState(false);
  const job = useLatestJob('runEval', ({ target }) => target === skill.path);
  const start = useAction(async () => {
    if (models.length === 0) throw new Error('No model is selected. Add one under Models.');
    if (!(await saveDocuments()))
      throw new Error(
        'The run did not start, because a file could not be saved. Resolve the conflict or error in its editor.',
      );
    await startJob('runEval', { target: skill.path, models, ...toEvalSettings(options) });
  });
  const optionCount = Object.values(options).filter(Boolean).length;
  return (
    <section class="card run-panel stack" aria-label="Run">
      <div class="run-controls row">
        <ModelPicker label="Models" models={models} onChange={setModels} />
        <Button aria-expanded={showsOptions} onClick={() => setShowsOptions(!showsOptions)}>
          Options{optionCount > 0 && ` (${optionCount})`}
        </Button>
        <Button
          variant="primary"
          title="Saves your edits, then runs this skill's cases"
          isPending={start.isPending || isJobActive(job)}
          onClick={start.run}
        >
          Run
        </Button>
      </div>
      {showsOptions && <OptionFields options={options} onChange={setOptions} />}
      <ErrorState error={start.error} />
      {job && job.id !== dismissedId && <RunStatus job={job} onDismiss={() => setDismissedId(job.id)} />}
    </section>
  );
}

function RunStatus({ job, onDismiss }: { job: JobState<'runEval'>; onDismiss(): void }) {
  const outline = findRunOutline(job);
  const { result, error } = job;
  const resultWarnings = result?.stopped
    ? []
    : result?.results.flatMap(({ model, warnings }) => warnings.map((warning) => `${model}: ${warning}`));
  return (
    <>
      {isJobActive(job) ? (
        <JobProgress job={job} label="Opening the models…" />
      ) : (
        <div class="run-outcome">
          <div class="spacer" role="status">
            {error ? (
              <RunError error={error} />
            ) : result ? (
              <Outcome result={result} />
            ) : (
              <span class="muted">Cancelled.</span>
            )}
          </div>
          {outline && (
            <LinkButton small href={createHref('runs', { run: outline.runId })}>
              Open report
            </LinkButton>
          )}
          <Button small variant="quiet" onClick={onDismiss}>
            Dismiss
          </Button>
        </div>
      )}
      <div class="run-details stack">
        {outline && <TrialGrid job={job} outline={outline} />}
        <JobWarnings job={job} extraMessages={resultWarnings} />
      </div>
    </>
  );
}

function Outcome({ result: { caseCounts, stopped, spent, exitCode } }: { result: LiveEvalResult }) {
  const { passed, failed, unmeasured } = caseCounts;
  const cause = stopped === 'max-cost' ? 'Stopped at the cost limit' : 'Cancelled';
  return (
    <div class="row">
      <b>{stopped ? cause : 'Finished'}</b>
      {passed > 0 && <Badge tone="pass">{pluralize(passed, 'case')} passed</Badge>}
      {failed > 0 && <Badge tone="fail">{pluralize(failed, 'case')} failed</Badge>}
      {unmeasured > 0 && <Badge tone="warn">{pluralize(unmeasured, 'case')} unmeasured</Badge>}
      {exitCode === 1 && <Badge tone="fail">threshold failed</Badge>}
      <span class="muted small">
        {spent > 0 && `${formatUsd(spent)} spent. `}
        {stopped
          ? 'The finished trials are stored, and the next run reuses them.'
          : 'Select a trial to read its transcript.'}
      </span>
    </div>
  );
}
