import { isDeepStrictEqual } from 'node:util';
import { getCheckVerdict } from '../checks/check.ts';
import { applyReading } from '../checks/reading.ts';
import { isCheckable } from '../checks/steps.ts';
import type { Check, FollowCase, ReadingOverride } from '../data/case.ts';
import type { Run, SkillRecord } from '../data/run.ts';
import { adoptIdentifiers, listCases } from './match.ts';
import { mapSteps } from './steps.ts';

/** Two runs with the same identifiers for the same skills and cases, and equivalent checks on each shared case. */
export interface Alignment {
  before: Run;
  after: Run;
  /** By skill label and case id: `partial` if some of the later checks cannot be applied to the earlier run. */
  changedChecks: Map<string, 'rescored' | 'partial'>;
}

/** The equivalent check for each side. */
type CheckPair = Record<'before' | 'after', Check>;

type Reading = FollowCase['reading'];

interface SkillPair {
  before: SkillRecord;
  after: SkillRecord;
  /** From the later step numbers to the earlier ones. */
  steps: Map<number, number>;
}

/** Ignores key order and undefined values, which differ between a stored run and one in memory. */
function isSameJson(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify([a])), JSON.parse(JSON.stringify([b])));
}

/**
 * Scores both sides by the later checks, so that relaxing a check is not an improvement. A new check that cannot be
 * applied to the earlier trials, such as a `command`, is excluded from both.
 */
export function alignRuns(earlierRun: Run, after: Run): Alignment {
  const before = adoptIdentifiers(earlierRun, after);
  const earlierTrials = Map.groupBy(
    before.trials.filter(({ arm, unmeasured }) => arm === 'skill' && !unmeasured),
    ({ skill, caseId }) => `${skill}\n${caseId}`,
  );
  const checks = { before: new Map<string, Check[]>(), after: new Map<string, Check[]>() };
  const readings = { before: new Map<string, Reading>(), after: new Map<string, Reading>() };
  const changedChecks: Alignment['changedChecks'] = new Map();

  for (const [label, skill] of Object.entries(before.skills)) {
    if (!Object.hasOwn(after.skills, label)) continue;
    const laterSkill = after.skills[label] as SkillRecord;
    const skills = { before: skill, after: laterSkill, steps: mapSteps(laterSkill, skill) };
    const laterCases = new Map(listCases(after, label).map((testCase) => [testCase.id, testCase]));
    for (const testCase of listCases(before, label)) {
      const laterCase = laterCases.get(testCase.id);
      if (testCase.kind !== 'follow' || laterCase?.kind !== 'follow') continue;
      const key = `${label}\n${testCase.id}`;
      const reading = alignReading(testCase, laterCase, skills);
      const laterReading = [
        ...(laterCase.reading ?? []),
        ...requireWeakenedSteps(laterCase, reading, skills),
      ];
      readings.before.set(key, reading);
      readings.after.set(key, laterReading);
      const readSkills = {
        ...skills,
        before: { ...skill, instructions: applyReading(skill.instructions, reading) },
        after: { ...laterSkill, instructions: applyReading(laterSkill.instructions, laterReading) },
      };
      const isScorable = (check: Check): boolean =>
        (earlierTrials.get(key) ?? []).every(
          (trial) =>
            getCheckVerdict(check, { trial, testCase, skill, judge: before.judge }).status !== 'unmeasured',
        );
      const pairs = laterCase.expect.flatMap(
        (check) => alignCheck(check, testCase, readSkills, isScorable) ?? [],
      );
      const earlierChecks = pairs.map((pair) => pair.before);
      const laterChecks = pairs.map((pair) => pair.after);
      if (!isSameJson(laterChecks, laterCase.expect)) changedChecks.set(key, 'partial');
      else if (!isSameJson(earlierChecks, testCase.expect)) changedChecks.set(key, 'rescored');
      const hasNoSharedCheck = pairs.length === 0 && laterCase.expect.length > 0;
      checks.before.set(key, hasNoSharedCheck ? [NO_SHARED_CHECK] : earlierChecks);
      if (!hasNoSharedCheck) checks.after.set(key, laterChecks);
    }
  }
  return {
    before: replaceChecks(before, checks.before, readings.before),
    after: replaceChecks(after, checks.after, readings.after),
    changedChecks,
  };
}

/** The later case's overrides, for the earlier skill. If the text changed, those by `line` are the earlier case's. */
function alignReading(earlierCase: FollowCase, laterCase: FollowCase, skills: SkillPair): Reading {
  if (skills.before.source === skills.after.source) return laterCase.reading;
  const isMapped = (step?: number): boolean => skills.steps.values().some((other) => other === step);
  const earlier = earlierCase.reading?.filter(({ step }) => !isMapped(step)) ?? [];
  const later = (laterCase.reading ?? []).flatMap((override) => {
    const step = skills.steps.get(override.step ?? 0);
    return step ? { ...override, step } : [];
  });
  return [...earlier, ...later];
}

/** Requires each checked step that only a rewording made optional, so that hedging a step cannot hide a regression. */
function requireWeakenedSteps(
  laterCase: FollowCase,
  earlierReading: Reading,
  skills: SkillPair,
): ReadingOverride[] {
  const earlier = applyReading(skills.before.instructions, earlierReading);
  const later = applyReading(skills.after.instructions, laterCase.reading);
  const checkedSteps = laterCase.expect.flatMap((check) => (check.type === 'steps' ? check.steps : []));
  return later.flatMap((instruction, index) => {
    const { step = 0 } = instruction;
    if (!checkedSteps.includes(step) || !skills.steps.has(step) || isCheckable(instruction)) return [];
    const isOverruled = !isSameJson(instruction, skills.after.instructions[index]);
    const wasCheckable = earlier.some((other) => other.step === skills.steps.get(step) && isCheckable(other));
    return wasCheckable && !isOverruled ? { step, holds: true, suiteLine: laterCase.line } : [];
  });
}

const NO_SHARED_CHECK: Check = {
  type: 'unsupported',
  reason: "none of the later run's checks can be applied to this trial",
};

function alignCheck(
  check: Check,
  earlierCase: FollowCase,
  skills: SkillPair,
  isScorable: (check: Check) => boolean,
): CheckPair | undefined {
  const step = check.step && skills.steps.get(check.step);
  if (check.type === 'steps' && !check.instructions) {
    const { before, after } = alignSteps(check.steps, earlierCase, skills);
    return before.length > 0
      ? { before: { ...check, step, steps: before }, after: { ...check, steps: after } }
      : undefined;
  }
  const before = { ...check, step };
  const isShared = earlierCase.expect.some((earlierCheck) => isSameJson({ ...earlierCheck, step }, before));
  // The earlier version could not have run a script that was added or renamed since.
  const mayNameNewFile =
    check.needsSkill && skills.after.files.some((file) => !skills.before.files.includes(file));
  return isShared || (!mayNameNewFile && isScorable(before)) ? { before, after: check } : undefined;
}

/**
 * Returns the step numbers to score on each side. Later steps with no earlier counterpart are compared with the
 * removed steps that the earlier case checked. If there are no such steps, they are excluded.
 */
function alignSteps(
  laterSteps: number[],
  { expect }: FollowCase,
  skills: SkillPair,
): Record<'before' | 'after', number[]> {
  const hasCommands = (skill: SkillRecord, step: number): boolean =>
    skill.instructions.some((instruction) => instruction.step === step && isCheckable(instruction));
  const isNew = (step: number): boolean => !skills.steps.has(step) && hasCommands(skills.after, step);
  const retainedSteps = new Set(skills.steps.values());
  const replacedSteps = expect
    .flatMap((check) => (check.type === 'steps' && laterSteps.some(isNew) ? check.steps : []))
    .filter((step) => !retainedSteps.has(step) && hasCommands(skills.before, step));
  const before = [...laterSteps.flatMap((step) => skills.steps.get(step) ?? []), ...new Set(replacedSteps)];
  // Each version prescribes its own order, unless the check lists the steps in another.
  if (laterSteps.every((step, index) => step > (laterSteps[index - 1] ?? 0))) before.sort((a, b) => a - b);
  return {
    before: before.some((step) => hasCommands(skills.before, step)) ? before : [],
    after: replacedSteps.length > 0 ? laterSteps : laterSteps.filter((step) => !isNew(step)),
  };
}

function replaceChecks(run: Run, checks: Map<string, Check[]>, readings: Map<string, Reading>): Run {
  const suites = run.suites.map((suite) => ({
    ...suite,
    cases: suite.cases.map((testCase) => {
      const key = `${suite.skill}\n${testCase.id}`;
      const expect = checks.get(key);
      return expect ? { ...testCase, expect, reading: readings.get(key) } : testCase;
    }),
  }));
  return { ...run, suites };
}
