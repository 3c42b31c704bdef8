import * as z from 'zod';
import { defineCall } from '../route.ts';

const id = z.string();

export const jobRoutes = {
  listJobs: defineCall(z.object({}), (_, { server }) => server.jobs.listJobs()),
  getJob: defineCall(z.object({ id, from: z.int().nonnegative().optional() }), (input, { server }) =>
    server.jobs.getJob(input.id, input.from),
  ),
  cancelJob: defineCall(z.object({ id }), (input, { server }) => server.jobs.cancelJob(input.id)),
  answerJob: defineCall(z.object({ id, questionId: id, answer: z.unknown() }), (input, { server }) =>
    server.jobs.answerJob(input.id, input.questionId, input.answer),
  ),
};
