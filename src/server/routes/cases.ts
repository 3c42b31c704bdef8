import * as z from 'zod';
import type { Host } from '../../runtime/host.ts';
import { defineCall } from '../route.ts';

const path = z.string().min(1);
const section = z.enum(['should', 'should_not', 'follow']);
const index = z.int().nonnegative();
const fields = z.object({
  prompt: z.string(),
  name: z.string(),
  instead: z.string(),
  checks: z.array(z.object({ key: z.string(), value: z.string(), index: index.optional() })),
});
const edit = z.discriminatedUnion('action', [
  z.object({ action: z.literal('add'), section, fields }),
  z.object({ action: z.literal('update'), section, index, fields }),
  z.object({ action: z.enum(['move', 'delete']), section, index }),
]);

async function assertAllowedPaths(paths: string[], host: Host): Promise<void> {
  const { resolveAllowedPath } = await import('../../api/file-access.ts');
  for (const allowedPath of paths) await resolveAllowedPath(allowedPath, host);
}

/** `target` is the path of a SKILL.md, and `path` that of a suite. */
export const caseRoutes = {
  listSkillSuites: defineCall(z.object({ target: path }), async (input, context) => {
    await assertAllowedPaths([input.target], context.host);
    return (await import('../../api/suite-table.ts')).listSkillSuites(input, context);
  }),
  inspectSuite: defineCall(z.object({ target: path, path, text: z.string() }), async (input, context) => {
    await assertAllowedPaths([input.target, input.path], context.host);
    return (await import('../../api/suite-table.ts')).inspectSuite(input, context);
  }),
  editSuiteText: defineCall(z.object({ path, text: z.string(), edit }), async (input, context) => {
    await assertAllowedPaths([input.path], context.host);
    return (await import('../../api/suite-table.ts')).editSuiteText(input);
  }),
  listCaseResults: defineCall(z.object({ target: path }), async (input, context) => {
    await assertAllowedPaths([input.target], context.host);
    return (await import('../../api/case-results.ts')).listCaseResults(input, context);
  }),
};
