import {
  findOutdatedSkills,
  listInstalledSkills,
  type RecordsInput,
  type RecordsResult,
  removeSkills,
  restoreSkills,
  updateSkills,
} from '../../api/installed.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import {
  formatAvailableBundle,
  formatInstalledSkills,
  formatOutdatedSkills,
  formatStoreSuffix,
} from '../views/installed.ts';

type Flags = RecordsInput & { json?: boolean };

const NO_RECORDS = 'The lock file records no skills.';
const DRY_RUN_VERBS: Record<string, string> = { updated: 'would update', restored: 'would restore' };

export async function runListCommand(flags: Flags, io: Io): Promise<void> {
  const { skills } = await runOperation(listInstalledSkills, flags, io);
  if (flags.json) io.printJson({ skills });
  else io.print(skills.length > 0 ? formatInstalledSkills(skills, io) : NO_RECORDS);
}

export async function runOutdatedCommand(flags: Flags, io: Io): Promise<void> {
  const { exitCode, ...result } = await runOperation(findOutdatedSkills, flags, io, {
    signal: io.getInterruptSignal(),
  });
  if (exitCode !== 0) io.setExitCode(exitCode);
  if (flags.json) return io.printJson(result);
  if (result.outdated.length > 0) io.print(formatOutdatedSkills(result.outdated, io));
  else if (exitCode === 0) io.print('No installed skill is outdated.');
  for (const bundle of result.available) io.print(formatAvailableBundle(bundle, Boolean(flags.user), io));
  for (const skill of result.unchecked)
    io.printStderr(`error: '${skill.name}'${formatStoreSuffix(skill, io)} was not checked: ${skill.reason}`);
}

export async function runRestoreCommand(flags: Flags, io: Io): Promise<void> {
  await printOutcomes(
    await runOperation(restoreSkills, flags, io, { signal: io.getInterruptSignal() }),
    flags,
    io,
  );
}

export async function runUpdateCommand(flags: Flags, io: Io): Promise<void> {
  await printOutcomes(
    await runOperation(updateSkills, flags, io, { signal: io.getInterruptSignal() }),
    flags,
    io,
  );
}

export async function runRemoveCommand(flags: Flags, io: Io): Promise<void> {
  await printOutcomes(
    await runOperation(removeSkills, flags, io, { signal: io.getInterruptSignal() }),
    flags,
    io,
  );
}

async function printOutcomes(
  { exitCode, outcomes, available }: RecordsResult,
  flags: Flags,
  io: Io,
): Promise<void> {
  if (exitCode !== 0) io.setExitCode(exitCode);
  if (flags.json) return io.printJson({ outcomes, available });
  if (outcomes.length === 0) io.print(NO_RECORDS);
  for (const { name, status, reason, losses = [], movedTo, diff, ...store } of outcomes) {
    const subject = `'${name}'${formatStoreSuffix(store, io)}`;
    const verb = flags.dryRun ? DRY_RUN_VERBS[status] : status;
    if (status === 'rejected') io.printStderr(`error: ${subject} was not changed: ${reason}`);
    else if (status === 'current') io.print(`  skill ${subject} is up to date`);
    else io.print(`  ${verb} skill ${subject}${movedTo ? ` (moved to ${movedTo})` : ''}`);
    for (const line of losses) io.print(`    ${line}`);
    if (diff) (await import('../views/edit.ts')).printDiff(diff, io);
  }
  for (const bundle of available) io.print(formatAvailableBundle(bundle, Boolean(flags.user), io));
}
