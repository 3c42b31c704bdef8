import * as z from 'zod';
import { defineCall } from '../route.ts';

const path = z.string().min(1);

export const fileRoutes = {
  readFile: defineCall(z.object({ path }), async (input, context) =>
    (await import('../../api/files.ts')).readProjectFile(input, context),
  ),
  writeFile: defineCall(
    z.object({ path, text: z.string(), version: z.string().nullable() }),
    async (input, context) => (await import('../../api/files.ts')).writeProjectFile(input, context),
  ),
};
