import { pathToFileURL } from 'node:url';
import { type ReportInput, runReport } from '../../api/report.ts';
import { getErrorMessage, InputError } from '../../runtime/errors.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { formatDisplayPath } from '../views/diagnostics.ts';

export async function runReportCommand(
  run: string,
  flags: Omit<ReportInput, 'run'> & { open?: boolean },
  io: Io,
): Promise<void> {
  if (flags.open && ((flags.format ?? 'html') !== 'html' || !/\.html?$/i.test(flags.output ?? '.html')))
    throw new InputError(
      'bad-usage',
      '--open needs an HTML report in an .html file.',
      'Omit --format and -o.',
    );
  const { text, file } = await runOperation(runReport, { ...flags, run }, io);
  if (file) io.print(`Report: ${formatDisplayPath(file, io)}`);
  else if (text) io.printVerbatim(text.trimEnd());
  if (!flags.open || !file) return;
  await (await import('open'))
    .default(pathToFileURL(file).href)
    .catch((error) => io.printStderr(`warning: Cannot start a browser: ${getErrorMessage(error)}`));
}
