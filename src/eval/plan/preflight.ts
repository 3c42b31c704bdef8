import { InputError } from '../../runtime/errors.ts';
import { pluralize } from '../../runtime/text.ts';
import type { ResolvedSuites } from './resolve.ts';

/**
 * Reports the follow cases that need a judge when none is set, before any model call. It is an error, if `severity`
 * allows one, when no follow case can be measured. Otherwise their trials are stored, for a later judge to grade.
 */
export function checkJudgeIsSet(
  { records }: ResolvedSuites,
  judge: unknown,
  severity: 'error' | 'warning',
  emitWarning: (message: string) => void,
): void {
  if (judge) return;
  const followCases = records.suites.flatMap(({ file, cases }) =>
    cases.flatMap((testCase) => (testCase.kind === 'follow' ? [{ ...testCase, file }] : [])),
  );
  const judgedCases = followCases.filter(({ expect }) => expect.some(({ type }) => type === 'judge'));
  const [first] = judgedCases;
  if (!first) return;
  const message = `${first.file}:${first.line}: No judge is set, so ${pluralize(judgedCases.length, 'follow case')} with a \`judge\` check cannot be measured.`;
  const hint =
    'Name one with --judge MODEL (`local` needs no key), or run only the trigger cases with --only trigger.';
  if (severity === 'error' && judgedCases.length === followCases.length)
    throw new InputError('no-judge', message, hint);
  emitWarning(`${message} ${hint}`);
}
