import { useRef, useState } from 'preact/hooks';
import type { PlaygroundEvent } from '../../../api/playground.ts';
import { readLocation, updateParams, useLocation } from '../../location.ts';

import { useAction, useQuery } from '../client.ts';
import { Button, Field, isComposing } from '../controls.tsx';
import { cancelJob, isJobActive, startJob, useJob, useJobs } from '../jobs.ts';
import { ModelPicker, useModelChoice } from '../model-picker.tsx';
import { Callout, EmptyState, ErrorState, LoadingState, Page } from '../page.tsx';
import { CostDialog } from '../run-panel/cost-dialog.tsx';
import { Results } from './results.tsx';
import './playground.css';

/** Browsers reject more than about three history updates per second. */
const URL_UPDATE_INTERVAL_MS = 350;

export function View() {
  const { skill = '', job: jobId, models: modelsParam, prompt: promptParam = '' } = useLocation().params;
  const [prompt, setPrompt] = usePromptParam(promptParam);
  const [storedModels, setStoredModels] = useModelChoice('playground');
  const models = modelsParam?.split(',').filter(Boolean) ?? storedModels;
  const { data: skillNames = [] } = useQuery('listPlaygroundSkills', {}, { kinds: ['skills', 'settings'] });
  const isRunning = isJobActive(useJobs().find(({ id }) => id === jobId));
  const canRun = !isRunning && prompt.trim() !== '' && models.length > 0;
  const cancel = useAction(cancelJob);
  const start = useAction(async () => {
    const job = await startJob('runPlayground', { prompt, models, skill: skill || undefined });
    updateParams({ prompt, models: models.join(','), job });
  });

  function submitForm(event: Event): void {
    event.preventDefault();
    if (canRun && !start.isPending) start.run();
  }

  function changeModels(newModels: string[]): void {
    setStoredModels(newModels);
    updateParams({ models: newModels.join(',') }, { replace: true });
  }

  return (
    <Page title="Playground" description="Try one prompt on several models, each in an empty sandbox.">
      <form class="card padded stack playground-form" onSubmit={submitForm}>
        <Field label="Prompt" hint="Enter runs it. Shift+Enter adds a line.">
          <textarea
            dir="auto"
            placeholder="Write what a user would ask"
            value={prompt}
            onInput={(event) => setPrompt(event.currentTarget.value)}
            onKeyDown={(event) =>
              event.key === 'Enter' && !event.shiftKey && !isComposing(event) && submitForm(event)
            }
          />
        </Field>
        <div class="playground-options">
          <ModelPicker label="Models" models={models} onChange={changeModels} />
          <select
            aria-label="Skills offered"
            value={skill}
            onChange={(event) => updateParams({ skill: event.currentTarget.value }, { replace: true })}
          >
            <option value="">Offer all skills</option>
            {[...new Set([...skillNames, skill])].filter(Boolean).map((name) => (
              <option key={name} value={name}>
                {name} and its competitors
              </option>
            ))}
          </select>
          {isRunning && jobId ? (
            <Button key="cancel" onClick={() => cancel.run(jobId)}>
              Cancel
            </Button>
          ) : (
            <Button key="run" type="submit" variant="primary" disabled={!canRun} isPending={start.isPending}>
              Run
            </Button>
          )}
        </div>
      </form>
      <ErrorState error={start.error ?? cancel.error} />
      <JobResults key={jobId} jobId={jobId} />
    </Page>
  );
}

/** The prompt as typed. It is written to the URL at most once per `URL_UPDATE_INTERVAL_MS`. */
function usePromptParam(promptParam: string): [string, (prompt: string) => void] {
  const [unwrittenPrompt, setUnwrittenPrompt] = useState<string>();
  const throttle = useRef({ timer: 0, lastWriteMs: 0 }).current;
  function setPrompt(prompt: string): void {
    const writePrompt = () => {
      throttle.lastWriteMs = Date.now();
      if (readLocation().path === 'playground') updateParams({ prompt }, { replace: true });
      setUnwrittenPrompt(undefined);
    };
    clearTimeout(throttle.timer);
    setUnwrittenPrompt(prompt);
    const delayMs = throttle.lastWriteMs + URL_UPDATE_INTERVAL_MS - Date.now();
    if (delayMs > 0) throttle.timer = window.setTimeout(writePrompt, delayMs);
    else writePrompt();
  }
  return [unwrittenPrompt ?? promptParam, setPrompt];
}

function JobResults({ jobId }: { jobId: string | undefined }) {
  const isKnown = useJobs().some(({ id, kind }) => id === jobId && kind === 'runPlayground');
  const job = useJob<'runPlayground'>(isKnown ? jobId : undefined);
  if (!isKnown)
    return jobId ? (
      <EmptyState title="These results are no longer in the server">Run the prompt again.</EmptyState>
    ) : (
      <EmptyState title="See which skill each model loads">
        Write a prompt, choose the models and run it. Then save it as a case with one click.
      </EmptyState>
    );
  if (!job) return <LoadingState />;
  const isRunning = isJobActive(job);
  const hasStarted = job.events.some(({ type }) => type === 'offered');
  return (
    <>
      <CostDialog job={job} />
      <ErrorState error={job.error} />
      {job.queueReason && <Callout>{job.queueReason}</Callout>}
      {hasStarted && (
        <Results input={job.input} events={job.events as PlaygroundEvent[]} isRunning={isRunning} />
      )}
      {!hasStarted && isRunning && <LoadingState label="Starting…" />}
      {!hasStarted && job.status === 'cancelled' && (
        <EmptyState title="Cancelled">No model was called.</EmptyState>
      )}
    </>
  );
}
