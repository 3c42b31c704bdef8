import { relative, sep } from 'node:path';
import type { ImportedCase, SuiteDraft } from '../draft.ts';
import type { SkillIndex } from '../skill-index.ts';
import { createJudgeCheck } from './checks.ts';
import { ANY_SKILL, isNoneWord } from './fields.ts';
import { getTargetName, isProjectSkill, normalizeName, type SkillLookup } from './skill-lookup.ts';

// Decides whether a file tests one skill or a library, and so what a skill name in a case means.

/** The words are routes if at least half of those other than "none" are skill names. */
export async function resolveExpectedWords(
  cases: ImportedCase[],
  skillIndex: SkillIndex,
): Promise<ImportedCase[]> {
  const words = [...new Set(cases.flatMap(({ expectedWord }) => expectedWord ?? []))];
  const names = words.filter((word) => !isNoneWord(word));
  const isSkill = await Promise.all(names.map((name) => isProjectSkill(name, skillIndex)));
  const areRoutes = isSkill.filter(Boolean).length >= Math.max(names.length / 2, 1);
  return cases.map(({ expectedWord, ...testCase }) => {
    if (expectedWord === undefined) return testCase;
    if (areRoutes) return { ...testCase, route: isNoneWord(expectedWord) ? null : expectedWord };
    return { ...testCase, checks: [...testCase.checks, createJudgeCheck(expectedWord)] };
  });
}

/**
 * Replaces each `route`. In a routing set it names the skill under test. In one skill's suite, a route to another
 * skill is a negative case.
 */
export async function resolveRoutes(
  cases: ImportedCase[],
  draft: SuiteDraft,
  lookup: SkillLookup,
): Promise<ImportedCase[]> {
  const { owner, root, findTarget } = lookup;
  const routes = cases.flatMap(({ route }) => route ?? []).map(normalizeName);
  const subjects = cases.flatMap(({ subject }) => subject ?? []);
  const names = [...new Set([...routes, ...subjects])];
  const targets = new Map(
    await Promise.all(names.map(async (name) => [name, await findTarget(name)] as const)),
  );
  const pathWords = relative(root, draft.file).split(/[\\/.]/);
  const isOwnerNamed = owner && (draft.skill || pathWords.includes(getTargetName(owner) ?? ''));
  const isRoutingSet = !isOwnerNamed && new Set(targets.values().filter(Boolean)).size >= (owner ? 2 : 1);
  const hasSkillSubject = subjects.some((name) => targets.get(name));
  const declaredName = draft.skill && normalizeName(draft.skill.ref);
  const ownerNames = [declaredName ?? [], getTargetName(owner) ?? [], draft.file.split(sep).reverse()].flat();
  // A skill that was renamed keeps its old name in the file.
  const ownerAlias =
    ownerNames.map(normalizeName).find((name) => routes.includes(name)) ??
    declaredName ??
    findMostFrequent(routes.filter((name) => (targets.get(name) ?? owner) === owner));

  return cases.map(({ route, acceptable = [], subject: name, ...testCase }) => {
    const { shouldFire, forbidden = [] } = testCase;
    // A subject may also be a group's heading or, in one skill's suite, the skill that should fire instead.
    const isHeading = name && !targets.get(name) && (route !== undefined || !hasSkillSubject);
    const subject = isHeading || (!isRoutingSet && shouldFire === false) ? undefined : name;
    if (route === undefined) return { ...testCase, subject };
    if (isRoutingSet && !subject) {
      if (route !== null) return { ...testCase, subject: route, shouldFire: shouldFire ?? true, acceptable };
      return { ...testCase, shouldFire: undefined, forbidden: [...forbidden, ANY_SKILL] };
    }
    const isForSubject = [route ?? [], acceptable]
      .flat()
      .some((other) => normalizeName(other) === (subject ? normalizeName(subject) : ownerAlias));
    return {
      ...testCase,
      subject,
      shouldFire: shouldFire ?? isForSubject,
      instead: route ?? testCase.instead,
    };
  });
}

function findMostFrequent(names: string[]): string | undefined {
  return [...Map.groupBy(names, (name) => name).values()].sort((a, b) => b.length - a.length)[0]?.[0];
}
