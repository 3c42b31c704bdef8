import { CommanderError } from 'commander';
import type { CreateSlashCommands } from '../../api/chat-line.ts';
import { createColors, type Io } from '../io.ts';
import { createSlashCommands } from './line.ts';

const KEY_HELP = 'Tab completes. Shift+Enter adds a line. Escape stops the turn.';

/** The chat's slash commands for the workbench, which shows their output as plain text. */
export const createConsoleCommands: CreateSlashCommands = async (chat, commandConsole) => {
  const { signal, print, askConfirmation, quit, ...ioFields } = commandConsole;
  const io: Io = {
    ...ioFields,
    inChat: true,
    getInterruptSignal: () => signal,
    print,
    printStyled: print,
    printVerbatim: print,
    printStderr: print,
    printJson: (value) => print(JSON.stringify(value, null, 2)),
    askQuestion: async (question) => ((await askConfirmation(question.replace(' [y/N] ', ''))) ? 'y' : 'n'),
    colors: createColors(false),
    canRedraw: false,
    columns: 120,
    setExitCode: () => undefined,
  };
  const { specs, run } = createSlashCommands({ chat, io, quit, keyHelp: KEY_HELP });
  return {
    specs,
    run: (name, args) =>
      run(name, args).catch((error) => {
        // Commander has already printed its help or its usage error.
        if (!(error instanceof CommanderError)) throw error;
      }),
  };
};
