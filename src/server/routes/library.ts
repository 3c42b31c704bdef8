import * as z from 'zod';
import { defineCall } from '../route.ts';

const noInput = z.object({});
const newSkillSchema = z.object({
  name: z.string(),
  description: z.string(),
  template: z.enum(['prompt', 'script', 'workflow']),
  examples: z.array(z.string()),
});

export const libraryRoutes = {
  listLibrarySkills: defineCall(noInput, async (input, context) =>
    (await import('../../api/library.ts')).listLibrarySkills(input, context),
  ),
  checkLibrary: defineCall(noInput, async (input, context) =>
    (await import('../../api/library.ts')).checkLibrary(input, context),
  ),
  readLibraryRates: defineCall(noInput, async (input, context) =>
    (await import('../../api/library-rates.ts')).readLibraryRates(input, context),
  ),
  listSkillTemplates: defineCall(noInput, async () => (await import('../../api/new.ts')).listTemplates()),
  createSkill: defineCall(newSkillSchema, async (input, context) =>
    (await import('../../api/new.ts')).createSkill(input, context),
  ),
};
