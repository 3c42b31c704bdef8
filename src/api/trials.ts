import { findSkill } from '../authoring/target.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { Run, SuiteRecord } from '../eval/data/run.ts';
import { evaluateSuites } from '../eval/evaluate.ts';
import { resolveSuites } from '../eval/plan/resolve.ts';
import { createLinker } from '../eval/suite/link.ts';
import { readNativeSuite } from '../eval/suite/native.ts';
import { createSkillIndex } from '../eval/suite/skill-index.ts';
import { listRunnerIds } from '../eval/trial/runners/open.ts';
import { readConfig } from './config.ts';
import type { EvalInput } from './evaluate.ts';
import { type RunSettings, resolveOptions } from './options.ts';
import { selectSuites } from './selection.ts';

export interface InlineSuiteInput extends RunSettings {
  /** A skill's name or path. */
  target: string;
  /** The content of a suite file. */
  suite: object;
  /** The file that paths in `suite` are relative to. By default the skill's SKILL.md. */
  suiteFile?: string;
}

/** Lists the suites, with their selected cases, and the models that `runEval` would run. No model is opened. */
export async function listSelectedSuites(
  input: EvalInput,
  { host }: OperationContext,
): Promise<{ suites: SuiteRecord[]; modelIds: string[] }> {
  const config = readConfig(host);
  const { runner, storage, ...options } = resolveOptions(input, host, config);
  const { suites, selection } = await selectSuites(input, options.selection, config, { host });
  const records = suites.length > 0 ? resolveSuites(suites, selection, storage, { host }).records.suites : [];
  return { suites: records, modelIds: listRunnerIds(runner) };
}

/**
 * Runs the cases of `input.suite` with no checks, controls, judge or thresholds, for the caller to assert on. The
 * suite is parsed like a file, so it has the same validation and shares stored trials with suite files.
 */
export async function runInlineSuite(input: InlineSuiteInput, context: OperationContext): Promise<Run> {
  const { host } = context;
  const options = resolveOptions({ ...input, controls: false }, host);
  options.runner.judge = undefined;
  options.selection.defaults = { repeats: options.selection.defaults?.repeats };
  const skill = await findSkill(input.target, host);
  const draft = readNativeSuite({
    file: input.suiteFile ?? skill.file,
    value: input.suite,
    getLine: () => 1,
  });
  const suite = await createLinker(createSkillIndex(host))(draft, skill);
  for (const testCase of suite.cases) if (testCase.kind === 'follow') testCase.expect = [];
  return (await evaluateSuites([suite], options, context)).run;
}
