import type { CommandClass, Instruction } from '../../eval/instructions/instruction.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { Writer } from '../writer.ts';

/** An entry of a suite's `reading`. */
export interface ProposedReading {
  line: number;
  command: string;
  class: CommandClass;
}

const MAX_PROPOSALS = 8;
const CLASSES: CommandClass[] = ['required', 'conditional', 'example', 'forbidden'];

/** Asks `writer` for the class of the first unclear commands of steps. An answer that is not one class is omitted. */
export async function proposeReading(
  writer: Writer,
  instructions: Instruction[],
): Promise<ProposedReading[]> {
  const unclear = instructions
    .filter(({ step }) => step)
    .flatMap(({ commands, line: firstLine, text }) =>
      commands
        .filter(({ duty }) => duty === 'unclear')
        .map(({ command, line = firstLine }) => ({ command, line, text })),
    )
    .slice(0, MAX_PROPOSALS);
  if (unclear.length === 0) return [];
  const task = `Must an assistant that follows the instruction run the command? Answer each with one word: ${CLASSES.join(', ')}.`;
  const answers = await writer.answerQuestions(
    task,
    unclear.map(({ command, text }) => JSON.stringify({ instruction: truncateLine(text, 600), command })),
  );
  return unclear.flatMap(({ line, command }, index) =>
    CLASSES.filter((name) => name === answers[index]?.toLowerCase()).map((name) => ({
      line,
      command,
      class: name,
    })),
  );
}
