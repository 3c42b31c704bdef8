import type { SkillReading } from '../../eval/plan/reading.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { pluralize, truncateLine } from '../../runtime/text.ts';
import { formatTable } from './table.ts';

type ReadInstruction = SkillReading['instructions'][number];

/** Per step, and for all the text outside the steps. */
const MAX_UNCHECKED_COMMANDS = 3;
const CHECKED_CLASSES = ['required', 'alternative', 'forbidden'];

/** Lists every step and every command that can break. Of the other commands it lists the first few. */
export function renderReading({ file, suite, instructions }: SkillReading): string {
  const groupLabels = new Map<number, number>();
  const uncheckedCounts = new Map<number | undefined, number>();
  let omittedCount = 0;

  function formatRows({ step, writtenStep, line, title, commands }: ReadInstruction): string[][] {
    const rows = commands.flatMap((command) => {
      const { choice, reason = '' } = command;
      if (!CHECKED_CLASSES.includes(command.class)) {
        const count = (uncheckedCounts.get(step) ?? 0) + 1;
        uncheckedCounts.set(step, count);
        omittedCount += Number(count > MAX_UNCHECKED_COMMANDS);
        if (count > MAX_UNCHECKED_COMMANDS) return [];
      }
      const group = choice ? ` ${groupLabels.getOrInsert(choice.group, groupLabels.size + 1)}` : '';
      return [
        [
          String(command.line ?? line),
          truncateLine(command.command, 50),
          command.class + group,
          truncateLine(reason, 70),
        ],
      ];
    });
    if (!step) return rows.map((row) => ['-', ...row]);
    const label = writtenStep === undefined ? String(step) : `${step} (written ${writtenStep})`;
    const hasHeader = rows[0]?.[0] !== String(line);
    const header = [String(line), `"${truncateLine(title, 48)}"`, rows.length > 0 ? '' : 'no command', ''];
    return [...(hasHeader ? [header] : []), ...rows].map((row, index) => [index === 0 ? label : '', ...row]);
  }

  const rows = instructions.flatMap(formatRows).map((row) => row.map((cell) => escapeTerminal(cell)));
  return [
    escapeTerminal(`${file}, as ${suite} reads it:`),
    formatTable([['step', 'line', 'command', 'class', 'reason'], ...rows]),
    ...(omittedCount > 0
      ? [`${pluralize(omittedCount, 'other command')} cannot break; --json lists them.`]
      : []),
    'To correct a class, set `reading` in the suite.',
  ].join('\n');
}
