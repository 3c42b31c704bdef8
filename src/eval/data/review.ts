/** In the project root. One `Review` per line. */
export const REVIEWS_FILE = 'skillgauge-reviews.jsonl';

/** `inapplicable`: the instruction's condition was never met. */
export type ReviewVerdict = 'pass' | 'fail' | 'inapplicable';

/** A statement that a judge is asked about: a case's `judge` check, or a prose instruction of the skill. */
export interface Statement {
  kind: 'check' | 'instruction';
  statement: string;
}

/** The user's verdict on one statement about one transcript. It replaces any judge's verdict. */
export interface Review extends Statement {
  /** The result of `hashTranscript`. */
  transcript: string;
  verdict: ReviewVerdict;
  note?: string;
  /** For the file's readers. It is not part of the key. */
  skill?: string;
  /** The judge whose verdict was reviewed, and that verdict. They outlast the run, for `JudgeAgreement`. */
  judge?: string;
  judgeVerdict?: ReviewVerdict | 'unmeasured';
}

/** `decided`: the judge gave no verdict. */
export type ReviewEffect = 'overruled' | 'confirmed' | 'decided';

/** Of the project's reviews on which a judge gave a verdict, how many have the same verdict. */
export interface JudgeAgreement {
  agreed: number;
  reviewed: number;
}

export function isSameStatement(a: Statement, b: Statement): boolean {
  return a.kind === b.kind && a.statement === b.statement;
}
