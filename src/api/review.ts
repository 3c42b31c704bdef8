import type { OperationContext } from '../eval/data/context.ts';
import { isSameStatement, type ReviewVerdict } from '../eval/data/review.ts';
import { createCaseLookup } from '../eval/data/run.ts';
import { type ReviewKey, writeReview } from '../eval/judge/review-file.ts';
import { hashTranscript, readReviewedRun } from '../eval/judge/reviews.ts';
import { listJudgedStatements } from '../eval/score/statements.ts';
import { InputError } from '../runtime/errors.ts';
import { truncateLine } from '../runtime/text.ts';
import { findRunById } from './run-index.ts';

export interface ReviewInput extends ReviewKey {
  /** A run's id or label. */
  run: string;
  trialKey: string;
  /** Null deletes the review, so that the judge's verdict counts again. */
  verdict: ReviewVerdict | null;
  note?: string;
}

/** Stores the user's verdict on one statement about one trial in the project's reviews. The run is not changed. */
export async function saveReview(
  input: ReviewInput,
  { host }: Pick<OperationContext, 'host'>,
): Promise<void> {
  const { trialKey, transcript, kind, statement, verdict } = input;
  if (verdict === null) return writeReview(input, undefined, host);
  if (verdict === 'inapplicable' && kind === 'check')
    throw new InputError('bad-usage', 'verdict must be "pass" or "fail" for a check, not "inapplicable".');
  const run = await readReviewedRun(findRunById(input.run, host), host);
  const trial = run.trials.find((other) => other.key === trialKey && hashTranscript(other) === transcript);
  if (!trial)
    throw new InputError(
      'no-trial',
      `The run ${input.run} has no trial ${trialKey} with the transcript ${transcript}.`,
    );
  const judged = listJudgedStatements(trial, createCaseLookup(run.suites)(trial), run).find((other) =>
    isSameStatement(other, input),
  );
  if (!judged)
    throw new InputError(
      'no-statement',
      `The trial has no judged ${kind} "${truncateLine(statement)}".`,
      'Review it in a run that has it.',
    );
  const judgeFields = run.judge && { judge: run.judge.id, judgeVerdict: judged.judgeVerdict };
  const note = input.note?.trim() || undefined;
  writeReview(
    input,
    { transcript, skill: trial.skill, kind, statement, verdict, note, ...judgeFields },
    host,
  );
}
