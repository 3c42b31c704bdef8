import { existsSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage, InputError } from '../../errors.ts';
import type { Host } from '../../host.ts';
import type { Conversion } from './convert.ts';
import type { HubFile, HubRepository } from './hub.ts';

export interface DownloadProgress {
  repository: string;
  done: number;
  total: number;
}

export interface DownloadOptions {
  /** Called before a download starts. Throw to cancel it. */
  approveDownload?: (repository: string, bytes: number) => Promise<void>;
  onDownload?: (progress: DownloadProgress) => void;
  signal?: AbortSignal;
}

const REPOSITORY_PATTERN = /^(?<repository>\w[\w.-]*\/\w[\w.-]*)(?::(?<quant>\w[\w-]*))?$/;
const PREFERRED_QUANTS = ['Q4_K_M', 'Q8_0'];
/** Vision projectors, importance matrices, and draft heads for speculative decoding. */
const AUXILIARY_FILE = /mmproj|^(mtp|eagle\d*|dflash)[-._]|^imatrix|imatrix\.gguf$/i;
const LOCK_POLL_MS = 200;
const PROGRESS_INTERVAL_MS = 100;

/** The path of the GGUF file for `name`, the part of an id after `local/`, if the file exists. */
export function findWeightsFile(name: string, host: Host): string | undefined {
  const { file } = resolveWeightsPath(name, host);
  return existsSync(file) ? file : undefined;
}

/** The path of the GGUF file for `name`. Downloads and converts the model if the file does not exist. */
export async function ensureWeights(name: string, host: Host, options: DownloadOptions): Promise<string> {
  const { file, repository, quant } = resolveWeightsPath(name, host);
  if (existsSync(file)) return file;
  if (!repository) throw new InputError('no-model', `There is no model file at ${file}.`, 'Check the path.');

  const { isDiskError, openRepository } = await import('./hub.ts');
  const hub = await openRepository(repository, host, options.signal);
  const gguf = selectGgufFile(hub, quant);
  const plan = gguf ? { sources: [gguf] } : await (await import('./convert.ts')).planConversion(hub, quant);
  const sourceWithoutHash = plan.sources.find(({ sha256 }) => !sha256);
  if (sourceWithoutHash) {
    throw new InputError(
      'bad-download',
      `The hub lists no SHA-256 for ${sourceWithoutHash.path}, so a download cannot be verified.`,
      'Download a GGUF file yourself, and name it as local/PATH.gguf.',
    );
  }
  await options.approveDownload?.(repository, sumFileSizes(plan.sources));

  // The work directory survives a failure, so that the next attempt can resume. A concurrent process waits.
  const workDirectory = `${file}.download`;
  try {
    await mkdir(workDirectory, { recursive: true });
    await using _lock = await acquireLock(workDirectory, options.signal);
    if (!existsSync(file)) await rename(await downloadAndConvert(hub, plan, workDirectory, options), file);
    await rm(workDirectory, { recursive: true, force: true });
    return file;
  } catch (error) {
    // A header is parsed before its file is verified, so a corrupt one must not be resumed.
    if (error instanceof InputError && error.code === 'cannot-convert')
      await rm(workDirectory, { recursive: true, force: true });
    if (!isDiskError(error)) throw error;
    throw new InputError(
      'cannot-store',
      `Cannot write to the cache directory ${host.cacheDir}: ${getErrorMessage(error)}`,
      'Make it writable, or set SKILLGAUGE_CACHE_DIR to another directory.',
    );
  }
}

const sumFileSizes = (files: HubFile[]): number => files.reduce((sum, { size }) => sum + size, 0);

/** Downloads `sources` into `workDirectory`, converting them as they arrive, and returns the path of the result. */
async function downloadAndConvert(
  hub: HubRepository,
  { sources, convert }: Pick<Conversion, 'sources'> & Partial<Conversion>,
  workDirectory: string,
  { onDownload }: DownloadOptions,
): Promise<string> {
  const getPartPath = ({ sha256 }: HubFile): string => join(workDirectory, `${sha256}.part`);
  const total = sumFileSizes(sources);
  const bytesBySource = new Map<HubFile, number>();
  let nextReportMs = 0;

  async function* openSource(source: HubFile): AsyncGenerator<Uint8Array> {
    let byteCount = 0;
    for await (const chunk of hub.streamFile(source, getPartPath(source))) {
      byteCount += chunk.length;
      bytesBySource.set(source, Math.max(byteCount, bytesBySource.get(source) ?? 0));
      if (byteCount === source.size || Date.now() >= nextReportMs) {
        nextReportMs = Date.now() + PROGRESS_INTERVAL_MS;
        const done = bytesBySource.values().reduce((sum, count) => sum + count);
        onDownload?.({ repository: hub.name, done, total });
      }
      yield chunk;
    }
  }

  if (!convert) {
    for await (const _chunk of openSource(sources[0] as HubFile));
    return getPartPath(sources[0] as HubFile);
  }
  const convertedPath = join(workDirectory, 'converted.part');
  await writeFile(convertedPath, convert(openSource), { flush: true });
  return convertedPath;
}

function resolveWeightsPath(name: string, host: Host): { file: string; repository?: string; quant?: string } {
  const path = name.replace(/^~(?=\/)/, () => host.home);
  if (/\.gguf$/i.test(path)) return { file: resolve(host.cwd, path) };
  const { repository, quant } = REPOSITORY_PATTERN.exec(name)?.groups ?? {};
  if (!repository) {
    throw new InputError(
      'unknown-model',
      `"local/${name}" names neither a repository nor a GGUF file.`,
      'Write local/OWNER/REPO, local/OWNER/REPO:QUANT or local/PATH.gguf.',
    );
  }
  const file = `${repository.replace('/', '--')}${quant ? `--${quant.toUpperCase()}` : ''}.gguf`;
  return { file: join(host.cacheDir, 'models', file), repository, quant };
}

/** The GGUF file for `quant`, or undefined if the repository has no GGUF files. */
function selectGgufFile({ name, files }: HubRepository, quant: string | undefined): HubFile | undefined {
  const ggufs = files.filter(({ path }) => /\.gguf$/i.test(path) && !AUXILIARY_FILE.test(basename(path)));
  if (ggufs.length === 0) return undefined;
  const unsplitFiles = ggufs.filter(({ path }) => !/-\d{5}-of-\d{5}\./.test(path));
  const findByQuant = (quantName: string): HubFile | undefined =>
    unsplitFiles.find(({ path }) => new RegExp(`[-._]${quantName}\\.gguf$`, 'i').test(path));
  const onlyFile = unsplitFiles.length === 1 ? unsplitFiles[0] : undefined;
  const selected = quant ? findByQuant(quant) : (PREFERRED_QUANTS.map(findByQuant).find(Boolean) ?? onlyFile);
  if (selected) return selected;
  throw new InputError(
    'no-model',
    `${name} has no single ${quant ?? PREFERRED_QUANTS.join(' or ')} file. It has: ${ggufs.map(({ path }) => basename(path)).join(', ')}.`,
    `Name one as local/${name}:QUANT. Download a split model yourself, and name its first part as local/PATH.gguf.`,
  );
}

/** proper-lockfile's retries cannot be aborted, and would never end for a read-only directory. */
async function acquireLock(path: string, signal: AbortSignal | undefined): Promise<AsyncDisposable> {
  const { default: lockfile } = await import('proper-lockfile');
  for (;;) {
    try {
      return { [Symbol.asyncDispose]: await lockfile.lock(path, { realpath: false }) };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      await sleep(LOCK_POLL_MS, undefined, { signal });
    }
  }
}
