import { realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { type Diagnostic, getErrorCode, getErrorMessage } from '../errors.ts';
import { createFileCache } from '../file-cache.ts';
import { joinLines } from '../text.ts';
import { describeLegacyEncoding, readTextFile } from '../text-file.ts';
import { type Field, readFrontmatter } from './frontmatter.ts';

export const SKILL_FILE = 'SKILL.md';

/** `path`: named by the user or by a suite, not discovered. */
export type Scope = 'project' | 'user' | 'plugin' | 'built-in' | 'path';

export interface Skill {
  name: string;
  description: string;
  whenToUse: string;
  /** Recommended models, in order of preference. */
  models: string[];
  /** `disable-model-invocation`: only the user may invoke it. */
  manualOnly: boolean;
  scope: Scope;
  /** The real path of its directory. */
  dir: string;
  file: string;
  /** The full text of `file`. */
  source: string;
  body: string;
  bodyLine: number;
  fields: Map<string, Field>;
  /** Present if the file is in a legacy encoding. */
  encodingWarning?: { line: number; message: string };
}

interface LoadedSkill {
  /** Absent only if the file cannot be read at all. */
  skill?: Skill;
  diagnostics: Diagnostic[];
}

const getCachedSkill = createFileCache<Required<LoadedSkill>>();

/** `realDirectory` is the real path of the directory that contains `file`, if the caller has resolved it. */
export function loadSkill(file: string, scope: Scope, realDirectory?: string): LoadedSkill {
  try {
    const dir = realDirectory ?? realpathSync.native(dirname(file));
    const { skill, diagnostics } = getCachedSkill(file, () => {
      const decoded = readTextFile(file);
      const encodingWarning = decoded.isLegacy ? describeLegacyEncoding(decoded) : undefined;
      return parseSkill(decoded.text, { file, dir, scope, encodingWarning });
    });
    // `dir` and `scope` do not depend on the file's content.
    return { skill: { ...skill, dir, scope }, diagnostics: [...diagnostics] };
  } catch (error) {
    const isBrokenLink = getErrorCode(error) === 'ENOENT';
    const message = isBrokenLink
      ? 'The target file of this symbolic link does not exist.'
      : `Cannot be read: ${getErrorMessage(error)}`;
    return { diagnostics: [createReadDiagnostic(file, message)] };
  }
}

export function createReadDiagnostic(file: string, message: string): Diagnostic {
  return { file, line: 1, rule: 'unreadable', severity: 'error', message };
}

export function parseSkill(
  source: string,
  origin: Pick<Skill, 'file' | 'dir' | 'scope' | 'encodingWarning'>,
): Required<LoadedSkill> {
  const { fields, body, bodyLine, diagnostics } = readFrontmatter(source);
  const readField = (keyPattern: RegExp): string =>
    toText([...fields].find(([key]) => keyPattern.test(key))?.[1].value);
  const skill: Skill = {
    name: joinLines(readField(/^name$/i) || basename(dirname(origin.file))),
    description: readField(/^description$/i),
    whenToUse: readField(/^when[-_]?to[-_]?use$/i),
    models: readField(/^model$/i).match(/[^,\s]+/g) ?? [],
    manualOnly: /^(true|yes)$/i.test(readField(/^disable[-_]model[-_]invocation$/i)),
    ...origin,
    source,
    body,
    bodyLine,
    fields,
  };
  const addWarning = (line: number, rule: string, message: string): number =>
    diagnostics.push({ line, rule, severity: 'warning', message });
  if (basename(origin.file) !== SKILL_FILE) {
    const message = `Rename this file to ${SKILL_FILE}: other agents do not find it on a case-sensitive file system.`;
    addWarning(1, 'file-name-case', message);
  }
  if (bodyLine > 1 && !skill.description && !skill.whenToUse) {
    const message = 'There is no description, so a model cannot tell when to use this skill. Add one.';
    addWarning(1, 'no-description', message);
  }
  if (origin.encodingWarning)
    addWarning(origin.encodingWarning.line, 'not-utf8', origin.encodingWarning.message);
  return { skill, diagnostics: diagnostics.map((diagnostic) => ({ file: origin.file, ...diagnostic })) };
}

function toText(value: unknown): string {
  if (Array.isArray(value)) return value.map(toText).join(' ');
  return value === undefined || typeof value === 'object' ? '' : String(value).trim();
}
