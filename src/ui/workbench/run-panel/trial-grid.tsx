import type { LiveEvalEvent, LiveTrial } from '../../../api/live-eval.ts';
import { CASE_KIND_NAMES, METRICS, truncateLine } from '../../../eval/data/number-format.ts';
import { RateChip } from '../../rate.tsx';
import { isJobActive, type JobState } from '../jobs.ts';
import { TrialIcon } from './trial-icon.tsx';

type EvalJob = JobState<'runEval'>;
type RunOutline = Extract<LiveEvalEvent, { type: 'run-created' }>;

const getTrialKey = ({ model, caseId, repeat }: LiveTrial): string => `${model}\n${caseId}\n${repeat}`;

export const findRunOutline = ({ events }: EvalJob): RunOutline | undefined =>
  events.find((event) => event.type === 'run-created');

/** Every scheduled trial, with its latest status. */
function listTrials(job: EvalJob, outline: RunOutline): LiveTrial[] {
  const updates =
    job.result?.trials ?? job.events.flatMap((event) => (event.type === 'trial-status' ? event.trial : []));
  const currentUpdates = updates.filter(({ status }) => status !== 'running' || isJobActive(job));
  return [
    ...new Map([...outline.trials, ...currentUpdates].map((trial) => [getTrialKey(trial), trial])).values(),
  ];
}

/** One row for each model: its trials by kind and case, and its rates once the run has ended. */
export function TrialGrid({ job, outline }: { job: EvalJob; outline: RunOutline }) {
  const casesById = new Map(outline.cases.map((testCase) => [testCase.id, testCase]));
  return (
    <ul class="trial-grid" aria-label="Trials">
      {[...Map.groupBy(listTrials(job, outline), ({ model }) => model)].map(([model, trials]) => {
        const trialsByKind = Map.groupBy(trials, ({ caseId }) => casesById.get(caseId)?.kind ?? 'control');
        const result = job.result?.results.find((row) => row.model === model);
        return (
          <li key={model} aria-label={model}>
            <b class="small truncate" title={model}>
              {model}
            </b>
            <div class="trial-groups">
              {[...trialsByKind].map(([kind, kindTrials]) => {
                const metric = METRICS.find((name) => name === kind);
                const unmeasured = kindTrials.filter(
                  ({ status }) => status !== 'pass' && status !== 'fail',
                ).length;
                return (
                  <div key={kind} class="trial-group" data-kind={kind}>
                    {result && metric ? (
                      <RateChip metric={metric} rate={result[metric]} unmeasured={unmeasured} />
                    ) : (
                      <span class="muted small">{CASE_KIND_NAMES[kind]}</span>
                    )}
                    {[...Map.groupBy(kindTrials, ({ caseId }) => caseId)].map(([caseId, caseTrials]) => (
                      <span key={caseId} class="trial-icons">
                        {caseTrials.map((trial) => (
                          <TrialIcon
                            key={trial.repeat}
                            runId={outline.runId}
                            title={truncateLine(casesById.get(caseId)?.title ?? '', 100)}
                            trial={trial}
                          />
                        ))}
                      </span>
                    ))}
                  </div>
                );
              })}
            </div>
          </li>
        );
      })}
    </ul>
  );
}
