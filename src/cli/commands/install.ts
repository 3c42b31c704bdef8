import { join } from 'node:path';
import { type InstallInput, type InstallResult, installSkills, listSourceSkills } from '../../api/install.ts';
import { InputError } from '../../runtime/errors.ts';
import { describeInternalSkills, type StoreInstallation } from '../../runtime/install/install.ts';
import { pluralize, truncateLine } from '../../runtime/text.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { formatDisplayPath, printDiagnostics } from '../views/diagnostics.ts';

type Flags = InstallInput & { list?: boolean; json?: boolean };

export async function runInstallCommand({ source, ...flags }: Partial<Flags>, io: Io): Promise<void> {
  if (source === undefined) {
    if (flags.list || flags.skills || flags.marketplace)
      throw new InputError('bad-usage', '--list, --skill and --marketplace need a source.');
    return (await import('./installed.ts')).runRestoreCommand(flags, io);
  }
  if (flags.list) return printSourceSkills({ ...flags, source }, io);
  const result = await runOperation(installSkills, { ...flags, source }, io, {
    signal: io.getInterruptSignal(),
  });
  if (flags.json) return io.printJson(result);
  const lines = result.stores.flatMap((store) => [
    formatFetchSummary(result, store, io),
    ...store.installed.flatMap(({ name, losses }) => [
      `${losses ? 'replaced' : 'installed'} skill '${name}' (${result.isBundle ? 'bundle' : 'single'})`,
      ...(losses ?? []).map((line) => `  ${line}`),
    ]),
    ...store.skipped.map((reason) => `skipped: ${reason}`),
  ]);
  if (result.internalNames.length > 0) lines.push(`skipped: ${describeInternalSkills(result.internalNames)}`);
  io.print(lines.map((line) => `  ${line}`).join('\n'));
  for (const { directoryName, name } of result.nameMismatches)
    io.printStderr(`note: '${directoryName}' is invoked as /${name}, the name in its SKILL.md`);
  printDiagnostics(result.diagnostics, io);
  if (io.inChat) io.print('(skill available in this session — no restart needed)');
}

async function printSourceSkills(flags: Flags, io: Io): Promise<void> {
  const listing = await runOperation(listSourceSkills, flags, io, { signal: io.getInterruptSignal() });
  if (flags.json) return io.printJson(listing);
  const { location, skills, internalNames } = listing;
  const rows = skills.map(
    ({ name, description }) => `  ${name.padEnd(24)} — ${truncateLine(description, 120)}`,
  );
  io.print([`${pluralize(skills.length, 'skill')} in ${location}`, ...rows].join('\n'));
  if (internalNames.length > 0)
    io.printStderr(
      `note: ${pluralize(internalNames.length, 'internal skill')} omitted. Set INSTALL_INTERNAL_SKILLS=1 to list all.`,
    );
}

function formatFetchSummary(
  { source, zipBytes, isBundle, stores }: InstallResult,
  { root, installed }: StoreInstallation,
  io: Io,
): string {
  const { location } = source;
  const destination = formatDisplayPath(isBundle ? root : join(root, installed[0]?.name ?? ''), io);
  if (source.kind === 'zip') {
    const verb = /^https?:/i.test(location) ? 'downloaded' : 'read';
    return `${verb} ${location} (${zipBytes} bytes) → extracted${stores.length > 1 ? ` to ${destination}` : ''}`;
  }
  const subpath = source.subpath ? ` (subpath: ${source.subpath})` : '';
  return `${source.kind === 'git' ? 'cloned' : 'copied'} ${location}${subpath} → ${destination}`;
}
