import { existsSync, mkdirSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '../errors.ts';
import { writeFileAtomically } from '../files/write.ts';
import { hashJson } from '../hash.ts';
import { type Host, readEnv } from '../host.ts';
import { parseSource, type Source } from '../install/source.ts';
import { listProjectDirectories } from '../project-root.ts';
import { redactUrl } from '../redact.ts';
import { loadSettings } from '../settings.ts';
import { decodeText, readText } from '../text-file.ts';
import { BASELINE, BASELINE_DATE } from './baseline.ts';
import { type Catalogue, parseCatalogue } from './catalogue.ts';
import { CLAUDE_CATALOGUE_PATH } from './claude.ts';
import { resolveCatalogueLocation } from './location.ts';

const PUBLIC_URL = 'https://thclaws.ai/api/marketplace.json';
const DOWNLOAD_LIMITS = { megabytes: 16, seconds: 10 };
const REPOSITORY_PAGE = /^https?:\/\/(www\.)?(github\.com|gitlab\.com|bitbucket\.org)\//i;

interface LoadContext {
  host: Host;
  signal?: AbortSignal;
  emitWarning(message: string): void;
  /** Overrides the `marketplaceUrl` setting. */
  marketplace?: string;
}

/**
 * Loads the configured catalogue. A remote one is fetched if `refresh` is set, on first use of `marketplaceUrl`,
 * and on every use of `context.marketplace`.
 */
export async function loadCatalogue(context: LoadContext, refresh = false): Promise<Catalogue> {
  const { host, marketplace } = context;
  const location = marketplace
    ? resolveCatalogueLocation(marketplace, host.cwd)
    : findConfiguredLocation(host);
  const path = location?.startsWith('file:') ? fileURLToPath(location) : location;
  const isBareRepository = path && isAbsolute(path) && existsSync(join(path, 'HEAD'));
  const hasRef = location?.includes('#') && !existsSync(location);
  const catalogue =
    path && isAbsolute(path) && !isBareRepository && !hasRef
      ? readCatalogueFile(path)
      : await loadRemoteCatalogue(location, refresh || Boolean(marketplace), context);
  for (const warning of catalogue.warnings) context.emitWarning(warning);
  return catalogue;
}

/** The nearest settings in the repository apply, since an install in a subdirectory goes to the project's store. */
function findConfiguredLocation(host: Host): string | undefined {
  const hasSettings = (directory: string): boolean =>
    ['.thclaws', '.claude'].some((name) => existsSync(join(directory, name, 'settings.json')));
  const directory = readEnv(host, 'THCLAWS_PROJECT_ROOT')
    ? undefined
    : listProjectDirectories(host).find(hasSettings);
  return loadSettings({ ...host, cwd: directory ?? host.cwd }).marketplaceUrl;
}

/** `path` is the file, its directory, or a directory that contains `CLAUDE_CATALOGUE_PATH`. */
function readCatalogueFile(path: string): Catalogue {
  const isDirectory = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const files = isDirectory
    ? [CLAUDE_CATALOGUE_PATH, 'marketplace.json'].map((name) => join(path, name))
    : [path];
  const file = files.find((candidate) => existsSync(candidate) && statSync(candidate).isFile());
  if (!file) {
    const hint = 'Correct --marketplace, or "marketplaceUrl" in settings.json.';
    throw new InputError('no-catalogue', `The catalogue file ${files[0]} does not exist.`, hint);
  }
  const directory = dirname(file);
  const location = basename(directory) === '.claude-plugin' ? dirname(directory) : directory;
  return {
    ...parseCatalogue(readText(file), file, { kind: 'folder', location, isRelative: true }),
    directory,
  };
}

/** Undefined if `location` is the URL of a file. */
function parseRepository(location: string, host: Host): Source | undefined {
  const isRepository =
    !/^https?:/i.test(location) ||
    /^[^?#]*(\.git\/?|\/_git\/[^/?#]+)(#|$)/.test(location) ||
    (REPOSITORY_PAGE.test(location) && !/\/(raw|releases|api)\//.test(location));
  if (!isRepository) return undefined;
  return parseSource(location.replace(`/${CLAUDE_CATALOGUE_PATH}`, ''), host);
}

async function readRepositoryCatalogue(repository: Source, { host, signal }: LoadContext): Promise<Buffer> {
  const { withGitTree } = await import('../install/git.ts');
  return withGitTree(repository, host, signal, async ({ source, entries, read }) => {
    const file = posix.join(source.subpath ?? '', CLAUDE_CATALOGUE_PATH);
    const entry = entries.find(({ path, kind }) => path === file && kind === 'file');
    if (!entry) throw new InputError('no-catalogue', `${redactUrl(source.location)} has no file ${file}.`);
    if (entry.size > DOWNLOAD_LIMITS.megabytes * 2 ** 20)
      throw new InputError('file-too-large', `${file} exceeds the ${DOWNLOAD_LIMITS.megabytes} MB limit.`);
    return (await read([entry]))[0] as Buffer;
  });
}

async function loadRemoteCatalogue(
  teamUrl: string | undefined,
  refresh: boolean,
  context: LoadContext,
): Promise<Catalogue> {
  const { host, signal } = context;
  const repository = teamUrl ? parseRepository(teamUrl, host) : undefined;
  // thClaws also reads the public catalogue's cache file, so a team's catalogue is cached separately.
  const cacheFile = teamUrl
    ? join(host.cacheDir, 'marketplaces', `${hashJson(teamUrl)}.json`)
    : join(readEnv(host, 'XDG_CONFIG_HOME') ?? join(host.home, '.config'), 'thclaws/marketplace.json');
  const warnings: string[] = [];
  const warnWithPrefix = (prefix: string) => (error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    return void warnings.push(`${prefix}: ${error.message}`);
  };

  async function readCache(): Promise<Catalogue | undefined> {
    const stats = statSync(cacheFile, { throwIfNoEntry: false });
    if (!stats || (!teamUrl && stats.mtimeMs < Date.parse(BASELINE_DATE))) return undefined;
    return {
      ...parseCatalogue(readText(cacheFile), cacheFile, repository),
      ageMs: Date.now() - stats.mtimeMs,
    };
  }

  /** Caches the response body verbatim, and only if it is a valid catalogue. */
  async function downloadCatalogue(url = PUBLIC_URL): Promise<Catalogue> {
    const body = repository
      ? await readRepositoryCatalogue(repository, context)
      : await (await import('../download.ts')).downloadBytes(url, DOWNLOAD_LIMITS, signal, host);
    const catalogue = parseCatalogue(decodeText(body), redactUrl(url), repository);
    mkdirSync(dirname(cacheFile), { recursive: true });
    writeFileAtomically(cacheFile, body);
    return catalogue;
  }

  const cached = await readCache().catch(warnWithPrefix('cached catalogue ignored'));
  // The public catalogue is never a fallback for a team's: the same name would install different code.
  if (teamUrl && !cached) return downloadCatalogue(teamUrl);
  const downloaded = refresh && (await downloadCatalogue(teamUrl).catch(warnWithPrefix('refresh failed')));
  const fallback = cached ?? BASELINE;
  return downloaded || { ...fallback, warnings: [...warnings, ...fallback.warnings] };
}
