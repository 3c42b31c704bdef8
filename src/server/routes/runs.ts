import * as z from 'zod';
import { defineCall } from '../route.ts';

const MAX_NOTE_LENGTH = 2000;

const name = z.string().min(1);
const pageSchema = z.object({
  run: name,
  against: name.optional(),
  model: name.optional(),
  againstModel: name.optional(),
});

export const runsRoutes = {
  listRunEntries: defineCall(z.object({ all: z.boolean().optional() }), async (input, context) =>
    (await import('../../api/run-index.ts')).listRunEntries(input, context),
  ),
  getRunTotals: defineCall(z.object({ ids: z.array(name) }), async (input, context) =>
    (await import('../../api/run-index.ts')).getRunTotals(input, context),
  ),
  getReportPage: defineCall(pageSchema, async (input, context) =>
    (await import('../../api/run-pages.ts')).getReportPage(input, context),
  ),
  getPageTranscript: defineCall(
    pageSchema.extend({ version: name, index: z.int().min(0) }),
    async (input, context) => (await import('../../api/run-pages.ts')).getPageTranscript(input, context),
  ),
  getSkillHistory: defineCall(z.object({ skill: name }), async (input, context) =>
    (await import('../../api/run-pages.ts')).getSkillHistory(input, context),
  ),
  labelRun: defineCall(z.object({ run: name, label: z.string() }), async ({ run, label }, context) => {
    const directory = (await import('../../api/run-index.ts')).findRunById(run, context.host);
    return (await import('../../api/manage-runs.ts')).labelRun({ run: directory, label }, context);
  }),
  removeLabel: defineCall(z.object({ label: name }), async (input, context) =>
    (await import('../../api/manage-runs.ts')).removeLabel(input, context),
  ),
  saveReview: defineCall(
    z.object({
      run: name,
      trialKey: name,
      transcript: name,
      kind: z.enum(['check', 'instruction']),
      statement: name,
      verdict: z.enum(['pass', 'fail', 'inapplicable']).nullable(),
      note: z.string().max(MAX_NOTE_LENGTH).optional(),
    }),
    async (input, context) => (await import('../../api/review.ts')).saveReview(input, context),
  ),
};
