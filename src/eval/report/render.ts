import { formatSafeJson } from '../../runtime/escape.ts';
import type { Run } from '../data/run.ts';
import { labelSummary, type Summary, summarize } from '../score/summary.ts';
import type { Format } from './formats.ts';

export interface RenderOptions {
  /** The project's path in its repository, prefixed to the paths in annotations. */
  project?: string;
  /** The run's summary, if the caller has added lint findings to it. */
  summary?: Summary;
  /** Run-level warnings, such as that the skill has changed. Rendered before the results. */
  warnings?: string[];
}

/** Calls no model, and loads only the libraries that `format` needs. */
export async function renderReport(
  run: Run,
  format: Format,
  { project, summary = summarize(run), warnings = [] }: RenderOptions = {},
): Promise<string> {
  const labelled = labelSummary(summary);
  switch (format) {
    case 'html':
      return (await import('./run-page.ts')).renderRunPage(run, { summary, warnings });
    case 'markdown':
      return (await import('./markdown.ts')).renderMarkdown(labelled, warnings);
    case 'junit':
      return (await import('./junit.ts')).renderJunit(run, labelled, warnings);
    case 'github':
      return (await import('./github.ts')).renderAnnotations(run, labelled, warnings, project);
    case 'json':
      return `${formatSafeJson({ ...summary, ...(warnings.length > 0 && { warnings }) })}\n`;
  }
}
