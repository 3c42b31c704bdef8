import { posix } from 'node:path';
import { formatSuggestion } from '../../runtime/suggest.ts';
import { truncateLine } from '../../runtime/text.ts';
import { findReadSkillFile } from '../checks/read.ts';
import { applyReading, findReadingError } from '../checks/reading.ts';
import { explainUncheckedInstruction, isCheckable, listReferencedSteps } from '../checks/steps.ts';
import { type FollowCase, getCaseMetric, METRICS, type Suite } from '../data/case.ts';
import type { SkillRecord } from '../data/run.ts';
import type { Instruction } from '../instructions/instruction.ts';
import { createSuiteError } from '../suite/document.ts';
import { findStubError } from './validate-stubs.ts';

const MAX_LISTED_STEPS = 6;

/** Validates `suite` against its skill. `skillSuites` are all the suites of that skill, which share thresholds. */
export function validateSuite(suite: Suite, skillSuites: Suite[], skill: SkillRecord): void {
  const { file, cases, thresholds } = suite;
  if (cases.length === 0)
    throw createSuiteError(file, 1, 'This suite has no cases.', 'Add some under `trigger` or `follow`.');
  for (const metric of METRICS) {
    const hasCase = ({ cases }: Suite): boolean =>
      cases.some((testCase) => getCaseMetric(testCase) === metric);
    if (thresholds[metric] === undefined || skillSuites.some(hasCase)) continue;
    const key = metric.replace('eF', 'e_f');
    throw createSuiteError(file, 1, `There is a threshold for ${key}, but no case that measures it.`);
  }
  const competitorNames = suite.alongside.map(({ name }) => name);
  for (const testCase of cases) {
    const error =
      testCase.kind === 'follow' && findReadingError(skill.instructions, testCase.reading ?? [], skill.file);
    if (error) throw createSuiteError(file, error.line, error.message);
    const message =
      testCase.kind === 'follow'
        ? findFollowCaseError(testCase, skill)
        : testCase.instead &&
          !competitorNames.includes(testCase.instead) &&
          `"${testCase.instead}" is not among the competing skills.${formatSuggestion(testCase.instead, competitorNames)}`;
    if (message) throw createSuiteError(file, testCase.line, message);
  }
}

/** Whether `path` is in a directory that only the skill has, and is not one of its files. */
function isMissingSkillFile(path: string, testCase: FollowCase, skill: SkillRecord): boolean {
  const hasDirectory = (paths: string[]): boolean =>
    paths.some((other) => other.startsWith(`${posix.dirname(path)}/`));
  if (testCase.setup || testCase.problem || hasDirectory(Object.keys(testCase.files))) return false;
  return hasDirectory(skill.files) && !findReadSkillFile(path, testCase, skill);
}

export function findFollowCaseError(testCase: FollowCase, skill: SkillRecord): string | undefined {
  const { expect, stubs, replies } = testCase;
  const { file, files } = skill;
  const instructions = applyReading(skill.instructions, testCase.reading);
  const stepCount = instructions.filter(({ step }) => step).length;
  for (const check of expect) {
    if (check.turn && check.turn > replies.length + 1)
      return `There is no turn ${check.turn}: the prompt and \`replies\` give this case ${replies.length + 1}.`;
    if (check.type === 'read' && isMissingSkillFile(check.path, testCase, skill))
      return `\`read: ${check.path}\` names no file of the skill.${formatSuggestion(check.path, files)}`;
    if (check.type === 'steps' && check.instructions) continue;
    const steps = check.type === 'steps' ? check.steps : [];
    const invalidStep = steps.concat(check.step || []).find((step) => step < 1 || step > stepCount);
    if (invalidStep !== undefined)
      return `There is no step ${invalidStep}: ${file} has ${stepCount}.${explainNumbering(instructions, invalidStep === 0)}`;
    const hasCommands = instructions.some(
      ({ step, commands }) => steps.includes(step ?? 0) && commands.length > 0,
    );
    if (check.type === 'steps' && !hasCommands)
      return `Step ${steps.join(', ')} of ${file} names no command, so \`steps\` would check nothing. Name one with \`add\` in \`reading\`.`;
  }
  return findStubError(stubs, files);
}

/** Empty if every step has its written number, unless `isForced`. */
function explainNumbering(instructions: Instruction[], isForced: boolean): string {
  const steps = instructions.filter(({ step }) => step);
  if (steps.length === 0 || !(isForced || steps.some(({ writtenStep }) => writtenStep !== undefined)))
    return '';
  return ` Steps are counted from 1, whatever numbers they are written with: ${formatStepLines(steps)}.`;
}

function formatStepLines(steps: Instruction[]): string {
  const items = steps.slice(0, MAX_LISTED_STEPS).map(({ step, line, writtenStep, text }) => {
    const written = writtenStep === undefined ? '' : `written as ${writtenStep}, `;
    return `step ${step} is line ${line} (${written}"${truncateLine(text, 30)}")`;
  });
  return [...items, ...(steps.length > MAX_LISTED_STEPS ? ['`eval --dry-run` lists the rest'] : [])].join(
    '; ',
  );
}

/** Warnings about the steps that `suite` refers to, each at the first case that it applies to. */
export function listStepWarnings({ file, cases }: Suite, skill: SkillRecord): string[] {
  const caseLines = new Map<string, number>();
  for (const testCase of cases) {
    if (testCase.kind !== 'follow') continue;
    const { expect, reading = [], line } = testCase;
    const instructions = applyReading(skill.instructions, reading);
    const numbers = [...listReferencedSteps(expect), ...reading.flatMap(({ step }) => step ?? [])];
    const steps = instructions.filter(({ step }) => numbers.includes(step ?? 0));
    const renumbered = steps.filter(({ writtenStep }) => writtenStep !== undefined);
    if (renumbered.length > 0)
      caseLines.getOrInsert(
        `Step numbers differ from those written in ${skill.file}: ${formatStepLines(renumbered)}.`,
        line,
      );
    const unchecked = steps.filter(
      (instruction) =>
        !isCheckable(instruction) &&
        expect.some(
          (check) =>
            check.type === 'steps' && !check.instructions && check.steps.includes(instruction.step ?? 0),
        ) &&
        !expect.some(({ step }) => step === instruction.step) &&
        !reading.some(
          ({ holds, step, line = 0 }) =>
            holds === false &&
            (step === instruction.step || (instruction.line <= line && line <= instruction.endLine)),
        ),
    );
    for (const instruction of unchecked) {
      const key = instruction.commands.some(({ duty }) => duty === 'conditional') ? 'conditions' : 'reading';
      caseLines.getOrInsert(
        `\`steps\` checks nothing in step ${instruction.step} (${skill.file}:${instruction.line}): ${explainUncheckedInstruction(instruction)}. Set \`${key}\`, or add a check with \`step: ${instruction.step}\`.`,
        line,
      );
    }
  }
  return [...caseLines].map(([message, line]) => `${file}:${line}: ${message}`);
}
