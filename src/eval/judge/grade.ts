import pLimit from 'p-limit';
import { memoize } from '../../runtime/memoize.ts';
import type { Usage } from '../../runtime/models/model.ts';
import { ModelError } from '../../runtime/models/model-error.ts';
import { estimateTokens } from '../../runtime/models/providers/usage.ts';
import { getJudgeVerdictKey } from '../checks/check.ts';
import { createUnmeasuredVerdict } from '../checks/verdict.ts';
import type { OperationContext } from '../data/context.ts';
import { addUsage, computeCostUsd, NO_USAGE } from '../data/cost.ts';
import {
  createCaseLookup,
  type JudgeMethod,
  type JudgeRecord,
  type Run,
  type SkillRecord,
  type Trial,
} from '../data/run.ts';
import { formatSelfTest } from '../data/self-test.ts';
import type { Budget } from '../plan/budget.ts';
import { listStatements } from '../score/statements.ts';
import type { RunWriter } from '../store/write.ts';
import type { RunnerPool } from '../trial/runners/open.ts';
import { supportsProbabilities } from './answer.ts';
import { calibrateJudge } from './calibration.ts';
import { createJudgeInput, type JudgeInput } from './input.ts';
import { isLatinScript } from './probability.ts';
import type { JudgeQuestion } from './query.ts';
import { QUERY_FUNCTIONS } from './self-test.ts';

type Judge = NonNullable<RunnerPool['judge']>;

/** A judge's accuracy drops with more statements per request. */
const QUESTIONS_PER_CALL = 12;
const TOKENS_PER_ANSWER = 100;
const SELF_TEST_USAGE = { input: 1000, output: 600 };

/** Adds the judge's missing verdicts to the trials. It runs after all trials, so that a local model loads once. */
export async function judgeRun(
  run: Run,
  judge: Judge,
  budget: Budget,
  writer: RunWriter,
  context: OperationContext,
): Promise<void> {
  const { model, record, concurrency } = judge;
  const { signal, emitEvent, emitWarning } = context;
  const pending = signal?.aborted ? [] : listPendingQuestions(run, record);
  if (pending.length === 0) return;
  const getCostUsd = (usage: Usage): number => computeCostUsd(usage, record.price) ?? 0;
  let hasProbabilities: Promise<boolean> | undefined;

  /** Resolves with undefined if the budget does not cover the self-test. */
  const checkMethod = memoize(async (method: JudgeMethod): Promise<{ rejection?: string } | undefined> => {
    const calibrate = () => calibrateJudge(judge, method, context).catch(getModelErrorMessage);
    const result = await budget.runIfAffordable('self-test', getCostUsd(SELF_TEST_USAGE), calibrate, () => 0);
    if (result === undefined) return undefined;
    if (typeof result === 'object') {
      const others = run.judge?.selfTests?.filter((other) => other.method !== method) ?? [];
      run.judge = { ...record, selfTests: [...others, result] };
      writer.updateHeader({ judge: run.judge });
      if (result.passed) return {};
    }
    const scope = method === 'quotation' && (await hasProbabilities) ? ' for text in a non-Latin script' : '';
    const cause = typeof result === 'string' ? result : formatSelfTest(result);
    const rejection = `the judge ${record.id} failed its self-test and was not used${scope}: ${cause}. Name another with --judge`;
    emitWarning(rejection);
    return { rejection };
  }, new Map());

  /** Returns no verdicts if the budget does not cover the request. */
  async function gradeBatch(
    trial: Trial,
    input: JudgeInput,
    questions: JudgeQuestion[],
    method: JudgeMethod,
  ) {
    const check = await checkMethod(method);
    if (!check) return [];
    const { rejection } = check;
    if (rejection) return questions.map(() => createUnmeasuredVerdict(rejection));
    const inputTokens = estimateTokens(JSON.stringify([input, questions]));
    const estimateUsd = getCostUsd({ input: inputTokens, output: TOKENS_PER_ANSWER * questions.length });
    const query = () => QUERY_FUNCTIONS[method](model, input, questions, signal);
    try {
      const reply = await budget.runIfAffordable('judge', estimateUsd, query, ({ usage }) =>
        getCostUsd(usage),
      );
      if (reply) trial.judgeUsage = addUsage(trial.judgeUsage ?? NO_USAGE, reply.usage);
      return reply?.verdicts ?? [];
    } catch (error) {
      return questions.map(() =>
        createUnmeasuredVerdict(`the judge gave no reply: ${getModelErrorMessage(error)}`),
      );
    }
  }

  async function gradeTrial(trial: Trial, questions: JudgeQuestion[]): Promise<void> {
    hasProbabilities ??= supportsProbabilities(model, signal);
    const input = createJudgeInput(trial);
    const allowsProbability = await hasProbabilities;
    const questionsByMethod = Map.groupBy(
      questions,
      ({ text }): JudgeMethod =>
        allowsProbability && isLatinScript(text, input) ? 'probability' : 'quotation',
    );
    for (const [method, group] of questionsByMethod) {
      // By probability each question is a request of its own, and one query orders them to share prefixes.
      const batchSize = method === 'probability' ? group.length : QUESTIONS_PER_CALL;
      for (let start = 0; start < group.length; start += batchSize) {
        const batch = group.slice(start, start + batchSize);
        for (const [index, verdict] of (await gradeBatch(trial, input, batch, method)).entries())
          trial.graded[getJudgeVerdictKey(record, batch[index] as JudgeQuestion)] = verdict;
        writer.appendTrial(trial);
      }
    }
  }

  let judgedCount = 0;
  try {
    await pLimit(concurrency).map(pending, async ({ trial, questions }) => {
      await gradeTrial(trial, questions);
      emitEvent({ type: 'judged', judgedCount: ++judgedCount, totalCount: pending.length });
    });
  } catch (error) {
    if (!signal?.aborted) throw error;
  }
}

/** Rethrows any error that is not a `ModelError`. */
function getModelErrorMessage(error: unknown): string {
  if (error instanceof ModelError) return error.message;
  throw error;
}

/** The questions without a verdict: each measured follow trial's expectations, and its unchecked prose instructions. */
export function listPendingQuestions(
  run: Pick<Run, 'suites' | 'skills' | 'trials'>,
  judge: JudgeRecord,
): { trial: Trial; questions: JudgeQuestion[] }[] {
  const getCase = createCaseLookup(run.suites);
  return run.trials.flatMap((trial) => {
    function isPending(question: JudgeQuestion): boolean {
      const verdict = trial.graded[getJudgeVerdictKey(judge, question)];
      return !verdict || (verdict.status === 'unmeasured' && !verdict.inconclusive);
    }
    const questions = listStatements(trial, getCase(trial), run.skills[trial.skill] as SkillRecord)
      .map(({ kind, statement }) => ({ text: statement, optional: kind === 'instruction' }))
      .filter(isPending);
    return questions.length > 0 ? [{ trial, questions }] : [];
  });
}
