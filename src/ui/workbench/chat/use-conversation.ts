import { useEffect } from 'preact/hooks';
import type { ApprovalPrompt } from '../../../api/conversation.ts';
import type { RouteInput } from '../../../server/routes/index.ts';
import { useQuery } from '../client.ts';
import { isJobActive, useJob, useJobs } from '../jobs.ts';
import { describeActivity } from './entries.ts';

/** The server's log of conversation `id`, continued by the live events of its latest line, from any tab. */
export function useConversation(id: string) {
  const query = useQuery('getChat', { id }, { kinds: ['settings'] });
  const jobs = useJobs().filter(
    ({ kind, input }) => kind === 'sendChatLine' && (input as RouteInput<'sendChatLine'>).id === id,
  );
  const activeJob = jobs.find(isJobActive);
  const latestJob = activeJob ?? jobs.at(-1);
  const liveEvents = useJob<'sendChatLine'>(latestJob?.id)?.events ?? [];
  useEffect(query.refetch, [latestJob?.id, latestJob?.status, latestJob?.question?.id]);

  const events = [...(query.data?.events ?? [])];
  for (const event of liveEvents) if ('index' in event && event.index === events.length) events.push(event);
  const question = activeJob?.question?.kind === 'approval' ? activeJob.question : undefined;
  const approval = question && { questionId: question.id, prompt: question.details as ApprovalPrompt };
  const activity = activeJob?.queueReason?.replace(/\.$/, '') ?? describeActivity(events);
  return { query, events, jobs, activeJob, approval, activity };
}
