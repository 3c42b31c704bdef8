import { basename, dirname, relative } from 'node:path';
import { type Diagnostic, InputError } from '../../runtime/errors.ts';
import { isInside } from '../../runtime/paths.ts';
import { findProjectRoot } from '../../runtime/project-root.ts';
import { isSkillFile } from '../../runtime/skills/scan.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { listUnsupportedFeatures } from '../../runtime/skills/unsupported.ts';
import { pluralize } from '../../runtime/text.ts';
import type { Suite } from '../data/case.ts';
import { ForeignFileError, locateError } from './document.ts';
import type { SuiteDraft, SuiteWarning } from './draft.ts';
import { listSiblingSkills } from './link.ts';
import { listOriginalSkills } from './original-skill.ts';
import type { SkillIndex } from './skill-index.ts';
import type { SuiteIndex } from './suite-index.ts';

export function listSuiteWarnings(suite: Suite, draft: SuiteDraft, skillIndex: SkillIndex): Diagnostic[] {
  const { file, encodingWarning: encoding } = draft;
  const followCases = suite.cases.filter((testCase) => testCase.kind === 'follow');
  const mockNames = followCases.flatMap(({ tools = [] }) => tools.map(({ name }) => name));
  return [
    ...(encoding ? [createWarning(file, encoding.line, 'not-utf8', encoding.message)] : []),
    ...(draft.alongside?.length === 0 ? [] : checkCompetitors(suite, draft, skillIndex)),
    ...listNotRunWarnings(suite, draft),
    // Trigger trials end when the skill loads, so these features do not affect them.
    ...(followCases.length > 0 ? listUnsupportedFeatures(suite.skill, mockNames) : []).map(
      ({ line, message }) => createWarning(suite.skill.file, line, 'not-emulated', message),
    ),
  ];
}

/** Warnings for the suites and skills that were found but are excluded from the run. */
export function listSkippedFiles(suiteIndex: SuiteIndex, skillIndex: SkillIndex): Diagnostic[] {
  const unresolvedSuites = [...suiteIndex.unresolvedEntries].map(({ file, draft }) => {
    if (draft instanceof ForeignFileError) {
      const error = locateError(draft, file);
      return createWarning(error.file, error.line, 'stray-suite', `This file is not run. ${error.message}`);
    }
    const reason = draft instanceof InputError ? 'it cannot be read' : 'its skill is unknown';
    return createWarning(
      file,
      1,
      'stray-suite',
      `This suite is skipped: ${reason}. Pass its path for details.`,
    );
  });
  const unreadableSkills = skillIndex
    .listUnreadable()
    .filter(({ file }) => isSkillFile(basename(file)) || basename(dirname(file)) === 'skills')
    .map(({ file, message }) =>
      createWarning(file, 1, 'unreadable', `This skill is skipped, and does not compete. ${message}`),
    );
  return [...unresolvedSuites, ...suiteIndex.skippedFiles, ...unreadableSkills];
}

/** Warns if trigger cases run with no competitor, although the project has other skills. */
function checkCompetitors(suite: Suite, draft: SuiteDraft, skillIndex: SkillIndex): Diagnostic[] {
  const { file, skill, cases } = suite;
  const isCompetitor = (other: Skill): boolean => other.name !== skill.name && !other.manualOnly;
  const competitors = draft.alongside ? suite.alongside : listSiblingSkills(skill, skillIndex);
  if (competitors.some(isCompetitor) || !cases.some(({ kind }) => kind === 'trigger')) return [];
  const root = findProjectRoot({ cwd: skillIndex.cwd, home: skillIndex.host.home });
  const originals = isInside(skill.file, root) ? listOriginalSkills(root, skillIndex) : [];
  const otherSkills = originals.filter((other) => isCompetitor(other) && !isInside(other.dir, skill.dir));
  if (!otherSkills[0]) return [];
  const message = `"${skill.name}" is offered with no competing skill, although the project has ${pluralize(otherSkills.length, 'other skill')}, such as ${relative(root, otherSkills[0].dir)}. Move it beside them, or list them under \`alongside\`.`;
  return [createWarning(file, draft.alongside?.[0]?.line ?? 1, 'no-competitors', message)];
}

/** One warning per distinct message, at the first case that has it. */
function listNotRunWarnings({ file, cases }: Suite, { warnings = [] }: SuiteDraft): Diagnostic[] {
  const unmeasured = cases.flatMap((testCase) => {
    const { line, problem } = testCase;
    const expect = testCase.kind === 'follow' ? testCase.expect : [];
    const reasons = expect.flatMap((check) => (check.type === 'unsupported' ? [check.reason] : []));
    const uniqueReasons = [...new Set([problem ?? [], reasons].flat())];
    return uniqueReasons.map((reason) => ({ line, message: `This case will be unmeasured: ${reason}.` }));
  });
  const groups = Map.groupBy<string, SuiteWarning>([...warnings, ...unmeasured], ({ message }) => message);
  return [...groups].map(([message, group]) => {
    // A case may be both a trigger case and a follow case.
    const otherCount = new Set(group.map((warning) => `${warning.file}:${warning.line}`)).size - 1;
    const suffix = otherCount > 0 ? ` Also applies to ${pluralize(otherCount, 'more case')}.` : '';
    return createWarning(group[0]?.file ?? file, group[0]?.line ?? 1, 'not-run', message + suffix);
  });
}

function createWarning(file: string, line: number, rule: string, message: string): Diagnostic {
  return { file, line, rule, severity: 'warning', message };
}
