import * as z from 'zod';

// Schemas shared by all suite readers. Each accepts the common alternative spellings of its value.

/** Coerces numbers and booleans to strings, because YAML parses `42` and `true` as those types. */
export const textSchema = z.preprocess(
  (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
  z.string({
    error: (issue) =>
      issue.input == null ? undefined : 'expected text; quote it if it contains ": " or brackets',
  }),
);

export const nonEmptyTextSchema = textSchema.refine((value) => value.trim() !== '', 'must not be empty');

export const numberSchema = z.preprocess(
  (value) => (typeof value === 'string' && value.trim() ? Number(value) : value),
  z.number('expected a number'),
);

export const createIntegerSchema = (min: number, max = Number.MAX_SAFE_INTEGER): z.ZodType<number> =>
  numberSchema.pipe(z.int().min(min).max(max));

export const countSchema = createIntegerSchema(0);

export const fractionSchema = z.preprocess(
  (value) => (typeof value === 'string' && value.endsWith('%') ? Number(value.slice(0, -1)) / 100 : value),
  numberSchema.refine(
    (value) => value >= 0 && value <= 1,
    'expected a fraction from 0 to 1, or a percentage such as 90%',
  ),
);

/** Spreadsheets export TRUE and FALSE in the user's locale. */
const TRUE_WORDS =
  `true 1 yes y on enabled wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda
  igaz doğru истина จริง ja oui sí si sim`.split(/\s+/);
const FALSE_WORDS =
  `false 0 no n off disabled falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda
  hamis yanlış yanliş ложь เท็จ nein nee non não`.split(/\s+/);

export const booleanSchema = z.preprocess(
  (value) => (typeof value === 'object' ? value : String(value).trim()),
  z.stringbool({ truthy: TRUE_WORDS, falsy: FALSE_WORDS, error: 'expected true or false' }),
);

/** Also accepts a key with no value, which YAML parses as null. */
export const createOptionalSchema = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  z.preprocess((value) => value ?? undefined, schema.optional());

/** Accepts an array, a single item, or null. */
export function createListSchema<T>(itemSchema: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess((value) => [value ?? []].flat(), z.array(itemSchema));
}

export const textListSchema = createListSchema(nonEmptyTextSchema);

/** A list of tags. As in `--tag`, a comma separates two. */
export const tagsSchema = createListSchema(textSchema).transform((items) =>
  items.flatMap((item) => item.split(',').map((tag) => tag.trim())).filter(Boolean),
);

/** A list without its null items. Each item is paired with its original index, for line lookup. */
export function createIndexedListSchema<T>(itemSchema: z.ZodType<T>): z.ZodType<[number, T][]> {
  return createListSchema(itemSchema.nullable()).transform((items) =>
    items.flatMap((item, index): [number, T][] => (item === null ? [] : [[index, item]])),
  );
}

/** Whether `path` is relative and has no `..` segment. */
export const isContainedPath = (path: string): boolean => !/^([\\/~]|\w:)|(^|[\\/])\.\.([\\/]|$)/.test(path);

export const filePathSchema = z
  .string()
  .refine(
    (path) => isContainedPath(path) && !/(^|\/)\.?$/.test(path),
    'expected the relative path of a file, without ".."',
  );

/** `Should Trigger`, `should-trigger` and `shouldTrigger` are all `should_trigger`. */
export function toSnakeCase(name: string): string {
  return name
    .trim()
    .replace(/[\s-]+|(?<=[a-z])(?=[A-Z])/g, '_')
    .toLowerCase();
}

export function toSnakeCaseKeys(record: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [toSnakeCase(key), value]));
}
