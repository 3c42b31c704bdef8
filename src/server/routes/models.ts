import * as z from 'zod';
import { defineCall } from '../route.ts';

export const modelRoutes = {
  listModelChoices: defineCall(z.object({ ids: z.array(z.string()) }), async (input, context) =>
    (await import('../../api/model-choices.ts')).listModelChoices(input, context),
  ),
  getDefaultModels: defineCall(z.object({ isChat: z.boolean() }), async (input, context) =>
    (await import('../../api/model-choices.ts')).getDefaultModels(input, context),
  ),
};
