import type { Suite } from '../../eval/data/case.ts';
import type { OperationContext } from '../../eval/data/context.ts';
import type { SkillRecord } from '../../eval/data/run.ts';
import type { EvaluationOptions } from '../../eval/evaluate.ts';
import { checkJudgeIsSet } from '../../eval/plan/preflight.ts';
import { type ResolvedSuites, resolveSuites } from '../../eval/plan/resolve.ts';
import { listRunnerIds } from '../../eval/trial/runners/open.ts';
import { InputError } from '../../runtime/errors.ts';
import type { Model } from '../../runtime/models/model.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { pluralize } from '../../runtime/text.ts';
import { type CandidateFile, parseCandidateFile } from './candidate-file.ts';
import { listUntestedCompetitors } from './competitors.ts';
import { filterSuiteCases, listSampleSizeWarnings, splitCases } from './split.ts';
import { removeStepNumbers } from './steps.ts';

export interface TuningOptions extends EvaluationOptions {
  writer?: string | Model;
  rounds?: number;
  candidateFiles: CandidateFile[];
  /** For each earlier tuning of the skill, the ids of the held-out cases that it ran. */
  earlierHeldOutIds: string[][];
}

const DEFAULT_ROUNDS = 3;

/** Splits the cases, validates the input and emits the warnings. It opens no model. */
export function prepareTuning(
  skill: Skill,
  allSuites: Suite[],
  options: TuningOptions,
  context: OperationContext,
) {
  const { emitWarning } = context;
  const { selection, runner, rounds = DEFAULT_ROUNDS } = options;
  const { only } = selection;
  const resolved = resolveSuites(allSuites, selection, options.storage, context);
  const { instructions, files } = Object.values(resolved.records.skills)[0] as SkillRecord;
  const suites = filterSuiteCases(
    removeStepNumbers(allSuites, instructions),
    ({ kind }) => !only || kind === only,
  );
  const { training, heldOut } = splitCases(suites);
  const trainingCases = training.flatMap(({ cases }) => cases);
  if (trainingCases.length === 0) {
    const hint = `Add some, or draft them with \`skillgauge cases ${skill.name}\`.`;
    throw new InputError('too-few-cases', `${skill.name} has too few cases to split in two.`, hint);
  }
  assertMeasurableCases(resolved, runner.judge);
  const testPrompts = allSuites.flatMap(({ cases }) => cases.map(({ prompt }) => prompt));
  const data = { original: skill, files, testPrompts, trainingCases };
  const userCandidates = options.candidateFiles.flatMap((file) => parseCandidateFile(file, data));
  for (const warning of listSampleSizeWarnings({ training, heldOut }, listRunnerIds(runner).length))
    emitWarning(warning);
  const untestedNames = listUntestedCompetitors(suites);
  if (untestedNames.length > 0 && trainingCases.some(({ kind }) => kind === 'trigger'))
    emitWarning(
      `The effect on these competitors is unmeasured, since they have no \`should\` prompts: ${untestedNames.join(', ')}.`,
    );
  const heldOutIds = heldOut.flatMap(({ cases }) => cases.map(({ id }) => id));
  const earlierUseCount = countHeldOutUses(options.earlierHeldOutIds, heldOutIds);
  if (earlierUseCount > 0)
    emitWarning(
      `The held-out cases have already tested ${pluralize(earlierUseCount, 'candidate')}. Each further test raises the chance of a false \`better\`, so add new cases.`,
    );
  return { ...data, resolved, suites, training, heldOut, userCandidates, rounds };
}

/** The number of earlier tunings that ran at least one of `caseIds` as a held-out case. */
export function countHeldOutUses(earlierHeldOutIds: string[][], caseIds: string[]): number {
  const idSet = new Set(caseIds);
  return earlierHeldOutIds.filter((ids) => !idSet.isDisjointFrom(new Set(ids))).length;
}

/** `eval` only warns about an unmeasurable case, but tuning needs every case measured. */
function assertMeasurableCases(resolved: ResolvedSuites, judge: unknown): void {
  checkJudgeIsSet(resolved, judge, 'error', (message) => {
    throw new InputError('no-judge', message);
  });
  for (const { file, cases } of resolved.records.suites) {
    for (const { line, problem, expect } of cases.filter((testCase) => testCase.kind === 'follow')) {
      const reason = problem ?? expect.find((check) => check.type === 'unsupported')?.reason;
      const message = `${file}:${line}: This case cannot be measured: ${reason}.`;
      if (reason) throw new InputError('bad-suite', message, 'Fix it, or pass --only trigger.');
    }
  }
}
