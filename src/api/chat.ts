import { type Chat, type ChatOptions, createChat } from '../runtime/chat/chat.ts';
import { loadSettings, loadUserSettings } from '../runtime/settings.ts';
import { type ContextOptions, createContext } from './context.ts';
import type { HostOptions } from './host.ts';
import { createModel, type ModelInput } from './model.ts';

export interface OpenChatOptions
  extends HostOptions,
    Pick<ContextOptions, 'onEvent'>,
    Omit<ChatOptions, 'model' | 'userModel'> {
  /** Defaults to the `model` setting, else `local`. */
  model?: ModelInput;
}

/** Opens the session of both `skillgauge chat` and `openAgent`. Closing it also releases its models. */
export async function openChat(
  { cwd, host, onEvent, ...options }: OpenChatOptions,
  createChatContext = createContext,
): Promise<Chat> {
  const context = createChatContext({ cwd, host, onEvent });
  if (options.model) return createChat({ ...options, model: createModel(options.model) }, context);
  const { model = 'local', modelScope } = loadSettings(context.host);
  if (modelScope !== 'project') return createChat({ ...options, model }, context);
  context.emitEvent({ type: 'status', message: `This project's settings choose the model ${model}.` });
  return createChat({ ...options, model, userModel: loadUserSettings(context.host).model }, context);
}
