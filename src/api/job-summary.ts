import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { renderComparisonMarkdown } from '../eval/report/compare-markdown.ts';
import { renderMarkdown } from '../eval/report/markdown.ts';
import {
  createCode,
  createHeading,
  createList,
  createParagraph,
  serializeNodes,
} from '../eval/report/markdown-nodes.ts';
import { labelSummary } from '../eval/score/summary.ts';
import { createWriteError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import type { RunResult } from './result.ts';
import type { Coverage } from './selection.ts';

/** Appends the outcome, the comparison and the results to `file`, as Markdown. */
export function appendJobSummary(
  file: string,
  { summary, compared, gateReasons = [], untested = [], exitCode }: RunResult & Partial<Coverage>,
  { cwd }: Host,
): void {
  const hasResults = summary.results.length > 0;
  const outcome =
    exitCode === 3 ? 'incomplete' : exitCode === 1 ? 'failed' : hasResults ? 'passed' : 'nothing to run';
  const sections = [
    serializeNodes([
      createHeading(1, [`Skills: ${outcome}`]),
      ...(gateReasons.length > 0 ? [createList(gateReasons.map((reason) => [createCode(reason, 500)]))] : []),
      ...(untested.length > 0
        ? [createParagraph(['No suite: ', createCode(untested.join(', '), 10_000)])]
        : []),
    ]),
    compared && renderComparisonMarkdown(compared),
    hasResults && renderMarkdown(labelSummary(summary), []),
  ];
  const path = resolve(cwd, file);
  try {
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, `${sections.filter(Boolean).join('\n')}\n`);
  } catch (error) {
    throw createWriteError(path, error);
  }
}
