import { once } from 'node:events';
import type { CreateSlashCommands } from '../../api/chat-line.ts';
import { getErrorMessage } from '../../runtime/errors.ts';
import { startServer } from '../../server/server.ts';
import type { Io } from '../io.ts';

const createSlashCommands: CreateSlashCommands = async (chat, commandConsole) =>
  (await import('../chat/console-commands.ts')).createConsoleCommands(chat, commandConsole);

export async function runUiCommand(flags: { port?: number; open: boolean }, io: Io): Promise<void> {
  const interrupted = once(io.getInterruptSignal(), 'abort');
  const onWarning = (message: string): void => io.printStderr(`warning: ${message}`);
  await using server = await startServer({ host: io.host, port: flags.port, onWarning, createSlashCommands });
  io.print(`Workbench: ${server.url}`);
  io.printStderr('Press Ctrl-C to stop it.');
  if (flags.open)
    await (await import('open'))
      .default(server.url)
      .catch((error) => onWarning(`Cannot start a browser: ${getErrorMessage(error)}`));
  await interrupted;
}
