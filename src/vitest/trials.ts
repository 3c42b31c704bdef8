import { expect } from 'vitest';
import { createContext } from '../api/context.ts';
import type { RunOptions } from '../api/evaluate.ts';
import { runInlineSuite } from '../api/trials.ts';
import { createOutcome, type Outcome } from '../eval/checks/custom.ts';
import type { Case, Stub } from '../eval/data/case.ts';
import type { SkillRecord, SuiteRecord } from '../eval/data/run.ts';
import { scoreRun } from '../eval/score/score.ts';
import { appendTranscript, runWithHints } from './transcript.ts';

export interface TrialOptions
  extends Omit<RunOptions, 'only' | 'shard' | 'baseline' | 'thresholds' | 'checks' | 'judge' | 'controls'> {
  /** Competing skills, by name or by path from the test file. By default the skill's siblings. */
  alongside?: string[];
  maxSteps?: number;
}

type MockToolInput = string | { description?: string; input?: Record<string, unknown>; result?: unknown };

/** A follow case as in a suite, without its `expect`. Fixture paths are relative to the test file. */
export interface FollowInput {
  prompt: string;
  files?: Record<string, string>;
  fixtures?: string[];
  env?: Record<string, string>;
  setup?: string;
  stubs?: Record<string, Stub | Stub[]>;
  mcp?: Record<string, Record<string, MockToolInput>>;
  tools?: Record<string, MockToolInput>;
  replies?: string[];
}

/** Every repeat of one case on every model. All were measured. */
export interface Trials {
  skill: SkillRecord;
  /** The names of the skills that competed with it. */
  alongside: string[];
  testCase: Case;
  outcomes: Outcome[];
}

/** Runs a trigger case: lists the skill with its competitors, and lets the model choose. For `toFire`. */
export function askSkill(skill: string, prompt: string, options: TrialOptions = {}): Promise<Trials> {
  return runWithHints(() => runCase(skill, { trigger: { should: [{ prompt }] } }, options));
}

/** Runs a follow case, with the skill already loaded. `skill` is a name, or a path relative to the project. */
export function runSkill(
  skill: string,
  input: string | FollowInput,
  options: TrialOptions = {},
): Promise<Trials> {
  const fields = typeof input === 'string' ? { prompt: input } : input;
  // The suite parser requires a check. This one is never scored.
  return runWithHints(() => runCase(skill, { follow: [{ ...fields, expect: { max_steps: 1 } }] }, options));
}

async function runCase(target: string, cases: object, options: TrialOptions): Promise<Trials> {
  await using context = createContext(options);
  const suite = { ...cases, alongside: options.alongside, max_steps: options.maxSteps };
  const suiteFile = expect.getState().testPath;
  const run = await runInlineSuite({ store: 'if-new', ...options, target, suite, suiteFile }, context);
  const suiteRecord = run.suites[0] as SuiteRecord;
  const testCase = suiteRecord.cases[0] as Case;
  const outcomes = scoreRun(run)
    .flatMap((score) => score.cases.flatMap(({ trials }) => trials))
    .map(({ status, reason, trial, model }) => {
      if (status === 'unmeasured' || !trial)
        throw new Error(appendTranscript(`Unmeasured on ${model}: ${reason}`, trial));
      return createOutcome(trial, testCase);
    });
  const skill = run.skills[suiteRecord.skill] as SkillRecord;
  return { skill, alongside: suiteRecord.alongside, testCase, outcomes };
}
