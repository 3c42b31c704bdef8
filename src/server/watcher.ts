import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ChangeKind } from '../api/watched-paths.ts';
import { TRIALS_FILE } from '../eval/store/layout.ts';
import { getErrorMessage } from '../runtime/errors.ts';
import type { ServerEvent } from './protocol.ts';
import type { ServerOptions } from './route.ts';

/** The first view loads before the initial scan, which then reports the files that changed meanwhile. */
const START_DELAY_MS = 1500;
/** Changes are reported at most once per interval, however long they continue. */
const BATCH_INTERVAL_MS = 150;
/** A run appends to `TRIALS_FILE` once per trial, and its header does not change when it ends. */
const TRIALS_DEBOUNCE_MS = 1000;

/** Broadcasts a `files` event after skills, suites, runs or settings change. */
export function startWatcher(
  { host, onWarning }: ServerOptions,
  broadcast: (event: ServerEvent) => void,
): AsyncDisposable {
  const startedAt = Date.now();
  const controller = new AbortController();
  const kindsByPath = new Map<string, ChangeKind>();
  let batchTimer: NodeJS.Timeout | undefined;
  let trialsTimer: NodeJS.Timeout | undefined;
  let hasWarned = false;

  function flushChanges(): void {
    clearTimeout(batchTimer);
    clearTimeout(trialsTimer);
    broadcast({ type: 'files', kinds: [...new Set(kindsByPath.values())], paths: [...kindsByPath.keys()] });
    kindsByPath.clear();
    batchTimer = undefined;
  }

  /** Warns once: past the system's limit on watches, every directory fails. */
  function reportError(error: unknown): undefined {
    if (hasWarned || controller.signal.aborted) return;
    hasWarned = true;
    onWarning(`Some file changes may not be detected: ${getErrorMessage(error)}`);
  }

  async function watchFiles() {
    await sleep(START_DELAY_MS, undefined, { signal: controller.signal });
    const { watch } = await import('chokidar');
    const { findWatchedPaths } = await import('../api/watched-paths.ts');
    const { resolveRealPath } = await import('../api/file-access.ts');
    const { roots, getChangeKind, shouldSearch } = await findWatchedPaths(host);
    let isScanning = true;
    return watch(roots, {
      alwaysStat: true,
      backend: 'native',
      ignorePermissionErrors: true,
      ignored: (path, stats) => !getChangeKind(path) && (stats?.isFile() || !shouldSearch(path)),
    })
      .on('error', reportError)
      .on('ready', () => {
        isScanning = false;
      })
      .on('all', (_, path, stats) => {
        const kind = !(isScanning && stats && stats.ctimeMs < startedAt) && getChangeKind(path);
        if (!kind) return;
        // A page may know a linked skill by either path.
        kindsByPath.set(path, kind).set(resolveRealPath(path) ?? path, kind);
        if (basename(path) === TRIALS_FILE) {
          clearTimeout(trialsTimer);
          trialsTimer = setTimeout(flushChanges, TRIALS_DEBOUNCE_MS);
        } else batchTimer ??= setTimeout(flushChanges, BATCH_INTERVAL_MS);
      });
  }

  const watcher = watchFiles().catch(reportError);
  return {
    async [Symbol.asyncDispose]() {
      controller.abort();
      await (await watcher)?.close();
      clearTimeout(batchTimer);
      clearTimeout(trialsTimer);
    },
  };
}
