import { createHash } from 'node:crypto';

export type FileContent = { path: string; bytes: Buffer };

export interface ContentHashes {
  hash: string;
  /** The hash with LF line endings. Absent if it equals `hash`. */
  lfHash?: string;
}

const WINDOWS_FILE = /\.(bat|cmd|ps1|csv)$/i;

/** Hashes paths and contents. Modes are omitted, since Windows does not store them. */
export function hashContent(files: FileContent[]): string {
  const hash = createHash('sha256');
  for (const { path, bytes } of files.toSorted((a, b) => (a.path < b.path ? -1 : 1)))
    hash.update(`${path}\0${bytes.length}\0`).update(bytes);
  return `sha256-${hash.digest('hex')}`;
}

export function computeHashes(files: FileContent[]): ContentHashes {
  const [hash, lfHash] = [hashContent(files), hashContent(files.map((file) => convertLineEndings(file)))];
  return lfHash === hash ? { hash } : { hash, lfHash };
}

/** Whether `files` have the recorded content, apart from line endings, which git converts on checkout. */
export function matchesHashes(files: FileContent[], { hash, lfHash }: ContentHashes): boolean {
  const hashWith = (getEnding: (path: string) => string): string =>
    hashContent(files.map((file) => convertLineEndings(file, getEnding(file.path))));
  if (hashContent(files) === hash || hashWith(() => '\n') === (lfHash ?? hash)) return true;
  // Version 0.1 recorded no `lfHash` for a source with CRLF files.
  return (
    hashWith(() => '\r\n') === hash || hashWith((path) => (WINDOWS_FILE.test(path) ? '\r\n' : '\n')) === hash
  );
}

/** A file with a NUL byte is binary, as it is for git, and is returned unchanged. */
export function convertLineEndings(file: FileContent, ending = '\n'): FileContent {
  const { path, bytes } = file;
  if (bytes.includes(0) || !bytes.includes(ending === '\n' ? '\r\n' : '\n')) return file;
  return { path, bytes: Buffer.from(bytes.toString('latin1').replace(/\r?\n/g, ending), 'latin1') };
}
