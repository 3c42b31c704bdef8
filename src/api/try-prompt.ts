import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findSuitesIfAny } from '../authoring/suites.ts';
import { findSkill } from '../authoring/target.ts';
import type { Suite, TriggerCase } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { type Evaluation, evaluateSuites } from '../eval/evaluate.ts';
import { getTrialDetails, type TrialDetails } from '../eval/report/trial-details.ts';
import { scoreRun } from '../eval/score/score.ts';
import { AD_HOC_DIRECTORY } from '../eval/store/layout.ts';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import { createIgnoredDirectory } from '../eval/store/write.ts';
import { InputError } from '../runtime/errors.ts';
import { runWrite } from '../runtime/files/write.ts';
import { hashJson } from '../runtime/hash.ts';
import type { Host } from '../runtime/host.ts';
import type { Skill } from '../runtime/skills/skill.ts';
import { type RunSettings, resolveOptions } from './options.ts';

export interface TryPromptInput extends RunSettings {
  /** A skill's name or directory. */
  target: string;
  prompt: string;
}

export interface TryPromptOutput extends Omit<Evaluation, 'run'> {
  competitors: string[];
  /** Every repeat on every model. A trial passes if it loads the skill. */
  trials: TrialDetails[];
  exitCode: 0 | 3;
}

/** `eval SKILL --prompt TEXT`: runs one trigger case with the competitors and settings of the skill's suite. */
export async function tryPrompt(input: TryPromptInput, context: OperationContext): Promise<TryPromptOutput> {
  const { host } = context;
  const { prompt } = input;
  using resources = new DisposableStack();
  const testCase = createPromptCase(prompt);
  const options = resolveOptions(input, host);
  const suite = await findPromptSuite(await findSkill(input.target, host), host, resources);
  const reportsDirectory = resolveReportsDirectory(host, input.reports);
  runWrite(reportsDirectory, () => createIgnoredDirectory(reportsDirectory));
  const { run, ...evaluation } = await evaluateSuites(
    [{ ...suite, cases: [testCase] }],
    {
      ...options,
      selection: { ...options.selection, controls: false },
      // A separate directory, so that `compare` and `report` do not select this run as the latest.
      storage: {
        ...options.storage,
        reports: join(reportsDirectory, AD_HOC_DIRECTORY),
        reuseFrom: [reportsDirectory],
      },
    },
    context,
  );
  const trials = scoreRun(run)
    .flatMap(({ cases }) => cases)
    .flatMap((scoredCase) => scoredCase.trials.map((trial) => getTrialDetails(run, scoredCase, trial)));
  const exitCode = trials.some(({ status }) => status === 'unmeasured') ? 3 : 0;
  return { ...evaluation, competitors: suite.alongside.map(({ name }) => name), trials, exitCode };
}

export function createPromptCase(prompt: string): TriggerCase {
  if (!prompt.trim()) throw new InputError('no-prompt', 'The prompt is empty.');
  return { kind: 'trigger', id: hashJson([prompt, true]), line: 0, prompt, shouldFire: true };
}

/** The suite whose competitors and settings apply to a prompt for `skill`. */
export async function findPromptSuite(skill: Skill, host: Host, resources: DisposableStack): Promise<Suite> {
  const suites = await findSuitesIfAny([skill.file], host);
  const suite = suites.find(({ cases }) => cases.some(({ kind }) => kind === 'trigger')) ?? suites[0];
  return suite ?? createDefaultSuite(skill, host, resources);
}

/** A suite with the default competitors and settings. Its file exists until `resources` is disposed. */
export async function createDefaultSuite(
  skill: Skill,
  host: Host,
  resources: DisposableStack,
): Promise<Suite> {
  const file = join(resources.use(mkdtempDisposableSync(join(tmpdir(), 'skillgauge-'))).path, 'prompt.yaml');
  writeFileSync(file, JSON.stringify({ skill: skill.dir, trigger: { should: ['prompt'] } }));
  return (await findSuitesIfAny([file], host))[0] as Suite;
}
