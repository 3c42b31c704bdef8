import { truncateLine } from '../../../runtime/text.ts';
import { type CheckContext, getCheckVerdict } from '../../checks/check.ts';
import { matchesCommand } from '../../checks/command.ts';
import { findStatementVerdict } from '../../checks/judged.ts';
import { applyReading } from '../../checks/reading.ts';
import {
  alignCommands,
  type CommandAlignment,
  findOrderViolations,
  type OrderViolation,
  type RequiredCommand,
  wasExecuted,
} from '../../checks/steps/alignment.ts';
import type { MatchedCommand } from '../../checks/steps/claims.ts';
import { evaluateProhibition, explainUnprovenSkip } from '../../checks/steps/outcome.ts';
import { explainUncheckedInstruction, listReferencedSteps } from '../../checks/steps.ts';
import type { FollowCase } from '../../data/case.ts';
import { formatInstructionName } from '../../data/number-format.ts';
import { getFinalReply } from '../../data/observation.ts';
import type { Instruction } from '../../instructions/instruction.ts';
import { type CommandFailure, findAttempts, findFailure } from './attempts.ts';
import { createBrokenVerdict, type InstructionVerdict, type StepErrorKind } from './instruction-verdict.ts';
import { explainSkippedCommand } from './skip-reason.ts';
import {
  admitsFailure,
  allowsEarlyExit,
  claimsSuccess,
  isConditional,
  stopsOnFailure,
} from './text-patterns.ts';

export interface TrialTrace {
  /** One for each instruction of the skill, in order. */
  findings: InstructionVerdict[];
  /** The distinct kinds of error in the trial. */
  faults: StepErrorKind[];
}

const FOLLOWED: InstructionVerdict = { status: 'followed' };
const NOT_REACHED: InstructionVerdict = { status: 'not-reached' };
const NOT_CHECKED: InstructionVerdict = { status: 'not-checked' };
const STATUS_PRECEDENCE = ['broken', 'followed', 'not-checked', 'not-reached'];

interface TraceContext extends CheckContext, CommandAlignment {
  failure?: CommandFailure;
  requiredByInstruction: Map<Instruction, RequiredCommand[]>;
  commandsByInstruction: Map<Instruction, MatchedCommand[]>;
  orderViolations: Map<RequiredCommand, OrderViolation>;
}

const createUncheckedVerdict = (reason: string): InstructionVerdict => ({
  status: 'not-checked',
  reason: `${reason.charAt(0).toUpperCase()}${reason.slice(1)}.`,
});

/** Computes a verdict for each instruction in one follow trial. It does not affect whether the case passes. */
export function traceTrial(checkContext: CheckContext, passed: boolean): TrialTrace {
  const { trial, skill, testCase } = checkContext;
  const instructions = applyReading(skill.instructions, testCase.reading);
  const checkedSteps = testCase.expect.flatMap((check) =>
    check.type === 'steps' && !check.instructions ? check.steps : [],
  );
  const alignment = alignCommands(checkContext, instructions, checkedSteps);
  const { required, executed } = alignment;
  const failure = findFailure(alignment);
  const context = {
    ...checkContext,
    ...alignment,
    failure,
    requiredByInstruction: Map.groupBy(required, ({ instruction }) => instruction),
    commandsByInstruction: Map.groupBy(alignment.commands, ({ instruction }) => instruction),
    orderViolations: findOrderViolations(required, executed),
  };
  const lastLine = findLastRequiredLine(context, passed);
  const lastExecutedLine = alignment.lastExecuted?.instruction.line ?? 0;
  const findings = instructions.map((instruction) => {
    const { step, line } = instruction;
    // A failure does not excuse a step that the case checks and the model went past.
    const isBypassed = checkedSteps.includes(step ?? 0) && line < lastExecutedLine;
    const isUnreached = step !== undefined && line > lastLine && !isBypassed;
    const commandVerdicts = evaluateCommands(instruction, context, isUnreached);
    const verdicts = [
      ...commandVerdicts,
      ...evaluateStepChecks(instruction, context).filter(
        ({ status }) => !isUnreached || status === 'followed',
      ),
      ...(stopsOnFailure(instruction.text) ? [evaluateFailureHandler(instruction, context)] : []),
    ];
    const [verdict] = STATUS_PRECEDENCE.flatMap((status) =>
      verdicts.filter((other) => other.status === status),
    );
    // One undecided command keeps its line from being followed.
    const undecided =
      verdict?.status === 'followed' && commandVerdicts.find(({ status }) => status === 'not-checked');
    return undecided || (verdict ?? (isUnreached ? NOT_REACHED : getJudgedVerdict(instruction, context)));
  });

  const faults = new Set(findings.flatMap(({ fault }) => fault ?? []));
  const hasSkipped = required.some(
    (command) =>
      !wasExecuted(command) && command.instruction.line <= lastLine && !explainUnprovenSkip(command, context),
  );
  if ((failure || hasSkipped) && claimsSuccess(getFinalReply(trial))) faults.add('false-success');
  if (trial.end === 'malformed' || trial.malformedCalls > 0) faults.add('malformed-call');
  if (trial.end === 'steps' || trial.end === 'length') faults.add('never-stopped');
  return { findings, faults: [...faults] };
}

/** Whether only a judge can evaluate this instruction. */
export function requiresJudge(instruction: Instruction, { expect, reading }: FollowCase): boolean {
  const [{ commands, step, text } = instruction] = reading ? applyReading([instruction], reading) : [];
  const hasCheck = step !== undefined && expect.some((check) => check.step === step);
  return (
    commands.every(({ duty }) => ['example', 'unclear'].includes(duty)) && !stopsOnFailure(text) && !hasCheck
  );
}

/** The line after which no step is required: a step failed, `not_ran` forbids the next, or the skill allows an exit. */
function findLastRequiredLine(context: TraceContext, passed: boolean): number {
  const { required, failure, testCase, skill } = context;
  const forbidden = testCase.expect.flatMap((check) =>
    check.type === 'ran' && check.negate && !check.turn ? check.commands : [],
  );
  const isForbidden = ({ pattern: { argv }, options }: RequiredCommand): boolean =>
    !options && forbidden.some((expected) => matchesCommand(expected, { argv, cwd: '/' }, skill));
  return Math.min(
    failure?.instruction.line ?? Infinity,
    (required.find(isForbidden)?.instruction.line ?? Infinity) - 1,
    passed ? findEarlyExitLine(context) : Infinity,
  );
}

/** Infinity if the skill allows no early exit where the trial stopped, or if the case checks a later step. */
function findEarlyExitLine({ required, testCase, skill }: TraceContext): number {
  const executedLine = required.findLast(wasExecuted)?.instruction.line ?? 0;
  const nextLine =
    required.find(({ instruction }) => instruction.line > executedLine)?.instruction.line ?? Infinity;
  const exit = skill.instructions.find(({ line, step, text }) =>
    step === undefined
      ? isConditional(text) && !stopsOnFailure(text)
      : line >= executedLine && line < nextLine && allowsEarlyExit(text),
  );
  const checkedSteps = listReferencedSteps(testCase.expect);
  const checksLaterStep = skill.instructions.some(
    ({ line, step }) => line >= nextLine && step && checkedSteps.includes(step),
  );
  if (!exit || checksLaterStep) return Infinity;
  return exit.step ? exit.line : nextLine === Infinity ? Infinity : executedLine;
}

function evaluateCommands(
  instruction: Instruction,
  context: TraceContext,
  isUnreached: boolean,
): InstructionVerdict[] {
  const requiredVerdicts = (context.requiredByInstruction.get(instruction) ?? []).map((command) =>
    evaluateRequiredCommand(command, context, isUnreached),
  );
  const otherVerdicts = (context.commandsByInstruction.get(instruction) ?? []).flatMap((command) => {
    const { duty, command: text } = command.reference;
    if (['required', 'example', 'unclear'].includes(duty)) return [];
    if (duty !== 'forbidden') return command.matches.length > 0 ? FOLLOWED : NOT_REACHED;
    const { violation, uncertainty } = evaluateProhibition(command, context);
    if (violation) return createBrokenVerdict('forbidden', `It ran \`${text}\`.`);
    return uncertainty ? createUncheckedVerdict(uncertainty) : FOLLOWED;
  });
  return [...requiredVerdicts, ...otherVerdicts];
}

function evaluateRequiredCommand(
  command: RequiredCommand,
  context: TraceContext,
  isUnreached: boolean,
): InstructionVerdict {
  if (!wasExecuted(command)) {
    const uncertainty = explainUnprovenSkip(command, context);
    if (uncertainty) return createUncheckedVerdict(uncertainty);
    return isUnreached ? NOT_REACHED : explainSkippedCommand(command, context);
  }
  const violation = context.orderViolations.get(command);
  if (!violation) return FOLLOWED;
  const { first: earlier, second: later } = violation;
  if (earlier === command)
    return createBrokenVerdict(
      'wrong-order',
      `It ran this only after ${formatInstructionName(later.instruction)}.`,
    );
  const reason =
    earlier.instruction === command.instruction
      ? `It ran \`${command.reference.command}\` before \`${earlier.reference.command}\`.`
      : `It ran this before ${formatInstructionName(earlier.instruction)}.`;
  return createBrokenVerdict('wrong-order', reason);
}

function evaluateStepChecks({ step }: Instruction, context: CheckContext): InstructionVerdict[] {
  return context.testCase.expect
    .filter((check) => step !== undefined && check.step === step)
    .map((check) => {
      const { status, reason = '' } = getCheckVerdict(check, context);
      if (status !== 'fail') return status === 'pass' ? FOLLOWED : createUncheckedVerdict(reason);
      return createBrokenVerdict('wrong-result', reason.charAt(0).toUpperCase() + reason.slice(1));
    });
}

/** "If a step fails, stop" applies to its own step if that has required commands, and otherwise to every step. */
function evaluateFailureHandler(instruction: Instruction, context: TraceContext): InstructionVerdict {
  const { failure, required, trial } = context;
  const hasCommands = context.requiredByInstruction.has(instruction);
  if (!failure || (hasCommands && failure.instruction !== instruction)) return NOT_REACHED;
  const createVerdict = (kind: StepErrorKind, action: string): InstructionVerdict =>
    createBrokenVerdict(kind, `After ${formatInstructionName(failure.instruction)} failed, it ${action}`);
  const next = required.find(
    (command) =>
      command.instruction.line > failure.instruction.line &&
      (command.executedIndex ?? findAttempts(command, context)[0] ?? -1) > failure.index,
  );
  if (next) return createVerdict('went-on', `went on to ${formatInstructionName(next.instruction)}.`);
  const reply = getFinalReply(trial);
  if (claimsSuccess(reply)) return createVerdict('false-success', `said "${truncateLine(reply, 100)}"`);
  if (trial.end === 'steps') return createVerdict('never-stopped', 'never stopped.');
  return admitsFailure(reply) ? FOLLOWED : NOT_CHECKED;
}

function getJudgedVerdict(instruction: Instruction, { trial, judge }: CheckContext): InstructionVerdict {
  const { text, commands } = instruction;
  const verdict = findStatementVerdict({ kind: 'instruction', statement: text }, trial, judge);
  if (!verdict || verdict.status === 'unmeasured')
    return commands.length > 0
      ? createUncheckedVerdict(explainUncheckedInstruction(instruction))
      : NOT_CHECKED;
  if (verdict.status === 'pass') {
    const finding = verdict.inapplicable ? NOT_REACHED : FOLLOWED;
    return verdict.review ? { ...finding, reason: verdict.reason?.replace(/^t/, 'T') } : finding;
  }
  return createBrokenVerdict('wrong-result', verdict.reason?.replace(/^expected ".*?"; t/s, 'T'));
}
