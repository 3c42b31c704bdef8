import { type Command, Option } from 'commander';
import { AGENT_NAMES } from '../../runtime/agents/names.ts';
import type { Io } from '../io.ts';
import { addTrialFlags } from './measuring.ts';
import { collectAgents, collectList } from './values.ts';

export function addSkillCommands(program: Command, io: Io): void {
  const load = () => import('../commands/skills.ts');
  program
    .command('skills')
    .description('list the active skills')
    .argument('[directory...]', 'list every skill under these directories instead')
    .option('--json', 'print JSON')
    .action(async (directories, flags) => (await load()).runSkillsCommand(directories, flags, io));

  const skill = program.command('skill').description('show, find, check, install, update or remove skills');
  skill
    .command('show')
    .description("print a skill's SKILL.md and its path")
    .argument('<name>')
    .action(async (name) => (await load()).runShowCommand(name, io));
  addMarketplaceCommands(skill, io);
  addInstallCommands(skill, io);
  addTrialFlags(skill.command('check'))
    .description("test whether a skill would take requests from this project's skills, without installing it")
    .argument('<source>', 'as for `skill install`')
    .option('--fresh', 'reuse no stored trial')
    .action(async (source, flags) =>
      (await import('../commands/skill-check.ts')).runSkillCheckCommand(source, flags, io),
    );
}

const MARKETPLACE_FLAG = [
  '--marketplace <location>',
  "use this catalogue: a URL, file, directory or repository with a marketplace.json, in thClaws' or Claude's format",
] as const;

function addMarketplaceCommands(skill: Command, io: Io): void {
  const load = () => import('../commands/marketplace.ts');
  const addCatalogueCommand = (name: string): Command =>
    skill
      .command(name)
      .option(...MARKETPLACE_FLAG)
      .option('--json', 'print JSON');
  addCatalogueCommand('marketplace')
    .description('list the marketplace by category')
    .option('--refresh', 'download the latest catalogue first')
    .action(async (flags) => (await load()).runMarketplaceCommand(flags, io));
  addCatalogueCommand('search')
    .description('search the marketplace')
    .argument('<query...>')
    .action(async (words, flags) => (await load()).runSearchCommand(words.join(' '), flags, io));
  addCatalogueCommand('info')
    .description("print a marketplace skill's licence and source")
    .argument('<name>')
    .action(async (name, flags) => (await load()).runInfoCommand(name, flags, io));
}

function addInstallCommands(skill: Command, io: Io): void {
  const load = () => import('../commands/installed.ts');
  const addScopedCommand = (name: string, agentHelp = "only in this agent's directory"): Command =>
    skill
      .command(name)
      .option('--user', 'in your home directory')
      .addOption(new Option('--project', 'in the project (the default)').conflicts('user'))
      .option(
        '--agent <name>',
        `${agentHelp}: ${AGENT_NAMES.join(', ')}; repeat it for several`,
        collectAgents,
      )
      .option('--json', 'print JSON');
  addScopedCommand('install', "into this agent's directory instead of .thclaws/skills")
    .description('install a skill, or with no source restore those in the lock file')
    .argument('[source]', 'a marketplace name, git URL[#ref:subpath], owner/repo[@skill], zip or directory')
    .argument('[name]', 'install the skill under this name')
    .option('--skill <name>', 'only this skill of a bundle; repeat it for several', collectList)
    .option('--list', "list the source's skills, and install nothing")
    .option(...MARKETPLACE_FLAG)
    .option('--force', 'replace a skill of the same name, even one that you wrote or edited')
    .action(async (source, name, { agent: agents, skill: skills, ...flags }) =>
      (await import('../commands/install.ts')).runInstallCommand(
        { ...flags, source, name, agents, skills },
        io,
      ),
    );
  addScopedCommand('list')
    .description('list installed skills with their source and commit')
    .action(async (flags) => (await load()).runListCommand({ ...flags, agents: flags.agent }, io));
  addScopedCommand('outdated')
    .description('list installed skills whose source has changed')
    .argument('[name...]', 'default: all installed skills')
    .action(async (names, flags) =>
      (await load()).runOutdatedCommand({ ...flags, names, agents: flags.agent }, io),
    );
  addScopedCommand('update')
    .description('fetch installed skills again from their sources')
    .argument('[name...]', 'default: all installed skills')
    .option('--dry-run', 'print the diff, and change nothing')
    .option('--force', 'discard local edits')
    .action(async (names, flags) =>
      (await load()).runUpdateCommand({ ...flags, names, agents: flags.agent }, io),
    );
  addScopedCommand('remove')
    .description('remove installed skills')
    .argument('[name...]')
    .option('--all', 'every skill in the lock file')
    .option('--force', 'discard local edits')
    .action(async (names, flags) =>
      (await load()).runRemoveCommand({ ...flags, names, agents: flags.agent }, io),
    );
}
