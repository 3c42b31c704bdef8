import { type Command, InvalidArgumentError, Option } from 'commander';
import { AGENTS, type AgentName } from '../../authoring/agents.ts';
import type { Io } from '../io.ts';
import { collectList, createIntegerParser } from './values.ts';

const AGENT_NAMES = Object.keys(AGENTS) as AgentName[];
const TEMPLATE_NAMES = ['prompt', 'script', 'workflow'];

export function addAuthoringCommands(program: Command, io: Io): void {
  program
    .command('init')
    .description(
      'write skillgauge.yaml, a pull request workflow, and starter suites for the skills that have none',
    )
    .option('-m, --model <id>', 'a model to test; repeat it for several (default: local)', collectList)
    .option('--judge <id>', 'a model that grades prose expectations')
    .option('--json', 'print JSON')
    .action(async (flags) => (await import('../commands/init.ts')).runInitCommand(flags, io));

  program
    .command('new')
    .description('create a skill with its suite')
    .argument('[name]', 'lower-case words joined by hyphens')
    .addOption(new Option('-t, --template <kind>', 'the template (default: prompt)').choices(TEMPLATE_NAMES))
    .option('-d, --description <text>', 'what it does, such as "Convert a recipe to metric units"')
    .option('--when <text>', 'when to use it (default: from the description)')
    .option(
      '--example <prompt>',
      'a request that should load it; repeat it for several',
      (prompt: string, previous: string[] = []) => [...previous, prompt],
    )
    .option(
      '--dir <directory>',
      "where to create the skill (default: beside the project's skills, else .thclaws/skills)",
    )
    .action(async (name, flags) => (await import('../commands/new.ts')).runNewCommand(name, flags, io));

  program
    .command('lint')
    .description('check skills for errors, and for instructions that small models fail to follow')
    .argument('[path...]', "a skill's name or SKILL.md, or a directory with skills (default: this one)")
    .option('--fix', 'apply the fixes that preserve the meaning')
    .option('--dry-run', 'with --fix: print the diff, and change no file')
    .option(
      '--for <agent>',
      `report what it would ignore or drop: ${AGENT_NAMES.join(', ')} or all`,
      collectAgents,
    )
    .option(
      '--rule <name=level>',
      'set a rule to off, info, warning or error; repeat it for several',
      collectList,
    )
    .option('--context <tokens>', 'the context size of the target model', createIntegerParser(256))
    .option('--strict', 'fail on warnings too')
    .addOption(
      new Option('--format <name>', 'default: text').choices(['text', 'json', 'github']).conflicts('json'),
    )
    .option('--json', 'print JSON')
    .action(async (paths, flags) => (await import('../commands/lint.ts')).runLintCommand(paths, flags, io));

  program
    .command('export')
    .description('write copies of skills for other agents, zips, or a marketplace file')
    .argument(
      '[skill...]',
      "a skill's name, or a directory of one or more skills (default: all in the project)",
    )
    .option(
      '--for <agent>',
      `${AGENT_NAMES.join(', ')} (default: .claude/skills and .agents/skills)`,
      collectAgents,
    )
    .option('--zip', 'write NAME.zip: the skill as it is, or converted with --for')
    .option('-o, --out <path>', 'the output directory, or the path of the zip')
    .option('--user', 'write to your home directory, not the project')
    .addOption(
      new Option('--marketplace', 'list the skills in .claude-plugin/marketplace.json').conflicts([
        'for',
        'zip',
        'out',
        'user',
      ]),
    )
    .addOption(
      new Option('--check', 'write nothing, and exit 1 if a copy is stale, missing or orphaned').conflicts(
        'force',
      ),
    )
    .option('--force', 'replace an existing copy')
    .option('--json', 'print JSON')
    .action(async (skills, flags) =>
      (await import('../commands/export.ts')).runExportCommand(skills, flags, io),
    );
}

/** `claude` and `gemini` are aliases of `claude-code` and `gemini-cli`. */
function collectAgents(text: string, previous: AgentName[] = []): AgentName[] {
  const agents = collectList(text.toLowerCase()).flatMap((word) => {
    if (word === 'all') return AGENT_NAMES.filter((name) => name !== 'spec');
    const agent = AGENT_NAMES.find((name) => name === word || name.startsWith(`${word}-`));
    if (agent) return agent;
    throw new InvalidArgumentError(`Expected ${AGENT_NAMES.join(', ')} or all.`);
  });
  return [...new Set([...previous, ...agents])];
}
