import { posix } from 'node:path';
import * as z from 'zod';
import { formatSource, type Source, toGitUrl } from '../install/source.ts';
import { redactUrl } from '../redact.ts';

export const CLAUDE_CATALOGUE_PATH = '.claude-plugin/marketplace.json';

/** Where a plugin of Claude's marketplace.json is, and what its entry declares. */
export interface Plugin {
  name: string;
  /** Its `location` may contain a token. */
  source: Source;
  /** The possible paths of the plugin in `source`. The first that exists applies. */
  directories: string[];
  isMarketplaceRoot: boolean;
  /** Relative to the plugin. Each is a skill, or a directory of skills. */
  skillPaths: string[];
  /** Such as `hooks`. They are never installed. */
  otherComponents: string[];
}

const OTHER_COMPONENTS = ['commands', 'agents', 'hooks', 'mcpServers', 'lspServers', 'outputStyles'];
const UNSUPPORTED_SOURCES: Record<string, string> = {
  npm: 'is an npm package',
  pip: 'is a pip package',
  command: 'is created by a command, and an install runs no code',
};

export const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? '');
const textList = z
  .union([z.string(), z.array(z.string())], 'expected a string or a list of strings')
  .nullish()
  .transform((value) => [value ?? []].flat());
/** A display-only field. A value of another type does not invalidate the entry. */
const displayText = optionalText.catch('');

/** The fields that a catalogue entry shares with plugin.json. */
export const componentsSchema = z.looseObject({ skills: textList });
const sourceSchema = z.object({
  source: z.string(),
  ...{ repo: optionalText, url: optionalText, path: optionalText, package: optionalText },
  ...{ ref: optionalText, sha: optionalText, sha256: optionalText },
});
const pluginSchema = componentsSchema.extend({
  name: z.string().trim().min(1),
  source: z.union([z.string(), sourceSchema], 'expected a path, or an object with a "source" field'),
  ...{ description: displayText, category: displayText, license: displayText },
  ...{ homepage: displayText, repository: displayText },
  ...{ keywords: textList.catch([]), tags: textList.catch([]) },
});

type PluginLocation = Pick<Plugin, 'source' | 'directories' | 'isMarketplaceRoot'>;

export const listOtherComponents = (fields: Record<string, unknown>): string[] =>
  OTHER_COMPONENTS.filter((key) => fields[key]);

/** Converts an item of `plugins` to a catalogue entry. `root` is absent if the file was downloaded on its own. */
export function createPluginSchema(root: Source | undefined, pluginRoot: string) {
  return pluginSchema.transform((fields) => {
    const { name, description, license, homepage, repository, source } = fields;
    const location =
      typeof source === 'string' ? locateRelative(source, root, pluginRoot) : locateExternal(source);
    const otherComponents = listOtherComponents(fields);
    const plugin =
      typeof location === 'string'
        ? undefined
        : { ...location, name, skillPaths: fields.skills, otherComponents };
    const subpath = plugin && posix.join(plugin.source.subpath ?? '', plugin.directories[0] ?? '');
    return {
      ...{ name, description, license, homepage, plugin },
      ...{ license_tier: 'open', short_description: '', source_repo: redactUrl(repository), source_path: '' },
      category: fields.category || 'other',
      keywords: [...fields.keywords, ...fields.tags],
      skillNames: fields.skills
        .map((path) => posix.basename(toPosixPath(path)))
        .filter((skillName) => !['.', 'skills'].includes(skillName)),
      install_url: plugin ? formatSource({ ...plugin.source, subpath: subpath === '.' ? '' : subpath }) : '',
      unsupportedReason: typeof location === 'string' ? location : undefined,
    };
  });
}

const toPosixPath = (path: string): string => posix.join(path.replaceAll('\\', '/'), '.');

/** Returns the reason if the plugin cannot be installed. */
function locateRelative(text: string, root: Source | undefined, pluginRoot: string): PluginLocation | string {
  if (/:\/\/|^[\w.-]+@[\w.-]+:/.test(text))
    return locateExternal(sourceSchema.parse({ source: 'url', url: text }));
  if (!root)
    return `is at ${text} in the marketplace's repository, but the catalogue is a downloaded file. Name the repository as the marketplace`;
  const [path, prefixedPath] = [toPosixPath(text), toPosixPath(`${pluginRoot || '.'}/${text}`)];
  // `metadata.pluginRoot` applies to a bare name. Earlier documentation applied it to every relative path.
  const paths = text.startsWith('.') ? [path, prefixedPath] : [prefixedPath, path];
  const isOutside = (candidate: string): boolean => /^(\/|\.\.(\/|$)|[a-z]:)/i.test(candidate);
  if (isOutside(path) || isOutside(paths[0] as string))
    return `has the source ${text}, which is outside the marketplace`;
  return {
    source: root,
    directories: paths.filter((item) => !isOutside(item)),
    isMarketplaceRoot: paths[0] === '.',
  };
}

/** Returns the reason if the plugin cannot be installed. */
function locateExternal(fields: z.infer<typeof sourceSchema>): PluginLocation | string {
  const { source: type, repo, url, path, ref, sha, sha256 } = fields;
  const placement = { directories: [toPosixPath(path)], isMarketplaceRoot: false };
  if (type === 'archive')
    return /^https?:\/\//i.test(url)
      ? { ...placement, source: { kind: 'zip', location: url, sha256: sha256 || undefined } }
      : 'has an "archive" source whose "url" is not an HTTP(S) URL';
  if (!['github', 'url', 'git-subdir', 'git'].includes(type)) {
    const reason = Object.hasOwn(UNSUPPORTED_SOURCES, type) && UNSUPPORTED_SOURCES[type];
    return `${reason || `has the unknown source type "${type}"`}${fields.package && ` (${fields.package})`}`;
  }
  const location = toGitUrl(type === 'github' ? repo : url);
  if (!location) return `has a "${type}" source with no valid "${type === 'github' ? 'repo' : 'url'}"`;
  return { ...placement, source: { kind: 'git', location, ref: sha || ref || undefined } };
}
