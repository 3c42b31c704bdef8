import { hashJson } from '../../runtime/hash.ts';
import type { ModelInfo, Sampling } from '../../runtime/models/model.ts';
import type { Toolkit } from '../../runtime/session.ts';
import type { Case } from '../data/case.ts';
import { mapFiles, toFixtureReference } from '../data/fixture-references.ts';
import type { ModelRecord, RunHeader, SuiteRecord, TrialId } from '../data/run.ts';
import { listTriggerInputs } from '../suite/case-id.ts';
import type { SnapshotReader } from './snapshot.ts';

/** Increment when the agent loop, a tool, the prompt scaffolding or the recorded observation changes. */
export const HARNESS_REVISION = 2;

export const DEFAULT_MAX_STEPS = 20;

/**
 * Every setting that a trial's outcome depends on, other than its case and its skills. The trial key hashes this
 * object and `compare` lists its differences, so a field that is added here reaches both.
 */
export interface TrialSettings
  extends Omit<ModelInfo, 'sampling'>,
    Pick<ModelRecord, 'protocol' | 'help' | 'agent'> {
  harnessRevision: number;
  sandbox: RunHeader['sandbox'];
  seed: number;
  defaultSampling: Sampling;
  sampling: Sampling | undefined;
  /** Applies to follow trials only. */
  maxSteps: number;
}

export function getTrialSettings(
  run: Pick<RunHeader, 'harnessRevision' | 'sandbox' | 'seed'>,
  suite: Pick<SuiteRecord, 'sampling' | 'maxSteps'>,
  model: ModelRecord,
): TrialSettings {
  return {
    harnessRevision: run.harnessRevision ?? 1,
    id: model.id,
    provider: model.provider,
    endpoint: model.endpoint,
    digest: model.digest,
    weights: model.weights,
    local: model.local,
    tools: model.tools,
    schemas: model.schemas,
    vision: model.vision,
    contextLength: model.contextLength,
    shortcuts: model.shortcuts,
    defaultSampling: model.sampling,
    unsupportedSampling: model.unsupportedSampling,
    protocol: model.protocol,
    help: model.help,
    // Naming the built-in loop changes nothing.
    agent: model.agent?.version ? model.agent : undefined,
    sandbox: run.sandbox,
    seed: run.seed,
    sampling: suite.sampling,
    maxSteps: suite.maxSteps ?? DEFAULT_MAX_STEPS,
  } satisfies Record<keyof TrialSettings, unknown>;
}

/** Covers the system prompt, the tool schemas and the paths at which the skills are mounted. */
export function hashToolkit({ system, specs, skills, guestDir }: Toolkit): string {
  return hashJson([system, specs, skills.map(guestDir)]);
}

/** Agent programs read all of a skill's frontmatter, and Codex its `agents/openai.yaml`, before it is opened. */
export function hashSkillMetadata({ skills }: Toolkit, getSnapshot: SnapshotReader): string {
  return hashJson(
    skills.map((skill) => [
      skill.source.split('\n', skill.bodyLine - 1),
      getSnapshot(skill).files.find(({ path }) => path === 'agents/openai.yaml')?.hash,
    ]),
  );
}

/** Covers all that a case gives the model or its workspace, and none of its checks. */
export function hashCaseInput(testCase: Case, maxSteps: number): string {
  if (testCase.kind === 'trigger')
    return hashJson([testCase.kind, testCase.prompt, listTriggerInputs(testCase)]);
  const { kind, prompt, files, setup, stubs, replies, problem, env, tools, http } = testCase;
  return hashJson([
    kind,
    prompt,
    [mapFiles(files, toFixtureReference), setup, stubs, replies, problem, maxSteps, ...(env ? [env] : [])],
    ...(tools ? [{ tools }] : []),
    ...(http ? [{ http }] : []),
    ...(testCase.packages ? [[testCase.packages, testCase.packageVersions]] : []),
  ]);
}

/** A stored trial is reused if it has the same key, and the skills in its `opened` are unchanged. */
export function createKeyFunction(
  { maxSteps: _, ...settings }: TrialSettings,
  skillName: string,
): (toolkitHash: string, inputHash: string, trialId: TrialId) => string {
  const settingsHash = hashJson(settings);
  return (toolkitHash, inputHash, { arm, repeat }) =>
    hashJson([settingsHash, toolkitHash, skillName, inputHash, arm, repeat]);
}
