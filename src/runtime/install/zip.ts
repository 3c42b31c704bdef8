import { hash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { type FileEntry, Uint8ArrayReader, ZipReader } from '@zip.js/zip.js';
import { downloadBytes } from '../download.ts';
import { getErrorMessage, InputError } from '../errors.ts';
import type { Host } from '../host.ts';
import { redactUrl } from '../redact.ts';
import { createSizeError, createSizeLimiter, ZIP_LIMITS } from './limits.ts';
import { normalizeSubpath } from './names.ts';
import type { Source } from './source.ts';
import { isIgnoredFile, type SourceTree, type TreeEntry } from './tree.ts';

/** The archive stays in memory. zip.js rejects an entry that exceeds its declared size. */
export async function readZipTree(source: Source, signal?: AbortSignal, host?: Host): Promise<SourceTree> {
  const { location } = source;
  const archive = /^https?:/i.test(location)
    ? await downloadBytes(location, ZIP_LIMITS, signal, host)
    : readArchive(location);
  if (source.sha256 && hash('sha256', archive) !== source.sha256.toLowerCase()) {
    const message = `${redactUrl(location)} does not have the sha256 that its catalogue entry pins, ${source.sha256}.`;
    throw new InputError('hash-mismatch', message, 'Refresh the catalogue, and install it again.');
  }
  const throwZipError = (error: unknown): never => {
    signal?.throwIfAborted();
    if (error instanceof InputError) throw error;
    const message = `${redactUrl(location)} cannot be read as a zip: ${getErrorMessage(error)}.`;
    throw new InputError(
      'bad-zip',
      message,
      'Check that it opens without a password, and is not a web page.',
    );
  };
  const files = await listFiles(archive, signal).catch(throwZipError);
  const entries = [...files].map(
    ([path, { symlink, uncompressedSize, unixMode, executable }]): TreeEntry => ({
      path,
      id: path,
      kind: symlink ? 'link' : 'file',
      size: uncompressedSize,
      executable: unixMode ? executable : undefined,
    }),
  );

  const readEntry = async ({ id }: TreeEntry): Promise<Buffer> =>
    Buffer.from(await (files.get(id) as FileEntry).arrayBuffer().catch(throwZipError));
  const read: SourceTree['read'] = (requested) => Array.fromAsync(requested, readEntry);
  return { source, ...stripWrapperDirectory(entries, source.subpath), read, zipBytes: archive.length };
}

function readArchive(file: string): Buffer {
  if (statSync(file).size > ZIP_LIMITS.megabytes * 2 ** 20)
    throw createSizeError(`${file} exceeds the ${ZIP_LIMITS.megabytes} MB limit`);
  return readFileSync(file);
}

async function listFiles(archive: Buffer, signal?: AbortSignal): Promise<Map<string, FileEntry>> {
  // `normalizeSubpath` validates names, as it does for every kind of source.
  const reader = new ZipReader(new Uint8ArrayReader(archive), {
    filenameValidation: 'tolerant',
    useWebWorkers: false,
    // A native stream costs several thread switches for each entry, and most entries are small.
    useCompressionStream: false,
    checkCrc32: true,
    signal,
  });
  const addEntrySize = createSizeLimiter();
  const files = new Map<string, FileEntry>();
  for await (const entry of reader.getEntriesGenerator()) {
    // macOS may store names in NFD. Windows may end a directory's name with a backslash.
    const path = normalizeSubpath(entry.filename).normalize('NFC');
    addEntrySize(path, entry.uncompressedSize);
    if (path && !entry.directory && !entry.filename.endsWith('\\') && !isIgnoredFile(path))
      files.set(path, entry);
  }
  return files;
}

/** Strips a top-level directory that contains every entry, unless `requestedSubpath` includes that directory. */
function stripWrapperDirectory(
  entries: TreeEntry[],
  requestedSubpath = '',
): Pick<SourceTree, 'entries' | 'resolveSubpath'> {
  const wrapper = `${entries[0]?.path.split('/')[0]}/`;
  const includesWrapper = (subpath: string): boolean =>
    `${subpath}/`.startsWith(wrapper) &&
    !entries.some(({ path }) => path.startsWith(`${wrapper}${subpath}/`));
  if (includesWrapper(requestedSubpath) || !entries.every(({ path }) => path.startsWith(wrapper)))
    return { entries };
  return {
    entries: entries.map((entry) => ({ ...entry, path: entry.path.slice(wrapper.length) })),
    resolveSubpath: (subpath) => (includesWrapper(subpath) ? subpath.slice(wrapper.length) : subpath),
  };
}
