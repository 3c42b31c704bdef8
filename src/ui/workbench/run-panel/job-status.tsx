import prettyBytes from 'pretty-bytes';
import type { Progress, RunEvent } from '../../../eval/data/context.ts';
import { formatDuration, pluralize } from '../../../eval/data/number-format.ts';
import type { JobDetails } from '../../../server/protocol.ts';
import { useAction } from '../client.ts';
import { formatPath } from '../connection.ts';
import { Button, ProgressBar } from '../controls.tsx';
import { cancelJob } from '../jobs.ts';
import { ErrorState, MessageText } from '../page.tsx';
import { CostDialog } from './cost-dialog.tsx';
import './run-panel.css';

type AnyJob = JobDetails<{ type: string }>;
type Stage = { text: string; value?: number; max?: number };

function describeProgress({ done, total, reused, msLeft }: Progress): Stage {
  const timeLeft = msLeft !== undefined && done < total && `about ${formatDuration(msLeft)} left`;
  const parts = [`${done} of ${pluralize(total, 'trial')}`, reused > 0 && `${reused} reused`, timeLeft];
  return { text: parts.filter(Boolean).join(' · '), value: done, max: total };
}

function describeEvent(event: RunEvent): Stage | undefined {
  if ('progress' in event) return describeProgress(event.progress);
  if (event.type === 'activity') return { text: event.message };
  if (event.type === 'judged') {
    const { judgedCount, totalCount } = event;
    return { text: `Judging: ${judgedCount} of ${totalCount} trials`, value: judgedCount, max: totalCount };
  }
  if (event.type !== 'download') return undefined;
  const { repository, done, total } = event;
  const text = `Downloading ${repository}: ${prettyBytes(done)} of ${prettyBytes(total)}`;
  return done < total ? { text, value: done, max: total } : { text: `Preparing ${repository}…` };
}

/** The progress of an active job, its cost question, and Cancel. `label` is shown until the first progress event. */
export function JobProgress({ job, label }: { job: AnyJob; label: string }) {
  const cancellation = useAction(() => cancelJob(job.id));
  const event = (job.events as RunEvent[]).findLast(describeEvent);
  const stage = (event && describeEvent(event)) ?? { text: label };
  const text = job.question ? 'Waiting for your answer' : (job.queueReason ?? stage.text);
  return (
    <>
      <div class="job-progress">
        <span class="small">{text}</span>
        <ProgressBar label="Progress" value={stage.value} max={stage.max} />
        <Button small isPending={cancellation.isPending} onClick={cancellation.run}>
          Cancel
        </Button>
      </div>
      <ErrorState error={cancellation.error} />
      <CostDialog job={job} />
    </>
  );
}

function listMessages(event: RunEvent): string[] {
  if (event.type === 'warning' || event.type === 'status') return [event.message];
  if (event.type === 'retry') return [`${event.model}: ${event.reason} Retrying.`];
  if (event.type !== 'diagnostics') return [];
  return event.diagnostics.map(({ file, line, message }) => `${file}:${line}: ${message}`);
}

/** The distinct warnings of `job`, followed by `extraMessages`. */
export function JobWarnings({ job, extraMessages = [] }: { job: AnyJob; extraMessages?: string[] }) {
  const messages = [...new Set([...(job.events as RunEvent[]).flatMap(listMessages), ...extraMessages])];
  if (messages.length === 0) return null;
  return (
    <details class="job-warnings small" open={messages.length <= 2}>
      <summary class="toned warn">! {pluralize(messages.length, 'warning')}</summary>
      <ul>
        {messages.map((message) => (
          <li key={message}>
            <MessageText text={formatPath(message)} />
          </li>
        ))}
      </ul>
    </details>
  );
}
