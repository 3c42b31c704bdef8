import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { InputError } from '../errors.ts';
import { runWrite, writeFileAtomically } from '../files/write.ts';
import { hashJson } from '../hash.ts';
import type { Host } from '../host.ts';
import type { Message } from '../models/model.ts';

export interface Conversation {
  model: string;
  messages: Message[];
}

const conversationSchema = z.object({
  model: z.string(),
  messages: z.array(
    z.discriminatedUnion('role', [
      z.looseObject({ role: z.literal('user'), text: z.string() }),
      z.looseObject({ role: z.literal('assistant'), text: z.string(), calls: z.array(z.looseObject({})) }),
      z.looseObject({ role: z.literal('tool'), results: z.array(z.looseObject({ text: z.string() })) }),
    ]),
  ),
});

const getConversationFile = ({ cacheDir, cwd }: Host): string =>
  join(cacheDir, 'chats', `${hashJson(cwd)}.json`);

/** Replaces the saved conversation of `host.cwd`. Only the user can read its directory. */
export function saveConversation(conversation: Conversation, host: Host): void {
  const file = getConversationFile(host);
  runWrite(file, () => {
    mkdirSync(host.cacheDir, { recursive: true });
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  });
  writeFileAtomically(file, JSON.stringify(conversation));
}

export function readConversation(host: Host): Conversation {
  const file = getConversationFile(host);
  const hint = 'Omit --resume to start one.';
  if (!existsSync(file))
    throw new InputError('no-chat', `There is no saved conversation for ${host.cwd}.`, hint);
  try {
    return conversationSchema.parse(JSON.parse(readFileSync(file, 'utf8'))) as Conversation;
  } catch {
    throw new InputError('no-chat', `${file} is unreadable or corrupt.`, hint);
  }
}
