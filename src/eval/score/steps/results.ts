import type { Diagnostic } from '../../../runtime/errors.ts';
import type { Run, SkillRecord } from '../../data/run.ts';
import { countReasons, type ReasonCount } from '../../stats/counts.ts';
import type { SkillModelScore } from '../score.ts';
import type { InstructionVerdict, StepErrorKind } from './instruction-verdict.ts';
import { type TrialTrace, traceTrial } from './trace.ts';

/** One instruction on one model. Counts are of trials. */
export interface InstructionResult {
  step?: number;
  file: string;
  line: number;
  endLine: number;
  text: string;
  /** `broken` if any trial broke it. */
  status: 'followed' | 'broken' | 'not-checked' | 'never-exercised';
  followed: number;
  broken: number;
  evidence: ReasonCount[];
  /** Why trials could not check it. Absent if no reason is known. */
  notChecked?: ReasonCount[];
  /** The lint findings on a broken instruction's lines, set by `addLintCitations`. */
  lint?: Diagnostic[];
}

export interface InstructionSummary {
  /** Empty without a measured follow trial. */
  instructions: InstructionResult[];
  /** The number of follow trials with each kind of error, in descending order. */
  faults: { fault: StepErrorKind; trials: number }[];
}

export function summarizeInstructions(
  { skill: label, cases }: SkillModelScore,
  run: Run,
): InstructionSummary {
  const skill = run.skills[label] as SkillRecord;
  const traces = cases.flatMap(({ testCase, trials }) =>
    trials.flatMap(({ trial, status }): TrialTrace[] =>
      // Without a judge the case is unmeasured, but its commands can still be traced.
      testCase.kind === 'follow' && trial && !trial.unmeasured && !(trial.networkGap && status !== 'pass')
        ? [traceTrial({ trial, testCase, skill, judge: run.judge }, status !== 'fail')]
        : [],
    ),
  );
  const instructions = (traces.length > 0 ? skill.instructions : []).map(
    ({ step, line, endLine, text }, index): InstructionResult => {
      const filterVerdicts = (status: InstructionVerdict['status']): InstructionVerdict[] =>
        traces.flatMap(({ findings }) => (findings[index]?.status === status ? [findings[index]] : []));
      const [followed, broken] = [filterVerdicts('followed'), filterVerdicts('broken')];
      const defaultStatus = filterVerdicts('not-checked').length > 0 ? 'not-checked' : 'never-exercised';
      const status = broken.length > 0 ? 'broken' : followed.length > 0 ? 'followed' : defaultStatus;
      const notChecked = countReasons(filterVerdicts('not-checked').map(({ reason }) => reason));
      return {
        step,
        file: skill.file,
        line,
        endLine,
        text,
        status,
        followed: followed.length,
        broken: broken.length,
        evidence: countReasons(broken.map(({ reason }) => reason)),
        ...(notChecked.length > 0 && { notChecked }),
      };
    },
  );
  const faults = countReasons(traces.flatMap((trace) => trace.faults)).map(({ reason, trials }) => ({
    fault: reason as StepErrorKind,
    trials,
  }));
  return { instructions, faults };
}
