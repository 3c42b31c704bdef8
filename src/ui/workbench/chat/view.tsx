import { useEffect, useState } from 'preact/hooks';
import { readLocation, updateParams, useParam } from '../../location.ts';
import { callRoute, useAction } from '../client.ts';
import { ModelPicker } from '../model-picker.tsx';
import { ErrorState, LoadingState, Page } from '../page.tsx';
import { ConversationPage } from './conversation.tsx';
import './chat.css';

export function View() {
  const [id] = useParam('id');
  return id ? <ConversationPage key={id} id={id} /> : <OpeningPage />;
}

/** Opens a conversation, which calls no model. If the default model is unavailable, it asks for another. */
function OpeningPage() {
  const [model, setModel] = useState<string>();
  const open = useAction(async () => {
    const { id } = await callRoute('openChat', { model });
    if (readLocation().path === 'chat') updateParams({ id }, { replace: true });
  });
  useEffect(() => void open.run(), [model]);
  return (
    <Page title="Chat">
      {open.error ? (
        <>
          <ErrorState error={open.error} onRetry={open.run} />
          <ModelPicker single label="Model" models={model ? [model] : []} onChange={([id]) => setModel(id)} />
        </>
      ) : (
        <LoadingState />
      )}
    </Page>
  );
}
