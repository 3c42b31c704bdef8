import type { Command } from 'commander';
import type { Io } from '../io.ts';
import { createIntegerParser } from './values.ts';

export function addUiCommand(program: Command, io: Io): void {
  program
    .command('ui')
    .description('open the workbench: edit, run and read results in a browser')
    .option(
      '--port <n>',
      '0 for any free port (default: one for each project)',
      createIntegerParser(0, 65_535),
    )
    .option('--no-open', 'print the URL without opening a browser')
    .action(async (flags) => (await import('../commands/ui.ts')).runUiCommand(flags, io));
}
