import {
  getMarketplaceEntry,
  listMarketplace,
  type MarketplaceInput,
  searchMarketplace,
} from '../../api/marketplace.ts';
import { redactUrl } from '../../runtime/redact.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { getCommandPrefix, quoteArgument } from '../views/installed.ts';
import { formatCatalogue, formatCatalogueEntry, formatSearchResults } from '../views/marketplace.ts';

type Flags = MarketplaceInput & { json?: boolean; refresh?: boolean };

const formatFlags = ({ marketplace }: Flags): string =>
  marketplace ? ` --marketplace ${quoteArgument(marketplace.replace(/^[^#]*/, redactUrl))}` : '';

export async function runMarketplaceCommand(flags: Flags, io: Io): Promise<void> {
  const catalogue = await runOperation(listMarketplace, flags, io, { signal: io.getInterruptSignal() });
  if (flags.json) io.printJson(catalogue);
  else io.print(formatCatalogue(catalogue, getCommandPrefix(io), formatFlags(flags)));
}

export async function runSearchCommand(query: string, flags: Flags, io: Io): Promise<void> {
  const options = { signal: io.getInterruptSignal() };
  const entries = await runOperation(searchMarketplace, { ...flags, query }, io, options);
  if (flags.json) io.printJson({ entries });
  else io.print(formatSearchResults(entries, query));
}

export async function runInfoCommand(name: string, flags: Flags, io: Io): Promise<void> {
  const options = { signal: io.getInterruptSignal() };
  const entry = await runOperation(getMarketplaceEntry, { ...flags, name }, io, options);
  if (flags.json) io.printJson(entry);
  else io.print(formatCatalogueEntry(entry, getCommandPrefix(io), formatFlags(flags)));
}
