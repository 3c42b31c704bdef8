/** Hidden directories in which Codex and its catalogue group active skills. */
export const HIDDEN_CATEGORY = /^\.(system|curated|experimental)$/;
const HIDDEN_ARCHIVE =
  /[._-](archived?|archives|backups?|bak|old|orig|trash|disabled|deprecated|retired|drafts?|wip)([._\d-]|$)/i;
const TEST_DIRECTORY = /^_*(evals|tests?|e2e|(test[_-]?)?fixtures?|test[_-]?data|snapshots)_*$/i;

export interface DirectoryContext {
  /** Whether the parent directory is named `skills`. */
  isSkillsEntry: boolean;
  /** Whether any ancestor is a directory of skills. */
  isInCollection: boolean;
  isInSkill: boolean;
  /** Whether test directories are skipped outside a skill too. */
  skipsTests: boolean;
  hasSkillFile(): boolean;
  /** True for an agent's configuration directory, such as `.claude`. */
  hasSkillsDirectory(): boolean;
}

/** Whether the directory `name` is a hidden backup or archive, or test data. Its skills are not active. */
export function isInactiveDirectory(name: string, context: DirectoryContext): boolean {
  const { isSkillsEntry, isInCollection, isInSkill, skipsTests, hasSkillFile, hasSkillsDirectory } = context;
  if (name.startsWith('.')) {
    if (HIDDEN_CATEGORY.test(name)) return false;
    return HIDDEN_ARCHIVE.test(name) || hasSkillFile() || (isInCollection && !hasSkillsDirectory());
  }
  if (isSkillsEntry || !(isInSkill || skipsTests) || !TEST_DIRECTORY.test(name)) return false;
  // A real skill may be named `test`.
  return !hasSkillFile() || (isInSkill && !/^(tests?|e2e)$/i.test(name));
}
