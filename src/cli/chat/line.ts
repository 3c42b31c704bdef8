import { Command } from 'commander';
import { parseArgsStringToArgv } from 'string-argv';
import { type CommandSpec, resolveLine, type SlashCommands, sendPrompt } from '../../api/chat-line.ts';
import type { Chat } from '../../runtime/chat/chat.ts';
import type { Io } from '../io.ts';
import { addSkillCommands } from '../usage/skills.ts';
import { formatTable } from '../views/table.ts';
import { addSessionCommands } from './session-commands.ts';
import type { Transcript } from './transcript.ts';

export interface LineContext {
  chat: Chat;
  io: Io;
  transcript: Transcript;
  /** Returns text to append to the prompt. It is never parsed as a command. */
  readInput?(): Promise<string>;
  /** Called after each turn, even a failed one. */
  onTurnEnd?(): void;
  /** Ends the REPL. */
  quit?(): void;
}

type CommandContext = Pick<LineContext, 'chat' | 'io' | 'quit'> & {
  transcript?: Transcript;
  /** The last line of `/help`. */
  keyHelp?: string;
};

const TERMINAL_KEY_HELP =
  'Tab completes. Ctrl-C cancels the turn, and Ctrl-D exits. A trailing \\ continues the line.';

/** Runs `line` as a slash command, a skill invocation or a prompt. */
export async function runLine(line: string, context: LineContext): Promise<void> {
  const { chat, io, transcript, readInput, onTurnEnd } = context;
  const commands = createSlashCommands(context);
  const resolved = await resolveLine(line, chat, commands.specs);
  if (resolved.type === 'command')
    return commands.run(resolved.name, resolved.args).finally(transcript.endLine);

  const { prompt, invoke } = resolved;
  if (invoke) transcript.printNotice(`(/${invoke.skill.name} → Skill(name: "${invoke.skill.name}"))`);
  const input = await readInput?.();
  const options = {
    invoke,
    signal: io.getInterruptSignal(),
    stream: transcript.isStreaming,
    onEvent: transcript.renderEvent,
  };
  transcript.showSpinner();
  const errorMessage = await sendPrompt(input ? `${prompt}\n\n${input}` : prompt, chat, options)
    .finally(transcript.endLine)
    .finally(onTurnEnd);
  if (!errorMessage) return;
  io.printStderr(`error: ${errorMessage}`);
  io.setExitCode(3);
}

/** The CLI's `skills` and `skill` commands, and the chat-only ones. The result can run only one line. */
export function createSlashCommands(context: CommandContext): SlashCommands {
  const program = createProgram(context);
  return {
    specs: program.commands.map(toCommandSpec),
    async run(name, args) {
      await program.parseAsync([name, ...parseArgsStringToArgv(args)], { from: 'user' });
    },
  };
}

function toCommandSpec(command: Command): CommandSpec {
  return {
    name: command.name(),
    aliases: command.aliases(),
    description: command.description(),
    subcommands: command.commands.map(toCommandSpec),
  };
}

function createProgram({ chat, io, transcript, quit, keyHelp = TERMINAL_KEY_HELP }: CommandContext): Command {
  const program = new Command('/')
    .exitOverride()
    .helpCommand(false)
    .configureHelp({ commandUsage: formatUsage })
    .configureOutput({
      writeOut: (text) => io.print(text.trimEnd()),
      writeErr: (text) => io.printStderr(text.trimEnd()),
    });
  addSkillCommands(program, io);
  program
    .command('model')
    .description('show the model, or change it and keep the conversation')
    .argument('[id]')
    .action(async (id) => {
      if (id) {
        transcript?.showSpinner();
        await chat.setModel(id, io.getInterruptSignal()).finally(transcript?.endLine);
      }
      io.print(`model: ${chat.getModelId()}`);
    });
  addSessionCommands(program, chat, io);
  program
    .command('clear')
    .description('start a new conversation')
    .action(() => {
      chat.clear();
      io.print('(conversation cleared)');
    });
  program
    .command('help')
    .aliases(['h', '?'])
    .description('show this list')
    .action(() => io.print(`${formatHelp(program)}\n\n${keyHelp}`));
  program
    .command('quit')
    .aliases(['exit', 'q'])
    .description('exit the chat')
    .action(() => quit?.());
  return program;
}

function formatUsage(command: Command): string {
  const group = command.parent?.parent ? `${command.parent.name()} ` : '';
  return `/${group}${command.name()} ${command.usage()}`.replace(' [options]', '').trimEnd();
}

function formatHelp(program: Command): string {
  const rows = program.commands
    .flatMap((command) => (command.commands.length > 0 ? command.commands : [command]))
    .map((command) => [formatUsage(command), command.description()]);
  return formatTable([['/<skill> [args]', 'run a skill'], ...rows]);
}
