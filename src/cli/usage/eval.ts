import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Io } from '../io.ts';
import { addSuiteFlags, addThresholdFlags } from './measuring.ts';
import { collectAgents, collectList, parseShard } from './values.ts';

/** The flags that select, gate or store a suite's cases. */
const PROMPT_CONFLICTS = [
  ...['only', 'tag', 'case', 'changed', 'requireSuites', 'baseline', 'shard', 'watch', 'dryRun'],
  ...['against', 'minFires', 'maxFalseFires', 'minFollows', 'bail', 'summary', 'label', 'quiet'],
];

export function addEvalCommands(program: Command, io: Io): void {
  addEvalCommand(program, io);
  addRunCommands(program, io);
  addModelCommands(program, io);
}

function collectTags(text: string, previous?: string[]): string[] {
  if (collectList(text).length > 0) return collectList(text, previous);
  throw new InvalidArgumentError('Expected a tag.');
}

function addEvalCommand(program: Command, io: Io): void {
  addThresholdFlags(addSuiteFlags(program.command('eval')))
    .description('run suites on models')
    .argument(
      '[target...]',
      "a skill's name or directory, a suite file, or a directory of them (default: this project's)",
    )
    .option('--adaptive', 'run 2 trials of each case, and 5 where outcomes vary')
    .option('--baseline', 'run each follow case without the skill too, and report the lift')
    .option('--tag <tag>', 'run the cases with this tag; repeat it for several', collectTags)
    .option(
      '--case <glob>',
      'run the cases whose name or prompt matches; repeat it for several',
      (glob: string, previous: string[] = []) => [...previous, glob],
    )
    .option(
      '--changed <ref>',
      'run only what the changes since the merge base with this git ref could affect',
    )
    .option('--require-suites', 'exit 1 if a skill has no suite')
    .addOption(
      new Option(
        '--against <ref|run>',
        'compare with a git ref or a stored run, and fail on a regression',
      ).conflicts('shard'),
    )
    .addOption(
      new Option('--summary <file>', 'append the results to this file as Markdown').conflicts([
        'shard',
        'dryRun',
      ]),
    )
    .option('--no-shortcuts', 'make local models write every reply in full, to check the shortcuts')
    .option('--fresh', 'reuse no stored trial')
    .addOption(
      new Option('--offline', 'use only stored trials and verdicts; needs no key').conflicts('fresh'),
    )
    .addOption(
      new Option('--shard <i/n>', 'run one of n equal parts, to be joined by `merge`')
        .argParser(parseShard)
        .conflicts('dryRun'),
    )
    .addOption(
      new Option('--watch', 'on each save, run again what the edit affects').conflicts([
        'shard',
        'dryRun',
        'against',
        'changed',
        'requireSuites',
        'summary',
        'json',
      ]),
    )
    .addOption(
      new Option(
        '--use-login',
        'with --agent claude-code --only trigger: use its own login, not an API key; asks first, unless --yes',
      ).conflicts(['watch', 'maxCost', 'minimalAgent', 'protocol', 'sandbox']),
    )
    .addOption(
      new Option(
        '--prompt <text>',
        'run only this prompt as a trigger case of one skill, and print its transcript',
      ).conflicts(PROMPT_CONFLICTS),
    )
    .addOption(
      new Option('--label <name>', 'name the run, which also protects it from `runs prune`').conflicts([
        'watch',
        'shard',
      ]),
    )
    .addOption(
      new Option('--bail', 'stop at the first failed trial, and exit 1').conflicts(['shard', 'against']),
    )
    .addOption(
      new Option('--verbose', "also print each failed case's transcript").conflicts([
        'quiet',
        'json',
        'shard',
      ]),
    )
    .option('--quiet', 'print only warnings and the final summary')
    .option('--dry-run', 'show the plan with its estimated calls and cost, and call no model')
    .action(async (targets, flags) =>
      (await import('../commands/eval.ts')).runEvalCommand(targets, flags, io),
    );
}

function addRunCommands(program: Command, io: Io): void {
  program
    .command('merge')
    .description('join the shards of a run, and apply its thresholds')
    .argument('<run...>', "a shard's directory or id, or a directory of shards")
    .option('--against <run>', 'compare with a stored run, and fail on a regression')
    .option('--reports <directory>', 'where runs are stored (default: reports in the project root)')
    .option('--json', 'print the results as JSON')
    .action(async (runs, flags) => (await import('../commands/merge.ts')).runMergeCommand(runs, flags, io));

  program
    .command('compare')
    .description('compare two runs, or the models of one run, case by case')
    .argument('[before]', 'a run (default: the one before the latest)')
    .argument('[after]', 'a run (default: the latest)')
    .option(
      '-m, --model <id>',
      'compare only this model; give several to compare the first with each other one',
      collectList,
    )
    .option(
      '--agent <name>',
      'compare only this agent; give several to compare the first with each other one',
      collectAgents,
    )
    .option('--reports <directory>', 'where runs are stored (default: reports in the project root)')
    .addOption(
      new Option('--format <name>', 'default: text').choices(['text', 'markdown', 'json']).conflicts('json'),
    )
    .option('--json', 'print JSON')
    .action(async (before, after, flags) =>
      (await import('../commands/compare.ts')).runCompareCommand([before, after].filter(Boolean), flags, io),
    );
}

function addModelCommands(program: Command, io: Io): void {
  program
    .command('demo')
    .description('evaluate a bundled skill on the embedded model, which is downloaded once (5.1 GB)')
    .option('-m, --model <id>', 'another model to use', collectList)
    .action(async (flags) => (await import('../commands/demo.ts')).runDemoCommand(flags, io));

  program
    .command('models')
    .description('show which providers, models and sandbox work here')
    .option('--json', 'print JSON')
    .action(async (flags) => (await import('../commands/models.ts')).runModelsCommand(flags, io));

  program
    .command('agents')
    .description('show which agent programs are installed, and what each shows its model of each skill')
    .argument('[skill...]', "a skill's name or directory, or a directory of skills (default: this project's)")
    .option('-m, --model <id>', "the model name to assume; it is not called (default: each agent's own)")
    .option('--json', 'print JSON')
    .action(async (targets, flags) =>
      (await import('../commands/agents.ts')).runAgentsCommand(targets, flags, io),
    );
}
