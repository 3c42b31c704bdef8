import { posix } from 'node:path';
import { memoize } from '../../runtime/memoize.ts';
import { parseSimpleCommands } from '../../runtime/shell.ts';
import { formatSuggestion } from '../../runtime/suggest.ts';
import type { ReadingOverride } from '../data/case.ts';
import type { CommandReference, Instruction } from '../instructions/instruction.ts';

const getCache = memoize(
  (_instructions: Instruction[]) => new WeakMap<ReadingOverride[], Instruction[]>(),
  new WeakMap(),
);

/** `instructions` with the classes by which a case is scored. An override that selects nothing is ignored. */
export function applyReading(instructions: Instruction[], overrides: ReadingOverride[] = []): Instruction[] {
  if (overrides.length === 0) return instructions;
  return getCache(instructions).getOrInsertComputed(overrides, () => {
    const result = structuredClone(instructions);
    for (const [index, override] of overrides.entries()) {
      const instruction = findInstruction(result, override);
      // The reader's groups are not negative.
      if (instruction) applyOverride(result, instruction, override, -1 - index);
    }
    return result;
  });
}

/** The first override that selects nothing in the skill's `file`, with the error. */
export function findReadingError(
  instructions: Instruction[],
  overrides: ReadingOverride[],
  file: string,
): { line: number; message: string } | undefined {
  for (const [index, override] of overrides.entries()) {
    const current = applyReading(instructions, overrides.slice(0, index));
    const message = explainStaleOverride(findInstruction(current, override), override, file);
    if (message) return { line: override.suiteLine, message };
  }
  return undefined;
}

function explainStaleOverride(
  instruction: Instruction | undefined,
  override: ReadingOverride,
  file: string,
): string | undefined {
  const location = `${override.step ? `step ${override.step}` : `line ${override.line}`} of ${file}`;
  if (!instruction) return `There is no instruction at ${location}. \`eval --dry-run\` lists them.`;
  if (override.add) return undefined;
  const references = listReferencesAt(instruction, override);
  const texts = references.map(({ command }) => command);
  const stale = override.commands?.find((text) => !references.some((other) => isSelectedBy(other, text)));
  if (stale) return `There is no command \`${stale}\` at ${location}.${formatSuggestion(stale, texts)}`;
  if (references.length === 0)
    return `There is no command at ${location}. Name one with \`add\` in \`reading\`.`;
  const selected = selectReferences(instruction, override);
  if (override.holds && selected.every(({ duty }) => duty === 'forbidden'))
    return `The command at ${location} is forbidden, so \`holds\` cannot require it. Change its class in \`reading\`.`;
  return undefined;
}

function findInstruction(
  instructions: Instruction[],
  { step, line = 0 }: ReadingOverride,
): Instruction | undefined {
  return instructions.find((other) =>
    step ? other.step === step : other.line <= line && line <= other.endLine,
  );
}

/** An instruction's first line selects all its commands, unless some are on that line. */
function listReferencesAt(
  { commands, line: firstLine }: Instruction,
  { line }: ReadingOverride,
): CommandReference[] {
  const references = commands.filter((reference) => !line || reference.line === line);
  return references.length === 0 && line === firstLine ? commands : references;
}

/** A text that equals a command selects only that command, and not those that it is a prefix of. */
function selectReferences(instruction: Instruction, override: ReadingOverride): CommandReference[] {
  const references = listReferencesAt(instruction, override);
  const selected = override.commands?.flatMap((text) => {
    const equal = references.filter(({ command }) => command === text);
    return equal.length > 0 ? equal : references.filter((reference) => isSelectedBy(reference, text));
  });
  return selected ?? references;
}

/** Whether the command starts with the words of `text`. A script may be named without its directory. */
function isSelectedBy({ command }: CommandReference, text: string): boolean {
  const [words = [], prefix = []] = [command, text].map((code) => parseSimpleCommands(code)[0]?.words);
  return (
    prefix.length > 0 &&
    prefix.every((word, index) => [words[index], posix.basename(words[index] ?? '')].includes(word))
  );
}

function applyOverride(
  instructions: Instruction[],
  instruction: Instruction,
  override: ReadingOverride,
  group: number,
): void {
  const { add, duty = 'required', holds, line = instruction.line, suiteLine } = override;
  const added = add?.map((code): CommandReference => {
    const { text = code, outputFile } = parseSimpleCommands(code)[0] ?? {};
    return { command: text, duty, line, outputFile };
  });
  const selected = added ?? selectReferences(instruction, override);
  instruction.commands.push(...(added ?? []));
  if (holds === undefined) {
    for (const [option, reference] of selected.entries()) {
      const choice = duty === 'alternative' ? { group, option } : undefined;
      Object.assign(reference, { duty, choice, reason: `set by line ${suiteLine} of the suite` });
    }
    return;
  }
  const reason = `its condition ${holds ? 'holds' : 'does not hold'}, by line ${suiteLine} of the suite`;
  const permitted = selected.filter((reference) => reference.duty !== 'forbidden');
  const conditional = permitted.filter((reference) => reference.duty === 'conditional');
  const targets = conditional.length > 0 && !override.commands ? conditional : permitted;
  const choices = targets.flatMap(({ choice }) => choice ?? []);
  for (const reference of targets) {
    // If the condition holds for several options of a group, one of them is still enough.
    const isStillOption =
      holds &&
      choices.some(
        ({ group, option }) => group === reference.choice?.group && option !== reference.choice.option,
      );
    if (!isStillOption)
      Object.assign(reference, { duty: holds ? 'required' : 'conditional', choice: undefined, reason });
  }
  if (!holds) return;
  for (const other of instructions.flatMap(({ commands }) => commands))
    if (!targets.includes(other) && choices.some(({ group }) => group === other.choice?.group))
      Object.assign(other, {
        duty: 'conditional',
        choice: undefined,
        reason: `line ${suiteLine} of the suite selects another option`,
      });
}
