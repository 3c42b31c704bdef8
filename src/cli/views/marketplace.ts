import type { EntryDetails, MarketplaceListing } from '../../api/marketplace.ts';
import { pluralize, truncateLine } from '../../runtime/text.ts';

const DAY_MS = 86_400_000;
const STALE_DAYS = 7;

/** `command` is the prefix for hints: `/skill` in the chat, `skillgauge skill` in a shell. `flags` is their suffix. */
export function formatCatalogue(
  { source, entries, ageMs }: MarketplaceListing,
  command: string,
  flags = '',
): string {
  const days = Math.floor(Math.max(0, ageMs ?? 0) / DAY_MS);
  const age = ageMs === undefined ? '' : `, fetched ${days > 0 ? `${pluralize(days, 'day')} ago` : 'today'}`;
  const categories = Map.groupBy(entries, ({ category }) => category);
  return [
    `marketplace (${toSingleLine(source)}, ${entries.length} ${entries[0]?.skillNames ? 'plugin' : 'skill'}(s)${age})`,
    ...[...categories]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([name, group]) => [`── ${toSingleLine(name)} ──`, ...group.map(formatRow)]),
    `install with: ${command} install <name>${flags}   |   detail: ${command} info <name>${flags}`,
    ...(days >= STALE_DAYS ? [`this copy is stale; refresh with: ${command} marketplace --refresh`] : []),
  ].join('\n');
}

export function formatSearchResults(matches: EntryDetails[], query: string): string {
  const header = `${matches.length} match(es) for '${query}'${matches.length > 0 ? ':' : ''}`;
  return [header, ...matches.map(formatRow)].join('\n');
}

export function formatCatalogueEntry(entry: EntryDetails, command: string, flags = ''): string {
  const { name, description, category, license, license_tier, source_repo, source_path } = entry;
  const fields = {
    name,
    description,
    category,
    license: entry.skillNames ? license : `${license} (${license_tier})`,
    skills: entry.skillNames?.join(', '),
    omitted: entry.otherComponents?.join(', '),
    source: source_repo && source_path ? `${source_repo} (${source_path})` : source_repo,
    homepage: entry.homepage,
    install:
      entry.uninstallableReason ?? `${command} install ${name}${flags} (resolves to ${entry.install_url})`,
  };
  return Object.entries(fields)
    .flatMap(([label, value]) => (value ? `${label}:`.padEnd(13) + toSingleLine(value) : []))
    .join('\n');
}

function formatRow({
  name,
  short_description,
  description,
  license_tier,
  unsupportedReason,
}: EntryDetails): string {
  const sentence = /^.{1,120}?[.!?](?=\s|$)/.exec(toSingleLine(description))?.[0];
  const summary = short_description || sentence || truncateLine(description, 71);
  const tag = unsupportedReason ? ' [not installable]' : license_tier === 'open' ? '' : ` [${license_tier}]`;
  return `  ${toSingleLine(name).padEnd(24)} — ${toSingleLine(summary + tag)}`;
}

/** Prevents a catalogue's text from starting a new line, where it could imitate another field. */
function toSingleLine(text: string): string {
  return truncateLine(text, 2000);
}
