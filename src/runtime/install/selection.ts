import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { InputError } from '../errors.ts';
import { getCatalogueEntry, getUninstallableReason } from '../marketplace/catalogue.ts';
import type { Plugin } from '../marketplace/claude.ts';
import { loadCatalogue } from '../marketplace/load.ts';
import { redactUrl } from '../redact.ts';
import { formatSuggestion } from '../suggest.ts';
import { truncateLine } from '../text.ts';
import {
  type BundleSkill,
  createNoSkillError,
  filterSkillsByName,
  isInternalSkill,
  listSkillSubpaths,
  readBundleSkills,
} from './bundle.ts';
import { toDirectoryName } from './names.ts';
import { findPluginBundles } from './plugin.ts';
import { isBareName, parseSource, type Source } from './source.ts';
import type { InstallContext } from './store.ts';
import type { SourceTree } from './tree.ts';

/** A source, and which of its skills to install. */
export interface SourceRequest {
  source: Source;
  /** Empty for every member of a bundle. */
  skillNames: string[];
  /** The directory name for the single skill of a catalogue entry. */
  catalogueName?: string;
  plugin?: Plugin;
}

export interface Selection {
  skills: BundleSkill[];
  /** The names of the members that are omitted for `metadata.internal`. */
  internalNames: string[];
}

/** A bare name resolves to a marketplace entry, else to a subdirectory of `cwd`, else to a skill that a plugin lists. */
export async function resolveRequest(
  specifier: string,
  skillNames: string[],
  context: InstallContext,
): Promise<SourceRequest> {
  const { host } = context;
  const parseRequest = (text: string, cwd = host.cwd): SourceRequest => {
    const { skillName, ...source } = parseSource(text, { ...host, cwd });
    return { source, skillNames: skillName ? [skillName, ...skillNames] : skillNames };
  };
  if (!isBareName(specifier)) return parseRequest(specifier);
  const { entries, directory, source: catalogueName } = await loadCatalogue(context);
  // Claude Code's form is PLUGIN@MARKETPLACE.
  const name = specifier.endsWith(`@${catalogueName}`)
    ? specifier.slice(0, -catalogueName.length - 1)
    : specifier;
  if (name && !entries.some((entry) => entry.name === name) && existsSync(resolve(host.cwd, name)))
    return parseRequest(name);
  const entry = getCatalogueEntry(name, entries);
  const reason = getUninstallableReason(entry);
  if (reason) throw new InputError('not-installable', reason);
  const { plugin } = entry;
  if (plugin)
    return {
      source: plugin.source,
      plugin,
      skillNames: entry.name === name ? skillNames : [name, ...skillNames],
    };
  return { ...parseRequest(entry.install_url, directory), catalogueName: toDirectoryName(entry.name) };
}

/** The skills of `tree` that `request` selects. A skill that is requested by name or by path may be internal. */
export async function selectSkills(
  tree: SourceTree,
  { skillNames, plugin, catalogueName }: SourceRequest,
  context: InstallContext,
): Promise<Selection> {
  const requestedPath = tree.source.subpath ?? '';
  const bundlePaths = plugin ? await findPluginBundles(tree, plugin, context) : [requestedPath];
  const bundlePathsByMember = new Map<string, string>();
  const allSubpaths = new Set<string>();
  for (const bundlePath of bundlePaths) {
    const { members, all } = listSkillSubpaths(tree, bundlePath);
    for (const subpath of members) bundlePathsByMember.getOrInsert(subpath, bundlePath);
    for (const subpath of all) allSubpaths.add(subpath);
  }
  const memberPaths = [...bundlePathsByMember.keys()];
  if (skillNames.length > 0 && allSubpaths.size > 0) {
    const candidates = await readBundleSkills(tree, [...new Set([...memberPaths, ...allSubpaths])]);
    const members = candidates.slice(0, memberPaths.length);
    const matches = skillNames.map((name) => getNamedSkill(name, { members, candidates }, tree, context));
    return {
      skills: [...new Map(matches.map((match) => [match.subpath, match])).values()],
      internalNames: [],
    };
  }
  if (memberPaths.length === 0) throw createNoSkillError(tree, [...allSubpaths]);
  const members = await readBundleSkills(
    tree,
    memberPaths,
    (path) => bundlePathsByMember.get(path) as string,
  );
  const { skills = [], internal = [] } = Object.groupBy(members, ({ skill, subpath }) =>
    subpath !== requestedPath && isInternalSkill(skill, context.host) ? 'internal' : 'skills',
  );
  if (catalogueName && skills.length === 1)
    Object.assign(skills[0] as BundleSkill, { directoryName: catalogueName });
  return { skills, internalNames: [...new Set(internal.map(({ skill }) => skill.name))] };
}

/** Of several skills with `name`, the first member is selected: visible before hidden, then the least deep. */
function getNamedSkill(
  name: string,
  { members, candidates }: Record<'members' | 'candidates', BundleSkill[]>,
  { source }: SourceTree,
  { host, emitWarning }: InstallContext,
): BundleSkill {
  const memberMatches = filterSkillsByName(members, name);
  const [match, ...others] = memberMatches.length > 0 ? memberMatches : filterSkillsByName(candidates, name);
  if (!match) {
    const names = members.filter(({ skill }) => !isInternalSkill(skill, host)).map(({ skill }) => skill.name);
    const message = `${redactUrl(source.location)} has no skill named "${name}".${formatSuggestion(name, names)}`;
    throw new InputError(
      'no-skill',
      message,
      `Its skills: ${truncateLine([...new Set(names)].join(', '), 400)}`,
    );
  }
  for (const { subpath } of others.filter(({ skill }) => skill.source !== match.skill.source))
    emitWarning(
      `${subpath} is also named "${name}", and is skipped. To select it, end the source with #${source.ref ?? ''}:${subpath}`,
    );
  const isNamedByDirectory = posix.basename(match.subpath).toLowerCase() === name.toLowerCase();
  return isNamedByDirectory ? match : { ...match, directoryName: toDirectoryName(name) };
}
