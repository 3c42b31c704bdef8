import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { getErrorMessage, InputError } from '../../runtime/errors.ts';
import { runWrite, writeFileAtomically } from '../../runtime/files/write.ts';
import type { Host } from '../../runtime/host.ts';
import { findProjectRoot } from '../../runtime/project-root.ts';
import { readText } from '../../runtime/text-file.ts';
import { REVIEWS_FILE, type Review } from '../data/review.ts';
import { createObjectSchema, validateDocument } from '../suite/document.ts';

export type ReviewKey = Pick<Review, 'transcript' | 'kind' | 'statement'>;

const VERDICTS = ['pass', 'fail', 'inapplicable'] as const;

/** Its key order is that of a written line. */
const reviewSchema = createObjectSchema({
  transcript: z.string().regex(/^[0-9a-f]{24}$/, 'expected 24 lowercase hexadecimal digits'),
  skill: z.string().optional(),
  kind: z.enum(['check', 'instruction']),
  statement: z.string().min(1),
  verdict: z.enum(VERDICTS),
  note: z.string().optional(),
  judge: z.string().optional(),
  judgeVerdict: z.enum([...VERDICTS, 'unmeasured']).optional(),
}).refine(({ kind, verdict }) => kind === 'instruction' || verdict !== 'inapplicable', {
  path: ['verdict'],
  error: 'expected "pass" or "fail", since only an instruction can be "inapplicable"',
});

const serializeKey = ({ transcript, kind, statement }: ReviewKey): string =>
  `${transcript}\n${kind}\n${statement}`;

export function getReviewsPath(host: Host): string {
  return join(findProjectRoot(host), REVIEWS_FILE);
}

/** Returns the project's reviews. Throws `bad-reviews` with the file and line of the first invalid one. */
export function readReviews(host: Host): Review[] {
  const file = getReviewsPath(host);
  if (!statSync(file, { throwIfNoEntry: false })) return [];
  try {
    return parseReviews(file, readText(file));
  } catch (error) {
    const message = error instanceof InputError ? error.message : `${file}: ${getErrorMessage(error)}`;
    const hint =
      'Each line is one review, as a JSON object. Correct or delete the line, or restore the file.';
    throw new InputError('bad-reviews', message, hint);
  }
}

function parseReviews(file: string, text: string): Review[] {
  const entries = new Map<string, { review: Review; line: number }>();
  for (const [index, json] of text.split('\n').entries()) {
    if (!json.trim()) continue;
    const line = index + 1;
    const createError = (message: string) => new InputError('bad-reviews', `${file}:${line}: ${message}`);
    if (/^([<=>|])\1{6}/.test(json)) throw createError('This is an unresolved merge conflict.');
    let value: unknown;
    try {
      value = JSON.parse(json.trim());
    } catch (error) {
      throw createError(`This is not valid JSON: ${getErrorMessage(error)}`);
    }
    const review = validateDocument(reviewSchema, { file, value, getLine: () => line });
    const earlier = entries.get(serializeKey(review));
    if (earlier && earlier.review.verdict !== review.verdict)
      throw createError(
        `The verdict "${review.verdict}" contradicts "${earlier.review.verdict}" on line ${earlier.line}, for the same statement and transcript.`,
      );
    entries.set(serializeKey(review), { review, line });
  }
  return Array.from(entries.values(), ({ review }) => review);
}

/**
 * Replaces the review that has `key`, or deletes it if `review` is undefined. Lines are sorted by key, so that two
 * branches rarely insert at the same line.
 */
export function writeReview(key: ReviewKey, review: Review | undefined, host: Host): void {
  const file = getReviewsPath(host);
  const lines = readReviews(host)
    .filter((other) => serializeKey(other) !== serializeKey(key))
    .concat(review ? reviewSchema.parse(review) : [])
    .map((entry) => `${JSON.stringify(entry)}\n`);
  if (lines.length > 0) writeFileAtomically(file, lines.sort().join(''));
  else runWrite(file, () => rmSync(file, { force: true }));
}
