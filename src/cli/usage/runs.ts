import { type Command, Option } from 'commander';
import type { Io } from '../io.ts';
import { collectAgents, createIntegerParser, parsePositiveNumber } from './values.ts';

const RUN_DESCRIPTION = "a run's label, its directory, or a part of its id";

function addStoreFlags(command: Command): Command {
  return command
    .option('--reports <directory>', 'where runs are stored (default: reports in the project root)')
    .option('--json', 'print JSON');
}

export function addStoredRunCommands(program: Command, io: Io): void {
  const show = program
    .command('show')
    .description("print one trial's transcript, checks and verdicts; by default the first failed trial")
    .argument('[run]', RUN_DESCRIPTION, 'latest')
    .argument('[case]', 'the same as --case')
    .option('--case <case>', "a case's id or FILE:LINE, or a glob that matches its name or prompt")
    .option('--skill <name>', 'a trial of this skill')
    .option('-m, --model <id>', 'a trial on this model')
    .option('--agent <name>', 'a trial in this agent', (name) => collectAgents(name).join())
    .option('--repeat <n>', 'this repeat of the case, counted from 1', createIntegerParser(1))
    .option('--baseline', 'a trial without the skill')
    .option('--prompt', 'also print the prompt as sent: system prompt, skill list, tools and scaffolding');
  addStoreFlags(show).action(async (run, caseQuery, flags) =>
    (await import('../commands/show.ts')).runShowTrialCommand({ run, case: caseQuery, ...flags }, io),
  );

  const load = () => import('../commands/runs.ts');
  const runs = program.command('runs').description('list, label or prune stored runs');
  addStoreFlags(runs.command('list', { isDefault: true }))
    .description('list the stored runs, newest first (the default)')
    .option('--all', 'also list the runs of `tune` and `eval --prompt`')
    .action(async (flags) => (await load()).runListCommand(flags, io));
  addStoreFlags(runs.command('label'))
    .description('give a run a name, which also protects it from `prune`')
    .argument('<run>', `${RUN_DESCRIPTION}, or latest`)
    .argument('<name>', 'such as v1')
    .action(async (run, label, flags) => (await load()).runLabelCommand(run, label, flags, io));
  addStoreFlags(runs.command('unlabel'))
    .description('remove a label')
    .argument('<label>')
    .action(async (label, flags) => (await load()).runUnlabelCommand(label, flags, io));
  addStoreFlags(runs.command('prune'))
    .description('delete old runs, except labelled and git-tracked ones; previews them and asks first')
    .option('--keep <n>', 'keep the newest n (default: 10, or 0 with --older-than)', createIntegerParser(0))
    .option('--older-than <days>', 'delete only runs older than this', parsePositiveNumber)
    .option('-y, --yes', 'delete without asking')
    .addOption(new Option('--dry-run', 'only preview').conflicts('yes'))
    .action(async (flags) => (await load()).runPruneCommand(flags, io));
}
