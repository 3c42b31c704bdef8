import { Ollama } from 'ollama/browser';
import type { Connection } from '../connection.ts';
import { createTransport } from '../transport.ts';

export const DEFAULT_URL = 'http://localhost:11434';

/** The SDK cannot abort a single request, so each request has a client whose `fetch` passes the signal. */
export function createClient(connection: Connection): Ollama {
  const { baseURL: host, fetch } = createTransport(connection, DEFAULT_URL);
  return new Ollama({ host, fetch: (input, init) => fetch(input, { ...init, signal: connection.signal }) });
}
