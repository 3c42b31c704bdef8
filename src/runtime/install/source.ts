import { existsSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { unescape as decodePercents } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { InputError } from '../errors.ts';
import type { Host } from '../host.ts';
import { redactUrl } from '../redact.ts';
import { isSkillFile } from '../skills/scan.ts';
import { normalizeSubpath } from './names.ts';

export interface Source {
  kind: 'git' | 'zip' | 'folder';
  /** A URL or an absolute path. It may contain a token, so apply `redactUrl` before printing or storing it. */
  location: string;
  /** A branch, tag or commit. Absent for the default branch. */
  ref?: string;
  subpath?: string;
  /** What follows `/tree/` in a web URL. Splitting it requires the repository's list of refs. */
  refAndPath?: string;
  /** The skill that `owner/repo@skill` selects. */
  skillName?: string;
  /** Whether `location` was given as a relative path. */
  isRelative?: boolean;
  /** The expected hash of a zip. */
  sha256?: string;
}

const ZIP_EXTENSION = /\.(zip|skill)$/i;
const OTHER_ARCHIVE = /\.(tar|tgz|gz|bz2|xz|7z|rar)$/i;
const GIT_URL = /^((git|ssh|git\+ssh|file):\/\/[^-]|\w[\w.-]*@\w[\w.-]*:)/i;
const WEB_UI_PATH = /^((?:\/[^/]+){2,}?)(?:\/-)?\/(?:tree|blob)\/(.+)$/;
const GITHUB_SHORTHAND = /^(\w[\w-]*\/[\w.-]+?)(?:\.git)?(?:\/(.*))?$/;
const SKILL_SUFFIX = /^(\w[\w-]*\/[^@]+)@([^@/]+)$/;
const SOURCE_HINT =
  'A source is a marketplace name, a git URL, owner/repo[@skill], a .zip or .skill file or URL, or a directory.';

/** Whether `specifier` can only be a marketplace name or a subdirectory of `cwd`. */
export function isBareName(specifier: string): boolean {
  return !/[\\/:#]|^[.~]/.test(specifier) && !ZIP_EXTENSION.test(specifier);
}

/** An existing path takes precedence over `owner/repo`. */
export function parseSource(specifier: string, { cwd, home }: Pick<Host, 'cwd' | 'home'>): Source {
  const expandHome = (path: string): string => path.replace(/^~(?=$|[\\/])/, () => home);
  const resolvePath = (path: string): string => resolve(cwd, expandHome(path));
  const parsePath = (path: string, fragment: Partial<Source>): Source => ({
    ...parseLocalSource(resolvePath(path), fragment),
    isRelative: !isAbsolute(expandHome(path)),
  });
  if (existsSync(resolvePath(specifier))) return parsePath(specifier, {});
  const [, target = '', ref, subpath = ''] = /^([^#]*)(?:#([^:]*)(?::(.*))?)?$/s.exec(specifier) ?? [];
  const fragment = { ref: ref || undefined, subpath: normalizeSubpath(subpath) || undefined };

  if (/^https?:\/\//i.test(target)) return parseWebSource(target, fragment);
  if (/^(www\.)?(github|gitlab)\.com\//i.test(target)) return parseWebSource(`https://${target}`, fragment);
  if (/^file:\/\/\//i.test(target) && ZIP_EXTENSION.test(target))
    return parseLocalSource(fileURLToPath(target), fragment);
  if (GIT_URL.test(target)) return { kind: 'git', location: target, ...fragment };
  if (target && existsSync(resolvePath(target))) return parsePath(target, fragment);
  const [, shorthand = target, skillName] = SKILL_SUFFIX.exec(target) ?? [];
  const [, repository, repositoryPath = ''] =
    (!ZIP_EXTENSION.test(target) && GITHUB_SHORTHAND.exec(shorthand)) || [];
  if (!repository) {
    const reason = /::|:\/\//.test(target) ? 'has an unsupported protocol' : 'does not exist';
    throw new InputError('bad-source', `${redactUrl(target)} ${reason}.`, SOURCE_HINT);
  }
  const location = `https://github.com/${repository}.git`;
  return {
    kind: 'git',
    location,
    skillName,
    ...fragment,
    subpath: fragment.subpath ?? (normalizeSubpath(repositoryPath) || undefined),
  };
}

/** The git URL that `text` is, or that it abbreviates as `owner/repo`. Undefined if it is neither. */
export function toGitUrl(text: string): string | undefined {
  if (/^https?:\/\//i.test(text) || GIT_URL.test(text)) return text;
  const [, repository, path] = GITHUB_SHORTHAND.exec(text) ?? [];
  return repository && !path ? `https://github.com/${repository}.git` : undefined;
}

/** The inverse of `parseSource`, without credentials. */
export function formatSource({
  location,
  ref = '',
  subpath,
}: Pick<Source, 'location' | 'ref' | 'subpath'>): string {
  return redactUrl(location) + (subpath ? `#${ref}:${subpath}` : ref && `#${ref}`);
}

/** The last path segment of `location`, without its extension. */
export function getSourceName({ location }: Source): string {
  const decoded = location.includes('://') ? decodePercents(redactUrl(location)) : location;
  // GitHub names a repository's zip after the branch.
  const path = decoded.replace(/\/archive\/refs\/.*|[\\/]\.git[\\/]?$|[\\/]$/, '');
  return (path.split(/[\\/:]/).at(-1) ?? '').replace(/\.git$/i, '').replace(ZIP_EXTENSION, '');
}

function parseWebSource(target: string, fragment: Partial<Source>): Source {
  if (!URL.canParse(target))
    throw new InputError(
      'bad-source',
      'The source is not a valid URL.',
      'Percent-encode any "#" or "/" in a password.',
    );
  const url = new URL(target);
  if (ZIP_EXTENSION.test(url.pathname)) return { kind: 'zip', location: url.href, subpath: fragment.subpath };
  if (OTHER_ARCHIVE.test(url.pathname)) throw createArchiveError(redactUrl(target));
  url.search = '';
  const [, repository, page] = (!url.pathname.endsWith('.git') && WEB_UI_PATH.exec(url.pathname)) || [];
  if (!repository || !page) return { kind: 'git', location: url.href, ...fragment };
  url.pathname = `${repository.replace(/\.git$/, '')}.git`;
  const refAndPath = normalizeSubpath(decodePercents(page)).replace(/\/skill\.md$/i, '');
  return { kind: 'git', location: url.href, refAndPath };
}

function parseLocalSource(location: string, fragment: Partial<Source>): Source {
  if (statSync(location).isDirectory()) {
    const isBareRepository = ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(location, name)));
    return { kind: isBareRepository || fragment.ref ? 'git' : 'folder', location, ...fragment };
  }
  if (isSkillFile(basename(location))) return { kind: 'folder', location: dirname(location) };
  if (!ZIP_EXTENSION.test(location)) throw createArchiveError(location);
  return { kind: 'zip', location, subpath: fragment.subpath };
}

function createArchiveError(file: string): InputError {
  const hint = 'Extract it, and install the directory.';
  return new InputError('bad-source', `${file} is not a .zip or .skill file.`, hint);
}
