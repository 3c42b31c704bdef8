import { resolve } from 'node:path';
import * as z from 'zod';
import type { Tuning } from '../../authoring/tune/tune.ts';
import { type CallContext, defineCall, defineJob } from '../route.ts';

const skillSchema = z.object({ path: z.string().regex(/(^|[\\/])skill\.md$/i, 'must name a SKILL.md') });
const draftSchema = skillSchema.extend({ text: z.string() });
const tuningSchema = skillSchema.extend({
  models: z.array(z.string()).min(1),
  writer: z.string().optional(),
  only: z.enum(['trigger', 'follow']).optional(),
  judge: z.string().optional(),
  maxCost: z.number().nonnegative().optional(),
});

/** Returns `input` with an absolute `path`, which is also its `target`. Throws if the page may not access it. */
async function confinePath<Input extends { path: string }>(input: Input, { host }: CallContext) {
  const { resolveAllowedPath } = await import('../../api/file-access.ts');
  await resolveAllowedPath(input.path, host);
  const path = resolve(host.cwd, input.path);
  return { ...input, path, target: path };
}

export const skillRoutes = {
  readSkillOutline: defineCall(skillSchema, async (input, context) =>
    (await import('../../api/skill-outline.ts')).readSkillOutline(await confinePath(input, context)),
  ),
  lintDraft: defineCall(draftSchema.extend({ cacheKey: z.string() }), async (input, context) =>
    (await import('../../api/lint-draft.ts')).lintDraft(await confinePath(input, context), context),
  ),
  fixDraft: defineCall(
    draftSchema.extend({ finding: z.object({ line: z.number(), message: z.string() }).optional() }),
    async (input, context) =>
      (await import('../../api/lint-draft.ts')).fixDraft(await confinePath(input, context), context),
  ),
  readSkillVerdicts: defineCall(
    skillSchema.extend({ startedBefore: z.number().optional() }),
    async (input, context) =>
      (await import('../../api/skill-verdicts.ts')).readSkillVerdicts(
        await confinePath(input, context),
        context,
      ),
  ),
  readSkillTrials: defineCall(
    skillSchema.extend({
      run: z.string().min(1),
      model: z.string(),
      verdict: z.union([z.enum(['fires', 'falseFires', 'follows']), z.number()]).optional(),
      trial: z.string().optional(),
    }),
    async (input, context) =>
      (await import('../../api/skill-trials.ts')).readSkillTrials(await confinePath(input, context), context),
  ),
  previewTuning: defineCall(tuningSchema, async (input, context) =>
    (await import('../../api/tune-preview.ts')).previewTuning(await confinePath(input, context), context),
  ),
  tuneSkill: defineJob(tuningSchema, async (input, context) => {
    const { tuneSkill } = await import('../../api/tune.ts');
    const { estimateTuningCost } = await import('../../api/tune-preview.ts');
    const settings = await confinePath(input, context);
    await context.confirmCost(() => estimateTuningCost(settings, context));
    const { id, tuning, error } = await tuneSkill(settings, context);
    if (error) throw error;
    return { id, tuning: tuning as Tuning };
  }),
  findPendingCandidate: defineCall(skillSchema, async (input, context) =>
    (await import('../../api/tune.ts')).findPendingCandidate(await confinePath(input, context), context),
  ),
  rejectCandidate: defineCall(skillSchema.extend({ id: z.string() }), async (input, context) =>
    (await import('../../api/tune.ts')).rejectCandidate(await confinePath(input, context), context),
  ),
};
