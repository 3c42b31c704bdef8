import { join } from 'node:path';
import type { OperationContext } from '../eval/data/context.ts';
import { createComparisonPage } from '../eval/report/compare-page.ts';
import { readComparisonHistory, readHistory } from '../eval/report/history.ts';
import type { History, PageData, ReportPage, Transcript } from '../eval/report/page-data.ts';
import { createRunPage } from '../eval/report/run-page.ts';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import { readHeader } from '../eval/store/read.ts';
import { InputError } from '../runtime/errors.ts';
import { hashJson } from '../runtime/hash.ts';
import type { Host } from '../runtime/host.ts';
import { runCompare } from './compare.ts';
import { listRunWarnings, summarizeForReport } from './report.ts';
import {
  createIndexedRunReader,
  findRunById,
  getFileVersion,
  listRunEntries,
  listScoreInputs,
} from './run-index.ts';

export interface PageInput {
  /** A run's id or label. */
  run: string;
  /** The earlier run of a comparison. */
  against?: string;
  /** In a comparison, the model of `run` and of `against`. By default each model is compared with itself. */
  model?: string;
  againstModel?: string;
}

const MAX_CACHED_PAGES = 3;

/** The transcripts of the latest pages, by version. A page loads them one at a time. */
const transcriptCache = new Map<string, Transcript[]>();

/** The data of the page that `report` or `compare` writes, without transcripts. `version` changes with its trials. */
export async function getReportPage(
  input: PageInput,
  context: OperationContext,
): Promise<{ page: ReportPage; version: string }> {
  const version = getPageVersion(input, context.host);
  const { page, transcripts } = await createPage(input, context);
  transcriptCache.delete(version);
  transcriptCache.set(version, transcripts);
  for (const oldVersion of [...transcriptCache.keys()].slice(0, -MAX_CACHED_PAGES))
    transcriptCache.delete(oldVersion);
  return { page, version };
}

/** `index` is a `TrialRow.transcriptIndex` of the page that has `version`. */
export async function getPageTranscript(
  { version, index, ...input }: PageInput & { version: string; index: number },
  context: OperationContext,
): Promise<Transcript> {
  if (!transcriptCache.has(version)) await getReportPage(input, context);
  const transcript = transcriptCache.get(version)?.[index];
  if (transcript) return transcript;
  throw new InputError(
    'no-trial',
    `The run ${input.run} has changed since this page loaded it.`,
    'Reload the page.',
  );
}

function getPageVersion({ run, against, model, againstModel }: PageInput, host: Host): string {
  const directories = [run, against ?? []].flat().map((id) => findRunById(id, host));
  const fileVersion = getFileVersion(directories.flatMap((directory) => listScoreInputs(directory, host)));
  return hashJson([directories, model, againstModel, fileVersion]);
}

async function createPage(input: PageInput, context: OperationContext): Promise<PageData<ReportPage>> {
  const { host } = context;
  const readRun = createIndexedRunReader(host);
  const reportsDirectory = resolveReportsDirectory(host);
  const run = await readRun(findRunById(input.run, host));
  if (input.against === undefined)
    return createRunPage(
      run,
      await summarizeForReport(run, host, await listRunWarnings(run, host, reportsDirectory)),
    );
  const earlier = { run: await readRun(findRunById(input.against, host)), model: input.againstModel };
  const { compared, before, after } = await runCompare(
    { runs: [earlier, { run, model: input.model }] },
    context,
  );
  return createComparisonPage(
    compared,
    before,
    after,
    await readComparisonHistory(compared, before, after, reportsDirectory, readRun),
  );
}

/** The rates of `skill`, a key of `Run.skills`, in its latest runs. `skills` is empty if no run has it. */
export async function getSkillHistory(
  { skill }: { skill: string },
  context: OperationContext,
): Promise<History> {
  const reportsDirectory = resolveReportsDirectory(context.host);
  const directories = (await listRunEntries({}, context))
    .filter(({ skills, error }) => error || skills.includes(skill))
    .map(({ id, error }) => ({ directory: join(reportsDirectory, id), error }));
  const latest = directories.find(({ error }) => !error);
  if (!latest) return { skills: [], skipped: [] };
  return readHistory(reportsDirectory, readHeader(latest.directory), [skill], {
    readRun: createIndexedRunReader(context.host),
    directories: directories.map(({ directory }) => directory),
  });
}
