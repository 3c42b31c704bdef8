import type { Catalogue, CatalogueEntry } from '../runtime/marketplace/catalogue.ts';
import { getCatalogueEntry, getUninstallableReason } from '../runtime/marketplace/catalogue.ts';
import { loadCatalogue } from '../runtime/marketplace/load.ts';
import { redactUrl } from '../runtime/redact.ts';
import type { Operation } from './context.ts';

/** `marketplace` overrides the `marketplaceUrl` setting. */
export type MarketplaceInput = { marketplace?: string };
export type EntryDetails = Omit<CatalogueEntry, 'plugin'> & {
  uninstallableReason?: string;
  /** The components of a plugin, other than skills, that its entry declares. */
  otherComponents?: string[];
};
export type MarketplaceListing = Omit<Catalogue, 'entries'> & { entries: EntryDetails[] };

export const listMarketplace: Operation<
  MarketplaceInput & { refresh?: boolean },
  MarketplaceListing
> = async ({ marketplace, refresh }, context) => {
  const catalogue = await loadCatalogue({ ...context, marketplace }, refresh);
  return { ...catalogue, entries: catalogue.entries.map(describeEntry) };
};

/** Matches come in the order of their field: name, a plugin's skills, description, category, keywords. */
export const searchMarketplace: Operation<MarketplaceInput & { query: string }, EntryDetails[]> = async (
  { marketplace, query },
  context,
) => {
  const { entries } = await listMarketplace({ marketplace }, context);
  const isMatch = (text: string): boolean => text.toLowerCase().includes(query.toLowerCase());
  const matches = (['name', 'skillNames', 'description', 'category', 'keywords'] as const).flatMap((field) =>
    entries.filter((entry) => [entry[field] ?? []].flat().some(isMatch)),
  );
  return [...new Set(matches)];
};

export const getMarketplaceEntry: Operation<MarketplaceInput & { name: string }, EntryDetails> = async (
  { marketplace, name },
  context,
) => describeEntry(getCatalogueEntry(name, (await loadCatalogue({ ...context, marketplace })).entries));

/** Omits the credentials of the entry's source. */
function describeEntry({ plugin, ...entry }: CatalogueEntry): EntryDetails {
  return {
    ...entry,
    homepage: redactUrl(entry.homepage),
    install_url: entry.install_url.replace(/^[^#]*/, redactUrl),
    uninstallableReason: getUninstallableReason(entry),
    otherComponents: plugin?.otherComponents,
  };
}
