import { appendFileSync, existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { getErrorMessage, InputError } from '../../runtime/errors.ts';
import type { FileContent } from '../data/case.ts';
import { decodeFileContent } from '../data/content.ts';
import { isFixtureReference, mapFixtures, toFixtureReference } from '../data/fixture-references.ts';
import { FORMAT, type RunDraft, type RunHeader, type Trial } from '../data/run.ts';
import { FIXTURES_DIRECTORY, HEADER_FILE, KEYS_FILE, TRIALS_FILE } from './layout.ts';

export interface RunWriter {
  header: RunHeader;
  directory: string;
  appendTrial(trial: Trial): void;
  updateHeader(fields: Partial<RunHeader>): void;
}

const GITIGNORE = '# Runs contain transcripts and fixtures. `git add -f` commits one.\n*\n';

/** Creates `directory` with a .gitignore for all of it. If it exists, changes nothing and returns false. */
export function createIgnoredDirectory(directory: string): boolean {
  const isNew = mkdirSync(directory, { recursive: true }) !== undefined;
  if (isNew) writeFileSync(join(directory, '.gitignore'), GITIGNORE);
  return isNew;
}

/** Creates a uniquely named run directory, and writes its header, fixtures and planned trial `keys`. */
export function createRun(reportsDirectory: string, draft: RunDraft, keys: string[]): RunWriter {
  function guardWrite<T>(write: () => T): T {
    try {
      return write();
    } catch (error) {
      throw new InputError(
        'cannot-store',
        `Cannot write to ${reportsDirectory}: ${getErrorMessage(error)}`,
        'Free disk space or fix the permissions, then rerun the command: stored trials are reused.',
      );
    }
  }

  return guardWrite(() => {
    const directory = createUniqueDirectory(reportsDirectory, formatRunId(draft));
    const [headerPath, trialsPath] = [join(directory, HEADER_FILE), join(directory, TRIALS_FILE)];
    const header: RunHeader = { format: FORMAT, id: basename(directory), ...draft };
    const suites = mapFixtures(header.suites, (content) => storeFixture(content, directory));
    writeFileSync(join(directory, KEYS_FILE), `${keys.join('\n')}\n`);
    writeFileSync(trialsPath, '');
    const storedHeader = { ...header, suites };
    const writeHeader = (fields: Partial<RunHeader>): void => {
      writeFileSync(`${headerPath}.part`, `${JSON.stringify(Object.assign(storedHeader, fields))}\n`);
      renameSync(`${headerPath}.part`, headerPath);
    };
    // Written last and atomically: readers treat any directory with a header as a run.
    writeHeader({});
    return {
      header,
      directory,
      // The newline comes first, so that a record truncated by a full disk cannot corrupt the next one.
      appendTrial: ({ reviews: _reviews, ...trial }) =>
        guardWrite(() => appendFileSync(trialsPath, `\n${JSON.stringify(trial)}`)),
      updateHeader: (fields) => guardWrite(() => writeHeader(fields)),
    };
  });
}

export function createInMemoryRun(draft: RunDraft): RunWriter {
  const header = { format: FORMAT, id: formatRunId(draft), ...draft };
  return { header, directory: '', appendTrial: () => undefined, updateHeader: () => undefined };
}

function storeFixture(content: FileContent, runDirectory: string): FileContent {
  const reference = toFixtureReference(content);
  const path = isFixtureReference(reference) && join(runDirectory, FIXTURES_DIRECTORY, reference.sha256);
  if (path && !existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, decodeFileContent(content) as Buffer);
  }
  return reference;
}

/** Includes the shard index: shards start in the same second on different machines, and are copied to one directory. */
function formatRunId({ startedAt, skills, shards, commit }: RunDraft): string {
  const [first, ...others] = Object.values(skills);
  const skillLabel =
    others.length > 0 ? `${others.length + 1}-skills` : basename(first?.guestDir ?? '').slice(0, 40);
  const commitSuffix = commit ? `-at-${commit.slice(0, 7)}` : '';
  const shardSuffix = shards?.held.length === 1 ? `-shard-${shards.held[0]}-of-${shards.count}` : '';
  return `${startedAt.slice(0, 10)}-${startedAt.slice(11, 19).replaceAll(':', '')}-${skillLabel}${commitSuffix}${shardSuffix}`;
}

function createUniqueDirectory(parent: string, name: string): string {
  createIgnoredDirectory(parent);
  for (let attempt = 1; ; attempt++) {
    const directory = join(parent, attempt === 1 ? name : `${name}-${attempt}`);
    if (createIgnoredDirectory(directory)) return directory;
  }
}
