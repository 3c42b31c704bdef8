/** A step section, a list item, or a paragraph or table, with the code blocks that follow it. Runs store it. */
export interface Instruction {
  /** The number by which suites refer to it. */
  step?: number;
  /** The number that the step is written with, if it differs from `step`. */
  writtenStep?: number;
  line: number;
  endLine: number;
  /** The source, without its list or heading marker. */
  text: string;
  commands: CommandReference[];
}

/**
 * - `required`: the text tells the model to run it, with no restriction.
 * - `alternative`: one option of a group, of which one must run.
 * - `conditional`: required only under a condition, or optional.
 * - `example`: an illustration, or a command that the model is not told to run.
 * - `forbidden`: a negation governs running it.
 * - `unclear`: the text gives no proof of any other class.
 */
export const COMMAND_CLASSES = [
  'required',
  'alternative',
  'conditional',
  'example',
  'forbidden',
  'unclear',
] as const;
export type CommandClass = (typeof COMMAND_CLASSES)[number];

/** A simple command that an instruction names. Runs of format 1 have only `command` and `duty`. */
export interface CommandReference {
  /** Shell syntax without redirections. It may contain placeholders, and `[optional]` words. */
  command: string;
  duty: CommandClass;
  line?: number;
  /** Why it has this class, with the words that decided it. */
  reason?: string;
  /** Set for an `alternative`. A group can span instructions, and is satisfied by all commands of one option. */
  choice?: { group: number; option: number };
  /** The text calls its values an example or the user's choice, so any value matches. */
  hasSampleValues?: true;
  /** The text orders it after the previous command of this instruction. */
  isOrdered?: true;
  /** The file to which its output is redirected. */
  outputFile?: string;
}
