import { type Command, Option } from 'commander';
import type { Io } from '../io.ts';
import { addSuiteFlags, addThresholdFlags, addTrialFlags } from './measuring.ts';
import { collectList, createIntegerParser } from './values.ts';

const SKILL_ARGUMENT = ['<skill>', "a skill's name or directory"] as const;

export function addTuningCommands(program: Command, io: Io): void {
  program
    .command('cases')
    .description('have a model draft test cases for a skill')
    .argument(...SKILL_ARGUMENT)
    .option('--with <id>', "the model that writes them (default: skillgauge.yaml's first, else local)")
    .addOption(new Option('-m, --model <id>').argParser(collectList).hideHelp())
    .option('--count <n>', 'positive prompts, and as many negative ones', createIntegerParser(1, 50), 20)
    .option('--seed <n>', 'the sampling seed (default: 0)', createIntegerParser(0))
    .option('--dry-run', 'print the diff, and change no file')
    .option('-y, --yes', 'download the default model without asking')
    .action(async (target, flags) =>
      (await import('../commands/cases.ts')).runCasesCommand(target, flags, io),
    );

  addSuiteFlags(program.command('tune'))
    .description('improve a skill for some models, and test the gain on held-out cases')
    .argument(...SKILL_ARGUMENT)
    .option('--with <id>', 'a model that writes candidates from the training failures')
    .option(
      '--rounds <n>',
      'the most rounds, each building on the best so far (default: 3)',
      createIntegerParser(1, 20),
    )
    .option(
      '--candidate <file>',
      'also try this SKILL.md or plain-text description; repeat it for several',
      (path: string, previous: string[] = []) => [...previous, path],
    )
    .addOption(
      new Option('--dry-run', 'estimate the calls and cost, and call no model').conflicts(['write', 'apply']),
    )
    .option('--write', 'apply the edit, if the verdict is `better`')
    .addOption(
      new Option(
        '--apply [id]',
        'apply a stored candidate, with no model call (default: the latest)',
      ).conflicts(['write', 'candidate', 'rounds']),
    )
    .option('--allow-unproven', 'with --apply: accept a candidate that has no proven gain')
    .action(async (target, flags) => (await import('../commands/tune.ts')).runTuneCommand(target, flags, io));

  addThresholdFlags(program.command('recommend'))
    .description("list the models that meet a skill's thresholds for its `model:`, cheapest first")
    .argument(...SKILL_ARGUMENT)
    .option('--write', 'apply the diff to SKILL.md')
    .addOption(new Option('--dry-run', 'only print the diff (the default)').conflicts('write'))
    .option('--reports <directory>', 'where runs are stored (default: reports)')
    .option('--json', 'print JSON')
    .action(async (target, flags) =>
      (await import('../commands/recommend.ts')).runRecommendCommand(target, flags, io),
    );

  addTrialFlags(program.command('study'))
    .description('measure the four style rules for small models on your own models')
    .action(async (flags) => (await import('../commands/study.ts')).runStudyCommand(flags, io));
}
