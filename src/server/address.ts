// An open page reconnects to a restarted server, and finds its drafts, only if the port and token are the same.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { getErrorCode, getErrorMessage, InputError } from '../runtime/errors.ts';
import { deriveSeed, hashJson } from '../runtime/hash.ts';
import type { Host } from '../runtime/host.ts';

export const HOSTNAME = '127.0.0.1';

/** Browsers block no port in this range, and it is below the ephemeral ports. */
const DEFAULT_PORTS = { first: 21_000, count: 1000 };
const TOKEN_LIFETIME_MS = 24 * 60 * 60_000;

/** Returns the bound port. Without `port`, tries the project's default port, then any free one. */
export async function listenOnLoopback(
  server: Server,
  port: number | undefined,
  host: Host,
): Promise<number> {
  try {
    const defaultPort = DEFAULT_PORTS.first + (deriveSeed(host.cwd) % DEFAULT_PORTS.count);
    await once(server.listen(port ?? defaultPort, HOSTNAME), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    if (port === undefined) return listenOnLoopback(server, 0, host);
    const reason = getErrorCode(error) === 'EADDRINUSE' ? 'it is in use' : getErrorMessage(error);
    throw new InputError(
      'bad-port',
      `Cannot listen on port ${port}: ${reason}.`,
      'Pass another --port, or --port 0 for any free port.',
    );
  }
}

export interface StoredToken {
  token: string;
  /** Stores the token for the next server of this project and port, which reuses it within `TOKEN_LIFETIME_MS`. */
  saveToken(): void;
}

/** If the cache directory is not accessible, the token is new, and is not stored. */
export function loadToken(port: number, host: Host): StoredToken {
  const file = join(host.cacheDir, 'workbench', `${hashJson([host.cwd, port])}.token`);
  const token = ignoreSystemError(() => readRecentToken(file)) ?? randomBytes(16).toString('hex');
  const saveToken = (): void =>
    ignoreSystemError(() => {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, token, { mode: 0o600 });
    });
  return { token, saveToken };
}

function readRecentToken(file: string): string | undefined {
  if (Date.now() - statSync(file).mtimeMs > TOKEN_LIFETIME_MS) return undefined;
  return /^[\da-f]{32}$/.exec(readFileSync(file, 'utf8'))?.[0];
}

function ignoreSystemError<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    return undefined;
  }
}
