import { isUtf8 } from 'node:buffer';
import { devNull } from 'node:os';
import { execa } from 'execa';
import { createWriteError, InputError } from '../errors.ts';
import type { Host } from '../host.ts';
import { redactUrl, redactUrlsInText } from '../redact.ts';
import { createTemporaryDirectory, removeDirectory } from '../temporary-directory.ts';
import { truncateLine } from '../text.ts';
import { GIT_TIMEOUT_SECONDS, MAX_UNPACKED_BYTES } from './limits.ts';
import { normalizeSubpath } from './names.ts';
import type { Source } from './source.ts';
import { isIgnoredFile, type SourceTree, type TreeEntry } from './tree.ts';

type GitRunner = (args: string[], input?: string) => Promise<Buffer>;
/** Full ref names by short name. */
type Refs = Map<string, string>;

const COMMIT_ID = /^[\da-f]{4,40}$/i;
const CONFIG_ARGS = ['-c', `core.hooksPath=${devNull}`, '-c', 'gc.auto=0', '-c', 'maintenance.auto=false'];
/** Disables every prompt. The user's credential helpers and SSH keys still work. */
const ENV_OVERRIDES = {
  GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh:git+ssh',
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS: 'false',
  SSH_ASKPASS_REQUIRE: 'force',
  // Inside a git hook, these variables point to the user's repository.
  GIT_DIR: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
};

/** Fetches `source` into a temporary repository, which exists for the duration of `callback`. */
export function withGitTree<T>(
  source: Source,
  host: Host,
  signal: AbortSignal | undefined,
  callback: (tree: SourceTree) => Promise<T>,
): Promise<T> {
  const gitDirectory = createTemporaryDirectory();
  const result = fetchGitTree(source, gitDirectory, host, signal).then(callback);
  return result.finally(() => removeDirectory(gitDirectory));
}

/** Fetches into the empty `gitDirectory`. There is no checkout, so no filter runs and no link is created. */
async function fetchGitTree(
  requestedSource: Source,
  gitDirectory: string,
  host: Host,
  signal?: AbortSignal,
): Promise<SourceTree> {
  const runGit = createGitRunner(gitDirectory, requestedSource.location, host, signal);
  await runGit(['init', '--quiet', '--bare', '--template=']);
  const refs = await listRefs(runGit, requestedSource.location);
  const source = splitRefAndPath(requestedSource, refs);
  const commit = await fetchCommit(runGit, source, refs);
  const lines = (await runGit(['ls-tree', '-r', '-l', '-z', commit]))
    .toString('latin1')
    .split('\0')
    .slice(0, -1);
  const entries = lines.map(parseTreeEntry).filter(({ path }) => !isIgnoredFile(path));
  return { source, commit, entries, read: (requested) => readBlobs(runGit, requested) };
}

function createGitRunner(cwd: string, location: string, host: Host, cancelSignal?: AbortSignal): GitRunner {
  return async (args, input = '') => {
    const { failed, timedOut, code, stdout, stderr } = await execa(
      'git',
      ['--git-dir=.', ...CONFIG_ARGS, ...args],
      {
        cwd,
        input,
        cancelSignal,
        // git's transport helper would outlive git, with its connection open.
        killDescendants: true,
        env: { ...host.env, ...ENV_OVERRIDES },
        extendEnv: false,
        encoding: 'buffer',
        stripFinalNewline: false,
        maxBuffer: MAX_UNPACKED_BYTES * 1.1,
        timeout: GIT_TIMEOUT_SECONDS * 1000,
        reject: false,
      },
    );
    cancelSignal?.throwIfAborted();
    if (!failed) return Buffer.from(stdout.buffer, stdout.byteOffset, stdout.length);
    if (code === 'ENOENT')
      throw new InputError('no-git', 'git is not installed.', 'Install it, or install the skill from a zip.');
    // execa's message quotes the command, including any token in the URL.
    const reason = timedOut ? `timed out after ${GIT_TIMEOUT_SECONDS} s` : Buffer.from(stderr).toString();
    if (reason.includes('No space left on device'))
      throw createWriteError(
        cwd,
        'no space left on device',
        'Free some space, or set TMPDIR to another directory.',
      );
    throw new InputError(
      timedOut ? 'git-timeout' : 'git-failed',
      `git cannot fetch ${redactUrl(location)}: ${truncateLine(redactUrlsInText(reason), 400)}`,
      'Check the URL. A private repository needs an SSH key or a credential helper, since git prompts are disabled.',
    );
  };
}

/** A branch takes precedence over a tag of the same name, as in `git clone`. */
async function listRefs(runGit: GitRunner, location: string): Promise<Refs> {
  const output = await runGit(['ls-remote', '--', location, 'HEAD', 'refs/heads/*', 'refs/tags/*']);
  const matches = [...output.toString().matchAll(/\t(HEAD|refs\/(?:heads|tags)\/([^\n^:]+))$/gm)].reverse();
  return new Map(matches.map(([, fullName = '', shortName]) => [shortName ?? fullName, fullName]));
}

/** A ref may contain slashes, so it is the longest prefix of `refAndPath` in `refs`, or else the first segment. */
function splitRefAndPath({ refAndPath, ...source }: Source, refs: Refs): Source {
  if (!refAndPath) return source;
  const prefixes = refAndPath.split('/').map((_, index, segments) => segments.slice(0, index + 1).join('/'));
  const ref = prefixes.findLast((prefix) => refs.has(prefix)) ?? (prefixes[0] as string);
  return { ...source, ref, subpath: refAndPath.slice(ref.length + 1) || undefined };
}

async function fetchCommit(
  runGit: GitRunner,
  { location, ref = 'HEAD' }: Source,
  refs: Refs,
): Promise<string> {
  const refNames = [...refs.keys()].filter((name) => name !== 'HEAD').reverse();
  const unknownRefError = new InputError(
    'unknown-ref',
    `${redactUrl(location)} has no ${ref === 'HEAD' ? 'default branch' : `branch, tag or commit "${ref}"`}.`,
    refNames.length > 0
      ? `Specify a ref after "#". Available refs: ${truncateLine(refNames.join(', '), 200)}`
      : 'The repository is empty.',
  );
  const fullRef = refs.get(ref);
  if (!fullRef && !COMMIT_ID.test(ref)) throw unknownRefError;
  const fetchArgs = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules'];
  let revision = 'FETCH_HEAD';
  await runGit([...fetchArgs, '--depth=1', '--', location, fullRef ?? ref]).catch((error) => {
    if (error.code !== 'git-failed') throw error;
    // No server resolves an abbreviated commit ID, and the dumb HTTP protocol has no shallow fetch.
    if (fullRef) return runGit([...fetchArgs, '--', location, fullRef]);
    revision = ref;
    return runGit([...fetchArgs, '--', location, 'refs/heads/*:refs/heads/*', 'refs/tags/*:refs/tags/*']);
  });
  const output = await runGit(['cat-file', '--batch-check'], `${revision}^{commit}\n`);
  const [commit, objectType] = output.toString().split(' ');
  if (!commit || objectType !== 'commit') throw unknownRefError;
  return commit;
}

/** `line` is `ls-tree` output decoded as Latin-1, with one character for each byte. */
function parseTreeEntry(line: string): TreeEntry {
  const tabIndex = line.indexOf('\t');
  const [mode, type, id = '', size] = line.slice(0, tabIndex).split(/ +/);
  const name = Buffer.from(line.slice(tabIndex + 1), 'latin1');
  return {
    path: normalizeSubpath(name.toString()),
    hasInvalidName: !isUtf8(name),
    id,
    kind: type !== 'blob' ? 'other' : mode === '120000' ? 'link' : 'file',
    size: Number(size) || 0,
    executable: mode === '100755',
  };
}

/** For each object ID, `cat-file --batch` prints a header line, the content and a newline. */
async function readBlobs(runGit: GitRunner, entries: TreeEntry[]): Promise<Buffer[]> {
  if (entries.length === 0) return [];
  const output = await runGit(['cat-file', '--batch'], entries.map(({ id }) => `${id}\n`).join(''));
  let end = -1;
  return entries.map(({ size }) => {
    const start = output.indexOf('\n', end + 1) + 1;
    end = start + size;
    return output.subarray(start, end);
  });
}
