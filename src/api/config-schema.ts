import * as z from 'zod';
import { createObjectSchema } from '../eval/suite/document.ts';
import { suiteSchema } from '../eval/suite/native.ts';
import {
  booleanSchema,
  createListSchema,
  nonEmptyTextSchema,
  numberSchema,
  textSchema,
} from '../eval/suite/values.ts';
import { AGENT_NAMES } from '../runtime/agents/names.ts';
import type { InputError } from '../runtime/errors.ts';
import { parseModelId } from '../runtime/models/ids.ts';

const modelIdSchema = nonEmptyTextSchema.superRefine((id, context) => {
  try {
    parseModelId(id);
  } catch (error) {
    context.addIssue(`${(error as InputError).message} ${(error as InputError).hint}`);
  }
});
const usdSchema = numberSchema.pipe(z.number().min(0));
const levelSchema = z.preprocess(
  (value) =>
    value === false
      ? 'off'
      : String(value)
          .toLowerCase()
          .replace(/^warn$/, 'warning'),
  z.enum(['off', 'info', 'warning', 'error']),
);
const priceSchema = createObjectSchema({
  input: usdSchema,
  output: usdSchema,
  cache_read: usdSchema.optional(),
  cache_write: usdSchema.optional(),
});

export const configSchema = createObjectSchema({
  $schema: textSchema,
  models: createListSchema(modelIdSchema),
  agents: createListSchema(z.enum(AGENT_NAMES)),
  judge: modelIdSchema,
  only: z.enum(['trigger', 'follow']),
  require_suites: booleanSchema,
  repeats: suiteSchema.shape.repeats,
  thresholds: suiteSchema.shape.thresholds,
  prices: z.record(z.string(), priceSchema).nullable(),
  lint: createObjectSchema({ rules: z.record(z.string(), levelSchema).nullish() }).nullable(),
}).partial();
