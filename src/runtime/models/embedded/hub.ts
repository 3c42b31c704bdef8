import { createHash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import * as z from 'zod';
import { InputError } from '../../errors.ts';
import { type Host, readEnv } from '../../host.ts';
import { describeProxy, fetchWithProxy, readProxySettings } from '../../proxy.ts';
import { isHttpUrl } from '../ids.ts';
import { describeNetworkError } from '../providers/transport.ts';
import { type RangeRequest, resumeTransfer, TransferError } from './transfer.ts';

export interface HubFile {
  path: string;
  size: number;
  /** Present only for LFS files. */
  sha256?: string;
}

export interface HubRepository {
  name: string;
  files: HubFile[];
  fetchJson(path: string): Promise<unknown>;
  fetchText(path: string): Promise<string>;
  /** Yields `file` from its start, and stores it in `partPath` for resumption. Throws at the end if its SHA-256 is wrong. */
  streamFile(file: HubFile, partPath: string): AsyncGenerator<Uint8Array>;
}

const fileListSchema = z.array(
  z.object({
    path: z.string(),
    size: z.number().default(0),
    lfs: z
      .object({ oid: z.hash('sha256') })
      .optional()
      .catch(undefined),
  }),
);

const REQUEST_TIMEOUT_MS = 30_000;

/** Opens a model's repository on Hugging Face, or on the mirror in `HF_ENDPOINT`. */
export async function openRepository(name: string, host: Host, signal?: AbortSignal): Promise<HubRepository> {
  const hubUrl = (readEnv(host, 'HF_ENDPOINT') ?? 'https://huggingface.co').replace(/\/+$/, '');
  if (!isHttpUrl(hubUrl))
    throw new InputError('bad-url', 'HF_ENDPOINT is not a URL.', 'Example: https://huggingface.co.');
  const token = readEnv(host, 'HF_TOKEN');
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  const proxy = readProxySettings(host);
  const getFileUrl = (path: string): string => `${hubUrl}/${name}/resolve/main/${encodeURI(path)}`;

  /** A gated repository lists its files, and refuses only their content. */
  async function fetchFromHub(url: string, init: RequestInit): Promise<Response> {
    const response = await fetchWithProxy(new URL(url), { headers, ...init }, proxy);
    if (![401, 403, 404].includes(response.status)) return response;
    throw new InputError(
      'hub-refused',
      `${new URL(url).host} does not serve ${name} (HTTP ${response.status}).`,
      `Check the name. For a gated or private model, accept its licence at ${hubUrl}/${name} and set HF_TOKEN.`,
    );
  }

  async function fetchBody<T>(url: string, parse: (text: string) => T): Promise<T> {
    const timeoutSignal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    try {
      const response = await fetchFromHub(url, {
        signal: AbortSignal.any(signal ? [timeoutSignal, signal] : [timeoutSignal]),
      });
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return parse(await response.text());
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof InputError) throw error;
      const cause =
        error instanceof SyntaxError ? 'the response is not JSON' : describeNetworkError(error as Error);
      const reason = timeoutSignal.aborted ? 'the request timed out' : cause;
      throw createUnreachableError(url, reason + describeProxy(url, proxy));
    }
  }

  async function* streamFile(file: HubFile, partPath: string): AsyncGenerator<Uint8Array> {
    const requestRange: RangeRequest = (firstByte, signal) =>
      fetchFromHub(getFileUrl(file.path), {
        headers: { ...headers, range: `bytes=${firstByte}-${file.size - 1}` },
        signal,
      });
    const hash = createHash('sha256');
    try {
      for await (const chunk of resumeTransfer(requestRange, file.size, partPath, signal)) {
        hash.update(chunk);
        yield chunk;
      }
    } catch (error) {
      if (!(error instanceof TransferError)) throw error;
      const reason = error.message + describeProxy(hubUrl, proxy);
      throw createUnreachableError(hubUrl, `${reason}; the download will resume next time`);
    }
    if (hash.digest('hex') === file.sha256) return;
    await rm(partPath);
    throw new InputError(
      'bad-download',
      `${file.path} does not match the SHA-256 that the hub lists for it, and was deleted.`,
      'Run the command again to repeat the download.',
    );
  }

  const listing = await fetchBody(`${hubUrl}/api/models/${name}/tree/main?recursive=true`, JSON.parse);
  const entries = fileListSchema.safeParse(listing).data;
  if (!entries) throw createUnreachableError(hubUrl, 'the response is not a file list');
  return {
    name,
    files: entries.map(({ path, size, lfs }) => ({ path, size, sha256: lfs?.oid })),
    fetchJson: (path) => fetchBody(getFileUrl(path), JSON.parse),
    fetchText: (path) => fetchBody(getFileUrl(path), String),
    streamFile,
  };
}

export function isDiskError(error: unknown): boolean {
  return /^E(NOSPC|DQUOT|ACCES|PERM|ROFS|NOTDIR|EXIST)$/.test((error as NodeJS.ErrnoException).code ?? '');
}

function createUnreachableError(url: string, cause: string): InputError {
  return new InputError(
    'hub-unreachable',
    `Cannot reach ${new URL(url).host} to download the model (${cause}).`,
    [
      'Name another model with -m:',
      '  local/path/to/model.gguf   a GGUF file that you have',
      '  ollama/gemma3:12b          a model under Ollama',
      '  claude-sonnet-4-6          a hosted model, with its key set',
      'Or set HF_ENDPOINT to a mirror.',
    ].join('\n'),
  );
}
