import { DeadlineError } from '../../runtime/deadline.ts';
import { hashJson } from '../../runtime/hash.ts';
import { memoize } from '../../runtime/memoize.ts';
import type { CommandInvocation } from '../../runtime/sandbox/sandbox.ts';
import { pluralize, truncateLine } from '../../runtime/text.ts';
import type { Check } from '../data/case.ts';
import { getFinalReply } from '../data/observation.ts';
import type { JudgeRecord, Trial, Verdict } from '../data/run.ts';
import { matchesCommand } from './command.ts';
import { listExecutedCommands, listModelCalls, listStartedCommands, type TrialContext } from './executed.ts';
import { evaluateFileCheck, evaluateWroteCheck } from './files.ts';
import { findStatementVerdict, getJudgeVerdictKey } from './judged.ts';
import { evaluateReadCheck } from './read.ts';
import { evaluateRequestedCheck } from './requested.ts';
import { evaluateStepsCheck } from './steps/check.ts';
import { getRequiredCommands } from './steps.ts';
import { findTextMismatch, testPattern } from './text.ts';
import { selectTurn } from './turn.ts';
import { explainUntracedCommand } from './untraced.ts';
import {
  createFailVerdict,
  createUnmeasuredVerdict,
  createVerdict,
  formatExecutedCommands,
  formatItemList,
  PASS,
} from './verdict.ts';

export { getJudgeVerdictKey, listExecutedCommands, listModelCalls };

/** The inputs of a check. */
export interface CheckContext extends TrialContext {
  judge?: JudgeRecord;
}

/** The key of a check command's verdict in `Trial.graded`. */
export function getCommandVerdictKey(command: string): string {
  return hashJson(['command', command]);
}

/** A run is scored several times. Pattern verdicts are cached, so that a timeout cannot make them differ. */
const getPatternVerdicts = memoize((_trial: Trial) => new WeakMap<Check, Verdict>(), new WeakMap());

export function getCheckVerdict(check: Check, context: CheckContext): Verdict {
  if (!['reply', 'file', 'wrote', 'called', 'read', 'requested'].includes(check.type))
    return evaluateInTurn(check, context);
  return getPatternVerdicts(context.trial).getOrInsertComputed(check, () => {
    try {
      return evaluateInTurn(check, context);
    } catch (error) {
      if (error instanceof DeadlineError) return createUnmeasuredVerdict(error.message);
      throw error;
    }
  });
}

function evaluateInTurn(check: Check, context: CheckContext): Verdict {
  if (!check.turn) return evaluateCheck(check, context);
  const trial = selectTurn(context.trial, check.turn, check.type === 'wrote');
  if (!trial) return createFailVerdict(`expected a turn ${check.turn}; the trial ended before it`);
  const verdict = evaluateCheck(check, { ...context, trial });
  return verdict.status === 'fail' ? createFailVerdict(`in turn ${check.turn}, ${verdict.reason}`) : verdict;
}

function evaluateCheck(check: Check, context: CheckContext): Verdict {
  const { trial, skill, judge } = context;
  const getGraded = (key: string, reason: string) => trial.graded[key] ?? createUnmeasuredVerdict(reason);
  switch (check.type) {
    case 'reply':
      return check.withOutput
        ? createVerdict(findTextMismatch(check.test, collectOutput(trial), 'the output'))
        : createVerdict(findTextMismatch(check.test, getFinalReply(trial), 'the reply'));
    case 'file':
      return evaluateFileCheck(check, context);
    case 'wrote':
      return evaluateWroteCheck(check, trial);
    case 'read':
      return evaluateReadCheck(check.path, context);
    case 'requested':
      return evaluateRequestedCheck(check, trial);
    case 'ran':
      return (check.negate ? evaluateNotRanCheck : evaluateRanCheck)(check.commands, context);
    case 'steps':
      // Revision 1, which recorded no `workspace`, required the exact commands.
      return trial.workspace
        ? evaluateStepsCheck(check, context)
        : evaluateRanCheck(getRequiredCommands(skill, ...check.steps), context);
    case 'called':
      return evaluateCalledCheck(check, trial);
    case 'limit':
      return evaluateLimitCheck(check, trial);
    case 'command':
      return getGraded(
        getCommandVerdictKey(check.command),
        `the check \`${truncateLine(check.command)}\` was not run`,
      );
    case 'judge':
      return (
        findStatementVerdict({ kind: 'check', statement: check.expectation }, trial, judge) ??
        createUnmeasuredVerdict(
          judge
            ? 'the run stopped before the judge saw this trial'
            : 'a judge is needed; name one with --judge MODEL',
        )
      );
    case 'custom':
      return getGraded(check.key, `the check "${check.name}" was not run`);
    case 'unsupported':
      return createUnmeasuredVerdict(check.reason);
  }
}

/** The output of the model's commands, followed by its final reply. */
function collectOutput(trial: Trial): string {
  const results = trial.messages.flatMap((message) => (message.role === 'tool' ? message.results : []));
  const outputs = results.filter(({ name }) => name === 'Bash').map(({ text }) => text);
  return [...outputs, getFinalReply(trial)].join('\n');
}

function evaluateLimitCheck({ of: unit, max }: Extract<Check, { type: 'limit' }>, trial: Trial): Verdict {
  const tokens = trial.usage.input + trial.usage.output;
  const count = unit === 'calls' ? listModelCalls(trial).length : { steps: trial.steps, tokens }[unit];
  // Revision 1, which recorded no `workspace`, scored a missing count as 0.
  if (unit === 'tokens' && (trial.usage.estimated || (trial.workspace && !count)))
    return createUnmeasuredVerdict('the server reported no token counts, so `max_tokens` cannot be checked');
  return createVerdict(count > max && `expected at most ${max} ${unit}; it took ${count}`);
}

function evaluateRanCheck(commands: string[], context: CheckContext): Verdict {
  const { trial, testCase, skill } = context;
  const executed = listStartedCommands(context);
  const remaining = executed.values();
  for (const [index, expected] of commands.entries()) {
    const isMatch = (actual: CommandInvocation): boolean => matchesCommand(expected, actual, skill);
    if (remaining.some(isMatch)) continue;
    if (executed.some(isMatch))
      return createFailVerdict(
        `expected \`${expected}\` to run after \`${commands[index - 1]}\`; it ran only before`,
      );
    const reason = explainUntracedCommand(expected, trial, testCase);
    if (reason) return createUnmeasuredVerdict(reason);
    return createFailVerdict(
      `expected \`${expected}\` to run; it ran ${formatExecutedCommands(executed, skill)}`,
    );
  }
  return PASS;
}

function evaluateNotRanCheck(commands: string[], context: CheckContext): Verdict {
  const { trial, testCase, skill } = context;
  const executed = listStartedCommands(context);
  const match = commands.find((command) => executed.some((actual) => matchesCommand(command, actual, skill)));
  if (match) return createFailVerdict(`expected \`${match}\` not to run; it ran`);
  const reason = commands.map((command) => explainUntracedCommand(command, trial, testCase)).find(Boolean);
  return reason ? createUnmeasuredVerdict(reason) : PASS;
}

/** A rejected call does not count toward `min`. It does toward `max`, since the model attempted it. */
function evaluateCalledCheck(check: Extract<Check, { type: 'called' }>, trial: Trial): Verdict {
  const { tool, with: patterns = {}, min, max = Number.POSITIVE_INFINITY } = check;
  const toText = (value: unknown): string =>
    typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  const calls = listModelCalls(trial).filter(({ name, malformed }) => name === tool && !malformed);
  const attempts = calls.filter(({ input }) =>
    Object.entries(patterns).every(([name, pattern]) =>
      testPattern(pattern, toText(name === '*' ? input : input[name])),
    ),
  );
  const count = attempts.length > max ? attempts.length : attempts.filter(({ refused }) => !refused).length;
  if (count >= min && count <= max) return PASS;
  if (attempts.length === 0 && trial.offeredTools?.includes(tool) === false)
    return createUnmeasuredVerdict(
      `the agent has no ${tool} tool; check the effect with \`read\`, \`wrote\` or \`ran\``,
    );
  const bound = min === max ? '' : count < min ? 'at least ' : 'at most ';
  let expected = `${bound}${pluralize(count < min ? min : max, 'call')} of ${tool}`;
  let actual = String(count);
  if (count < attempts.length) actual += `, not counting ${attempts.length - count} that the tool refused`;
  if (Object.keys(patterns).length > 0) {
    const inputs = calls.map(({ input }) => JSON.stringify(input));
    expected += ` with ${JSON.stringify(patterns)}`;
    if (inputs.length > 0) actual += `, among ${formatItemList(inputs)}`;
  }
  return createFailVerdict(`expected ${expected}; it made ${actual}`);
}
