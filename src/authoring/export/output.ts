import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../../runtime/errors.ts';
import { EXPORT_MARKER } from '../../runtime/export-marker.ts';
import { createDirectoryProvisionally, runWrite } from '../../runtime/files/write.ts';
import type { Host } from '../../runtime/host.ts';
import { type FileContent, hashContent } from '../../runtime/install/content-hash.ts';
import { backUpLosses, isDirectoryIntact, listLosses } from '../../runtime/install/replacement.ts';
import { isSkillFile } from '../../runtime/skills/scan.ts';
import { formatMarker, readMarker } from './marker.ts';
import { containsSkill, type ExportedCopy } from './plan.ts';

/** Skill discovery skips this prefix. */
const STAGING_PREFIX = '.thclaws-install-export-';

/** Throws if writing the copy would replace its original, an unrelated directory or, without `force`, the user's edits. */
export async function assertReplaceable({ path, files, skill }: ExportedCopy, force = false) {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return;
  const hint = 'Name another directory with --out.';
  if (containsSkill(path, skill)) throw new InputError('same-place', `${path} is the skill itself.`, hint);
  const names = stats.isDirectory() ? fs.readdirSync(path) : [];
  if (names.length > 0 && !names.some(isSkillFile))
    throw new InputError(
      'not-a-copy',
      `${path} is a directory with no SKILL.md, so it is not replaced.`,
      hint,
    );
  const losses = force || (await isUnmodifiedExport(path)) ? [] : listLosses(path, files);
  if (losses.length === 0) return;
  const lines = [`${path} already exists, and is not an unmodified export. If it is replaced:`, ...losses];
  throw new InputError('exists', lines.join('\n  '), 'Add --force to back it up and replace it.');
}

/** Whether `export` wrote the directory or zip at `path`, and its content hash is still the one in its marker. */
export async function isUnmodifiedExport(path: string): Promise<boolean> {
  if (fs.lstatSync(path).isFile()) return isUnmodifiedZip(path);
  const marker = readMarker(path);
  return marker !== undefined && isDirectoryIntact(path, marker);
}

/** Stages every copy before it replaces any, so that a failed write changes nothing. Sets `losses`. */
export async function writeCopies(copies: ExportedCopy[], asZip: boolean, host: Host): Promise<void> {
  using cleanup = new DisposableStack();
  const stagingDirectories = new Map<ExportedCopy, string>();
  for (const copy of copies) {
    const { path } = copy;
    const archive = asZip ? await createZip(copy) : undefined;
    cleanup.use(createDirectoryProvisionally(dirname(path)));
    const staging = cleanup.use(
      runWrite(path, () => fs.mkdtempDisposableSync(join(dirname(path), STAGING_PREFIX))),
    ).path;
    if (archive) runWrite(path, () => fs.writeFileSync(join(staging, 'new'), archive));
    else stageDirectory(copy, join(staging, 'new'));
    stagingDirectories.set(copy, staging);
  }
  for (const copy of copies) {
    if (fs.lstatSync(copy.path, { throwIfNoEntry: false }))
      copy.losses = (await isUnmodifiedExport(copy.path)) ? [] : backUpLosses(copy.path, copy.files, host);
  }
  for (const [copy, staging] of stagingDirectories) runWrite(copy.path, () => commitStaged(staging, copy));
}

function stageDirectory(copy: ExportedCopy, directory: string): void {
  const { path: destination, files } = copy;
  const marker = Buffer.from(formatMarker(copy));
  for (const { path, bytes, mode } of [...files, { path: EXPORT_MARKER, bytes: marker, mode: 0o644 }])
    runWrite(join(destination, path), () => {
      fs.mkdirSync(dirname(join(directory, path)), { recursive: true });
      fs.writeFileSync(join(directory, path), bytes, { mode });
    });
}

function commitStaged(staging: string, { path, losses }: ExportedCopy): void {
  const previousPath = join(staging, 'old');
  if (losses) fs.renameSync(path, previousPath);
  try {
    fs.renameSync(join(staging, 'new'), path);
  } catch (error) {
    if (losses && !fs.existsSync(path)) fs.renameSync(previousPath, path);
    throw error;
  }
}

/** The marker of a zip is its comment, which is the end of the file. */
async function createZip({ name, files }: ExportedCopy): Promise<Uint8Array> {
  const { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } = await import('@zip.js/zip.js');
  const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const file of files)
    await zip.add(`${name}/${file.path}`, new Uint8ArrayReader(new Uint8Array(file.bytes)), {
      unixMode: 0o100000 | file.mode,
    });
  return zip.close(new TextEncoder().encode(hashContent(files)));
}

async function isUnmodifiedZip(location: string): Promise<boolean> {
  const files = await readZipFiles(location);
  const hash = files && hashContent(files);
  return hash !== undefined && fs.readFileSync(location).subarray(-hash.length).toString() === hash;
}

/** Undefined if the file is not a readable zip. */
export async function readZipFiles(location: string): Promise<FileContent[] | undefined> {
  const { readZipTree } = await import('../../runtime/install/zip.ts');
  try {
    const { entries, read } = await readZipTree({ kind: 'zip', location });
    const contents = await read(entries);
    return entries.map(({ path }, index) => ({ path, bytes: contents[index] as Buffer }));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
