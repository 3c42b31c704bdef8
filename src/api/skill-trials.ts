import type { Metric } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { CaseRow, RunPage, Transcript, TrialRow } from '../eval/report/page-data.ts';
import { createRunPage } from '../eval/report/run-page.ts';
import { InputError } from '../runtime/errors.ts';
import { createIndexedRunReader, findRunById } from './run-index.ts';
import { createSkillFileTest, narrowRun } from './skill-runs.ts';

export interface SkillTrialsInput {
  /** The absolute path of a SKILL.md. */
  path: string;
  /** A run's id or label. */
  run: string;
  model: string;
  /** A metric, or the start line of an instruction in the run's SKILL.md. By default the trials of `trial`'s case. */
  verdict?: Metric | number;
  /** The `SkillTrial.id` whose transcript is returned. By default the first. */
  trial?: string;
}

export interface SkillTrial extends TrialRow, Pick<CaseRow, 'title' | 'location'> {
  /** `CASE_ID.REPEAT`. */
  id: string;
  caseId: string;
  /** Counted from 0. */
  repeat: number;
  /** Whether the trial followed the instruction. For a metric, it equals `status`. */
  outcome: TrialRow['status'];
}

export interface SkillTrials {
  /** The skill's key in the run. */
  label: string;
  startedAt: string;
  /** The SKILL.md that the run measured. */
  source: string;
  result: RunPage['results'][number];
  /** Those that failed come first. */
  trials: SkillTrial[];
  selected?: SkillTrial;
  transcript?: Transcript;
}

const OUTCOME_ORDER = ['fail', 'unmeasured', 'pass'];

/** The trials that one verdict counts, and the transcript of one. An instruction that no trial decided has every follow trial. */
export async function readSkillTrials(
  input: SkillTrialsInput,
  { host }: Pick<OperationContext, 'host'>,
): Promise<SkillTrials> {
  const { path, model, verdict } = input;
  const run = await createIndexedRunReader(host)(findRunById(input.run, host));
  const isSkillFile = createSkillFileTest(path, host);
  const [label, skill] = Object.entries(run.skills).find(([, { file }]) => isSkillFile(file)) ?? [];
  const models = run.models.filter(({ id }) => id === model);
  if (!label || !skill || models.length === 0)
    throw new InputError('no-trial', `The run ${run.id} has no trial of ${path} on ${model}.`);
  const { page, transcripts } = createRunPage({ ...narrowRun(run, label), models });
  const metric = typeof verdict === 'number' ? 'follows' : verdict;
  const candidates = page.cases
    .filter(({ id, kind }) => (metric ? kind === metric : input.trial?.startsWith(`${id}.`)))
    .flatMap(({ id: caseId, title, location, trials: [trials = []] }) =>
      trials.map((trial, repeat): SkillTrial => {
        const outcome = typeof verdict === 'number' ? getInstructionOutcome(trial, verdict) : trial.status;
        return { ...trial, id: `${caseId}.${repeat}`, caseId, repeat, title, location, outcome };
      }),
    )
    .sort((a, b) => OUTCOME_ORDER.indexOf(a.outcome) - OUTCOME_ORDER.indexOf(b.outcome));
  const decided = candidates.filter(({ outcome }) => outcome !== 'unmeasured');
  const trials = typeof verdict === 'number' && decided.length > 0 ? decided : candidates;
  const selected = trials.find(({ id }) => id === input.trial) ?? trials[0];
  const result = page.results[0] as SkillTrials['result'];
  return {
    label,
    startedAt: run.startedAt,
    source: skill.source,
    result,
    trials,
    selected,
    transcript: transcripts[selected?.transcriptIndex ?? -1],
  };
}

function getInstructionOutcome({ followedLines, violatedLines }: TrialRow, line: number): TrialRow['status'] {
  if (violatedLines?.includes(line)) return 'fail';
  return followedLines?.includes(line) ? 'pass' : 'unmeasured';
}
