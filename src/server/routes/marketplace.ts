import * as z from 'zod';
import { AGENT_NAMES } from '../../runtime/agents/names.ts';
import { defineCall, defineJob } from '../route.ts';

/** A marketplace name, URL or path, as for `skill install`. */
const source = z.string().trim().min(1);
const names = z.array(z.string().min(1)).min(1);
const store = {
  user: z.boolean(),
  agents: z.array(z.enum(AGENT_NAMES)).optional(),
  force: z.boolean().optional(),
};

export const marketplaceRoutes = {
  listMarketplace: defineCall(z.object({ refresh: z.boolean().optional() }), async (input, context) =>
    (await import('../../api/marketplace.ts')).listMarketplace(input, context),
  ),
  searchMarketplace: defineCall(z.object({ query: z.string() }), async (input, context) =>
    (await import('../../api/marketplace.ts')).searchMarketplace(input, context),
  ),
  readSource: defineCall(z.object({ source }), async (input, context) =>
    (await import('../../api/read-source.ts')).readSource(input, context),
  ),
  checkCollisions: defineJob(z.object({ source, models: names }), async (input, context) => {
    const { estimateSkillCheck } = await import('../../api/cost-estimate.ts');
    await context.confirmCost(() => estimateSkillCheck(input, context));
    const { checkSkillSource } = await import('../../api/skill-check.ts');
    const { omitTranscripts } = await import('../../api/live-eval.ts');
    const { run, summary, ...result } = await checkSkillSource(input, omitTranscripts(context));
    return result;
  }),
  installSkills: defineJob(
    z.object({ source, ...store, name: z.string().optional(), skills: names.optional() }),
    async (input, context) => (await import('../../api/install.ts')).installSkills(input, context),
  ),
  listInstalledSkills: defineCall(z.object({ user: z.boolean() }), async (input, context) =>
    (await import('../../api/installed.ts')).listInstalledSkills(input, context),
  ),
  findOutdatedSkills: defineCall(z.object({ user: z.boolean() }), async (input, context) =>
    (await import('../../api/installed.ts')).findOutdatedSkills(input, context),
  ),
  previewUpdate: defineCall(z.object({ names, ...store }), async (input, context) =>
    (await import('../../api/installed.ts')).updateSkills({ ...input, dryRun: true }, context),
  ),
  updateSkills: defineJob(z.object({ names, ...store }), async (input, context) =>
    (await import('../../api/installed.ts')).updateSkills(input, context),
  ),
  removeSkills: defineJob(z.object({ names, ...store }), async (input, context) =>
    (await import('../../api/installed.ts')).removeSkills(input, context),
  ),
};
