import { isControl } from '../data/case.ts';
import type { OperationContext } from '../data/context.ts';
import { createCaseLookup, type RunHeader, type Trial } from '../data/run.ts';
import { scoreTrial } from '../score/score.ts';

/** Returns a context whose signal also aborts when a trial of `header` fails. Controls and baselines do not count. */
export function createBailContext(header: RunHeader, context: OperationContext): OperationContext {
  const controller = new AbortController();
  const findCase = createCaseLookup(header.suites);

  function hasFailed(trial: Trial): boolean {
    const testCase = findCase(trial);
    const skill = header.skills[trial.skill];
    if (!testCase || !skill || isControl(testCase) || trial.arm === 'baseline') return false;
    return scoreTrial(trial, testCase, skill, header.judge).status === 'fail';
  }

  return {
    ...context,
    signal: AbortSignal.any([controller.signal, ...(context.signal ? [context.signal] : [])]),
    emitEvent(event) {
      context.emitEvent(event);
      if (event.type === 'trial-done' && event.trial && hasFailed(event.trial)) controller.abort();
    },
  };
}
