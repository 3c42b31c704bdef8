import { useEffect, useRef, useState } from 'preact/hooks';
import type { ChangeKind, ErrorInfo } from '../../server/protocol.ts';
import type { CallName, RouteInput, RouteOutput } from '../../server/routes/index.ts';
import { addServerListener, connectionStatus } from './connection.ts';

export class RouteError extends Error {
  readonly code: string;
  readonly hint?: string;

  constructor({ code, message, hint }: ErrorInfo) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

const DISCONNECTED: ErrorInfo = {
  code: 'disconnected',
  message: 'The server is not running.',
  hint: 'Run `skillgauge ui` in the project, then try again.',
};

/** The untyped request behind `callRoute` and `startJob`. */
export async function postRequest<Output>(
  name: string,
  input: unknown,
  signal?: AbortSignal,
): Promise<Output> {
  if (connectionStatus.value !== 'connected') throw new RouteError(DISCONNECTED);
  const headers = { 'content-type': 'application/json' };
  const request = { method: 'POST', headers, body: JSON.stringify(input), signal };
  const response = await fetch(`api/${name}`, request).catch((error) => {
    throw signal?.aborted ? error : new RouteError(DISCONNECTED);
  });
  const body = await response.json();
  if (!response.ok) throw new RouteError(body.error);
  return body;
}

export function callRoute<Name extends CallName>(
  name: Name,
  input: RouteInput<Name>,
  signal?: AbortSignal,
): Promise<RouteOutput<Name>> {
  return postRequest(name, input, signal);
}

export interface Query<Data> {
  data?: Data;
  error?: RouteError;
  /** True until the first response for the current input. A refetch keeps `data`, and does not set this. */
  isLoading: boolean;
  refetch(): void;
}

interface QueryOptions {
  /** The kinds of changed files that cause a refetch. By default all. */
  kinds?: ChangeKind[];
  /** Keeps the previous input's `data` while the current input's is loading. */
  keepPrevious?: boolean;
}

/** Calls a route, and again after a file change or a reconnection. An undefined `input` skips the call. */
export function useQuery<Name extends CallName>(
  name: Name,
  input: RouteInput<Name> | undefined,
  { kinds, keepPrevious }: QueryOptions = {},
): Query<RouteOutput<Name>> {
  const key = input === undefined ? undefined : JSON.stringify([name, input]);
  const [state, setState] = useState<{ key?: string; data?: RouteOutput<Name>; error?: RouteError }>({});
  const refetchRef = useRef<() => void>(undefined);
  useEffect(() => {
    if (input === undefined) return;
    const controller = new AbortController();
    const { signal } = controller;
    const refetch = coalesceCalls(async () => {
      try {
        const data = await callRoute(name, input, signal);
        if (!signal.aborted) setState({ key, data });
      } catch (caught) {
        const error = caught as RouteError;
        // The shell reports a stopped server, and the view keeps its data.
        const keepsState = (previous: typeof state): boolean =>
          signal.aborted || (error.code === DISCONNECTED.code && previous.key === key);
        setState((previous) => (keepsState(previous) ? previous : { key, error }));
      }
    });
    refetchRef.current = refetch;
    refetch();
    const removeListener = addServerListener((event) => {
      const isChanged = event.type === 'files' && event.kinds.some((kind) => kinds?.includes(kind) ?? true);
      if (isChanged || event.type === 'hello') refetch();
    });
    return () => {
      controller.abort();
      removeListener();
    };
  }, [key]);
  const isCurrent = state.key === key;
  return {
    data: isCurrent || (keepPrevious && key) ? state.data : undefined,
    error: isCurrent ? state.error : undefined,
    isLoading: key !== undefined && !isCurrent,
    refetch: () => refetchRef.current?.(),
  };
}

/** Returns a function that starts `task`. All calls during a run cause one more run after it. */
export function coalesceCalls(task: () => Promise<void>): () => Promise<void> {
  let isRunning = false;
  let isRequested = false;
  return async () => {
    isRequested = true;
    if (isRunning) return;
    isRunning = true;
    while (isRequested) {
      isRequested = false;
      await task();
    }
    isRunning = false;
  };
}

/** Tracks an asynchronous event handler. `run` resolves to undefined if `action` rejects. */
export function useAction<Arguments extends unknown[], Result>(
  action: (...args: Arguments) => Promise<Result>,
) {
  const [state, setState] = useState<{ isPending: boolean; error?: RouteError }>({ isPending: false });
  async function run(...args: Arguments): Promise<Result | undefined> {
    setState({ isPending: true });
    try {
      const result = await action(...args);
      setState({ isPending: false });
      return result;
    } catch (error) {
      setState({ isPending: false, error: error as RouteError });
      return undefined;
    }
  }
  return { ...state, run };
}
