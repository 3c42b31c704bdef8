import type { ComponentType } from 'preact';
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useLocation } from '../location.ts';
import { connectionStatus, serverInfo } from './connection.ts';
import { Button, LinkButton } from './controls.tsx';
import { JobIndicator } from './job-indicator.tsx';
import { Callout, EmptyState, LoadingState, Page } from './page.tsx';
import { unstoredKeys } from './storage.ts';
import { useStore } from './store.ts';
import { ThemeButton } from './theme.tsx';

type ViewLoader = () => Promise<{ View: ComponentType }>;

/** By URL path. Each view is a separate chunk. */
const VIEWS = new Map<string, { label: string; load: ViewLoader }>([
  ['library', { label: 'Library', load: () => import('./library/view.tsx') }],
  ['skill', { label: 'Skill', load: () => import('./skill/view.tsx') }],
  ['playground', { label: 'Playground', load: () => import('./playground/view.tsx') }],
  ['chat', { label: 'Chat', load: () => import('./chat/view.tsx') }],
  ['marketplace', { label: 'Marketplace', load: () => import('./marketplace/view.tsx') }],
  ['runs', { label: 'Runs', load: () => import('./runs/view.tsx') }],
  ['settings', { label: 'Settings', load: () => import('./settings/view.tsx') }],
]);
const loadSkillChooser: ViewLoader = () => import('./library/skill-chooser.tsx');

const loadedViews = new Map<ViewLoader, ComponentType>();
/** The navigation returns to each view's last URL. */
const lastHrefs = new Map<string, string>();

export function Shell() {
  const { path, params } = useLocation();
  const viewName = path || 'library';
  const server = useStore(serverInfo);
  const mainRef = useRef<HTMLElement>(null);
  const isFirstViewRef = useRef(true);
  lastHrefs.set(viewName, location.hash || '#/library');
  useLayoutEffect(() => {
    if (!isFirstViewRef.current) {
      scrollTo(0, 0);
      mainRef.current?.focus({ preventScroll: true });
    }
    isFirstViewRef.current = false;
  }, [viewName]);
  const isChooser = viewName === 'skill' && !params.path;
  const loadView = isChooser ? loadSkillChooser : VIEWS.get(viewName)?.load;
  return (
    <>
      <Button class="skip-link" onClick={() => mainRef.current?.focus()}>
        Skip to content
      </Button>
      <header class="app-bar">
        <div class="app-title">
          <b>skillgauge</b>
          <span class="muted truncate" title={server?.projectDirectory}>
            {server?.projectDirectory.split(/[/\\]/).at(-1)}
          </span>
        </div>
        <nav aria-label="Views">
          {Array.from(VIEWS, ([name, { label }]) => (
            <a
              key={name}
              href={(name !== viewName || name === 'skill' ? lastHrefs.get(name) : undefined) ?? `#/${name}`}
              aria-current={name === viewName ? 'page' : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
        <div class="app-tools">
          <JobIndicator />
          <ThemeButton />
        </div>
        <StatusBanner />
      </header>
      <main ref={mainRef} tabIndex={-1}>
        {loadView ? (
          <ViewOutlet
            key={isChooser ? 'chooser' : viewName}
            loadView={loadView}
            isConnected={Boolean(server)}
          />
        ) : (
          <Page title="Page not found">
            <EmptyState
              title={`There is no view named “${viewName}”`}
              actions={<LinkButton href="#/library">Open the library</LinkButton>}
            />
          </Page>
        )}
      </main>
    </>
  );
}

/** Loads the view's chunk, and contains its rendering errors. */
function ViewOutlet({ loadView, isConnected }: { loadView: ViewLoader; isConnected: boolean }) {
  const [{ View, loadError }, setState] = useState<{ View?: ComponentType; loadError?: Error }>({
    View: loadedViews.get(loadView),
  });
  const [renderError] = useErrorBoundary(reportError);
  const isOnline = useStore(connectionStatus) === 'connected';
  useEffect(() => {
    if (View || !isOnline) return;
    loadView().then(
      ({ View }) => {
        loadedViews.set(loadView, View);
        setState({ View });
      },
      (loadError) => setState({ loadError }),
    );
  }, [isOnline]);
  const error = loadError ?? renderError;
  if (!error) return View && isConnected ? <View /> : <LoadingState />;
  return (
    <Page title="This view failed">
      <Callout
        tone="fail"
        title={String(error)}
        actions={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        Unsaved text is kept when you reload.
      </Callout>
    </Page>
  );
}

function StatusBanner() {
  const status = useStore(connectionStatus);
  const hasUnstoredText = useStore(unstoredKeys).length > 0;
  return (
    <div class="app-banner">
      {status === 'stopped' && (
        <Callout tone="warn" title="The server stopped. Reconnecting…">
          Run <code>skillgauge ui</code> in the project again. Unsaved text is kept in this browser.
        </Callout>
      )}
      {status === 'replaced' && (
        <Callout tone="warn" title="Another server has this port.">
          Open the address that <code>skillgauge ui</code> printed.
        </Callout>
      )}
      {hasUnstoredText && (
        <Callout tone="warn" title="This browser’s storage is full or disabled.">
          Save your changes before you reload or close this tab.
        </Callout>
      )}
    </div>
  );
}
