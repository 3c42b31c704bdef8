import pLimit from 'p-limit';
import { findSkill } from '../authoring/target.ts';
import { type Case, getCaseEnvironment, type Suite } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { computeCostUsd } from '../eval/data/cost.ts';
import { formatCost } from '../eval/data/number-format.ts';
import type { Observation } from '../eval/data/observation.ts';
import { createRunDraft } from '../eval/plan/draft.ts';
import { estimateRun } from '../eval/plan/dry-run.ts';
import { DEFAULT_MAX_STEPS } from '../eval/plan/key.ts';
import { type PlannedTrial, planTrials } from '../eval/plan/plan.ts';
import { type ResolvedSuites, resolveSuites } from '../eval/plan/resolve.ts';
import type { TrialContext } from '../eval/trial/context.ts';
import { recordTrial } from '../eval/trial/recorder.ts';
import { openRunners } from '../eval/trial/runners/open.ts';
import type { Runner } from '../eval/trial/runners/runner.ts';
import { createWorkspace } from '../eval/trial/workspace.ts';
import { MAX_TRIES, type TurnRecord } from '../runtime/chat/chat.ts';
import { formatErrorWithHint, InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { validateModelId } from '../runtime/models/connect.ts';
import { discoverSkillsWith, listAuthoredDirectories } from '../runtime/skills/additional.ts';
import { filterInvocableSkills } from '../runtime/skills/prompt.ts';
import type { Skill } from '../runtime/skills/skill.ts';
import type { TurnEvent } from '../runtime/turn.ts';
import type { ContextOptions } from './context.ts';
import { type CostEstimate, summarizePlan } from './cost-estimate.ts';
import { resolveOptions } from './options.ts';
import { type SavedCase, type SaveTurnInput, saveTurn } from './save-case.ts';
import { convertRunEvent, convertTurnEvent, type TranscriptEvent } from './transcript-event.ts';
import { createDefaultSuite, createPromptCase, findPromptSuite } from './try-prompt.ts';

export interface PlaygroundInput {
  prompt: string;
  models: string[];
  /** A skill whose suite supplies the competitors and settings. Without it, every skill is offered. */
  skill?: string;
}

export interface PlaygroundOutcome extends Partial<Pick<Observation, 'end' | 'usage' | 'ms'>> {
  loadedSkills: string[];
  /** As reports show it. Absent if the price is unknown. */
  costText?: string;
  error?: string;
}

export type PlaygroundEvent =
  | { type: 'offered'; skillNames: string[] }
  | { type: 'transcript'; model: string; event: TranscriptEvent }
  | { type: 'outcome'; model: string; outcome: PlaygroundOutcome };

interface PlaygroundContext extends OperationContext, Pick<ContextOptions, 'approveDownload'> {
  emitJobEvent(event: PlaygroundEvent): void;
  /** Each model gets its own context, so that its events can be told apart. */
  createContext(options: ContextOptions): OperationContext & AsyncDisposable;
}

const SELECTION = { controls: false, repeats: 1 };

/** The skills that a model can load in this project. */
export async function listOfferedSkills(host: Host): Promise<Skill[]> {
  return filterInvocableSkills((await discoverSkillsWith(host, listAuthoredDirectories(host))).skills);
}

/** Calls no model. Returns undefined if none of the models can be billed. */
export async function estimatePlayground(
  input: PlaygroundInput,
  context: OperationContext,
): Promise<CostEstimate | undefined> {
  using resources = new DisposableStack();
  // A follow case's estimate includes the calls after the skill loads.
  const testCase: Case = {
    ...createPromptCase(input.prompt),
    ...{ kind: 'follow', replies: [], expect: [], files: {}, stubs: {} },
  };
  const resolved = await resolvePrompt(input, testCase, context, resources);
  const { prices } = resolveOptions(input, context.host).runner;
  const estimates = [...new Set(input.models)].map(async (id) => {
    validateModelId(id, context.host);
    return estimateRun(resolved, SELECTION, { models: [id], prices }, context);
  });
  // An invalid id or a missing key costs nothing, and the run reports it beside the other models.
  const plan = (await Promise.allSettled(estimates)).flatMap((result) => {
    if (result.status === 'fulfilled') return result.value;
    if (result.reason instanceof InputError) return [];
    throw result.reason;
  });
  const estimate = { ...summarizePlan(plan), unestimatedModels: [] };
  return estimate.totalCost === 0 ? undefined : estimate;
}

/**
 * Runs the prompt once on each model in the eval sandbox, as a trigger trial that continues to the final reply.
 * Hosted models run concurrently, and local ones in sequence. Nothing is stored.
 */
export async function runPlayground(input: PlaygroundInput, context: PlaygroundContext): Promise<void> {
  const { signal, approveDownload, emitJobEvent, createContext } = context;
  using resources = new DisposableStack();
  const resolved = await resolvePrompt(input, createPromptCase(input.prompt), context, resources);
  const skills = resolved.suites.flatMap(({ skill, alongside }) => [skill, ...alongside]);
  emitJobEvent({ type: 'offered', skillNames: filterInvocableSkills(skills).map(({ name }) => name) });
  const limitLocal = pLimit(1);

  async function runModel(model: string): Promise<PlaygroundOutcome> {
    const emitEvent = (event: TranscriptEvent | undefined) =>
      event && emitJobEvent({ type: 'transcript', model, event });
    await using modelContext = createContext({
      signal,
      approveDownload,
      onEvent: (event) => emitEvent(convertRunEvent(event)),
    });
    const { info } = await modelContext.modelCache.open(model, { maxTries: MAX_TRIES });
    const runTrial = () => runLiveTrial(model, resolved, emitEvent, modelContext);
    if (!info.local) return await runTrial();
    emitEvent({ type: 'activity', text: 'Queued: local models run one at a time' });
    return await limitLocal(() => runTrial().finally(modelContext[Symbol.asyncDispose]));
  }

  await Promise.all(
    [...new Set(input.models)].map(async (model) => {
      const outcome = await runModel(model).catch((error) => ({
        loadedSkills: [],
        error: formatErrorWithHint(error),
      }));
      if (!signal?.aborted) emitJobEvent({ type: 'outcome', model, outcome });
    }),
  );
  signal?.throwIfAborted();
}

export async function savePlaygroundCase(
  input: Pick<TurnRecord, 'prompt' | 'loadedSkills'> &
    Pick<SaveTurnInput, 'not' | 'contains' | 'judge'> & { skillName: string },
  context: OperationContext,
): Promise<SavedCase> {
  const turn = { ...input, isInvocation: false };
  return saveTurn({ ...input, turn, skillDirectories: listAuthoredDirectories(context.host) }, context);
}

async function resolvePrompt(
  input: PlaygroundInput,
  testCase: Case,
  context: OperationContext,
  resources: DisposableStack,
): Promise<ResolvedSuites> {
  const { host } = context;
  const offeredSkills = await listOfferedSkills(host);
  let suite: Suite;
  if (input.skill) {
    const skill =
      offeredSkills.find(({ name }) => name === input.skill) ?? (await findSkill(input.skill, host));
    suite = await findPromptSuite(skill, host, resources);
  } else {
    const [skill, ...alongside] = offeredSkills;
    if (!skill) throw new InputError('no-skill', 'This project has no skill that a model can load.');
    suite = { ...(await createDefaultSuite(skill, host, resources)), alongside };
  }
  return resolveSuites(
    [{ ...suite, thresholds: {}, cases: [testCase] }],
    SELECTION,
    { fresh: true },
    context,
  );
}

async function runLiveTrial(
  model: string,
  resolved: ResolvedSuites,
  emitEvent: (event: TranscriptEvent) => void,
  context: OperationContext,
): Promise<PlaygroundOutcome> {
  context.signal?.throwIfAborted();
  emitEvent({ type: 'activity', text: 'Waiting for the model' });
  const { runner: runnerOptions, scheduler } = resolveOptions({ models: [model], agents: [] }, context.host);
  const options = { ...runnerOptions, judge: undefined };
  await using pool = await openRunners(resolved, options, scheduler.budget, context);
  const [planned] = planTrials(resolved, createRunDraft(resolved, SELECTION, pool.setup)) as [PlannedTrial];
  const { testCase, toolkit, skill, trialId } = planned;
  const trialContext = pool.trialContext as TrialContext;
  using workspace = createWorkspace(getCaseEnvironment(testCase), toolkit.skills, skill, trialContext);
  const { loaded, end, usage, ms, unmeasured } = await recordTrial(
    { ...planned, isLive: true, maxSteps: resolved.suites[0]?.maxSteps ?? DEFAULT_MAX_STEPS },
    pool.runners.get(trialId.model) as Runner,
    workspace,
    trialContext,
    (runEvent) => {
      if (runEvent.type === 'trial-event') emitEvent(convertTurnEvent(runEvent.event as TurnEvent));
    },
  );
  const cost = computeCostUsd(usage, planned.model.price);
  const costText = cost === null ? undefined : formatCost(cost, planned.model);
  return { loadedSkills: [...new Set(loaded)], end, usage, ms, costText, error: unmeasured };
}
