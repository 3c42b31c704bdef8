import { hashJson } from '../../../runtime/hash.ts';
import { memoize } from '../../../runtime/memoize.ts';
import {
  type ConnectOptions,
  getDefaultConcurrency,
  validateModelId,
} from '../../../runtime/models/connect.ts';
import { tryParseModelId } from '../../../runtime/models/ids.ts';
import type { Model } from '../../../runtime/models/model.ts';
import {
  assertProtocolSupported,
  type Protocol,
  wrapWithTools,
} from '../../../runtime/models/protocol/tool-model.ts';
import { chooseSandbox, type SandboxChoice } from '../../../runtime/sandbox/choose.ts';
import type { OperationContext } from '../../data/context.ts';
import type { Price } from '../../data/cost.ts';
import { type JudgeRecord, listUnsentSampling, type ModelRecord } from '../../data/run.ts';
import {
  type AgentSelection,
  addAgent,
  formatRunnerId,
  hasAgentProgram,
  listAgents,
} from '../../data/runner-id.ts';
import type { Budget } from '../../plan/budget.ts';
import type { RunSetup } from '../../plan/draft.ts';
import { findModelPrice, type Prices } from '../../plan/prices.ts';
import type { ResolvedSuites } from '../../plan/resolve.ts';
import type { TrialContext } from '../context.ts';
import { createMountPool } from '../mount-pool.ts';
import { preparePackages } from '../packages.ts';
import { validateSetups } from '../setups.ts';
import type { AgentRunners } from './agent/open.ts';
import { createBuiltinRunner } from './builtin.ts';
import type { Runner } from './runner.ts';

export interface RunnerOptions
  extends AgentSelection,
    Pick<
      ConnectOptions,
      'concurrency' | 'contextLimit' | 'shortcuts' | 'timeoutMs' | 'firstBackoffMs' | 'maxTries'
    > {
  /** An id or a `Model` runs in each of `agents`. */
  models: (string | Model | Runner)[];
  /** Grades prose expectations and instructions. There is no default. */
  judge?: string | Model;
  sandbox?: SandboxChoice;
  protocol?: Protocol;
  /** Keep the protocol, and drop the rest of the prompt scaffolding. */
  plain?: boolean;
  prices?: Prices;
}

/** What executes a run's trials. Offline it has only `setup`. */
export interface RunnerPool extends AsyncDisposable {
  setup: RunSetup;
  /** By `record.id`. */
  runners: Map<string, Runner>;
  judge?: { model: Model; record: JudgeRecord; concurrency: number };
  trialContext?: TrialContext;
}

/** Increment when the judge's prompt or its checks change, so that stored verdicts are not reused. */
const JUDGE_REVISION = 2;

const isRunner = (model: string | Model | Runner): model is Runner =>
  typeof model === 'object' && 'runTrial' in model;

/** The id under which `model` is recorded, without opening it. */
export function getModelId(model: string | Model | Runner): string {
  if (isRunner(model)) return model.record.id;
  return typeof model === 'string' ? (tryParseModelId(model)?.id ?? model) : model.info.id;
}

/** The distinct ids of the runners that `openRunners` would open. */
export function listRunnerIds(options: RunnerOptions): string[] {
  const ids = options.models.flatMap((model) =>
    isRunner(model)
      ? model.record.id
      : listAgents(options).map((agent) =>
          formatRunnerId({ model: getModelId(model), agent: agent?.name, minimal: agent?.minimal }),
        ),
  );
  return [...new Set(ids)];
}

/** Returns the function that creates each runner of `input`, by id. The protocol probe runs on the first call. */
async function listRunnerFactories(
  input: string | Model | Runner,
  agentRunners: AgentRunners | undefined,
  options: RunnerOptions,
  budget: Budget,
  context: OperationContext,
): Promise<[string, () => Promise<Runner>][]> {
  if (isRunner(input)) return [[input.record.id, async () => input]];
  const { protocol, plain = false, concurrency } = options;
  const { model, price } = await openMeteredModel(input, options, budget, context);
  assertProtocolSupported(model, protocol);
  const getToolModel = memoize((opened: Model) =>
    wrapWithTools(opened, { protocol, plain, signal: context.signal }),
  );
  return listAgents(options).map((agent) => [
    addAgent(model.info, agent).id,
    async () => {
      const toolModel = await getToolModel(model);
      const builtin = createBuiltinRunner(toolModel, price, concurrency ?? getDefaultConcurrency(model));
      const runner = { ...builtin, record: addAgent(builtin.record, agent) };
      return agentRunners?.createRunner(getModelId(input), toolModel, runner) ?? runner;
    },
  ]);
}

/** Opens `model`, with each of its calls charged to `budget`. */
export async function openMeteredModel(
  model: string | Model,
  options: RunnerOptions,
  budget: Budget,
  { modelCache }: OperationContext,
): Promise<{ model: Model; price: Price | undefined }> {
  const opened = await modelCache.open(model, options);
  const price = await findModelPrice(opened.info, options.prices);
  return { model: budget.meterModel(opened, price), price };
}

/** Ordered by cost: local checks, then servers, then downloads, and last the protocol probes, which may be billed. */
export async function openRunners(
  resolved: ResolvedSuites,
  options: RunnerOptions,
  budget: Budget,
  context: OperationContext,
): Promise<RunnerPool> {
  const { host, signal, modelCache, emitWarning } = context;
  const { plain = false, concurrency } = options;
  const ids = [...options.models, options.judge].filter((model) => typeof model === 'string');
  const servedIds = ids.filter((id) => validateModelId(id, host).provider !== 'local');
  const agentModule = hasAgentProgram(options) ? await import('./agent/open.ts') : undefined;
  const sandbox = await (agentModule?.chooseAgentSandbox ?? chooseSandbox)(options.sandbox ?? 'auto', host);
  const mountPool = createMountPool(resolved.getSnapshot, emitWarning);
  await using resources = new AsyncDisposableStack();
  resources.use(mountPool);
  const packageDirectories = await preparePackages(resolved.records.suites, sandbox, context);
  const trialContext = {
    host,
    sandbox,
    getSnapshot: resolved.getSnapshot,
    mountPool,
    packageDirectories,
    signal,
  };
  await validateSetups(resolved, trialContext);
  const modelIds = options.models.filter((model) => !isRunner(model)).map(getModelId);
  const agentRunners = await agentModule?.prepareAgentRunners(modelIds, options, trialContext, context);
  await Promise.all(servedIds.map((id) => modelCache.open(id, options)));

  const factories = new Map<string, () => Promise<Runner>>();
  for (const input of options.models)
    for (const [id, createRunner] of await listRunnerFactories(input, agentRunners, options, budget, context))
      factories.set(id, createRunner);
  const judgeModel = options.judge && (await openMeteredModel(options.judge, options, budget, context));
  const runners = await Promise.all(factories.values().map((createRunner) => createRunner()));
  const models = runners.map(({ record }) => record);
  for (const model of models) {
    const names = listUnsentSampling(model, resolved.records.suites).join(', ');
    if (names) emitWarning(`${model.id} does not support ${names}. It runs with its own defaults instead.`);
  }
  const judge = judgeModel
    ? {
        model: judgeModel.model,
        record: createJudgeRecord(judgeModel, models, emitWarning),
        concurrency: concurrency ?? getDefaultConcurrency(judgeModel.model),
      }
    : undefined;
  const owned = resources.move();
  return {
    setup: { models, judge: judge?.record, sandbox: sandbox.name, plain },
    runners: new Map(runners.map((runner) => [runner.record.id, runner])),
    judge,
    trialContext,
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

function createJudgeRecord(
  { model, price }: { model: Model; price: Price | undefined },
  models: ModelRecord[],
  emitWarning: (message: string) => void,
): JudgeRecord {
  const { id, endpoint, digest, weights } = model.info;
  const itself = models
    .filter((other) => (other.agent?.model ?? other.id) === id || (digest && other.digest === digest))
    .map((other) => other.id);
  for (const modelId of itself)
    emitWarning(
      `${modelId} is judging its own work, which tends to inflate its score. Name another model with --judge.`,
    );
  return { id, key: hashJson([JUDGE_REVISION, id, endpoint, digest, weights]), price, itself };
}
