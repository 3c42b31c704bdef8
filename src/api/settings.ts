import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import type { OperationContext } from '../eval/data/context.ts';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { parseModelId } from '../runtime/models/ids.ts';
import { PACKAGE_ROOT } from '../runtime/package.ts';
import { listSettingsFiles, readSettings, SKILL_MODEL_FIELDS } from '../runtime/settings.ts';
import { loadSkill, SKILL_FILE } from '../runtime/skills/skill.ts';
import { readProjectFile, writeProjectFile } from './files.ts';

type SettingsScope = 'project' | 'user';
type HostContext = Pick<OperationContext, 'host'>;

export interface ModelOverride {
  skill: string;
  /** The `model` field of its SKILL.md. */
  recommended: string[];
  /** In order of precedence. `error` is present if that scope's settings cannot be read. */
  scopes: { scope: SettingsScope; file: string; models: string[]; error?: string }[];
}

/** The file that an edit of `scope` writes, and a function that reads the settings in effect. */
function locateSettings(scope: SettingsScope, host: Host) {
  const { projectRoot, projectFile, userFiles } = listSettingsFiles(host);
  const [root, files] = scope === 'project' ? [projectRoot, [projectFile]] : [host.home, userFiles];
  return {
    file: files.find(existsSync) ?? (files[0] as string),
    read: () => readSettings(scope, root, files),
  };
}

/** One entry for each skill that has a settings field. */
export function listModelOverrides(_input: object, { host }: HostContext): ModelOverride[] {
  return Object.values(SKILL_MODEL_FIELDS).map((skill) => ({
    skill,
    recommended: loadSkill(join(PACKAGE_ROOT, 'skills', skill, SKILL_FILE), 'built-in').skill?.models ?? [],
    scopes: (['project', 'user'] as const).map((scope) => {
      const { file, read } = locateSettings(scope, host);
      try {
        return { scope, file, models: read().skillModels[skill] ?? [] };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        return { scope, file, models: [], error: error.message };
      }
    }),
  }));
}

/** Sets the override of `skill`, or clears it if `models` is empty. The file's other keys and comments are kept. */
export async function setModelOverride(
  { skill, scope, models }: { skill: string; scope: SettingsScope; models: string[] },
  context: HostContext,
): Promise<void> {
  const field = Object.entries(SKILL_MODEL_FIELDS).find(([, name]) => name === skill)?.[0];
  if (!field)
    throw new InputError('unknown-skill', `The skill "${skill}" has no settings field for its models.`);
  for (const id of models) parseModelId(id);
  const { file: path, read } = locateSettings(scope, context.host);
  const { maxIterations, marketplaceUrl, allowHostedModels } = read();
  // A new file hides Claude Code's settings file, so it inherits the values that were read from that one.
  const { text, version } = existsSync(path)
    ? await readProjectFile({ path }, context)
    : {
        text: `${JSON.stringify({ maxIterations, marketplaceUrl, allowHostedModels }, null, 2)}\n`,
        version: null,
      };
  const indentation = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  // Removing a property, or appending one, would delete or move the comment before it.
  const edits = modify(text, [field], models.length > 0 ? models : null, {
    formattingOptions: { insertSpaces: indentation[0] === ' ', tabSize: indentation.length },
    getInsertionIndex: () => 0,
  });
  const { status } = await writeProjectFile({ path, version, text: applyEdits(text, edits) }, context);
  if (status === 'conflict')
    throw new InputError('conflict', `${path} changed during the edit.`, 'Save again.');
  if (String(read().skillModels[skill] ?? []) !== String(models))
    throw new InputError('bad-settings', `${path} has the key "${field}" twice.`, 'Remove the later one.');
}
