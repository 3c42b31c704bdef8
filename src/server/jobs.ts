import { randomUUID } from 'node:crypto';
import type { Progress } from '../eval/data/context.ts';
import { InputError } from '../runtime/errors.ts';
import { toErrorInfo } from './errors.ts';
import type { Job, JobDetails, JobQuestion, ServerEvent } from './protocol.ts';

/** A running job's access to its own record. */
export interface JobHandle {
  jobId: string;
  signal: AbortSignal;
  appendEvent(event: unknown): void;
  /** Resolves to the page's answer, which is not validated. Rejects if the job is cancelled. */
  askUser(question: Omit<JobQuestion, 'id'>): Promise<unknown>;
  /** Sets the status to `queued`, or back to `running` if `reason` is undefined. */
  setQueueReason(reason: string | undefined): void;
}

export interface JobRegistry {
  startJob(fields: Pick<Job, 'kind' | 'input'>, run: (handle: JobHandle) => Promise<unknown>): Job;
  listJobs(): Job[];
  /** Omits the events before index `from`. */
  getJob(id: string, from?: number): JobDetails;
  cancelJob(id: string): void;
  answerJob(id: string, questionId: string, answer: unknown): void;
  /** Cancels every job, refuses new ones, and resolves once all have ended. */
  close(): Promise<void>;
}

interface JobRecord {
  job: Job;
  events: unknown[];
  result?: unknown;
  controller: AbortController;
  /** Unanswered, oldest first. `job.question` is the first. */
  questions: { question: JobQuestion; resolve(answer: unknown): void }[];
  ended?: Promise<void>;
}

/** For each kind, so that many chat turns do not evict an eval. */
const MAX_ENDED_JOBS = 20;

export function createJobRegistry(broadcast: (event: ServerEvent) => void): JobRegistry {
  const records = new Map<string, JobRecord>();
  let isClosed = false;

  function getRecord(id: string): JobRecord {
    const record = records.get(id);
    if (record) return record;
    const hint = 'Jobs end with the server. Finished trials are stored, and are listed under Runs.';
    throw new InputError('no-job', `There is no job with the id ${id}.`, hint);
  }

  async function runJob(record: JobRecord, run: (handle: JobHandle) => Promise<unknown>): Promise<void> {
    const { job, controller } = record;
    let outcome: Partial<Job> = { status: 'done' };
    try {
      record.result = await run(createHandle(record, broadcast));
    } catch (error) {
      outcome = { status: 'failed', error: toErrorInfo(error) };
    }
    if (controller.signal.aborted) outcome = { status: 'cancelled' };
    record.questions = [];
    Object.assign(job, outcome, { endedAt: Date.now(), question: undefined, queueReason: undefined });
    broadcast({ type: 'job', job });
    const endedJobs = listJobs().filter(({ kind, endedAt }) => endedAt && kind === job.kind);
    endedJobs.sort((a, b) => Number(b.endedAt) - Number(a.endedAt));
    for (const { id } of endedJobs.slice(MAX_ENDED_JOBS)) records.delete(id);
  }

  const listJobs = (): Job[] => [...records.values()].map(({ job }) => job);

  return {
    listJobs,
    startJob(fields, run) {
      if (isClosed) throw new InputError('stopping', 'The server is stopping.');
      const job: Job = {
        id: randomUUID(),
        ...fields,
        status: 'running',
        startedAt: Date.now(),
        eventCount: 0,
      };
      const record: JobRecord = { job, events: [], controller: new AbortController(), questions: [] };
      records.set(job.id, record);
      broadcast({ type: 'job', job });
      record.ended = runJob(record, run);
      return job;
    },
    getJob(id, from = 0) {
      const { job, events, result } = getRecord(id);
      return { ...job, events: events.slice(from), result };
    },
    cancelJob: (id) => getRecord(id).controller.abort(),
    answerJob(id, questionId, answer) {
      const { job, questions } = getRecord(id);
      if (questions[0]?.question.id !== questionId)
        throw new InputError('no-question', 'This question has already been answered or cancelled.');
      questions.shift()?.resolve(answer);
      job.question = questions[0]?.question;
      broadcast({ type: 'job', job });
    },
    async close() {
      isClosed = true;
      for (const { controller } of records.values()) controller.abort();
      await Promise.all(records.values().map(({ ended }) => ended));
    },
  };
}

function createHandle(record: JobRecord, broadcast: (event: ServerEvent) => void): JobHandle {
  const { job, events, controller } = record;
  const { signal } = controller;

  function updateJob(fields: Partial<Job>): void {
    if (!job.endedAt) broadcast({ type: 'job', job: Object.assign(job, fields) });
  }

  return {
    jobId: job.id,
    signal,
    appendEvent(event) {
      job.eventCount = events.push(event);
      job.progress = (event as { progress?: Progress }).progress ?? job.progress;
      broadcast({ type: 'job-event', jobId: job.id, index: job.eventCount - 1, event });
    },
    async askUser(fields) {
      signal.throwIfAborted();
      const { promise, resolve, reject } = Promise.withResolvers();
      signal.addEventListener('abort', () => reject(signal.reason), { once: true });
      record.questions.push({ question: { ...fields, id: randomUUID() }, resolve });
      updateJob({ question: record.questions[0]?.question });
      return promise;
    },
    setQueueReason: (queueReason) => updateJob({ queueReason, status: queueReason ? 'queued' : 'running' }),
  };
}
