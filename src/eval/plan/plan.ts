import { deriveSeed } from '../../runtime/hash.ts';
import { memoize } from '../../runtime/memoize.ts';
import type { Sampling } from '../../runtime/models/model.ts';
import { createToolkit, type Toolkit } from '../../runtime/session.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { standardTools } from '../../runtime/tools/standard.ts';
import type { Tool } from '../../runtime/tools/tool.ts';
import type { Case, Suite } from '../data/case.ts';
import {
  type Arm,
  listCaseTrialIds,
  type ModelRecord,
  type RunDraft,
  type SkillRecord,
  type TrialId,
} from '../data/run.ts';
import { createShardFilter } from '../data/shard.ts';
import { createCaseToolLister } from './case-tools.ts';
import { type Estimate, estimatePrefixTokens, estimateTrial } from './estimate.ts';
import {
  createKeyFunction,
  getTrialSettings,
  HARNESS_REVISION,
  hashCaseInput,
  hashSkillMetadata,
  hashToolkit,
} from './key.ts';
import type { ResolvedSuites } from './resolve.ts';
import { getGuestDirectory } from './snapshot.ts';

/** One trial to run or reuse. */
export interface PlannedTrial {
  trialId: TrialId;
  key: string;
  seed: number;
  /** Another repeat of its case follows. */
  mayRepeat: boolean;
  model: ModelRecord;
  /** The skill under test. A baseline trial's `toolkit` lacks it. */
  skill: Skill;
  testCase: Case;
  toolkit: Toolkit;
  sampling: Sampling | undefined;
  /** The most model calls that it may make. */
  maxSteps: number;
  estimate: Estimate;
  /** For the playground: a trigger trial streams its text, and continues after the skill loads. */
  isLive?: boolean;
}

/** A skill has fired if it is loaded within this many model calls. */
const TRIGGER_STEPS = 3;

/**
 * Every trial that `draft` may need, model by model. Trials with the same prompt are adjacent, so that caches hit.
 * `draft.suites` corresponds to `suites` by index.
 */
export function planTrials({ suites, getSnapshot }: ResolvedSuites, draft: RunDraft): PlannedTrial[] {
  const toolkits = new Map<string, { toolkit: Toolkit; hash: string; prefixTokenCount: number }>();
  const run = { ...draft, harnessRevision: HARNESS_REVISION, adaptive: false };

  const getMetadataHash = memoize((toolkit: Toolkit) => hashSkillMetadata(toolkit, getSnapshot));
  const listCaseTools = createCaseToolLister(getSnapshot);

  function getToolkit({ skill, alongside }: Suite, arm: Arm, caseTools: Tool[]) {
    const skills = [...(arm === 'skill' ? [skill] : []), ...alongside].sort((a, b) =>
      a.name < b.name ? -1 : 1,
    );
    const createEntry = () => {
      const toolkit = createToolkit(skills, getGuestDirectory, [...standardTools, ...caseTools]);
      return { toolkit, hash: hashToolkit(toolkit), prefixTokenCount: estimatePrefixTokens(toolkit) };
    };
    if (caseTools.length > 0) return createEntry();
    return toolkits.getOrInsertComputed(skills.map(({ dir }) => dir).join('\n'), createEntry);
  }

  const plan = run.models.flatMap((model) =>
    run.suites.flatMap((record, index) => {
      const suite = suites[index] as Suite;
      const settings = getTrialSettings(run, record, model);
      const computeKey = createKeyFunction(settings, suite.skill.name);
      const getArms = (caseTools: Tool[]) => {
        const skill = getToolkit(suite, 'skill', caseTools);
        return { skill, baseline: run.baseline ? getToolkit(suite, 'baseline', caseTools) : skill };
      };
      const defaultArms = getArms([]);
      const trials = record.cases.flatMap((testCase) => {
        const caseTools = listCaseTools(testCase, suite.skill);
        const arms = caseTools.length > 0 ? getArms(caseTools) : defaultArms;
        const inputHash = hashCaseInput(testCase, settings.maxSteps);
        const estimate = estimateTrial(
          testCase,
          run.skills[record.skill] as SkillRecord,
          arms.skill.prefixTokenCount,
        );
        return listCaseTrialIds(run, record, testCase, model.id).map(
          (trialId): PlannedTrial => ({
            trialId,
            key: computeKey(
              arms[trialId.arm].hash + (settings.agent ? getMetadataHash(arms[trialId.arm].toolkit) : ''),
              inputHash,
              trialId,
            ),
            seed: deriveSeed([run.seed, inputHash, trialId.repeat]),
            mayRepeat: trialId.repeat + 1 < record.repeats,
            model,
            skill: suite.skill,
            testCase,
            toolkit: arms[trialId.arm].toolkit,
            sampling: record.sampling,
            maxSteps: testCase.kind === 'trigger' ? TRIGGER_STEPS : settings.maxSteps,
            estimate,
          }),
        );
      });
      return trials.sort(
        (a, b) => Number(a.trialId.arm === 'baseline') - Number(b.trialId.arm === 'baseline'),
      );
    }),
  );
  const isInShard = createShardFilter(run);
  return plan.filter(({ trialId }) => isInShard(trialId));
}
