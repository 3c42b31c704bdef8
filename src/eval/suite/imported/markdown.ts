import type * as z from 'zod';
import { readText } from '../../../runtime/text-file.ts';
import { createSuiteError, validateDocument } from '../document.ts';
import { parseYaml } from '../syntax.ts';

/** Returns the frontmatter of `file`, validated by `schema`, with its body. */
export function readMarkdown<T>(file: string, schema: z.ZodType<T>): T & { body: string } {
  const source = readText(file);
  const [header = '', yaml = ''] =
    /^(---[ \t]*\n(?:.*\n)*?)---[ \t]*$/m.exec(source.startsWith('---') ? source : '') ?? [];
  if (source.startsWith('---') && !header)
    throw createSuiteError(file, 1, 'The frontmatter is never closed.');
  const document = parseYaml(file, yaml);
  const frontmatter = validateDocument(schema, { ...document, value: document.value ?? {} });
  return { ...frontmatter, body: source.slice(header.length).trim() };
}
