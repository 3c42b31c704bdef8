import { memoize } from '../../runtime/memoize.ts';
import type { ModelInfo, Usage } from '../../runtime/models/model.ts';
import type { Protocol } from '../../runtime/models/protocol/tool-model.ts';
import type { SandboxName } from '../../runtime/sandbox/sandbox.ts';
import type { Instruction } from '../instructions/instruction.ts';
import { INITIAL_REPEATS } from '../stats/adaptive.ts';
import type { Case, Check, FollowCase, SuiteSettings } from './case.ts';
import type { Price } from './cost.ts';
import type { Observation } from './observation.ts';
import type { JudgeAgreement, Review, ReviewEffect } from './review.ts';
import type { AgentRecord } from './runner-id.ts';

// The stored form of a run. An incompatible change needs a new FORMAT and a migration in store/migrate.ts.

export const FORMAT = 2;

/** `baseline`: the same case without the skill. */
export type Arm = 'skill' | 'baseline';

/** Identifies a trial within its run. */
export interface TrialId {
  /** A key of `Run.skills`. */
  skill: string;
  model: string;
  caseId: string;
  arm: Arm;
  repeat: number;
}

export interface Verdict {
  status: 'pass' | 'fail' | 'unmeasured';
  /** Expected and actual values, or the evidence for a pass. */
  reason?: string;
  /** The judge found that the instruction's condition was never met. */
  inapplicable?: boolean;
  /** Unmeasured because the judge was unsure. Asking it again would give the same answer. */
  inconclusive?: boolean;
  /** Present if the verdict is the user's. */
  review?: ReviewEffect;
}

export interface Trial extends TrialId, Observation {
  /** A hash of every input that can change the outcome, except the skill files that `opened` covers. */
  key: string;
  /** ISO 8601 start time. */
  at: string;
  /** The verdicts of check commands, custom checks and the judge, by a hash of the check. */
  graded: Record<string, Verdict>;
  judgeUsage?: Usage;
  /** The id of the run that executed it, if it was reused. */
  reusedFrom?: string;
  /** The project's reviews of this transcript. They are attached in memory, and never stored in a run. */
  reviews?: Review[];
}

export interface SkillRecord {
  name: string;
  /** Relative to the project. */
  file: string;
  source: string;
  /** Its directory in the sandbox. */
  guestDir: string;
  files: string[];
  fileHashes: Record<string, string>;
  /** The text of its small text files other than SKILL.md, for diffs. */
  fileTexts?: Record<string, string>;
  /** The hash of its body and its other files. */
  hash: string;
  instructions: Instruction[];
}

export interface SuiteRecord extends SuiteSettings {
  file: string;
  skill: string;
  /** The hash of the suite file's text, to detect that a run is out of date. */
  sourceHash?: string;
  alongside: string[];
  repeats: number;
  cases: Case[];
}

export interface ModelRecord extends ModelInfo {
  protocol: Protocol;
  help: string[];
  /** Present if the run names its agents. `id` is then the result of `formatRunnerId`. */
  agent?: AgentRecord;
  /** Absent if it is unknown. */
  price?: Price;
}

/** `probability`: reads the probabilities of yes and no. `quotation`: generates verdicts with quoted evidence. */
export type JudgeMethod = 'probability' | 'quotation';

export interface SelfTestResult {
  method: JudgeMethod;
  /** The number that were asked. A failing self-test ends early. */
  statements: number;
  correct: number;
  falsePasses: number;
  passed: boolean;
}

export interface JudgeRecord {
  id: string;
  /** Distinguishes this judge's stored verdicts from another judge's. */
  key: string;
  price?: Price;
  /** The models under test that are also the judge. */
  itself: string[];
  /** One for each method that was needed. */
  selfTests?: SelfTestResult[];
}

export interface RunHeader {
  format: number;
  id: string;
  startedAt: string;
  /** `HARNESS_REVISION` when the run was created. Absent in runs of revision 1. */
  harnessRevision?: number;
  /** Present if the skills are those of this git commit, not of the working tree. */
  commit?: string;
  /** In a shard, and in the merge of shards: the names of the skills that had no suite. */
  untested?: string[];
  /** By key of `skills`: the ids of the cases that `tune` trained this version of the skill on. */
  tunedOn?: Record<string, string[]>;
  sandbox: SandboxName;
  seed: number;
  plain: boolean;
  baseline: boolean;
  /** Present if the run contains only the shards in `held`, which are 1-based. */
  shards?: { held: number[]; count: number };
  /** Each case has `INITIAL_REPEATS` trials. Those in `extendedCases` have their suite's `repeats`. */
  adaptive?: boolean;
  extendedCases?: Pick<TrialId, 'skill' | 'model' | 'caseId'>[];
  /** The run consists only of reused trials. */
  offline?: boolean;
  models: ModelRecord[];
  judge?: JudgeRecord;
  /** By name; skills with the same name are distinguished by their directories. */
  skills: Record<string, SkillRecord>;
  /** Each competing skill's description in the system prompt. */
  descriptions: Record<string, string>;
  suites: SuiteRecord[];
}

/** A header before its run has a directory. */
export type RunDraft = Omit<RunHeader, 'id' | 'format'>;

export interface Run extends RunHeader {
  trials: Trial[];
  /** Corruption that was found when the run was read. */
  warnings?: string[];
  /** From the project's reviews. It is never stored in a run. */
  judgeAgreement?: JudgeAgreement;
}

export function serializeTrialId({ skill, model, caseId, arm, repeat }: TrialId): string {
  return `${skill}\n${model}\n${caseId}\n${arm}\n${repeat}`;
}

export function createCaseLookup(suites: SuiteRecord[]): (trialId: TrialId) => Case | undefined {
  const byId = new Map(
    suites.flatMap(({ skill, cases }) => cases.map((testCase) => [`${skill}\n${testCase.id}`, testCase])),
  );
  return ({ skill, caseId }) => byId.get(`${skill}\n${caseId}`);
}

/** The checks that a model could pass without the skill. */
export function getBaselineChecks({ expect }: FollowCase): Check[] {
  return expect.filter(({ needsSkill }) => !needsSkill);
}

type Schedule = Pick<RunHeader, 'baseline' | 'adaptive' | 'extendedCases'>;

const getCaseKey = ({ skill, model, caseId }: Omit<TrialId, 'arm' | 'repeat'>): string =>
  `${skill}\n${model}\n${caseId}`;
const indexCases = memoize(
  (cases: NonNullable<Schedule['extendedCases']>) => new Set(cases.map(getCaseKey)),
  new WeakMap(),
);

/** False for a later repeat that an adaptive run skips. */
export function isScheduled({ adaptive, extendedCases }: Schedule, trialId: TrialId): boolean {
  if (!adaptive || trialId.repeat < INITIAL_REPEATS) return true;
  return extendedCases !== undefined && indexCases(extendedCases).has(getCaseKey(trialId));
}

/** The scheduled trials of one case on one model. */
export function listCaseTrialIds(
  run: Schedule,
  { skill, repeats }: SuiteRecord,
  testCase: Case,
  model: string,
): TrialId[] {
  const hasBaseline = run.baseline && testCase.kind === 'follow' && getBaselineChecks(testCase).length > 0;
  const arms: Arm[] = hasBaseline ? ['skill', 'baseline'] : ['skill'];
  const caseId = testCase.id;
  return arms
    .flatMap((arm) => Array.from({ length: repeats }, (_, repeat) => ({ skill, model, caseId, arm, repeat })))
    .filter((trialId) => isScheduled(run, trialId));
}

/** The sampling settings that `suites` set and that are not sent to `model`. */
export function listUnsentSampling(model: ModelRecord, suites: SuiteRecord[]): string[] {
  return (model.unsupportedSampling ?? []).filter((name) =>
    suites.some(({ sampling }) => sampling?.[name] !== undefined),
  );
}
