import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { glob } from 'tinyglobby';
import { isSkillFile, SKIPPED_DIRECTORY } from '../runtime/skills/scan.ts';
import { loadSkill } from '../runtime/skills/skill.ts';

export interface SkillOutline {
  name: string;
  directory: string;
  path: string;
  /** Its other files, as absolute paths. Excludes its suites, hidden files, symbolic links and dependencies. */
  files: string[];
}

/** The name and the files of the SKILL.md at `path`, which may be invalid or deleted. */
export async function readSkillOutline({ path }: { path: string }): Promise<SkillOutline> {
  const directory = dirname(path);
  const ignore = ['evals/**', '**/node_modules/**', '**/venv/**'];
  const files = existsSync(directory)
    ? await glob('**', { cwd: directory, ignore, followSymbolicLinks: false })
    : [];
  return {
    name: loadSkill(path, 'path').skill?.name ?? basename(directory),
    directory,
    path,
    files: files
      .filter((file) => !isSkillFile(file) && !file.split('/').some((name) => SKIPPED_DIRECTORY.test(name)))
      .sort()
      .map((file) => join(directory, file)),
  };
}
