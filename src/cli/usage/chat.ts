import type { Command } from 'commander';
import type { Io } from '../io.ts';
import { createIntegerParser, createProtocolOption, createSandboxOption } from './values.ts';

export function addChatCommand(program: Command, io: Io): void {
  program
    .command('chat')
    .description("talk to a model that has this project's skills")
    .option(
      '-p, --prompt <text>',
      'answer this, with stdin appended, and exit; what needs approval is denied',
    )
    .option('-m, --model <id>', 'the model to talk to (default: the model setting, else local)')
    .option('--resume', "continue this directory's last conversation, by default with its model")
    .option(
      '--skills <directory>',
      'also offer the skills under this directory; repeat it for several',
      (path: string, previous: string[] = []) => [...previous, path],
    )
    .option('--json', 'with -p: print the reply, the messages and the cost as JSON')
    .option('--allow-writes', "change the project's files without asking")
    .option('--allow-unsandboxed', 'run commands outside the sandbox without asking, when they need it')
    .option('--allow-hosted', "send a local conversation to a skill's hosted model without asking")
    .addOption(createSandboxOption())
    .addOption(createProtocolOption())
    .option(
      '--context <tokens>',
      'the maximum context size of a local model (default: 16384, embedded 32768)',
      createIntegerParser(256),
    )
    .option('-y, --yes', 'download the default model without asking')
    .action(async (flags) => (await import('../commands/chat.ts')).runChatCommand(flags, io));
}
