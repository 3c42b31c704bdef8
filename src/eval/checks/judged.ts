import { hashJson } from '../../runtime/hash.ts';
import { truncateLine } from '../../runtime/text.ts';
import { isSameStatement, type ReviewEffect, type ReviewVerdict, type Statement } from '../data/review.ts';
import type { JudgeRecord, Trial, Verdict } from '../data/run.ts';

/** A statement about one trial, with the judge's verdict and the user's. */
export interface JudgedStatement extends Statement {
  judgeVerdict: ReviewVerdict | 'unmeasured';
  judgeReason?: string;
  review?: { verdict: ReviewVerdict; effect: ReviewEffect; note?: string };
}

const USER_ANSWERS = { pass: 'yes', fail: 'no', inapplicable: 'it does not apply' };
const EFFECT_CLAUSES = {
  overruled: 'overruling the judge',
  confirmed: 'confirming the judge',
  decided: 'where the judge gave no verdict',
};

/** The key of a judge's verdict in `Trial.graded`. */
export function getJudgeVerdictKey(
  { key }: JudgeRecord,
  { text, optional }: { text: string; optional: boolean },
): string {
  return hashJson([key, text, optional]);
}

function findStoredVerdict({ kind, statement }: Statement, trial: Trial, judge?: JudgeRecord) {
  return (
    judge && trial.graded[getJudgeVerdictKey(judge, { text: statement, optional: kind === 'instruction' })]
  );
}

export function getJudgedStatement(subject: Statement, trial: Trial, judge?: JudgeRecord): JudgedStatement {
  const { status = 'unmeasured', reason, inapplicable } = findStoredVerdict(subject, trial, judge) ?? {};
  const judgeVerdict = inapplicable ? 'inapplicable' : status;
  const judged = {
    kind: subject.kind,
    statement: subject.statement,
    judgeVerdict,
    judgeReason: reason,
  } as const;
  const review = trial.reviews?.find((candidate) => isSameStatement(candidate, subject));
  if (!review) return judged;
  const { verdict, note } = review;
  const effect =
    judgeVerdict === 'unmeasured' ? 'decided' : judgeVerdict === verdict ? 'confirmed' : 'overruled';
  return { ...judged, review: { verdict, effect, note } };
}

/** The verdict that counts: the user's, else the judge's. Undefined if neither has given one. */
export function findStatementVerdict(
  subject: Statement,
  trial: Trial,
  judge?: JudgeRecord,
): Verdict | undefined {
  const review = trial.reviews && getJudgedStatement(subject, trial, judge).review;
  if (!review) return findStoredVerdict(subject, trial, judge);
  const { verdict, effect, note } = review;
  const reason = `the user says ${USER_ANSWERS[verdict]}, ${EFFECT_CLAUSES[effect]}${note ? `: ${truncateLine(note, 200)}` : ''}`;
  if (verdict === 'fail')
    return {
      status: 'fail',
      reason: `expected "${truncateLine(subject.statement)}"; ${reason}`,
      review: effect,
    };
  return {
    status: 'pass',
    reason,
    review: effect,
    ...(verdict === 'inapplicable' && { inapplicable: true }),
  };
}
