import * as z from 'zod';
import { parseSimpleCommands } from '../../runtime/shell.ts';
import type { ReadingOverride } from '../data/case.ts';
import { COMMAND_CLASSES } from '../instructions/instruction.ts';
import { createObjectSchema } from './document.ts';
import {
  booleanSchema,
  createIndexedListSchema,
  createIntegerSchema,
  createListSchema,
  nonEmptyTextSchema,
} from './values.ts';

const commandsSchema = createListSchema(
  nonEmptyTextSchema.refine(
    (text) => parseSimpleCommands(text).length === 1,
    'expected one simple command; use a list for several',
  ),
).refine((commands) => commands.length > 0, 'a value is missing');

const selectorFields = {
  step: createIntegerSchema(1).optional(),
  line: createIntegerSchema(1).optional(),
  command: commandsSchema.optional(),
};

const hasOneLocation = ({ step, line }: { step?: number; line?: number }): boolean => !step !== !line;
const LOCATION_MESSAGE = 'expected either "step" or "line"';

/** A suite's `reading`. */
export const readingSchema = createIndexedListSchema(
  createObjectSchema({
    ...selectorFields,
    add: commandsSchema.optional(),
    class: z.enum(COMMAND_CLASSES).optional(),
  })
    .refine(hasOneLocation, LOCATION_MESSAGE)
    .refine((entry) => entry.add ?? entry.class, 'expected "class" or "add"')
    .refine((entry) => !(entry.add && entry.command), '"add" cannot be combined with "command"'),
);

/** A case's `conditions`. */
export const conditionsSchema = createIndexedListSchema(
  createObjectSchema({ ...selectorFields, holds: booleanSchema }).refine(hasOneLocation, LOCATION_MESSAGE),
);

type Entry = Partial<z.infer<typeof readingSchema>[number][1] & { holds: boolean }>;

/** `getLine` returns the suite line of the entry at an index. */
export function toReadingOverrides(
  entries: [number, Entry][] = [],
  getLine: (index: number) => number,
): ReadingOverride[] {
  return entries.map(([index, { command, class: duty, ...entry }]) => ({
    ...entry,
    commands: command,
    duty,
    suiteLine: getLine(index),
  }));
}
