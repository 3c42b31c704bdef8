import * as z from 'zod';
import { defineCall } from '../route.ts';

const noInput = z.object({});
const overrideSchema = z.object({
  skill: z.string(),
  scope: z.enum(['project', 'user']),
  models: z.array(z.string().trim()),
});

export const settingsRoutes = {
  listProviders: defineCall(noInput, async (input, context) =>
    (await import('../../api/models.ts')).listModels(input, context),
  ),
  listAgentStatuses: defineCall(noInput, async (input, context) =>
    (await import('../../api/agent-status.ts')).listAgentStatuses(input, context),
  ),
  listModelOverrides: defineCall(noInput, async (input, context) =>
    (await import('../../api/settings.ts')).listModelOverrides(input, context),
  ),
  setModelOverride: defineCall(overrideSchema, async (input, context) =>
    (await import('../../api/settings.ts')).setModelOverride(input, context),
  ),
};
