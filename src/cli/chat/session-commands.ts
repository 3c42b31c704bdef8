import { type Command, Option } from 'commander';
import { formatUsage, formatUsd } from '../../eval/data/number-format.ts';
import type { Chat } from '../../runtime/chat/chat.ts';
import { InputError } from '../../runtime/errors.ts';
import { pluralize } from '../../runtime/text.ts';
import type { Io } from '../io.ts';
import { formatTable } from '../views/table.ts';

/** Adds `/save` and `/cost`. */
export function addSessionCommands(program: Command, chat: Chat, io: Io): void {
  program
    .command('save')
    .description("add the last prompt to a skill's suite; /save --help lists the options")
    .argument('[skill]', 'default: the skill that the turn loaded')
    .addOption(new Option('--not', 'save it as a `should_not` case').conflicts(['contains', 'judge']))
    .option('--contains <text>', 'save it as a follow case whose reply must contain this')
    .option('--judge <statement>', 'save it as a follow case with this judged expectation')
    .action(async (skillName, flags) => {
      const turn = chat.getLastTurn();
      if (!turn) throw new InputError('bad-usage', 'There is no turn to save.', 'Send a prompt first.');
      const { saveTurn } = await import('../../api/save-case.ts');
      const edit = await saveTurn({ ...flags, turn, skillName, skillDirectories: io.skillDirectories }, io);
      const { printDiff, printWrittenFile } = await import('../views/edit.ts');
      printDiff(edit.diff, io);
      printWrittenFile(edit, io);
    });
  program
    .command('cost')
    .description('show the tokens and cost of this chat')
    .action(async () => {
      const { computeChatCost } = await import('../../api/chat-cost.ts');
      const rows = (await computeChatCost({ modelCalls: chat.getModelCalls() }, io)).map(
        ({ model, calls, usage, cost }) => [
          model,
          pluralize(calls, 'call'),
          formatUsage(usage),
          formatUsd(cost),
        ],
      );
      io.print(formatTable(rows) || 'No model has been called.');
    });
}
