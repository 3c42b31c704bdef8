import type { Chat, SendOptions } from '../runtime/chat/chat.ts';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { ModelError } from '../runtime/models/model-error.ts';
import { formatSuggestion } from '../runtime/suggest.ts';
import type { TurnEnd } from '../runtime/turn.ts';
import type { createContext } from './context.ts';
import type { ConfirmCost } from './cost-estimate.ts';

export interface CommandSpec {
  name: string;
  aliases: string[];
  description: string;
  subcommands: CommandSpec[];
}

/** A chat's slash commands. `cli/` implements them, since they have the CLI's flags and text output. */
export interface SlashCommands {
  specs: CommandSpec[];
  run(name: string, args: string): Promise<void>;
}

/** What slash commands use instead of a terminal. */
export interface CommandConsole {
  host: Host;
  signal: AbortSignal;
  skillDirectories: string[];
  createContext: typeof createContext;
  confirmCost: ConfirmCost;
  print(text: string): void;
  askConfirmation(question: string): Promise<boolean>;
  quit(): void;
}

export type CreateSlashCommands = (chat: Chat, commandConsole: CommandConsole) => Promise<SlashCommands>;

export type ChatLine =
  | { type: 'command'; name: string; args: string }
  | { type: 'prompt'; prompt: string; invoke?: SendOptions['invoke'] };

export interface Completion {
  /** The whole line, with a trailing space. */
  text: string;
  kind: 'command' | 'skill';
  description: string;
}

/** `/etc/hosts is empty` is a prompt. */
const SLASH_COMMAND = /^\/([^\s/]+)(?:\s+(.*))?$/s;
/** The subcommands of `/skill` whose argument is a skill's name. */
const SKILL_SUBCOMMANDS = ['show', 'update', 'remove'];

const TURN_END_ERRORS: Partial<Record<TurnEnd, string>> = {
  steps: 'the turn reached its step limit; raise it with the maxIterations setting',
  length: 'the reply reached its length limit',
  refusal: 'the model refused',
  malformed: 'the model wrote a tool call that cannot be parsed',
};

/** Resolves `line` to a slash command, else to a skill invocation, else to a prompt. */
export async function resolveLine(line: string, chat: Chat, specs: CommandSpec[]): Promise<ChatLine> {
  const [, name, args = ''] = SLASH_COMMAND.exec(line.trim()) ?? [];
  if (!name) return { type: 'prompt', prompt: line };
  if (specs.some((spec) => [spec.name, ...spec.aliases].includes(name)))
    return { type: 'command', name, args };

  const { skills } = await chat.discoverSkills();
  const skill = skills.find((candidate) => candidate.name === name);
  if (skill) return { type: 'prompt', prompt: args || `Use the ${name} skill.`, invoke: { skill, args } };
  const knownNames = [...specs, ...skills].map((candidate) => candidate.name);
  throw new InputError(
    'unknown-command',
    `There is no command or skill named /${name}.${formatSuggestion(name, knownNames)}`,
    '/help lists the commands, and /skills the skills.',
  );
}

/** Runs one turn. Resolves to an error message if the model failed, refused or reached a limit. */
export async function sendPrompt(
  prompt: string,
  chat: Chat,
  options: SendOptions,
): Promise<string | undefined> {
  try {
    return TURN_END_ERRORS[await chat.send(prompt, options)];
  } catch (error) {
    options.signal?.throwIfAborted();
    if (!(error instanceof ModelError)) throw error;
    const hint = error.kind === 'too-long' ? ' /clear starts a new conversation.' : '';
    return `${chat.getModelId()} failed: ${error.message}${hint}`;
  }
}

/** Every line that can be completed. A command hides a skill of the same name. */
export async function listAllCompletions(chat: Chat, specs: CommandSpec[]): Promise<Completion[]> {
  const { skills } = await chat.discoverSkills();
  const createCompletions = (
    prefix: string,
    kind: Completion['kind'],
    items: { name: string; description: string }[],
  ) => items.map(({ name, description }) => ({ text: `/${prefix}${name} `, kind, description }));
  const invocableSkills = skills.filter(({ name }) => !specs.some((spec) => spec.name === name));
  return [
    ...createCompletions('', 'command', specs),
    ...createCompletions('', 'skill', invocableSkills),
    ...specs.flatMap(({ name, subcommands }) => createCompletions(`${name} `, 'command', subcommands)),
    ...SKILL_SUBCOMMANDS.flatMap((name) => createCompletions(`skill ${name} `, 'skill', skills)),
  ];
}
