import { existsSync } from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { convertPathToPattern, globSync, isDynamicPattern } from 'tinyglobby';
import { memoize } from '../../runtime/memoize.ts';
import { isInside } from '../../runtime/paths.ts';
import { removeShadowedSkills } from '../../runtime/skills/discover.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { formatSuggestion } from '../../runtime/suggest.ts';
import { joinLines } from '../../runtime/text.ts';
import type { Case, Suite, SuiteSources } from '../data/case.ts';
import { createIdAssigner, getCaseContentId, getTriggerCaseId, getUnloadedCaseId } from './case-id.ts';
import { createSuiteError } from './document.ts';
import type { SkillReference, SuiteDraft } from './draft.ts';
import { createFixtureLoader, listFixtureCandidates } from './fixtures.ts';
import { isEmptyValue } from './imported/fields.ts';
import { findOriginalSkill } from './original-skill.ts';
import { indexSkillsByName, type SkillIndex } from './skill-index.ts';

/** Resolves a draft's competing skills and fixtures, and assigns its case ids. */
type Linker = (draft: SuiteDraft, skill: Skill) => Promise<Suite>;

export function createLinker(skillIndex: SkillIndex): Linker {
  const globSkills = memoize((key: string): Skill[] => {
    const [cwd = '', pattern = ''] = key.split('\0');
    const paths = isDynamicPattern(pattern)
      ? globSync(pattern, { cwd, onlyFiles: false, expandDirectories: false, absolute: true }).sort()
      : [resolve(cwd, pattern)];
    return paths.flatMap((path) => skillIndex.getSkillAt(path) ?? skillIndex.listSkillsUnder(path, 1));
  });

  // Siblings share one array.
  const listActiveSkills = memoize((skills: Skill[]) => removeShadowedSkills(skills).skills);
  const getIdAssigner = memoize((_skillDirectory: string) => createIdAssigner());

  async function findCompetitors(
    { ref, line }: SkillReference,
    file: string,
    skill: Skill,
  ): Promise<Skill[]> {
    const matches = globSkills(`${dirname(file)}\0${ref.replaceAll('\\', '/')}`);
    if (matches.length > 0) return matches;
    skillIndex.assertReadable(resolve(dirname(file), ref));
    const siblings = listSiblingSkills(skill, skillIndex);
    const namedSkill = indexSkillsByName(siblings).get(ref) ?? (await findOriginalSkill(ref, skillIndex));
    if (namedSkill) return [namedSkill];
    const otherSkills = [...skillIndex.listProjectSkills(), ...(await skillIndex.listInstalledSkills())];
    const names = [...siblings, ...otherSkills].map(({ name }) => name);
    throw createSuiteError(file, line, `"${ref}" matches no skill.${formatSuggestion(ref, names)}`);
  }

  function linkCases(draft: SuiteDraft, skill: Skill, competitorGroups: Skill[][]): Case[] {
    const loadFixtures = createFixtureLoader(draft, skill, skillIndex.host);
    const assignId = getIdAssigner(skill.dir);
    const resolveCompetitorName = (reference: string): string | undefined =>
      competitorGroups
        .map((skills) => indexSkillsByName(skills).get(reference)?.name)
        .find((name) => name && name !== skill.name);
    return draft.cases.map(({ fixtures = [], ...testCase }): Case => {
      const loaded = loadFixtures(fixtures, testCase.prompt, testCase.line);
      if (testCase.kind === 'trigger') {
        const { instead, environment: declared } = testCase;
        const environment = declared && { ...declared, files: { ...loaded.files, ...declared.files } };
        const linked = {
          ...testCase,
          instead: draft.imported && instead ? resolveCompetitorName(instead) : instead,
          environment: Object.values(environment ?? {}).every(isEmptyValue) ? undefined : environment,
          problem: testCase.problem ?? loaded.problem,
        };
        return { ...linked, id: getTriggerCaseId(linked) };
      }
      const files = { ...loaded.files, ...testCase.files };
      const contentId = getCaseContentId({ ...testCase, files });
      const id = assignId(loaded.problem ? getUnloadedCaseId(contentId, fixtures) : contentId, testCase);
      const name = testCase.name && joinLines(testCase.name);
      return { ...testCase, id, name, files, problem: testCase.problem ?? loaded.problem };
    });
  }

  return async (draft, skill) => {
    const { file, imported, thresholds, repeats, maxSteps, sampling } = draft;
    const groups = draft.alongside
      ? await Promise.all(draft.alongside.map((entry) => findCompetitors(entry, file, skill)))
      : [listSiblingSkills(skill, skillIndex)];
    const candidates = groups.length === 1 ? (groups[0] as Skill[]) : groups.flat();
    let alongside: Skill[] | undefined;
    return {
      ...{ file, imported, skill, thresholds, repeats, maxSteps, sampling },
      cases: linkCases(draft, skill, groups),
      listSources: () =>
        listSources(
          draft,
          skill,
          groups.some(({ length }) => length > 0),
        ),
      // Computed lazily: n sibling skills have n - 1 competitors each.
      get alongside() {
        alongside ??= listActiveSkills(candidates).filter(({ name }) => name !== skill.name);
        return alongside;
      },
    };
  };
}

function listSources(draft: SuiteDraft, skill: Skill, hasCompetitors: boolean): SuiteSources {
  const { file, alongside, cases, sourcePaths = [] } = draft;
  const fixturePaths = new Set(cases.flatMap(({ fixtures = [] }) => fixtures.flatMap(({ paths }) => paths)));
  const createGlob = (directory: string, pattern: string): string =>
    posix
      .join(convertPathToPattern(directory), pattern.replaceAll('\\', '/'))
      .replace(/\/(SKILL\.md)?$/i, '');
  const siblingGlobs = hasCompetitors ? [createGlob(dirname(dirname(skill.file)), '*')] : [];
  return {
    paths: [
      ...sourcePaths,
      ...[...fixturePaths].flatMap((path) => listFixtureCandidates(path, draft.rootFile ?? file, skill)),
    ],
    competitorGlobs: alongside?.map(({ ref }) => createGlob(dirname(file), ref)) ?? siblingGlobs,
  };
}

/** Empty for a skill that is a project root, because its sibling directories are other projects. */
export function listSiblingSkills(skill: Skill, skillIndex: SkillIndex): Skill[] {
  const isProject = isInside(skillIndex.cwd, skill.dir) && basename(dirname(skill.dir)) !== 'skills';
  if (isProject || existsSync(join(skill.dir, '.git'))) return [];
  return skillIndex.listSkillsUnder(dirname(dirname(skill.file)), 1);
}
