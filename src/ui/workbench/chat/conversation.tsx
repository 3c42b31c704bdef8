import { useEffect, useRef, useState } from 'preact/hooks';
import type { Completion } from '../../../api/chat-line.ts';
import { formatUsage, formatUsd, pluralize, truncateLine } from '../../../eval/data/number-format.ts';
import type { Decision } from '../../../runtime/chat/approval.ts';
import type { RouteOutput } from '../../../server/routes/index.ts';
import { updateParams } from '../../location.ts';
import { callRoute, useAction, useQuery } from '../client.ts';
import { Button } from '../controls.tsx';
import { cancelJob, startJob } from '../jobs.ts';
import { ModelPicker } from '../model-picker.tsx';
import { Callout, EmptyState, ErrorState, Page, QueryView } from '../page.tsx';
import { CostDialog } from '../run-panel/cost-dialog.tsx';
import { readStored, useDraft, writeStored } from '../storage.ts';
import { Composer } from './composer.tsx';
import { listEntries } from './entries.ts';
import { ActivityLine, EntryList } from './entry-list.tsx';
import { ApprovalCard, QuestionForm } from './requests.tsx';
import { useConversation } from './use-conversation.ts';

type ChatState = RouteOutput<'getChat'>;

const MAX_STARTER_SKILLS = 8;
const getDraftKey = (id: string): string => `chat:${id}`;

export function ConversationPage({ id }: { id: string }) {
  const conversation = useConversation(id);
  const { query } = conversation;
  const isLost = query.error?.code === 'no-chat';
  const openNew = useAction(async () => {
    const opened = await callRoute('openChat', { model: query.data?.chosenModel }).catch(() => undefined);
    // The unsent message of a conversation that ended with its server moves to the new one.
    if (isLost && opened) {
      writeStored(getDraftKey(opened.id), readStored(getDraftKey(id)));
      writeStored(getDraftKey(id), undefined);
    }
    // Without an id, the view tries the default model and shows its error.
    updateParams({ id: opened?.id });
  });
  const actions = (
    <>
      <ConversationSelect others={query.data?.others ?? []} />
      <Button
        variant={isLost ? 'primary' : undefined}
        isPending={openNew.isPending}
        onClick={() => openNew.run()}
      >
        New conversation
      </Button>
    </>
  );
  return (
    <Page fill title="Chat" actions={actions}>
      {isLost ? (
        <EmptyState title="This conversation no longer exists">
          Conversations end with the server. Start a new one, which keeps your unsent message.
        </EmptyState>
      ) : (
        <QueryView query={query}>
          {(state) => <ConversationBody id={id} state={state} conversation={conversation} />}
        </QueryView>
      )}
    </Page>
  );
}

function ConversationSelect({ others }: Pick<ChatState, 'others'>) {
  if (others.length === 0) return null;
  return (
    <select
      class="chat-select"
      aria-label="Other conversations"
      onChange={(event) => updateParams({ id: event.currentTarget.value })}
    >
      <option value="">Switch to…</option>
      {others.toReversed().map(({ id, title }) => (
        <option key={id} value={id}>
          {truncateLine(title, 60)}
        </option>
      ))}
    </select>
  );
}

interface BodyProps {
  id: string;
  state: ChatState;
  conversation: ReturnType<typeof useConversation>;
}

function ConversationBody({ id, state, conversation }: BodyProps) {
  const { events, jobs, activeJob, approval, activity } = conversation;
  const activeJobId = activeJob?.id;
  const { data: completions = [] } = useQuery(
    'listChatCompletions',
    { id },
    { kinds: ['skills', 'settings'] },
  );
  const [draft, setDraft, clearDraft] = useDraft(getDraftKey(id), '');
  const [sent, setSent] = useState<{ jobId: string; text: string }>();
  const logRef = useRef<HTMLDivElement>(null);
  const action = useAction((run: () => Promise<unknown>) => run());
  const entries = listEntries(events);
  const sinceLastLine = entries.slice(entries.findLastIndex(({ type }) => type === 'user') + 1);
  const questions = sinceLastLine.flatMap(
    (entry) => (entry.type === 'call' && entry.result?.questions) || [],
  );
  const hasOptions = !activeJobId && questions.some(({ options }) => options?.length);
  const skills = completions.filter(({ kind, text }) => kind === 'skill' && !text.startsWith('/skill '));

  // The server rejects a line if another tab sent one first.
  const rejection = jobs.find((job) => job.id === sent?.jobId)?.error;
  useEffect(() => {
    if (rejection && sent && !draft) setDraft(sent.text);
  }, [rejection]);

  function sendLine(text: string): void {
    if (activeJobId || action.isPending || !text.trim()) return;
    logRef.current?.scrollTo({ top: 0 });
    action.run(async () => {
      if (text === draft) clearDraft();
      try {
        setSent({ jobId: await startJob('sendChatLine', { id, text }), text });
      } catch (error) {
        if (text === draft) setDraft(text + (readStored(getDraftKey(id)) ?? ''));
        throw error;
      }
    });
  }

  function sendDecision(answer: Decision): void {
    if (activeJobId && approval)
      action.run(() => callRoute('answerJob', { id: activeJobId, questionId: approval.questionId, answer }));
  }

  return (
    <div class="chat">
      <div
        class="chat-log"
        ref={logRef}
        role="log"
        aria-label="Conversation"
        aria-busy={!approval && !!activeJobId}
      >
        <div class="chat-column">
          {entries.every(({ type }) => type === 'notice') && <Starter skills={skills} onSelect={setDraft} />}
          <EntryList entries={entries} />
          {approval && (
            <ApprovalCard key={approval.questionId} prompt={approval.prompt} onDecide={sendDecision} />
          )}
          {activeJobId && !approval && <ActivityLine text={activity} />}
          {hasOptions && <QuestionForm questions={questions} onAnswer={sendLine} />}
        </div>
      </div>
      <div class="chat-column chat-footer">
        {activeJob && <CostDialog job={activeJob} />}
        <ErrorState error={action.error ?? rejection} />
        {state.isClosed ? (
          <Callout title="This conversation has ended">Start a new one to continue.</Callout>
        ) : (
          <Composer
            text={draft}
            completions={completions}
            isBusy={Boolean(activeJobId)}
            onInput={(text) => (text ? setDraft(text) : clearDraft())}
            onSend={() => sendLine(draft)}
            onStop={() => activeJobId && action.run(() => cancelJob(activeJobId))}
          >
            <fieldset disabled={Boolean(activeJobId)}>
              <ModelPicker
                single
                label="Model"
                models={[state.model]}
                onChange={([model = '']) => sendLine(`/model ${/\s/.test(model) ? `"${model}"` : model}`)}
              />
            </fieldset>
          </Composer>
        )}
        <StatusLine state={state} skillCount={skills.length} />
      </div>
    </div>
  );
}

function Starter({ skills, onSelect }: { skills: Completion[]; onSelect(text: string): void }) {
  const buttons = skills.slice(0, MAX_STARTER_SKILLS).map(({ text, description }) => (
    <Button
      key={text}
      small
      title={description}
      onClick={() => {
        onSelect(text);
        document.querySelector<HTMLElement>('.chat-composer textarea')?.focus();
      }}
    >
      {truncateLine(text, 32)}
    </Button>
  ));
  return (
    <EmptyState title="Ask for something that a skill does" actions={buttons}>
      The model loads a skill by itself, or you name one. It can read this project, and asks before it changes
      anything.
    </EmptyState>
  );
}

function StatusLine({ state, skillCount }: { state: ChatState; skillCount: number }) {
  const { sandbox, canWrite, costs } = state;
  return (
    <div class="chat-status muted small">
      <span>
        {pluralize(skillCount, 'skill')} · {sandbox} sandbox · {canWrite ? 'writes allowed' : 'read-only'}
      </span>
      <span class="chat-costs">
        {costs.map(({ model, usage, cost }) => (
          <span key={model}>
            {costs.length > 1 && `${model}: `}
            {formatUsage(usage)} · {cost === null ? 'price unknown' : formatUsd(cost)}
          </span>
        ))}
      </span>
    </div>
  );
}
