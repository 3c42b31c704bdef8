import { useRef } from 'preact/hooks';
import type { Job, JobDetails } from '../../server/protocol.ts';
import type { JobEvent, JobName, RouteInput, RouteOutput } from '../../server/routes/index.ts';
import { callRoute, coalesceCalls, postRequest, type RouteError } from './client.ts';
import { addServerListener } from './connection.ts';
import { readStored, writeStored } from './storage.ts';
import { createStore, type Store, useStore } from './store.ts';

export type JobState<Name extends JobName> = JobDetails<JobEvent<Name>, RouteOutput<Name>> & {
  input: RouteInput<Name>;
};
type AnyJobDetails = JobDetails<unknown, unknown>;

interface TrackedJob {
  store: Store<AnyJobDetails | undefined>;
  /** Fetches the status, the result and the missing events. */
  refresh(): Promise<void>;
}

const MAX_STORED_HREFS = 50;
const summaries = createStore<Job[]>([]);
const trackedJobs = new Map<string, TrackedJob>();
const NO_JOB = createStore<AnyJobDetails | undefined>(undefined);

export const isJobActive = (job: Pick<Job, 'status'> | undefined): boolean =>
  job?.status === 'queued' || job?.status === 'running';

/** Resolves to the job's id. */
export async function startJob<Name extends JobName>(name: Name, input: RouteInput<Name>): Promise<string> {
  const href = location.hash;
  const job = await postRequest<Job>(name, input);
  writeStored('job-hrefs', [[job.id, href], ...readJobHrefs()].slice(0, MAX_STORED_HREFS));
  // The stream may already have delivered a later status.
  if (!summaries.value.some(({ id }) => id === job.id)) updateSummary(job);
  return job.id;
}

export async function cancelJob(id: string): Promise<void> {
  await callRoute('cancelJob', { id });
}

const readJobHrefs = (): [string, string][] => readStored('job-hrefs') ?? [];

/** The URL at which this browser started the job. */
export const getJobHref = (id: string): string | undefined => new Map(readJobHrefs()).get(id);

/** Every job in the server, oldest first. */
export function useJobs(): Job[] {
  return useStore(summaries);
}

/** The job with all of its events. Undefined while it is loading, or if the server has no job `id`. */
export function useJob<Name extends JobName>(id: string | undefined): JobState<Name> | undefined {
  return useStore(id ? trackJob(id).store : NO_JOB) as JobState<Name> | undefined;
}

/** The newest job of the route `name` whose input `isMatch` accepts, whichever page started it. */
export function useLatestJob<Name extends JobName>(
  name: Name,
  isMatch: (input: RouteInput<Name>) => boolean = () => true,
): JobState<Name> | undefined {
  const job = useJobs().findLast(({ kind, input }) => kind === name && isMatch(input as RouteInput<Name>));
  // A restarted server no longer lists the job, and `useJob` then reports that it was lost.
  const idRef = useRef<string>(undefined);
  idRef.current = job?.id ?? idRef.current;
  return useJob<Name>(idRef.current);
}

function trackJob(id: string): TrackedJob {
  const existing = trackedJobs.get(id);
  if (existing) return existing;
  const store = createStore<AnyJobDetails | undefined>(undefined);
  const refresh = coalesceCalls(async () => {
    const from = store.value?.events.length ?? 0;
    try {
      const job: AnyJobDetails = await callRoute('getJob', { id, from });
      const received = store.value?.events ?? [];
      store.setValue({ ...job, events: [...received, ...job.events.slice(received.length - from)] });
    } catch (error) {
      if ((error as RouteError).code === 'disconnected' || !store.value || !isJobActive(store.value)) return;
      const message = 'The server stopped before this finished.';
      const lostError = { code: 'job-lost', message, hint: 'Start it again.' };
      store.setValue({ ...store.value, status: 'failed', question: undefined, error: lostError });
    }
  });
  trackedJobs.set(id, { store, refresh });
  refresh();
  return { store, refresh };
}

function updateSummary(job: Job): void {
  const index = summaries.value.findIndex(({ id }) => id === job.id);
  summaries.setValue(index < 0 ? [...summaries.value, job] : summaries.value.with(index, job));
}

function appendEvent(id: string, index: number, event: unknown): void {
  const { progress } = event as Pick<Job, 'progress'>;
  const summary = summaries.value.find((job) => job.id === id);
  if (summary && progress) updateSummary({ ...summary, progress });
  const tracked = trackedJobs.get(id);
  const job = tracked?.store.value;
  if (!job || index > job.events.length) tracked?.refresh();
  else if (index === job.events.length) {
    const events = [...job.events, event];
    tracked.store.setValue({ ...job, events, eventCount: events.length, progress: progress ?? job.progress });
  }
}

addServerListener((event) => {
  if (event.type === 'job-event') appendEvent(event.jobId, event.index, event.event);
  if (event.type === 'job') {
    updateSummary(event.job);
    trackedJobs.get(event.job.id)?.refresh();
  }
  if (event.type === 'hello') {
    summaries.setValue(event.jobs);
    for (const { store, refresh } of trackedJobs.values())
      if (!store.value || isJobActive(store.value)) refresh();
  }
});
