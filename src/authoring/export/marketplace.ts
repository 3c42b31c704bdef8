import { existsSync, realpathSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import * as z from 'zod';
import { InputError } from '../../runtime/errors.ts';
import { queryGit } from '../../runtime/git-query.ts';
import type { Host } from '../../runtime/host.ts';
import { isInternalSkill } from '../../runtime/install/bundle.ts';
import { parseJson } from '../../runtime/json.ts';
import { parseCatalogue } from '../../runtime/marketplace/catalogue.ts';
import { CLAUDE_CATALOGUE_PATH } from '../../runtime/marketplace/claude.ts';
import { isInside } from '../../runtime/paths.ts';
import { scanSkills } from '../../runtime/skills/scan.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { readText } from '../../runtime/text-file.ts';
import type { FileEdit } from '../edit.ts';
import { toSpecName, usesThclawsSyntax } from '../fields.ts';
import { readMarker } from './marker.ts';
import { containsSkill, type ExportedCopy, planCopy } from './plan.ts';

const fileSchema = z.record(z.string(), z.unknown());
/** The shape of the entries that `planMarketplace` writes, and may therefore update or remove. */
const generatedSchema = z.object({
  name: z.string(),
  source: z.literal('./'),
  strict: z.literal(false),
  skills: z.tuple([z.string()]),
});

/** An entry of that shape is hand-written if its directory, which exists, is not a skill with the entry's name. */
function isGeneratedIn(root: string, plugin: object): boolean {
  const { data } = generatedSchema.safeParse(plugin);
  if (!data) return false;
  const directory = join(root, data.skills[0]);
  const [skill] = scanSkills(directory, 'path', new Set(), 0).skills;
  if (!skill) return !existsSync(directory);
  return toSpecName(skill.name) === data.name;
}

const toRelativePath = (root: string, path: string): string =>
  `./${relative(root, path).replaceAll(sep, '/')}`;

/**
 * Plans `.claude-plugin/marketplace.json` in `host.cwd`, with one plugin for each skill that is neither internal
 * nor covered by a hand-written entry. Claude Code reads neither `whenToUse` nor `{skill_dir}`, so a skill with either is listed by its copy.
 */
export function planMarketplace(skills: Skill[], host: Host): { edit: FileEdit; copies: ExportedCopy[] } {
  const root = realpathSync.native(host.cwd);
  const file = join(host.cwd, CLAUDE_CATALOGUE_PATH);
  const before = existsSync(file) ? readText(file) : undefined;
  const fields = parseJson(before ?? '', fileSchema, { file, code: 'bad-catalogue' });
  const oldPlugins: object[] = Array.isArray(fields.plugins) ? fields.plugins : [];
  const isGenerated = (plugin: object): boolean => isGeneratedIn(root, plugin);
  const written = oldPlugins.filter((plugin) => !isGenerated(plugin));
  const { entries } = parseCatalogue(JSON.stringify({ ...fields, plugins: written }), file, {
    kind: 'folder',
    location: root,
  });
  const coveredPaths = entries.flatMap(({ plugin }) => {
    if (plugin?.source.kind !== 'folder') return [];
    const paths = plugin.isMarketplaceRoot
      ? plugin.skillPaths.length > 0
        ? plugin.skillPaths
        : ['skills']
      : ['.'];
    return plugin.directories.flatMap((directory) => paths.map((path) => join(root, directory, path)));
  });

  const copies: ExportedCopy[] = [];
  const newPlugins = new Map<string, object>();
  for (const skill of skills) {
    if (isInternalSkill(skill, host) || coveredPaths.some((path) => isInside(skill.dir, path))) continue;
    const name = toSpecName(skill.name);
    if (!isInside(skill.dir, root))
      throw new InputError(
        'outside-project',
        `${skill.dir} is outside ${root}, so the marketplace cannot list it.`,
      );
    if (!name || newPlugins.has(name) || entries.some((entry) => entry.name === name))
      throw new InputError(
        'bad-name',
        `${skill.file} needs a unique name to be listed in ${file}.`,
        'Rename it.',
      );
    const copyPath = join(host.cwd, '.claude/skills', name);
    const copy =
      usesThclawsSyntax(skill) &&
      !containsSkill(copyPath, skill) &&
      planCopy(skill, 'claude-code', () => copyPath, host);
    if (copy) copies.push(copy);
    const path = copy ? toRelativePath(host.cwd, copyPath) : toRelativePath(root, skill.dir);
    newPlugins.set(name, {
      name,
      description: skill.description,
      source: './',
      strict: false,
      skills: [path],
    });
  }

  const plugins = oldPlugins.flatMap((plugin) => {
    if (!isGenerated(plugin)) return [plugin];
    const { name, skills: paths } = generatedSchema.parse(plugin);
    const replacement = newPlugins.get(name);
    if (newPlugins.delete(name)) return [{ ...plugin, ...replacement }];
    return hasOriginal(join(root, paths[0])) ? [plugin] : [];
  });
  const name = toSpecName(basename(root));
  const owner = fields.owner ?? { name: queryGit(root, ['config', 'user.name'], host.env)?.trim() || name };
  const catalogue = { name, owner, ...fields, plugins: [...plugins, ...newPlugins.values()] };
  // A file with the same data keeps its formatting.
  const isUnchanged = JSON.stringify(catalogue.plugins) === JSON.stringify(fields.plugins);
  return {
    copies,
    edit: { file, before, after: (isUnchanged && before) || `${JSON.stringify(catalogue, null, 2)}\n` },
  };
}

/** Whether `directory` exists and, if it is an exported copy, its original does too. */
const hasOriginal = (directory: string): boolean => existsSync(readMarker(directory)?.source ?? directory);
