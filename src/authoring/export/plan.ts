import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createSnapshotReader, type SkillFile } from '../../eval/plan/snapshot.ts';
import { InputError } from '../../runtime/errors.ts';
import { describeExclusions } from '../../runtime/files/exclusion.ts';
import type { Host } from '../../runtime/host.ts';
import { isInside } from '../../runtime/paths.ts';
import { SKILL_FILE, type Skill } from '../../runtime/skills/skill.ts';
import { AGENTS, type AgentName, findDescriptionTag } from '../agents.ts';
import { toSpecName } from '../fields.ts';
import { convertSkill } from './convert.ts';

export interface ExportOptions {
  agents?: AgentName[];
  zip?: boolean;
  out?: string;
  /** Write under the home directory instead of the project. */
  user?: boolean;
  force?: boolean;
}

export interface ExportedCopy {
  path: string;
  name: string;
  /** The original. */
  skill: Skill;
  /** Absent if SKILL.md is not converted. */
  agent?: AgentName;
  files: SkillFile[];
  notes: string[];
  /** Set if `path` existed: the lines that name the user's files that were lost, and their backup. */
  losses?: string[];
}

const MANUAL_ONLY_FILE = {
  path: 'agents/openai.yaml',
  bytes: Buffer.from('policy:\n  allow_implicit_invocation: false\n'),
  mode: 0o644,
};

export const containsSkill = (path: string, { dir }: Skill): boolean =>
  existsSync(path) && isInside(dir, realpathSync.native(path));

/** Each agent with its skills directory. `zip` and `out` are not considered. */
export function listExportRoots({ agents = [], user }: ExportOptions, host: Host): [AgentName, string][] {
  return (agents.length > 0 ? agents : (['claude-code', 'codex'] as const)).map((agent) => [
    agent,
    join(user ? host.home : host.cwd, AGENTS[agent].configDirectories[0] ?? '.agents', 'skills'),
  ]);
}

/** Converts `skill` once for each destination. It writes nothing. */
export function planCopies(skill: Skill, options: ExportOptions, host: Host): ExportedCopy[] {
  const { agents = [], zip, out } = options;
  if (zip || out) {
    if (agents.length > 1)
      throw new InputError('several-agents', '--zip and --out write one copy.', 'Name one agent with --for.');
    const outputPath = resolve(host.cwd, out ?? '');
    const getPath = (name: string): string =>
      zip && /\.zip$/i.test(outputPath) ? outputPath : join(outputPath, zip ? `${name}.zip` : name);
    const copy = planCopy(skill, agents[0] ?? (zip ? undefined : 'codex'), getPath, host);
    // Conversion for an agent appends `whenToUse` to the description.
    const tag = zip && findDescriptionTag(`${skill.description} ${agents[0] ? skill.whenToUse : ''}`);
    if (tag)
      copy.notes.push(
        `Claude's skill upload rejects the tag ${tag} in the description. Remove its angle brackets.`,
      );
    return [copy];
  }
  const copiesByRoot = new Map<string, ExportedCopy>();
  for (const [agent, root] of listExportRoots(options, host)) {
    const getPath = (name: string): string => join(root, name);
    // A default destination that contains the original is skipped.
    if (agents.length === 0 && containsSkill(getPath(toSpecName(skill.name)), skill)) continue;
    // If one root is a symbolic link to the other, it gets the form that every agent reads.
    const realRoot = existsSync(root) ? realpathSync.native(root) : root;
    if ((copiesByRoot.get(realRoot)?.agent ?? 'claude-code') === 'claude-code')
      copiesByRoot.set(realRoot, planCopy(skill, agent, getPath, host));
  }
  return [...copiesByRoot.values()];
}

/** A copy has the files that a trial sees. Without `agent`, SKILL.md is not converted. */
export function planCopy(
  skill: Skill,
  agent: AgentName | undefined,
  getPath: (name: string) => string,
  host: Host,
): ExportedCopy {
  const { name, source, notes } = agent
    ? convertSkill(skill, agent)
    : { name: toSpecName(skill.name) || 'skill', source: skill.source, notes: [] as string[] };
  const path = getPath(name);
  // A skill at the project root would otherwise include its earlier exports.
  const exportPaths = ['.claude/skills', '.agents/skills', `${name}.zip`].map((entry) =>
    join(skill.dir, entry),
  );
  const snapshot = createSnapshotReader([path, ...exportPaths], host)(skill);
  notes.push(...describeExclusions(snapshot.exclusions).map((text) => `Left out ${text}.`));
  const files: SkillFile[] = snapshot.files.map((file) =>
    file.path === SKILL_FILE ? { ...file, bytes: Buffer.from(source) } : file,
  );
  const needsPolicy = agent && agent !== 'claude-code' && skill.manualOnly;
  if (needsPolicy && !files.some((file) => file.path === MANUAL_ONLY_FILE.path)) {
    files.push(MANUAL_ONLY_FILE);
    notes.push(`${MANUAL_ONLY_FILE.path} keeps it manual in Codex. Other agents may load it automatically.`);
  }
  return { path, name, skill, agent, files, notes };
}
