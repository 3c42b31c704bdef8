import * as z from 'zod';
import type { LiveEvalEvent } from '../../api/live-eval.ts';
import { AGENT_NAMES } from '../../runtime/agents/names.ts';
import { defineJob, type JobContext } from '../route.ts';

export const evalRoutes = {
  /** `target` is the path of a SKILL.md. The ranges of the numbers are validated by the operation. */
  runEval: defineJob(
    z.object({
      target: z.string().min(1),
      models: z.array(z.string()).min(1),
      only: z.enum(['trigger', 'follow']).optional(),
      repeats: z.number().optional(),
      agents: z.array(z.enum(AGENT_NAMES)).optional(),
      judge: z.string().optional(),
      maxCost: z.number().optional(),
      fresh: z.boolean().optional(),
    }),
    async ({ target, ...settings }, context: JobContext<LiveEvalEvent>) => {
      await (await import('../../api/file-access.ts')).resolveAllowedPath(target, context.host);
      const input = { ...settings, targets: [target] };
      const { estimateEval } = await import('../../api/cost-estimate.ts');
      await context.confirmCost(() => estimateEval(input, context));
      return (await import('../../api/live-eval.ts')).runLiveEval(input, context, context.emitJobEvent);
    },
  ),
};
