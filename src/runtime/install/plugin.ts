import { posix } from 'node:path';
import { InputError } from '../errors.ts';
import { parseJson } from '../json.ts';
import { componentsSchema, listOtherComponents, type Plugin } from '../marketplace/claude.ts';
import { decodeText } from '../text-file.ts';
import { listSkillSubpaths } from './bundle.ts';
import { normalizeSubpath } from './names.ts';
import { formatSource } from './source.ts';
import type { InstallContext } from './store.ts';
import { type SourceTree, toPrefix } from './tree.ts';

const MANIFEST_PATH = '.claude-plugin/plugin.json';
/** The default location of each component that is not a skill. */
const COMPONENT_PATHS = {
  commands: 'commands/',
  agents: 'agents/',
  hooks: 'hooks/hooks.json',
  mcpServers: '.mcp.json',
  lspServers: '.lsp.json',
  outputStyles: 'output-styles/',
};

/** The directories of `tree` from which Claude Code loads the skills of `plugin`. Warns of its other components. */
export async function findPluginBundles(
  tree: SourceTree,
  plugin: Plugin,
  { emitWarning }: InstallContext,
): Promise<string[]> {
  const hasPrefix = (prefix: string): boolean => tree.entries.some(({ path }) => path.startsWith(prefix));
  const joinPath = (...paths: string[]): string => {
    const path = normalizeSubpath(posix.join(...paths));
    // A zip that has only `skills/` is read without that directory.
    return tree.resolveSubpath?.(path) ?? path;
  };
  const directories = plugin.directories.map((directory) => joinPath(tree.source.subpath ?? '', directory));
  const root = directories.find((directory) => hasPrefix(toPrefix(directory)));
  if (root === undefined) {
    const location = formatSource({ ...tree.source, subpath: directories[0] });
    throw new InputError(
      'no-subpath',
      `The directory of the plugin '${plugin.name}' does not exist: ${location}`,
    );
  }
  const manifest = await readManifest(tree, joinPath(root, MANIFEST_PATH));
  // Entries whose source is the marketplace's root share its `skills` directory, so their lists are complete.
  const isListComplete = plugin.isMarketplaceRoot && root === directories[0] && plugin.skillPaths.length > 0;
  const listedPaths = isListComplete ? plugin.skillPaths : [...plugin.skillPaths, ...manifest.skills];
  const bundlePaths: string[] = [];
  for (const path of listedPaths) {
    const matches = await resolveBundlePath(tree, joinPath(root, path).replace(/\/skill\.md$/i, ''));
    if (matches.length === 0)
      emitWarning(`The plugin '${plugin.name}' lists ${path}, which contains no skill.`);
    bundlePaths.push(...matches);
  }
  if (!isListComplete) bundlePaths.push(...(await resolveBundlePath(tree, joinPath(root, 'skills'))));
  const isSkill = listSkillSubpaths(tree, root).members[0] === root;
  if (!isListComplete && bundlePaths.length === 0 && isSkill) bundlePaths.push(root);

  const defaultComponents = Object.entries(COMPONENT_PATHS)
    .filter(([, path]) => !isSkill && hasPrefix(toPrefix(root) + path))
    .map(([name]) => name);
  const components = new Set([
    ...plugin.otherComponents,
    ...listOtherComponents(manifest),
    ...defaultComponents,
  ]);
  const note =
    components.size > 0 ? `Only skills are installed, not its ${[...components].join(', ')}.` : undefined;
  if (bundlePaths.length === 0)
    throw new InputError('no-skill', `The plugin '${plugin.name}' has no skills.`, note);
  if (note) emitWarning(`'${plugin.name}' is a plugin. ${note}`);
  return bundlePaths;
}

/** Those that contain skills among `directory` and the targets of the symbolic links at it or directly in it. */
async function resolveBundlePath(tree: SourceTree, directory: string): Promise<string[]> {
  const hasSkills = (path: string): boolean => listSkillSubpaths(tree, path).members.length > 0;
  if (listSkillSubpaths(tree, directory).members[0] === directory) return [directory];
  const links = tree.entries.filter(
    ({ kind, path }) => kind === 'link' && [path, posix.dirname(path)].includes(directory || '.'),
  );
  const contents = await tree.read(links);
  // A target outside the source matches no entry.
  const targets = links.map(({ path }, index) => posix.join(path, '..', String(contents[index]), '.'));
  return [directory, ...targets].filter(hasSkills);
}

async function readManifest(tree: SourceTree, file: string) {
  const [bytes] = await tree.read(tree.entries.filter(({ path, kind }) => path === file && kind === 'file'));
  return parseJson(bytes ? decodeText(bytes) : '', componentsSchema, { file, code: 'bad-plugin' });
}
