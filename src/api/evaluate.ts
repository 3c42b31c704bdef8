import type { Suite } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { hasAgentProgram } from '../eval/data/runner-id.ts';
import { type EvaluationOptions, evaluateSuites } from '../eval/evaluate.ts';
import { estimateRun, type PlanRow } from '../eval/plan/dry-run.ts';
import { listReadings, type SkillReading } from '../eval/plan/reading.ts';
import { resolveSuites } from '../eval/plan/resolve.ts';
import { type Diagnostic, InputError } from '../runtime/errors.ts';
import type { Revision } from './against.ts';
import { type Config, readConfig } from './config.ts';
import { type ContextOptions, createContext } from './context.ts';
import { type RunSettings, resolveOptions } from './options.ts';
import { concludeRun, createEmptyResult, type RunResult, readBaselineRun } from './result.ts';
import { type Coverage, type SelectedSuites, type SuiteSelectionInput, selectSuites } from './selection.ts';

export interface EvalInput extends RunSettings, SuiteSelectionInput {
  /** A stored run, or a git ref whose skills are evaluated first, to compare with. A regression makes `exitCode` 1. */
  against?: string;
}

export type RunOptions = RunSettings & ContextOptions;
export type EvaluateOptions = EvalInput & ContextOptions;

export interface Evaluated extends RunResult, Coverage {
  /** About the skills and suites that were read. */
  diagnostics: Diagnostic[];
}

/** Does what `skillgauge eval` does, and prints nothing. Invalid input rejects with an `InputError`. */
export async function evaluate(options: EvaluateOptions = {}): Promise<Evaluated> {
  if (typeof options !== 'object' || Array.isArray(options))
    throw new InputError('bad-usage', 'evaluate takes one object, such as { targets, models }.');
  await using context = createContext(options);
  return await runEval(options, context);
}

export async function runEval(
  input: EvalInput,
  context: OperationContext,
  config = readConfig(context.host),
): Promise<Evaluated> {
  const options = resolveOptions(input, context.host, config);
  const revision = await findRevision(input, context);
  const { suites, selection, failures, ...details } = await loadSuites(input, options, config, context);
  const result =
    suites.length === 0
      ? createEmptyResult()
      : await evaluateAgainst(suites, { ...input, revision }, { ...options, selection }, config, context);
  if (failures.length === 0) return { ...result, ...details };
  const gateReasons = [...(result.gateReasons ?? []), ...failures];
  return { ...result, ...details, gateReasons, exitCode: result.exitCode || 1 };
}

async function findRevision(
  { against, reports }: EvalInput,
  { host }: OperationContext,
): Promise<Revision | undefined> {
  return against ? (await import('./against.ts')).resolveRevision(against, reports, host) : undefined;
}

async function evaluateAgainst(
  suites: Suite[],
  { revision, ...input }: EvalInput & { revision?: Revision },
  options: EvaluationOptions,
  config: Config,
  context: OperationContext,
): Promise<RunResult> {
  const base =
    revision && (await (await import('./against.ts')).evaluateRevision(revision, suites, options, context));
  if (base?.stopped === 'interrupted') return concludeRun(base, { config }, context);
  if (revision && !base)
    context.emitWarning(`Nothing is compared: ${revision.ref} has none of the selected skills.`);
  const skills = suites.map(({ skill }) => skill);
  const baselineRun = revision ? base?.run : await readBaselineRun(input, skills, context);
  const evaluation = await evaluateSuites(suites, options, context);
  return concludeRun(
    { ...evaluation, spent: evaluation.spent + (base?.spent ?? 0) },
    { config, baselineRun },
    context,
  );
}

export interface EvalPlan extends Coverage, Pick<SelectedSuites, 'failures'> {
  plan: PlanRow[];
  readings: SkillReading[];
}

/** `eval --dry-run`. It needs no key, server or download. */
export async function planEval(input: EvalInput, context: OperationContext): Promise<EvalPlan> {
  const config = readConfig(context.host);
  const options = resolveOptions(input, context.host, config);
  const { runner, storage } = options;
  const revision = await findRevision(input, context);
  const { suites, selection, untested, affected, failures } = await loadSuites(
    input,
    options,
    config,
    context,
  );
  if (suites.length === 0) return { plan: [], readings: [], untested, affected, failures };
  if (revision)
    context.emitWarning(`The plan omits the trials of ${revision.ref}, which are at most as many again.`);
  const resolved = resolveSuites(suites, selection, { ...storage, fresh: true }, context);
  const agentModule = hasAgentProgram(runner)
    ? await import('../eval/trial/runners/agent/prefix.ts')
    : undefined;
  const measurePrefix = await agentModule?.createPrefixMeasurer(resolved, runner.sandbox ?? 'auto', context);
  const plan = await estimateRun(resolved, selection, { ...runner, measurePrefix }, context);
  return { plan, readings: listReadings(resolved), untested, affected, failures };
}

async function loadSuites(
  input: EvalInput,
  { selection }: EvaluationOptions,
  config: Config,
  context: OperationContext,
): Promise<SelectedSuites> {
  const found = await selectSuites(input, selection, config, context);
  const groups = Map.groupBy(
    found.affected ?? [],
    ({ changedPath, isTriggerOnly }) =>
      `${changedPath} changed, and affects ${isTriggerOnly ? 'the trigger cases of ' : ''}`,
  );
  for (const [cause, skills] of groups)
    context.emitEvent({ type: 'status', message: `${cause}${skills.map(({ name }) => name).join(', ')}.` });
  context.emitEvent({ type: 'diagnostics', diagnostics: found.diagnostics });
  return found;
}
