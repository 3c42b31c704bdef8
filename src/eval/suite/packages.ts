import type * as z from 'zod';
import {
  type Ecosystem,
  isRegistrySpecifier,
  type PackageSpecifiers,
} from '../../runtime/sandbox/packages/specifiers.ts';
import { createObjectSchema } from './document.ts';
import { createListSchema, textSchema } from './values.ts';

const createSpecifiersSchema = (ecosystem: Ecosystem, example: string): z.ZodType<string[]> =>
  createListSchema(
    textSchema.refine(
      (text) => isRegistrySpecifier(ecosystem, text),
      `expected a registry name with an optional version, such as "${example}", and no option, URL or path`,
    ),
  );

/** A suite's `packages`, sorted and without empty lists. Undefined if it names none. */
export const packagesSchema = createObjectSchema({
  python: createSpecifiersSchema('python', 'pyyaml>=6'),
  npm: createSpecifiersSchema('npm', 'docx@9'),
})
  .partial()
  .transform((packages): PackageSpecifiers | undefined => {
    const entries = Object.entries(packages).filter(([, specifiers]) => specifiers.length > 0);
    if (entries.length === 0) return undefined;
    return Object.fromEntries(entries.map(([name, specifiers]) => [name, [...new Set(specifiers)].sort()]));
  });
