import type { ServerEvent } from '../../server/protocol.ts';
import { createStore } from './store.ts';

/** `replaced`: a server with another token has the port. */
export type ConnectionStatus = 'connected' | 'stopped' | 'replaced';
export type ServerInfo = Extract<ServerEvent, { type: 'hello' }>;

const RECONNECT_INTERVAL_MS = 1000;

export const connectionStatus = createStore<ConnectionStatus>('connected');
/** Set before any view is rendered. */
export const serverInfo = createStore<ServerInfo | undefined>(undefined);

const listeners = new Set<(event: ServerEvent) => void>();
let stream: EventSource | undefined;
let isReconnecting = false;

/** Returns the function that removes `listener`. */
export function addServerListener(listener: (event: ServerEvent) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function connectToServer(): void {
  openStream();
  // Browsers allow six connections per origin, so a hidden tab releases its own.
  document.addEventListener('visibilitychange', () => (document.hidden ? closeStream() : reconnect()));
}

function openStream(): void {
  stream = new EventSource('events');
  stream.onmessage = ({ data }) => {
    const event: ServerEvent = JSON.parse(data);
    if (event.type === 'hello') {
      connectionStatus.setValue('connected');
      serverInfo.setValue(event);
    }
    for (const listener of [...listeners]) listener(event);
    if (document.hidden) closeStream();
  };
  stream.onerror = () => {
    closeStream();
    connectionStatus.setValue('stopped');
    setTimeout(reconnect, RECONNECT_INTERVAL_MS);
  };
}

function closeStream(): void {
  stream?.close();
  stream = undefined;
}

async function reconnect(): Promise<void> {
  if (stream || isReconnecting || document.hidden) return;
  isReconnecting = true;
  const status = await probeServer();
  isReconnecting = false;
  if (status === 'connected') return openStream();
  connectionStatus.setValue(status);
  setTimeout(reconnect, RECONNECT_INTERVAL_MS);
}

/** Another program may have the port by now, so the server must prove that it knows the token before it is sent. */
async function probeServer(): Promise<ConnectionStatus> {
  const challenge = crypto.randomUUID();
  const response = await fetch(`/?challenge=${challenge}`, { referrerPolicy: 'no-referrer' }).catch(
    () => null,
  );
  if (!response) return 'stopped';
  const token = location.pathname.split('/')[1];
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(`${challenge}:${token}`));
  const proof = Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, '0')).join('');
  return response.headers.get('x-token-proof') === proof ? 'connected' : 'replaced';
}

/** `path` relative to the project or to `~`, if it is inside either. */
export function formatPath(path: string): string {
  const { projectDirectory, homeDirectory } = serverInfo.value as ServerInfo;
  const isInside = (directory: string): boolean =>
    path.startsWith(directory) && /[/\\]/.test(path.charAt(directory.length));
  if (isInside(projectDirectory)) return path.slice(projectDirectory.length + 1);
  return isInside(homeDirectory) ? `~${path.slice(homeDirectory.length)}` : path;
}

/** Removes the project's directory from the paths in a message. */
export function shortenPaths(message: string): string {
  return message.replaceAll(`${serverInfo.value?.projectDirectory}/`, '');
}
