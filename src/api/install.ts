import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { usesThclawsSyntax } from '../authoring/fields.ts';
import type { Diagnostic } from '../runtime/errors.ts';
import { omitAgentCopies } from '../runtime/install/bundle.ts';
import { type Installation, type InstallRequest, installSource } from '../runtime/install/install.ts';
import { listStores } from '../runtime/install/locations.ts';
import { previewSource } from '../runtime/install/preview.ts';
import { createInstallContext, type StoreOptions } from '../runtime/install/store.ts';
import { discoverSkills } from '../runtime/skills/discover.ts';
import { scanSkills } from '../runtime/skills/scan.ts';
import type { Operation } from './context.ts';

export type InstallInput = StoreOptions & InstallRequest;

export interface InstallResult extends Installation {
  /** The installed skills whose SKILL.md has a `name` other than the directory's. */
  nameMismatches: { directoryName: string; name: string }[];
  /** Includes each case where a new skill shadows another, or is shadowed. */
  diagnostics: Diagnostic[];
}

export interface SourceListing {
  location: string;
  commit?: string;
  skills: { name: string; description: string; subpath: string }[];
  /** The skills that are omitted for `metadata.internal`. */
  internalNames: string[];
}

/** `skill install SOURCE`. Without `agents`, it installs for the built-in agent. */
export const installSkills: Operation<InstallInput, InstallResult> = async (input, context) => {
  const options: StoreOptions = { ...input, agents: input.agents?.length ? input.agents : ['builtin'] };
  const stores = listStores(options, context.host);
  const installation = await installSource(input, stores, createInstallContext(options, context));
  const found = await discoverSkills(context.host);
  const installed = installation.stores.flatMap(({ root, installed }) =>
    installed.map(({ name }) => ({ directoryName: name, prefix: join(root, name, '/') })),
  );
  const hasOtherAgent = stores.some(({ agent }) => agent !== 'builtin');
  for (const name of hasOtherAgent
    ? new Set(installed.flatMap(({ prefix }) => findThclawsOnlySkill(prefix)))
    : [])
    context.emitWarning(
      `'${name}' uses {skill_dir} or whenToUse, which other agents do not read. To convert it, install it without --agent, then run \`skillgauge export\` on it.`,
    );
  const nameMismatches = installed.flatMap(({ directoryName, prefix }) => {
    const realPath = realpathSync.native(prefix);
    const name = found.skills.find(({ dir }) => dir === realPath)?.name;
    return name && name !== directoryName ? { directoryName, name } : [];
  });
  const diagnostics = found.diagnostics.filter(({ file, message }) => {
    const subject = installed.find(({ prefix }) => file.startsWith(prefix));
    const other = installed.find(({ prefix }) => message.includes(prefix));
    // The copies of one skill for several agents shadow each other.
    const isOwnCopy = subject !== other && subject?.directoryName === other?.directoryName;
    return (subject || other) && !isOwnCopy;
  });
  return { ...installation, nameMismatches, diagnostics };
};

/** The name of the skill in `directory`, if it needs conversion for other agents. */
function findThclawsOnlySkill(directory: string): string[] {
  return scanSkills(directory, 'path', new Set(), 0)
    .skills.filter(usesThclawsSyntax)
    .map(({ name }) => name);
}

/** `skill install SOURCE --list`: the skills that would be installed. It writes nothing in the project. */
export const listSourceSkills: Operation<InstallInput, SourceListing> = async (input, context) => {
  const preview = await previewSource(input.source, input.skills ?? [], createInstallContext(input, context));
  const skills = omitAgentCopies(preview.skills).map(({ skill: { name, description }, subpath }) => ({
    name,
    description,
    subpath,
  }));
  return { ...preview, skills };
};
