import * as z from 'zod';
import { InputError } from '../errors.ts';
import type { Source } from '../install/source.ts';
import { parseJson } from '../json.ts';
import { redactUrl } from '../redact.ts';
import { formatSuggestion } from '../suggest.ts';
import { createPluginSchema, optionalText, type Plugin } from './claude.ts';

const entrySchema = z.object({
  name: z.string().trim().min(1),
  description: z.string(),
  license: z.string(),
  license_tier: z.string(),
  short_description: optionalText,
  category: optionalText.transform((category) => category || 'other'),
  homepage: optionalText,
  install_url: optionalText,
  source_repo: optionalText,
  source_path: optionalText,
});
/** thClaws' format has `schema`, and may have its own `plugins`. Claude's has `plugins` and no `schema`. */
const catalogueSchema = z
  .object({
    schema: z.literal(1).optional(),
    source: optionalText,
    skills: z.array(z.unknown()).default([]),
    name: optionalText.catch(''),
    metadata: z.object({ pluginRoot: optionalText }).nullish(),
    plugins: z.array(z.unknown()).nullish(),
  })
  .refine(({ schema, plugins }) => schema || plugins, {
    path: ['schema'],
    error: 'expected "schema": 1, or the "plugins" list of a Claude marketplace',
  });

export type CatalogueEntry = z.infer<typeof entrySchema> & {
  // Only an entry of Claude's format has these fields.
  plugin?: Plugin;
  keywords?: string[];
  /** The directory names in the entry's `skills`. */
  skillNames?: string[];
  /** Why its source cannot be installed. */
  unsupportedReason?: string;
};

export interface Catalogue {
  /** The catalogue's display name. */
  source: string;
  entries: CatalogueEntry[];
  warnings: string[];
  /** The age of the cached copy, for a catalogue that was downloaded. */
  ageMs?: number;
  /** The base directory for relative sources, if the catalogue is a file. */
  directory?: string;
}

/**
 * Skips an invalid entry with a warning. Throws if every entry is invalid.
 * `root` is the directory or repository against which a plugin's relative source resolves.
 */
export function parseCatalogue(text: string, file: string, root?: Source): Catalogue {
  const fields = parseJson(text, catalogueSchema, { file, code: 'bad-catalogue' });
  const [source, items, itemSchema] = fields.schema
    ? [fields.source, fields.skills, entrySchema]
    : [fields.name, fields.plugins ?? [], createPluginSchema(root, fields.metadata?.pluginRoot ?? '')];
  const entries: CatalogueEntry[] = [];
  const warnings: string[] = [];
  for (const [index, item] of items.entries()) {
    const { data, error } = itemSchema.safeParse(item);
    if (data) entries.push(data);
    const issue = error?.issues[0];
    if (issue)
      warnings.push(`${file}: entry ${index + 1} is skipped: ${[...issue.path, issue.message].join(': ')}`);
  }
  if (entries.length === 0 && warnings[0]) throw new InputError('bad-catalogue', warnings[0]);
  return { source: source || file, entries, warnings };
}

/** The entry called `name`, or else the first plugin that lists a skill of that name. */
export function getCatalogueEntry(name: string, entries: CatalogueEntry[]): CatalogueEntry {
  const names = entries.map((entry) => entry.name);
  const entry = entries[names.indexOf(name)] ?? entries.find(({ skillNames }) => skillNames?.includes(name));
  if (entry) return entry;
  throw new InputError(
    'not-in-marketplace',
    `There is no "${name}" in the marketplace.${formatSuggestion(name, names)}`,
    'Refresh it with `skill marketplace --refresh`, or install from a git URL, owner/repo, a zip or a ./directory.',
  );
}

/** Why `entry` cannot be installed by name, with its upstream URL. Undefined if it can. */
export function getUninstallableReason(entry: CatalogueEntry): string | undefined {
  const { name, license_tier, install_url, homepage, source_repo } = entry;
  if (license_tier === 'open' && install_url) return undefined;
  const cause =
    license_tier === 'open'
      ? (entry.unsupportedReason ?? 'has no install_url')
      : `has license_tier "${license_tier}", and only "open" is installable`;
  const upstream = redactUrl(homepage || install_url || source_repo);
  return `'${name}' ${cause}.${upstream && ` Get it from ${upstream}`}`;
}
