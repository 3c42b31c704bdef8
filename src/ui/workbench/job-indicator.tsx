import type { Job } from '../../server/protocol.ts';
import type { JobName } from '../../server/routes/index.ts';
import { callRoute, useAction } from './client.ts';
import { Button, Dialog, ProgressBar } from './controls.tsx';
import { cancelJob, getJobHref, isJobActive, useJobs } from './jobs.ts';
import { ErrorState, MessageText } from './page.tsx';

const QUESTION_LABELS: Record<string, { title: string; action: string }> = {
  download: { title: 'Download this model?', action: 'Download' },
  packages: { title: 'Install these packages?', action: 'Install' },
};

const JOB_LABELS: Record<JobName, string> = {
  runEval: 'Eval',
  tuneSkill: 'Tuning',
  runPlayground: 'Playground',
  sendChatLine: 'Chat reply',
  checkCollisions: 'Collision check',
  installSkills: 'Install',
  updateSkills: 'Update',
  removeSkills: 'Removal',
};

export function JobIndicator() {
  const jobs = useJobs().filter(isJobActive);
  if (jobs.length === 0) return null;
  const askingJob = jobs.find(({ question }) => question && question.kind in QUESTION_LABELS);
  return (
    <>
      <Button variant="quiet" small popovertarget="job-list">
        <span class="spinner" />
        {jobs.length} {jobs.some(({ question }) => question) ? 'waiting' : 'running'}
      </Button>
      <section id="job-list" class="job-list card" popover="auto" aria-label="Running jobs">
        {jobs.map((job) => (
          <JobRow key={job.id} job={job} />
        ))}
      </section>
      {askingJob && <QuestionDialog key={askingJob.question?.id} job={askingJob} />}
    </>
  );
}

function JobRow({ job: { id, kind, progress, question, queueReason } }: { job: Job }) {
  const cancellation = useAction(() => cancelJob(id));
  const name = JOB_LABELS[kind as JobName];
  const detail = progress && `${progress.done} of ${progress.total} trials`;
  return (
    <div class="stack">
      <div class="row">
        <div class="spacer">
          <a href={getJobHref(id)}>{name}</a>
          <span class="detail">{question ? 'Waiting for your answer' : (queueReason ?? detail)}</span>
        </div>
        <Button
          small
          aria-label={`Stop job: ${name}`}
          isPending={cancellation.isPending}
          onClick={cancellation.run}
        >
          Stop
        </Button>
      </div>
      {progress && <ProgressBar label={name} value={progress.done} max={progress.total} />}
      <ErrorState error={cancellation.error} />
    </div>
  );
}

function QuestionDialog({ job: { id, question } }: { job: Job }) {
  const { id: questionId, kind, message } = question as NonNullable<Job['question']>;
  const { title, action } = QUESTION_LABELS[kind] as { title: string; action: string };
  const reply = useAction((answer: boolean) => callRoute('answerJob', { id, questionId, answer }));
  const actions = (
    <>
      <Button onClick={() => reply.run(false)}>Cancel</Button>
      <Button variant="primary" isPending={reply.isPending} onClick={() => reply.run(true)}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog title={title} actions={actions} onClose={() => reply.run(false)}>
      <p>
        <MessageText text={message} />
      </p>
      <ErrorState error={reply.error} />
    </Dialog>
  );
}
