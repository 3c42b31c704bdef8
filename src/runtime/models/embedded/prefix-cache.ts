import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { LlamaContextSequence, Token } from 'node-llama-cpp';
import { hashJson } from '../../hash.ts';
import { prefillTokens } from './forward-pass.ts';

/** Fewer tokens are evaluated too quickly to justify reading or writing a state file. */
const MIN_CACHED_TOKENS = 64;
const MAX_CACHE_BYTES = 2e9;
/** The suffix of the file that lists a state file's tokens. */
const TOKENS_SUFFIX = '.json';

export type PrefixCache = (prefix: Token[], signal?: AbortSignal) => Promise<void>;

/**
 * Caches on disk the KV state of the prompt prefix that all trials share, which dominates a short run's time. A new
 * prefix starts from the stored one that has the most leading tokens in common with it. `engineKey` identifies
 * everything else that the state depends on. Cache I/O errors are ignored.
 */
export function createPrefixCache(sequence: LlamaContextSequence, directory: string, engineKey: unknown) {
  return async (prefix: Token[], signal?: AbortSignal): Promise<void> => {
    const countEvaluated = (): number => sequence.compareContextTokens(prefix).firstDifferentIndex;
    const isWorthCaching = (): boolean => prefix.length - countEvaluated() >= MIN_CACHED_TOKENS;
    if (!isWorthCaching()) return;
    const engineHash = hashJson(engineKey);
    const closest = await findClosestState(directory, engineHash, prefix);
    if (closest && closest.sharedCount - countEvaluated() >= MIN_CACHED_TOKENS)
      await loadState(sequence, closest.file).catch(() => undefined);
    if (!isWorthCaching()) return;
    await prefillTokens(sequence, prefix, signal);
    const file = join(directory, `${engineHash}-${hashJson(prefix)}.state`);
    await saveState(sequence, file).catch(() => undefined);
  };
}

async function findClosestState(directory: string, engineHash: string, prefix: Token[]) {
  const names = await readdir(directory).catch(() => []);
  const states = names
    .filter((name) => name.startsWith(engineHash) && name.endsWith('.state'))
    .map(async (name) => {
      const file = join(directory, name);
      const tokens = await readFile(file + TOKENS_SUFFIX, 'utf8')
        .then(JSON.parse)
        .catch(() => []);
      const differentIndex = prefix.findIndex((token, index) => token !== tokens?.[index]);
      return { file, sharedCount: differentIndex < 0 ? prefix.length : differentIndex };
    });
  return (await Promise.all(states)).sort((a, b) => b.sharedCount - a.sharedCount)[0];
}

async function loadState(sequence: LlamaContextSequence, file: string): Promise<void> {
  await utimes(file, new Date(), new Date());
  // A failed load resets the token list, but not the KV cache.
  await sequence.clearHistory();
  await sequence.loadStateFromFile(file, { acceptRisk: true });
}

/** Writes atomically, since the file format cannot detect missing data. */
async function saveState(sequence: LlamaContextSequence, file: string): Promise<void> {
  const temporaryPath = `${file}.${randomUUID()}.part`;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  try {
    await using handle = await open(temporaryPath, 'w');
    await sequence.saveStateToFile(temporaryPath);
    await handle.sync();
    await writeFile(file + TOKENS_SUFFIX, JSON.stringify(sequence.contextTokens));
    await rename(temporaryPath, file);
  } finally {
    await rm(temporaryPath, { force: true });
  }
  await evictOldestFiles(dirname(file));
}

async function evictOldestFiles(cacheDirectory: string): Promise<void> {
  const names = (await readdir(cacheDirectory)).filter((name) => !name.endsWith(TOKENS_SUFFIX));
  const paths = names.map((name) => join(cacheDirectory, name));
  const files = await Promise.all(paths.map(async (path) => ({ path, ...(await stat(path)) })));
  let totalBytes = 0;
  for (const { path, size } of files.sort((a, b) => b.mtimeMs - a.mtimeMs)) {
    totalBytes += size;
    if (totalBytes <= MAX_CACHE_BYTES) continue;
    await rm(path);
    await rm(path + TOKENS_SUFFIX, { force: true });
  }
}
