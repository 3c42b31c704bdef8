import { inspect } from 'node:util';
import { getCheckVerdict, listModelCalls } from '../eval/checks/check.ts';
import { createFailVerdict, PASS } from '../eval/checks/verdict.ts';
import type { Check, FollowCase, TextTest } from '../eval/data/case.ts';
import type { RecordedCall } from '../eval/data/observation.ts';
import type { Trial, Verdict } from '../eval/data/run.ts';
import { findFollowCaseError } from '../eval/plan/validate.ts';
import { TOOL_ARGUMENTS } from '../eval/suite/expect.ts';
import { formatSuggestion } from '../runtime/suggest.ts';
import { pluralize } from '../runtime/text.ts';
import { appendTranscript } from './transcript.ts';
import type { Trials } from './trials.ts';

interface MatcherState {
  isNot: boolean;
}

interface MatcherResult {
  pass: boolean;
  message(): string;
}

export const matchers = {
  toFire(this: MatcherState, received: unknown, competitor?: string): MatcherResult {
    const trials = getTrials(received, 'trigger');
    const availableNames = [trials.skill.name, ...trials.alongside];
    const name = competitor ?? trials.skill.name;
    if (!availableNames.includes(name))
      throw new Error(`"${name}" is not one of the listed skills.${formatSuggestion(name, availableNames)}`);
    return matchAllTrials(this, trials, `load ${name}`, ({ loaded }) =>
      loaded.includes(name) ? PASS : createFailVerdict(`it loaded ${loaded.join(', ') || 'no skill'}`),
    );
  },
  toReply(this: MatcherState, received: unknown, expected: string | RegExp): MatcherResult {
    return matchChecks(this, received, `reply with ${expected}`, {
      type: 'reply',
      test: createTextTest(expected),
    });
  },
  toHaveRun(this: MatcherState, received: unknown, ...commands: string[]): MatcherResult {
    return matchChecks(this, received, `run ${commands.join(', then ')}`, { type: 'ran', commands });
  },
  toHaveFollowedSteps(this: MatcherState, received: unknown, ...steps: number[]): MatcherResult {
    return matchChecks(this, received, `follow step ${steps.join(', ')}`, { type: 'steps', steps });
  },
  toHaveWritten(
    this: MatcherState,
    received: unknown,
    path: string,
    content?: string | RegExp,
  ): MatcherResult {
    const wroteCheck: Check = { type: 'wrote', path };
    if (content === undefined) return matchChecks(this, received, `write ${path}`, wroteCheck);
    const contentCheck: Check = { type: 'file', path, test: createTextTest(content) };
    return matchChecks(this, received, `write ${content} to ${path}`, wroteCheck, contentCheck);
  },
  toHaveCalledTool(
    this: MatcherState,
    received: unknown,
    tool: string,
    input: Record<string, string | RegExp> = {},
  ): MatcherResult {
    const { tools = [] } = getTrials(received, 'follow').testCase as FollowCase;
    const toolArguments = new Map(TOOL_ARGUMENTS);
    for (const { name, parameters } of tools)
      toolArguments.set(name, Object.keys(parameters.properties ?? {}));
    const argumentNames = toolArguments.get(tool);
    if (!argumentNames)
      throw new Error(`There is no tool "${tool}".${formatSuggestion(tool, [...toolArguments.keys()])}`);
    const unknownName = Object.keys(input).find((name) => !argumentNames.includes(name));
    if (unknownName && argumentNames.length > 0)
      throw new Error(`${tool} has no argument "${unknownName}". It has ${argumentNames.join(', ')}.`);
    const matchesCall = (call: RecordedCall): boolean =>
      call.name === tool &&
      !call.malformed &&
      // As in a suite, a rejected call does not satisfy `called`, but does violate `not_called`.
      (this.isNot || !call.refused) &&
      Object.entries(input).every(([name, expected]) =>
        matchesText(String(call.input[name] ?? ''), expected),
      );
    const action = `call ${tool}${Object.keys(input).length > 0 ? ` with ${inspect(input)}` : ''}`;
    return matchAllTrials(this, getTrials(received, 'follow'), action, (trial) =>
      listModelCalls(trial).some(matchesCall) ? PASS : createFailVerdict('it made no such call'),
    );
  },
};

const matchesText = (text: string, expected: string | RegExp): boolean =>
  typeof expected === 'string' ? text.includes(expected) : text.search(expected) >= 0;

function createTextTest(expected: string | RegExp): TextTest {
  return typeof expected === 'string'
    ? { op: 'contains', value: expected }
    : { op: 'matches', value: expected.source, flags: expected.flags.replace(/[gy]/g, '') };
}

function getTrials(received: unknown, kind: 'trigger' | 'follow'): Trials {
  const trials = received as Trials | undefined;
  if (trials?.testCase?.kind === kind) return trials;
  throw new TypeError(
    `This matcher takes the result of \`await ${kind === 'trigger' ? 'askSkill' : 'runSkill'}(…)\`.`,
  );
}

/** Evaluates `checks` as if they were in a suite's `expect`. */
function matchChecks(
  state: MatcherState,
  received: unknown,
  action: string,
  ...checks: Check[]
): MatcherResult {
  const trials = getTrials(received, 'follow');
  const { skill } = trials;
  const testCase = { ...(trials.testCase as FollowCase), expect: checks };
  const errorMessage = findFollowCaseError(testCase, skill);
  if (errorMessage) throw new Error(errorMessage);
  return matchAllTrials(state, trials, action, (trial) => {
    const verdicts = checks.map((check) => getCheckVerdict(check, { trial, testCase, skill }));
    return verdicts.find(({ status }) => status !== 'pass') ?? PASS;
  });
}

/** Vitest inverts `pass` under `.not`, which would turn "in every trial" into "not in some". It must be "in none". */
function matchAllTrials(
  { isNot }: MatcherState,
  { outcomes }: Trials,
  action: string,
  getVerdict: (trial: Trial) => Verdict,
): MatcherResult {
  const verdicts = outcomes.map(({ trial }) => ({ trial, ...getVerdict(trial) }));
  const unmeasured = verdicts.find(({ status }) => status === 'unmeasured');
  if (unmeasured) throw new Error(appendTranscript(`Unmeasured: ${unmeasured.reason}`, unmeasured.trial));
  const failures = verdicts.filter(({ status }) => status === (isNot ? 'pass' : 'fail'));
  const frequency = `in ${failures.length} of ${pluralize(verdicts.length, 'trial')}`;
  const message = isNot
    ? `Expected the model not to ${action}, but it did ${frequency}.`
    : `Expected the model to ${action}, but it did not ${frequency}: ${failures[0]?.reason}`;
  const pass = failures.length > 0 ? Boolean(isNot) : !isNot;
  return { pass, message: () => appendTranscript(message, failures[0]?.trial) };
}
