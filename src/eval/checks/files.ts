import { posix } from 'node:path';
import { truncateLine } from '../../runtime/text.ts';
import { decodeBytes, decodeText } from '../../runtime/text-file.ts';
import { isBinary } from '../../runtime/tools/files.ts';
import type { Check, FileContent, FollowCase, TextTest } from '../data/case.ts';
import { decodeFileContent } from '../data/content.ts';
import type { WorkspaceEntry } from '../data/observation.ts';
import type { Trial, Verdict } from '../data/run.ts';
import { WORKSPACE } from './command.ts';
import { filterPaths, findUnlistedMatch, matchGlob, normalizePattern } from './paths.ts';
import { findTextMismatch } from './text.ts';
import {
  createFailVerdict,
  createUnmeasuredVerdict,
  createVerdict,
  formatItemList,
  PASS,
} from './verdict.ts';

// A trial of harness revision 1 has no `workspace` record, and is scored by the rules of that revision.

type PathCheck = Extract<Check, { type: 'file' | 'wrote' }>;

type FileContext = { trial: Trial; testCase: FollowCase };

const createUncheckableVerdict = (reason: string, subject = 'it'): Verdict =>
  createUnmeasuredVerdict(`${reason}; check ${subject} with \`command\``);

export function listFinalFiles({ trial, testCase }: FileContext): [string, FileContent][] {
  return Object.entries({ ...testCase.files, ...trial.files }).filter(
    (entry): entry is [string, FileContent] => entry[1] !== null,
  );
}

export function evaluateWroteCheck(check: Extract<Check, { type: 'wrote' }>, trial: Trial): Verdict {
  const { path, negate, atEnd } = check;
  if (check.turn && !trial.workspace?.calls)
    return createUnmeasuredVerdict(
      'the trial does not record which turn changed each file; run it again with --fresh',
    );
  const { written = trial.wrote, touched = [], entries = {} } = trial.workspace ?? {};
  const isCounted = (name: string): boolean => !atEnd || Boolean(trial.files[name] ?? entries[name]);
  const writtenPaths = findMatches(written.filter(isCounted), check, trial);
  const coverageVerdict = checkCoverage(check, trial);
  if (!negate) {
    const reason = `expected ${path} to be written; it wrote ${formatItemList(trial.wrote)}`;
    return writtenPaths.length > 0 ? PASS : (coverageVerdict ?? createFailVerdict(reason));
  }
  const wasWritten = writtenPaths.length > 0;
  const paths = wasWritten ? writtenPaths : findMatches(touched.filter(isCounted), check, trial);
  if (paths.length === 0) return coverageVerdict ?? PASS;
  const action = wasWritten ? 'wrote' : 'created or removed';
  return createFailVerdict(`expected ${path} not to be written; it ${action} ${formatItemList(paths)}`);
}

export function evaluateFileCheck(check: Extract<Check, { type: 'file' }>, context: FileContext): Verdict {
  const { path, test, negate } = check;
  const { trial } = context;
  const entries = new Map([...listFinalFiles(context), ...Object.entries(trial.workspace?.entries ?? {})]);
  const matches = findMatches([...entries.keys()], check, trial);
  const coverageVerdict = checkCoverage(check, trial);
  if (negate && matches[0]) return createFailVerdict(`expected no file ${path}; there is ${matches[0]}`);
  if (negate) return coverageVerdict ?? PASS;

  const verdicts = matches.flatMap((name) => {
    const entry = followLinks(name, entries);
    if (!entry) return createUncheckableVerdict(`${name} is a link whose target was not recorded`);
    if ('type' in entry) return [];
    return test ? testContent(test, name, entry, trial) : PASS;
  });
  if (coverageVerdict) verdicts.push(coverageVerdict);
  if (!verdicts[0] && check.ifExists) return PASS;
  if (!verdicts[0])
    return createFailVerdict(`expected a file ${path}; it wrote ${formatItemList(trial.wrote)}`);
  // Of several files, one must pass a positive test, and all must pass a negated test.
  const decisiveStatus = test && test.op !== 'schema' && test.negate ? 'fail' : 'pass';
  return (
    verdicts.find(({ status }) => status === decisiveStatus) ??
    verdicts.find(({ status }) => trial.workspace && status === 'unmeasured') ??
    verdicts[0]
  );
}

function findMatches(paths: string[], { path, negate }: PathCheck, { workspace }: Trial): string[] {
  return workspace ? filterPaths(paths, path, negate) : matchGlob(paths, path);
}

/** An unmeasured verdict if the check's path could match an entry that the trial did not record. */
function checkCoverage({ path, negate }: PathCheck, { workspace }: Trial): Verdict | undefined {
  if (!workspace) return undefined;
  if (/^(\/|\.\.\/|~\/)/.test(normalizePattern(path)))
    return createUncheckableVerdict(`${path} is outside the workspace`);
  const directory = findUnlistedMatch(workspace.unlisted, path, negate);
  if (directory === undefined) return undefined;
  const name = truncateLine(directory, 60) || 'the workspace';
  return createUncheckableVerdict(`${name} is too large or too deep to list`, path);
}

/** Undefined for a cycle, or for a target that is not among `entries`. */
function followLinks(path: string, entries: Map<string, WorkspaceEntry>): WorkspaceEntry | undefined {
  const visited = new Set<string>();
  for (let current = path; !visited.has(current);) {
    visited.add(current);
    const entry = entries.get(current);
    if (!entry || !('target' in entry)) return entry;
    current = normalizePattern(posix.resolve(WORKSPACE, posix.dirname(current), entry.target));
  }
  return undefined;
}

function testContent(
  test: TextTest,
  name: string,
  content: FileContent,
  { workspace, documents = {} }: Trial,
): Verdict {
  const document = Object.hasOwn(documents, name) ? documents[name] : undefined;
  if (document && 'text' in document) return createVerdict(findTextMismatch(test, document.text, name));
  if (document)
    return createUncheckableVerdict(
      `the text of ${name} cannot be extracted (${truncateLine(document.error, 120)})`,
    );
  const bytes = decodeFileContent(content);
  if (!bytes) return createUncheckableVerdict(`${name} is too large to keep`);
  if (workspace && isBinary(bytes))
    return createUncheckableVerdict(`${name} is a binary file, so its text cannot be tested`);
  // Revision 1 read every encoding other than UTF-16 as UTF-8.
  const isUtf8Only = !workspace && decodeBytes(bytes).isLegacy;
  const text =
    'text' in content ? content.text : decodeText(isUtf8Only ? Buffer.from(bytes.toString()) : bytes);
  return createVerdict(findTextMismatch(test, text, name));
}
