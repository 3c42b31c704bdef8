import { hashJson } from '../../runtime/hash.ts';
import type { Host } from '../../runtime/host.ts';
import { getJudgedStatement } from '../checks/judged.ts';
import type { JudgeAgreement, Review } from '../data/review.ts';
import type { JudgeRecord, Run, Trial } from '../data/run.ts';
import { readRun } from '../store/read.ts';
import { createJudgeInput } from './input.ts';
import { readReviews } from './review-file.ts';

export type RunReader = (directory: string) => Promise<Run>;

/** Hashes what a judge is shown, with the written files in full. Users commit these hashes, so it must not change. */
export function hashTranscript(trial: Trial): string {
  const files = trial.wrote.toSorted().map((path) => [path, trial.files[path] ?? null]);
  return hashJson([createJudgeInput(trial).transcript, files]);
}

/** Sets `Trial.reviews` on each of `trials` that has any, in place. */
export function attachReviews(trials: Iterable<Trial>, reviews: Review[]): void {
  if (reviews.length === 0) return;
  const reviewsByTranscript = Map.groupBy(reviews, ({ transcript }) => transcript);
  for (const trial of trials) {
    const matches = reviewsByTranscript.get(hashTranscript(trial));
    if (matches) trial.reviews = matches;
  }
}

/** Attaches `reviews` to the trials of `run`, and sets its `judgeAgreement`, in place. */
export function applyReviews(run: Run, reviews: Review[]): Run {
  attachReviews(run.trials, reviews);
  const agreement = run.judge && computeAgreement(run.judge, run.trials, reviews);
  if (agreement?.reviewed) run.judgeAgreement = agreement;
  return run;
}

/** Each review counts once. The judge's verdict is the one recorded in the review, or else the one in `trials`. */
function computeAgreement(judge: JudgeRecord, trials: Trial[], reviews: Review[]): JudgeAgreement {
  const judgeVerdicts = new Map<Review, string>();
  const addVerdict = (review: Review, verdict = 'unmeasured'): void => {
    if (verdict !== 'unmeasured') judgeVerdicts.getOrInsert(review, verdict);
  };
  for (const review of reviews) if (review.judge === judge.id) addVerdict(review, review.judgeVerdict);
  for (const trial of trials)
    for (const review of trial.reviews ?? [])
      addVerdict(review, getJudgedStatement(review, trial, judge).judgeVerdict);
  const agreed = [...judgeVerdicts].filter(([review, verdict]) => review.verdict === verdict).length;
  return { agreed, reviewed: judgeVerdicts.size };
}

/** Returns a function that reads a stored run for scoring: with the reviews that the project has now. */
export function createRunReader(host: Host): RunReader {
  const reviews = readReviews(host);
  return async (directory) => applyReviews(await readRun(directory), reviews);
}

export async function readReviewedRun(directory: string, host: Host): Promise<Run> {
  return createRunReader(host)(directory);
}
