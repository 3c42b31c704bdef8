import type { Skill } from '../../runtime/skills/skill.ts';
import type { CaseDraft, CaseLabels, Check, FollowCase, SuiteSettings } from '../data/case.ts';

export interface SkillReference {
  ref: string;
  line: number;
}

export type DraftCase = CaseDraft & { fixtures?: Fixture[] };

/** The fields by which a case is selected. An empty one is omitted. */
export function createCaseLabels({ name, tags }: { name?: string | null; tags?: string[] }): CaseLabels {
  return { ...(name && { name }), ...(tags?.[0] && { tags }) };
}

/** One parsed suite file, before its skill references are resolved. */
export interface SuiteDraft extends SuiteSettings {
  file: string;
  /** The file is in another tool's format. Its skill names are hints, and need not resolve. */
  imported?: boolean;
  /** A skill name, or a path relative to the file's directory. */
  skill?: SkillReference;
  /** Paths, globs or names. If undefined, the skill's siblings compete. */
  alongside?: SkillReference[];
  cases: DraftCase[];
  /** The cases of another tool's file, until `assignCases` converts them. */
  importedCases?: ImportedCase[];
  /** The file is for other skills, and only forbids this one. It does not count as this skill's suite. */
  isIncidental?: boolean;
  /** The file that lists `file`. Fixtures are resolved from it. */
  rootFile?: string;
  /** The files and directories that were read for it, other than `file` and the fixtures. */
  sourcePaths?: string[];
  /** Present if the file is in a legacy encoding. */
  encodingWarning?: { line: number; message: string };
  /** Features that the file requests and a run does not support. */
  warnings?: SuiteWarning[];
}

export interface SuiteWarning {
  /** Default: the suite's file. */
  file?: string;
  line: number;
  message: string;
}

/** Files or directories that are copied into the workspace as a group. */
export interface Fixture {
  paths: string[];
  /** Preserves each relative path. By default a file, or a directory's contents, goes to the workspace root. */
  keepsDirectories?: boolean;
  /** The workspace path of the only file or directory in `paths`. */
  destination?: string;
}

/** Selects any number of skills. `label` is its source text. */
export interface SkillPattern {
  label: string;
  matches(skill: Skill): boolean;
}

/** A skill name, or a pattern. */
export type SkillSelector = string | SkillPattern;

export type CaseInputs = Partial<
  Pick<FollowCase, 'files' | 'setup' | 'env' | 'stubs' | 'tools' | 'replies' | 'problem'>
> & { fixtures?: Fixture[] };

/** A case in another tool's format. `assignCases` converts it to trigger and follow cases of one or more skills. */
export interface ImportedCase extends CaseLabels {
  /** Set if the case has its own file. */
  file?: string;
  line: number;
  prompt: string;
  /** The skill that `shouldFire` and `checks` apply to. Default: the suite's. */
  subject?: string;
  shouldFire?: boolean;
  /** The skill that is expected to fire if the subject should not. */
  instead?: string;
  /** The one skill that the prompt is for, or null for no skill. */
  route?: string | null;
  /** Is `route` if the suite's values are skill names, and otherwise an expected answer. */
  expectedWord?: string;
  /** Skills that may fire in place of `route`. */
  acceptable?: string[];
  /** For each selector, one of its skills should fire. */
  required?: SkillSelector[];
  forbidden?: SkillSelector[];
  checks: Check[];
  inputs: CaseInputs;
}
