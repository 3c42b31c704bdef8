import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import { InputError } from '../errors.ts';
import { isInside } from '../paths.ts';
import { redactUrl } from '../redact.ts';
import { isSkillFile } from '../skills/scan.ts';
import { decodeText } from '../text-file.ts';
import { computeHashes } from './content-hash.ts';
import { readDirectoryTree } from './directory.ts';
import type { LockRecord } from './lock.ts';
import { replaceSkillName } from './names.ts';
import type { Source } from './source.ts';
import type { Candidate, InstallContext } from './store.ts';
import type { SourceTree } from './tree.ts';
import type { UnpackedSkill } from './unpack.ts';

/** Opens `source` for the duration of `callback`. Writes nothing in the project. */
export async function withSourceTree<T>(
  source: Source,
  { host, store, signal }: InstallContext,
  callback: (tree: SourceTree) => Promise<T>,
): Promise<T> {
  const { kind, location } = source;
  if (kind === 'git') return (await import('./git.ts')).withGitTree(source, host, signal, callback);
  if (!(kind === 'zip' && /^https?:/i.test(location)) && !existsSync(location))
    throw new InputError('bad-source', `${location} does not exist.`);
  if (kind === 'zip') return callback(await (await import('./zip.ts')).readZipTree(source, signal, host));
  const storePaths = [store.root, store.lockFile].filter(existsSync).map((path) => realpathSync(path));
  if (storePaths.some((path) => isInside(realpathSync(location), path)))
    throw new InputError('bad-source', `${location} is already in the skills directory.`);
  return callback(readDirectoryTree(source, storePaths));
}

/** Undefined if `skill` has no top-level SKILL.md. `customName` replaces the `name` in that file. */
export function toCandidate(
  { source: { kind, ref, sha256 }, commit }: SourceTree,
  skill: Pick<UnpackedSkill, 'subpath' | 'files'> & Pick<LockRecord, 'source' | 'bundlePath'>,
  customName?: string,
): Candidate | undefined {
  if (!skill.files.some(({ path }) => isSkillFile(path))) return undefined;
  const files = skill.files.map((file) =>
    customName && isSkillFile(file.path)
      ? { ...file, bytes: Buffer.from(replaceSkillName(decodeText(file.bytes), customName)) }
      : file,
  );
  const [subpath, bundlePath] = [skill.subpath || undefined, skill.bundlePath || undefined];
  const renamed = customName ? true : undefined;
  const origin = { kind, source: skill.source, ref, subpath, bundlePath, commit, sha256 };
  return { files, record: { ...origin, renamed, ...computeHashes(files) } };
}

/** The `source` of a lock record. A path outside `base` is relative only if it was given so, in a project. */
export function toRecordedSource({ location, isRelative }: Source, { store, host }: InstallContext): string {
  if (!isInside(location, store.base) && !(isRelative && store.base !== host.home))
    return redactUrl(location);
  const path = relative(store.base, location).replaceAll(sep, '/');
  return isAbsolute(path) || /^\.\.(\/|$)/.test(path) ? path : `./${path}`;
}
