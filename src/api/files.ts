import { hash } from 'node:crypto';
import { accessSync, constants, mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { OperationContext } from '../eval/data/context.ts';
import { listApiKeys } from '../runtime/api-keys.ts';
import { encodeEdit } from '../runtime/encode-edit.ts';
import { InputError } from '../runtime/errors.ts';
import { runWrite, writeFileAtomically } from '../runtime/files/write.ts';
import type { Host } from '../runtime/host.ts';
import { assertTextSize, decodeText, isBinaryData } from '../runtime/text-file.ts';
import { resolveAllowedPath, resolveWritablePath } from './file-access.ts';

export interface ProjectFile {
  /** Absolute. Its symbolic links are not resolved. */
  path: string;
  /** Without a byte order mark, and with `\n` line endings. */
  text: string;
  /** A hash of the file's bytes. */
  version: string;
  /** True in a run or a built-in skill. */
  isReadOnly: boolean;
}

export interface WriteFileInput {
  path: string;
  text: string;
  /** The version that `text` is an edit of, or null to create the file. */
  version: string | null;
}

export type WriteFileResult =
  | { status: 'saved'; file: ProjectFile }
  /** Nothing was written. `file` is the current content, or null if it was deleted. `text` is the rejected text. */
  | { status: 'conflict'; file: ProjectFile | null; text: string };

type HostContext = Pick<OperationContext, 'host'>;

/** Reads a file that `resolveAllowedPath` allows. A missing file is an `InputError` with the code `no-file`. */
export async function readProjectFile(input: { path: string }, { host }: HostContext): Promise<ProjectFile> {
  const path = resolve(host.cwd, input.path);
  const { realPath, isReadOnly } = await resolveAllowedPath(input.path, host);
  const bytes = readBytes(realPath);
  if (!bytes) throw new InputError('no-file', `${path} does not exist.`);
  return { path, isReadOnly, ...decodeFile(bytes, path, host) };
}

/** Writes atomically, unless the file has changed since `version`. Keeps its encoding, BOM and line endings. */
export async function writeProjectFile(
  input: WriteFileInput,
  { host }: HostContext,
): Promise<WriteFileResult> {
  const { text, version } = input;
  const path = resolve(host.cwd, input.path);
  const realPath = await resolveWritablePath(input.path, host);

  // Synchronous from here on, so that no other request can write between the comparison and the rename.
  const currentBytes = readBytes(realPath);
  const file = currentBytes ? { path, isReadOnly: false, ...decodeFile(currentBytes, path, host) } : null;
  if (file?.text === text) return { status: 'saved', file };
  if ((file?.version ?? null) !== version) return { status: 'conflict', file, text };
  const bytes = currentBytes ? encodeEdit(currentBytes, text, path) : Buffer.from(text);
  assertTextSize(bytes.length, path);
  const savedFile = { path, isReadOnly: false, ...decodeFile(bytes, path, host) };
  runWrite(path, () => {
    // A rename would replace a file that has no write permission.
    if (currentBytes) accessSync(realPath, constants.W_OK);
    mkdirSync(dirname(realPath), { recursive: true });
  });
  writeFileAtomically(realPath, bytes);
  return { status: 'saved', file: savedFile };
}

/** Returns undefined if `path` does not exist. */
function readBytes(path: string): Buffer | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new InputError('not-text', `${path} is not a regular file.`);
  assertTextSize(stats.size, path);
  return readFileSync(path);
}

function decodeFile(bytes: Buffer, path: string, host: Host): Pick<ProjectFile, 'text' | 'version'> {
  if (isBinaryData(bytes)) throw new InputError('not-text', `${path} is not a text file: it has a NUL byte.`);
  const text = decodeText(bytes);
  // Responses are redacted, so saving the text that a page received would replace the key in the file.
  const key = listApiKeys(host).find(({ value }) => text.includes(value));
  if (key) {
    const hint = 'Remove the key in another editor: the workbench neither shows nor writes keys.';
    throw new InputError('contains-key', `${path} contains the value of ${key.variable}.`, hint);
  }
  return { text, version: hash('sha256', bytes).slice(0, 24) };
}
