import * as z from 'zod';
import type { PlaygroundEvent } from '../../api/playground.ts';

import { defineCall, defineJob, type JobContext } from '../route.ts';

const importPlayground = () => import('../../api/playground.ts');
/** A path would reach a skill outside the allowed directories. */
const skillNameSchema = z.string().regex(/^(?!\.\.?$|.*\.md$)[^\\/]+$/is, 'must be a skill name, not a path');

export const playgroundRoutes = {
  listPlaygroundSkills: defineCall(z.object({}), async (_input, { host }) =>
    (await (await importPlayground()).listOfferedSkills(host)).map(({ name }) => name),
  ),

  runPlayground: defineJob(
    z.object({
      prompt: z.string(),
      models: z.array(z.string()).min(1).max(50),
      skill: skillNameSchema.optional(),
    }),
    async (input, context: JobContext<PlaygroundEvent>) => {
      const { estimatePlayground, runPlayground } = await importPlayground();
      await context.confirmCost(() => estimatePlayground(input, context));
      await runPlayground(input, { ...context, createContext: context.server.createContext });
    },
  ),

  savePlaygroundCase: defineCall(
    z.object({
      prompt: z.string(),
      skillName: skillNameSchema,
      loadedSkills: z.array(z.string()),
      not: z.boolean().optional(),
      contains: z.string().optional(),
      judge: z.string().optional(),
    }),
    async (input, context) => (await importPlayground()).savePlaygroundCase(input, context),
  ),
};
