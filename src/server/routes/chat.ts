import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Conversation, IndexedEvent } from '../../api/conversation.ts';
import { InputError } from '../../runtime/errors.ts';
import { defineCall, defineJob, type JobContext, type ServerState } from '../route.ts';

/** Every visit without an id opens a conversation, so the oldest unused ones are closed. */
const MAX_UNUSED_CONVERSATIONS = 10;

const idSchema = z.object({ id: z.string() });
const decisionSchema = z.enum(['allow', 'always', 'deny']).catch('deny');
const conversationsByServer = new WeakMap<ServerState, Map<string, Conversation>>();

const getConversations = (server: ServerState) => conversationsByServer.getOrInsert(server, new Map());

function getConversation(id: string, server: ServerState): Conversation {
  const conversation = getConversations(server).get(id);
  if (conversation) return conversation;
  throw new InputError(
    'no-chat',
    'This conversation no longer exists.',
    'Conversations end with the server.',
  );
}

export const chatRoutes = {
  openChat: defineCall(z.object({ model: z.string().optional() }), async ({ model }, { host, server }) => {
    const { openConversation } = await import('../../api/conversation.ts');
    const { createSlashCommands } = server.options;
    const conversation = await openConversation(
      { model, createSlashCommands },
      { host, createContext: server.createContext },
    );
    server.disposables.defer(conversation.close);
    const id = randomUUID();
    const conversations = getConversations(server).set(id, conversation);
    const unusedEntries = [...conversations].filter(([, other]) => other.getSummary().isUnused);
    for (const [unusedId, unused] of unusedEntries.slice(0, -MAX_UNUSED_CONVERSATIONS)) {
      conversations.delete(unusedId);
      await unused.close();
    }
    return { id };
  }),

  /** `others` are the conversations that have a message and are still open, oldest first. */
  getChat: defineCall(idSchema, async ({ id }, { server }) => {
    const others = [...getConversations(server)].flatMap(([otherId, other]) => {
      const { title, isClosed } = other.getSummary();
      return title && !isClosed && otherId !== id ? { id: otherId, title } : [];
    });
    return { ...(await getConversation(id, server).getState()), others };
  }),

  listChatCompletions: defineCall(idSchema, ({ id }, { server }) =>
    getConversation(id, server).listCompletions(),
  ),

  sendChatLine: defineJob(
    idSchema.extend({ text: z.string().regex(/\S/, 'must not be blank') }),
    async (
      { id, text },
      { server, signal, emitJobEvent, askUser, confirmCost }: JobContext<IndexedEvent>,
    ) => {
      await getConversation(id, server).runLine(text, {
        signal,
        onEvent: emitJobEvent,
        confirmCost,
        getDecision: async (prompt) =>
          decisionSchema.parse(
            await askUser({ kind: 'approval', message: prompt.question, details: prompt }),
          ),
      });
    },
  ),
};
