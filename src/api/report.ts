import { existsSync, realpathSync, statSync } from 'node:fs';
import { extname, join, relative, resolve } from 'node:path';
import { addLintCitations } from '../authoring/lint/citations.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { Run } from '../eval/data/run.ts';
import { readReviewedRun } from '../eval/judge/reviews.ts';
import type { Format } from '../eval/report/formats.ts';
import { type RenderOptions, renderReport as renderSummary } from '../eval/report/render.ts';
import { type Summary, summarize } from '../eval/score/summary.ts';
import { findRun, resolveReportsDirectory } from '../eval/store/list.ts';
import { InputError } from '../runtime/errors.ts';
import { type Host, readEnv } from '../runtime/host.ts';
import { isInside } from '../runtime/paths.ts';
import { findProjectRoot } from '../runtime/project-root.ts';
import { NO_CONFIG, readConfig } from './config.ts';
import { type HostOptions, hostOf } from './host.ts';

export interface ReportInput {
  /** A run's directory, a part of its id, or `latest`. */
  run: string;
  format?: Format;
  /** `-` is stdout, the default for every format but `html`. */
  output?: string;
  reports?: string;
}

const FORMAT_BY_EXTENSION: Record<string, Format> = {
  '': 'html',
  '.html': 'html',
  '.htm': 'html',
  '.md': 'markdown',
  '.markdown': 'markdown',
  '.xml': 'junit',
  '.json': 'json',
};

/** Renders `run` with the lint findings of each violated instruction. It calls no model. */
export async function renderReport(
  run: Run,
  format: Format,
  options: Omit<RenderOptions, 'summary'> & HostOptions = {},
): Promise<string> {
  const summaryOptions = await summarizeForReport(run, hostOf(options), options.warnings ?? []);
  return renderSummary(run, format, { ...options, ...summaryOptions });
}

/** The summary of `run` with lint findings, and `runWarnings` with any warning about the lint rules. */
export async function summarizeForReport(
  run: Run,
  host: Host,
  runWarnings: string[],
): Promise<{ summary: Summary; warnings: string[] }> {
  const warnings = [...runWarnings];
  let config = NO_CONFIG;
  try {
    config = readConfig(host);
  } catch (error) {
    // A stored run does not depend on the current configuration.
    if (!(error instanceof InputError)) throw error;
    warnings.push(`Lint findings use the default rules. ${error.message}`);
  }
  const summary = await addLintCitations(summarize(run), run, findProjectRoot(host), config);
  return { summary, warnings };
}

/** The corruption that was found in `run`, and whether it is out of date. */
export async function listRunWarnings(run: Run, host: Host, reportsDirectory: string): Promise<string[]> {
  const { findStaleness } = await import('../eval/report/staleness.ts');
  return (run.warnings ?? []).concat((await findStaleness(run, host, reportsDirectory)) ?? []);
}

/** Renders a stored run. `file` is absent if the report is for stdout. */
export async function runReport(
  { run: reference, output, format = inferFormat(output), reports }: ReportInput,
  { host, emitWarning }: OperationContext,
): Promise<{ text: string; file?: string }> {
  if (output && statSync(resolve(host.cwd, output), { throwIfNoEntry: false })?.isDirectory())
    throw new InputError(
      'bad-usage',
      `Cannot write ${output}: it is a directory.`,
      'Pass a file name to -o.',
    );
  const reportsDirectory = resolveReportsDirectory(host, reports);
  const runDirectory = findRun(reference, reportsDirectory, host.cwd);
  const run = await readReviewedRun(runDirectory, host);
  const warnings = await listRunWarnings(run, host, reportsDirectory);
  for (const warning of warnings) emitWarning(warning);

  const text = await renderReport(run, format, { host, project: getRepositoryPath(host), warnings });
  const destination = output || (format === 'html' ? join(runDirectory, 'report.html') : '-');
  if (destination === '-') return { text };
  const { saveReport } = await import('../eval/report/write.ts');
  return { text, file: await saveReport(resolve(host.cwd, destination), text) };
}

function inferFormat(output = ''): Format {
  const format = FORMAT_BY_EXTENSION[extname(output).toLowerCase()];
  if (format) return format;
  throw new InputError(
    'bad-usage',
    `There is no report format for ${extname(output)} files.`,
    'Use the extension .html, .md, .xml or .json, or pass --format.',
  );
}

/** The project's path in its repository: GitHub resolves annotations from the repository root. */
function getRepositoryPath(host: Host): string {
  const workspace = readEnv(host, 'GITHUB_WORKSPACE');
  if (!workspace || !existsSync(workspace)) return '';
  const [root, project] = [realpathSync(workspace), realpathSync(findProjectRoot(host))];
  return isInside(project, root) ? relative(root, project) : '';
}
