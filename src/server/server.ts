import { randomUUID } from 'node:crypto';
import { readFileSync, realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { createContext } from '../api/context.ts';
import { createKeyRedactor } from '../runtime/api-keys.ts';
import { enableFileCaches } from '../runtime/file-cache.ts';
import { PACKAGE_ROOT } from '../runtime/package.ts';
import { findProjectRoot } from '../runtime/project-root.ts';
import { HOSTNAME, listenOnLoopback, loadToken } from './address.ts';
import { createApp } from './app.ts';
import { createSharedEngine } from './engine.ts';
import { createEventHub } from './events.ts';
import { createJobRegistry } from './jobs.ts';
import type { ServerOptions, ServerState } from './route.ts';
import { startWatcher } from './watcher.ts';

/** Disposal cancels the jobs, waits for them to end, and closes every connection. */
export interface WorkbenchServer extends AsyncDisposable {
  /** Contains the token. */
  url: string;
}

export async function startServer(options: ServerOptions): Promise<WorkbenchServer> {
  const { host } = options;
  enableFileCaches();
  const httpServer = createServer();
  const port = await listenOnLoopback(httpServer, options.port, host);
  const { token, saveToken } = loadToken(port, host);
  saveToken();

  const redactKeys = createKeyRedactor(host);
  const serializeJson = (value: unknown): string => redactKeys(JSON.stringify(value));
  const identity = {
    instanceId: randomUUID(),
    projectDirectory: findProjectRoot({ ...host, cwd: realpathSync(host.cwd) }),
    homeDirectory: host.home,
    version: JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')).version,
  };
  const events = createEventHub(() => ({ type: 'hello', ...identity, jobs: jobs.listJobs() }), serializeJson);
  const jobs = createJobRegistry(events.broadcast);
  const disposables = new AsyncDisposableStack();
  const engine = disposables.use(createSharedEngine());
  const server: ServerState = {
    options,
    jobs,
    disposables,
    engine,
    createContext(contextOptions) {
      const context = createContext({ ...contextOptions, host });
      return { ...context, modelCache: engine.wrapModelCache(context.modelCache) };
    },
  };
  disposables.use(startWatcher(options, events.broadcast));
  const app = createApp({ token, server, events, serializeJson });
  httpServer.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));

  return {
    url: `http://${HOSTNAME}:${port}/${token}/`,
    async [Symbol.asyncDispose]() {
      httpServer.close();
      await jobs.close();
      httpServer.closeAllConnections();
      await disposables.disposeAsync();
      saveToken();
    },
  };
}
