import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { PACKAGE_ROOT } from '../runtime/package.ts';
import type { Io } from './io.ts';
import { reportError } from './report-error.ts';
import { addAuthoringCommands } from './usage/authoring.ts';
import { addChatCommand } from './usage/chat.ts';
import { addCompletionCommands } from './usage/completion.ts';
import { addEvalCommands } from './usage/eval.ts';
import { addReportCommand } from './usage/report.ts';
import { addStoredRunCommands } from './usage/runs.ts';
import { addSkillCommands } from './usage/skills.ts';
import { addTuningCommands } from './usage/tuning.ts';
import { addUiCommand } from './usage/ui.ts';

/** `usage/` declares each command's flags, and imports its module in `commands/` only when the command runs. */
export function createProgram(io: Io): Command {
  const program = createCommands(io);
  addCompletionCommands(program, () => createCommands(io), io);
  return program;
}

function createCommands(io: Io): Command {
  const { version, description } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
  const program = new Command('skillgauge')
    .description(description)
    .version(version)
    .exitOverride()
    .configureOutput({ writeErr: (text) => io.printStderr(text.trimEnd()) });
  program.hook('preAction', async (_, command) => {
    if (io.askQuestion && mayAskToDownload(command))
      await (await import('./ollama-offer.ts')).offerOllamaModels(command, io);
  });
  addEvalCommands(program, io);
  addReportCommand(program, io);
  addStoredRunCommands(program, io);
  addAuthoringCommands(program, io);
  addTuningCommands(program, io);
  addSkillCommands(program, io);
  addChatCommand(program, io);
  addUiCommand(program, io);
  return program;
}

/** Whether `command` calls a model that no flag names, and would ask before downloading it. */
function mayAskToDownload(command: Command): boolean {
  const flags = command.opts();
  const isCases = command.name() === 'cases';
  const callsModel = isCases ? !flags.with : !flags.dryRun && !flags.offline;
  const hasOption = (name: string): boolean => command.options.some(({ long }) => long === name);
  return callsModel && !flags.model && !flags.yes && ['--yes', '--model'].every(hasOption);
}

export async function runProgram(args: string[], io: Io): Promise<void> {
  await createProgram(io)
    .parseAsync(args, { from: 'user' })
    .catch((error) => io.setExitCode(reportError(error, io)));
}
