import { join } from 'node:path';
import { InputError } from '../errors.ts';
import { redactUrl } from '../redact.ts';
import { PLUGIN_ROOT_PLACEHOLDER } from '../skills/plugin-root.ts';
import type { BundleSkill } from './bundle.ts';
import { toCandidate, toRecordedSource, withSourceTree } from './fetch.ts';
import type { SkillStore } from './locations.ts';
import { type Lock, readLock } from './lock.ts';
import { assertDirectoryName, isValidDirectoryName } from './names.ts';
import { listLosses } from './replacement.ts';
import { resolveRequest, type Selection, selectSkills } from './selection.ts';
import type { Source } from './source.ts';
import { CONFLICTS, changeStore, getInstallState, type InstallContext, type StoreChange } from './store.ts';
import type { SourceTree } from './tree.ts';
import { unpackSkills } from './unpack.ts';

export interface InstallRequest {
  source: string;
  /** Renames a single skill. */
  name?: string;
  /** Selects these skills of a bundle. */
  skills?: string[];
}

export interface StoreInstallation {
  /** The skills directory. */
  root: string;
  /** `name` is the directory's. `losses` is set if it was replaced: lines that name the lost files and the backup. */
  installed: { name: string; losses?: string[] }[];
  /** One reason for each skill that was not installed. */
  skipped: string[];
}

export interface Installation extends Pick<Selection, 'internalNames'> {
  /** Its `location` has no credentials. */
  source: Source;
  zipBytes?: number;
  /** Whether the skills are in subdirectories of the requested path. */
  isBundle: boolean;
  /** At least one has an installed skill: `installSource` throws otherwise. */
  stores: StoreInstallation[];
}

type SourceSkill = StoreChange & { subpath: string };

/** Fetches the source once, and installs the selected skills in each of `stores`. */
export async function installSource(
  { source: specifier, name: customName, skills: skillNames = [] }: InstallRequest,
  stores: SkillStore[],
  context: InstallContext,
): Promise<Installation> {
  if (customName !== undefined) assertDirectoryName(customName);
  const request = await resolveRequest(specifier, skillNames, context);
  const requestedName = customName ?? request.catalogueName;
  // An invalid lock file or an existing install fails before the download.
  const states = stores.map((store) => {
    const lock = readLock(store.lockFile);
    return requestedName && getInstallState(store, requestedName, lock);
  });
  if (!context.force && states.every((state) => state === 'intact'))
    throw createSkippedError([`'${requestedName}' ${CONFLICTS.intact}`]);

  const { skills, ...summary } = await withSourceTree(request.source, context, async (tree) => {
    const { skills: selected, internalNames } = await selectSkills(tree, request, context);
    if (selected.length === 0) {
      const message = `Nothing was installed: ${describeInternalSkills(internalNames)}`;
      throw new InputError('nothing-installed', message);
    }
    const skills = await createChanges(tree, selected, customName, context);
    const isBundle = request.skillNames.length !== 1 && skills[0]?.subpath !== (tree.source.subpath ?? '');
    const source = { ...tree.source, location: redactUrl(tree.source.location) };
    return { source, zipBytes: tree.zipBytes, isBundle, internalNames, skills };
  });

  const results = await Array.fromAsync(stores, async (store): Promise<StoreInstallation> => {
    const storeContext = { ...context, store };
    context.signal?.throwIfAborted();
    const { changes, skipped, losses } = await changeStore(storeContext, (lock) =>
      planInstall(skills, lock, storeContext),
    );
    return {
      root: store.root,
      installed: changes.map(({ name }) => ({ name, losses: losses.get(name) })),
      skipped,
    };
  });
  if (results.every(({ installed }) => installed.length === 0))
    throw createSkippedError([...new Set(results.flatMap(({ skipped }) => skipped))]);
  return { ...summary, stores: results };
}

export function describeInternalSkills(names: string[]): string {
  return `${names.map((name) => `'${name}'`).join(', ')} ${names.length === 1 ? 'is' : 'are'} marked internal. Pass --skill NAME, or set INSTALL_INTERNAL_SKILLS=1.`;
}

async function createChanges(
  tree: SourceTree,
  selected: BundleSkill[],
  customName: string | undefined,
  context: InstallContext,
): Promise<SourceSkill[]> {
  const subpaths = selected.map(({ subpath }) => subpath);
  if (customName && subpaths.length > 1) {
    const message = `The name "${customName}" applies to one skill, but the source contains ${subpaths.length}.`;
    const hint = `Omit the name, or select one skill with --skill, or by ending the source with #${tree.source.ref ?? ''}:${subpaths[0]}`;
    throw new InputError('name-for-bundle', message, hint);
  }
  const source = toRecordedSource(tree.source, context);
  return (await unpackSkills(tree, subpaths, context)).map(({ subpath, files }, index) => {
    const { skill, directoryName, bundlePath } = selected[index] as BundleSkill;
    if (
      skill.body.includes(PLUGIN_ROOT_PLACEHOLDER) &&
      !files.some(({ path }) => path.startsWith('.claude-plugin/'))
    )
      context.emitWarning(
        `'${directoryName}' refers to ${PLUGIN_ROOT_PLACEHOLDER}, but the other files of its plugin are not installed.`,
      );
    const candidate = toCandidate(
      tree,
      { source, subpath, bundlePath: bundlePath || (subpath && '.'), files },
      customName,
    );
    return { name: customName ?? directoryName, subpath, candidate };
  });
}

function createSkippedError(reasons: string[]): InputError {
  const hint =
    'To keep both, pass a different name after the source. --force replaces the existing skill, and backs up your files.';
  return new InputError('nothing-installed', `Nothing was installed: ${reasons.join('; ')}.`, hint);
}

function planInstall(skills: SourceSkill[], lock: Lock, context: InstallContext) {
  const changes: StoreChange[] = [];
  const skipped: string[] = [];
  const skillsByName = new Map<string, SourceSkill>();
  for (const skill of skills) {
    const duplicate = skillsByName.get(skill.name.toLowerCase());
    // A repository often contains one identical copy of a skill for each agent.
    if (duplicate && duplicate.candidate?.record.hash === skill.candidate?.record.hash) continue;
    if (!duplicate && skill.candidate) skillsByName.set(skill.name.toLowerCase(), skill);
    const reason = duplicate
      ? `at ${skill.subpath} has the same name as ${duplicate.subpath}`
      : findSkipReason(skill, lock, context);
    if (reason) skipped.push(`'${skill.name}' ${reason}`);
    else changes.push(skill);
  }
  return { changes, skipped };
}

function findSkipReason({ name, candidate }: SourceSkill, lock: Lock, context: InstallContext) {
  if (!isValidDirectoryName(name)) return 'is not a valid directory name';
  if (!candidate) return 'has a SKILL.md that is a broken symbolic link';
  const state = getInstallState(context.store, name, lock);
  if (state === 'absent' || context.force) return undefined;
  const losses = state === 'intact' ? [] : listLosses(join(context.store.root, name), candidate.files);
  if (losses.length > 0) context.emitWarning(`Replacing '${name}' would lose files (${losses.join(', ')}).`);
  return CONFLICTS[state];
}
