import { isUtf8 } from 'node:buffer';
import { createFileCache } from '../../runtime/file-cache.ts';
import { hashJson } from '../../runtime/hash.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import type { SkillRecord } from '../data/run.ts';
import type { Instruction } from '../instructions/instruction.ts';
import { parseSkillBody } from '../instructions/parse.ts';
import { getGuestDirectory, type SkillFile, type Snapshot } from './snapshot.ts';

const MAX_DIFF_FILE_BYTES = 64 * 1024;
const MAX_DIFF_SKILL_BYTES = 512 * 1024;

/** The workbench creates every skill's record on each visit to its Library. Do not mutate an instruction. */
const getCachedInstructions = createFileCache<Map<string, Instruction[]>>();

/** `file` is the path of its SKILL.md from the project root. */
export function createSkillRecord(skill: Skill, file: string, { files, hash }: Snapshot): SkillRecord {
  const paths = files.map(({ path }) => path);
  return {
    name: skill.name,
    file,
    source: skill.source,
    guestDir: getGuestDirectory(skill),
    files: paths,
    fileHashes: Object.fromEntries(files.map(({ path, hash }) => [path, hash])),
    fileTexts: collectFileTexts(files),
    hash,
    instructions: readInstructions(skill, paths),
  };
}

function readInstructions(skill: Skill, paths: string[]): Instruction[] {
  // `skill` may be an edited version of its file, as a candidate of `tune` is.
  const key = hashJson([skill.name, skill.source, paths]);
  return getCachedInstructions(skill.file, () => new Map()).getOrInsertComputed(
    key,
    () => parseSkillBody(skill, paths).instructions,
  );
}

function collectFileTexts(files: SkillFile[]): Record<string, string> {
  let totalBytes = 0;
  const entries = files.flatMap(({ path, bytes }) => {
    if (path === 'SKILL.md' || bytes.length > MAX_DIFF_FILE_BYTES || !isUtf8(bytes) || bytes.includes(0))
      return [];
    totalBytes += bytes.length;
    return totalBytes <= MAX_DIFF_SKILL_BYTES ? [[path, bytes.toString()]] : [];
  });
  return Object.fromEntries(entries);
}
