import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Suite } from '../../eval/data/case.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { readText } from '../../runtime/text-file.ts';
import type { FileEdit } from '../edit.ts';
import { YamlEditor } from '../yaml/editor.ts';
import { getSectionPath, MODEL_LABEL_PREFIX, SECTIONS } from './case-edit.ts';

/** New cases, in the format of a suite file. */
export interface Drafts {
  should: string[];
  should_not: (string | { prompt: string; instead: string })[];
  follow: Record<string, unknown>[];
}

export const isNativeSuite = ({ file }: Suite): boolean =>
  /\.ya?ml$/i.test(file) && /^(trigger|follow):/m.test(readText(file));

/**
 * Appends `drafts` to the first native suite, or to a new one: other tools' files are never edited. Each draft gets
 * a comment that names `modelId`, if it is set, and the existing text is preserved.
 */
export function createSuiteEdit(skill: Skill, suites: Suite[], drafts: Drafts, modelId?: string): FileEdit {
  const file = suites.find(isNativeSuite)?.file ?? join(skill.dir, 'evals', 'drafted.yaml');
  const before = existsSync(file) ? readText(file) : undefined;
  const editor = new YamlEditor(file, before ?? 'skill: ..\n');
  for (const section of SECTIONS)
    for (const item of drafts[section])
      editor.appendItem(getSectionPath(section), item, modelId && MODEL_LABEL_PREFIX + modelId);
  return { file, before, after: editor.text };
}
