import { type CheckContext, getCheckVerdict } from '../checks/check.ts';
import { type Check, getCaseMetric, getCaseTitle, isControl, type TextTest } from '../data/case.ts';
import type { RecordedRequest } from '../data/observation.ts';
import { getBaselineChecks, type Run, type SkillRecord, type Trial, type Verdict } from '../data/run.ts';
import { getRunnerIdentity, type RunnerIdentity } from '../data/runner-id.ts';
import type { ScoredCase, ScoredTrial } from '../score/score.ts';
import type { InstructionVerdict } from '../score/steps/instruction-verdict.ts';
import { requiresJudge, traceTrial } from '../score/steps/trace.ts';
import type { CaseRow } from './page-data.ts';

/** One trial with its verdicts, as plain data. All text is untrusted. */
export interface TrialDetails extends RunnerIdentity, Pick<Verdict, 'status' | 'reason'> {
  run: string;
  skill: string;
  case: { id: string; kind: CaseRow['kind']; title: string; file: string; line: number };
  baseline: boolean;
  /** Counted from 1. */
  repeat: number;
  /** The status of each repeat of this case on this model. */
  repeatStatuses: Verdict['status'][];
  /** Absent if the run stopped before this trial. */
  transcript?: Pick<Trial, 'messages' | 'loaded' | 'end' | 'usage' | 'ms' | 'reusedFrom'> & {
    requests: RecordedRequest[];
    /** The files that the model wrote. `content` is null if the file was then deleted. */
    files: { path: string; content: Trial['files'][string] }[];
  };
  checks: (Verdict & { description: string })[];
  /** In the order of the lines of SKILL.md. */
  instructions: (InstructionVerdict & { line: number; text: string })[];
}

export function getTrialDetails(run: Run, scoredCase: ScoredCase, scoredTrial: ScoredTrial): TrialDetails {
  const { suite, testCase } = scoredCase;
  const { trial, status, reason, arm } = scoredTrial;
  const baseline = arm === 'baseline';
  const skill = run.skills[suite.skill] as SkillRecord;
  const context = trial &&
    !trial.unmeasured &&
    testCase.kind === 'follow' && { trial, testCase, skill, judge: run.judge };
  const checks = context ? (baseline ? getBaselineChecks(context.testCase) : context.testCase.expect) : [];
  return {
    run: run.id,
    skill: suite.skill,
    ...getRunnerIdentity(run.models.find(({ id }) => id === scoredTrial.model) ?? { id: scoredTrial.model }),
    case: {
      id: testCase.id,
      kind: isControl(testCase) ? 'control' : getCaseMetric(testCase),
      title: getCaseTitle(testCase),
      file: suite.file,
      line: testCase.line,
    },
    baseline,
    repeat: scoredTrial.repeat + 1,
    repeatStatuses: (baseline ? scoredCase.baseline : scoredCase.trials).map((other) => other.status),
    status,
    reason,
    transcript: trial && getTranscript(trial),
    checks: checks.map((check) => ({
      description: `${describeCheck(check)}${check.turn ? ` in turn ${check.turn}` : ''}`,
      ...getCheckVerdict(check, context as CheckContext),
    })),
    instructions: context && !baseline ? listInstructionVerdicts(context, status !== 'fail') : [],
  };
}

function getTranscript(trial: Trial): TrialDetails['transcript'] {
  const { messages, loaded, end, usage, ms, reusedFrom, requests = [] } = trial;
  const files = trial.wrote.map((path) => ({ path, content: trial.files[path] ?? null }));
  return { messages, loaded, end, usage, ms, reusedFrom, requests, files };
}

function listInstructionVerdicts(context: CheckContext, passed: boolean): TrialDetails['instructions'] {
  const { findings } = traceTrial(context, passed);
  return context.skill.instructions.map((instruction, index) => {
    const finding = findings[index] as InstructionVerdict;
    const defaultReason = !requiresJudge(instruction, context.testCase)
      ? 'No command or check of this trial decides it.'
      : context.judge
        ? 'The judge gave no verdict.'
        : 'Only a judge can check it; pass --judge MODEL.';
    const reason = finding.reason ?? (finding.status === 'not-checked' ? defaultReason : undefined);
    return { line: instruction.line, text: instruction.text, ...finding, reason };
  });
}

export function describeCheck(check: Check): string {
  const negation = 'negate' in check && check.negate ? 'not ' : '';
  switch (check.type) {
    case 'reply':
      return `${check.withOutput ? 'output' : 'reply'} ${describeTextTest(check.test)}`;
    case 'file':
      return `${negation}file ${check.path} ${check.test ? describeTextTest(check.test) : 'exists'}`;
    case 'wrote':
    case 'read':
      return `${negation}${check.type} ${check.path}`;
    case 'ran':
      return `${negation}ran ${check.commands.join(', ')}`;
    case 'requested':
      return [`${negation}requested ${check.request}`, ...check.tests.map(describeTextTest)].join(', body ');
    case 'steps':
      return `steps ${check.steps.join(', ')}`;
    case 'called':
      return `${check.max === 0 ? 'not ' : ''}called ${check.tool}${check.with ? ` with ${JSON.stringify(check.with)}` : ''}`;
    case 'limit':
      return `at most ${check.max} ${check.of}`;
    case 'command':
      return `command ${check.command}`;
    case 'judge':
      return `judge: ${check.expectation}`;
    case 'custom':
      return `custom check ${check.name}`;
    default:
      return `${check.type} check`;
  }
}

function describeTextTest(test: TextTest): string {
  if (test.op === 'schema') return 'matches the JSON schema';
  const negatedVerb = { equals: 'equal', contains: 'contain', matches: 'match' }[test.op];
  const value = test.op === 'matches' ? `/${test.value}/${test.flags ?? ''}` : JSON.stringify(test.value);
  return `${test.negate ? `does not ${negatedVerb}` : test.op} ${value}`;
}
