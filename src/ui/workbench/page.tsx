import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Query } from './client.ts';
import { Button, joinClasses, TONE_ICONS, type Tone } from './controls.tsx';

interface BlockProps {
  title?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

interface PageProps extends BlockProps {
  title: string;
  description?: ComponentChildren;
  /** On a wide screen, the page is a flex column with the viewport's width and height. */
  fill?: boolean;
}

export function Page({ title, description, actions, fill, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · skillgauge`;
  }, [title]);
  return (
    <div class={joinClasses('page', fill && 'fill')}>
      <div class="page-header">
        <div>
          <h1>{title}</h1>
          {description && <div class="muted">{description}</div>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

export function Panel({ title, actions, padded, children }: BlockProps & { padded?: boolean }) {
  return (
    <section class="card panel">
      {(title || actions) && (
        <div class="panel-header">
          {title && <h2>{title}</h2>}
          {actions && <div class="row">{actions}</div>}
        </div>
      )}
      {padded ? <div class="panel-body stack">{children}</div> : children}
    </section>
  );
}

export function Callout({ tone = 'info', title, actions, children }: BlockProps & { tone?: Tone }) {
  return (
    <div class={`callout ${tone}`} role={tone === 'fail' ? 'alert' : 'status'}>
      <span class="callout-icon" aria-hidden="true">
        {TONE_ICONS[tone] || 'i'}
      </span>
      <div class="callout-text">
        {title && <b>{title}</b>}
        {children && <div>{children}</div>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

export function EmptyState({ title, actions, children }: BlockProps) {
  return (
    <div class="empty-state">
      <h2>{title}</h2>
      {children && <div class="muted">{children}</div>}
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

export function LoadingState({ label = 'Loading…' }: { label?: string }) {
  return (
    <div class="loading-state" role="status">
      <span class="spinner" />
      {label}
    </div>
  );
}

/** Renders the `backtick spans` of one of skillgauge's own messages as code. */
export function MessageText({ text }: { text: string }) {
  return (
    <>
      {text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </>
  );
}

/** Renders nothing if `error` is undefined. */
export function ErrorState(props: { error?: string | { message: string; hint?: string }; onRetry?(): void }) {
  const { error, onRetry } = props;
  if (!error) return null;
  const { message, hint } = typeof error === 'string' ? { message: error, hint: undefined } : error;
  const retryButton = onRetry && (
    <Button small onClick={() => onRetry()}>
      Try again
    </Button>
  );
  return (
    <Callout tone="fail" title={<MessageText text={message} />} actions={retryButton}>
      {hint && <MessageText text={hint} />}
    </Callout>
  );
}

export function QueryView<Data>(props: {
  query: Query<Data>;
  loadingLabel?: string;
  children(data: Data): ComponentChildren;
}) {
  const { data, error, isLoading, refetch } = props.query;
  if (error) return <ErrorState error={error} onRetry={refetch} />;
  if (data !== undefined) return <>{props.children(data)}</>;
  return isLoading ? <LoadingState label={props.loadingLabel} /> : null;
}
