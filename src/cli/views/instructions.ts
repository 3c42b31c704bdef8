import { formatLintRules } from '../../eval/data/number-format.ts';
import { formatStepErrors, formatViolation, listViolatedInstructions } from '../../eval/report/warnings.ts';
import type { InstructionResult } from '../../eval/score/steps/results.ts';
import type { Result } from '../../eval/score/summary.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { pluralize, truncateLine } from '../../runtime/text.ts';
import type { Colors } from '../io.ts';
import { formatTable } from './table.ts';

const MAX_ROWS = 25;
const MAX_VIOLATIONS = 5;

/** One row per instruction and one column per model. Above `MAX_ROWS`, rows without a verdict are omitted. So is a table with none. */
export function renderInstructionTable(allResults: Result[], colors: Colors): string[] {
  const results = allResults.filter(({ instructions }) => instructions.length > 0);
  const rows = (results[0]?.instructions ?? []).map((instruction, index) => ({
    instruction,
    cells: results.map(({ instructions }) => instructions[index] as InstructionResult),
  }));
  const hasVerdict = ({ followed, broken }: InstructionResult): boolean => followed + broken > 0;
  const visibleRows = rows.filter(({ cells }) => rows.length <= MAX_ROWS || cells.some(hasVerdict));
  if (!rows.some(({ cells }) => cells.some(hasVerdict))) {
    const uncheckedLines = formatUncheckedLines(results).map(colors.dim);
    return uncheckedLines.length > 0 ? [uncheckedLines.join('\n')] : [];
  }
  const header = ['line', 'instruction', ...results.map(({ model }) => escapeTerminal(model))];
  const body = visibleRows.map(({ instruction, cells }) => [
    String(instruction.line).padStart(4),
    escapeTerminal(truncateLine(instruction.text, 56)),
    ...cells.map((cell) => formatCell(cell, colors)),
  ]);
  const omittedCount = rows.length - visibleRows.length;
  const footer = `\n${pluralize(omittedCount, 'other instruction')}: not checked, or never exercised`;
  const table = formatTable([header.map(colors.bold), ...body]) + (omittedCount > 0 ? footer : '');
  return [[table, ...formatUncheckedLines(results).map(colors.dim)].join('\n')];
}

/** Why instructions were not checked, steps first. */
function formatUncheckedLines(results: Result[]): string[] {
  const lines = results
    .flatMap(({ instructions }) => instructions)
    .toSorted((a, b) => Number(!a.step) - Number(!b.step))
    .flatMap(({ line, notChecked }) =>
      notChecked?.[0] ? escapeTerminal(`line ${line} not checked: ${notChecked[0].reason}`) : [],
    );
  const distinctLines = [...new Set(lines)];
  const omittedCount = distinctLines.length - MAX_VIOLATIONS;
  const footer = omittedCount > 0 ? [`${omittedCount} more in the HTML report and in --json`] : [];
  return [...distinctLines.slice(0, MAX_VIOLATIONS), ...footer];
}

function formatCell({ status, followed, broken }: InstructionResult, colors: Colors): string {
  if (status === 'broken') return colors.red(`violated ${broken}/${followed + broken}`);
  return status === 'followed'
    ? colors.green(`followed ${followed}/${followed}`)
    : colors.dim(status.replace('-', ' '));
}

/** The most frequently violated instructions with their evidence, then the model's failure modes. */
export function formatViolationLines(result: Result): string[] {
  return [
    ...listViolatedInstructions(result)
      .slice(0, MAX_VIOLATIONS)
      .flatMap((instruction) => [
        formatViolation(instruction),
        `    ${instruction.file}:${instruction.line}  ${truncateLine(instruction.text)}`,
        ...instruction.evidence.slice(0, 2).map(({ reason }) => `    ${reason}`),
        ...(instruction.lint ? [`    ${formatLintRules(instruction)}`] : []),
      ]),
    ...(result.faults.length > 0 ? [`failure modes: ${formatStepErrors(result)}`] : []),
  ];
}
