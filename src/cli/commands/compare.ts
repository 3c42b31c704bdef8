import { type CompareInput, runCompare, writeComparisonPage } from '../../api/compare.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { renderComparison } from '../views/comparison.ts';
import { formatDisplayPath } from '../views/diagnostics.ts';

type CompareFlags = { model?: string[]; agent?: string[]; reports?: string; json?: boolean; format?: string };

export async function runCompareCommand(
  runs: string[],
  { model, agent, reports, json, format = json ? 'json' : 'text' }: CompareFlags,
  io: Io,
): Promise<void> {
  const result = await runOperation(
    runCompare,
    { runs, models: model, agents: agent, reports } as CompareInput,
    io,
  );
  if (format === 'json') io.printJson(result.compared);
  else if (format === 'markdown')
    io.printVerbatim(
      (await import('../../eval/report/compare-markdown.ts'))
        .renderComparisonMarkdown(result.compared)
        .trimEnd(),
    );
  else io.printStyled(renderComparison(result.compared, io.colors));
  const message = `Report: ${formatDisplayPath(await writeComparisonPage(result), io)}`;
  if (format !== 'text') io.printStderr(message);
  else io.print(`\n${message}`);
}
