import { statSync } from 'node:fs';

/** The coarsest timestamp resolution of a common file system. A second write within it may not change `ctime`. */
export const TIMESTAMP_RESOLUTION_MS = 2000;

let isEnabled = false;

/** For a long-running process. A command reads most files once, so validation would only slow it down. */
export function enableFileCaches(): void {
  isEnabled = true;
}

/**
 * Returns a function that calls `read` once for each version of the file or directory at `path`.
 * Every call validates the entry with `stat`, so invalidation does not depend on a watcher. Errors are not cached.
 */
export function createFileCache<Value>(): (path: string, read: () => Value) => Value {
  const entries = new Map<string, { version: string; value: Value }>();
  return (path, read) => {
    const stats = isEnabled && statSync(path, { throwIfNoEntry: false });
    if (!stats || stats.ctimeMs > Date.now() - TIMESTAMP_RESOLUTION_MS) return read();
    const version = `${stats.dev}:${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;
    const entry = entries.get(path);
    if (entry?.version === version) return entry.value;
    const value = read();
    entries.set(path, { version, value });
    return value;
  };
}
