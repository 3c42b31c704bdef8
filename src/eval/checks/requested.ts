import { matchesRequest, parseRequestPattern } from '../../runtime/sandbox/http/pattern.ts';
import type { Check } from '../data/case.ts';
import type { Trial, Verdict } from '../data/run.ts';
import { findTextMismatch } from './text.ts';
import {
  createFailVerdict,
  createUnmeasuredVerdict,
  createVerdict,
  formatItemList,
  PASS,
} from './verdict.ts';

/** One request must match the pattern and pass every body test or, with `negate`, none may. */
export function evaluateRequestedCheck(
  { request, tests, negate }: Extract<Check, { type: 'requested' }>,
  { requests = [] }: Trial,
): Verdict {
  const pattern = parseRequestPattern(request);
  const matches = requests.filter((actual) => pattern && matchesRequest(pattern, actual));
  const mismatches = matches
    .filter(({ truncated }) => !truncated || tests.length === 0)
    .map(({ body }) =>
      tests.map((test) => findTextMismatch(test, body, `the body of ${request}`)).find(Boolean),
    );
  if (mismatches.includes(undefined))
    return createVerdict(
      negate && `expected no request ${request}${tests.length > 0 ? ' with that body' : ''}; it made one`,
    );
  if (mismatches.length < matches.length)
    return createUnmeasuredVerdict(`the body of ${request} is too large to store, so it cannot be tested`);
  if (negate) return PASS;
  const actual = formatItemList(requests.map(({ method, url }) => `${method} ${url}`));
  return createFailVerdict(mismatches[0] ?? `expected a request ${request}; it requested ${actual}`);
}
