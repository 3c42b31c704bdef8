import type { Command } from 'commander';
import { readConfig } from '../api/config.ts';
import { findWeightsFile } from '../runtime/models/embedded/weights.ts';
import { DEFAULT_LOCAL_MODEL } from '../runtime/models/ids.ts';
import { listOllamaChatModels } from '../runtime/models/status.ts';
import { loadSettings } from '../runtime/settings.ts';
import type { Io } from './io.ts';

/** If `command` would download the default model, offers a running Ollama's models, and sets `--model` to the choice. */
export async function offerOllamaModels(command: Command, io: Io): Promise<void> {
  const { host } = io;
  const isChat = command.name() === 'chat';
  if (findWeightsFile(DEFAULT_LOCAL_MODEL, host)) return;
  if (isChat ? loadSettings(host).model : readConfig(host).models) return;
  const ids = await listOllamaChatModels(host);
  if (ids.length === 0) return;

  const choices = ids.map((id, index) => `  ${index + 1}  ${id}`);
  io.printStderr(
    ['No model was named. Ollama is running, and these need no download:', ...choices].join('\n'),
  );
  for (;;) {
    const answer = (await io.askQuestion?.('Enter a number to use that model, or nothing to skip: '))?.trim();
    if (!answer) return;
    const id = ids[Number(answer) - 1];
    if (id) return void command.setOptionValue('model', isChat ? id : [id]);
  }
}
