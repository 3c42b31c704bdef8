import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { type Host, readEnv } from './host.ts';
import { parseJson } from './json.ts';
import { resolveCatalogueLocation } from './marketplace/location.ts';
import { readText } from './text-file.ts';

/**
 * Has no base URL, API key, permission or sandbox option: a cloned project controls these settings,
 * and must not be able to redirect a key or weaken the sandbox.
 */
export interface Settings {
  model?: string;
  /** The scope of the file that set `model`. */
  modelScope?: 'project' | 'user';
  /** The maximum number of model calls in one turn. */
  maxIterations?: number;
  /** A custom catalogue: a URL, `owner/repo`, or an absolute path. */
  marketplaceUrl?: string;
  /** By skill name, the models that replace the skill's `model` field, in order of preference. */
  skillModels: Record<string, string[]>;
}

interface UserSettings extends Settings {
  /** A local conversation may switch to a hosted model without confirmation. Never read from a project. */
  allowHostedModels?: true;
}

/** The field that overrides each built-in skill's `model:`. */
export const SKILL_MODEL_FIELDS = { extract_save_skill_models: 'extract-and-save' };

const optionalText = z.string().trim().nullish();
const modelListSchema = z
  .union([z.string(), z.array(z.string())], 'expected a model id or a list of them')
  .transform((ids) => [ids].flat().flatMap((id) => id.trim() || []))
  .nullish();
const skillModelsSchema = z.object(
  Object.fromEntries(Object.keys(SKILL_MODEL_FIELDS).map((field) => [field, modelListSchema])),
);
const fileSchema = z
  .object({
    model: optionalText,
    maxIterations: z.int().positive().nullish(),
    marketplaceUrl: optionalText,
    allowHostedModels: z.boolean().nullish(),
  })
  .transform((general) => ({ general }))
  .and(skillModelsSchema.transform((models) => ({ models })));

/** Merges the user's settings with the project's, which take precedence for each key. */
export function loadSettings(host: Host): Settings {
  const { projectRoot, projectFile } = listSettingsFiles(host);
  const user = loadUserSettings(host);
  const project = readSettings('project', projectRoot, [projectFile]);
  return { ...user, ...project, skillModels: { ...user.skillModels, ...project.skillModels } };
}

export function loadUserSettings(host: Host): UserSettings {
  return readSettings('user', host.home, listSettingsFiles(host).userFiles);
}

/** The thClaws settings files, which need not exist. The first of `userFiles` that exists is read. */
export function listSettingsFiles(host: Host): {
  projectRoot: string;
  projectFile: string;
  userFiles: string[];
} {
  const projectRoot = resolve(host.cwd, readEnv(host, 'THCLAWS_PROJECT_ROOT') ?? '.');
  const customFile = readEnv(host, 'THCLAWS_CONFIG');
  const defaultFile = join(host.home, '.config/thclaws/settings.json');
  const userFiles = customFile ? [resolve(host.cwd, customFile), defaultFile] : [defaultFile];
  return { projectRoot, projectFile: join(projectRoot, '.thclaws/settings.json'), userFiles };
}

/** Reads the first of `thclawsFiles` that exists, else Claude Code's file. Unset keys are omitted. */
export function readSettings(scope: 'project' | 'user', root: string, thclawsFiles: string[]): UserSettings {
  const file = [...thclawsFiles, join(root, '.claude/settings.json')].find(existsSync);
  if (!file) return { skillModels: {} };
  const origin = { file, code: 'bad-settings', hint: 'Correct that line, or remove it.' };
  const { general, models } = parseJson(readText(file), fileSchema, origin);
  const { model, maxIterations, marketplaceUrl, allowHostedModels } = general;
  const skillModels = Object.entries(SKILL_MODEL_FIELDS).flatMap(([field, skill]) =>
    models[field]?.length ? [[skill, models[field]]] : [],
  );
  return {
    // Claude Code's `model` applies to that program only, and uses its model aliases.
    ...(model && thclawsFiles.includes(file) && { model, modelScope: scope }),
    ...(allowHostedModels && scope === 'user' && { allowHostedModels }),
    ...(maxIterations && { maxIterations }),
    ...(marketplaceUrl && {
      marketplaceUrl: resolveCatalogueLocation(marketplaceUrl, root),
    }),
    skillModels: Object.fromEntries(skillModels),
  };
}
