import { getJudgedStatement, type JudgedStatement } from '../checks/judged.ts';
import type { Case } from '../data/case.ts';
import type { ReviewEffect, Statement } from '../data/review.ts';
import { getBaselineChecks, type Run, type SkillRecord, type Trial } from '../data/run.ts';
import type { SkillModelScore } from './score.ts';
import { requiresJudge } from './steps/trace.ts';

/** Verdicts by the effect of the user's review. A verdict is one statement about one trial. */
export type ReviewCounts = Record<ReviewEffect, number>;

/** The statements that a judge is asked about a measured follow trial: its checks, and unchecked prose instructions. */
export function listStatements(trial: Trial, testCase: Case | undefined, skill: SkillRecord): Statement[] {
  if (testCase?.kind !== 'follow' || trial.unmeasured) return [];
  const checks = trial.arm === 'skill' ? testCase.expect : getBaselineChecks(testCase);
  const instructions = trial.arm === 'skill' ? skill.instructions : [];
  return [
    ...checks.flatMap((check): Statement[] =>
      check.type === 'judge' ? [{ kind: 'check', statement: check.expectation }] : [],
    ),
    ...instructions
      .filter((instruction) => requiresJudge(instruction, testCase))
      .map(({ text }): Statement => ({ kind: 'instruction', statement: text })),
  ];
}

/** The distinct statements about `trial`, with their verdicts. Without a judge, only the reviewed ones. */
export function listJudgedStatements(trial: Trial, testCase: Case | undefined, run: Run): JudgedStatement[] {
  if (!run.judge && !trial.reviews) return [];
  const statements = listStatements(trial, testCase, run.skills[trial.skill] as SkillRecord);
  return [
    ...new Map(statements.map((subject) => [`${subject.kind}\n${subject.statement}`, subject])).values(),
  ]
    .map((subject) => getJudgedStatement(subject, trial, run.judge))
    .filter(({ review }) => run.judge || review);
}

/** Undefined if no verdict of `score` is reviewed. */
export function countReviews({ cases }: SkillModelScore, run: Run): ReviewCounts | undefined {
  const counts = { overruled: 0, confirmed: 0, decided: 0 };
  for (const { testCase, trials, baseline } of cases)
    for (const { trial } of [...trials, ...baseline])
      for (const { review } of trial?.reviews ? listJudgedStatements(trial, testCase, run) : [])
        if (review) counts[review.effect]++;
  return Object.values(counts).some(Boolean) ? counts : undefined;
}
