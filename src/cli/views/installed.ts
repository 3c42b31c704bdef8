import type { AvailableBundle, InstalledSkill, OutdatedResult } from '../../api/installed.ts';
import { formatSource } from '../../runtime/install/source.ts';
import { joinLines } from '../../runtime/text.ts';
import type { Io } from '../io.ts';
import { formatDisplayPath } from './diagnostics.ts';
import { formatTable } from './table.ts';

const STATE_LABELS = { intact: '', edited: 'edited', absent: 'missing', unmanaged: 'replaced' };

export const getCommandPrefix = ({ inChat }: Io): string => (inChat ? '/skill' : 'skillgauge skill');

/** Quotes `text` for a command that the user may paste into a shell. */
export const quoteArgument = (text: string): string =>
  /^[\w./][\w./:@#+-]*$/.test(text) ? text : `'${joinLines(text).replaceAll("'", `'\\''`)}'`;

/** Empty for the default store. */
export function formatStoreSuffix({ root, agent }: Pick<InstalledSkill, 'root' | 'agent'>, io: Io): string {
  return agent === 'builtin' ? '' : ` in ${formatDisplayPath(root, io)}`;
}

const abbreviateCommit = (commit = '-'): string => commit.slice(0, 7);
const formatRecordedSource = (skill: InstalledSkill): string =>
  joinLines(formatSource({ ...skill, location: skill.source }));

export function formatInstalledSkills(skills: InstalledSkill[], io: Io): string {
  const rows = skills.map((skill) => [
    skill.name,
    formatDisplayPath(skill.root, io),
    formatRecordedSource(skill),
    abbreviateCommit(skill.commit),
    STATE_LABELS[skill.state],
  ]);
  return formatTable([['skill', 'directory', 'source', 'commit', ''], ...rows]);
}

export function formatOutdatedSkills(skills: OutdatedResult['outdated'], io: Io): string {
  const rows = skills.map((skill) => [
    skill.name,
    formatDisplayPath(skill.root, io),
    abbreviateCommit(skill.commit),
    abbreviateCommit(skill.latestCommit ?? 'changed'),
    formatRecordedSource(skill),
    [STATE_LABELS[skill.state], skill.movedTo && `moved to ${skill.movedTo}`].filter(Boolean).join(', '),
  ]);
  return formatTable([['skill', 'directory', 'installed', 'latest', 'source', ''], ...rows]);
}

export function formatAvailableBundle(
  { source, names, agent }: AvailableBundle,
  user: boolean,
  io: Io,
): string {
  const args = [
    source,
    ...names.flatMap((name) => ['--skill', name]),
    ...(agent === 'builtin' ? [] : ['--agent', agent]),
    ...(user ? ['--user'] : []),
  ].map((argument) => (/^--[a-z]+$/.test(argument) ? argument : quoteArgument(argument)));
  return [
    `  not installed from ${source}: ${names.join(', ')}`,
    `    install with: ${getCommandPrefix(io)} install ${args.join(' ')}`,
  ].join('\n');
}
