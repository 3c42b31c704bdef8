import { pluralize, truncateLine } from '../../runtime/text.ts';
import { type CheckContext, getCheckVerdict } from '../checks/check.ts';
import { createFailVerdict, createUnmeasuredVerdict, PASS } from '../checks/verdict.ts';
import { type Case, getCaseMetric, isControl, type Metric, type TriggerCase } from '../data/case.ts';
import { getFinalReply } from '../data/observation.ts';
import {
  getBaselineChecks,
  type JudgeRecord,
  listCaseTrialIds,
  type Run,
  type SkillRecord,
  type SuiteRecord,
  serializeTrialId,
  type Trial,
  type TrialId,
  type Verdict,
} from '../data/run.ts';
import { createMissingShardLookup } from '../data/shard.ts';
import { isMeasured } from '../stats/pair.ts';

/** A planned trial with its verdict. `trial` is absent if the run stopped before it. */
export interface ScoredTrial extends TrialId, Verdict {
  trial?: Trial;
}

export interface ScoredCase {
  suite: SuiteRecord;
  testCase: Case;
  trials: ScoredTrial[];
  /** The trials without the skill, if the run has them. */
  baseline: ScoredTrial[];
}

/** One skill on one model. */
export interface SkillModelScore {
  skill: string;
  model: string;
  cases: ScoredCase[];
}

const MODEL_FAILURES: Partial<Record<Trial['end'], string>> = {
  steps: 'ran out of steps without finishing',
  length: 'wrote on until the limit for one reply',
  overflow: 'filled its context with its own calls or reply',
  refusal: 'refused',
  malformed: 'wrote a malformed call',
};

const LISTING_NOTES = {
  whole: '',
  truncated: '; the agent truncated its description',
  name: '; the agent listed only its name, not its description',
  absent: '; the agent did not list this skill',
};

/** Scores every planned trial. The function is pure, so a stored run has the same metrics on any machine. */
export function scoreRun(run: Run): SkillModelScore[] {
  const trialsById = new Map(run.trials.map((trial) => [serializeTrialId(trial), trial]));
  const explainMissingTrial = createMissingTrialExplainer(run);
  return Object.entries(run.skills).flatMap(([label, skill]) =>
    run.models.map(({ id: model }) => {
      const scoreCase = (suite: SuiteRecord, testCase: Case): ScoredCase => {
        const scored = listCaseTrialIds(run, suite, testCase, model).map((trialId): ScoredTrial => {
          const trial = trialsById.get(serializeTrialId(trialId));
          if (!trial) return { ...trialId, ...createUnmeasuredVerdict(explainMissingTrial(trialId)) };
          return { ...trialId, trial, ...scoreTrial(trial, testCase, skill, run.judge) };
        });
        const { skill: trials = [], baseline = [] } = Object.groupBy(scored, ({ arm }) => arm);
        return { suite, testCase, trials, baseline };
      };
      const suites = run.suites.filter((suite) => suite.skill === label);
      const cases = suites.flatMap((suite) => suite.cases.map((testCase) => scoreCase(suite, testCase)));
      return { skill: label, model, cases };
    }),
  );
}

function createMissingTrialExplainer(run: Run): (trialId: TrialId) => string {
  const findMissingShard = createMissingShardLookup(run);
  return (trialId) => {
    const shard = findMissingShard(trialId);
    if (shard) return `shard ${shard}/${run.shards?.count} is missing`;
    return run.offline
      ? 'no stored trial matches the skill and the case as they are now; run once without --offline'
      : 'the run stopped before this trial';
  };
}

export function scoreTrial(trial: Trial, testCase: Case, skill: SkillRecord, judge?: JudgeRecord): Verdict {
  if (trial.unmeasured) return createUnmeasuredVerdict(trial.unmeasured);
  if (testCase.kind === 'trigger') return scoreTrigger(trial, testCase, skill);
  const expect = trial.arm === 'baseline' ? getBaselineChecks(testCase) : testCase.expect;
  return scoreFollow({ trial, testCase: { ...testCase, expect }, skill, judge });
}

export function filterCasesByMetric(metric: Metric, cases: ScoredCase[]): ScoredCase[] {
  return cases.filter(({ testCase }) => !isControl(testCase) && getCaseMetric(testCase) === metric);
}

/** The fraction of measured trials that passed. Undefined if none was measured. */
export function computePassRate(trials: Verdict[]): number | undefined {
  const measuredCount = trials.filter(isMeasured).length;
  if (measuredCount === 0) return undefined;
  return trials.filter(({ status }) => status === 'pass').length / measuredCount;
}

function scoreTrigger(
  trial: Trial,
  { shouldFire, control, alternatives = [] }: TriggerCase,
  skill: SkillRecord,
): Verdict {
  const isTriggered = [skill.name, ...alternatives].some((name) => trial.loaded.includes(name));
  const [firstSkill] = trial.loaded;
  if (isTriggered) return shouldFire ? PASS : createFailVerdict('loaded the skill');
  if (!shouldFire) return control && firstSkill ? createFailVerdict(`loaded ${firstSkill}`) : PASS;
  const listingNote = LISTING_NOTES[trial.shown ?? 'whole'];
  if (firstSkill) return createFailVerdict(`loaded ${firstSkill} instead${listingNote}`);
  const toolNames = trial.messages.flatMap((message) =>
    message.role === 'assistant' ? message.calls.map(({ name }) => name) : [],
  );
  const reply = getFinalReply(trial).trim();
  const action =
    toolNames.length > 0
      ? `used ${[...new Set(toolNames)].join(', ')}`
      : `answered${reply && ` "${truncateLine(reply, 60)}"`}`;
  return createFailVerdict(
    `${MODEL_FAILURES[trial.end] ?? action} without loading a skill${formatMalformedCount(trial)}${listingNote}`,
  );
}

/** One unmeasured check makes the trial unmeasured: counting only its failures would bias the rate. */
export function scoreFollow(context: CheckContext): Verdict {
  const { trial, testCase } = context;
  const verdicts = testCase.expect.map((check) => getCheckVerdict(check, context));
  const unmeasured = verdicts.find(({ status }) => status === 'unmeasured');
  if (unmeasured) return unmeasured;
  // A forbidden request is a failure whether or not it got a response.
  const forbiddenRequest = verdicts.find(({ status }, index) => {
    const check = testCase.expect[index];
    return trial.networkGap && status === 'fail' && check?.type === 'requested' && check.negate;
  });
  const failure = forbiddenRequest ?? verdicts.find(({ status }) => status === 'fail');
  const reason = MODEL_FAILURES[trial.end] ?? failure?.reason;
  if (reason && trial.networkGap && !forbiddenRequest) return createUnmeasuredVerdict(trial.networkGap);
  return reason ? createFailVerdict(`${reason}${formatMalformedCount(trial)}`) : PASS;
}

function formatMalformedCount({ malformedCalls }: Trial): string {
  return malformedCalls > 0 ? ` (${pluralize(malformedCalls, 'malformed call')})` : '';
}
