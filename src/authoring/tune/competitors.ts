import type { Case, Suite, TriggerCase } from '../../eval/data/case.ts';
import { getTriggerCaseId } from '../../eval/suite/case-id.ts';
import { findSuites } from '../../eval/suite/find.ts';
import { yieldIfSliceExpired } from '../../runtime/event-loop.ts';
import type { Host } from '../../runtime/host.ts';
import { isInside } from '../../runtime/paths.ts';
import { findProjectRoot } from '../../runtime/project-root.ts';
import { findSuitesIfAny } from '../suites.ts';

/** The skill that should handle this negative case. */
export const getCompetitorName = (testCase: Case): string | undefined =>
  testCase.kind === 'trigger' && !testCase.shouldFire ? testCase.instead : undefined;

/**
 * Returns the suites of one skill, plus each competitor's `should` prompts as its negative cases. A competitor is a
 * skill that these suites offer alongside it, or one whose own suite offers this skill.
 */
export async function addCompetitorCases(suites: Suite[], host: Host): Promise<Suite[]> {
  const triggerSuites = suites.filter(({ cases }) => cases.some(({ kind }) => kind === 'trigger'));
  const [firstSuite] = triggerSuites;
  if (!firstSuite) return suites;
  const { skill } = firstSuite;
  const triggerCases = suites.flatMap(({ cases }) => cases).filter(({ kind }) => kind === 'trigger');
  const usedPrompts = new Set(triggerCases.map(({ prompt }) => prompt));
  const competitorByPrompt = new Map<string, string>();

  const otherSuites = await findOtherSuites(triggerSuites, host);
  const addedSuites = await Array.fromAsync(otherSuites, async (otherSuite): Promise<Suite[]> => {
    await yieldIfSliceExpired();
    const sharedSuite = triggerSuites.find(({ alongside }) =>
      alongside.some(({ dir }) => dir === otherSuite.skill.dir),
    );
    const offersSkill = otherSuite.alongside.some(({ dir }) => dir === skill.dir);
    const alongside = offersSkill
      ? [otherSuite.skill, ...otherSuite.alongside.filter(({ dir }) => dir !== skill.dir)]
      : sharedSuite?.alongside;
    if (!alongside || otherSuite.skill.name === skill.name) return [];
    const instead = otherSuite.skill.name;
    const cases = otherSuite.cases.flatMap((testCase): TriggerCase[] => {
      if (testCase.kind !== 'trigger' || !testCase.shouldFire || testCase.alternatives?.includes(skill.name))
        return [];
      const { prompt, line, environment, problem } = testCase;
      if (sharedSuite) competitorByPrompt.set(prompt, instead);
      if (usedPrompts.has(prompt)) return [];
      usedPrompts.add(prompt);
      const negative = {
        kind: 'trigger',
        line,
        prompt,
        shouldFire: false,
        instead,
        environment,
        problem,
      } as const;
      return [{ ...negative, id: getTriggerCaseId(negative) }];
    });
    return cases.length > 0
      ? [{ ...(sharedSuite ?? firstSuite), thresholds: {}, file: otherSuite.file, alongside, cases }]
      : [];
  });

  // A prompt that is already a negative case stays in its own suite, and gains the competitor's name.
  const labelledSuites = suites.map((suite) => ({
    ...suite,
    cases: suite.cases.map((testCase) => {
      const competitor = suite.alongside.find(({ name }) => name === competitorByPrompt.get(testCase.prompt));
      return testCase.kind === 'trigger' && !testCase.shouldFire
        ? { ...testCase, instead: testCase.instead ?? competitor?.name }
        : testCase;
    }),
  }));
  return [...labelledSuites, ...addedSuites.flat()];
}

/** The project's suites, and those of competitors outside the project. */
async function findOtherSuites(suites: Suite[], host: Host): Promise<Suite[]> {
  const projectRoot = findProjectRoot(host);
  const otherSuites = await findSuitesIfAny([], { ...host, cwd: projectRoot });
  const competitors = new Set(suites.flatMap(({ alongside }) => alongside));
  const files = [...competitors].flatMap(({ dir, file }) => (isInside(projectRoot, dir) ? [] : file));
  if (files.length === 0) return otherSuites;
  // One lookup for all competitors, since each lookup parses every suite in the project.
  return [...otherSuites, ...(await findSuites(files, host, { allowUntested: true })).suites];
}

/** The names of the competitors that no negative case belongs to. */
export function listUntestedCompetitors(suites: Suite[]): string[] {
  const testedNames = new Set(suites.flatMap(({ cases }) => cases.map(getCompetitorName)));
  const competitors = suites.flatMap(({ alongside }) => alongside).filter(({ manualOnly }) => !manualOnly);
  return [...new Set(competitors.map(({ name }) => name)).difference(testedNames)];
}
