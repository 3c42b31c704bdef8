import { type Command, Option } from 'commander';
import { FORMATS } from '../../eval/report/formats.ts';
import type { Io } from '../io.ts';

export function addReportCommand(program: Command, io: Io): void {
  program
    .command('report')
    .description('render a stored run without calling a model')
    .argument('[run]', "a run's label, its directory, or a part of its id", 'latest')
    .addOption(
      new Option('--format <name>', "default: by the output file's extension, else html").choices(FORMATS),
    )
    .option('-o, --output <file>', "- for stdout (default: stdout; for html, the run's directory)")
    .option('--open', 'open the HTML report in the default browser')
    .option('--reports <directory>', 'where runs are stored (default: reports)')
    .action(async (run, flags) => (await import('../commands/report.ts')).runReportCommand(run, flags, io));
}
