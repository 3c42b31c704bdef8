import { truncateLine } from '../../runtime/text.ts';
import { applyReading } from '../checks/reading.ts';
import type { SkillRecord } from '../data/run.ts';
import type { CommandClass, CommandReference } from '../instructions/instruction.ts';
import type { ResolvedSuites } from './resolve.ts';

/** How one suite reads its skill, before any case's `conditions`. */
export interface SkillReading {
  skill: string;
  file: string;
  suite: string;
  /** Every step, and each other instruction that names a command. */
  instructions: {
    step?: number;
    writtenStep?: number;
    line: number;
    /** The start of its text. */
    title: string;
    commands: (Omit<CommandReference, 'duty'> & { class: CommandClass })[];
  }[];
}

/** One reading for each suite with follow cases, except a repetition of an earlier suite's. */
export function listReadings({ records }: ResolvedSuites): SkillReading[] {
  const readings = new Map<string, SkillReading>();
  for (const { file: suite, skill, cases } of records.suites) {
    const testCase = cases.find((other) => other.kind === 'follow');
    if (!testCase) continue;
    const { file, instructions: parsed } = records.skills[skill] as SkillRecord;
    const overrides = testCase.reading?.filter(({ holds }) => holds === undefined);
    const instructions = applyReading(parsed, overrides)
      .filter(({ step, commands }) => step || commands.length > 0)
      .map(({ step, writtenStep, line, text, commands }) => ({
        ...{ step, writtenStep, line, title: getTitle(text) },
        commands: commands.map(({ duty, ...reference }) => ({ ...reference, class: duty })),
      }));
    readings.getOrInsert(JSON.stringify([skill, instructions]), { skill, file, suite, instructions });
  }
  return [...readings.values()];
}

/** The first line of `text` that is not blank or a code fence. */
function getTitle(text: string): string {
  return truncateLine(text.split('\n').find((line) => !/^\s*($|(`{3,}|~{3,})[^`]*$)/.test(line)) ?? '', 80);
}
