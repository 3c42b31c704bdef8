import type { ContextOptions } from '../../api/context.ts';
import type { EvalInput } from '../../api/evaluate.ts';
import { approveDownload, approvePackages } from '../download.ts';
import type { Io } from '../io.ts';

/** A flag that is not listed here has the name of its option. */
export interface EvalFlags extends EvalInput {
  model?: string[];
  agent?: EvalInput['agents'];
  tag?: string[];
  case?: string[];
  summary?: string;
  price?: EvalInput['prices'];
  minFires?: number;
  maxFalseFires?: number;
  minFollows?: number;
  timeout?: number;
  context?: number;
  watch?: boolean;
  dryRun?: boolean;
  useLogin?: boolean;
  yes?: boolean;
  installPackages?: boolean;
  json?: boolean;
  prompt?: string;
  quiet?: boolean;
  verbose?: boolean;
}

export function parseEvalFlags(flags: EvalFlags): EvalInput {
  const { model, agent, price, timeout, context, minFires, maxFalseFires, minFollows, ...sameNames } = flags;
  const thresholds = Object.entries({ fires: minFires, falseFires: maxFalseFires, follows: minFollows });
  return {
    ...sameNames,
    models: model,
    tags: flags.tag,
    cases: flags.case,
    agents: agent,
    // A key that happens to be set is not a decision to spend money.
    defaultModel: 'local',
    thresholds: Object.fromEntries(thresholds.filter(([, limit]) => limit !== undefined)),
    timeoutMs: timeout && timeout * 1000,
    contextLimit: context,
    prices: price,
  };
}

/** For a command that calls models: Ctrl-C aborts it, and it asks before it downloads a default model or packages. */
export function getModelContextOptions(
  { model, yes, installPackages }: EvalFlags,
  io: Io,
): Pick<ContextOptions, 'signal' | 'approveDownload' | 'approvePackages'> {
  return {
    signal: io.getInterruptSignal(),
    approveDownload: model || yes ? undefined : (repository, bytes) => approveDownload(repository, bytes, io),
    approvePackages: async (packages) => installPackages || approvePackages(packages, io),
  };
}
