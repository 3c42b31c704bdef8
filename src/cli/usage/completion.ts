import { Argument, type Command } from 'commander';
import type { Io } from '../io.ts';

/** `createCommands` returns the program without these two commands, since the completion library adds its own. */
export function addCompletionCommands(program: Command, createCommands: () => Command, io: Io): void {
  const load = () => import('../commands/completion.ts');
  program
    .command('completion')
    .description('print a shell completion script')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(async (shell) => (await load()).printCompletionScript(program.name(), shell));
  program
    .command('complete', { hidden: true })
    .argument('[words...]')
    .action(async (words) => (await load()).printCompletions(createCommands(), words, io));
}
