import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import type { Skill } from './skill.ts';

export const PLUGIN_ROOT = 'CLAUDE_PLUGIN_ROOT';
export const PLUGIN_ROOT_PLACEHOLDER = `\${${PLUGIN_ROOT}}`;
/** The subdirectory of a skill at which a trial sees the other files of the skill's plugin. */
export const PLUGIN_COPY_DIRECTORY = '.plugin';

/** `copy`: the plugin's files are in `PLUGIN_COPY_DIRECTORY`. `original`: they are around the skill, as on the host. */
export type PluginLayout = 'copy' | 'original';

/** The nearest directory, from `directory` up, that contains `.claude-plugin`. */
export function findPluginDirectory(directory: string): string | undefined {
  if (existsSync(join(directory, '.claude-plugin'))) return directory;
  return dirname(directory) === directory ? undefined : findPluginDirectory(dirname(directory));
}

/** The directory of the skill's plugin, if the body refers to it. */
export function findReferencedPlugin({ body, dir }: Skill): string | undefined {
  return body.includes(PLUGIN_ROOT_PLACEHOLDER) ? findPluginDirectory(dir) : undefined;
}

const getRelativePath = (from: string, to: string): string => relative(from, to).replaceAll(sep, '/');

/** The path of the plugin directory `root` from the skill's guest directory. */
function getRootPath({ dir }: Skill, root: string, layout: PluginLayout): string {
  return layout === 'copy' && root !== dir ? PLUGIN_COPY_DIRECTORY : getRelativePath(dir, root);
}

/** Returns `skill` with each plugin root placeholder rewritten as a path from `{skill_dir}`. */
export function resolvePluginRoot(skill: Skill, layout: PluginLayout): Skill {
  const root = findReferencedPlugin(skill);
  if (!root) return skill;
  const rootPath = getRootPath(skill, root, layout);
  const body = skill.body
    .replaceAll(`${PLUGIN_ROOT_PLACEHOLDER}/${getRelativePath(root, skill.dir)}/`, '{skill_dir}/')
    .replaceAll(PLUGIN_ROOT_PLACEHOLDER, rootPath ? `{skill_dir}/${rootPath}` : '{skill_dir}');
  return { ...skill, body };
}
