import { parseSkillBody } from '../../eval/instructions/parse.ts';
import type { Diagnostic } from '../../runtime/errors.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import type { AgentName } from '../agents.ts';
import { lintAgentCompatibility } from './agents.ts';
import { lintDescription } from './description.ts';
import { lintFileReferences } from './files.ts';
import { lintFields, lintName } from './frontmatter.ts';
import { lintBodyLength } from './length.ts';
import { convertDiagnostic, lintLoaderDiagnostics } from './loading.ts';
import { type Finding, type Level, RULES, type RuleViolation } from './rules.ts';
import { lintSkillReferences } from './skill-references.ts';
import { findScatteredFailures } from './style/failures.ts';
import { findHedges } from './style/hedges.ts';
import { findNestedLists } from './style/nesting.ts';
import { findUnnumberedSteps } from './style/steps.ts';
import { applySuppressions } from './suppressions.ts';

export interface LintOptions {
  rules?: Record<string, Level>;
  /** Also report what these agents would ignore or reject. */
  agents?: AgentName[];
  /** The context size of the target model. */
  contextTokens?: number;
  /** The competing skills, which may include the linted one. The array is indexed on first use: do not mutate it. */
  siblings?: readonly Skill[];
  /** The lower-case names of the skills that a body may refer to. Without it, such references are not checked. */
  skillNames?: ReadonlySet<string>;
  /** Maps a step number to the location of a case that uses it. No repair renumbers such a step. */
  stepReferences?: Map<number, string>;
}

/** Findings in line order. Lints `skill.source`, and reads the disk only for the files that it refers to. */
export function lintSkill(skill: Skill, options: LintOptions = {}): Finding[] {
  const { agents = [], siblings = [], contextTokens, stepReferences, skillNames } = options;
  const body = parseSkillBody(skill);
  const loaderViolations = lintLoaderDiagnostics(skill, body);
  const violations = [
    ...loaderViolations,
    ...lintName(skill, siblings),
    ...lintFields(skill, body),
    ...lintDescription(skill, siblings),
    ...lintBodyLength(skill, contextTokens),
    ...findHedges(body),
    ...findUnnumberedSteps(body, stepReferences),
    ...findScatteredFailures(body),
    ...findNestedLists(body),
    ...lintFileReferences(body, skill.dir),
    ...(skillNames ? lintSkillReferences(body, skillNames) : []),
    ...agents.flatMap((agent) => lintAgentCompatibility(skill, body, agent, loaderViolations, siblings)),
  ];
  return applySuppressions(violations, body)
    .flatMap((violation) => createFinding(violation, skill.file, options))
    .sort((a, b) => a.line - b.line);
}

/** Findings for the files that could not be loaded as skills. */
export function lintUnreadable(diagnostics: Diagnostic[], options: LintOptions): Finding[] {
  return diagnostics
    .filter(({ rule }) => rule === 'unreadable')
    .flatMap((diagnostic) => createFinding(convertDiagnostic(diagnostic), diagnostic.file, options));
}

/** Empty if the rule is off. */
export function createFinding(violation: RuleViolation, file: string, { rules }: LintOptions): Finding[] {
  const { rule, line, message, fix, repair } = violation;
  const severity = rules?.[rule] ?? violation.severity ?? RULES[rule] ?? 'warning';
  return severity === 'off' ? [] : [{ file, line, rule, severity, message, fix, ...(repair && { repair }) }];
}
