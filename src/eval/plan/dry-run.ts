import type { Host } from '../../runtime/host.ts';
import { parseModelId, resolveEndpoints } from '../../runtime/models/ids.ts';
import type { Model } from '../../runtime/models/model.ts';
import { isOllamaCloudUrl } from '../../runtime/models/providers/ollama/url.ts';
import type { PackageSpecifiers } from '../../runtime/sandbox/packages/specifiers.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { isControl } from '../data/case.ts';
import type { OperationContext } from '../data/context.ts';
import { addUsage, computeCostUsd, NO_USAGE } from '../data/cost.ts';
import type { ModelRecord } from '../data/run.ts';
import {
  type AgentRecord,
  type AgentSelection,
  addAgent,
  getRunnerIdentity,
  listAgents,
  type RunnerIdentity,
} from '../data/runner-id.ts';
import { sum } from '../stats/rate.ts';
import { createRunDraft } from './draft.ts';
import { estimatePrefixTokens } from './estimate.ts';
import { listPackages } from './packages.ts';
import { type PlannedTrial, planTrials } from './plan.ts';
import { checkJudgeIsSet } from './preflight.ts';
import { findModelPrice, type Prices } from './prices.ts';
import type { ResolvedSuites } from './resolve.ts';
import type { Selection } from './select.ts';

/** Trials include the controls. Calls, tokens and cost are estimates, before reuse and caching. */
export interface PlanRow extends RunnerIdentity {
  skill: string;
  /** The skills that are offered beside it. */
  competitors: number;
  triggerCases: number;
  followCases: number;
  /** What a run would install, with consent, unless it is cached. */
  packages?: PackageSpecifiers;
  trials: number;
  calls: number;
  tokens: number;
  cost: number | null;
  /** It runs on the user's hardware, at no cost. */
  local: boolean;
}

type ModelSource = string | Model | { record: ModelRecord };

/** Returns the size in tokens of the first request that `agent` sends if it has `skills`. */
export type PrefixMeasurer = (agent: AgentRecord, skills: Skill[]) => Promise<number>;

/** Plans the run without opening a model, and totals the estimates by skill and model. */
export async function estimateRun(
  resolved: ResolvedSuites,
  selection: Selection,
  options: {
    models: ModelSource[];
    judge?: unknown;
    prices?: Prices;
    measurePrefix?: PrefixMeasurer;
  } & AgentSelection,
  { host, emitWarning }: OperationContext,
): Promise<PlanRow[]> {
  checkJudgeIsSet(resolved, options.judge, 'warning', emitWarning);
  const records = await Promise.all(
    options.models.map(async (model) => {
      if (typeof model === 'object' && 'record' in model) return model.record;
      const record = await createOfflineRecord(model, host, options.prices);
      return listAgents(options).map((agent) => addAgent(record, agent));
    }),
  );
  const models = [...new Map(records.flat().map((record) => [record.id, record])).values()];
  const plan = planTrials(
    resolved,
    createRunDraft(resolved, selection, { models, sandbox: 'none', plain: false }),
  );
  if (options.measurePrefix) await applyAgentPrefixes(plan, options.measurePrefix);
  const trialsBySkill = Map.groupBy(plan, ({ trialId }) => trialId.skill);

  return [...Map.groupBy(resolved.records.suites, ({ skill }) => skill)].flatMap(([skill, suites]) => {
    const cases = suites.flatMap((suite) => suite.cases).filter((testCase) => !isControl(testCase));
    const triggerCases = cases.filter(({ kind }) => kind === 'trigger').length;
    return models.map((model) => {
      const estimates = (trialsBySkill.get(skill) ?? []).flatMap((trial) =>
        trial.model === model ? trial.estimate : [],
      );
      const usage = estimates.reduce(addUsage, NO_USAGE);
      const cost = computeCostUsd(usage, model.price);
      return {
        skill,
        ...getRunnerIdentity(model),
        competitors: new Set(suites.flatMap(({ alongside }) => alongside)).size,
        triggerCases,
        followCases: cases.length - triggerCases,
        packages: listPackages(suites),
        trials: estimates.length,
        calls: Math.round(sum(estimates.map(({ calls }) => calls))),
        tokens: usage.input + usage.output,
        cost,
        local: model.local && cost === 0,
      };
    });
  });
}

/** In the estimates of an agent program's trials, replaces the built-in loop's prompt and tools with the agent's. */
async function applyAgentPrefixes(plan: PlannedTrial[], measurePrefix: PrefixMeasurer): Promise<void> {
  const extraTokenCounts = new Map<string, Promise<number>>();
  for (const trial of plan) {
    const { model, toolkit, estimate } = trial;
    const { agent } = model;
    if (!agent || agent.name === 'builtin') continue;
    const skills = [...new Set([trial.skill, ...toolkit.skills])];
    const extraTokenCount = await extraTokenCounts.getOrInsertComputed(
      [model.id, ...skills.map(({ dir }) => dir).sort()].join('\n'),
      async () => (await measurePrefix(agent, skills)) - estimatePrefixTokens(toolkit),
    );
    trial.estimate = { ...estimate, input: Math.round(estimate.input + estimate.calls * extraTokenCount) };
  }
}

/** What is known of a model without its server: enough for an estimate, but not for a valid key. */
export async function createOfflineRecord(
  model: string | Model,
  host: Host,
  prices?: Prices,
): Promise<ModelRecord> {
  const { id, provider } = typeof model === 'string' ? parseModelId(model) : model.info;
  const local =
    typeof model === 'string'
      ? provider === 'local' ||
        (provider === 'ollama' && !isOllamaCloudUrl(resolveEndpoints(provider, host)[0].baseUrl))
      : model.info.local;
  const price = await findModelPrice({ id, local }, prices);
  return { id, provider, local, price, vision: false, sampling: {}, protocol: 'native', help: [] };
}
