import type { Metric } from '../../../eval/data/case.ts';
import { METRICS } from '../../../eval/data/number-format.ts';
import type { TrialId } from '../../../eval/data/run.ts';
import { createParamsHref, useLocation } from '../../location.ts';

/** What the Results tab shows. It is kept in the URL. */
export interface ResultSelection {
  run: string;
  model: string;
  /** A metric, or the start line of an instruction in the SKILL.md that `run` measured. */
  verdict?: Metric | number;
  /** `CASE_ID.REPEAT`. */
  trial?: string;
}

export function createSelectionHref({ run, model, verdict, trial }: Partial<ResultSelection>): string {
  return createParamsHref({ tab: undefined, run, model, verdict, trial });
}

/** Opens one trial in the Results tab of the current Skill view. */
export function createTrialHref(
  run: string,
  { model, caseId, repeat }: Omit<TrialId, 'skill' | 'arm'>,
): string {
  return createSelectionHref({ run, model, trial: `${caseId}.${repeat}` });
}

export function useResultSelection(): ResultSelection | undefined {
  const { run, model, verdict, trial } = useLocation().params;
  if (!run || !model) return undefined;
  const metric = METRICS.find((name) => name === verdict);
  return { run, model, verdict: metric ?? (Number(verdict) || undefined), trial };
}

export const isSameVerdict = (a: ResultSelection, b: ResultSelection | undefined): boolean =>
  a.run === b?.run && a.model === b.model && a.verdict === b.verdict;
